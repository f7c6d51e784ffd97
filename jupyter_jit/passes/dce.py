"""Removes what no effect depends on, however it refers to itself."""

from collections import defaultdict

from jupyter_jit.analysis.merges import incoming, merged, position_of
from jupyter_jit.analysis.writes import DIRECT_WRITERS
from jupyter_jit.ir import OPERATIONS, Block, Const, Effect, Function, Op, Rewriter, Value, base_of

_SEEN = Effect.WRITES_ARRAYS | Effect.WRITES_OBJECTS | Effect.WARNS | Effect.EXITS
# A `while` may never end. A poll matters only as long as its loop does.
_ROOTS = {"while", *(name for name, op in OPERATIONS.items() if op.effects & _SEEN)} - {"poll"}

# An unused allocation is left to Python, which may raise, unless each extent is below this.
_PLAUSIBLE_EXTENT = 1 << 40


def run(function: Function) -> None:
    with Rewriter(function) as rewriter:
        _sweep(function.body, _Liveness(function, rewriter), rewriter)


def _doubtful_extents(alloc: Op) -> list[Value]:
    def is_plausible(extent: Value) -> bool:
        if isinstance(extent, Const):
            return bool(0 <= extent.value < _PLAUSIBLE_EXTENT)
        return bool(extent.made_by("dim") or extent.made_by("length"))

    return [extent for extent in alloc.operands if not is_plausible(extent)]


class _Liveness:
    def __init__(self, function: Function, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.live: set[Op | Value] = set()
        self.states: set[int] = set()
        # Writes to a new array matter only if something else uses the array.
        self.writes: defaultdict[Value, list[Op]] = defaultdict(list)
        pending: list[Op | Value] = []
        for op in function.walk():
            if op.name in DIRECT_WRITERS and (base := base_of(op.operands[0])).made_by("alloc"):
                self.writes[base].append(op)
            elif op.name in _ROOTS and (op.name != "alloc" or _doubtful_extents(op)):
                pending.append(op)
        while pending:
            item = pending.pop()
            if not isinstance(item, Const) and item not in self.live:
                self.live.add(item)
                pending += self.op_needs(item) if isinstance(item, Op) else self.value_needs(item)

    def op_needs(self, op: Op) -> list[Op | Value]:
        needs: list[Op | Value] = []
        if parent := self.rewriter.parent(op):
            needs.append(parent)
        if op.state and id(op.state) not in self.states:
            self.states.add(id(op.state))
            needs += op.state.values
        # What a yield passes, and what a loop starts with, is needed only if the merged value is.
        if op.is_loop:
            needs += op.operands[: len(op.operands) - len(op.carried)]
            needs += [first for first in op.body.ops[:1] if first.name == "poll"]
        elif op.name != "yield":
            needs += op.operands
        if op.name == "routine":
            needs += [inner for inner in op.body.ops if inner.name == "poll"]
            needs += op.results
        if op.blocks:
            needs += self.rewriter.yields(op)
        return needs

    def value_needs(self, value: Value) -> list[Op | Value]:
        op = value.op
        if op is None:
            return []
        if (position := position_of(value)) is None:
            return [op, *self.writes.get(value, ())]
        return [op, merged(op)[position], *incoming(op, position, self.rewriter.yields)]


def _sweep(block: Block, liveness: _Liveness, rewriter: Rewriter) -> None:
    live = liveness.live
    rewriter.erase(*(op for op in block.ops if op not in live))
    for op in list(block.ops):
        if op.name == "alloc" and op.result not in live:
            _keep_only_failure(op, rewriter)
        elif op.blocks:
            for inner in op.blocks:
                _sweep(inner, liveness, rewriter)
            if dead := {i for i, value in enumerate(merged(op)) if value not in live}:
                (rewriter.remove_carried if op.is_loop else rewriter.remove_results)(op, dead)


def _keep_only_failure(alloc: Op, rewriter: Rewriter) -> None:
    with rewriter.before(alloc) as b:
        extents = _doubtful_extents(alloc)
        condition = b.all(*(b.op("below", extent, _PLAUSIBLE_EXTENT) for extent in extents))
        b.emit("check", [condition], state=alloc.state, cause=alloc.attrs["cause"])
    rewriter.erase(alloc)
