"""Where each operation of a function is, as of when that was looked at."""

from jupyter_jit.ir import Block, Function, Op, Value


def first_step(loop: Op) -> Op:
    """Returns the operation before which others may be put, to run at the start of an iteration."""
    return loop.body.ops[loop.body.ops[0].name == "poll"]


class Places:
    """Operations are numbered in program order, each before those nested in it."""

    def __init__(self, function: Function) -> None:
        self._starts: dict[Op, int] = {}
        self._ends: dict[Op, int] = {}
        self._around: dict[Op, tuple[Op, ...]] = {}
        self._visit(function.body, ())

    def _visit(self, block: Block, around: tuple[Op, ...]) -> None:
        for op in block.ops:
            self._starts[op], self._around[op] = len(self._starts), around
            for inner in op.blocks:
                self._visit(inner, (*around, op))
            self._ends[op] = len(self._starts)

    def __contains__(self, op: Op) -> bool:
        return op in self._starts

    def start(self, op: Op) -> int:
        return self._starts[op]

    def end(self, op: Op) -> int:
        return self._ends[op]

    def around(self, op: Op) -> tuple[Op, ...]:
        """Returns the operations that enclose this one, outermost first."""
        return self._around[op]

    def loops(self, op: Op) -> list[Op]:
        return [outer for outer in self._around[op] if outer.is_loop]

    def is_within(self, op: Op, outer: Op) -> bool:
        """An operation counts as within itself."""
        return self.start(outer) <= self.start(op) < self.end(outer)

    def is_made_in(self, value: Value, outer: Op) -> bool:
        return bool(value.op and self.is_within(value.op, outer) and value not in outer.results)

    def is_at_top(self, value: Value) -> bool:
        """Whether it can be used until the function ends."""
        op = value.op
        return op is None or (self._around.get(op) == () and value in op.results)
