"""The float algorithms that CPython and NumPy share, and Python's operators on floats."""

import math
from collections.abc import Callable
from functools import reduce

from jupyter_jit.capture.numbers import reasons
from jupyter_jit.capture.numbers.conditions import known, require, require_no_new_infinity
from jupyter_jit.capture.numbers.model import Emitter
from jupyter_jit.ir import F32, Builder, Value, const
from jupyter_jit.ir.elementary import FUNCTIONS

Rule = Callable[[Emitter, Value, Value], Value]

# Each multiply adds half an ulp of error, so larger powers are left to `pow`.
_SMALL_POWERS_IF_FAST, _SMALL_POWERS = (-16, 16), (-2, 4)


def libm(emit: Builder, name: str, *operands: Value) -> Value:
    return emit.emit("libm", operands, [operands[0].type], name=name)[0]


def elementary(emit: Builder, name: str, *operands: Value) -> Value:
    return emit.emit("elementary", operands, [operands[0].type], name=name)[0]


def function(emit: Emitter, name: str, *operands: Value) -> Value:
    """The C library's function, or where that is allowed our own, which vectors can run."""
    return (elementary if emit.approximates and name in FUNCTIONS else libm)(emit, name, *operands)


def widen(emit: Emitter, x: Value) -> Value:
    """NumPy computes with a float16 as a float32."""
    return emit.cast(x, F32) if x.scalar.is_float and x.scalar.bits == 16 else x


def fmod(emit: Emitter, a: Value, b: Value) -> Value:
    divisor = known(b)
    if divisor is None or divisor < 1 or math.frexp(divisor)[0] != 0.5:
        return elementary(emit, "fmod", a, b)
    # With a power of two every step is exact, and needs no division.
    whole = emit.op("mul", emit.op("trunc", emit.op("mul", a, 1 / divisor)), b)
    return emit.op("copysign", emit.op("sub", a, whole), a)


def _times_sign(emit: Emitter, a: Value, b: Value) -> Value:
    return a if (known(b) or 0) > 0 else emit.op("mul", a, emit.op("copysign", 1.0, b))


def _opposes(emit: Emitter, rest: Value, b: Value) -> Value:
    """Whether fmod's result is on the other side of zero from the divisor."""
    return emit.op("lt", _times_sign(emit, rest, b), 0.0)


def modulo(emit: Emitter, a: Value, b: Value) -> Value:
    rest = fmod(emit, a, b)
    wrapped = emit.op("select", _opposes(emit, rest, b), emit.op("add", rest, b), rest)
    return emit.op("copysign", wrapped, b)


def floor_divide(emit: Emitter, a: Value, b: Value) -> Value:
    """`a // b` for a divisor that is not zero."""
    rest = fmod(emit, a, b)
    near = emit.op("div", emit.op("sub", a, rest), b)
    near = emit.op("sub", near, emit.cast(_opposes(emit, rest, b), a.scalar))
    # The division may have landed just under the whole number that it stands for.
    whole = emit.op("floor", near)
    short = emit.op("lt", 0.5, emit.op("sub", near, whole))
    whole = emit.op("add", whole, emit.cast(short, a.scalar))
    return emit.op("copysign", whole, _times_sign(emit, a, b))


def is_small_power(emit: Emitter, exponent: Value) -> bool:
    """Whether `power` will do without `pow`."""
    n, (least, most) = known(exponent), _SMALL_POWERS_IF_FAST if emit.fast else _SMALL_POWERS
    return emit.approximates and n is not None and least <= n <= most and 2 * n % 1 == 0


def power(emit: Emitter, a: Value, b: Value) -> Value:
    """C's `pow`. Even its squares differ from `a * a` now and then, so exact code calls it."""
    exponent = known(b)
    if exponent is None or not is_small_power(emit, b):
        return function(emit, "pow", a, b)
    whole, half = divmod(abs(exponent), 1)
    factors = []
    if half:
        # Unlike a root, a fractional power of -0.0 or of minus infinity is positive.
        root = emit.op("abs", emit.op("sqrt", a))
        factors.append(emit.op("select", emit.op("eq", a, -math.inf), math.inf, root))
        a = emit.op("abs", a) if whole else a
    if exponent < 0 and not emit.fast:
        # One at a time, since their product can overflow where its reciprocal is not yet zero.
        chain: list[Value] = [const(1.0, a.type), *factors, *[a] * int(whole)]
        return reduce(lambda x, y: emit.op("div", x, y), chain)
    for bit in range(int(whole).bit_length()):
        a = emit.op("mul", a, a) if bit else a
        if int(whole) >> bit & 1:
            factors.append(a)
    result = factors.pop() if factors else const(1.0, a.type)
    for factor in factors:
        result = emit.op("mul", result, factor)
    return emit.op("div", 1.0, result) if exponent < 0 else result


def _python_power(emit: Emitter, a: Value, b: Value) -> Value:
    # Python raises, or turns complex, exactly where C makes an infinity or NaN of finite numbers.
    result = power(emit, a, b)
    require_no_new_infinity(emit, result, a, b, reason=reasons.POWER)
    return result


def _dividing(rule: Rule) -> Rule:
    def checked(emit: Emitter, a: Value, b: Value) -> Value:
        require(emit, emit.op("ne", b, 0.0), reasons.ZERO_DIVISION)
        return rule(emit, a, b)

    return checked


OPERATORS: dict[str, Rule] = {
    "+": lambda emit, a, b: emit.op("add", a, b),
    "-": lambda emit, a, b: emit.op("sub", a, b),
    "*": lambda emit, a, b: emit.op("mul", a, b),
    "/": _dividing(lambda emit, a, b: emit.op("div", a, b)),
    "//": _dividing(floor_divide),
    "%": _dividing(modulo),
    "**": _python_power,
}
