"""Making containers: displays, and the classes called on anything that can be gone over."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from jupyter_jit.capture import consuming, iterators, objects, packing
from jupyter_jit.capture.containers import cursors, dicts, lists, sets
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Counted,
    Cursor,
    Known,
    Lst,
    Obj,
    Pushing,
    Sym,
    Tup,
    View,
    class_of,
    integer,
    known,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.ir import OBJECT, Const, kinds
from jupyter_jit.ir.objects import FACTORIES

_NOTHING = Tup(())
_FROM_KEYS = dict.fromkeys


def fill(tracer: Tracer, source: Sym, take: Callable[[Sym], Sym]) -> bool:
    """Hands each item to `take`, which may change only what is new. Returns whether it could."""
    given = source if isinstance(source, Pushing) else iterators.for_loop(tracer, source)
    if given is None or tracer.site in tracer.lessons.opaque:
        return False

    class Filling(consuming.Aggregate):
        def step(self, state: Sym, item: Sym) -> Sym:
            take(item)
            return state

    before = tracer.path.snapshot
    Filling(tracer, tracer.frame, tracer.site, "filling", NONE).over(given)
    tracer.path.snapshot = before
    return True


def as_list(tracer: Tracer, source: Sym) -> Obj | None:
    """`list(source)`."""
    if isinstance(source, Tup | Lst):
        return packing.new_list(tracer, source.items)
    is_shared = isinstance(source, Cursor) and not tracer.is_new(source.value)
    if found := None if is_shared else cursors.iterable(tracer, source):
        made = packing.made(tracer, packing.compute(tracer, "list", found[0]), list)
        if form := cursors.form_given(tracer, found[1]):
            tracer.experience.contents.note(Inside(made.origins), form)
        return made
    made = packing.new_list(tracer, ())
    return made if fill(tracer, source, partial(lists.append, tracer, made)) else None


def as_sequence(tracer: Tracer, source: Sym) -> Obj | None:
    """Returns a list or tuple with the same items, to be read at once."""
    is_one = isinstance(source, Obj) and objects.is_sequence(source)
    return source if isinstance(source, Obj) and is_one else as_list(tracer, source)


def additions(tracer: Tracer, container: Obj, source: Sym) -> Sym | None:
    """Returns a source that is no iterator, whose items are to go into a container one by one."""
    if not isinstance(source, Pushing | Counted | Cursor):
        return source
    with objects.hiding(tracer, container):
        return as_list(tracer, source)


def in_order(tracer: Tracer, source: Sym) -> Obj | None:
    """Returns a list of the items of a container that has no indices."""
    source = dicts.as_table(tracer, source)
    is_one = isinstance(source, View) or class_of(source) in kinds.CONTAINERS[2:]
    return as_list(tracer, source) if is_one and isinstance(source, Obj | View) else None


def as_tuple(tracer: Tracer, source: Sym) -> Sym | None:
    items = as_sequence(tracer, source)
    return items and packing.made(tracer, packing.compute(tracer, "tuple", items), tuple, items)


def plain_items(tracer: Tracer, source: Sym) -> Obj | None:
    """Returns an object that gives the same items, all of which can be hashed natively."""
    items = as_sequence(tracer, source)
    if items:
        packing.require(tracer, packing.emit(tracer, "is_plain", [items.value]))
    return items


def _exact_sum(tracer: Tracer, source: Sym, /) -> Sym | None:
    items = plain_items(tracer, source)
    if items is None:
        return None
    return objects.expect(tracer, packing.compute(tracer, "math:fsum", items), Num.of(0.0))


def _set(cls: type, tracer: Tracer, source: Sym = _NOTHING, /) -> Obj | None:
    if source == _NOTHING:
        return packing.made(tracer, packing.compute(tracer, cls.__name__), cls)
    items = keys_in(tracer, source)
    return items and packing.made(tracer, packing.compute(tracer, cls.__name__, items), cls, items)


def keys_in(tracer: Tracer, source: Sym) -> Obj | None:
    """Returns what fills a set as the source does. A set or a dictionary sizes it beforehand."""
    source = dicts.as_table(tracer, source)
    if isinstance(source, Obj) and source.cls in kinds.SETS:
        return source
    items = plain_items(tracer, source)
    return source if items and isinstance(source, Obj) and source.cls is dict else items


def _deque(tracer: Tracer, iterable: Sym = _NOTHING, maxlen: Sym = NONE) -> Sym | None:
    limit = lists.as_index(tracer, maxlen)
    items = as_sequence(tracer, iterable) if limit or maxlen == NONE else None
    if items is None:
        return None
    made = packing.compute(tracer, "collections:deque", items, integer(limit) if limit else NONE)
    return packing.made(tracer, made, deque, items)


def _new_dict(tracer: Tracer) -> Obj:
    return packing.made(tracer, packing.compute(tracer, "dict"), dict)


def _dict(tracer: Tracer, source: Sym = _NOTHING, /, **named: Sym) -> Sym | None:
    source = dicts.as_table(tracer, source)
    if class_of(source) in kinds.DICTS:
        return dicts.copy(tracer, source) if isinstance(source, Obj) and not named else None
    made = _new_dict(tracer)

    def take(pair: Sym) -> Sym:
        if not (isinstance(pair, Tup) and len(pair.items) == 2):
            raise Restart(site)
        return dicts.set_item(tracer, made, *pair.items)

    site = tracer.site
    if source != _NOTHING and not fill(tracer, in_order(tracer, source) or source, take):
        return None
    for name, value in named.items():
        dicts.set_item(tracer, made, known(name), value)
    return made


def _from_keys(tracer: Tracer, source: Sym, value: Sym = NONE, /) -> Sym | None:
    keys = plain_items(tracer, source)
    if keys is None:
        return None
    value = packing.put_in(tracer, Inside(packing.origins(tracer, dict), "value"), value)
    made = packing.made(tracer, packing.compute(tracer, "dict.fromkeys", keys, value), dict)
    packing.pass_on(tracer, Inside(keys.origins), Inside(made.origins))
    return made


def of_class(cls: Sym, name: str) -> Sym | None:
    """Returns a class's method that has a rule, which is a new object at each look-up."""
    return known(_FROM_KEYS) if cls == known(dict) and name == "fromkeys" else None


def _defaultdict(tracer: Tracer, factory: Sym, /) -> Sym | None:
    if not (isinstance(factory, Known) and any(factory.value is each for each in FACTORIES)):
        return None
    made = packing.made(
        tracer, packing.compute(tracer, "collections:defaultdict", factory), defaultdict
    )
    tracer.experience.contents.saw(dicts.values_of(made), factory.value())
    return made


def _counter(tracer: Tracer, source: Sym = _NOTHING, /) -> Sym | None:
    """Its `__init__` is Python code, which comes down to one built-in function."""
    source = dicts.as_table(tracer, source)
    has_items = source != _NOTHING and class_of(source) not in kinds.DICTS
    items = plain_items(tracer, source) if has_items else None
    if items is None and source != _NOTHING:
        return None
    made = new_counter(tracer)
    if items:
        packing.pass_on(tracer, Inside(items.origins), Inside(made.origins))
        packing.apply(tracer, "collections:_count_elements", made, items)
    return made


def new_counter(tracer: Tracer) -> Obj:
    made = packing.made(tracer, packing.compute(tracer, "dict.__new__", known(Counter)), Counter)
    packing.put_in(tracer, dicts.values_of(made), integer(0))
    return made


def transposed(tracer: Tracer, rows: Sym) -> Sym | None:
    """`zip(*rows)`, where each row proves to be a list or a tuple."""
    site, columns = tracer.site, Inside(packing.origins(tracer, tuple))

    def look_at(row: Sym) -> Sym:
        if isinstance(row, Obj) and objects.is_sequence(row):
            packing.pass_on(tracer, Inside(row.origins), columns)
        elif isinstance(row, Tup):
            for item in row.items:
                packing.put_in(tracer, columns, item)
        else:
            raise Restart(site)
        return NONE

    if not (objects.is_sequence(rows) and fill(tracer, rows, look_at)):
        return None
    calls = Obj(packing.compute(tracer, "itertools:starmap", known(zip), Tup((rows,))))
    return cursors.made(tracer, "next", [calls], Obj(Const(OBJECT), tuple, columns.origins))


def pairs_in(template: str, operands: Sequence[Sym]) -> tuple[Sequence[Sym], Sequence[Sym]]:
    """Returns the keys and the values of the dictionary that a step builds."""
    # Some versions give the keys as one tuple, after the values.
    if "[0]" in template and isinstance(operands[-1], Tup):
        return operands[-1].items, operands[:-1]
    return operands[::2], operands[1::2]


def written_out(tracer: Tracer, cls: type, template: str, operands: Sequence[Sym]) -> Sym | None:
    """Returns the set or dictionary of a display."""

    def rule() -> Sym | None:
        made = _set(set, tracer) if cls is set else _new_dict(tracer)
        assert made
        if cls is set:
            for member in operands:
                sets.add(tracer, made, member)
        else:
            for key, value in zip(*pairs_in(template, operands), strict=True):
                dicts.set_item(tracer, made, key, value)
        return made

    return packing.unless_lost(tracer, rule)


FUNCTIONS: dict[Any, Rule] = {
    **{cls: partial(_set, cls) for cls in kinds.SETS},
    deque: _deque,
    dict: _dict,
    _FROM_KEYS: _from_keys,
    defaultdict: _defaultdict,
    Counter: _counter,
    math.fsum: _exact_sum,
}
