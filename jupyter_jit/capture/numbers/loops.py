"""NumPy's operations on operands of one class, where plain IR gives NumPy's very bits.

A scalar operator and the ufunc of the same name mostly agree. They differ in the name that their
warnings give, in whether integers warn when they wrap, and in how they compute a power.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from jupyter_jit.capture.numbers import complex_loops, floats, reasons
from jupyter_jit.capture.numbers.conditions import (
    division_overflows,
    is_infinite,
    is_nan,
    known,
    require,
    warn,
)
from jupyter_jit.capture.numbers.model import Emitter, Loop, Num
from jupyter_jit.capture.numbers.products import Parts
from jupyter_jit.ir import BOOL, FALSE, TRUE, Scalar, Value, const


def apply(
    emit: Emitter, name: str, operands: Sequence[Num], *, scalar: bool
) -> tuple[Num, ...] | None:
    """Returns the results, or None if only NumPy's own code can compute them."""
    cls, type = operands[0].cls, operands[0].type
    rule = _TABLES[type.kind].get(name)
    if rule is None or any(operand.cls is not cls for operand in operands):
        return None
    loop = Loop(emit, name, type, scalar)
    if type.kind == "c":
        parts = rule(loop, *(operand.parts for operand in operands))
        if parts is None:
            return None
        return (Num(cls if len(parts) == 2 else parts[0].scalar.dtype.type, parts),)
    values = rule(loop, *(floats.widen(emit, operand.value) for operand in operands))
    if values is None:
        return None
    return tuple(
        Num(np.bool_, (value,)) if value.type == BOOL else Num(cls, (emit.cast(value, type),))
        for value in (values if isinstance(values, tuple) else (values,))
    )


Rule = Callable[..., Any]


def _plain(name: str) -> Rule:
    return lambda loop, *operands: loop.emit.op(name, *operands)


def _same(loop: Loop, a: Any) -> Any:
    return a


def _wrapping(name: str) -> Rule:
    def rule(loop: Loop, a: Value, b: Value) -> Value:
        if loop.scalar:
            warn(loop.emit, loop.emit.op(f"{name}_overflows", a, b), "overflow", loop.label)
        return loop.emit.op(name, a, b)

    return rule


def _integer_absolute(loop: Loop, a: Value) -> Value:
    if loop.type.kind == "u":
        return a
    if loop.scalar:
        warn(loop.emit, loop.emit.op("sub_overflows", 0, a), "overflow", loop.label)
    return loop.emit.op("abs", a)


def _integer_division(*names: str) -> Rule:
    def rule(loop: Loop, a: Value, b: Value) -> Parts:
        emit = loop.emit
        warn(emit, emit.op("eq", b, 0), "divide by zero", loop.label)
        if "floordiv" in names:
            warn(emit, division_overflows(emit, a, b), "overflow", loop.label)
        return tuple(emit.op(name, a, b) for name in names)

    return rule


def _integer_power(loop: Loop, a: Value, b: Value) -> Value:
    if loop.type.kind == "i":
        require(loop.emit, loop.emit.op("le", 0, b), reasons.NEGATIVE_EXPONENT)
    if (n := known(b)) and 1 <= n <= 4:
        return reduce(lambda x, y: loop.emit.op("mul", x, y), [a] * int(n))
    return loop.emit.op("pow", a, b)


def _integer_sign(loop: Loop, a: Value) -> Value:
    at_most_one = loop.emit.op("min", a, 1)
    return at_most_one if loop.type.kind == "u" else loop.emit.op("max", at_most_one, -1)


def _warned(loop: Loop, result: Value, *inputs: Value, pole: bool | None = False) -> Value:
    """Rounds a float result into the loop's type, and warns if it is a new infinity or NaN."""
    emit = loop.emit
    result = floats.widen(emit, emit.cast(result, loop.type))
    emit.warn_float(result, inputs, loop.label, pole=pole)
    return result


def _warning(name: str, pole: bool | None = False) -> Rule:
    return lambda loop, *inputs: _warned(loop, loop.emit.op(name, *inputs), *inputs, pole=pole)


def _require_half_quotient(loop: Loop, a: Value, b: Value) -> None:
    """For float16, `//` and `%` each compute both, and warn of what goes wrong in the other."""
    if loop.type.bits == 16:
        quotient = loop.emit.op("abs", loop.emit.op("div", a, b))
        require(loop.emit, loop.emit.op("lt", quotient, 65000.0), reasons.NOT_FINITE)


def _float_floor_divide(loop: Loop, a: Value, b: Value) -> Value:
    emit = loop.emit
    _require_half_quotient(loop, a, b)
    whole = floats.floor_divide(emit, a, b)
    # NumPy's steps go on to subtract an overflowed quotient from itself.
    warn(emit, is_infinite(emit, whole), "invalid value", loop.label)
    by_zero = emit.op("eq", b, 0.0)
    if by_zero != FALSE:
        whole = emit.op("select", by_zero, emit.op("div", a, b), whole)
    return _warned(loop, whole, a, b, pole=None)


def _float_remainder(loop: Loop, a: Value, b: Value) -> Value:
    _require_half_quotient(loop, a, b)
    return _warned(loop, floats.modulo(loop.emit, a, b), a, b)


@cache
def _takes_roots(name: str, type: Scalar) -> bool:
    """Whether the array loop turns a power of one half into a root, as newer NumPys do."""
    return bool(np.signbit(getattr(np, name)(np.full(2, -0.0, type.dtype), 0.5)[0]))


def _float_power(loop: Loop, a: Value, b: Value) -> Value | None:
    if not (loop.scalar or loop.emit.approximates):
        return None
    if loop.emit.whole and known(b) == 0.5 and _takes_roots(loop.name, loop.type):
        return _warned(loop, loop.emit.op("sqrt", a), a)
    return _warned(loop, floats.power(loop.emit, a, b), a, b, pole=None)


@cache
def _tie_winner(name: str, type: Scalar) -> int | None:
    """Which operand `minimum` or `maximum` returns for 0.0 and -0.0. It depends on the CPU."""
    zeros = type.dtype.type(0.0), type.dtype.type(-0.0)
    signs = [bool(np.signbit(getattr(np, name)(*pair))) for pair in (zeros, zeros[::-1])]
    return None if signs[0] == signs[1] else int(signs[0])


def _float_extreme(loop: Loop, a: Value, b: Value) -> Value | None:
    emit, winner = loop.emit, _tie_winner(loop.name, loop.type)
    if winner is None:
        return None
    ordered = (a, b) if loop.name == "minimum" else (b, a)
    first = emit.op("or", emit.op("lt" if winner else "le", *ordered), is_nan(emit, a))
    return emit.op("select", first, a, b)


def _extreme_number(loop: Loop, a: Value, b: Value) -> Value | None:
    """`fmin` or `fmax`. Which of two zeros NumPy picks depends on where in an array they lie."""
    emit = loop.emit
    if not emit.approximates:
        return None
    ordered = (a, b) if loop.name == "fmin" else (b, a)
    return emit.op("select", emit.op("or", emit.op("lt", *ordered), is_nan(emit, b)), a, b)


def _heaviside(loop: Loop, a: Value, at_zero: Value) -> Value:
    emit = loop.emit
    step = emit.op("select", emit.op("lt", a, 0.0), 0.0, _float_sign(loop, a))
    return emit.op("select", emit.op("eq", a, 0.0), at_zero, step)


def _degrees(loop: Loop, a: Value) -> Value:
    return _warned(loop, loop.emit.op("mul", a, loop.emit.op("div", 180.0, _pi(a))), a)


def _radians(loop: Loop, a: Value) -> Value:
    return loop.emit.op("mul", a, loop.emit.op("div", _pi(a), 180.0))


def _pi(like: Value) -> Value:
    return const(math.pi, like.type)


def _float_sign(loop: Loop, a: Value) -> Value:
    emit = loop.emit
    size = emit.op("abs", a)
    return emit.op("select", emit.op("lt", 0.0, size), emit.op("copysign", 1.0, a), size)


_WHOLE: dict[str, Rule] = {
    **dict.fromkeys(("floor", "ceil", "trunc"), _same),
    **dict.fromkeys(("isnan", "isinf"), lambda loop, a: FALSE),
    "isfinite": lambda loop, a: TRUE,
    "bitwise_and": _plain("and"),
    "bitwise_or": _plain("or"),
    "bitwise_xor": _plain("xor"),
    "invert": _plain("not"),
}

_BOOLS: dict[str, Rule] = {
    **_WHOLE,
    **dict.fromkeys(("add", "maximum", "fmax"), _plain("or")),
    **dict.fromkeys(("multiply", "minimum", "fmin"), _plain("and")),
    "absolute": _same,
}

_INTEGERS: dict[str, Rule] = {
    **_WHOLE,
    **dict.fromkeys(("positive", "conjugate"), _same),
    **dict.fromkeys(("minimum", "fmin"), _plain("min")),
    **dict.fromkeys(("maximum", "fmax"), _plain("max")),
    "add": _wrapping("add"),
    "subtract": _wrapping("sub"),
    "multiply": _wrapping("mul"),
    "negative": lambda loop, a: _wrapping("sub")(loop, const(0, a.type), a),
    "absolute": _integer_absolute,
    "floor_divide": _integer_division("floordiv"),
    "remainder": _integer_division("mod"),
    "divmod": _integer_division("floordiv", "mod"),
    "power": _integer_power,
    "square": lambda loop, a: loop.emit.op("mul", a, a),
    "sign": _integer_sign,
    "left_shift": _plain("shl"),
    "right_shift": _plain("shr"),
}

_FLOATS: dict[str, Rule] = {
    **{name: _plain(name) for name in ("floor", "ceil", "trunc", "rint", "copysign")},
    **dict.fromkeys(("positive", "conjugate"), _same),
    **dict.fromkeys(("absolute", "fabs"), _plain("abs")),
    **dict.fromkeys(("minimum", "maximum"), _float_extreme),
    **dict.fromkeys(("fmin", "fmax"), _extreme_number),
    **dict.fromkeys(("power", "float_power"), _float_power),
    **dict.fromkeys(("degrees", "rad2deg"), _degrees),
    **dict.fromkeys(("radians", "deg2rad"), _radians),
    "add": _warning("add"),
    "subtract": _warning("sub"),
    "multiply": _warning("mul"),
    "divide": _warning("div", pole=None),
    "sqrt": _warning("sqrt"),
    "square": lambda loop, a: _warned(loop, loop.emit.op("mul", a, a), a),
    "reciprocal": lambda loop, a: _warned(loop, loop.emit.op("div", 1.0, a), a, pole=None),
    "negative": _plain("neg"),
    "floor_divide": _float_floor_divide,
    "remainder": _float_remainder,
    "divmod": lambda loop, a, b: (_float_floor_divide(loop, a, b), _float_remainder(loop, a, b)),
    "fmod": lambda loop, a, b: _warned(loop, floats.fmod(loop.emit, a, b), a, b),
    "heaviside": _heaviside,
    "signbit": lambda loop, a: loop.emit.op("lt", loop.emit.op("copysign", 1.0, a), 0.0),
    "sign": _float_sign,
    "isnan": lambda loop, a: is_nan(loop.emit, a),
    "isinf": lambda loop, a: is_infinite(loop.emit, a),
    "isfinite": _plain("finite"),
}

_TABLES = {"b": _BOOLS, "i": _INTEGERS, "u": _INTEGERS, "f": _FLOATS, "c": complex_loops.RULES}
