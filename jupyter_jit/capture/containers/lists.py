"""Lists, and tuples of any length."""

from collections.abc import Sequence
from functools import partial

from jupyter_jit.capture import instances, numbers, objects, opaque, packing, reasons, unboxed
from jupyter_jit.capture.containers import building, cursors
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Lst,
    Obj,
    Row,
    Slice,
    Sym,
    Tup,
    boolean,
    class_of,
    integer,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value, const
from jupyter_jit.ir.objects import ABSENT


def as_object(tracer: Tracer, sequence: Sym) -> Obj:
    """Returns a list or tuple as an object, which is the sequence itself if it has an identity."""
    if isinstance(sequence, Tup):
        origins = packing.origins(tracer, tuple)
        items = (packing.put_in(tracer, Inside(origins), item) for item in sequence.items)
        return Obj(packing.box(tracer, Tup(tuple(items))), tuple, origins)
    real = tracer.ledger.real(sequence, Row)
    return real if isinstance(real, Obj) else opaque.create(tracer, real)


def _to_read(tracer: Tracer, sequence: Sym) -> Obj:
    """As `as_object`, where a copy would do."""
    return as_object(tracer, Lst(sequence.items) if isinstance(sequence, Row) else sequence)


def as_index(tracer: Tracer, key: Sym) -> Value | None:
    return numbers.index(tracer, key) if isinstance(key, Num) else None


def as_bounds(tracer: Tracer, key: Sym) -> Slice | None:
    """Returns a slice whose bounds are ints or None."""
    if not isinstance(key, Slice):
        return None
    given = (key.start, key.stop, key.step)
    indices = {bound: as_index(tracer, bound) for bound in given if bound != NONE}
    bounds = {bound: integer(index) for bound, index in indices.items() if index}
    return Slice(*(bounds.get(x, NONE) for x in given)) if len(bounds) == len(indices) else None


def _position(tracer: Tracer, items: Obj, key: Sym) -> Value | None:
    index = as_index(tracer, key)
    return index and objects.position(tracer, index, objects.length(tracer, items))


def _like(tracer: Tracer, value: Value, first: Obj, *others: Obj) -> Obj:
    assert first.cls
    return packing.made(tracer, value, first.cls, first, *others)


def _get(tracer: Tracer, sequence: Sym, key: Sym) -> Sym | None:
    if bounds := as_bounds(tracer, key):
        items = _to_read(tracer, sequence)
        return _like(tracer, packing.compute(tracer, "operator:getitem", items, bounds), items)
    return objects.get_item(tracer, sequence, key) if isinstance(sequence, Obj) else None


def _set(tracer: Tracer, sequence: Sym, key: Sym, value: Sym) -> Sym | None:
    items = as_object(tracer, sequence)
    if bounds := as_bounds(tracer, key):
        return _take_in(tracer, "operator:setitem", items, value, bounds)
    if index := _position(tracer, items, key):
        value = packing.put_in(tracer, objects.at(items, index), instances.hand_over(tracer, value))
        packing.change(tracer, "set_item", items, index, values=[value])
    return NONE if index else None


def _take_in(tracer: Tracer, function: str, items: Obj, source: Sym, *first: Sym) -> Sym | None:
    if others := building.as_sequence(tracer, source):
        packing.pass_on(tracer, Inside(others.origins), Inside(items.origins))
        packing.apply(tracer, function, items, *first, others)
    return NONE if others else None


def extend(function: str, tracer: Tracer, items: Obj, source: Sym, /) -> Sym | None:
    """Of a list or a deque."""
    others = building.additions(tracer, items, source)
    return others and _take_in(tracer, function, items, others)


def _delete(tracer: Tracer, sequence: Sym, key: Sym) -> Sym | None:
    index = as_index(tracer, key)
    if where := integer(index) if index else as_bounds(tracer, key):
        packing.apply(tracer, "operator:delitem", as_object(tracer, sequence), where)
    return NONE if where else None


def _search(tracer: Tracer, sequence: Sym, value: Sym) -> Value:
    objects.keep_nans(tracer, [value])
    items = _to_read(tracer, sequence)
    found = instances.position(tracer, items, value)
    return found or packing.emit(tracer, "search", [items.value], [value], tuple=items.cls is tuple)


def _contains(tracer: Tracer, sequence: Sym, value: Sym) -> Sym:
    return boolean(tracer.op("ne", _search(tracer, sequence, value), ABSENT))


def goes_through(tracer: Tracer, source: Sym, value: Sym) -> Sym | None:
    """`value in source`, for a container that has neither indices nor keys."""
    objects.keep_nans(tracer, [value])
    found = cursors.iterable(tracer, source)
    index = found and packing.emit(tracer, "seek", [found[0].value], [value])
    return boolean(tracer.op("ne", index, ABSENT)) if index else None


def _index(tracer: Tracer, sequence: Sym, value: Sym, /) -> Sym:
    index = _search(tracer, sequence, value)
    tracer.check(tracer.op("ne", index, ABSENT), reasons.NO_ITEM)
    return integer(index)


def _count(tracer: Tracer, sequence: Sym, value: Sym, /) -> Sym:
    objects.keep_nans(tracer, [value])
    items = _to_read(tracer, sequence)
    return integer(packing.emit(tracer, "count", [items.value], [value], tuple=items.cls is tuple))


def _remove(tracer: Tracer, items: Obj, value: Sym, /) -> Sym | None:
    return _delete(tracer, items, _index(tracer, items, value))


def append(tracer: Tracer, items: Obj, value: Sym, /) -> Sym:
    value = packing.put_in(tracer, Inside(items.origins), instances.hand_over(tracer, value))
    packing.change(tracer, "append", items, values=[value])
    return NONE


def insert(tracer: Tracer, items: Obj, key: Sym, value: Sym, /) -> Sym | None:
    if index := as_index(tracer, key):
        value = packing.put_in(tracer, Inside(items.origins), value)
        packing.apply(tracer, "list.insert", items, integer(index), value)
    return NONE if index else None


def take(
    tracer: Tracer, operation: str, items: Obj, *operands: Value, values: Sequence[Sym] = ()
) -> Sym:
    """Emits "pop" or one of its kin for heaps."""
    size = objects.length(tracer, items)
    tracer.check(tracer.op("ne", size, 0), reasons.NOTHING_LEFT)
    fetched = unboxed.fetch(
        tracer, items, tracer.op("sub", size, 1) if operation == "pop" else const(0)
    )
    found = packing.change(tracer, operation, items, *operands, values=values)
    return fetched or objects.read_after_effect(tracer, found, Inside(items.origins))


def _pop(tracer: Tracer, items: Obj, key: Sym | None = None, /) -> Sym | None:
    if key is None:
        return take(tracer, "pop", items)
    index = as_index(tracer, key)
    found = index and packing.apply(tracer, "list.pop", items, integer(index))
    return objects.read_after_effect(tracer, found, Inside(items.origins)) if found else None


def plainly(function: str) -> Rule:
    """Returns the rule for a method that has no arguments and returns None."""
    return lambda tracer, items, /: packing.do(tracer, function, items)


def _copy(tracer: Tracer, items: Obj, /) -> Sym:
    return _like(tracer, packing.compute(tracer, "list.copy", items), items)


def _concatenate(tracer: Tracer, a: Sym, b: Sym) -> Sym | None:
    if class_of(a) is not class_of(b):
        return None
    x, y = _to_read(tracer, a), _to_read(tracer, b)
    return _like(tracer, packing.compute(tracer, "operator:add", x, y), x, y)


def _extend_in_place(tracer: Tracer, a: Sym, b: Sym) -> Sym | None:
    """An array on the right has a say in `+=`, and takes it over."""
    if class_of(b) not in (list, tuple):
        return None
    items = as_object(tracer, a)
    return _take_in(tracer, "list.extend", items, b) and items


def _repeat(tracer: Tracer, sequence: Sym, times: Sym) -> Sym | None:
    count = as_index(tracer, times)
    if count is None:
        return None
    items = _to_read(tracer, sequence)
    attrs = unboxed.attrs(tracer, items)
    made = packing.compute(tracer, "operator:mul", items, integer(count), **attrs)
    return _like(tracer, made, items)


METHODS: dict[tuple[type | None, str], Rule] = {
    **{(cls, "index"): _index for cls in (list, tuple)},
    **{(cls, "count"): _count for cls in (list, tuple)},
    (list, "append"): append,
    (list, "insert"): insert,
    (list, "extend"): partial(extend, "list.extend"),
    (list, "pop"): _pop,
    (list, "remove"): _remove,
    (list, "reverse"): plainly("list.reverse"),
    (list, "clear"): plainly("list.clear"),
    (list, "copy"): _copy,
}
_READING: dict[str, Rule] = {"[]": _get, "in": _contains, "+": _concatenate, "*": _repeat}
OPERATORS: dict[tuple[type | None, str], Rule] = {
    **{(cls, name): rule for cls in (list, tuple) for name, rule in _READING.items()},
    (tuple, "+="): _concatenate,
    (list, "+="): _extend_in_place,
    (list, "[]="): _set,
    (list, "del"): _delete,
}
