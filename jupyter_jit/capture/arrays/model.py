"""What is known of any array, real or virtual: its element, its shape and its order in memory."""

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, cast

from jupyter_jit.capture import guesses
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import AnyArray, Arr, Lazy, Small
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Const, Scalar, Value, const

Operand = AnyArray | Num
Shape = tuple[Value, ...]
Index = tuple[Value, ...]
"""One integer for each axis. A *flat* array also takes just one: a position in C order."""
Order = tuple[int, ...]
"""Axes, from the longest stride to the shortest. Those that are known to be 1 long are left out."""

ZERO, ONE = Const(I64, 0), Const(I64, 1)
MOST_AXES = 8
SMALL = 16
"""The most elements that are held in registers."""
FEW = 32
"""The most elements that are sorted or listed one by one."""


def element_of(array: AnyArray) -> Scalar:
    return array.value.array.element if isinstance(array, Arr) else array.element


def rank_of(array: AnyArray) -> int:
    return array.value.array.rank if isinstance(array, Arr) else len(array.shape)


def dims(tracer: Tracer, array: AnyArray) -> Shape:
    """Returns the shape, and assumes nothing about it."""
    if isinstance(array, Arr):
        return tuple(tracer.dims(array.value))
    return array.shape if isinstance(array, Lazy) else tuple(map(const, array.shape))


def shape_of(tracer: Tracer, array: AnyArray) -> Shape:
    """Returns the shape to compute over, in which short extents are constants."""
    shape = dims(tracer, array)
    return tuple(guesses.fixed(tracer, n) for n in shape) if isinstance(array, Arr) else shape


def size_of(tracer: Tracer, shape: Iterable[Value]) -> Value:
    return reduce(lambda a, b: tracer.op("mul", a, b), shape, cast(Value, ONE))


def small_shape(shape: Sequence[Value], most: int = SMALL) -> tuple[int, ...] | None:
    """Returns a shape as numbers, if it is fixed and has from one to `most` elements."""
    sizes = tuple(int(extent.value) for extent in shape if isinstance(extent, Const))
    fits = len(sizes) == len(shape) and min(sizes, default=1) > 0 and math.prod(sizes) <= most
    return sizes if fits else None


def every_index(sizes: Sequence[int]) -> list[Index]:
    """Returns the indices of a fixed shape, in C order."""
    return list(itertools.product(*([const(i) for i in range(size)] for size in sizes)))


def position_of(tracer: Tracer, index: Index, shape: Shape) -> Value:
    """Returns an element's position in C order."""
    position = index[0]
    for i, extent in zip(index[1:], shape[1:], strict=False):
        position = tracer.op("add", tracer.op("mul", position, extent), i)
    return position


def replaced(values: tuple[Value, ...], axis: int, value: Value) -> tuple[Value, ...]:
    """Returns an index or a shape with another value on one axis."""
    return (*values[:axis], value, *values[axis + 1 :])


def likely_size(tracer: Tracer, shape: Iterable[Value], unknown: int = 100) -> int:
    """Guesses a number of elements, to choose among ways that are all correct."""
    sizes = (guesses.guess(tracer, extent) for extent in shape)
    return math.prod(unknown if size is None else size for size in sizes)


def is_flat(array: AnyArray) -> bool:
    if isinstance(array, Arr):
        return array.value.array.layout == "C" or array.value.array.rank == 1
    return isinstance(array, Small) or array.flat or len(array.shape) == 1


def in_order(axes: Iterable[int], shape: Shape) -> Order:
    """An axis that is not among them was 1 long, and a slice may since have emptied it."""
    given = tuple(axes)
    missing = (axis for axis in range(len(shape)) if axis not in given)
    return tuple(axis for axis in (*missing, *given) if shape[axis] != ONE)


def c_order(shape: Shape) -> Order:
    return in_order(range(len(shape)), shape)


def order_of(tracer: Tracer, array: AnyArray) -> Order | None:
    """Returns None if only NumPy can tell, as for an array whose elements share memory."""
    if isinstance(array, Lazy):
        return array.order
    axes = _axes(tracer, array.value) if isinstance(array, Arr) else range(len(array.shape))
    return None if axes is None else in_order(axes, shape_of(tracer, array))


def _axes(tracer: Tracer, array: Value) -> Sequence[int] | None:
    type, source = array.array, tracer.inputs.origins.get(array)
    if type.layout in "CF":
        return range(type.rank)[:: 1 if type.layout == "C" else -1]
    if view := array.made_by("view"):
        whole, along = _axes(tracer, view.operands[0]), view.attrs["axes"]
        return None if whole is None else [along.index(axis) for axis in whole if axis in along]
    if source is None:
        return range(type.rank) if type.rank <= 1 + (type.layout == "R") else None
    assumptions = tracer.assumptions
    found = assumptions.read(f"{assumptions.constant(_axes_by_stride)}({source})", source.path)
    axes: Order | None = assumptions.example(found)
    assumptions.assume(found, f"{found} == {axes}", "has its axes in the same order in memory")
    return axes


def _axes_by_stride(array: Any) -> Order | None:
    axes = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
    reach = array.itemsize
    for axis in reversed(axes):
        stride, extent = abs(array.strides[axis]), array.shape[axis]
        if extent > 1 and stride < reach:
            return None
        reach += stride * max(extent - 1, 0)
    return tuple(axes)


def common_order(orders: Sequence[Order], shape: Shape) -> Order:
    """Returns the order that NumPy gives a result: C's, unless all its operands disagree."""
    inward: list[int] = []
    for axis in reversed(range(len(shape))):
        place = len(inward)
        for position, other in reversed(list(enumerate(inward))):
            both = (order for order in orders if axis in order and other in order)
            swaps = [order.index(axis) > order.index(other) for order in both]
            if not all(swaps):
                break
            place = position if swaps else place
        inward.insert(place, axis)
    return in_order(reversed(inward), shape)
