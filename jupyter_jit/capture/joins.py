"""Where paths meet: what they have in common stays, and the rest becomes a scope's results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.frames import Path
from jupyter_jit.capture.ledger import references
from jupyter_jit.capture.symbols import Known, Lazy, Sym, Virtual, lazy_in, leaves, transform, walk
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
        # How many variables hold the same virtual instances on every path, and what those became.
        self._homes: Counter[tuple[Sym, ...]] = Counter()
        self._merged: dict[tuple[Sym, ...], Sym] = {}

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
            tracer.path.become(paths[0])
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
        stacks = list(zip(*(path.frames[-1].stack for path in paths), strict=True))
        places = {place: None for path in paths for place in path.variables}
        held = {place: tuple(tracer.value_of(place, path) for path in paths) for place in places}
        rows = (*stacks, *held.values())
        self._homes = Counter(row for row in rows if any(isinstance(x, Virtual) for x in row))
        merged.frames[-1].stack = [self._merge(symbols, yielded, "") for symbols in stacks]
        merged.variables = {p: self._merge(symbols, yielded, p.key) for p, symbols in held.items()}
        for (block, _), values, span in zip(self.arrivals, yielded, self._spans, strict=True):
            with tracer.inside(block):
                tracer.yield_to(self.scope, values)
            block.terminator.span = span
        tracer.path.become(merged)

    def _merge(self, symbols: tuple[Sym, ...], yielded: list[list[Value]], name: object) -> Sym:
        first = symbols[0]
        if all(symbol == first for symbol in symbols) and self._is_from_before(first):
            return first
        if self.tracer.ledger.is_empty:
            return self._flatten(symbols, yielded, name)
        homes = self._homes[symbols] if self._homes else 0
        if homes and symbols in self._merged:
            return self._merged[symbols]
        mergeable = [
            self.tracer.ledger.mergeable(self._set_aside(symbol, path), path, max(homes, 1))
            for symbol, (_, path) in zip(symbols, self.arrivals, strict=True)
        ]
        merged = self._flatten(mergeable, yielded, name)
        merged = transform(merged, lambda x: x.value if _is_aside(x) else None)
        return self._merged.setdefault(symbols, merged) if homes else merged

    def _set_aside(self, symbol: Sym, path: Path) -> Sym:
        """A shared virtual instance that no path has changed keeps its identity, as a constant."""

        def aside(node: object) -> Sym | None:
            if not (isinstance(node, Virtual) and self._is_from_before(node)):
                return None
            everywhere = walk(tuple(each.symbols() for _, each in self.arrivals))
            kin = (x for x in everywhere if isinstance(x, Virtual) and x.identity is node.identity)
            is_kept = references(node, path.symbols()) > 1 and all(x == node for x in kin)
            return Known(Virtual, node) if is_kept else None

        has_any = any(isinstance(node, Virtual) for node in walk(symbol))
        return transform(symbol, aside) if has_any else symbol

    def _is_from_before(self, symbol: Sym) -> bool:
        return all(map(self._outlives, list[Value | Lazy](leaves(symbol)) + lazy_in(symbol)))

    def _flatten(self, symbols: Sequence[Sym], yielded: list[list[Value]], name: object) -> Sym:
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


def _is_aside(node: object) -> bool:
    return isinstance(node, Known) and node.cls is Virtual
