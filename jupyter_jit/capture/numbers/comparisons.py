"""Comparisons between numbers of any two classes."""

import numpy as np

from jupyter_jit.capture.numbers import casts, floats, reasons
from jupyter_jit.capture.numbers.conditions import (
    any_of,
    fits_a_float,
    known,
    require,
    require_finite,
)
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.products import Parts
from jupyter_jit.ir import F64, FALSE, I64, TRUE, Const, Scalar, Value
from jupyter_jit.ir.types import U64

# The operation for each symbol, and whether it takes the operands the other way round.
SYMBOLS = {
    "==": ("eq", False),
    "!=": ("ne", False),
    "<": ("lt", False),
    "<=": ("le", False),
    ">": ("lt", True),
    ">=": ("le", True),
}


def in_python(emit: Emitter, symbol: str, a: Num, b: Num) -> Num | None:
    """Python compares exact values, whatever their classes."""
    name, swapped = SYMBOLS[symbol]
    a, b = (b, a) if swapped else (a, b)
    kinds = {a.type.kind, b.type.kind}
    if "c" in kinds and name not in ("eq", "ne"):
        return None
    if kinds <= set("bi"):
        return Num(bool, (_integers(emit, name, a.value, b.value),))
    cls = complex if "c" in kinds else float
    x, y = casts.cast(emit, a, cls).parts, casts.cast(emit, b, cls).parts
    for integer, other in ((a, y[0]), (b, x[0])):
        if integer.cls is int:
            _require_no_false_tie(emit, integer.value, other)
    return Num(bool, (_inexact(emit, name, x, y),))


def in_numpy(emit: Emitter, symbol: str, a: Num, b: Num, cls: type) -> Num:
    """NumPy compares integers exactly, and anything else after converting both to `cls`."""
    name, swapped = SYMBOLS[symbol]
    a, b = (b, a) if swapped else (a, b)
    if {a.type.kind, b.type.kind} <= set("biu"):
        return Num(np.bool_, (_integers(emit, name, a.value, b.value),))
    x, y = ([floats.widen(emit, p) for p in casts.cast(emit, n, cls).parts] for n in (a, b))
    return Num(np.bool_, (_inexact(emit, name, tuple(x), tuple(y)),))


def _require_no_false_tie(emit: Emitter, n: Value, x: Value) -> None:
    """Rounding an int keeps its order against a float, unless it makes the two equal."""
    number, other = known(n), known(x)
    if number is not None and float(number) == number:
        return
    if other is not None and not 2**53 <= abs(other) <= 2**63:
        return
    apart = emit.op("ne", emit.cast(n, F64), x)
    require(emit, emit.op("or", fits_a_float(emit, n), apart), reasons.LONG_INTEGER)


def _holds(type: Scalar, n: Value) -> bool:
    least, most = (n.value, n.value) if isinstance(n, Const) else n.scalar.limits
    return bool(type.limits[0] <= least and most <= type.limits[1])


def _integers(emit: Emitter, name: str, a: Value, b: Value) -> Value:
    for type in (a.scalar, b.scalar, I64):
        if _holds(type, a) and _holds(type, b):
            return emit.op(name, emit.cast(a, type), emit.cast(b, type))
    # No type holds both a uint64 and a negative number, but the negative one is the smaller.
    signed = a if a.scalar.kind == "i" else b
    if_negative = name == "ne" or (name != "eq" and signed is a)
    unsigned = emit.op(name, emit.cast(a, U64), emit.cast(b, U64))
    return emit.op("select", emit.op("lt", signed, 0), TRUE if if_negative else FALSE, unsigned)


def _inexact(emit: Emitter, name: str, a: Parts, b: Parts) -> Value:
    if len(a) == 1:
        return emit.op(name, a[0], b[0])
    if name in ("eq", "ne"):
        parts = [emit.op(name, x, y) for x, y in zip(a, b, strict=True)]
        return emit.all(*parts) if name == "eq" else any_of(emit, *parts)
    # NumPy orders by real and then imaginary part, and is of two minds about NaN.
    require_finite(emit, *a, *b)
    tied = emit.op("eq", a[0], b[0])
    return emit.op("select", tied, emit.op(name, a[1], b[1]), emit.op("lt", a[0], b[0]))
