"""Lists, tuples, deques, dictionaries and sets, which stay Python's own objects.

Each module has tables of rules. An operator's rule takes the container first: it is "[]", "[]=",
"del", "in" or a binary operator. A rule that returns None has had no effect.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from jupyter_jit.capture import iterators, objects, packing, signatures, texts
from jupyter_jit.capture.containers import (
    building,
    combining,
    counters,
    deques,
    dicts,
    lists,
    ordering,
    sets,
)
from jupyter_jit.capture.containers.building import of_class, written_out
from jupyter_jit.capture.containers.dicts import as_table
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import Known, Obj, Ref, Sym, View, class_of
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value, kinds

__all__ = [
    "FUNCTIONS",
    "METHODS",
    "as_table",
    "call_method",
    "method_of",
    "of_class",
    "operate",
    "size",
    "written_out",
]

_MODULES = (lists, deques, dicts, sets, ordering)

FUNCTIONS: dict[Any, Rule] = building.FUNCTIONS | combining.FUNCTIONS | ordering.FUNCTIONS
METHODS: dict[tuple[type | None, str], Rule] = {
    key: rule for module in (*_MODULES, counters) for key, rule in module.METHODS.items()
}
_OPERATORS: dict[tuple[type | None, str], Rule] = {
    key: rule for module in _MODULES for key, rule in module.OPERATORS.items()
}


def _family(symbol: Sym) -> type | None:
    if isinstance(symbol, View):
        return View
    cls = symbol.cls if isinstance(symbol, Ref) else class_of(symbol)
    return dict if cls in kinds.DICTS else cls


def _apply(
    tracer: Tracer, rule: Rule | None, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    def attempt() -> Sym | None:
        assert rule
        first = as_table(tracer, args[0])
        if isinstance(first, Known) and (value := objects.held(tracer, first)):
            first = Obj(value, first.cls, frozenset([tracer.site]))
            tracer.experience.contents.sample_whole(args[0].value, tracer.site)  # type: ignore[union-attr]
        if isinstance(first, Ref):
            return None
        return signatures.apply(rule, tracer, [first, *args[1:]], keywords)

    return packing.unless_lost(tracer, attempt) if rule else None


def operate(tracer: Tracer, operator: str, *operands: Sym) -> Sym | None:
    if of_text := texts.operate(tracer, operator, *operands):
        return of_text
    if operator == "*" and _family(operands[1]) in (list, tuple):
        operands = operands[::-1]
    return _apply(tracer, _OPERATORS.get((_family(operands[0]), operator)), operands, {})


def call_method(
    tracer: Tracer, receiver: Sym, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    return _apply(tracer, method_of(receiver, name), [receiver, *args], keywords)


def method_of(receiver: Sym, name: str) -> Rule | None:
    return METHODS.get((class_of(receiver), name)) or METHODS.get((_family(receiver), name))


def size(tracer: Tracer, symbol: Sym) -> Value | None:
    """`len(symbol)`."""
    symbol = symbol.table if isinstance(symbol, View) else as_table(tracer, symbol)
    if not (isinstance(symbol, Obj) and symbol.cls in kinds.CONTAINERS):
        return iterators.size(tracer, symbol)
    dicts.keep_apart(tracer, symbol, is_written=False)
    return objects.length(tracer, symbol)
