"""Python's operators on ints that are held in 64 bits."""

from collections.abc import Callable

from jupyter_jit.capture.numbers import floats, reasons
from jupyter_jit.capture.numbers.conditions import (
    division_overflows,
    fits_a_float,
    forbid,
    known,
    require,
)
from jupyter_jit.capture.numbers.model import Emitter
from jupyter_jit.ir import F64, Value, const

Rule = Callable[[Emitter, Value, Value], Value]


def checked(emit: Emitter, name: str, a: Value, b: Value) -> Value:
    """The operation `name`, with a check that it does not wrap."""
    forbid(emit, emit.op(f"{name}_overflows", a, b), reasons.OVERFLOW)
    return emit.op(name, a, b)


def negate(emit: Emitter, a: Value) -> Value:
    return checked(emit, "sub", const(0), a)


def absolute(emit: Emitter, a: Value) -> Value:
    forbid(emit, emit.op("sub_overflows", 0, a), reasons.OVERFLOW)
    return emit.op("abs", a)


def _divide(emit: Emitter, a: Value, b: Value) -> Value:
    require(emit, emit.op("ne", b, 0), reasons.ZERO_DIVISION)
    # Python rounds the exact quotient once, as a float division does if its operands are exact.
    for operand in (a, b):
        number = known(operand)
        if number is None or float(number) != number:
            require(emit, fits_a_float(emit, operand), reasons.LONG_INTEGER)
    return emit.op("div", emit.cast(a, F64), emit.cast(b, F64))


def _floor_divide(emit: Emitter, a: Value, b: Value) -> Value:
    require(emit, emit.op("ne", b, 0), reasons.ZERO_DIVISION)
    forbid(emit, division_overflows(emit, a, b), reasons.OVERFLOW)
    return emit.op("floordiv", a, b)


def _modulo(emit: Emitter, a: Value, b: Value) -> Value:
    require(emit, emit.op("ne", b, 0), reasons.ZERO_DIVISION)
    return emit.op("mod", a, b)


def _power(emit: Emitter, a: Value, b: Value) -> Value:
    base, exponent = known(a), known(b)
    if exponent is not None and exponent < 0:
        return floats.OPERATORS["**"](emit, emit.cast(a, F64), emit.cast(b, F64))
    if exponent is not None and exponent <= 4:
        result: Value = const(1)
        for _ in range(int(exponent)):
            result = checked(emit, "mul", result, a)
        return result
    require(emit, emit.op("le", 0, b), reasons.NEGATIVE_EXPONENT)
    if base == -1:
        return emit.op("select", emit.op("eq", emit.op("and", b, 1), 0), 1, -1)
    if base == 2:
        require(emit, emit.op("lt", b, 63), reasons.OVERFLOW)
        return emit.op("shl", 1, b)
    return checked(emit, "pow", a, b)


def _shift_left(emit: Emitter, a: Value, b: Value) -> Value:
    require(emit, emit.op("le", 0, b), reasons.NEGATIVE_SHIFT)
    number, count = known(a), known(b)
    result = emit.op("shl", a, b)
    if count is not None and 0 <= count < 63:
        forbid(emit, emit.op("mul_overflows", a, 1 << int(count)), reasons.OVERFLOW)
    elif number is not None and number > 0:
        require(emit, emit.op("lt", b, 64 - int(number).bit_length()), reasons.OVERFLOW)
    else:
        require(emit, emit.op("eq", emit.op("shr", result, b), a), reasons.OVERFLOW)
    return result


def _shift_right(emit: Emitter, a: Value, b: Value) -> Value:
    require(emit, emit.op("le", 0, b), reasons.NEGATIVE_SHIFT)
    return emit.op("shr", a, b)


OPERATORS: dict[str, Rule] = {
    "+": lambda emit, a, b: checked(emit, "add", a, b),
    "-": lambda emit, a, b: checked(emit, "sub", a, b),
    "*": lambda emit, a, b: checked(emit, "mul", a, b),
    "/": _divide,
    "//": _floor_divide,
    "%": _modulo,
    "**": _power,
    "<<": _shift_left,
    ">>": _shift_right,
    "&": lambda emit, a, b: emit.op("and", a, b),
    "|": lambda emit, a, b: emit.op("or", a, b),
    "^": lambda emit, a, b: emit.op("xor", a, b),
}
