"""Python's built-in functions on numbers."""

import numpy as np

from jupyter_jit.capture.numbers import casts, complexes, floats, integers, numpy_rules, reasons
from jupyter_jit.capture.numbers.conditions import require
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.operators import binary, numpy_operator
from jupyter_jit.capture.numbers.rules import Result, Rule, is_real, python_number
from jupyter_jit.ir import F64, I64, Value


def _abs(emit: Emitter, a: Num) -> Result:
    if a.is_numpy:
        results = numpy_operator(emit, np.absolute, a)
        return results[0] if results else None
    if a.cls is complex:
        return python_number(complexes.magnitude(emit, a.parts))
    if a.cls is float:
        return python_number(emit.op("abs", a.value))
    return python_number(integers.absolute(emit, emit.cast(a.value, I64)))


def _divmod(emit: Emitter, a: Num, b: Num) -> Result:
    if a.is_numpy or b.is_numpy:
        return numpy_operator(emit, np.divmod, a, b)
    quotient, rest = binary(emit, "//", a, b), binary(emit, "%", a, b)
    assert quotient
    assert rest
    return quotient, rest


def _complex(emit: Emitter, real: Num, imag: Num | None = None) -> Result:
    if imag is None:
        return casts.cast(emit, real, complex)
    if not (is_real(real) and is_real(imag)):
        return None
    return python_number(*(casts.cast(emit, part, float).value for part in (real, imag)))


def _round(emit: Emitter, a: Num, digits: Num | None = None) -> Result:
    if a.cls is np.bool_:
        return None
    if digits is None:
        if a.type.is_float:
            a = python_number(emit.op("rint", emit.cast(a.value, F64)))
        return casts.cast(emit, a, int)
    if a.is_numpy:
        return numpy_rules.around(emit, a, digits)
    scale = numpy_rules.power_of_ten(emit, digits)
    if scale is None:
        return None
    if a.cls is float:
        return python_number(_round_to_digits(emit, a.value, scale))
    return casts.cast(emit, a, int)


def _round_to_digits(emit: Emitter, x: Value, scale: Value) -> Value:
    """Python rounds the exact value of `x`, and returns the float nearest to that decimal."""
    scaled = emit.op("mul", x, scale)
    require(emit, emit.op("lt", emit.op("abs", scaled), 2.0**51), reasons.DELICATE)
    # The product's own rounding matters only if it landed on a half. Its error tells from where.
    error = floats.libm(emit, "fma", x, scale, emit.op("neg", scaled))
    below = emit.op("floor", scaled)
    on_half = emit.op("eq", emit.op("add", below, 0.5), scaled)
    false_tie = emit.all(on_half, emit.op("ne", error, 0.0))
    nearer = emit.op("select", emit.op("lt", error, 0.0), below, emit.op("ceil", scaled))
    return emit.op("div", emit.op("select", false_tie, nearer, emit.op("rint", scaled)), scale)


RULES: dict[object, Rule] = {
    abs: Rule(_abs),
    bool: Rule(lambda emit, a: casts.cast(emit, a, bool)),
    complex: Rule(_complex, (1, 2)),
    divmod: Rule(_divmod, (2,), is_real),
    float: Rule(lambda emit, a: casts.cast(emit, a, float), accepts=is_real),
    int: Rule(lambda emit, a: casts.cast(emit, a, int), accepts=is_real),
    pow: Rule(lambda emit, a, b: binary(emit, "**", a, b), (2,)),
    round: Rule(_round, (1, 2), is_real),
}
