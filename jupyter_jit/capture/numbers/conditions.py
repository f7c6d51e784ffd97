"""Small tests on values, from which the rules build their checks."""

import math
from functools import reduce

from jupyter_jit.capture.numbers import reasons
from jupyter_jit.capture.numbers.model import Emitter
from jupyter_jit.ir import FALSE, TRUE, Const, Value
from jupyter_jit.report import Reason


def known(value: Value) -> int | float | None:
    """Returns a constant's number, or None for any other value."""
    return value.value if isinstance(value, Const) else None


def require(emit: Emitter, holds: Value, reason: Reason) -> None:
    if holds != TRUE:
        emit.check(holds, reason)


def forbid(emit: Emitter, happens: Value, reason: Reason) -> None:
    require(emit, emit.op("not", happens), reason)


def require_finite(emit: Emitter, *values: Value) -> None:
    require(emit, all_finite(emit, *values), reasons.NOT_FINITE)


def require_no_new_infinity(emit: Emitter, result: Value, *inputs: Value, reason: Reason) -> None:
    """Checks that the result is finite, unless an infinity or NaN is only passing through."""
    passing = emit.op("not", all_finite(emit, *inputs))
    require(emit, emit.op("or", emit.op("finite", result), passing), reason)


def warn(emit: Emitter, happened: Value, problem: str, operation: str) -> None:
    if happened != FALSE:
        emit.warn(happened, f"{problem} encountered in {operation}")


def any_of(emit: Emitter, *conditions: Value) -> Value:
    return reduce(lambda a, b: emit.op("or", a, b), conditions)


def all_finite(emit: Emitter, *values: Value) -> Value:
    return emit.all(*(emit.op("finite", value) for value in values))


def is_nan(emit: Emitter, x: Value) -> Value:
    return emit.op("ne", x, x)


def is_infinite(emit: Emitter, x: Value) -> Value:
    return emit.op("eq", emit.op("abs", x), math.inf)


def fits_a_float(emit: Emitter, n: Value) -> Value:
    """Whether an i64 is small enough for an f64 to hold it and its neighbours exactly."""
    return emit.op("within", n, -(2**53), 2**53 + 1)


def division_overflows(emit: Emitter, a: Value, b: Value) -> Value:
    """Whether this is the one integer quotient that does not fit: the lowest integer over -1."""
    if a.scalar.kind == "u" or known(b) not in (None, -1) or known(a) not in (None, lowest(a)):
        return FALSE
    return emit.all(emit.op("eq", a, lowest(a)), emit.op("eq", b, -1))


def lowest(n: Value) -> int:
    return n.scalar.limits[0]
