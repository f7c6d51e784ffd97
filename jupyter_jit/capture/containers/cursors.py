"""Going over dictionaries, sets and deques, with Python's own iterators.

A cursor *gives* what is `Inside` a container, objects of one form, or tuples of several of these.
"""

import gc
import itertools
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.capture import forms, objects, packing, reasons
from jupyter_jit.capture.containers import dicts
from jupyter_jit.capture.contents import Inside, holding
from jupyter_jit.capture.symbols import (
    UNBOUND,
    Cursor,
    Obj,
    Range,
    Ref,
    Sym,
    Tup,
    View,
    integer,
    leaves,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import OBJECT, Value, const, kinds

_AN_INT = forms.form_of(integer(0))
_A_STR = holding(str, None)
_SAMPLES: tuple[Any, ...] = (set(), deque(), [], (), "", "\xff", b"")
# What each class of iterator goes over.
_VIEWS: dict[type, str] = {
    **{type(iter(getattr({}, name)())): name for name in ("keys", "values", "items")},
    **{type(iter(each)): "keys" for each in _SAMPLES},
    type(iter(range(0))): "range",
}
# These have all that they give, and those get it from the iterators that they hold.
_SELF_SUFFICIENT = (
    *(itertools.product, itertools.permutations, itertools.combinations, itertools.repeat),
    *(itertools.combinations_with_replacement, type(iter(range(0)))),
    *(type(iter(each)) for each in _SAMPLES if type(each) in (list, tuple, str)),
)
_PASSING_ON = (itertools.chain, itertools.cycle, itertools.pairwise, itertools.islice)

UNSEEN = Inside(frozenset())
"""What a cursor gives, if that is to be learnt from what comes out."""


def _gives(container: Obj, name: str = "keys") -> Hashable:
    if container.cls in (str, bytes):
        return _A_STR if container.cls is str else _AN_INT
    keys, values = Inside(container.origins), dicts.values_of(container)
    return {"keys": keys, "values": values, "items": (keys, values)}[name]


def iterable(tracer: Tracer, symbol: Sym) -> tuple[Obj, Hashable] | None:
    """Returns an object that CPython alone can go over, and what it gives."""
    symbol = as_cursor(tracer, symbol) or dicts.as_table(tracer, symbol)
    match symbol:
        case Cursor(gives=gives):
            return symbol, gives
        case Range(start, stop, step):
            bounds = map(integer, (start, stop, step))
            return Obj(packing.compute(tracer, "range", *bounds)), _AN_INT
        case View(table, name):
            dicts.keep_apart(tracer, table, is_written=False)
            return Obj(packing.compute(tracer, f"dict.{name}", table)), _gives(table, name)
        case Obj(_, cls) if cls in (*kinds.CONTAINERS, str, bytes):
            dicts.keep_apart(tracer, symbol, is_written=False)
            return symbol, _gives(symbol)
    return None


def made(tracer: Tracer, function: str, arguments: Sequence[Sym], gives: Hashable) -> Cursor:
    value = packing.compute(tracer, function, *arguments)
    if all(tracer.is_new(each.value) for each in arguments if isinstance(each, Cursor)):
        tracer.made.add(value)
        tracer.gone_over[value] = objects.reached(tracer, leaves(tuple(arguments)))
    return Cursor(value, gives=gives)


def over(tracer: Tracer, symbol: Sym) -> Sym | None:
    """`iter(symbol)`."""

    def rule() -> Sym | None:
        found = iterable(tracer, symbol)
        return found and made(tracer, "iter", found[:1], found[1])

    return as_cursor(tracer, symbol) or packing.unless_lost(tracer, rule)


def numbered(tracer: Tracer, symbol: Sym, start: Sym) -> Sym | None:
    """`enumerate(symbol, start)`."""
    found = iterable(tracer, symbol)
    return found and made(tracer, "enumerate", [found[0], start], (_AN_INT, found[1]))


def zipped(tracer: Tracer, symbols: Sequence[Sym]) -> Sym | None:
    """`zip(*symbols)`."""
    found = [each for symbol in symbols if (each := iterable(tracer, symbol))]
    if len(found) < len(symbols):
        return None
    return made(tracer, "zip", [each for each, _ in found], tuple(g for _, g in found))


def advance(tracer: Tracer, cursor: Cursor) -> Obj:
    """Returns the next object, or the one that `is_end` knows."""
    objects.keep_off(tracer, [cursor.value])
    (found,) = tracer.exiting("next", reasons.RAISED, [cursor.value, _end(tracer)], [OBJECT])
    tracer.changed(cursor.value)
    return Obj(found)


def _end(tracer: Tracer) -> Value:
    return tracer.inputs.param(tracer.assumptions.constant(UNBOUND.value), OBJECT)


def is_end(tracer: Tracer, found: Obj) -> Value:
    return tracer.op("is", found.value, _end(tracer))


def item(tracer: Tracer, cursor: Cursor, found: Obj) -> Sym:
    """Returns the symbol for what `advance` has found."""
    with objects.after_effect(tracer, found.value):
        return _read(tracer, found.value, cursor.gives)


def _read(tracer: Tracer, value: Value, gives: Any) -> Sym:
    if isinstance(gives, Inside):
        return objects.read(tracer, value, gives)
    if not isinstance(gives, tuple):
        return objects.expect(tracer, value, gives)
    found = (objects.item(tracer, Obj(value, tuple), const(n)) for n in range(len(gives)))
    return Tup(tuple(_read(tracer, each, part) for each, part in zip(found, gives, strict=True)))


def form_given(tracer: Tracer, gives: Any) -> Sym | None:
    """Returns the form of what is given, if it is known."""
    if not isinstance(gives, tuple):
        return objects.expected(tracer, gives) if isinstance(gives, Inside) else gives
    items = [form_given(tracer, each) for each in gives]
    return None if None in items else Tup(tuple(filter(None, items)))


def _describe(iterator: Any, containers: list[Any]) -> Any:
    """Returns the classes that a running iterator is made of, and lists what it goes over."""
    cls = type(iterator)
    if cls in (enumerate, zip):
        _, inner, *strict = iterator.__reduce__()
        parts = [_describe(each, containers) for each in inner[: 1 if cls is enumerate else None]]
        is_few = len(parts) <= cpython.WIDEST_ZIP
        return (cls, *parts) if is_few and not strict and None not in parts else None
    if _VIEWS.get(cls) == "range":
        return range
    if cls not in _VIEWS and _is_quiet(iterator):
        return itertools
    referents = gc.get_referents(iterator) if cls in _VIEWS else []
    held = [each for each in referents if type(each) is not type]
    if not held or type(held[0]) not in (*kinds.CONTAINERS, str, bytes):
        return None
    # An iterator over items that has ended holds only the tuple that it gave last.
    if _VIEWS[cls] == "items" and type(held[0]) is tuple:
        return None
    containers.append(held[0])
    return _VIEWS[cls], type(held[0])


def _is_quiet(iterator: Any) -> bool:
    """Whether an iterator of `itertools` has no way left to run the user's code."""
    cls = type(iterator)
    if cls is not itertools.count and cls not in _PASSING_ON:
        return cls in _SELF_SUFFICIENT
    held = [each for each in gc.get_referents(iterator) if each is not cls]
    if cls is itertools.count:
        return all(type(each) in (int, float) for each in held)
    if cls is itertools.chain and held:
        # What it has yet to go over is in a tuple, unless it came from `from_iterable`.
        rest = gc.get_referents(held[0]) if type(held[0]) is type(iter(())) else [[None]]
        if not all(type(x) in (list, tuple, str, range) or _is_quiet(x) for xs in rest for x in xs):
            return False
    return all(_is_quiet(each) for each in held if hasattr(type(each), "__next__"))


def _opened(iterator: Any) -> tuple[Any, ...]:
    containers: list[Any] = []
    return _describe(iterator, containers), *containers


def as_cursor(tracer: Tracer, symbol: Sym) -> Cursor | None:
    """Returns an iterator as a cursor, even one that was running on entry."""
    if isinstance(symbol, Ref) and not symbol.cls:
        return _take_over(tracer, symbol)
    return symbol if isinstance(symbol, Cursor) else None


def _take_over(tracer: Tracer, iterator: Ref) -> Cursor | None:
    assumptions, source = tracer.assumptions, iterator.source
    description, *containers = _opened(assumptions.example(source))
    if description is None or (tracer.site, reasons.NEEDS_PYTHON.kind) in tracer.experience.lost:
        return None
    opened = assumptions.read(f"{assumptions.constant(_opened)}({source})", source.path)
    condition = f"{opened}[0] == {assumptions.constant(description)}"
    assumptions.assume(opened, condition, "goes over the same kinds of container")

    def held() -> Iterator[Obj]:
        for number, example in enumerate(containers, 1):
            name = tracer.inputs.name_of(example, tracer.root) or f"{source.path} {number}"
            tracer.experience.contents.sample_whole(example, name)
            value = tracer.inputs.param(f"{opened}[{number}]", OBJECT)
            container = Obj(value, type(example), frozenset([name]))
            dicts.keep_apart(tracer, container, is_written=False)
            yield container

    def gives(part: Any, found: Iterator[Obj]) -> Hashable:
        if part is range:
            return _AN_INT
        if part is itertools:
            return UNSEEN
        if isinstance(part[0], str):
            return _gives(next(found), part[0])
        return (_AN_INT,) * (part[0] is enumerate) + tuple(gives(each, found) for each in part[1:])

    return Cursor(tracer.inputs.param(str(source), OBJECT), gives=gives(description, held()))
