"""Ufuncs, operators and their kin, which work on each element by itself."""

from collections.abc import Callable

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import assignment, elementwise, masks, virtual
from jupyter_jit.capture.arrays.arguments import NO, YES, dtype_of
from jupyter_jit.capture.arrays.model import Operand, element_of
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Known, Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Const
from jupyter_jit.ir.types import F16, scalar_of

# What `**` calls in place of `np.power`, for an exponent of this class and value.
_SHORTCUTS = {(int, 2): np.square, (int, -1): np.reciprocal, (float, 0.5): np.sqrt}
_SPECIAL_EXPONENTS = (-1, 0.5, 2)


def call(tracer: Tracer, ufunc: Known, /, *operands: Operand, out: Sym = NONE) -> Sym | None:
    """`ufunc(*operands, out=out)`."""
    function = ufunc.value
    if function is np.power and len(operands) == 2:
        if (exponent := _steadied(tracer, operands[1])) is None:
            return None
        operands = operands[0], exponent
    return _into(tracer, function, *operands, out=out)


def _into(tracer: Tracer, function: np.ufunc, *operands: Operand, out: Sym) -> Sym | None:
    if isinstance(out, AnyArray):
        return assignment.in_place(tracer, function, operands, out)
    return elementwise.ufunc(tracer, function, *operands) if out == NONE else None


def power(tracer: Tracer, base: Operand, exponent: Operand, out: Sym = NONE) -> Sym | None:
    """`base ** exponent`."""
    steady = _steadied(tracer, exponent)
    if isinstance(steady, Num) and not isinstance(base, Num):
        shortcut = _SHORTCUTS.get((steady.cls, steady.constant))
        if shortcut and (shortcut is np.square or element_of(base).kind in "fc"):
            return _into(tracer, shortcut, base, out=out)
    return steady and _into(tracer, np.power, base, steady, out=out)


def _steadied(tracer: Tracer, exponent: Operand) -> Operand | None:
    """Returns an exponent that is a constant, or else none of those for which NumPy is exact."""
    if not isinstance(exponent, Num) or exponent.type.kind not in "if":
        return exponent
    if exponent.cls is int:
        exponent = integer(guesses.pinned(tracer, exponent.value))
    value = exponent.value
    # A constant in place of a float would have no derivative.
    if isinstance(value, Const) or (tracer.settings.complete and value.scalar.is_float):
        return exponent
    specials = [n for n in _SPECIAL_EXPONENTS if value.scalar.is_float or n == int(n)]
    if (likely := guesses.guess(tracer, value)) in specials:
        holds = tracer.op("eq", value, likely)
        exponent = Num(exponent.cls, (Const(value.type, likely),))
    else:
        holds = tracer.all(*(tracer.op("ne", value, special) for special in specials))
    return exponent if guesses.bet(tracer, holds, reasons.OTHER_POWER) else None


def where(tracer: Tracer, condition: AnyArray, x: Operand, y: Operand, /) -> AnyArray | None:
    element = scalar_of(elementwise.result_type(x, y))
    assert element
    cls = element.dtype.type
    # Numbers are converted once, ahead of the loop.
    options = [casts.cast(tracer, each, cls) if isinstance(each, Num) else each for each in (x, y)]

    def choose(test: Num, a: Num, b: Num) -> Num:
        a, b = (casts.cast(tracer, each, cls) for each in (a, b))
        return virtual.choose(tracer, casts.truth(tracer, test), a, b)

    return elementwise.combine(tracer, choose, condition, *options)


def _where(tracer: Tracer, condition: AnyArray, /, *options: Operand) -> Sym | None:
    if not options:
        return masks.nonzero(tracer, condition)
    return where(tracer, condition, *options) if len(options) == 2 else None


def _clip(tracer: Tracer, a: AnyArray, low: Sym, high: Sym, out: Sym) -> Sym | None:
    if not all(bound == NONE or isinstance(bound, Operand) for bound in (low, high)):
        return None
    bounds = [bound for bound in (low, high) if isinstance(bound, Operand)]
    is_weak = any(isinstance(bound, Num) and bound.cls is int for bound in bounds)
    element = scalar_of(elementwise.result_type(a, *bounds))
    if not bounds or not element or element.kind in "bc" or element == F16:
        return None
    if is_weak and element_of(a).is_integer and element != element_of(a):
        return None  # NumPy drops an int bound that the array's own type cannot pass.
    if len(bounds) == 1:
        return _into(tracer, np.maximum if high == NONE else np.minimum, a, *bounds, out=out)
    cls, op = element.dtype.type, tracer.op
    bounds = [casts.cast(tracer, each, cls) if isinstance(each, Num) else each for each in bounds]

    def clipped(*given: Num) -> Num:
        x, least, most = (casts.cast(tracer, each, cls).value for each in given)
        if element.is_integer:
            return Num(cls, (op("min", op("max", x, least), most),))
        x = op("select", op("or", op("lt", x, least), op("ne", least, least)), least, x)
        return Num(cls, (op("select", op("or", op("lt", most, x), op("ne", most, most)), most, x),))

    result = elementwise.combine(tracer, clipped, a, *bounds)
    if result is None or out == NONE:
        return result
    fits = isinstance(out, AnyArray) and element_of(out) == element
    return assignment.assign(tracer, out, result) if fits else None  # type: ignore[arg-type]


def _clip_function(
    tracer: Tracer, a: AnyArray, a_min: Sym, a_max: Sym, out: Sym = NONE
) -> Sym | None:
    return _clip(tracer, a, a_min, a_max, out)


def _clip_method(
    tracer: Tracer, a: AnyArray, /, min: Sym = NONE, max: Sym = NONE, out: Sym = NONE
) -> Sym | None:
    return _clip(tracer, a, min, max, out)


def _astype(tracer: Tracer, a: AnyArray, /, dtype: Sym, *, copy: Sym = YES) -> AnyArray | None:
    element = None if dtype == NONE else dtype_of(dtype, I64)
    if element is None or copy not in (YES, NO):
        return None
    return (elementwise.converted if copy == YES else elementwise.as_type)(tracer, a, element)


def _absolute(tracer: Tracer, a: Sym, /) -> Sym | None:
    return elementwise.ufunc(tracer, np.absolute, a) if isinstance(a, AnyArray) else None


def _conjugate(tracer: Tracer, a: AnyArray, /) -> Sym | None:
    return elementwise.ufunc(tracer, np.conjugate, a) if element_of(a).kind == "c" else a


def _as_for_numbers(function: Callable[..., object], kinds: str) -> Rule:
    """Returns the rule for a function that does to each element what it would to a number."""

    def rule(tracer: Tracer, a: AnyArray, /) -> Sym | None:
        def compute(x: Num) -> Num | None:
            result = numbers.call(tracer, function, [x])
            return result if isinstance(result, Num) else None

        return elementwise.combine(tracer, compute, a) if element_of(a).kind in kinds else None

    return rule


TABLE = Table(
    "Element by element",
    functions={
        abs: _absolute,
        np.where: _where,
        np.clip: _clip_function,
        np.angle: _as_for_numbers(np.angle, "c"),
    },
    methods={"astype": _astype, "clip": _clip_method, "conj": _conjugate, "conjugate": _conjugate},
)
