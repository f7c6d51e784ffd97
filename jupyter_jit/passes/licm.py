"""Moves what a loop computes again and again to before the loop.

Speculative operations go as far out as their operands allow, even from under a branch. A load goes
only if it reads memory that exists and that the loop leaves alone. Checks stay.
"""

from jupyter_jit.analysis.facts import Facts
from jupyter_jit.analysis.ranges import survey
from jupyter_jit.analysis.writes import element_of, may_change, writes_within
from jupyter_jit.ir import Function, Op, Rewriter, Value, Visitor


def run(function: Function) -> None:
    with Rewriter(function) as rewriter:
        hoister = _Hoister(rewriter)
        hoister.visit_block(function.body)
        if _hoist_loads(function, hoister.invariant_loads, rewriter):
            _Hoister(rewriter).visit_block(function.body)


class _Hoister(Visitor):
    def __init__(self, rewriter: Rewriter) -> None:
        super().__init__()
        self.rewriter = rewriter
        self.nest: list[Op] = []
        self.depths: dict[
            int, int
        ] = {}  # how many loops enclose a definition, by its serial number
        # Loads under their innermost loop, where their operands come from outside it.
        self.invariant_loads: dict[Op, list[Op]] = {}

    def visit_op(self, op: Op) -> None:
        depth = len(self.nest)
        if op.is_loop:
            self.nest.append(op)
            self.define(op.body.params, depth + 1)
            self.descend(op)
            self.nest.pop()
        elif op.blocks:
            self.descend(op)
        elif depth and (needed := self.depth_needed(op)) < depth:
            if op.operation.speculative:
                self.rewriter.move(op, self.nest[needed])
                depth = needed
            elif op.name == "load":
                self.invariant_loads.setdefault(self.nest[-1], []).append(op)
        self.define(op.results, depth)

    def depth_needed(self, op: Op) -> int:
        return max((self.depths.get(value.serial, 0) for value in op.operands), default=0)

    def define(self, values: list[Value], depth: int) -> None:
        for value in values:
            self.depths[value.serial] = depth


def _hoist_loads(function: Function, invariant: dict[Op, list[Op]], rewriter: Rewriter) -> bool:
    writes = writes_within(function)
    unwritten = {
        loop: [
            load
            for load in loads
            if not any(may_change(write, element_of(load)) for write in writes[loop])
        ]
        for loop, loads in invariant.items()
        if loop.name == "for"
    }
    if not any(unwritten.values()):
        return False

    def safe_loads(op: Op, facts: Facts) -> list[Op] | None:
        return [load for load in unwritten.get(op, ()) if _is_safe(load, op, facts)] or None

    safe = survey(function, safe_loads)
    for loop, loads in safe.items():
        for load in loads:
            rewriter.move(load, loop)
    return bool(safe)


def _is_safe(load: Op, loop: Op, facts: Facts) -> bool:
    """Whether the element exists, given the facts just before the loop."""
    array, *indices = load.operands
    if all(facts.is_in_bounds(index, array, axis) for axis, index in enumerate(indices)):
        # A view's extents mean nothing until its own checks have passed.
        return not (array.op and array.op.operation.speculative)
    lo, hi = loop.operands[:2]
    return facts.excess(lo, hi) < 0 and _is_reached_at_once(load, loop)


def _is_reached_at_once(load: Op, loop: Op) -> bool:
    """Whether an iteration gets to the load with no test that could be its guard."""
    for op in loop.body.ops:
        if op is load:
            return True
        if op.blocks or (op.state and op.name != "poll"):
            break
    return False
