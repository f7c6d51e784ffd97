"""Ufuncs on floats as `elementary` operations, for where the last digit need not be NumPy's.

A formula is differentiated as it stands, so each of its cases must have the function's slope too.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from jupyter_jit.capture.numbers import floats
from jupyter_jit.capture.numbers.conditions import is_nan, warn
from jupyter_jit.capture.numbers.floats import elementary
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.ir import F64, Value
from jupyter_jit.ir.elementary import FUNCTIONS

Rule = Callable[..., Value]


def has_rule(function: np.ufunc) -> bool:
    return function.__name__ in _RULES


def apply(emit: Emitter, name: str, operands: Sequence[Num]) -> Num | None:
    """Returns the result, for operands that have the loop's classes, if there is a rule."""
    first = operands[0]
    if not (emit.approximates and first.type.is_float and name in _RULES):
        return None
    result = _RULES[name](emit, *(floats.widen(emit, operand.value) for operand in operands))
    return Num(first.cls, (emit.cast(result, first.type),))


def _named(name: str) -> Rule:
    return lambda emit, *operands: elementary(emit, name, *operands)


def _expit(emit: Emitter, x: Value) -> Value:
    return emit.op("div", 1.0, emit.op("add", 1.0, elementary(emit, "exp", emit.op("neg", x))))


def _log_expit(emit: Emitter, x: Value) -> Value:
    is_negative = emit.op("lt", x, 0.0)
    power = elementary(emit, "exp", emit.op("select", is_negative, x, emit.op("neg", x)))
    return emit.op("sub", emit.op("select", is_negative, x, -0.0), elementary(emit, "log1p", power))


def _times_log(name: str) -> Rule:
    def rule(emit: Emitter, x: Value, y: Value) -> Value:
        vanishes = emit.all(emit.op("eq", x, 0.0), emit.op("eq", y, y))
        product = emit.op("mul", x, elementary(emit, name, y))
        zero = emit.op("select", emit.op("finite", product), emit.op("add", product, 0.0), 0.0)
        return emit.op("select", vanishes, zero, product)

    return rule


def _entropy(emit: Emitter, x: Value) -> Value:
    term = _times_log("log")(emit, emit.op("neg", x), x)
    return emit.op("select", emit.op("lt", x, 0.0), -math.inf, term)


def _ndtr(emit: Emitter, x: Value) -> Value:
    # In double precision, as SciPy does it, since the tail magnifies the argument's rounding.
    scaled = emit.op("mul", emit.cast(x, F64), -math.sqrt(0.5))
    return emit.op("mul", 0.5, elementary(emit, "erfc", scaled))


@cache
def _warns_of_nan(name: str, dtype: np.dtype) -> bool:
    """Whether a loop compares in a way that objects to NaN. That is up to its C compiler."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn"):
        warnings.simplefilter("always")
        getattr(np, name)(np.array([math.nan], dtype), 1)
    return bool(caught)


def _log_of_sum(name: str, exp: str, unit: float) -> Rule:
    def rule(emit: Emitter, a: Value, b: Value) -> Value:
        larger, smaller = (emit.op("select", emit.op("lt", b, a), *x) for x in ((a, b), (b, a)))
        finite = emit.all(emit.op("finite", a), emit.op("finite", b))
        # Equal infinities have no difference.
        are_infinite = emit.all(emit.op("eq", a, b), emit.op("not", finite))
        gap = emit.op("select", are_infinite, 0.0, emit.op("sub", smaller, larger))
        warn(emit, emit.all(emit.op("eq", gap, -math.inf), finite), "overflow", name)
        if _warns_of_nan(name, a.scalar.dtype):
            warn(emit, is_nan(emit, gap), "invalid value", name)
        rest = elementary(emit, "log1p", elementary(emit, exp, gap))
        return emit.op("add", larger, rest if unit == 1 else emit.op("mul", rest, unit))

    return rule


_INVERSES = ("asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh")

_RULES: dict[str, Rule] = {
    **{f"arc{name[1:]}" if name in _INVERSES else name: _named(name) for name in FUNCTIONS},
    "expit": _expit,
    "log_expit": _log_expit,
    "ndtr": _ndtr,
    "entr": _entropy,
    "xlogy": _times_log("log"),
    "xlog1py": _times_log("log1p"),
    "logaddexp": _log_of_sum("logaddexp", "exp", 1),
    "logaddexp2": _log_of_sum("logaddexp2", "exp2", math.log2(math.e)),
}
