"""Basic indexing: integers, slices, `None` and `...`."""

from collections.abc import Sequence
from dataclasses import replace

from jupyter_jit.capture import guesses, numbers, objects, reasons
from jupyter_jit.capture.arrays import assignment, elementwise, memory, nests, virtual
from jupyter_jit.capture.arrays.arguments import index_of, is_index
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.arrays.model import (
    MOST_AXES,
    ONE,
    ZERO,
    Index,
    Operand,
    dims,
    element_of,
    every_index,
    in_order,
    order_of,
    position_of,
    rank_of,
    small_shape,
)
from jupyter_jit.capture.ledger import is_view_of
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Lazy, Slice, Small, Sym, Tup, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Const, Value, const

ELLIPSIS = known(...)
WHOLE = Slice(NONE, NONE, NONE)

Window = tuple[Sequence[Value], Sequence[Axis]]
"""Where a view starts on each axis of the array, and its own axes."""


def entries_of(key: Sym) -> tuple[Sym, ...]:
    return key.items if isinstance(key, Tup) else (key,)


def is_basic(entry: Sym) -> bool:
    if not isinstance(entry, Slice):
        return is_index(entry) or entry in (NONE, ELLIPSIS)
    step = entry.step
    fixed_step = step == NONE or (is_index(step) and 0 < abs(step.constant or 0) < 2**31)  # type: ignore[union-attr]
    return fixed_step and all(end == NONE or is_index(end) for end in (entry.start, entry.stop))


def element_index(tracer: Tracer, array: AnyArray, key: Sym) -> Index | None:
    """Returns the index, having checked it, if the key names one element."""
    entries = entries_of(key)
    if len(entries) != rank_of(array) or not all(map(is_index, entries)):
        return None
    pairs = zip(entries, dims(tracer, array), strict=True)
    return tuple(objects.position(tracer, index_of(tracer, entry), size) for entry, size in pairs)


def get_item(tracer: Tracer, array: AnyArray, key: Sym) -> Sym | None:
    """`array[key]`."""
    if isinstance(array, Lazy) and all(map(is_basic, entries_of(key))):
        is_whole = all(entry in (WHOLE, NONE, ELLIPSIS) for entry in entries_of(key))
        array = array if is_whole else virtual.cheap(tracer, array)
    if index := element_index(tracer, array, key):
        with nests.computing(tracer):
            return virtual.at(tracer, array, index)
    window = window_of(tracer, array, entries_of(key))
    return window and view(tracer, array, *window)


def set_element(tracer: Tracer, array: AnyArray, index: Index, number: Sym) -> Sym | None:
    if not isinstance(number, Num):
        return None
    array = virtual.changeable(tracer, array)
    parts = numbers.element(tracer, number, element_of(array))
    if parts is None or (isinstance(array, Arr) and not array.writable):
        return None
    if isinstance(array, Small):
        _scatter(tracer, array, {index: Num(array.items[0].cls, parts)})
    else:
        memory.store(tracer, virtual.real(tracer, array).value, index, parts)
        tracer.had_effect()
    return NONE


def set_window(tracer: Tracer, array: AnyArray, key: Sym, source: Operand) -> Sym | None:
    """Assigns to a view."""
    if (window := window_of(tracer, array, entries_of(key))) is None:
        return None
    starts, axes = window
    if [(axis.along, axis.whole) for axis in axes] == [(n, True) for n in range(rank_of(array))]:
        return assignment.assign(tracer, array, source) and NONE
    array, shape = virtual.changeable(tracer, array), tuple(axis.length for axis in axes)
    sizes = small_shape(shape)
    # What NumPy makes of an overlap along one axis depends on the strides.
    may_tread = isinstance(array, Small) and len(axes) == 1 and is_view_of(source, array)
    if may_tread or not (isinstance(array, Small) and sizes):
        target = memory.view(tracer, virtual.real(tracer, array), starts, axes)
        return assignment.assign(tracer, target, source) and NONE
    blank = elementwise.combine(tracer, lambda: array.items[0], onto=shape)
    part = blank and assignment.assign(tracer, blank, source)
    if part is None:
        return None
    places = (_locate(tracer, window, index) for index in every_index(sizes))
    _scatter(tracer, array, dict(zip(places, virtual.elements(tracer, part, sizes), strict=True)))
    return NONE


def _scatter(tracer: Tracer, array: Small, values: dict[Index, Num]) -> None:
    items = array.items
    for index, value in values.items():
        position = position_of(tracer, index, dims(tracer, array))
        if not virtual.is_selectable(array, position):
            tracer.ledger.require(array)
        hits = (tracer.op("eq", position, number) for number in range(len(items)))
        items = tuple(
            virtual.choose(tracer, hit, value, x) for hit, x in zip(hits, items, strict=True)
        )
    virtual.replace_everywhere(tracer, array, replace(array, items=items))


def window_of(tracer: Tracer, array: AnyArray, entries: Sequence[Sym]) -> Window | None:
    """Returns what basic indices select, having checked them, unless that is one element."""
    rank = rank_of(array)
    indexed = sum(entry not in (NONE, ELLIPSIS) for entry in entries)
    view_rank = rank + entries.count(NONE) - sum(map(is_index, entries))
    regular = all(map(is_basic, entries)) and entries.count(ELLIPSIS) <= 1
    if not regular or indexed > rank or not 0 < view_rank <= MOST_AXES:
        return None
    gap = entries.index(ELLIPSIS) if ELLIPSIS in entries else len(entries)
    sizes, starts, axes = dims(tracer, array), list[Value](), list[Axis]()
    for entry in (*entries[:gap], *[WHOLE] * (rank - indexed), *entries[gap + 1 :]):
        axis = len(starts)
        if entry == NONE:
            axes.append(Axis(None, ONE))
        elif isinstance(entry, Slice):
            step = int(entry.step.constant) if isinstance(entry.step, Num) else 1
            start, length = _slide(tracer, entry, sizes[axis]) or _clip(
                tracer, entry, step, sizes[axis]
            )
            starts.append(start)
            axes.append(Axis(axis, length, step, whole=entry == WHOLE))
        else:
            starts.append(objects.position(tracer, index_of(tracer, entry), sizes[axis]))
    return starts, axes


def _slide(tracer: Tracer, entry: Slice, size: Value) -> tuple[Value, Value] | None:
    """Returns the start and the constant length of a short moving window, such as `i : i + 3`."""
    if NONE in (entry.start, entry.stop) or entry.step != NONE:
        return None
    start, stop = index_of(tracer, entry.start), index_of(tracer, entry.stop)
    if isinstance(start, Const) or isinstance(stop, Const):
        return None
    length = guesses.fixed(tracer, guesses.difference(tracer, stop, start))
    if not small_shape([length]):
        return None
    inside = tracer.op("within", start, 0, tracer.op("add", tracer.op("sub", size, length), 1))
    return (start, length) if guesses.bet(tracer, inside, reasons.CLIPPED) else None


def _clip(tracer: Tracer, entry: Slice, step: int, size: Value) -> tuple[Value, Value]:
    """Returns a slice's first index and length. That of an empty slice may be out of range."""
    op = tracer.op

    def end(given: Sym, default: Value, bound: str, limit: Value) -> Value:
        return (
            default
            if given == NONE
            else op(bound, op("wrap", index_of(tracer, given), size), limit)
        )

    if step > 0:
        start = end(entry.start, ZERO, "max", ZERO)
        stop = end(entry.stop, size, "min", size)
        span = (
            op("sub", op("max", stop, start), start)
            if entry != replace(WHOLE, step=entry.step)
            else size
        )
    else:
        last = op("sub", size, 1)
        start = end(entry.start, last, "min", last)
        stop = end(entry.stop, const(-1), "max", const(-1))
        span = op("sub", start, op("min", stop, start))
    return start, op("floordiv", op("add", span, abs(step) - 1), abs(step))


def _locate(tracer: Tracer, window: Window, index: Index) -> Index:
    located = list(window[0])
    for axis, i in zip(window[1], index, strict=True):
        if axis.along is not None:
            located[axis.along] = tracer.op(
                "add", located[axis.along], tracer.op("mul", i, axis.step)
            )
    return tuple(located)


def view(
    tracer: Tracer, array: AnyArray, starts: Sequence[Value], axes: Sequence[Axis]
) -> AnyArray:
    """Returns a view. That of a lazy array has all of its elements, unless they are cheap."""
    if isinstance(array, Arr):
        return memory.view(tracer, array, starts, axes)
    shape, along = tuple(axis.length for axis in axes), [axis.along for axis in axes]
    order = [along.index(axis) for axis in order_of(tracer, array) or () if axis in along]
    return virtual.derive(
        tracer, array, shape, in_order(order, shape), lambda i: _locate(tracer, (starts, axes), i)
    )
