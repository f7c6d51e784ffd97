"""Python's operators on complex numbers."""

import math
import operator
from collections.abc import Callable
from functools import cache

from jupyter_jit.capture.numbers import casts, complexes, products, reasons
from jupyter_jit.capture.numbers.conditions import any_of, require, require_finite
from jupyter_jit.capture.numbers.floats import libm
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.products import SAMPLES, UNFUSED, Fusion, Parts
from jupyter_jit.ir import FALSE, I64, TRUE, Const, Value

_ONE = Num.of(1 + 0j).parts
_LARGEST_MULTIPLIED_POWER = 100

# Python 3.14 took both of these from C99: a real operand gains no imaginary zero, and a product of
# an infinity is an infinity even where the formula gives only NaNs.
KEEPS_REALS = not math.isnan((complex(math.inf, 1.0) * 2.0).imag)
_RECOVERS_INFINITIES = math.isinf((complex(math.inf, math.nan) * complex(1.0, 1.0)).real)


def _operands(emit: Emitter, *numbers: Num) -> list[Parts]:
    real = float if KEEPS_REALS else complex
    return [casts.cast(emit, n, complex if n.cls is complex else real).parts for n in numbers]


def _fusion(emit: Emitter) -> Fusion | None:
    return UNFUSED if emit.fast else products.fusion_of(operator.mul, complex)


def _multiply(emit: Emitter, left: Num, right: Num) -> Parts | None:
    fusion = _fusion(emit)
    if fusion is None:
        return None
    a, b = _operands(emit, left, right)
    if len(a) != len(b):
        return tuple(emit.op("mul", x, y) for x in a for y in b)
    result = products.multiply(emit, a, b, fusion)
    if _RECOVERS_INFINITIES:
        require(emit, any_of(emit, *(emit.op("eq", x, x) for x in result)), reasons.NOT_FINITE)
    return result


def _divide(emit: Emitter, left: Num, right: Num) -> Parts | None:
    # By a real number, every product in Smith's method is a zero, so fusing changes nothing.
    if right.cls is complex and _fusion(emit) != UNFUSED:
        return None
    a, b = _operands(emit, left, right)
    require(emit, casts.truth(emit, right), reasons.ZERO_DIVISION)
    if len(b) == 1:
        return tuple(emit.op("div", part, b[0]) for part in a)
    real, imag = _quotient(emit, a, b)
    if _RECOVERS_INFINITIES:
        require(emit, emit.op("eq", real, real), reasons.NOT_FINITE)
    return real, imag


def _quotient(emit: Emitter, a: Parts, b: Parts) -> Parts:
    numerators, denominator = complexes.smith(emit, a, b)
    return tuple(emit.op("div", part, denominator) for part in numerators)


def _select(emit: Emitter, condition: Value, a: Parts, b: Parts) -> Parts:
    return tuple(emit.op("select", condition, x, y) for x, y in zip(a, b, strict=True))


def _power(emit: Emitter, base: Num, exponent: Num) -> Parts | None:
    fusion = _fusion(emit)
    if fusion is None or (fusion != UNFUSED and not _is_plain_square(exponent)):
        return None
    a, b = (casts.cast(emit, n, complex).parts for n in (base, exponent))
    whole = emit.all(
        emit.op("eq", b[1], 0.0),
        emit.op("eq", emit.op("floor", b[0]), b[0]),
        emit.op("le", emit.op("abs", b[0]), _LARGEST_MULTIPLIED_POWER),
    )
    if whole == FALSE:
        result = _polar_power(emit, a, b)
    else:
        result = _whole_power(emit, a, emit.cast(b[0], I64), fusion)
        if whole != TRUE:
            result = _select(emit, whole, result, _polar_power(emit, a, b))
    require_finite(emit, *result)
    return result


def _is_plain_square(exponent: Num) -> bool:
    return bool(exponent.constant == 2) and all(z**2 == z * z for z in SAMPLES)


def _whole_power(emit: Emitter, a: Parts, n: Value, fusion: Fusion) -> Parts:
    size = emit.op("abs", n)
    largest = size.value if isinstance(size, Const) else _LARGEST_MULTIPLIED_POWER
    result = _ONE
    for bit in range(largest.bit_length()):
        a = products.multiply(emit, a, a, fusion) if bit else a
        used = emit.op("ne", emit.op("and", size, 1 << bit), 0)
        if used != FALSE:
            # Python starts from one, and that product can change the sign of a zero.
            skip = emit.fast and result is _ONE
            product = a if skip else products.multiply(emit, result, a, fusion)
            result = _select(emit, used, product, result)
    negative = emit.op("lt", n, 0)
    if negative == FALSE:
        return result
    return _select(emit, negative, _quotient(emit, _ONE, result), result)


@cache
def _divides_by_growth() -> bool:
    """Whether a power is divided by `exp(t)`. Later Pythons multiply it by `exp(-t)`."""
    return all(1j ** (z.imag * 1j) == 1 / math.exp(math.pi / 2 * z.imag) for z in SAMPLES)


def _polar_power(emit: Emitter, a: Parts, b: Parts) -> Parts:
    radius = libm(emit, "hypot", *a)
    # Python's zero to a positive power is 0j, whatever the signs of its parts.
    angle = emit.op("select", emit.op("eq", radius, 0.0), 0.0, libm(emit, "atan2", a[1], a[0]))
    length, phase = libm(emit, "pow", radius, b[0]), emit.op("mul", angle, b[0])
    is_real = emit.op("eq", b[1], 0.0)
    if is_real == TRUE:
        return complexes.from_polar(emit, length, phase)
    growth = emit.op("mul", angle, b[1])
    if _divides_by_growth():
        length = emit.op("div", length, libm(emit, "exp", growth))
    else:
        length = emit.op("mul", length, libm(emit, "exp", emit.op("neg", growth)))
    turned = emit.op("add", phase, emit.op("mul", b[1], libm(emit, "log", radius)))
    return complexes.from_polar(emit, length, emit.op("select", is_real, phase, turned))


OPERATORS: dict[str, Callable[[Emitter, Num, Num], Parts | None]] = {
    "+": lambda emit, a, b: complexes.add(emit, *_operands(emit, a, b)),
    "-": lambda emit, a, b: complexes.subtract(emit, *_operands(emit, a, b)),
    "*": _multiply,
    "/": _divide,
    "**": _power,
}
