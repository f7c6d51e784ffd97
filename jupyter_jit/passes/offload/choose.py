"""Chooses the loops that become kernels, and how threads share the loops inside them.

The outermost loop that can be spread is. A perfect nest is joined into one range. Otherwise, if an
inner loop goes along memory, a warp takes each iteration, so that its loads are coalesced.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from jupyter_jit.analysis import costs, spreads, wording
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.analysis.plan import Declined, granted
from jupyter_jit.analysis.spreads import Objection, Spread
from jupyter_jit.ir import TRUE, Block, Function, Op, State, Value
from jupyter_jit.passes.offload.atomics import use_atomics
from jupyter_jit.passes.offload.marks import BLOCK, NO_STATE, WARP, grids, trips
from jupyter_jit.passes.preheader import Preheader, before
from jupyter_jit.passes.versions import version
from jupyter_jit.report import Reason, Span, Verdict

Key = tuple[Span, bool]
"""A loop as the report knows it: its line, and whether it stands for operations on whole arrays."""

Verdicts = dict[Key, Verdict]

# A loop with fewer threads than this leaves the device idle. If an iteration takes one thread more
# cycles than the second figure, it is quicker to launch each iteration's inner loops by themselves.
_FEW_THREADS, _CYCLES_OF_A_LAUNCH = 1 << 15, 1250
_CYCLES_OF_AN_ATOMIC = 32
# Over fewer iterations than this, half of a warp would be idle.
_WORTH_A_WARP = 16


@dataclass
class _Kernel:
    """`chain` has the loops to join, outermost first. `others` could each be a kernel."""

    block: Block
    chain: list[Spread]
    shared: list[Spread] = field(default_factory=list)
    others: list[Spread] = field(default_factory=list)

    @property
    def loop(self) -> Op:
        return self.chain[0].nest.loop

    @property
    def team(self) -> int:
        if not self.shared:
            return 1
        return BLOCK if self.takes_a_block else WARP

    @property
    def takes_a_block(self) -> bool:
        """Whether a field's block is large, or staged, and a block of threads can share it."""
        cells = next((x for x in self.shared if "unlisted" in x.nest.loop.attrs), None)
        if cells is None or cells.scan or not _is_divided(self.loop) or self.chain[1:]:
            return False
        return not cells.nest.runs_under(BLOCK) or any(
            "staged" in x.attrs for x in self.loop.walk()
        )


def run(function: Function, objection: Objection) -> Verdicts:
    verdicts: Verdicts = {}
    # A kernel may get a twin that the host steps through, whose inner loops the next round takes.
    while kernels := list(_Chooser(function, objection, verdicts).visit(function.body)):
        for kernel in kernels:
            _make(kernel)
    for loop in (op for op in function.walk() if op.attrs.get("place") == "host"):
        verdict, has_kernels = verdicts[key_of(loop)], any(grids(loop.body))
        if has_kernels and not verdict.applied:
            verdicts[key_of(loop)] = Verdict(False, _stepped(loop))
    return verdicts


def _stepped(loop: Op) -> Reason:
    text = "the CPU steps through it, and launches the work inside on the GPU"
    calls = [op for op in loop.walk() if op.name == "call" and not op.attrs.get("blind")]
    if not calls:
        return Reason("inner-loop", text)
    text += f". Whenever {wording.place(calls[0])} calls into Python, the arrays go there and back"
    return Reason("gpu-transfers", text, "call Python in few of the steps, or after the loop")


def key_of(loop: Op) -> Key:
    return loop.span, "independent" in loop.attrs


class _Chooser:
    def __init__(self, function: Function, objection: Objection, verdicts: Verdicts) -> None:
        self.context = Context(function)
        self.objection = objection
        self.verdicts, self.settled = verdicts, set(verdicts)

    def visit(self, block: Block) -> Iterator[_Kernel]:
        for op in block.ops:
            if op.is_loop and "place" not in op.attrs:
                try:
                    kernel = self.kernel(block, op)
                except Declined as declined:
                    op.attrs["place"] = "host"
                    self.verdicts.setdefault(key_of(op), Verdict(False, declined.reason))
                else:
                    self.announce(kernel)
                    yield kernel
                    continue
            if op.attrs.get("place", "host") == "host":
                for inner in op.blocks:
                    yield from self.visit(inner)

    def kernel(self, block: Block, loop: Op) -> _Kernel:
        if loop.name != "for":
            raise Declined("not-counted", "its number of iterations is not known when it starts")
        nest = Nest(loop, self.context)
        spreads.admit(nest, self.objection)
        kernel = _Kernel(block, [spreads.plan(nest)])
        if _entry(loop) is None and any(op.state for op in nest.ops):
            raise Declined("short", "it has too few iterations")
        if kernel.chain[0].scan:
            return kernel
        while (inner := spreads.only_inner(nest)) and (spread := self.inner(kernel, inner)):
            # Only a pair of loops may be a triangle.
            bounds = (x for each in (*kernel.chain, spread) for x in each.nest.loop.operands[:2])
            if spread.scan or (
                kernel.chain[1:] and not kernel.chain[0].nest.inside.isdisjoint(bounds)
            ):
                break
            kernel.chain.append(spread)
            nest = spread.nest
        self.look_into(kernel, nest.loop.body)
        # Each thread has such an array to itself, and takes a lock for itself.
        own = (op for op in nest.ops if op.name in ("alloc", "activate"))
        if not all("staged" in op.attrs and kernel.takes_a_block for op in own):
            kernel.shared.clear()
        return kernel

    def inner(self, kernel: _Kernel, loop: Op) -> Spread | None:
        try:
            spread = spreads.plan(Nest(loop, self.context), kernel.chain[0].summed)
        except Declined:
            return None
        # Its conditions become a check, and a failed check needs a checkpoint.
        return spread if spread.conditions.are_met or _entry(kernel.loop) else None

    def look_into(self, kernel: _Kernel, block: Block) -> None:
        for op in block.ops:
            if spread := op.name == "for" and self.inner(kernel, op):
                kernel.others.append(spread)
                if _suits_a_warp(spread, kernel):
                    kernel.shared.append(spread)
                    continue
            for inner in op.blocks:
                self.look_into(kernel, inner)

    def announce(self, kernel: _Kernel) -> None:
        root, spread = kernel.loop, kernel.chain[0]
        text = "the GPU's threads share the iterations"
        text += ", and add to the array atomically" * bool(spread.summed)
        shared = [each.nest.loop for each in (*kernel.chain, *kernel.shared)]
        found: Verdicts = {}
        for loop in reversed([op for op in root.walk() if op.is_loop]):
            reason = Reason("gpu-serial", "each of the GPU's threads runs this loop by itself")
            if loop in shared:
                reason = granted("gpu", text, spread.conditions)
            found[key_of(loop)] = Verdict(True, reason)
        # The first round has the last word, since later ones see only twins.
        self.verdicts |= {k: v for k, v in found.items() if k not in self.settled}


def _is_divided(loop: Op) -> bool:
    """Whether a loop goes over a field's blocks or a mesh's patches."""
    return "cells" in loop.attrs or "patches" in loop.attrs


def _suits_a_warp(spread: Spread, kernel: _Kernel) -> bool:
    loop, nest = spread.nest.loop, spread.nest
    if _is_divided(kernel.loop) and not loop.attrs.keys().isdisjoint(("unlisted", "staged")):
        return not nest.runs_under(_WORTH_A_WARP)
    along, *across = (spreads.adjacency(x.nest.index, loop, nest) for x in (spread, *kernel.chain))
    return along > max(across) and not nest.runs_under(_WORTH_A_WARP)


def _entry(loop: Op) -> tuple[State, int] | None:
    """Returns a frame state that holds just before the loop, and its cause."""
    first, inside = loop.body.ops[0], loop.defined()
    if first.name == "poll" and first.state:
        start = dict(zip(loop.body.params, [loop.operands[0], *loop.initial], strict=True))
        values = tuple(start.get(value, value) for value in first.state.values)
        return State(first.state.point, values), first.attrs["cause"]
    exits = [op for op in loop.walk() if op.state]
    if "independent" in loop.attrs and exits and (state := exits[0].state):
        return (state, exits[0].attrs["cause"]) if inside.isdisjoint(state.values) else None
    return None


def _make(kernel: _Kernel) -> None:
    block, loop, root = kernel.block, kernel.loop, kernel.chain[0]
    if is_best := _beats_stepping(kernel):
        block, stepped = version(block, loop, is_best)
        stepped.ops[0].attrs["place"] = "host"
    with before(block, loop) as b:
        admitted = b.op("admit", Preheader(b).throughout(root.conditions))
    block, spare = version(block, loop, admitted)
    spare.ops[0].attrs["place"] = "cpu"
    if entry := _entry(loop):
        with before(block, loop) as b:
            b.emit("checkpoint", state=entry[0], cause=entry[1])

    loop.attrs |= {"place": "gpu", "spread": "grid", "team": kernel.team, "scan": root.scan}
    homes = {op: inner for each in loop.walk() for inner in each.blocks for op in inner.ops}
    for how, inners in (("joined", kernel.chain[1:]), ("team", kernel.shared)):
        for spread in inners:
            inner = spread.nest.loop
            inner.attrs |= {"spread": how, "scan": spread.scan}
            if not spread.conditions.are_met:
                with before(homes[inner], inner) as b:
                    holds = Preheader(b).throughout(spread.conditions)
                    b.emit("check", [holds], state=NO_STATE, cause=0)
    for accesses in root.summed.values():
        use_atomics(accesses, homes)
    for op in list(loop.walk()):
        op.state = op.state and NO_STATE
        # A `while` may never end once another thread has failed, so it keeps its poll.
        if op.name == "for" and op.body.ops[0].name == "poll":
            del op.body.ops[0]


def _is_bounded(nest: Nest) -> bool:
    most = nest.trips(nest.loop)
    return most is not None and nest.context.limits(most)[1] < _FEW_THREADS


def _beats_stepping(kernel: _Kernel) -> Value | None:
    """Tests whether one launch beats one for each iteration's inner loops, if that is in doubt."""
    root, *joined = kernel.chain
    inner = [each for each in joined[:1] or kernel.others if not _is_bounded(each.nest)]
    spares_atomics = root.summed and not any(each.summed for each in inner)
    if not inner or (joined and not spares_atomics):
        return None
    with before(kernel.block, kernel.loop) as b:
        work = Preheader(b).work(costs.work(costs.frequencies(root.nest)))
        is_light = b.op("le", work, _FEW_THREADS * _CYCLES_OF_AN_ATOMIC) if spares_atomics else TRUE
        if joined:
            return is_light
        threads = b.op("mul", b.op("min", trips(b, kernel.loop), _FEW_THREADS), kernel.team)
        is_brief = b.op("le", work, b.op("mul", threads, _CYCLES_OF_A_LAUNCH))
        return b.all(is_light, b.op("or", b.op("le", _FEW_THREADS, threads), is_brief))
