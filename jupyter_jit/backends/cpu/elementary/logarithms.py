"""Logarithms, and the inverse hyperbolic functions that are made from them."""

import math
from collections.abc import Callable
from fractions import Fraction

from jupyter_jit.backends.cpu.elementary.lanes import Lanes, amend, defer, where
from jupyter_jit.backends.cpu.elementary.precision import (
    LN2,
    LN10,
    fma,
    for_exponents,
    pieces,
    polynomial,
)


def split(x: Lanes) -> tuple[Lanes, Lanes]:
    """Writes a positive normal number as 2**k m, with m between sqrt(1/2) and sqrt(2)."""
    form = x.format
    least = form.bits_of(math.sqrt(0.5))
    shifted = x.bits() + ((form.bias << form.fraction) - least)
    # As the last bits of a float, since few machines convert vectors of 64-bit integers.
    k = (shifted >> form.fraction | x.like(form.rounder).bits()).as_float()
    m = ((shifted & (1 << form.fraction) - 1) + least).as_float()
    return k - (form.rounder + form.bias), m


def _combine(k: Lanes, f: Lanes, log_of_base: Fraction = Fraction(1)) -> Lanes:
    """The logarithm of 2**k (1 + f). With s = f / (2 + f), log(1 + f) is 2 atanh(s)."""
    s = f / (f + 2)
    z = s * s
    # 2s is f - s f, so the term that dominates is exact.
    excess = fma(z, polynomial("log", z), -f)
    per_octave, rest = for_exponents(LN2 / log_of_base, f)
    if log_of_base == 1:
        return fma(k, per_octave, fma(s, excess, k * rest) + f)
    high, low = pieces(1 / log_of_base, *[f.format.digits] * 2)
    small = fma(s * high, excess, fma(k, rest, f * low) if rest else f * low)
    return fma(k, per_octave, fma(f, high, small))


def is_ordinary(x: Lanes) -> Lanes:
    """Whether a number is positive, normal and finite."""
    return x.is_between(x.format.tiny, math.inf)


def is_subnormal(x: Lanes) -> Lanes:
    return (x > 0) & (x < x.format.tiny)


def _at_the_edges(x: Lanes) -> Lanes:
    """The logarithm of zero, a negative number, infinity or NaN."""
    return where(x.equals(0), -math.inf, where(x < 0, math.nan, x))


def _logarithm(name: str, log_of_base: Fraction) -> Callable[[Lanes], Lanes]:
    def algorithm(x: Lanes) -> Lanes:
        def unusual() -> Lanes:
            return defer(_at_the_edges(x), is_subnormal(x), name, x)

        k, m = split(x)
        return amend(_combine(k, m - 1, log_of_base), ~is_ordinary(x), unusual)

    return algorithm


def _moderate_log1p(x: Lanes) -> Lanes:
    """For x above -1, and far from overflow. A NaN stays one."""
    k, _ = split(x + 1)
    # Scaling x itself loses nothing to the rounding of 1 + x.
    scale = ((x.format.rounder + x.format.bias - k).bits() << x.format.fraction).as_float()
    return _combine(k, fma(x, scale, scale - 1))


def _is_huge(x: Lanes) -> Lanes:
    """Whether the square is near overflow."""
    return x > 2.0 ** (x.format.bias // 2 - 1)


def _log1p(x: Lanes) -> Lanes:
    def unusual() -> Lanes:
        return defer(_at_the_edges(x + 1), _is_huge(x), "log1p", x)

    return amend(_moderate_log1p(x).with_sign_of(x), (x.like(-1) >= x) | _is_huge(x), unusual)


def _asinh(x: Lanes) -> Lanes:
    a = abs(x)
    result = _moderate_log1p(a + a * a / (1 + fma(a, a, 1).sqrt()))
    return defer(result.with_sign_of(x), _is_huge(a), "asinh", x)


def _acosh(x: Lanes) -> Lanes:
    t = where(x < 1, math.nan, x - 1)
    return defer(_moderate_log1p(t + fma(t, t, t + t).sqrt()), _is_huge(x), "acosh", x)


def _atanh(x: Lanes) -> Lanes:
    a = abs(x)
    result = 0.5 * _moderate_log1p((a + a) / (1 - a))
    return amend(result, a >= 1, lambda: -_at_the_edges(1 - a)).with_sign_of(x)


ALGORITHMS = {
    "log": _logarithm("log", Fraction(1)),
    "log2": _logarithm("log2", LN2),
    "log10": _logarithm("log10", LN10),
    "log1p": _log1p,
    "asinh": _asinh,
    "acosh": _acosh,
    "atanh": _atanh,
}
