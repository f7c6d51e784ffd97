"""Wraps the kernels, and decides where the code between them runs.

A number that a kernel works out stays on the device, and so does what is computed from it or stored
in an array, in kernels of one thread. The host waits only for what it cannot go on without.
"""

from collections.abc import Iterable, Iterator

from jupyter_jit.analysis import reductions, scans
from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.analysis.flow import Flow, closure, receivers
from jupyter_jit.analysis.spreads import Objection
from jupyter_jit.ir import TRUE, Array, Block, Builder, Effect, Function, Op, Scalar, State, Value
from jupyter_jit.ir.nodes import base_of, free_values
from jupyter_jit.passes.offload.marks import NO_STATE, grids
from jupyter_jit.passes.preheader import before
from jupyter_jit.passes.stamps import describe_carried
from jupyter_jit.passes.versions import version

_FOR_THE_HOST = ("matmul", "divert", "settle")
_TAKING_SCALARS = ("load", "store", "check", "warn", "warn_float")


def run(function: Function, objection: Objection) -> None:
    _leave_to_the_cpu(function.body)
    placer = _Placer(function, objection)
    for block in list(_host_blocks(function.body)):
        placer.place(block)
    for block in _host_blocks(function.body):
        _name_arrays(block)


def _leave_to_the_cpu(block: Block) -> None:
    for op in block.ops:
        needs_host = (x.name in _FOR_THE_HOST or x.attrs.get("place") == "gpu" for x in op.walk())
        if op.is_loop and not any(needs_host):
            op.attrs["place"] = "cpu"
        elif op.attrs.get("place") != "gpu":
            for inner in op.blocks:
                _leave_to_the_cpu(inner)


def _is_elsewhere(op: Op) -> bool:
    return "kernel" in op.attrs or op.attrs.get("place") in ("cpu", "gpu")


def _host_blocks(block: Block) -> Iterator[Block]:
    yield block
    for op in block.ops:
        for inner in () if _is_elsewhere(op) else op.blocks:
            yield from _host_blocks(inner)


class _Placer:
    """`pending` has the numbers that may be on the device when the host comes to them."""

    def __init__(self, function: Function, objection: Objection) -> None:
        self.objection = objection
        blocks = list(_host_blocks(function.body))
        self.users: dict[Value, list[Op]] = {}
        for op in function.walk():
            for value in op.uses:
                self.users.setdefault(value, []).append(op)
        self.fetched = {value for block in blocks for value in self.needed(block)}
        self.ops = {op for block in blocks for op in block.ops}

        origins = Aliases(function).origins
        writes = (op for op in function.walk() if op.operation.effects & Effect.WRITES_ARRAYS)
        written = set(origins(op.operands[0] for op in writes if op.name != "call"))
        loads = [op for op in self.ops if op.name == "load" and op.result not in self.fetched]
        self.pending = set(
            closure(
                [
                    *(value for _, loop in grids(function.body) for value in loop.results),
                    *(op.result for op in loads if written & set(origins(op.operands[:1]))),
                ],
                self.following,
            )
        )

    def is_movable(self, op: Op) -> bool:
        is_arithmetic = op.operation.speculative and all(map(_is_scalar, op.operands))
        return (is_arithmetic or op.name in _TAKING_SCALARS) and not self.objection(op)

    def needed(self, block: Block) -> set[Value]:
        """Returns what the host must know to get through a block, and what that is made from."""
        needed: set[Value] = set()
        for op in reversed(block.ops):
            if op.is_loop:
                needed.update(op.operands[: len(op.operands) - len(op.carried)])
            elif op.name != "yield" and (not self.is_movable(op) or needed & set(op.results)):
                needed.update(op.uses if op.name == "exit" else op.operands)
        return needed.intersection(value for op in block.ops for value in op.results)

    def following(self, value: Value) -> Iterator[Value]:
        if value.op and value.op.name == "for" and value in value.op.carried:
            yield value.op.results[value.op.carried.index(value)]
        for op in self.users.get(value, []):
            if op not in self.ops or value not in op.operands:
                continue
            if op.target or op.is_loop:
                sent = op.operands if op.target else op.initial
                pairs = zip(sent, receivers(op.target or op), strict=True)
                yield from (merge for operand, merge in pairs if operand is value)
            elif self.is_movable(op) and value not in self.fetched:
                yield from set(op.results) - self.fetched

    def is_for_the_device(self, op: Op) -> bool:
        if not self.is_movable(op):
            return False
        waiting = (x in self.pending and x not in self.fetched for x in op.results or op.operands)
        return op.name == "store" or any(waiting)

    def place(self, block: Block) -> None:
        groups: list[list[Op]] = []
        group: list[Op] = []
        for op in list(block.ops):
            if op.attrs.get("place") == "gpu":
                _describe(op)
                group = []
            elif self.is_for_the_device(op):
                if not (group and _may_follow(group, op)):
                    groups.append(group := [])
                group.append(op)
            elif group and op.operation.speculative and _made(group).isdisjoint(op.operands):
                block.ops.remove(op)
                block.ops.insert(block.ops.index(group[0]), op)
            else:
                group = []
        for group in groups:
            self.wrap(block, group)

    def wrap(self, block: Block, group: list[Op]) -> None:
        inside = {each for op in group for each in op.walk()}
        outputs = [x for op in group for x in op.results if set(self.users.get(x, ())) - inside]
        kernel = Op("scope", blocks=[Block(ops=group)], span=group[0].span)
        position = block.ops.index(group[0])
        block.ops[position : position + len(group)] = [kernel]
        _hand_out(kernel, outputs)
        with before(block, kernel) as b:
            admitted = b.op("admit", TRUE, optional=self.pending.isdisjoint(free_values(kernel)))
        block, _ = version(block, kernel, admitted)
        if checks := [op for op in group if op.state]:
            with before(block, kernel) as b:
                b.emit("checkpoint", state=checks[0].state, cause=checks[0].attrs["cause"])
        for check in checks:
            check.state = NO_STATE
        kernel.attrs |= {"kernel": True, "fails": bool(checks)}


def _is_scalar(value: Value) -> bool:
    return isinstance(value.type, Scalar)


def _made(group: Iterable[Op]) -> set[Value]:
    return {value for op in group for value in op.results}


def _may_follow(group: list[Op], op: Op) -> bool:
    """A checkpoint must hold where its kernel starts."""
    if not op.state or any(each.state for each in group):
        return True
    has_effects = any(each.name in ("store", "warn", "warn_float") for each in group)
    return not has_effects and _made(group).isdisjoint(op.state.values)


def _hand_out(scope: Op, outputs: list[Value]) -> None:
    """Makes these values the scope's results, and gives their operations new ones."""
    inner = {value: Value(value.type, value.op, value.name) for value in outputs}
    for op in scope.body.walk():
        op.operands = [inner.get(value, value) for value in op.operands]
        op.results = [inner.get(value, value) for value in op.results]
        if op.state:
            op.state = State(op.state.point, tuple(inner.get(x, x) for x in op.state.values))
    scope.results = outputs
    for value in outputs:
        value.op = scope
    Builder(scope.body, scope.span).yield_to(scope, list(inner.values()))


def _describe(grid: Op) -> None:
    """Outermost first, because a loop's stamps become carried values of the loops within it."""
    for loop in [op for op in grid.walk() if op.attrs.get("spread")]:
        loop.attrs["plan"] = {}
        if not loop.attrs.get("scan"):
            describe_carried(loop)
            continue
        first = scans.first_round(loop)
        kinds = [each.kind for each in reductions.classify(first, Flow(first.body.walk()))]
        loop.attrs["plan"] = {"carried": tuple((kind,) for kind in kinds), "watched": ()}
        for op in scans.late(loop):
            op.attrs["late"] = True
    fails = (
        x.name in ("check", "exit") or x.attrs.get("plan", {}).get("watched") for x in grid.walk()
    )
    grid.attrs |= {"kernel": True, "fails": any(fails)}


def _name_arrays(block: Block) -> None:
    """Tells an `admit` which arrays its kernels need, and drops a checkpoint that none needs."""
    admit = block.terminator.name == "if" and block.terminator.operands[0].made_by("admit")
    if admit:
        kernels = [op for op in block.terminator.walk() if "kernel" in op.attrs]
        arrays = (x for op in kernels for x in free_values(op) if isinstance(x.type, Array))
        admit.operands[1:] = dict.fromkeys(map(base_of, arrays))
        if not any(op.attrs["fails"] for op in kernels):
            arm = block.terminator.blocks[0]
            arm.ops = [op for op in arm.ops if op.name != "checkpoint"]
