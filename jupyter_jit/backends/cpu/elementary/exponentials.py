"""The exponential, and the hyperbolic and error functions that are made from it."""

import math

from jupyter_jit.backends.cpu.elementary.lanes import Lanes, defer, where
from jupyter_jit.backends.cpu.elementary.precision import (
    LN2,
    exact_product,
    fma,
    for_exponents,
    polynomial,
)


def reduce(x: Lanes, bias: int) -> tuple[Lanes, Lanes, Lanes]:
    """Writes x as n log(2) + r. Returns bits that end in n + bias, n, and most of r exactly."""
    rounder = x.format.rounder + bias
    rounded = fma(x, 1 / math.log(2), rounder)
    n = rounded - rounder
    return rounded.bits(), n, fma(n, -for_exponents(LN2, x)[0], x)


def _split(x: Lanes, bias: int, tail: Lanes | None = None) -> tuple[Lanes, Lanes]:
    """Writes exp(x + tail) as 2**n (1 + q). Returns bits that end in n + bias, and q."""
    exponent, n, r = reduce(x, bias)
    rest = -for_exponents(LN2, x)[1]
    return exponent, near_zero(r + fma(n, rest, tail) if tail else fma(n, rest, r))


def near_zero(r: Lanes, bits: int = 0) -> Lanes:
    """exp(r) - 1, for r within log(2) / 2 of zero."""
    return fma(r * r, polynomial("exp", r, bits), r)


def power_of_two(biased: Lanes) -> Lanes:
    return (biased << biased.format.fraction).as_float()


def factors(twice_biased: Lanes) -> tuple[Lanes, Lanes]:
    """Returns 2**n as two factors, so that a product with them can overflow or fade to zero."""
    half = twice_biased >> 1
    return power_of_two(half), power_of_two(twice_biased - half)


def _scaled(twice_biased: Lanes, q: Lanes) -> Lanes:
    first, second = factors(twice_biased)
    return fma(q, first, first) * second


def saturated(x: Lanes) -> Lanes:
    """Beyond these bounds exp is zero or infinite, and so is exp2."""
    bound = x.by_format(160, 1100)
    return x.at_least(-bound).at_most(bound)


def exp(x: Lanes) -> Lanes:
    return _scaled(*_split(saturated(x), 2 * x.format.bias))


def _exp2(x: Lanes) -> Lanes:
    x, rounder = saturated(x), x.format.rounder + 2 * x.format.bias
    rounded = x + rounder
    return _scaled(rounded.bits(), near_zero((x - (rounded - rounder)) * math.log(2)))


def _moderate_expm1(x: Lanes) -> Lanes:
    exponent, q = _split(x, x.format.bias)
    scale = power_of_two(exponent)
    return fma(q, scale, scale - 1)


def _nearly_overflows(x: Lanes) -> Lanes:
    return x > x.by_format(88, 709)


def _expm1(x: Lanes) -> Lanes:
    result = _moderate_expm1(x.at_least(-40)).with_sign_of(x)
    return defer(result, _nearly_overflows(x), "expm1", x)


def _sinh(x: Lanes) -> Lanes:
    m = _moderate_expm1(abs(x))
    return defer((0.5 * (m + m / (m + 1))).with_sign_of(x), _nearly_overflows(abs(x)), "sinh", x)


def _cosh(x: Lanes) -> Lanes:
    exponent, q = _split(abs(x), x.format.bias - 1)
    scale = power_of_two(exponent)
    half = fma(q, scale, scale)
    return defer(half + 0.25 / half, _nearly_overflows(abs(x)), "cosh", x)


def _tanh(x: Lanes) -> Lanes:
    m = _moderate_expm1(2 * abs(x).at_most(20))
    return (m / (m + 2)).with_sign_of(x)


def _erf(x: Lanes) -> Lanes:
    """One formula for all x: 1 - exp(log(erfc(x))), whose logarithm is nearly a parabola."""
    a = abs(x).at_most(x.by_format(4, 6))
    logarithm = fma(a, -2 / math.sqrt(math.pi), a * a * polynomial("erf", a))
    return _moderate_expm1(logarithm).with_sign_of(x)


def _erfc(x: Lanes) -> Lanes:
    """exp(-x**2) / (1 + 2x) is right to within a factor that varies little."""
    a = abs(x).at_most(x.by_format(10.5, 27.5))
    u = a / (a + 4)
    factor = fma(u, polynomial("erfc", u - 0.375), 1) / fma(a, 2, 1)
    square, lost = exact_product(a, -a)
    exponent, q = _split(square, 2 * x.format.bias, lost)
    first, second = factors(exponent)
    tail = fma(q, factor, factor) * first * second
    return where(x < 0, 2 - tail, tail)


ALGORITHMS = {
    "exp": exp,
    "exp2": _exp2,
    "expm1": _expm1,
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": _tanh,
    "erf": _erf,
    "erfc": _erfc,
}
