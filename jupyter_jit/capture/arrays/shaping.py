"""An array's shape, and views of all its elements under another."""

from collections.abc import Sequence

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import indexing, memory, virtual
from jupyter_jit.capture.arrays.arguments import axes_of, axis_of, extents_of, listed
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.arrays.model import (
    FEW,
    MOST_AXES,
    ONE,
    ZERO,
    Index,
    Shape,
    c_order,
    dims,
    element_of,
    is_flat,
    position_of,
    rank_of,
    shape_of,
    size_of,
    small_shape,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Lazy, Sym, Tup, integer, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value, const

_THE_REST = const(-1)


def _shape(tracer: Tracer, a: AnyArray) -> Sym:
    return Tup(tuple(map(integer, dims(tracer, a))))


def _size(tracer: Tracer, a: AnyArray) -> Sym:
    return integer(size_of(tracer, dims(tracer, a)))


def _ndim(tracer: Tracer, a: AnyArray) -> Sym:
    return integer(rank_of(a))


def permuted(tracer: Tracer, array: AnyArray, axes: Sequence[int | None]) -> AnyArray:
    """Returns a view with the axes in this order. None is a new one."""
    sizes = dims(tracer, array)
    chosen = [Axis(n, ONE) if n is None else Axis(n, sizes[n], whole=True) for n in axes]
    return indexing.view(tracer, array, [ZERO] * len(sizes), chosen)


def _transpose(tracer: Tracer, a: AnyArray, axes: Sym = NONE) -> AnyArray | None:
    rank = rank_of(a)
    order = range(rank)[::-1] if axes == NONE else axes_of(tracer, Tup(listed(axes)), rank)
    return permuted(tracer, a, order) if order and len(order) == rank else None


def _swapaxes(tracer: Tracer, a: AnyArray, axis1: Sym, axis2: Sym, /) -> AnyArray | None:
    first, second = (axis_of(tracer, axis, rank_of(a)) for axis in (axis1, axis2))
    if first is None or second is None:
        return None
    swapped = {first: second, second: first}
    return permuted(tracer, a, [swapped.get(axis, axis) for axis in range(rank_of(a))])


def _expand_dims(tracer: Tracer, a: AnyArray, axis: Sym) -> AnyArray | None:
    rank = rank_of(a)
    if rank >= MOST_AXES or (new := axis_of(tracer, axis, rank + 1)) is None:
        return None
    return permuted(tracer, a, [*range(new), None, *range(new, rank)])


def unravel(tracer: Tracer, position: Value, shape: Shape) -> Index:
    """The inverse of `position_of`."""
    index = []
    for extent in shape[:0:-1]:
        index.append(tracer.op("mod", position, extent))
        position = tracer.op("floordiv", position, extent)
    return position, *reversed(index)


def reshaped(tracer: Tracer, array: AnyArray, shape: Shape) -> AnyArray | None:
    """Returns a view under a shape of the same size, if NumPy is sure to need no copy."""
    if isinstance(array, Lazy):
        if array.order != c_order(array.shape):
            return None
        # Finding each element by division costs more than storing them all.
        array = array if array.base is None and is_flat(array) else virtual.real(tracer, array)
    if not isinstance(array, Arr):

        def locate(index: Index) -> Index:
            return (position_of(tracer, index, shape),)

        return virtual.derive(tracer, array, shape, c_order(shape), locate, flat=True)
    if array.value.array.layout == "C":
        return Arr(memory.reshape(tracer, array.value, shape), array.writable)
    return None


def _reshape(tracer: Tracer, a: AnyArray, shape: Sym, /) -> AnyArray | None:
    wanted, op = extents_of(tracer, shape), tracer.op
    if wanted is None or wanted.count(_THE_REST) > 1:
        return None
    size, given = size_of(tracer, shape_of(tracer, a)), [n for n in wanted if n != _THE_REST]
    product: Value = ONE
    fits = [op("le", 0, extent) for extent in given]
    for extent in given:
        fits.append(op("not", op("mul_overflows", product, extent)))
        product = op("mul", product, extent)
    if _THE_REST in wanted:
        rest = op("floordiv", size, product)
        wanted = tuple(rest if extent == _THE_REST else extent for extent in wanted)
        fits += [op("ne", product, 0), op("eq", op("mod", size, product), 0)]
    else:
        fits.append(op("eq", product, size))
    holds = guesses.bet(tracer, tracer.all(*fits), reasons.SHAPES_DIFFER)
    return reshaped(tracer, a, wanted) if holds else None


def _ravel(tracer: Tracer, a: AnyArray, /) -> AnyArray | None:
    view = reshaped(tracer, a, (size_of(tracer, shape_of(tracer, a)),))
    return view or (flatten(tracer, a) if _has_gaps(tracer, a) else None)


def _has_gaps(tracer: Tracer, array: AnyArray) -> bool:
    """Whether this is part of several rows of a matrix, which NumPy can only ravel by a copy."""
    view = array.value.made_by("view") if isinstance(array, Arr) else None
    if not view or view.attrs["axes"] != (0, 1) or view.operands[0].array.layout != "C":
        return False
    (rows, columns), width = dims(tracer, array), tracer.dims(view.operands[0])[1]
    apart = tracer.all(
        *(tracer.op("lt", *pair) for pair in ((1, rows), (0, columns), (columns, width)))
    )
    return guesses.bet(tracer, apart, reasons.SHAPES_DIFFER)


def flatten(tracer: Tracer, a: AnyArray, /) -> AnyArray | None:
    shape = shape_of(tracer, a)
    line = (size_of(tracer, shape),)
    if is_flat(a):
        return virtual.define(tracer, line, lambda i: virtual.at(tracer, a, i), moved=[a])
    if small_shape(shape, FEW):
        return virtual.define(
            tracer, line, lambda i: virtual.at(tracer, a, unravel(tracer, i[0], shape)), moved=[a]
        )
    result = memory.allocate(tracer, line, element_of(a))
    virtual.consume(tracer, a)
    virtual.write(tracer, memory.reshape(tracer, result.value, shape), a, shape, c_order(shape))
    return result


def in_line(tracer: Tracer, array: AnyArray) -> AnyArray | None:
    """Returns the elements in C order along one axis, only to be read."""
    return array if rank_of(array) == 1 else flatten(tracer, array)


def _as_one(entries: tuple[Sym, ...]) -> Sym:
    """A method takes a tuple, or its items."""
    return Tup(entries) if entries[1:] else entries[0] if entries else NONE


TABLE = Table(
    "Shapes and views",
    functions={
        np.shape: _shape,
        np.size: _size,
        np.ndim: _ndim,
        np.transpose: _transpose,
        np.swapaxes: _swapaxes,
        np.expand_dims: _expand_dims,
        np.reshape: _reshape,
        np.ravel: _ravel,
    },
    methods={
        "transpose": lambda tracer, a, *axes: _transpose(tracer, a, _as_one(axes)),
        "swapaxes": _swapaxes,
        "reshape": lambda tracer, a, *shape: _reshape(tracer, a, _as_one(shape)),
        "ravel": _ravel,
        "flatten": flatten,
    },
    attributes={
        "shape": _shape,
        "size": _size,
        "ndim": _ndim,
        "dtype": lambda tracer, a: known(element_of(a).dtype),
        "T": _transpose,
    },
)
