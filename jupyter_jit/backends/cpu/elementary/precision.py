"""Polynomials, and the steps that keep what rounding would lose."""

import json
import math
from fractions import Fraction
from functools import cache
from importlib import resources

from jupyter_jit.backends.cpu import engine
from jupyter_jit.backends.cpu.elementary.lanes import Lanes

LN2 = Fraction("0.693147180559945309417232121458176568075500134360255")
LN10 = Fraction("2.302585092994045684017991454684364207601101488628773")
PI = Fraction("3.141592653589793238462643383279502884197169399375105820974944592")


def pieces(constant: Fraction, *widths: int) -> list[float]:
    """Returns floats with so many significant bits each, whose sum is nearest to the constant."""
    found = []
    for width in widths:
        unit = Fraction(2) ** (math.frexp(constant)[1] - width)
        found.append(round(constant / unit) * unit)
        constant -= found[-1]
    return [float(piece) for piece in found]


def for_exponents(constant: Fraction, x: Lanes) -> list[float]:
    """Returns two pieces, of which the first has an exact product with any exponent of x's."""
    return pieces(constant, int(x.by_format(15, 41)), x.format.digits)


def fma(a: Lanes, b: Lanes | float, c: Lanes | float) -> Lanes:
    """`a * b + c`, in one step if the machine has that."""
    return a.intrinsic("fma", b, c) if engine.has_fma() else a * b + c


def _halves(x: Lanes) -> tuple[Lanes, Lanes]:
    unit = 1 << x.format.fraction // 2 + 1
    high = (x.bits() + unit // 2 & -unit).as_float()
    return high, x - high


def exact_product(a: Lanes, b: Lanes | float) -> tuple[Lanes, Lanes]:
    """Returns the rounded product, and what it lacks."""
    product = a * b
    if engine.has_fma():
        return product, fma(a, b, -product)
    (a1, a2), (b1, b2) = _halves(a), _halves(a.like(b))
    return product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2


def exact_sum(larger: Lanes, smaller: Lanes) -> tuple[Lanes, Lanes]:
    """Returns the rounded sum, and what it lacks."""
    total = larger + smaller
    return total, larger - total + smaller


def cancelling(a: Lanes, b: Lanes | float, c: Lanes) -> Lanes:
    """`a * b + c`, accurate on any machine where the two terms nearly cancel."""
    if engine.has_fma():
        return fma(a, b, c)
    product, lost = exact_product(a, b)
    return c + product + lost


@cache
def _coefficients() -> dict[str, list[float]]:
    text = (resources.files(__package__) / "polynomials.json").read_text(encoding="utf-8")
    return dict(json.loads(text))


def polynomial(name: str, x: Lanes) -> Lanes:
    """Evaluates one that scripts/fit_polynomials.py defines.

    Estrin's scheme pairs the terms, so that few steps wait for one another.
    """
    terms = [x.like(c) for c in _coefficients()[f"{name} {x.format.bits}"]]
    while len(terms) > 1:
        pairs = [fma(x, high, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms = pairs + terms[2 * len(pairs) :]
        x = x * x
    return terms[0]
