"""The complex algorithms that CPython and NumPy share, and Python's operators on complex numbers.

A number is its parts. One part alone is a real operand, which newer Pythons do not make complex.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from jupyter_jit.capture.numbers import floats, reasons
from jupyter_jit.capture.numbers.conditions import (
    any_of,
    known,
    require,
    require_finite,
    require_no_new_infinity,
)
from jupyter_jit.capture.numbers.model import Emitter
from jupyter_jit.ir import F64, Const, Value

Parts = tuple[Value, ...]

_ONE: Parts = (Const(F64, 1.0), Const(F64, 0.0))
_LARGEST_MULTIPLIED_POWER = 100

# Python 3.14 took both of these from C99's Annex G.
KEEPS_REALS = not math.isnan((complex(math.inf, 1.0) * 2.0).imag)
_RECOVERS_INFINITIES = math.isinf((complex(math.inf, math.nan) * complex(1.0, 1.0)).real)


@cache
def rounds_products(cls: type) -> bool:
    """False if this class was built with fused multiply-adds, as is usual on Arm."""
    x = 1 + float(np.finfo(cls).eps)
    z = cls(complex(x, x))
    return bool((z * z).real == 0)


def add(emit: Emitter, a: Parts, b: Parts) -> Parts:
    return (*(emit.op("add", x, y) for x, y in zip(a, b, strict=False)), *a[len(b) :], *b[len(a) :])


def subtract(emit: Emitter, a: Parts, b: Parts) -> Parts:
    common = [emit.op("sub", x, y) for x, y in zip(a, b, strict=False)]
    return (*common, *a[len(b) :], *negate(emit, b[len(a) :]))


def negate(emit: Emitter, a: Parts) -> Parts:
    return tuple(emit.op("neg", part) for part in a)


def conjugate(emit: Emitter, a: Parts) -> Parts:
    return a[0], emit.op("neg", a[1])


def multiply(emit: Emitter, a: Parts, b: Parts) -> Parts:
    products = [emit.op("mul", x, y) for x in a for y in b]
    if len(products) == 2:
        return tuple(products)
    return emit.op("sub", products[0], products[3]), emit.op("add", products[1], products[2])


def smith(emit: Emitter, a: Parts, b: Parts) -> tuple[Parts, Value]:
    """Returns the numerators and the denominator of `a / b` by Smith's method."""
    wide = emit.op("le", emit.op("abs", b[1]), emit.op("abs", b[0]))

    def pick(x: Value, y: Value) -> Value:
        return emit.op("select", wide, x, y)

    large, small = pick(*b), pick(*b[::-1])
    ratio = emit.op("div", small, large)
    denominator = emit.op("add", large, emit.op("mul", small, ratio))
    if len(a) == 1:
        scaled = emit.op("mul", a[0], ratio)
        return (pick(a[0], scaled), emit.op("neg", pick(scaled, a[0]))), denominator
    first, second = pick(*a), pick(*a[::-1])
    scaled = emit.op("mul", first, ratio)
    real = emit.op("add", first, emit.op("mul", second, ratio))
    return (real, emit.op("sub", pick(second, scaled), pick(scaled, second))), denominator


def squared_magnitude(emit: Emitter, a: Parts) -> Value:
    """Returns `abs(a) ** 2`, with a check that no part is huge or infinite. NaN passes."""
    squares = [emit.op("mul", part, part) for part in a]
    limit = float(np.finfo(a[0].scalar.dtype).max) / 4
    huge = any_of(emit, *(emit.op("lt", limit, square) for square in squares))
    require(emit, emit.op("not", huge), reasons.DELICATE)
    return emit.op("add", *squares)


def magnitude(emit: Emitter, a: Parts) -> Value:
    result = floats.libm(emit, "hypot", *a)
    if emit.fast:
        # A check on the parts lets `hypot` go unused when a comparison takes the squares instead.
        squared_magnitude(emit, a)
    else:
        require_no_new_infinity(emit, result, *a, reason=reasons.NOT_FINITE)
    return result


def _python_multiply(emit: Emitter, a: Parts, b: Parts) -> Parts | None:
    if len(a) != len(b):
        return multiply(emit, a, b)
    if not (emit.fast or rounds_products(complex)):
        return None
    result = multiply(emit, a, b)
    if _RECOVERS_INFINITIES:
        require(emit, any_of(emit, *(emit.op("eq", x, x) for x in result)), reasons.NOT_FINITE)
    return result


def _python_divide(emit: Emitter, a: Parts, b: Parts) -> Parts | None:
    if len(b) == 1:
        require(emit, emit.op("ne", b[0], 0.0), reasons.ZERO_DIVISION)
        return tuple(emit.op("div", part, b[0]) for part in a)
    if not (emit.fast or rounds_products(complex)):
        return None
    numerators, denominator = smith(emit, a, b)
    real, imag = (emit.op("div", part, denominator) for part in numerators)
    # A zero divisor ends in NaN too, as does every case that Python treats apart.
    require(emit, emit.op("eq", real, real), reasons.NOT_FINITE)
    return real, imag


def whole_exponent(b: Parts) -> int | None:
    """Returns a constant exponent for which Python multiplies, else None."""
    n = known(b[0])
    if n is None or any(known(imag) != 0 for imag in b[1:]):
        return None
    return int(n) if abs(n) <= _LARGEST_MULTIPLIED_POWER and n % 1 == 0 else None


def _python_power(emit: Emitter, a: Parts, b: Parts) -> Parts | None:
    n = whole_exponent(b)
    if n is None or not (emit.fast or rounds_products(complex)):
        return None
    a = (*a, _ONE[1])[:2]
    result = _ONE
    for bit in range(abs(n).bit_length()):
        a = multiply(emit, a, a) if bit else a
        if abs(n) >> bit & 1:
            # Python starts from one, and that product can change the sign of a zero.
            result = a if emit.fast and result is _ONE else multiply(emit, result, a)
    require_finite(emit, *result)
    if n >= 0:
        return result
    numerators, denominator = smith(emit, _ONE, result)
    result = tuple(emit.op("div", part, denominator) for part in numerators)
    require_finite(emit, *result)
    return result


OPERATORS: dict[str, Callable[[Emitter, Parts, Parts], Parts | None]] = {
    "+": add,
    "-": subtract,
    "*": _python_multiply,
    "/": _python_divide,
    "**": _python_power,
}
