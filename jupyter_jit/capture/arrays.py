"""Arrays: elements, views, attributes, and making new ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from jupyter_jit.capture import numbers, objects, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, Arr, Known, Lst, Slice, Sym, Tup, integer, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, I64, Array, Const, Scalar, Value, kinds
from jupyter_jit.ir.types import Layout, scalar_of

_ELLIPSIS = known(...)
_WHOLE = Slice(NONE, NONE, NONE)
_ZERO, _ONE = Const(I64, 0), Const(I64, 1)
_MOST_AXES = 8


def _is_index(symbol: Sym) -> bool:
    """A bool is a mask to NumPy, not an index."""
    return isinstance(symbol, Num) and symbol.type.is_integer


def _index(tracer: Tracer, symbol: Sym) -> Value:
    assert isinstance(symbol, Num)
    value = numbers.index(tracer, symbol)
    assert value
    return value


def _is_basic(entry: Sym) -> bool:
    if not isinstance(entry, Slice):
        return _is_index(entry) or entry in (NONE, _ELLIPSIS)
    step = entry.step
    fixed_step = step == NONE or (_is_index(step) and 0 < abs(step.constant or 0) < 2**31)  # type: ignore[union-attr]
    return fixed_step and all(end == NONE or _is_index(end) for end in (entry.start, entry.stop))


def _entries(key: Sym) -> tuple[Sym, ...]:
    return key.items if isinstance(key, Tup) else (key,)


def _element_at(tracer: Tracer, array: Value, key: Sym) -> list[Value] | None:
    entries = _entries(key)
    if len(entries) != array.array.rank or not all(map(_is_index, entries)):
        return None
    pairs = zip(entries, tracer.dims(array), strict=True)
    return [objects.position(tracer, _index(tracer, entry), size) for entry, size in pairs]


def _parts(element: Scalar) -> list[dict[str, Any]]:
    return [{"part": 0}, {"part": 1}] if element.kind == "c" else [{}]


def get_item(tracer: Tracer, array: Arr, key: Sym) -> Sym | None:
    index = _element_at(tracer, array.value, key)
    if index is None:
        return _view(tracer, array, _entries(key))
    element, operands = array.value.array.element, [array.value, *index]
    parts = (tracer.emit("load", operands, [element.part], **part)[0] for part in _parts(element))
    return Num(element.dtype.type, tuple(parts))


def set_item(tracer: Tracer, array: Arr, key: Sym, symbol: Sym) -> Sym | None:
    if not array.writable or not isinstance(symbol, Num):
        return None
    element = array.value.array.element
    index = _element_at(tracer, array.value, key)
    parts = numbers.element(tracer, symbol, element) if index else None
    if index is None or parts is None:
        return None
    for value, part in zip(parts, _parts(element), strict=True):
        tracer.emit("store", [array.value, value, *index], **part)
    tracer.had_effect()
    return NONE


@dataclass(frozen=True)
class _Axis:
    """One axis of a view."""

    along: int | None
    length: Value
    step: int = 1
    whole: bool = False


def _view(tracer: Tracer, array: Arr, entries: Sequence[Sym]) -> Arr | None:
    rank = array.value.array.rank
    indexed = sum(entry not in (NONE, _ELLIPSIS) for entry in entries)
    view_rank = rank + entries.count(NONE) - sum(map(_is_index, entries))
    regular = all(map(_is_basic, entries)) and entries.count(_ELLIPSIS) <= 1
    if not regular or indexed > rank or not 0 < view_rank <= _MOST_AXES:
        return None
    gap = entries.index(_ELLIPSIS) if _ELLIPSIS in entries else len(entries)
    sizes, starts, axes = tracer.dims(array.value), list[Value](), list[_Axis]()
    for entry in (*entries[:gap], *[_WHOLE] * (rank - indexed), *entries[gap + 1 :]):
        axis = len(starts)
        if entry == NONE:
            axes.append(_Axis(None, _ONE))
        elif isinstance(entry, Slice):
            step = int(entry.step.constant) if isinstance(entry.step, Num) else 1
            start, length = _clip(tracer, entry, step, sizes[axis])
            starts.append(start)
            axes.append(_Axis(axis, length, step, whole=entry == _WHOLE))
        else:
            starts.append(objects.position(tracer, _index(tracer, entry), sizes[axis]))
    return _make_view(tracer, array, starts, axes, _layout(array.value.array, axes))


def _clip(tracer: Tracer, entry: Slice, step: int, size: Value) -> tuple[Value, Value]:
    """Returns a slice's first index and length, as `slice.indices` finds them."""
    low, high = (_ZERO, size) if step > 0 else (Const(I64, -1), tracer.op("sub", size, 1))

    def clip(end: Sym, default: Value) -> Value:
        if end == NONE:
            return default
        wrapped = tracer.op("wrap", _index(tracer, end), size)
        return tracer.op("min", tracer.op("max", wrapped, low), high)

    start = clip(entry.start, low if step > 0 else high)
    stop = clip(entry.stop, high if step > 0 else low)
    span = tracer.op("sub", stop, start) if step > 0 else tracer.op("sub", start, stop)
    if entry.start != NONE or entry.stop != NONE:
        span = tracer.op("max", span, 0)
    return start, tracer.op("floordiv", tracer.op("add", span, abs(step) - 1), abs(step))


def _layout(source: Array, axes: Sequence[_Axis]) -> Layout:
    if axes[-1].along != source.unit_axis or axes[-1].along is None or axes[-1].step != 1:
        return "A"
    trailing = [axis.along for axis in axes] == list(range(source.rank))[-len(axes) :]
    dense = source.layout == "C" and trailing and all(axis.whole for axis in axes[1:])
    return "C" if len(axes) == 1 or (dense and axes[0].step == 1) else "R"


def _make_view(
    tracer: Tracer, array: Arr, starts: Sequence[Value], axes: Sequence[_Axis], layout: Layout
) -> Arr:
    extents = [value for axis in axes for value in (axis.length, Const(I64, axis.step))]
    type = Array(array.value.array.element, len(axes), layout)
    along = tuple(axis.along for axis in axes)
    view = tracer.emit("view", [array.value, *starts, *extents], [type], axes=along)[0]
    return Arr(view, array.writable)


def _transposed(tracer: Tracer, array: Arr) -> Arr:
    type = array.value.array
    axes = [_Axis(axis, size) for axis, size in enumerate(tracer.dims(array.value))]
    flipped: dict[Layout, Layout] = {"C": "F", "F": "C"}
    layout = type.layout if type.rank == 1 else flipped.get(type.layout, "A")
    return _make_view(tracer, array, [_ZERO] * type.rank, axes[::-1], layout)


def _size(tracer: Tracer, array: Arr) -> Sym:
    size: Value = _ONE
    for extent in tracer.dims(array.value):
        size = tracer.op("mul", size, extent)
    return integer(size)


def shape(tracer: Tracer, array: Arr) -> Tup:
    return Tup(tuple(map(integer, tracer.dims(array.value))))


ATTRIBUTES: dict[str, Callable[[Tracer, Arr], Sym]] = {
    "shape": shape,
    "size": _size,
    "ndim": lambda tracer, array: integer(array.value.array.rank),
    "dtype": lambda tracer, array: known(array.value.array.element.dtype),
    "T": _transposed,
}


def _element(dtype: Sym, default: Scalar) -> Scalar | None:
    if dtype == NONE:
        return default
    try:
        return scalar_of(np.dtype(dtype.value)) if isinstance(dtype, Known) else None
    except TypeError:
        return None


def _allocate(tracer: Tracer, sizes: Sequence[Value], type: Array, zeroed: bool = False) -> Arr:
    (value,) = tracer.exiting("alloc", reasons.BAD_SHAPE, sizes, [type], zeroed=zeroed, shared=True)
    return Arr(value)


def _casts_quietly(number: Num, element: Scalar) -> bool:
    constant = number.constant
    if type(constant) is int and element.is_integer:
        return element.limits[0] <= constant <= element.limits[1]
    if type(constant) in (int, float) and element.kind in "fc":
        # Within the normal range of the narrowest float, or the same in all of them.
        return not (0 < abs(constant) < 2**-14 or 65504 < abs(constant) < np.inf)
    return constant == 1 or bool(np.can_cast(number.type.dtype, element.dtype))


def new(
    tracer: Tracer,
    extents: Sym,
    fill: Sym | None,
    dtype: Sym,
    default: Scalar = F64,
    order: Layout = "C",
) -> Arr | None:
    """`np.full`, or `np.empty` if there is no `fill`."""
    entries = extents.items if isinstance(extents, Tup | Lst) else (extents,)
    element = _element(dtype, default)
    if not element or not 0 < len(entries) <= _MOST_AXES or not all(map(_is_index, entries)):
        return None
    zeroed = fill == integer(0)
    parts: Sequence[Value] | None = ()
    if fill is not None and not zeroed:
        # NumPy casts a fill value without the errors of an element store, which only agree here.
        safe = isinstance(fill, Num) and _casts_quietly(fill, element)
        parts = numbers.element(tracer, fill, element) if safe and isinstance(fill, Num) else None
    if parts is None:
        return None
    sizes = [_index(tracer, entry) for entry in entries]
    array = _allocate(tracer, sizes, Array(element, len(sizes), order), zeroed)
    if parts:
        tracer.emit("fill", [array.value, *parts])
    return array


def full(tracer: Tracer, shape: Sym, fill_value: Sym, dtype: Sym = NONE) -> Arr | None:
    if not isinstance(fill_value, Num):
        return None
    return new(tracer, shape, fill_value, dtype, kinds.NUMBERS[fill_value.cls])


def like(tracer: Tracer, model: Sym, fill: Sym | None, dtype: Sym) -> Arr | None:
    if not isinstance(model, Arr):
        return None
    type = model.value.array
    if type.rank > 1 and type.layout not in "CF":
        return None
    order: Layout = "F" if type.layout == "F" else "C"
    return new(tracer, shape(tracer, model), fill, dtype, type.element, order)


def copy(tracer: Tracer, array: Sym, order: Layout | None = None) -> Arr | None:
    """Without an `order`, the copy keeps that of the array, if its layout tells what that is."""
    if not isinstance(array, Arr):
        return None
    type = array.value.array
    order = "C" if type.rank == 1 else order or type.layout
    if order not in "CF":
        return None
    result = _allocate(tracer, tracer.dims(array.value), Array(type.element, type.rank, order))
    tracer.emit("copy", [result.value, array.value])
    return result


def from_items(tracer: Tracer, items: Sym, dtype: Sym = NONE) -> Arr | None:
    """`np.array` of a written-out row of numbers, or of an array."""
    if not isinstance(items, Tup | Lst):
        return copy(tracer, items) if dtype == NONE else None
    row = [item for item in items.items if isinstance(item, Num)]
    if not row or len(row) < len(items.items):
        return None
    # Promotion is not associative, and `np.array` goes from left to right, unlike `result_type`.
    common = scalar_of(reduce(np.promote_types, (item.type.dtype for item in row)))
    assert common
    element = _element(dtype, common)
    if not element or (dtype != NONE and not all(_casts_quietly(item, element) for item in row)):
        return None
    values = [numbers.element(tracer, item, element) for item in row]
    if None in values:
        return None
    array = _allocate(tracer, [Const(I64, len(row))], Array(element, 1, "C"))
    for index, parts in enumerate(values):
        for value, part in zip(parts or (), _parts(element), strict=True):
            tracer.emit("store", [array.value, value, Const(I64, index)], **part)
    return array
