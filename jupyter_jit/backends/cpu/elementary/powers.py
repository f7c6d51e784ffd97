"""Powers, roots and remainders."""

import math
from collections.abc import Callable
from fractions import Fraction

from jupyter_jit.backends.cpu import engine
from jupyter_jit.backends.cpu.elementary import exponentials, logarithms
from jupyter_jit.backends.cpu.elementary.lanes import SINGLE, Lanes, amend, defer, where
from jupyter_jit.backends.cpu.elementary.precision import (
    LN2,
    cancelling,
    exact_product,
    exact_sum,
    fma,
    for_exponents,
    pieces,
    polynomial,
)


def _single_power(x: Lanes, y: Lanes) -> Lanes:
    """Doubles have the room and the spare digits, so short polynomials do."""
    k, m = logarithms.split(x)
    f = (m - 1).widened()
    s = f / (f + 2)
    t = y.widened() * fma(s, polynomial("pow", s * s, 32), k.widened())
    t, rounder = t.at_least(-160).at_most(160), t.format.rounder + t.format.bias
    rounded = t + rounder
    power = polynomial("exp2", t - (rounded - rounder), 32)
    return (power * exponentials.power_of_two(rounded.bits())).narrowed()


def _long_log(x: Lanes) -> tuple[Lanes, Lanes]:
    """log(x) to 64 bits, as a sum: k log(2) + 2s + s**3 (2/3 + ...), where s is (m-1) / (m+1)."""
    k, m = logarithms.split(x)
    f, inverse = m - 1, 1 / (m + 1)
    s = f * inverse
    s_lost = fma(-s, f, fma(s, -2, f)) * inverse
    z, z_lost = exact_product(s, s)
    cube, cube_lost = exact_product(z, s)
    two_thirds, rest = pieces(Fraction(2, 3), 53, 53)
    series, series_lost = exact_sum(x.like(two_thirds), fma(z, polynomial("pow", z), rest))
    odd, lost = exact_product(cube, series)
    lost = fma(cube, series_lost, fma(fma(z_lost, s, cube_lost), series, lost))
    # The derivative of the whole with respect to s is 2 / (1 - z).
    lost = fma(s_lost, fma(z, fma(z, 2, 2), 2), lost)
    per_octave, rest = for_exponents(LN2, x)
    leading, leading_lost = exact_sum(k * per_octave, s + s)
    total, total_lost = exact_sum(leading, odd)
    return total, fma(k, rest, leading_lost) + lost + total_lost


def _double_power(x: Lanes, y: Lanes) -> Lanes:
    """Only the last addition loses much, so a result that a double can hold comes out exactly."""
    high, low = _long_log(x)
    t, lost = exact_product(y, high)
    bounded = exponentials.saturated(t)
    exponent, n, most = exponentials.reduce(bounded, 2 * x.format.bias)
    rest = fma(n, -for_exponents(LN2, x)[1], where(bounded.equals(t), fma(y, low, lost), 0))
    r = most + rest
    linear, linear_lost = exact_sum(x.like(1), most)
    first, second = exponentials.factors(exponent)
    return (linear + fma(r * r, polynomial("exp", r), linear_lost + rest)) * first * second


def _any_power(x: Lanes, y: Lanes) -> Lanes:
    form, a = x.format, abs(x)
    size = (_single_power if form is SINGLE else _double_power)(a, y)
    moderate = abs(y) < form.rounder / 3

    def unusual() -> Lanes:
        vanishes, finite = a.equals(0), a < math.inf
        extreme = where(vanishes ^ (y < 0), x.like(0), math.inf)
        result = where(finite & ~vanishes, size, extreme)
        rounded = y + form.rounder
        whole = (rounded - form.rounder).equals(y)
        odd = where(whole, rounded.bits() << form.bits - 1, 0)
        undefined = (x < 0) & finite & ~whole | x.is_nan() | y.is_nan()
        result = where(undefined, math.nan, result.flipped(x.sign_bit() & odd))
        result = where(y.equals(0) | x.equals(1), 1, result)
        return defer(
            result, (a < form.tiny) & ~vanishes | (abs(y) >= form.rounder / 3), "pow", x, y
        )

    return amend(size, ~(logarithms.is_ordinary(x) & moderate), unusual)


def _pow(x: Lanes, y: Lanes) -> Lanes:
    def general() -> Lanes:
        if x.format is SINGLE or engine.has_fma():
            return _any_power(x, y)
        return defer(x, ~y.equals(2), "pow", x, y)

    # NumPy too squares when a variable exponent turns out to be 2.
    return amend(x * x, ~y.equals(2), general, rare=False)


def _cbrt(x: Lanes) -> Lanes:
    a = abs(x)
    guess = exponentials.exp(logarithms.ordinary_log(a) * (1 / 3))
    square, lost = exact_product(guess, guess)
    excess = fma(lost, guess, cancelling(square, guess, -a))
    root = where(a > 0, guess - excess / (3 * square), a).with_sign_of(x)
    return defer(root, _is_extreme(a, a.by_format(2.0**100, 2.0**960)), "cbrt", x)


def _is_extreme(a: Lanes, limit: float) -> Lanes:
    return (a > limit) | (a > 0) & (a < 1 / limit)


def _hypot(x: Lanes, y: Lanes) -> Lanes:
    a, b, limit = abs(x), abs(y), x.by_format(2.0**56, 2.0**500)
    # An infinity counts even beside a NaN.
    extreme = _is_extreme(where(a > b, a, b), limit) | (a > limit)
    return defer(fma(a, a, b * b).sqrt(), extreme, "hypot", x, y)


def _fmod(x: Lanes, y: Lanes) -> Lanes:
    """Exact: a quotient that was rounded up to a whole number leaves a remainder below zero."""
    if not engine.has_fma():
        return defer(x, ~x.is_nan(), "fmod", x, y)
    a, b = abs(x), abs(y)
    quotient = (a / b).intrinsic("trunc")
    rest = fma(-quotient, b, a)
    rest = where(rest < 0, rest + b, rest).with_sign_of(x)
    return defer(rest, (quotient > 2.0**x.format.fraction) | b.equals(math.inf), "fmod", x, y)


ALGORITHMS: dict[str, Callable[..., Lanes]] = {
    "pow": _pow,
    "cbrt": _cbrt,
    "hypot": _hypot,
    "fmod": _fmod,
}
