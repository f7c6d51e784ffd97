"""The `cmath` module. Its tables of special values for infinity and NaN are left to Python."""

import cmath
from collections.abc import Callable

from jupyter_jit.capture.numbers import casts, complexes, reasons
from jupyter_jit.capture.numbers.conditions import (
    all_finite,
    any_of,
    is_infinite,
    is_nan,
    require,
    require_finite,
)
from jupyter_jit.capture.numbers.floats import libm
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.rules import Result, Rule, is_real, python_number
from jupyter_jit.ir import Value


def _on_complex(build: Callable[[Emitter, Value, Value], Result]) -> Rule:
    return Rule(lambda emit, a: build(emit, *casts.cast(emit, a, complex).parts))


def _either_part(test: Callable[[Emitter, Value], Value]) -> Rule:
    return _on_complex(lambda emit, x, y: python_number(any_of(emit, test(emit, x), test(emit, y))))


def _exp(emit: Emitter, x: Value, y: Value) -> Num:
    require_finite(emit, x, y)
    # Close to overflow, Python takes the exponential in two steps.
    require(emit, emit.op("lt", x, 708.0), reasons.DELICATE)
    return python_number(*complexes.from_polar(emit, libm(emit, "exp", x), y))


def _rect(emit: Emitter, *args: Num) -> Num:
    length, angle = (casts.cast(emit, arg, float).value for arg in args)
    require_finite(emit, length, angle)
    return python_number(*complexes.from_polar(emit, length, angle))


def _phase(emit: Emitter, x: Value, y: Value) -> Num:
    angle = libm(emit, "atan2", y, x)
    # Some Pythons raise OverflowError when the angle underflows.
    require(emit, any_of(emit, emit.op("ne", angle, 0.0), emit.op("eq", y, 0.0)), reasons.DELICATE)
    return python_number(angle)


def _polar(emit: Emitter, x: Value, y: Value) -> Result:
    return python_number(complexes.magnitude(emit, (x, y))), _phase(emit, x, y)


def _sqrt(emit: Emitter, x: Value, y: Value) -> Num:
    require_finite(emit, x, y)
    # Python works on eighths so that nothing overflows, and scales tiny numbers up instead.
    across, up = (emit.op("mul", emit.op("abs", part), 0.125) for part in (x, y))
    total = emit.op("add", across, libm(emit, "hypot", across, up))
    zero = complexes.is_zero(emit, (x, y))
    require(emit, emit.op("or", zero, emit.op("lt", 1e-300, total)), reasons.DELICATE)
    large = emit.op("mul", 2.0, emit.op("sqrt", total))
    small = emit.op("div", emit.op("abs", y), emit.op("mul", 2.0, large))
    small = emit.op("select", zero, 0.0, small)
    left = emit.op("lt", x, 0.0)
    real, imag = emit.op("select", left, small, large), emit.op("select", left, large, small)
    return python_number(real, emit.op("copysign", imag, y))


RULES: dict[object, Rule] = {
    cmath.exp: _on_complex(_exp),
    cmath.isfinite: _on_complex(lambda emit, x, y: python_number(all_finite(emit, x, y))),
    cmath.isinf: _either_part(is_infinite),
    cmath.isnan: _either_part(is_nan),
    cmath.phase: _on_complex(_phase),
    cmath.polar: _on_complex(_polar),
    cmath.rect: Rule(_rect, (2,), is_real),
    cmath.sqrt: _on_complex(_sqrt),
}
