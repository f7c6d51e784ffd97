"""Powers, roots and remainders."""

import math
from collections.abc import Callable
from fractions import Fraction

from jupyter_jit.backends.cpu import engine
from jupyter_jit.backends.cpu.elementary import exponentials, logarithms
from jupyter_jit.backends.cpu.elementary.exponentials import power_of_two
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


def _half_log(x: Lanes) -> tuple[Lanes, Lanes]:
    """log(x) / 2 with several bits to spare, as a sum of two floats.

    It is k log(2) / 2 + s + s**3 (1/3 + ...), where s is (m - 1) / (m + 1).
    """
    k, m = logarithms.split(x)
    f, inverse = m - 1, 1 / (m + 1)
    s = f * inverse
    s_lost = fma(-s, f, fma(s, -2, f)) * inverse
    z, z_lost = exact_product(s, s)
    cube, cube_lost = exact_product(z, s)
    third, rest = pieces(Fraction(1, 3), *[x.format.digits] * 2)
    tail = fma(z, polynomial("pow", z), rest)
    series = tail + third
    per_octave, rest = for_exponents(LN2 / 2, x)
    leading = fma(k, per_octave, s)
    total = fma(cube, series, leading)
    lost = fma(k, rest, fma(k, per_octave, -leading) + s)
    if x.format is not SINGLE:
        # This shows only in powers near the ends of a double's far wider range.
        lost = fma(fma(z_lost, s, cube_lost), series, lost)
    # The derivative of the whole with respect to s is 1 / (1 - z).
    lost = fma(s_lost, fma(z, z, z) + 1, lost)
    return total, fma(cube, tail, fma(cube, third, leading - total)) + lost


def _moderate_power(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Returns x**y and its logarithm, if both x and the power are positive and normal.

    Only the last addition loses much, so a power that a float can hold comes out exactly.
    """
    high, low = _half_log(x)
    t, lost = exact_product(high, y + y)
    octaves, most = exponentials.reduce(t, x.format.bias)
    rest = fma(octaves.number, -for_exponents(LN2, x)[1], fma(low, y + y, lost))
    r = most + rest
    linear, linear_lost = exact_sum(x.like(1), most)
    fraction = linear + fma(r * r, polynomial("exp", r), linear_lost + rest)
    return fraction * power_of_two(octaves.biased), t


def _any_power(x: Lanes, y: Lanes) -> Lanes:
    form, a = x.format, abs(x)
    size, logarithm = _moderate_power(a, y)
    moderate = abs(logarithm) < x.by_format(87, 708)

    def unusual() -> Lanes:
        ordinary = logarithms.is_ordinary(a)
        extreme = where((a < 1) ^ (y < 0), x.like(0), math.inf)
        result = where(ordinary & moderate, size, extreme)
        rounded = y + form.rounder
        whole = (rounded - form.rounder).equals(y)
        odd = where(whole, rounded.bits() << form.bits - 1, 0)
        undefined = (x < 0) & (a < math.inf) & ~whole | x.is_nan() | y.is_nan()
        result = where(undefined, math.nan, result.flipped(x.sign_bit() & odd))
        result = where(y.equals(0) | x.equals(1), 1, result)
        borderline = ordinary & ~moderate & (abs(logarithm) < x.by_format(105, 746))
        delicate = borderline | logarithms.is_subnormal(a) | (abs(y) >= form.rounder / 3)
        return defer(result, delicate, "pow", x, y)

    return amend(size, ~(logarithms.is_ordinary(x) & moderate), unusual)


def _pow(x: Lanes, y: Lanes) -> Lanes:
    def general() -> Lanes:
        return _any_power(x, y) if engine.has_fma() else defer(x, ~y.equals(2), "pow", x, y)

    # NumPy too squares when a variable exponent turns out to be 2.
    return amend(x * x, ~y.equals(2), general, rare=False)


def _moderate_cbrt(a: Lanes) -> Lanes:
    """Refines a**(-1/3), which needs no division. A float's bits are nearly its logarithm."""
    form, dropped = a.format, a.format.bits - a.format.fraction + 2
    rounder, unit = a.like(form.rounder), 2.0 ** (form.fraction - dropped)
    logarithm = (a.bits() >> dropped | rounder.bits()).as_float()
    start = 4 / 3 * (form.rounder + (form.bias - 0.0505) * unit)
    y = (fma(logarithm, -1 / 3, start).bits() << dropped).as_float()
    for terms in (3,) if form is SINGLE else (2, 2):
        # The binomial series of (1 - e)**(-1/3).
        e = fma(-(a * y), y * y, 1)
        series = fma(e, 14 / 81, 2 / 9) if terms == 3 else 2 / 9
        y = fma(y * e, fma(e, series, 1 / 3), y)
    root = a * (y * y)
    square, lost = exact_product(root, root)
    return fma(fma(lost, root, cancelling(square, root, -a)), y * y * (-1 / 3), root)


def _cbrt(x: Lanes) -> Lanes:
    a, step = abs(x), x.by_format(2.0**20, 2.0**40)
    limit = 2.0 ** (x.format.bias + 1 - x.format.digits * 2)

    def rescaled() -> Lanes:
        factor = where(a < 1, x.like(step), 1 / step)
        root = _moderate_cbrt(a * (factor * factor * factor)) / factor
        return where((a > 0) & (a < math.inf), root, a)

    return amend(_moderate_cbrt(a), ~a.is_between(1 / limit, limit), rescaled).with_sign_of(x)


def _hypot(x: Lanes, y: Lanes) -> Lanes:
    a, b, limit = abs(x), abs(y), x.by_format(2.0**56, 2.0**500)
    larger = where(a > b, a, b)
    # An infinity counts even beside a NaN.
    extreme = (larger > limit) | (a > limit) | (larger > 0) & (larger < 1 / limit)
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
