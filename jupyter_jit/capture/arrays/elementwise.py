"""Operations on the elements of arrays one by one, with broadcasting."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import remembering, virtual
from jupyter_jit.capture.arrays.model import (
    ONE,
    ZERO,
    Index,
    Operand,
    Order,
    Shape,
    common_order,
    element_of,
    is_flat,
    order_of,
    shape_of,
)
from jupyter_jit.capture.numbers import Num, casts, ufuncs
from jupyter_jit.capture.symbols import AnyArray, Small
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Const, Scalar, Value


def match(tracer: Tracer, a: Value, b: Value) -> Value | None:
    """Returns the extent that two must share, having checked that they do."""
    if guesses.meaning(tracer, a) == guesses.meaning(tracer, b):
        return a
    if not guesses.bet(tracer, tracer.op("eq", a, b), reasons.SHAPES_DIFFER):
        return None
    return b if isinstance(b, Const) else a


def _line_up(tracer: Tracer, shapes: Sequence[Shape]) -> tuple[Shape, list[Shape]] | None:
    """Returns the common shape, and the given ones with a constant 1 wherever they stretch."""
    rank = max(map(len, shapes))
    columns = [list(each) for each in zip(*((ONE,) * (rank - len(s)) + s for s in shapes))]  # noqa: B905
    common = []
    for column in columns:
        sizes = [guesses.guess(tracer, extent) for extent in column]
        extent: Value | None = ONE
        for position, (own, size) in enumerate(zip(column, sizes, strict=True)):
            stretches = size == 1 and any(other not in (None, 1) for other in sizes)
            if stretches and guesses.bet(tracer, tracer.op("eq", own, 1), reasons.SHAPES_DIFFER):
                column[position] = ONE
            elif extent and own != ONE:
                extent = own if extent == ONE else match(tracer, extent, own)
        if extent is None:
            return None
        common.append(extent)
    padded = zip(*columns, strict=True)
    return tuple(common), [own[rank - len(s) :] for own, s in zip(padded, shapes, strict=True)]


def broadcast(
    tracer: Tracer, arrays: Sequence[AnyArray], onto: Shape | None = None
) -> tuple[Shape, Order, list[AnyArray]] | None:
    """Returns a common shape, NumPy's order for it, and the arrays under that shape.

    The shape is `onto`, if that is given. The arrays are only for use in a formula.
    """
    lined = _line_up(tracer, [*([onto] if onto else []), *(shape_of(tracer, a) for a in arrays)])
    if lined is None:
        return None
    shape, shapes = lined
    if onto and _stretches(shapes.pop(0), shape):
        return None
    orders, stretched = [], []
    for array, own in zip(arrays, shapes, strict=True):
        if (order := order_of(tracer, array)) is None:
            return None
        orders.append(tuple(len(shape) - len(own) + axis for axis in order if own[axis] != ONE))
        is_whole = not _stretches(own, shape)
        stretched.append(array if is_whole else _stretch(tracer, array, own, shape, orders[-1]))
    return shape, common_order(orders, shape), stretched


def _stretches(own: Shape, shape: Shape) -> bool:
    return [extent == ONE for extent in own] != [extent == ONE for extent in shape]


def _stretch(tracer: Tracer, array: AnyArray, own: Shape, shape: Shape, order: Order) -> AnyArray:
    def locate(index: Index) -> Index:
        return tuple(ZERO if n == ONE else i for n, i in zip(own, index[-len(own) :], strict=True))

    return virtual.derive(tracer, virtual.cheap(tracer, array), shape, order, locate)


def combine(
    tracer: Tracer,
    compute: Callable[..., Num | None],
    *operands: Operand,
    onto: Shape | None = None,
    order: Order | None = None,
) -> AnyArray | None:
    """Returns the new array of `compute(*elements)`. A number among the operands is passed on."""
    found = broadcast(tracer, [each for each in operands if not isinstance(each, Num)], onto)
    if found is None:
        return None
    shape, usual, arrays = found
    remaining = iter(arrays)
    aligned = [each if isinstance(each, Num) else next(remaining) for each in operands]

    def formula(index: Index) -> Num | None:
        return compute(
            *(x if isinstance(x, Num) else virtual.at(tracer, x, index) for x in aligned)
        )

    flat = all(is_flat(array) and not isinstance(array, Small) for array in arrays)
    order = usual if order is None else order
    return virtual.define(tracer, shape, formula, same=arrays, order=order, flat=flat)


def class_of(operand: Operand) -> type:
    """Returns the class of an operand's elements. Python's own are weak."""
    return operand.cls if isinstance(operand, Num) else element_of(operand).dtype.type


def result_type(*operands: Operand) -> Any:
    return np.result_type(*(class_of(operand)(0) for operand in operands))


def ufunc(
    tracer: Tracer,
    function: np.ufunc,
    *operands: Operand,
    onto: Shape | None = None,
) -> Operand | None:
    """Returns `function(*operands)`."""
    if function.nin != len(operands) or function.nout != 1:
        return None
    classes = ufuncs.resolve(function, *map(class_of, operands))
    if classes is None or np.float16 in classes:
        return None
    is_of_doubles = classes == (np.float64, np.float64) and not onto
    if is_of_doubles and (remembered := remembering.apply(tracer, function, *operands)):
        return remembered
    # Numbers are converted once, ahead of the loop, which then has no check to fail. Integers
    # are compared as they are.
    is_exact = classes[-1] is np.bool_ and not issubclass(classes[0], np.inexact)
    converted = [
        casts.cast(tracer, operand, cls) if isinstance(operand, Num) and not is_exact else operand
        for operand, cls in zip(operands, classes, strict=False)
    ]

    def compute(*elements: Num) -> Num | None:
        result = numbers.call(tracer, function, elements)
        return result if isinstance(result, Num) else None

    scalars = [operand for operand in converted if isinstance(operand, Num)]
    if len(scalars) == len(operands) and not onto:
        return compute(*scalars)
    return combine(tracer, compute, *converted, onto=onto)


def convert(tracer: Tracer, number: Num, element: Scalar, label: str = "cast") -> Num | None:
    """Converts an element as `astype` does. A float that does not fit an integer exits."""
    source, cls = number.type, element.dtype.type
    if not casts.can_cast(number, element):
        return None
    if source.kind not in "fc" or element.kind not in "fc" or source.part.bits <= element.part.bits:
        return casts.cast(tracer, Num(source.dtype.type, number.parts), cls)
    parts = [tracer.cast(part, element.part) for part in number.parts]
    for wide, narrow in zip(number.parts, parts, strict=True):
        overflowed = tracer.all(
            tracer.op("finite", wide), tracer.op("not", tracer.op("finite", narrow))
        )
        tracer.warn(overflowed, f"overflow encountered in {label}")
    blanks = [Const(element.part, 0.0)] * ((element.kind == "c") + 1 - len(parts))
    return Num(cls, (*parts, *blanks))


def converted(
    tracer: Tracer,
    array: AnyArray,
    element: Scalar,
    order: Order | None = None,
    label: str = "cast",
) -> AnyArray | None:
    """Returns a new array with the elements of this one, as another type or in another order."""
    return combine(tracer, lambda x: convert(tracer, x, element, label), array, order=order)


def as_type(tracer: Tracer, array: AnyArray, element: Scalar) -> AnyArray | None:
    """Like `converted`, but returns the array itself if it will do."""
    return array if element_of(array) == element else converted(tracer, array, element)
