"""Making arrays: blank ones, copies, and those that are written out."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from jupyter_jit.capture import forms, numbers, objects, reasons
from jupyter_jit.capture.arrays import assembling, elementwise, memory, nests, virtual
from jupyter_jit.capture.arrays.arguments import dtype_of, extents_of, listed
from jupyter_jit.capture.arrays.model import (
    MOST_AXES,
    Index,
    Order,
    Shape,
    c_order,
    element_of,
    every_index,
    order_of,
    position_of,
    rank_of,
    shape_of,
    small_shape,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Lst, Obj, Sym, Tup, class_of, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, Const, Scalar, Value, const
from jupyter_jit.ir.types import scalar_of

_NOUGHT, _UNIT = integer(0), integer(1)
_MOST_WRITTEN_OUT = 128


def _casts_quietly(number: Num, element: Scalar) -> bool:
    constant = number.constant
    if type(constant) is int and element.is_integer:
        return element.limits[0] <= constant <= element.limits[1]
    if type(constant) in (int, float) and element.kind in "fc":
        # Within the normal range of the narrowest float, or the same in all of them.
        return not (0 < abs(constant) < 2**-14 or 65504 < abs(constant) < np.inf)
    return constant in (0, 1) or bool(np.can_cast(number.type.dtype, element.dtype))


def fill_value(tracer: Tracer, symbol: Sym, element: Scalar) -> Num | None:
    """NumPy casts a fill value without the errors of an element store, which only agree here."""
    if not isinstance(symbol, Num) or not _casts_quietly(symbol, element):
        return None
    parts = numbers.element(tracer, symbol, element)
    return Num(element.dtype.type, parts) if parts else None


def filled(
    tracer: Tracer, shape: Shape, element: Scalar, fill: Sym | None, order: Order | None = None
) -> AnyArray | None:
    """`np.full`, or `np.empty` if there is no `fill`."""
    number = fill or _NOUGHT
    if (item := fill_value(tracer, number, element)) is None:
        return None
    order = c_order(shape) if order is None else order
    if small_shape(shape) or list(order) not in (sorted(order), sorted(order)[::-1]):
        return virtual.define(tracer, shape, lambda _: item, order=order, flat=True)
    array = memory.allocate(tracer, shape, element, order, zeroed=fill == _NOUGHT)
    if number != _NOUGHT:
        tracer.emit("fill", [array.value, *item.parts])
    return array


def _new(tracer: Tracer, shape: Sym, fill: Sym | None, dtype: Sym, default: Scalar) -> Sym | None:
    element = dtype_of(dtype, default)
    extents = element and extents_of(tracer, shape)
    return filled(tracer, extents, element, fill) if element and extents else None


def _full(tracer: Tracer, shape: Sym, fill_value: Sym, dtype: Sym = NONE) -> Sym | None:
    if not isinstance(fill_value, Num):
        return None
    return _new(tracer, shape, fill_value, dtype, fill_value.type)


def _like(tracer: Tracer, model: AnyArray, fill: Sym | None, dtype: Sym) -> Sym | None:
    element, order = dtype_of(dtype, element_of(model)), order_of(tracer, model)
    if element is None or order is None:
        return None
    return filled(tracer, shape_of(tracer, model), element, fill, order)


def _full_like(tracer: Tracer, a: AnyArray, fill_value: Sym, dtype: Sym = NONE) -> Sym | None:
    return _like(tracer, a, fill_value, dtype)


def _all(fill: Sym | None) -> Rule:
    return lambda tracer, shape, dtype=NONE: _new(tracer, shape, fill, dtype, F64)


def _all_like(fill: Sym | None) -> Rule:
    def rule(tracer: Tracer, a: AnyArray, /, dtype: Sym = NONE) -> Sym | None:
        return _like(tracer, a, fill, dtype)

    return rule


def copy(tracer: Tracer, a: AnyArray) -> AnyArray | None:
    """`np.copy`, which keeps the order of the axes in memory."""
    return elementwise.converted(tracer, a, element_of(a))


def copy_in_c_order(tracer: Tracer, a: AnyArray, /) -> AnyArray | None:
    return elementwise.converted(tracer, a, element_of(a), c_order(shape_of(tracer, a)))


def as_array(tracer: Tracer, symbol: Sym) -> AnyArray | None:
    """`np.asarray(symbol)`."""
    return symbol if isinstance(symbol, AnyArray) else written_out(tracer, symbol, NONE)


def _asarray(tracer: Tracer, a: Sym, dtype: Sym = NONE) -> AnyArray | None:
    if not isinstance(a, AnyArray):
        return written_out(tracer, a, dtype)
    element = dtype_of(dtype, element_of(a))
    return elementwise.as_type(tracer, a, element) if element else None


def _array(tracer: Tracer, object: Sym, dtype: Sym = NONE) -> AnyArray | None:
    if not isinstance(object, AnyArray):
        return written_out(tracer, object, dtype)
    element = dtype_of(dtype, element_of(object))
    return elementwise.converted(tracer, object, element) if element else None


def _spread(tracer: Tracer, symbol: Sym) -> tuple[tuple[int, ...], Sequence[Num]] | None:
    """Returns the shape and the elements of nested lists of numbers and small arrays."""
    if isinstance(symbol, Num):
        return (), [symbol]
    if isinstance(symbol, AnyArray):
        sizes = small_shape(shape_of(tracer, symbol))
        return (sizes, virtual.elements(tracer, symbol, sizes)) if sizes else None
    if not isinstance(symbol, Tup | Lst):
        return None
    rows = [row for item in symbol.items if (row := _spread(tracer, item))]
    if len(rows) < len(symbol.items) or len({sizes for sizes, _ in rows}) != 1:
        return None
    return (len(rows), *rows[0][0]), [item for _, items in rows for item in items]


def _of_rows(tracer: Tracer, rows: Sequence[AnyArray], dtype: Sym) -> AnyArray | None:
    common = scalar_of(reduce(np.promote_types, (element_of(row).dtype for row in rows)))
    element = common and dtype_of(dtype, common)
    if not element or not all(np.can_cast(element_of(row).dtype, element.dtype) for row in rows):
        return None
    return assembling.stacked(tracer, rows, 0, element, range(1 + rank_of(rows[0])))


def _of_list(tracer: Tracer, items: Obj, dtype: Sym) -> AnyArray | None:
    """For a list of floats, which may begin with ints. Other code is as well off with NumPy's."""
    form = objects.expected(tracer, Inside(items.origins))
    classes = {class_of(option) for option in forms.options_of(form)} if form else set()
    if not classes - {int} or classes - {int, float, np.float64} or dtype_of(dtype, F64) != F64:
        return None
    length = objects.length(tracer, items)
    array = memory.allocate(tracer, (length,), F64)

    def convert(i: Value, item: Sym) -> Sym:
        assert isinstance(item, Num)
        if item.cls is int:
            tracer.check(tracer.op("lt", tracer.op("add", i, 1), length), reasons.UNEXPECTED_TYPE)
        return Num(np.float64, (tracer.cast(item.value, F64),))

    def store(i: Value) -> None:
        item = objects.read(tracer, objects.item(tracer, items, i), Inside(items.origins))
        number = tracer.dispatch([item], partial(convert, i))
        assert isinstance(number, Num)
        memory.store(tracer, array.value, (i,), number.parts)

    nests.repeat(tracer, const(0), length, store, independent=True)
    return array


def written_out(tracer: Tracer, symbol: Sym, dtype: Sym) -> AnyArray | None:
    if tracer.settings.complete and isinstance(symbol, Obj) and symbol.cls is list:
        return _of_list(tracer, symbol, dtype)
    rows = [row for row in listed(symbol) if isinstance(row, AnyArray)]
    if len(rows) == len(listed(symbol)) and not all(small_shape(shape_of(tracer, r)) for r in rows):
        return _of_rows(tracer, rows, dtype)
    sizes, items = _spread(tracer, symbol) or ((), ())
    if not 0 < len(sizes) <= MOST_AXES or len(items) > _MOST_WRITTEN_OUT:
        return None
    # Promotion is not associative, and `np.array` goes from left to right, unlike `result_type`.
    common = scalar_of(reduce(np.promote_types, (item.type.dtype for item in items)))
    assert common
    element = dtype_of(dtype, common)
    if not element:
        return None
    # Where storing an element differs from casting it, the store exits.
    values = [parts for item in items if (parts := numbers.element(tracer, item, element))]
    if len(values) < len(items):
        return None
    return of_items(tracer, sizes, [Num(element.dtype.type, parts) for parts in values])


def of_items(tracer: Tracer, sizes: Sequence[int], items: Sequence[Num]) -> AnyArray | None:
    """Returns the new array that has these NumPy scalars, all of one class, in C order."""
    shape = tuple(map(const, sizes))

    def item(index: Index) -> Num:
        position = position_of(tracer, index, shape)
        assert isinstance(position, Const)
        return items[int(position.value)]

    if small_shape(shape):
        return virtual.define(tracer, shape, item)
    array = memory.allocate(tracer, shape, items[0].type)
    for index in every_index(sizes):
        memory.store(tracer, array.value, index, item(index).parts)
    return array


TABLE = Table(
    "New arrays",
    functions={
        np.empty: _all(None),
        np.zeros: _all(_NOUGHT),
        np.ones: _all(_UNIT),
        np.full: _full,
        np.empty_like: _all_like(None),
        np.zeros_like: _all_like(_NOUGHT),
        np.ones_like: _all_like(_UNIT),
        np.full_like: _full_like,
        np.copy: copy,
        np.array: _array,
        np.asarray: _asarray,
    },
    methods={"copy": copy_in_c_order},
)
