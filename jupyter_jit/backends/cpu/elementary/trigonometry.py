"""The circular functions and their inverses."""

import math
from collections.abc import Callable

from jupyter_jit.backends.cpu.elementary.lanes import SINGLE, Lanes, amend, defer, where
from jupyter_jit.backends.cpu.elementary.precision import PI, cancelling, fma, pieces, polynomial

# Up to these sizes, three floats of a format hold enough digits of pi.
_FARTHEST_SINGLE, _FARTHEST = 2.0**16, 2.0**40


def _reduce(a: Lanes) -> tuple[Lanes, Lanes]:
    """Writes a as n pi/2 + r. Returns bits that end in n, and r."""
    first, second, third = pieces(PI / 2, *[a.format.digits] * 3)
    rounded = fma(a, 2 / math.pi, a.format.rounder)
    n = rounded - a.format.rounder
    return rounded.bits(), fma(n, -third, cancelling(n, -second, cancelling(n, -first, a)))


def _periodic(name: str, finish: Callable[..., Lanes]) -> Callable[[Lanes], Lanes]:
    """`finish` takes x, the number of quarter turns in its size, and the rest's sine and cosine."""

    def algorithm(x: Lanes) -> Lanes:
        def from_doubles() -> Lanes:
            turns, r = _reduce(abs(x).widened())
            result = around(x, turns.convert("trunc", "i32"), r.narrowed())
            return defer(result, abs(x) > _FARTHEST, name, x)

        result = around(x, *_reduce(abs(x)))
        if x.format is SINGLE:
            return amend(result, abs(x) > _FARTHEST_SINGLE, from_doubles)
        return defer(result, abs(x) > _FARTHEST, name, x)

    def around(x: Lanes, turns: Lanes, r: Lanes) -> Lanes:
        z = r * r
        sine = fma(r * z, polynomial("sin", z), r)
        cosine = fma(z, fma(z, polynomial("cos", z), -0.5), 1)
        return finish(x, turns, sine, cosine)

    return algorithm


def _is_odd(turns: Lanes) -> Lanes:
    return turns << turns.format.bits - 1 < 0


def _half_turns(turns: Lanes) -> Lanes:
    """A sign bit that is set where their number is odd."""
    return (turns << turns.format.bits - 2).as_float().sign_bit()


def _sin(x: Lanes, turns: Lanes, sine: Lanes, cosine: Lanes) -> Lanes:
    return where(_is_odd(turns), cosine, sine).flipped(_half_turns(turns) ^ x.sign_bit())


def _cos(x: Lanes, turns: Lanes, sine: Lanes, cosine: Lanes) -> Lanes:
    return where(_is_odd(turns), sine, cosine).flipped(_half_turns(turns + 1))


def _tan(x: Lanes, turns: Lanes, sine: Lanes, cosine: Lanes) -> Lanes:
    odd = _is_odd(turns)
    return (where(odd, -cosine, sine) / where(odd, sine, cosine)).flipped(x.sign_bit())


def _folded_asin(x: Lanes) -> tuple[Lanes, Lanes]:
    """Returns whether |x| is over 1/2, and acos(|x|) if so, else asin(|x|)."""
    a = abs(x)
    outer = a > 0.5
    z = where(outer, fma(a, -0.5, 0.5), a * a)
    s = where(outer, 2 * z.sqrt(), a)
    return outer, fma(s * z, polynomial("asin", z), s)


def _asin(x: Lanes) -> Lanes:
    outer, angle = _folded_asin(x)
    return where(outer, math.pi / 2 - angle, angle).with_sign_of(x)


def _acos(x: Lanes) -> Lanes:
    outer, angle = _folded_asin(x)
    angle = angle.with_sign_of(x)
    return where(outer, where(x < 0, angle + math.pi, angle), math.pi / 2 - angle)


def _first_quadrant(rise: Lanes, run: Lanes) -> Lanes:
    """Measures the angle from the nearest of the axes and the diagonal."""
    steep, shallow = rise > 2 * run, run >= 2 * rise
    top = where(steep, -run, where(shallow, rise, rise - run))
    t = top / where(steep, rise, where(shallow, run, rise + run))
    z = t * t
    start = where(steep, math.pi / 2, where(shallow, t.like(0), math.pi / 4))
    return start + fma(t * z, polynomial("atan", z), t)


def _atan(x: Lanes) -> Lanes:
    return _first_quadrant(abs(x), x.like(1)).with_sign_of(x)


def _atan2(y: Lanes, x: Lanes) -> Lanes:
    rise, run = abs(y), abs(x)
    total = rise + run
    angle = _first_quadrant(rise, where(total.equals(0), 1, run))
    angle = where(x.bits() < 0, math.pi - angle, angle).with_sign_of(y)
    return defer(angle, total > 2.0 ** (x.format.bias - 1), "atan2", y, x)


ALGORITHMS: dict[str, Callable[..., Lanes]] = {
    "sin": _periodic("sin", _sin),
    "cos": _periodic("cos", _cos),
    "tan": _periodic("tan", _tan),
    "asin": _asin,
    "acos": _acos,
    "atan": _atan,
    "atan2": _atan2,
}
