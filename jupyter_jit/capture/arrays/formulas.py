"""Functions that NumPy computes in several passes, each with a temporary array."""

import math
from collections.abc import Callable

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import arithmetic, creation, elementwise, shaping, sorting, virtual
from jupyter_jit.capture.arrays.arguments import NO, YES, axis_of, whole_number
from jupyter_jit.capture.arrays.model import (
    Operand,
    c_order,
    dims,
    element_of,
    order_of,
    rank_of,
    shape_of,
)
from jupyter_jit.capture.arrays.statistics import mean
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.arrays.terms import Term
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.symbols import NONE, AnyArray, Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F32, F64, Const, Scalar
from jupyter_jit.ir.types import scalar_of
from jupyter_jit.report import Reason

_NOUGHT, _RTOL, _ATOL = integer(0), Num.of(1e-5), Num.of(1e-8)


def _type_of(*operands: Operand) -> Scalar | None:
    return scalar_of(elementwise.result_type(*operands))


def _strong(operand: Operand) -> Operand:
    """`np.asarray(operand)`, as far as promotion goes."""
    return Num(operand.type.dtype.type, operand.parts) if isinstance(operand, Num) else operand


def _mapped(tracer: Tracer, compute: Callable[..., Num | None], *operands: Operand) -> Sym | None:
    numbers = [each for each in operands if isinstance(each, Num)]
    if len(numbers) == len(operands):
        return compute(*numbers)
    return elementwise.combine(tracer, compute, *operands)


def _bet(term: Term, reason: Reason) -> bool:
    holds = term.holds()
    return bool(holds and guesses.bet(term.tracer, holds.value, reason))


def _round(tracer: Tracer, a: AnyArray, decimals: Sym = _NOUGHT) -> Sym | None:
    digits, x = whole_number(tracer, decimals), Term(tracer, a)
    if digits is None or abs(digits) > 22 or element_of(a) not in (F32, F64):
        return None
    if not digits:
        return x.apply(np.rint).value
    if order_of(tracer, a) != c_order(shape_of(tracer, a)):
        return None
    scale = 10.0 ** abs(digits)
    return (
        (x * scale).apply(np.rint) / scale if digits > 0 else (x / scale).apply(np.rint) * scale
    ).value


def _sinc(tracer: Tracer, x: Operand) -> Sym | None:
    def compute(number: Num) -> Num | None:
        angle = (Term(tracer, number) * math.pi).value
        assert isinstance(angle, Num)
        tiny = Num(angle.cls, (Const(angle.type, 2.0**-60),))
        y = Term(tracer, virtual.choose(tracer, casts.truth(tracer, angle), angle, tiny))
        return (y.apply(np.sin) / y).number

    return (
        _mapped(tracer, compute, _strong(x)) if _type_of(_strong(x), _RTOL) in (F32, F64) else None
    )


def _polyval(tracer: Tracer, p: AnyArray, x: Operand) -> Sym | None:
    is_real = _type_of(p, _strong(x)) in (F32, F64)
    coefficients = sorting.few_items(tracer, p) if is_real else None

    def compute(number: Num) -> Num | None:
        y = Term(tracer, Num.of(number.cls(0)))
        for coefficient in coefficients or ():
            y = y * number + coefficient
        return y.number

    return _mapped(tracer, compute, _strong(x)) if coefficients else None


def _isclose(
    tracer: Tracer,
    a: Operand,
    b: Operand,
    rtol: Sym = _RTOL,
    atol: Sym = _ATOL,
    equal_nan: Sym = NO,
) -> Sym | None:
    op, element = tracer.op, _type_of(a, b, _RTOL)
    tolerances = [x for x in (rtol, atol) if isinstance(x, Num) and x.cls in (int, float)]
    if element not in (F32, F64) or _type_of(b, _RTOL) != element or equal_nan not in (YES, NO):
        return None
    if len(tolerances) < 2 or (element == F32 and not isinstance(b, AnyArray)):
        return None
    relative, absolute = (tracer.cast(tracer.cast(x.value, F64), element) for x in tolerances)
    # Within these, only the difference can overflow.
    bounds = (0.0, relative), (relative, 0.5), (0.0, absolute), (absolute, 1e30)
    if not guesses.bet(
        tracer, tracer.all(*(op("le", *pair) for pair in bounds)), reasons.TOLERANCE
    ):
        return None
    warns = any(not isinstance(each, Num) or each.is_numpy for each in (a, b))

    def compute(first: Num, second: Num) -> Num:
        x, y = (casts.cast(tracer, each, element.dtype.type).value for each in (first, second))
        gap, slack = op("sub", x, y), op("add", absolute, op("mul", relative, op("abs", y)))
        if warns:
            overflowed = tracer.all(op("finite", x), op("finite", y), op("not", op("finite", gap)))
            tracer.warn(overflowed, "overflow encountered in subtract")
        close = op(
            "or", op("and", op("le", op("abs", gap), slack), op("finite", y)), op("eq", x, y)
        )
        if equal_nan == YES:
            close = op("or", close, op("and", op("ne", x, x), op("ne", y, y)))
        return Num(np.bool_, (close,))

    return _mapped(tracer, compute, a, b)


def _allclose(
    tracer: Tracer,
    a: Operand,
    b: Operand,
    rtol: Sym = _RTOL,
    atol: Sym = _ATOL,
    equal_nan: Sym = NO,
) -> Sym | None:
    return Term(tracer, _isclose(tracer, a, b, rtol, atol, equal_nan)).holds()


def _are_alike(tracer: Tracer, a: AnyArray, b: AnyArray) -> bool:
    """Whether two arrays have one shape, as is checked."""
    pairs = zip(dims(tracer, a), dims(tracer, b), strict=False)
    return rank_of(a) == rank_of(b) and all(elementwise.match(tracer, *pair) for pair in pairs)


def _array_equal(tracer: Tracer, a1: AnyArray, a2: AnyArray) -> Sym | None:
    return Term(tracer, a1).apply(np.equal, a2).holds() if _are_alike(tracer, a1, a2) else None


def _nan_to_num(tracer: Tracer, x: AnyArray, *, nan: Sym = _NOUGHT) -> Sym | None:
    op, element = tracer.op, element_of(x)
    fill = creation.fill_value(tracer, nan, element) if element in (F32, F64) else None
    if fill is None:
        return None
    largest = float(np.finfo(element.dtype).max)

    def compute(number: Num) -> Num:
        value = number.value
        other = op("select", op("ne", value, value), fill.value, op("copysign", largest, value))
        return Num(number.cls, (op("select", op("finite", value), value, other),))

    return elementwise.combine(tracer, compute, x)


def _known(tracer: Tracer, array: AnyArray) -> Term:
    return Term(tracer, array).apply(np.equal, array)


def _nansum(tracer: Tracer, a: AnyArray, axis: Sym = NONE) -> Sym | None:
    if element_of(a).kind not in "fc":
        return Term(tracer, a).sum(axis).value
    mask = _known(tracer, a).array
    return Term(tracer, mask and arithmetic.where(tracer, mask, a, _NOUGHT)).sum(axis).value


def _nanmean(tracer: Tracer, a: AnyArray, axis: Sym = NONE) -> Sym | None:
    if element_of(a).kind != "f":
        return None if element_of(a).kind == "c" else mean(tracer, a, axis)
    counts = _known(tracer, a).sum(axis)
    if not _bet(counts.apply(np.greater, 0), reasons.EMPTY):
        return None
    return (Term(tracer, _nansum(tracer, a, axis)) / counts).astype(element_of(a)).value


def _average(tracer: Tracer, a: AnyArray, axis: Sym = NONE, weights: Sym = NONE) -> Sym | None:
    if weights == NONE:
        nonempty = tracer.all(*(tracer.op("lt", 0, extent) for extent in dims(tracer, a)))
        is_full = guesses.hope(tracer, nonempty, reasons.EMPTY)
        return mean(tracer, a, axis) if is_full else None
    given, rank = creation.as_array(tracer, weights), rank_of(a)
    if given is None:
        return None
    if rank_of(given) == 1 < rank and (along := axis_of(tracer, axis, rank)) is not None:
        fits = bool(elementwise.match(tracer, dims(tracer, a)[along], *dims(tracer, given)))
        given = shaping.permuted(tracer, given, [0 if n == along else None for n in range(rank)])
    else:
        fits = _are_alike(tracer, a, given)
    element = _type_of(a, given, *([] if element_of(a).kind in "fc" else [_strong(_RTOL)]))
    if not fits or element not in (F32, F64):
        return None
    shares = Term(tracer, given).astype(element)
    total = shares.sum(axis)
    if not _bet(total.apply(np.not_equal, 0.0), reasons.EMPTY):
        return None
    return ((Term(tracer, a).astype(element) * shares).sum(axis) / total).value


TABLE = Table(
    "Formulas and comparisons",
    functions={
        np.round: _round,
        np.around: _round,
        np.sinc: _sinc,
        np.polyval: _polyval,
        np.isclose: _isclose,
        np.allclose: _allclose,
        np.array_equal: _array_equal,
        np.nan_to_num: _nan_to_num,
        np.nansum: _nansum,
        np.nanmean: _nanmean,
        np.average: _average,
    },
    methods={"round": _round},
)
