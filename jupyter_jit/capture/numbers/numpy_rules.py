"""NumPy's functions on numbers, other than the ufuncs."""

from functools import cache

import numpy as np

from jupyter_jit.capture.numbers import casts, members, reasons, ufuncs
from jupyter_jit.capture.numbers.conditions import (
    any_of,
    forbid,
    is_nan,
    require,
    require_no_new_infinity,
)
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.rules import Result, Rule, is_real
from jupyter_jit.ir import F64, Value, kinds

# The largest power of ten that is both an i64 and exactly a float.
_MOST_DIGITS = 18


def power_of_ten(emit: Emitter, digits: Num) -> Value | None:
    """Returns `10.0 ** digits` for a count of decimal places, which may not be negative."""
    if not digits.type.is_integer or not 0 <= (digits.constant or 0) <= _MOST_DIGITS:
        return None
    count = casts.cast(emit, digits, int).value
    require(emit, emit.op("below", count, _MOST_DIGITS + 1), reasons.DELICATE)
    return emit.cast(emit.op("pow", 10, count), F64)


def around(emit: Emitter, a: Num, digits: Num | None = None) -> Num | None:
    """`np.round`, which scales, rounds and scales back, without Python's care for the decimal."""
    if a.type.kind in "bc" or a.cls is np.float16:
        return None
    scale = power_of_ten(emit, digits or Num.of(0))
    if scale is None:
        return None
    cls = a.type.dtype.type
    if a.type.is_integer:
        return Num(cls, a.parts)
    if digits is None or digits.constant == 0:
        return Num(cls, (emit.op("rint", a.value),))
    scale = emit.cast(scale, a.type)
    scaled = emit.op("mul", a.value, scale)
    require_no_new_infinity(emit, scaled, a.value, reason=reasons.DELICATE)
    return Num(cls, (emit.op("div", emit.op("rint", scaled), scale),))


def _angle(emit: Emitter, z: Num) -> Result:
    if z.type.kind != "c":
        return None
    part = z.type.part.dtype.type
    results = ufuncs.apply(emit, np.arctan2, [Num(part, (x,)) for x in reversed(z.parts)])
    return results[0] if results else None


@cache
def _clip_keeps_zeros(cls: type) -> bool:
    """Whether a zero keeps its sign at a bound that is the other zero. Older NumPys differ."""
    return bool(np.signbit(np.clip(cls(-0.0), 0, 1)) and not np.signbit(np.clip(cls(0), -1, -0.0)))


def _clip(emit: Emitter, a: Num, *bounds: Num) -> Result:
    # The first argument becomes an array, so only the bounds can be weak.
    a = Num(a.type.dtype.type, a.parts)
    cls: type = np.result_type(a.cls, *(bound.cls(0) for bound in bounds)).type
    kind = kinds.NUMBERS[cls].kind
    if cls in (np.bool_, np.float16) or (kind == "f" and not _clip_keeps_zeros(cls)):
        return None
    if kind == "f" and a.type.is_integer and any(bound.cls is int for bound in bounds):
        # NumPy drops an int bound that the first argument's type cannot pass, whatever the other.
        return None
    x, low, high = (casts.cast(emit, n, cls).value for n in (a, *bounds))
    if kind != "f":
        return Num(cls, (emit.op("min", emit.op("max", x, low), high),))
    forbid(emit, any_of(emit, is_nan(emit, low), is_nan(emit, high)), reasons.NOT_FINITE)
    x = emit.op("select", emit.op("lt", x, low), low, x)
    return Num(cls, (emit.op("select", emit.op("lt", high, x), high, x),))


def _constructor(cls: type) -> Rule:
    return Rule(
        lambda emit, a: casts.cast(emit, a, cls),
        accepts=lambda a: casts.can_cast(a, kinds.NUMBERS[cls]),
    )


RULES: dict[object, Rule] = {
    **{cls: _constructor(cls) for cls in kinds.NUMBERS if issubclass(cls, np.generic)},
    np.real: Rule(lambda emit, a: members.attribute(emit, a, "real")),
    np.imag: Rule(lambda emit, a: members.attribute(emit, a, "imag")),
    np.angle: Rule(_angle),
    np.clip: Rule(_clip, (3,), is_real),
    np.round: Rule(around, (1, 2), is_real),
    np.around: Rule(around, (1, 2), is_real),
}
