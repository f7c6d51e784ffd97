"""Bounds on loops and shapes that are known before the statement at the top that holds them."""

from collections.abc import Iterable

from jupyter_jit.analysis.flow import breaks
from jupyter_jit.autodiff.places import Places, first_step
from jupyter_jit.autodiff.programs import Program
from jupyter_jit.ir import Block, Builder, Const, Op, Rewriter, Value


class Extents:
    """A bound is a formula, which `early` writes out. Where there is none, it is a room."""

    def __init__(self, program: Program, rewriter: Rewriter, places: Places) -> None:
        self._program, self._rewriter, self._places = program, rewriter, places
        self.of_loops: dict[Op, Value] = {}

    def is_known(self, value: Value) -> bool:
        if isinstance(value, Const) or self._places.is_at_top(value):
            return True
        op = value.op
        return bool(op and op.operation.speculative and all(map(self.is_known, op.operands)))

    def early(self, b: Builder, value: Value) -> Value:
        op = value.op
        if op is None or self._places.is_at_top(value):
            return value
        operands, types = [self.early(b, x) for x in op.operands], [x.type for x in op.results]
        return b.emit(op.name, operands, types, **op.attrs)[op.results.index(value)]

    def shape(self, b: Builder, bounds: Iterable[Value]) -> list[Value]:
        return [b.op("max", self.early(b, bound), 0) for bound in bounds]

    def _known_bound(self, value: Value) -> Value | None:
        if self.is_known(value):
            return value
        least = value.made_by("min")
        return next(filter(None, map(self._known_bound, least.operands)), None) if least else None

    def of_length(self, length: Value, before: Op) -> Value:
        if bound := self._known_bound(length):
            return bound
        with self._program.before(self._rewriter, before) as w:
            w.require_room(room := self._program.add_room(), self._in_place(w, length))
        return room

    def _in_place(self, b: Builder, value: Value) -> Value:
        """Returns a value that a formula stands for, which may not have been written out."""
        if value.op is None or value.op in self._rewriter:
            return value
        return b.emit(value.op.name, value.op.operands, [value.type], **value.op.attrs)[0]

    def of_loop(self, loop: Op) -> Value:
        """A loop that may be left early can have a limit far beyond what it ever gets to."""
        if loop not in self.of_loops:
            b, (lo, hi) = Builder(Block()), loop.operands[:2]
            if breaks(loop):
                with self._program.before(self._rewriter, first_step(loop)) as w:
                    count = w.op("add", w.op("sub", loop.index, lo), 1)
                    w.require_room(self.of_loops.setdefault(loop, self._program.add_room()), count)
            else:
                self.of_loops[loop] = self.of_length(b.op("sub", hi, lo), loop)
        return self.of_loops[loop]
