"""The exponential, and the hyperbolic and error functions that are made from it."""

import math
from typing import NamedTuple

from jupyter_jit.backends.cpu import engine
from jupyter_jit.backends.cpu.elementary.lanes import SINGLE, Lanes, defer, where
from jupyter_jit.backends.cpu.elementary.precision import (
    LN2,
    exact_product,
    fma,
    for_exponents,
    polynomial,
)
from jupyter_jit.backends.cpu.writer import Reg


class Octaves(NamedTuple):
    """A whole number, as a float and as bits that end in its sum with some bias."""

    number: Lanes
    biased: Lanes


def _nearest(x: Lanes, factor: float, bias: int) -> Octaves:
    rounder = x.format.rounder + bias
    rounded = fma(x, factor, rounder)
    return Octaves(rounded - rounder, rounded.bits())


def reduce(x: Lanes, bias: int) -> tuple[Octaves, Lanes]:
    """Writes x as n log(2) + r. Returns n, and most of r exactly."""
    n = _nearest(x, 1 / math.log(2), bias)
    return n, fma(n.number, -for_exponents(LN2, x)[0], x)


def _split(x: Lanes, bias: int, tail: Lanes | None = None) -> tuple[Octaves, Lanes]:
    """Writes exp(x + tail) as 2**n (1 + q). Returns n and q."""
    n, r = reduce(x, bias)
    rest = -for_exponents(LN2, x)[1]
    r = r + fma(n.number, rest, tail) if tail else fma(n.number, rest, r)
    return n, fma(r * r, polynomial("exp", r), r)


def power_of_two(biased: Lanes) -> Lanes:
    return (biased << biased.format.fraction).as_float()


def _scaled(x: Lanes, n: Octaves) -> Lanes:
    """x 2**n, which may overflow or fade to zero. The bias of n is twice the format's."""
    lanes = x.reg.lanes
    if lanes * x.format.bits == engine.vector_bits() == 512:
        name = f"llvm.x86.avx512.mask.scalef.{'ps' if x.format is SINGLE else 'pd'}.512"
        every_lane, usual_rounding = Reg(f"i{lanes}", "-1"), Reg("i32", "4")
        arguments = x.reg, n.number.reg, x.reg, every_lane, usual_rounding
        return Lanes(x.w, x.w.call(x.reg.element, name, *arguments, lanes=lanes))
    half = n.biased >> 1
    return x * power_of_two(half) * power_of_two(n.biased - half)


def _saturated(x: Lanes) -> Lanes:
    """Beyond these bounds exp is zero or infinite, and so is exp2."""
    bound = x.by_format(160, 1100)
    return x.at_least(-bound).at_most(bound)


def _exp(x: Lanes) -> Lanes:
    n, q = _split(_saturated(x), 2 * x.format.bias)
    return _scaled(q + 1, n)


def _exp2(x: Lanes) -> Lanes:
    x = _saturated(x)
    n = _nearest(x, 1, 2 * x.format.bias)
    r = x - n.number
    return _scaled(fma(r, fma(r, polynomial("exp2", r), math.log(2)), 1), n)


def _moderate_expm1(x: Lanes) -> Lanes:
    n, q = _split(x, x.format.bias)
    scale = power_of_two(n.biased)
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
    n, q = _split(abs(x), x.format.bias - 1)
    scale = power_of_two(n.biased)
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
    n, q = _split(square, 2 * x.format.bias, lost)
    tail = _scaled(fma(q, factor, factor), n)
    return where(x < 0, 2 - tail, tail)


ALGORITHMS = {
    "exp": _exp,
    "exp2": _exp2,
    "expm1": _expm1,
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": _tanh,
    "erf": _erf,
    "erfc": _erfc,
}
