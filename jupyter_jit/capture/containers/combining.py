"""`itertools`, `iter` and `next`, where Python's own iterators run none of the user's code."""

import itertools
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from jupyter_jit.capture import forms, guesses, objects, packing, reasons
from jupyter_jit.capture.containers import building, cursors, lists
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Cursor, Known, Lst, Obj, Sym, Tup, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import OBJECT, Const

_ONE = integer(1)
_Iterable = tuple[Obj, Hashable]


def _iterable(tracer: Tracer, symbol: Sym, *, is_copied: bool = False) -> _Iterable | None:
    """What `is_copied` gives all of its items at once, so a list of them will do."""
    if isinstance(symbol, Known) and symbol.cls is str and (text := objects.held(tracer, symbol)):
        symbol = Obj(text, str)
    found = cursors.iterable(tracer, symbol)
    if found is None and (is_copied or isinstance(symbol, Tup | Lst)):
        is_row = isinstance(symbol, Lst) and type(symbol) is not Lst and not is_copied
        items = lists.as_object(tracer, symbol) if is_row else building.as_list(tracer, symbol)
        return (items, Inside(items.origins)) if items else None
    is_used_up = found and isinstance(found[0], Cursor) and not tracer.is_new(found[0].value)
    return None if is_copied and is_used_up else found


def _made(tracer: Tracer, name: str, arguments: Sequence[Sym], gives: Hashable) -> Cursor:
    return cursors.made(tracer, f"itertools:{name}", arguments, gives)


def _count_of(tracer: Tracer, symbol: Sym) -> int | None:
    """Returns how many items a tuple is to have, if that can be relied on and they are few."""
    index = lists.as_index(tracer, symbol)
    fixed = index and guesses.pinned(tracer, index)
    is_few = isinstance(fixed, Const) and 0 <= fixed.value <= forms.LONGEST_TUPLE
    return int(fixed.value) if isinstance(fixed, Const) and is_few else None


def _product(tracer: Tracer, *iterables: Sym, repeat: Sym = _ONE) -> Sym | None:
    times = _count_of(tracer, repeat)
    if times is None or times * len(iterables) > forms.LONGEST_TUPLE:
        return None
    pools = [pool for each in iterables if (pool := _iterable(tracer, each, is_copied=True))]
    if len(pools) < len(iterables):
        return None
    tuples = [Obj(packing.compute(tracer, "tuple", pool)) for pool, _ in pools]
    return _made(tracer, "product", tuples * times, tuple(gives for _, gives in pools) * times)


def _choices(name: str, tracer: Tracer, iterable: Sym, r: Sym = NONE) -> Sym | None:
    size = None if r == NONE else lists.as_index(tracer, r)
    is_valid = size or (r == NONE and name == "permutations")
    pool = _iterable(tracer, iterable, is_copied=True) if is_valid else None
    if pool is None:
        return None
    count = _count_of(tracer, r) if size else None
    gives = _tuples_of(tracer, pool[1]) if count is None else (pool[1],) * count
    return _made(tracer, name, [pool[0], integer(size) if size else NONE], gives)


def _tuples_of(tracer: Tracer, items: Hashable) -> Hashable:
    """Returns what a cursor gives, if that is tuples of any length with such items."""
    form, where = cursors.form_given(tracer, items), packing.origins(tracer, tuple)
    if form is None:
        return cursors.UNSEEN
    tracer.experience.contents.note(Inside(where), form)
    return Obj(Const(OBJECT), tuple, where)


def _chain(tracer: Tracer, *iterables: Sym) -> Sym | None:
    parts = [part for each in iterables if (part := _iterable(tracer, each))]
    if not parts or len(parts) < len(iterables):
        return None
    gives = Inside(packing.origins(tracer, list))
    for form in filter(None, (cursors.form_given(tracer, each) for _, each in parts)):
        tracer.experience.contents.note(gives, form)
    return _made(tracer, "chain", [part for part, _ in parts], gives)


def _cycle(tracer: Tracer, iterable: Sym, /) -> Sym | None:
    found = _iterable(tracer, iterable)
    return found and _made(tracer, "cycle", found[:1], found[1])


def _pairwise(tracer: Tracer, iterable: Sym, /) -> Sym | None:
    found = _iterable(tracer, iterable)
    return found and _made(tracer, "pairwise", found[:1], (found[1], found[1]))


def _repeat(tracer: Tracer, object: Sym, times: Sym | None = None) -> Sym | None:
    count = times and lists.as_index(tracer, times)
    if times and not count:
        return None
    gives = Inside(packing.origins(tracer, list))
    item = packing.put_in(tracer, gives, object)
    return _made(tracer, "repeat", [item, integer(count)] if count else [item], gives)


def next_of(tracer: Tracer, iterator: Sym, default: Sym | None) -> Sym | None:
    cursor = cursors.as_cursor(tracer, iterator)
    if cursor is None:
        return None
    before, found = tracer.path.snapshot, cursors.advance(tracer, cursor)
    has_ended = cursors.is_end(tracer, found)
    if default:
        return tracer.cases(
            [lambda: has_ended], lambda n: cursors.item(tracer, cursor, found) if n else default
        )
    # Asking an iterator that has ended changes nothing, so Python can ask again.
    after, tracer.path.snapshot = tracer.path.snapshot, before
    tracer.check(tracer.op("not", has_ended), reasons.NO_NEXT)
    tracer.path.snapshot = after
    return cursors.item(tracer, cursor, found)


_CHOOSING = (
    itertools.permutations,
    itertools.combinations,
    itertools.combinations_with_replacement,
)
FUNCTIONS: dict[Any, Rule] = {
    iter: lambda tracer, iterable, /: cursors.over(tracer, iterable),
    itertools.product: _product,
    **{function: partial(_choices, function.__name__) for function in _CHOOSING},
    itertools.chain: _chain,
    itertools.cycle: _cycle,
    itertools.pairwise: _pairwise,
    itertools.repeat: _repeat,
}
