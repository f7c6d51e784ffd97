"""NumPy's operations on complex operands of one class, as `loops` has them for real ones."""

import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jupyter_jit.capture.numbers import complexes, floats, products, reasons
from jupyter_jit.capture.numbers.conditions import (
    all_finite,
    any_of,
    is_infinite,
    is_nan,
    known,
    require,
    require_finite,
)
from jupyter_jit.capture.numbers.model import Emitter, Loop
from jupyter_jit.capture.numbers.products import UNFUSED, Fusion, Parts
from jupyter_jit.ir import Value, const

Rule = Callable[..., Parts | None]

# Below this, NumPy multiplies out a whole power.
_MULTIPLIED_POWERS = 100


def _finite(loop: Loop, parts: Parts) -> Parts:
    """NumPy warns of each step that goes wrong inside a complex operation, so Python redoes it."""
    require_finite(loop.emit, *parts)
    return parts


def _by_parts(combine: Callable[[Emitter, Parts, Parts], Parts]) -> Rule:
    def rule(loop: Loop, a: Parts, b: Parts) -> Parts:
        result = combine(loop.emit, a, b)
        if not loop.emit.whole:
            return _finite(loop, result)
        for part, x, y in zip(result, a, b, strict=True):
            loop.emit.warn_float(part, [x, y], loop.label)
        return result

    return rule


def _fusion(loop: Loop) -> Fusion | None:
    multiply = operator.mul if loop.scalar else np.multiply
    cls: type = loop.type.dtype.type
    return UNFUSED if loop.emit.fast else products.fusion_of(multiply, cls)


def _unfused(loop: Loop) -> bool:
    """Whether NumPy's plain C code rounds each product. Only `multiply` has vector code too."""
    return _fusion(replace(loop, scalar=True)) == UNFUSED


def _multiply(loop: Loop, a: Parts, b: Parts) -> Parts | None:
    fusion = _fusion(loop)
    if fusion is None:
        return None
    if loop.emit.whole:
        # Arrays overflow in everyday use, as in an escape-time fractal, so each step warns.
        first = len(loop.emit.block.ops)
        result = products.multiply(loop.emit, a, b, fusion)
        for step in loop.emit.block.ops[first:]:
            if step.name != "neg":
                loop.emit.warn_float(step.result, step.operands, loop.label)
        return result
    if not loop.scalar:
        # The vector code's spare lanes can overflow, and warn, where the product does not.
        complexes.require_moderate(loop.emit, *a, *b)
    return _finite(loop, products.multiply(loop.emit, a, b, fusion))


def _divide(loop: Loop, a: Parts, b: Parts) -> Parts | None:
    if not _unfused(loop):
        return None
    emit = loop.emit
    numerators, denominator = complexes.smith(emit, a, b)
    scale = emit.op("div", 1.0, denominator)
    result = tuple(emit.op("mul", part, scale) for part in numerators)
    require_finite(emit, denominator, *result)
    return result


def _power(loop: Loop, a: Parts, b: Parts) -> Parts | None:
    emit, (n, imaginary) = loop.emit, map(known, b)
    if not n or n not in range(2, _MULTIPLIED_POWERS) or imaginary != 0 or not _unfused(loop):
        return None
    # In NumPy's very steps, even to a first product with 1, which can change a zero's sign.
    result: Parts | None = None if n <= 3 else (const(1.0, a[0].type), const(0.0, a[0].type))
    square = a
    for bit in range(int(n).bit_length()):
        square = products.multiply(emit, square, square) if bit else square
        if int(n) >> bit & 1:
            result = products.multiply(emit, result, square) if result else square
    assert result
    zero = complexes.is_zero(emit, a)
    return tuple(emit.op("select", zero, 0.0, part) for part in _finite(loop, result))


def _absolute(loop: Loop, a: Parts) -> Parts | None:
    return (complexes.magnitude(loop.emit, a),) if loop.scalar or loop.emit.approximates else None


def _approximate(rule: Rule) -> Rule:
    return lambda loop, a: rule(loop, a) if loop.emit.approximates else None


def _exp(loop: Loop, a: Parts) -> Parts:
    emit = loop.emit
    return _finite(loop, complexes.from_polar(emit, floats.elementary(emit, "exp", a[0]), a[1]))


def _by_addition(real: tuple[str, str], imaginary: tuple[str, str], sign: float = 1.0) -> Rule:
    """Each part is a function of the real part times another of the imaginary part."""

    def rule(loop: Loop, a: Parts) -> Parts:
        emit = loop.emit
        x, y = (
            emit.op("mul", floats.elementary(emit, f, a[0]), floats.elementary(emit, g, a[1]))
            for f, g in (real, imaginary)
        )
        return _finite(loop, (x, emit.op("mul", y, sign)))

    return rule


def _sqrt(loop: Loop, a: Parts) -> Parts:
    emit, (x, y) = loop.emit, a
    total = emit.op("add", emit.op("abs", x), floats.elementary(emit, "hypot", x, y))
    zero, tiny = complexes.is_zero(emit, a), 4 * float(np.finfo(x.scalar.dtype).tiny)
    moderate = emit.all(emit.op("lt", tiny, total), emit.op("finite", total))
    require(emit, emit.op("or", zero, moderate), reasons.DELICATE)
    larger = emit.op("sqrt", emit.op("mul", total, 0.5))
    smaller = emit.op("div", emit.op("abs", y), emit.op("add", larger, larger))
    smaller, left = emit.op("select", zero, 0.0, smaller), emit.op("lt", x, 0.0)
    height = emit.op("copysign", emit.op("select", left, larger, smaller), y)
    return emit.op("select", left, smaller, larger), height


def _reciprocal(loop: Loop, a: Parts) -> Parts | None:
    emit = loop.emit
    numerators, denominator = complexes.smith(emit, (const(1.0, a[0].type),), a)
    require_finite(emit, denominator)
    return _finite(loop, tuple(emit.op("div", part, denominator) for part in numerators))


def _either_part(test: Callable[..., Value]) -> Rule:
    return lambda loop, a: (any_of(loop.emit, *(test(loop.emit, part) for part in a)),)


RULES: dict[str, Rule] = {
    "add": _by_parts(complexes.add),
    "subtract": _by_parts(complexes.subtract),
    "multiply": _multiply,
    "divide": _divide,
    "power": _power,
    "square": lambda loop, a: _multiply(loop, a, a),
    "absolute": _absolute,
    "exp": _approximate(_exp),
    "sin": _approximate(_by_addition(("sin", "cosh"), ("cos", "sinh"))),
    "cos": _approximate(_by_addition(("cos", "cosh"), ("sin", "sinh"), sign=-1.0)),
    "sinh": _approximate(_by_addition(("sinh", "cos"), ("cosh", "sin"))),
    "cosh": _approximate(_by_addition(("cosh", "cos"), ("sinh", "sin"))),
    "sqrt": _approximate(_sqrt),
    "reciprocal": _approximate(_reciprocal),
    "isnan": _either_part(is_nan),
    "isinf": _either_part(is_infinite),
    "isfinite": lambda loop, a: (all_finite(loop.emit, *a),),
    "positive": lambda loop, a: a,
    "negative": lambda loop, a: complexes.negate(loop.emit, a),
    "conjugate": lambda loop, a: complexes.conjugate(loop.emit, a),
}
