"""NumPy's functions on numbers, other than the ufuncs."""

import numpy as np

from jupyter_jit.capture.numbers import casts, members, reasons
from jupyter_jit.capture.numbers.conditions import require, require_no_new_infinity
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.rules import Rule, is_real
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


def _constructor(cls: type) -> Rule:
    return Rule(
        lambda emit, a: casts.cast(emit, a, cls),
        accepts=lambda a: casts.can_cast(a, kinds.NUMBERS[cls]),
    )


RULES: dict[object, Rule] = {
    **{cls: _constructor(cls) for cls in kinds.NUMBERS if issubclass(cls, np.generic)},
    np.real: Rule(lambda emit, a: members.attribute(emit, a, "real")),
    np.imag: Rule(lambda emit, a: members.attribute(emit, a, "imag")),
    np.round: Rule(around, (1, 2), is_real),
    np.around: Rule(around, (1, 2), is_real),
}
