"""Means, spreads and norms, in terms of the reductions that NumPy computes them with."""

import math

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import elementwise, folds, reducing, reductions
from jupyter_jit.capture.arrays.arguments import NO, index_of, is_index, whole_number
from jupyter_jit.capture.arrays.model import ZERO, Operand, element_of, rank_of
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Sym, Tup, integer, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, Value

_NO_DDOF = integer(0)


def _inexact(tracer: Tracer, array: AnyArray) -> AnyArray | None:
    return array if element_of(array).kind in "fc" else elementwise.converted(tracer, array, F64)


def _average(
    tracer: Tracer, array: AnyArray | None, axes: tuple[int, ...], keepdims: bool, count: Value
) -> Operand | None:
    """Returns the sum of an array of floats over a count."""
    if array is None:
        return None
    total = reducing.reduce(tracer, folds.Sum(tracer, element_of(array)), array, axes, keepdims)
    return total and elementwise.ufunc(tracer, np.divide, total, integer(count))


def mean(tracer: Tracer, a: AnyArray, axis: Sym = NONE, *, keepdims: Sym = NO) -> Operand | None:
    given = reductions.options(tracer, a, axis, keepdims)
    count = given and reductions.count_of(tracer, a, given[0], ZERO)
    return _average(tracer, _inexact(tracer, a), *given, count) if given and count else None


def _squared(tracer: Tracer, array: AnyArray, label: str) -> AnyArray | None:
    """Returns the square of each element's magnitude."""

    def square(x: Num) -> Num:
        total, *others = (tracer.op("mul", part, part) for part in x.parts)
        total = tracer.op("add", total, *others) if others else total
        tracer.warn_float(total, x.parts, label)
        return Num(x.type.part.dtype.type, (total,))

    return elementwise.combine(tracer, square, array)


def _var(
    tracer: Tracer, a: AnyArray, axis: Sym = NONE, *, ddof: Sym = _NO_DDOF, keepdims: Sym = NO
) -> Operand | None:
    given = reductions.options(tracer, a, axis, keepdims)
    if not given or not is_index(ddof) or element_of(a).kind == "c":
        return None
    axes, spent = given[0], index_of(tracer, ddof)
    count = reductions.count_of(tracer, a, axes, spent)
    if not count or not guesses.bet(tracer, tracer.op("le", 0, spent), reasons.EMPTY):
        return None
    array = _inexact(tracer, a)
    centre = _average(tracer, array, axes, len(axes) < rank_of(a), count)
    offsets = elementwise.ufunc(tracer, np.subtract, array, centre) if array and centre else None
    squares = _squared(tracer, offsets, "square") if isinstance(offsets, AnyArray) else None
    return _average(tracer, squares, *given, tracer.op("sub", count, spent))


def _std(
    tracer: Tracer, a: AnyArray, axis: Sym = NONE, *, ddof: Sym = _NO_DDOF, keepdims: Sym = NO
) -> Operand | None:
    variance = _var(tracer, a, axis, ddof=ddof, keepdims=keepdims)
    return variance and elementwise.ufunc(tracer, np.sqrt, variance)


def _ptp(tracer: Tracer, a: AnyArray, axis: Sym = NONE, *, keepdims: Sym = NO) -> Operand | None:
    high = reductions.greatest(tracer, a, axis, keepdims=keepdims)
    low = high and reductions.least(tracer, a, axis, keepdims=keepdims)
    if not (isinstance(high, Operand) and isinstance(low, Operand)):
        return None
    return elementwise.ufunc(tracer, np.subtract, high, low)


def _is_infinity(tracer: Tracer, symbol: Sym) -> bool:
    if not isinstance(symbol, Num) or symbol.cls is not float:
        return False
    return guesses.bet(tracer, tracer.op("eq", symbol.value, math.inf), reasons.OTHER_POWER)


def _norm(
    tracer: Tracer, x: AnyArray, ord: Sym = NONE, axis: Sym = NONE, keepdims: Sym = NO
) -> Sym | None:
    given, array = reductions.options(tracer, x, axis, keepdims), _inexact(tracer, x)
    if not given or not array or (isinstance(axis, Tup) and not 0 < len(axis.items) <= 2):
        return None
    is_vector, power = len(given[0]) == 1, whole_number(tracer, ord)
    if ord == NONE or (is_vector and power == 2) or (len(given[0]) == 2 and ord == known("fro")):
        # NumPy takes the dot product of a whole array with itself.
        labels = ("dot", "dot") if axis == NONE else ("multiply", "reduce")
        squares, kind = (
            _squared(tracer, array, labels[0]),
            folds.PlainSum if axis == NONE else folds.Sum,
        )
        fold = kind(tracer, element_of(array).part, labels[1])
        total = squares and reducing.reduce(tracer, fold, squares, *given)
        return total and elementwise.ufunc(tracer, np.sqrt, total)
    if not is_vector or not (power == 1 or _is_infinity(tracer, ord)):
        return None
    sizes = elementwise.ufunc(tracer, np.absolute, array)
    rule = reductions.total if power == 1 else reductions.greatest
    return sizes and rule(tracer, sizes, axis, keepdims=keepdims)


TABLE = Table(
    "Statistics",
    functions={np.mean: mean, np.var: _var, np.std: _std, np.ptp: _ptp, np.linalg.norm: _norm},
    methods={"mean": mean, "var": _var, "std": _std},
)
