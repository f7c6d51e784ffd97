"""Products of vectors and matrices. What BLAS does better is left to it."""

from typing import Any

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import (
    arithmetic,
    creation,
    elementwise,
    folds,
    memory,
    nests,
    rearranging,
    reducing,
    shaping,
    virtual,
)
from jupyter_jit.capture.arrays.model import (
    MOST_AXES,
    ONE,
    ZERO,
    Index,
    Operand,
    Shape,
    dims,
    likely_size,
    rank_of,
    shape_of,
    size_of,
    small_shape,
)
from jupyter_jit.capture.arrays.nests import State
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.symbols import AnyArray, Arr, Known, Sym, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, TRUE, Scalar, Value
from jupyter_jit.ir.types import F16, scalar_of

# The most terms in a product of matrices that is written out for each row of the first.
_MOST_TERMS = 16
# OpenBLAS keeps a product of so many terms on the calling thread.
_ON_ONE_THREAD, _WITH_A_VECTOR, _LEAST_ROWS = 2**18, 2**15, 16
_WORTH_A_CALL = 400


def _times(tracer: Tracer, a: Num, b: Num, element: Scalar, label: str) -> Num:
    x, y = (casts.cast(tracer, each, element.dtype.type).value for each in (a, b))
    product = tracer.op("and" if element == BOOL else "mul", x, y)
    if element.is_float:
        tracer.warn_float(product, [x, y], label)
    return Num(element.dtype.type, (product,))


def _product(tracer: Tracer, a: AnyArray, b: AnyArray, label: str) -> Operand | None:
    """`a @ b`."""
    element = scalar_of(elementwise.result_type(a, b))
    if not element or element == F16 or max(rank_of(a), rank_of(b)) > 2:
        return None
    (*rows, width), (height, *columns) = shape_of(tracer, a), shape_of(tracer, b)
    if (depth := elementwise.match(tracer, width, height)) is None:
        return None
    shape = (*rows, *columns)
    is_short = small_shape([depth, *columns], _MOST_TERMS) is not None
    is_for_blas = (rows and columns) or _suits_blas(tracer, b if columns else a, bool(columns))
    if element.kind == "c" or (element.is_float and is_for_blas and not is_short):
        return _by_blas(tracer, a, b, shape, element) if shape else None
    if not (rows and columns):
        left = shaping.permuted(tracer, a, [0, None]) if columns else a
        terms = elementwise.combine(
            tracer, lambda x, y: _times(tracer, x, y, element, label), left, b
        )
        fold = folds.PlainSum(tracer, element, label)
        return terms and reducing.reduce(tracer, fold, terms, [len(rows)])

    a, b = virtual.cheap(tracer, a), virtual.cheap(tracer, b)

    def formula(index: Index) -> Num:
        def term(k: Index) -> Num:
            x, y = virtual.at(tracer, a, (index[0], *k)), virtual.at(tracer, b, (*k, index[1]))
            return _times(tracer, x, y, element, label)

        return folds.PlainSum(tracer, element, label).over((depth,), [term])[0]

    virtual.credit(tracer, (*shape, depth))
    return virtual.define(tracer, shape, formula, moved=[a, b], loops=not small_shape([depth]))


def _suits_blas(tracer: Tracer, matrix: AnyArray, comes_second: bool) -> bool:
    """For a product with a vector. Our own loops are as fast once memory is the limit."""
    if not isinstance(matrix, Arr) or rank_of(matrix) != 2 or matrix.value.array.layout == "A":
        return False
    if tracer.settings.for_gpu:
        return False
    size = likely_size(tracer, dims(tracer, matrix))
    goes_in_blocks = not comes_second and matrix.value.array.layout != "F"
    return size >= _WORTH_A_CALL and (goes_in_blocks or size <= _ON_ONE_THREAD)


def _by_blas(
    tracer: Tracer, a: AnyArray, b: AnyArray, shape: Shape, element: Scalar
) -> AnyArray | None:
    def matrix(array: AnyArray, axes: list[int | None]) -> Arr:
        stored = virtual.real(tracer, array)
        return virtual.real(tracer, shaping.permuted(tracer, stored, axes))

    first, second = (elementwise.as_type(tracer, each, element) for each in (a, b))
    if first is None or second is None:
        return None
    result = memory.allocate(tracer, shape, element)
    row, column, both = [None, 0], [0, None], list[int | None]((0, 1))
    operands = [
        matrix(result, row if rank_of(a) == 1 else column if rank_of(b) == 1 else both),
        matrix(first, row if rank_of(a) == 1 else both),
        matrix(second, column if rank_of(b) == 1 else both),
    ]
    quiet = _in_blocks(tracer, *operands)
    return result if guesses.hope(tracer, quiet, reasons.NOT_FINITE) else None


def _in_blocks(tracer: Tracer, target: Arr, a: Arr, b: Arr) -> Value:
    """Multiplies, and returns whether the product is finite.

    A tall product is made of many that are too small for BLAS to use threads of its own. Ours take
    them, so neither kind waits for a core while the other spins.
    """
    op, (rows, _), size = tracer.op, dims(tracer, a), likely_size(tracer, dims(tracer, b))

    def multiply(target: AnyArray, a: AnyArray, **attrs: Any) -> Value:
        operands = [virtual.real(tracer, each).value for each in (target, a, b)]
        tracer.emit("matmul", operands, **attrs)
        finite = elementwise.ufunc(tracer, np.isfinite, target)
        quiet = reducing.every(tracer, finite) if isinstance(finite, AnyArray) else None
        assert quiet
        return quiet

    takes_dots = dims(tracer, b)[1] == ONE and a.value.array.layout != "F"
    terms = _WITH_A_VECTOR if takes_dots else _ON_ONE_THREAD
    is_tall = 0 < size * _LEAST_ROWS <= terms < size * likely_size(tracer, [rows])
    if tracer.settings.for_gpu or not is_tall:
        return multiply(target, a)
    fitting = op("floordiv", terms, size_of(tracer, dims(tracer, b)))
    # NumPy makes `x @ x.T` exactly symmetric, but only if it is given the whole of it.
    height = op("select", op("overlap", a.value, b.value), rows, op("and", fitting, -_LEAST_ROWS))
    height = op("max", height, _LEAST_ROWS)

    def step(block: Value, state: State) -> State:
        first = op("mul", block, height)
        length = op("min", height, op("sub", rows, first))
        parts = (rearranging.part(tracer, each, 0, first, length) for each in (target, a))
        return [op("and", state[0], multiply(*parts, terms=terms))]

    return nests.loop(tracer, ZERO, nests.blocks(tracer, rows, height), [TRUE], step)[0]


def _matmul(tracer: Tracer, a: AnyArray, b: AnyArray, /) -> Operand | None:
    return _product(tracer, a, b, "matmul")


def _dot(tracer: Tracer, a: AnyArray, b: AnyArray) -> Operand | None:
    return _product(tracer, a, b, "dot")


def _inner(tracer: Tracer, a: AnyArray, b: AnyArray, /) -> Operand | None:
    return _product(tracer, a, b, "inner") if rank_of(b) == 1 else None


def _outer_of(tracer: Tracer, ufunc: Known, a: AnyArray, b: AnyArray, /) -> Sym | None:
    if rank_of(a) + rank_of(b) > MOST_AXES or ufunc.value.nin != 2:
        return None
    raised = shaping.permuted(tracer, a, [*range(rank_of(a)), *[None] * rank_of(b)])
    return arithmetic.call(tracer, ufunc, raised, b)


def _outer(tracer: Tracer, a: AnyArray, b: AnyArray) -> Sym | None:
    first, second = shaping.in_line(tracer, a), shaping.in_line(tracer, b)
    return _outer_of(tracer, known(np.multiply), first, second) if first and second else None


def _cross(tracer: Tracer, a: AnyArray, b: AnyArray) -> AnyArray | None:
    if any(small_shape(shape_of(tracer, each)) != (3,) for each in (a, b)):
        return None
    cls = elementwise.result_type(a, b).type
    if cls is np.bool_:
        return None
    x, y = ([casts.cast(tracer, n, cls) for n in virtual.elements(tracer, v, (3,))] for v in (a, b))

    def apply(ufunc: np.ufunc, *operands: object) -> object:
        given = [each for each in operands if isinstance(each, Num)]
        return numbers.call(tracer, ufunc, given)

    items = [
        apply(np.subtract, apply(np.multiply, x[i], y[j]), apply(np.multiply, x[j], y[i]))
        for i, j in ((1, 2), (2, 0), (0, 1))
    ]
    found = [item for item in items if isinstance(item, Num)]
    return creation.of_items(tracer, (3,), found) if len(found) == len(items) else None


TABLE = Table(
    "Products",
    functions={
        np.matmul: _matmul,
        np.dot: _dot,
        np.inner: _inner,
        np.outer: _outer,
        np.cross: _cross,
    },
    methods={"dot": _dot},
    ufunc_methods={"outer": _outer_of},
)
