"""Builds one array out of several that lie end to end along an axis."""

import itertools
from collections.abc import Sequence
from functools import partial

from jupyter_jit.capture.arrays import (
    assignment,
    elementwise,
    memory,
    rearranging,
    shaping,
    virtual,
)
from jupyter_jit.capture.arrays.model import (
    MOST_AXES,
    ZERO,
    Index,
    Order,
    Shape,
    c_order,
    common_order,
    in_order,
    order_of,
    rank_of,
    replaced,
    shape_of,
    small_shape,
)
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import AnyArray
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import TRUE, Scalar, Value


def joined(
    tracer: Tracer,
    arrays: Sequence[AnyArray],
    axis: int,
    element: Scalar,
    axes: Sequence[int] | None = None,
) -> AnyArray | None:
    """`np.concatenate`, or the same with the `axes` in this order in memory."""
    shapes = [shape_of(tracer, array) for array in arrays]
    lengths = [own[axis] for own in shapes if len(own) == len(shapes[0])]
    if len(lengths) < len(arrays) or not (common := _common_shape(tracer, shapes, axis)):
        return None
    *starts, end = itertools.accumulate([ZERO, *lengths], partial(tracer.op, "add"))
    shape = replaced(common, axis, end)
    order = _order(tracer, arrays, shape) if axes is None else in_order(axes, shape)
    pieces = [piece for array in arrays if (piece := elementwise.as_type(tracer, array, element))]
    if order is None or len(pieces) < len(arrays):
        return None

    def formula(index: Index) -> Num:
        number = sum(tracer.op("le", start, index[axis]) == TRUE for start in starts[1:])
        own = replaced(index, axis, tracer.op("sub", index[axis], starts[number]))
        return virtual.at(tracer, pieces[number], own)

    if small_shape(shape) and order == c_order(shape):
        return virtual.define(tracer, shape, formula, moved=pieces)
    result = memory.allocate(tracer, shape, element, order)
    for piece, start, length in zip(pieces, starts, lengths, strict=True):
        target = rearranging.part(tracer, result, axis, start, length)
        assignment.initialise(tracer, target, piece, order)
    virtual.credit(tracer, shape)
    return result


def stacked(
    tracer: Tracer,
    arrays: Sequence[AnyArray],
    axis: int,
    element: Scalar,
    axes: Sequence[int] | None = None,
) -> AnyArray | None:
    """`np.stack`."""
    rank = rank_of(arrays[0])
    if rank >= MOST_AXES or any(rank_of(array) != rank for array in arrays):
        return None
    wider = [*range(axis), None, *range(axis, rank)]
    return joined(tracer, [shaping.permuted(tracer, a, wider) for a in arrays], axis, element, axes)


def _common_shape(tracer: Tracer, shapes: Sequence[Shape], axis: int) -> Shape | None:
    """Returns the extents that the shapes share on all other axes, having checked that they do."""
    common: list[Value] = []
    for number, (first, *others) in enumerate(zip(*shapes, strict=True)):
        extent: Value | None = first
        for other in () if number == axis else others:
            extent = extent and elementwise.match(tracer, extent, other)
        if extent is None:
            return None
        common.append(extent)
    return tuple(common)


def _order(tracer: Tracer, arrays: Sequence[AnyArray], shape: Shape) -> Order | None:
    """NumPy sorts the axes as for a ufunc, but starts from the other end."""

    def mirrored(order: Order) -> Order:
        return tuple(len(shape) - 1 - axis for axis in reversed(order))

    orders = [mirrored(own) for array in arrays if (own := order_of(tracer, array)) is not None]
    return mirrored(common_order(orders, shape[::-1])) if len(orders) == len(arrays) else None
