"""What each scalar operation computes, on Python numbers. The evaluator and folding share it."""

import ctypes
import ctypes.util
import importlib
import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from jupyter_jit.ir.types import F32, I64, Scalar

Rule = Callable[..., Any]


def fit(value: Any, type: Scalar) -> Any:
    """Wraps or rounds an exact result into a type."""
    if type.kind == "b":
        return bool(value)
    if type.is_integer:
        low = type.limits[0]
        return (value - low) % (1 << type.bits) + low
    if type.bits == 64:
        return float(value)
    with np.errstate(all="ignore"):
        return float(type.dtype.type(value))


def _cast(value: Any, source: Scalar, target: Scalar) -> Any:
    if source.is_float and target.is_integer:
        low, high = target.limits
        return 0 if math.isnan(value) else int(max(low, min(high, value)))
    # Through NumPy's integer, since going through a double would round twice.
    return source.dtype.type(value) if source.is_integer and target.is_float else value


def _ieee(function: Callable[..., Any]) -> Rule:
    def rule(type: Scalar, *operands: float) -> float:
        with np.errstate(all="ignore"):
            return float(function(*operands))

    return rule


def _exact(function: Callable[..., Any]) -> Rule:
    return lambda type, *operands: function(*operands)


def _overflows(function: Callable[[int, int], int]) -> Rule:
    return lambda type, a, b: fit(function(a, b), type) != function(a, b)


def _pow_overflows(type: Scalar, base: int, exponent: int) -> bool:
    exponent %= 1 << type.bits
    return abs(base) > 1 and (exponent > 64 or fit(base**exponent, type) != base**exponent)


def _residue(type: Scalar, a: float, b: float) -> float:
    total = fit(a + b, type)
    share = fit(total - a, type)
    return float(fit(a - fit(total - share, type), type) + fit(b - share, type))


def _fma(type: Scalar, a: float, b: float, c: float) -> float:
    return float(c_function("fma", type, 3)(a, b, c))


# Each rule takes the first operand's type, then the operands.
RULES: dict[str, Rule] = {
    **{
        name: _exact(getattr(operator, name))
        for name in ("add", "sub", "mul", "neg", "abs", "xor", "eq", "ne", "lt", "le")
    },
    **{name: _ieee(getattr(np, name)) for name in ("sqrt", "floor", "ceil", "trunc", "rint")},
    "div": _ieee(np.divide),
    "fma": _fma,
    "residue": _residue,
    "copysign": _exact(math.copysign),
    "floordiv": lambda type, a, b: a // b if b else 0,
    "mod": lambda type, a, b: a % b if b else 0,
    "min": _exact(min),
    "max": _exact(max),
    "shl": lambda type, a, b: a << b if 0 <= b < type.bits else 0,
    "shr": lambda type, a, b: a >> (b if 0 <= b < type.bits else type.bits),
    "pow": lambda type, a, b: pow(a, b % (1 << type.bits), 1 << type.bits),
    "mul_mod": lambda type, a, b, m: a * b % (m or 1),
    "pow_mod": lambda type, a, b, m: pow(a, b, m or 1),
    "add_overflows": _overflows(operator.add),
    "sub_overflows": _overflows(operator.sub),
    "mul_overflows": _overflows(operator.mul),
    "pow_overflows": _pow_overflows,
    "and": _exact(operator.and_),
    "or": _exact(operator.or_),
    "not": lambda type, a: not a if type.kind == "b" else ~a,
    "finite": _exact(math.isfinite),
    "select": lambda type, condition, a, b: a if condition else b,
    "wrap": lambda type, i, n: fit(i + n, I64) if i < 0 else i,
    "below": lambda type, i, n: 0 <= i < n,
    "within": lambda type, i, lo, hi: lo <= i < hi,
}

COMPUTABLE = frozenset({*RULES, "cast", "libm", "elementary", "ufunc"})


def compute(
    name: str, attrs: dict[str, Any], source: Scalar, operands: Sequence[Any], types: Sequence[Any]
) -> list[Any]:
    """Returns the results of a scalar operation whose first operand has the type `source`."""
    if name == "ufunc":
        return _apply_ufunc(attrs["name"], attrs["loop"], operands)
    if name in ("libm", "elementary"):
        result = c_function(attrs["name"], source, len(operands))(*operands)
    elif name == "cast":
        result = _cast(operands[0], source, types[0])
    else:
        result = RULES[name](source, *operands)
    return [fit(result, types[0]) if isinstance(types[0], Scalar) else result]


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library("m") or "ucrtbase")


@cache
def c_function(name: str, type: Scalar, arity: int) -> Any:
    """Returns the C library's function, the very one that CPython and NumPy call."""
    c_type, suffix = (ctypes.c_float, "f") if type == F32 else (ctypes.c_double, "")
    return ctypes.PYFUNCTYPE(c_type, *[c_type] * arity)((name + suffix, _c_library()))


def find_ufunc(name: str) -> np.ufunc:
    """Returns the ufunc with this qualified name, such as "numpy.exp"."""
    module, _, attribute = name.rpartition(".")
    ufunc: np.ufunc = getattr(importlib.import_module(module), attribute)
    return ufunc


def _apply_ufunc(name: str, loop: str, operands: Sequence[Any]) -> list[Any]:
    parts = iter(operands)
    inputs = [
        np.dtype(letter).type(complex(next(parts), next(parts)) if letter in "FD" else next(parts))
        for letter in loop.partition("->")[0]
    ]
    with np.errstate(all="ignore"):
        outputs = find_ufunc(name)(*inputs, signature=loop)
    results: list[Any] = []
    for output in outputs if isinstance(outputs, tuple) else (outputs,):
        value = output.item()
        results += (value.real, value.imag) if isinstance(value, complex) else (value,)
    return results


def float_flags(result: float, inputs: Sequence[float]) -> int:
    """Returns the flags that `warn_float` sets."""
    if math.isnan(result):
        return 0 if any(map(math.isnan, inputs)) else 1
    if math.isinf(result) and all(map(math.isfinite, inputs)):
        return 2 if 0 in inputs else 4
    return 0
