"""Conversions between classes of number."""

import numpy as np

from jupyter_jit.capture.numbers import reasons
from jupyter_jit.capture.numbers.conditions import any_of, require, require_no_new_infinity
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.ir import BOOL, F64, I64, Const, Scalar, Value, kinds
from jupyter_jit.report import Reason

# NumPy's kinds, each of which can stand for those before it.
_RANK = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def truth(emit: Emitter, a: Num) -> Value:
    """`bool(a)`."""
    return any_of(emit, *(emit.cast(part, BOOL) for part in a.parts))


def index(emit: Emitter, a: Num) -> Value | None:
    """`operator.index(a)`, as an i64."""
    return _integer(emit, a.value, I64, reasons.OVERFLOW) if is_index(a) else None


def is_index(a: Num) -> bool:
    return a.type.is_integer or a.cls is bool


def convert(emit: Emitter, a: Num, cls: type) -> Num | None:
    """An operand's implicit conversion, which never goes down a kind, as from float to int."""
    if _RANK[a.type.kind] > _RANK[kinds.NUMBERS[cls].kind]:
        return None
    return cast(emit, a, cls)


def element(emit: Emitter, a: Num, element: Scalar) -> tuple[Value, ...] | None:
    """Returns the parts that `array[i] = a` stores."""
    if a.type.is_integer and element.kind == "i":
        # NumPy wraps its own integers into unsigned elements, but refuses for signed ones.
        return (_integer(emit, a.value, element, reasons.DOES_NOT_FIT),)
    return cast(emit, a, element.dtype.type).parts if can_cast(a, element) else None


def can_cast(a: Num, target: Scalar) -> bool:
    """False where an imaginary part would be lost, which is an error or a warning."""
    return a.type.kind != "c" or target.kind in "bc"


def cast(emit: Emitter, a: Num, cls: type) -> Num:
    """`cls(a)`, where `can_cast` allows it."""
    target = kinds.NUMBERS[cls]
    if target == a.type:
        return Num(cls, a.parts)
    if target == BOOL:
        return Num(cls, (truth(emit, a),))
    if target.is_integer:
        return Num(cls, (_to_integer(emit, a, cls),))
    # NumPy reads a Python int as a double first, which can round twice.
    parts = [emit.cast(a.value, F64)] if a.cls is int else a.parts
    floats = [_float(emit, part, target.part) for part in parts]
    if target.kind == "c" and len(floats) == 1:
        floats.append(Const(target.part, 0.0))
    return Num(cls, tuple(floats))


def _to_integer(emit: Emitter, a: Num, cls: type) -> Value:
    target = kinds.NUMBERS[cls]
    if a.type.is_float:
        reason = reasons.NO_INTEGER if cls is int else reasons.DOES_NOT_FIT
        return truncate(emit, a.value, target, reason)
    if cls is int:
        return _integer(emit, a.value, target, reasons.OVERFLOW)
    if a.cls is int:
        return _integer(emit, a.value, target, reasons.DOES_NOT_FIT)
    return emit.cast(a.value, target)


def truncate(emit: Emitter, x: Value, target: Scalar, reason: Reason) -> Value:
    """Drops a float's fraction, and checks that the rest fits."""
    x = emit.cast(x, F64)
    low, high = target.limits
    if target == I64:
        fits = emit.op("lt", emit.op("abs", x), high + 1)
    else:
        fits = emit.all(emit.op("lt", low - 1, x), emit.op("lt", x, high + 1))
    require(emit, fits, reason)
    return emit.cast(x, target)


def _integer(emit: Emitter, n: Value, target: Scalar, reason: Reason) -> Value:
    """Converts an integer or bool, and checks that its value is kept."""
    (low, high), (least, most) = target.limits, n.scalar.limits
    if n.type == I64 and high < most:
        require(emit, emit.op("within", n, low, high + 1), reason)
    else:
        bounds = [emit.op("le", low, n)] if least < low else []
        bounds += [emit.op("le", n, high)] if high < most else []
        require(emit, emit.all(*bounds), reason)
    return emit.cast(n, target)


def _float(emit: Emitter, x: Value, target: Scalar) -> Value:
    """Converts a real number, and checks that it does not overflow, of which NumPy warns."""
    result, source = emit.cast(x, target), x.scalar
    if source.is_float and source.bits > target.bits:
        require_no_new_infinity(emit, result, x, reason=reasons.DOES_NOT_FIT)
    elif source.is_integer and source.limits[1] > float(np.finfo(target.dtype).max):
        require(emit, emit.op("finite", result), reasons.DOES_NOT_FIT)
    return result
