"""Where paths meet: what they have in common stays, and the rest becomes a scope's results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.frames import Path
from jupyter_jit.capture.symbols import Lazy, Sym, lazy_in, leaves
from jupyter_jit.ir import FALSE, TRUE, Block, Value
from jupyter_jit.report import Span

if TYPE_CHECKING:
    from jupyter_jit.capture.tracer import Tracer


class Join:
    """A scope, and the paths that meet at its end."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.scope = tracer.scope()
        self.arrivals: list[tuple[Block, Path]] = []
        self._spans: list[Span] = []
        self._before = tracer.path.snapshot
        self._first_inside = Value(TRUE.type).serial

    def arrive(self) -> None:
        """Ends the current block, though its `yield` is written only when all paths are known."""
        self.arrivals.append((self.tracer.block, self.tracer.path))
        self._spans.append(self.tracer.span)

    def close(self) -> None:
        """Goes on after the scope with what the paths have in common."""
        tracer = self.tracer
        if not self.arrivals:
            tracer.check(FALSE, reasons.UNREACHABLE)
        paths = [path for _, path in self.arrivals]
        if self.arrivals[0][0] is self.scope.body:
            tracer.block.ops[-1:] = self.scope.body.ops
            tracer.path = paths[0]
            return

        yielded: list[list[Value]] = [[] for _ in paths]
        merged = paths[0].fork()
        merged.weight = sum(path.weight for path in paths)
        if any(path.snapshot is not self._before for path in paths):
            merged.snapshot = None
        merged.owed = frozenset().union(*(path.owed for path in paths))
        for array in merged.owed:
            if not self._outlives(array):
                tracer.ledger.require(array)
        stacks = zip(*(path.frames[-1].stack for path in paths), strict=True)
        merged.frames[-1].stack = [self._merge(symbols, yielded, "") for symbols in stacks]
        merged.variables = {
            place: self._merge([tracer.value_of(place, path) for path in paths], yielded, place.key)
            for place in {place: None for path in paths for place in path.variables}
        }
        for (block, _), values, span in zip(self.arrivals, yielded, self._spans, strict=True):
            with tracer.inside(block):
                tracer.yield_to(self.scope, values)
            block.terminator.span = span
        tracer.path = merged

    def _merge(self, symbols: Sequence[Sym], yielded: list[list[Value]], name: object) -> Sym:
        first = symbols[0]
        is_same = all(symbol == first for symbol in symbols)
        if is_same and all(map(self._outlives, list[Value | Lazy](leaves(first)) + lazy_in(first))):
            return first
        ledger, paths = self.tracer.ledger, (path for _, path in self.arrivals)
        symbols = list(map(ledger.mergeable, symbols, paths))
        form = reduce(forms.join, map(forms.form_of, symbols))
        flattened = []
        for (block, _), symbol in zip(self.arrivals, symbols, strict=True):
            with self.tracer.inside(block):
                flattened.append(forms.flatten(self.tracer, symbol, form))
        slots = []
        for values in zip(*flattened, strict=True):
            if len(set(values)) == 1 and self._outlives(values[0]):
                slots.append(values[0])
                continue
            slots += self.scope.add_results(values[0].type)
            slots[-1].name = str(name or values[0].name)
            self.tracer.first_arrivals[slots[-1]] = values[0]
            for operands, value in zip(yielded, values, strict=True):
                operands.append(value)
        return forms.build(form, iter(slots))

    def _outlives(self, value: Value | Lazy) -> bool:
        is_input = isinstance(value, Value) and value.op is None
        return is_input or value.serial < self._first_inside
