"""The complex algorithms that CPython and NumPy share. A number is given as its parts."""

import numpy as np

from jupyter_jit.capture.numbers import reasons
from jupyter_jit.capture.numbers.conditions import any_of, forbid
from jupyter_jit.capture.numbers.floats import elementary, function, libm
from jupyter_jit.capture.numbers.model import Emitter
from jupyter_jit.capture.numbers.products import Parts
from jupyter_jit.ir import Value


def add(emit: Emitter, a: Parts, b: Parts) -> Parts:
    """Either operand may be real, and then leaves the other's imaginary part as it is."""
    common = [emit.op("add", x, y) for x, y in zip(a, b, strict=False)]
    return (*common, *a[len(b) :], *b[len(a) :])


def subtract(emit: Emitter, a: Parts, b: Parts) -> Parts:
    """Either operand may be real."""
    common = [emit.op("sub", x, y) for x, y in zip(a, b, strict=False)]
    return (*common, *a[len(b) :], *negate(emit, b[len(a) :]))


def negate(emit: Emitter, a: Parts) -> Parts:
    return tuple(emit.op("neg", part) for part in a)


def conjugate(emit: Emitter, a: Parts) -> Parts:
    return a[0], emit.op("neg", a[1])


def is_zero(emit: Emitter, a: Parts) -> Value:
    return emit.all(*(emit.op("eq", part, 0.0) for part in a))


def from_polar(emit: Emitter, length: Value, angle: Value) -> Parts:
    return tuple(emit.op("mul", length, function(emit, name, angle)) for name in ("cos", "sin"))


def smith(emit: Emitter, a: Parts, b: Parts) -> tuple[Parts, Value]:
    """Returns the numerators and the denominator of `a / b` by Smith's method. `a` may be real."""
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


def require_moderate(emit: Emitter, *parts: Value) -> None:
    """Checks that sums of these parts' squares cannot overflow. NaN passes."""
    limit = float(np.finfo(parts[0].scalar.dtype).max) / 8
    huge = [emit.op("lt", limit, emit.op("mul", part, part)) for part in parts]
    forbid(emit, any_of(emit, *huge), reasons.DELICATE)


def magnitude(emit: Emitter, a: Parts) -> Value:
    result = (elementary if emit.whole else libm)(emit, "hypot", *a)
    if not emit.whole:
        # A check on the parts lets `hypot` go unused when a comparison takes the squares instead.
        require_moderate(emit, *a)
    return result
