"""The attributes and methods of numbers."""

from collections.abc import Callable, Sequence

import numpy as np

from jupyter_jit.capture.numbers import casts, complexes, ufuncs
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.ir import F64, I64, Const
from jupyter_jit.ir.types import U64

_ITEMS = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def attribute(emit: Emitter, a: Num, name: str) -> Num | None:
    """`a.name`."""
    if name not in ("real", "imag"):
        return None
    if a.type.kind == "c":
        return Num(a.type.part.dtype.type if a.is_numpy else float, (a.parts[name == "imag"],))
    cls = int if a.cls is bool else a.cls
    if name == "real":
        return casts.cast(emit, a, cls)
    return Num(cls, (Const(I64 if cls is int else a.type, 0),))


def method(emit: Emitter, a: Num, name: str, args: Sequence[Num]) -> Num | None:
    """`a.name(*args)`."""
    rule = METHODS.get(name)
    return rule(emit, a) if rule and not args and hasattr(a.cls, name) else None


def _conjugate(emit: Emitter, a: Num) -> Num | None:
    if a.type.kind == "c":
        return Num(a.cls, complexes.conjugate(emit, a.parts))
    return None if a.cls is np.bool_ else attribute(emit, a, "real")


def _is_integer(emit: Emitter, a: Num) -> Num:
    if not a.type.is_float:
        return Num.of(True)
    x = emit.cast(a.value, F64)
    # An infinity leaves NaN, which is not zero.
    return Num(bool, (emit.op("eq", emit.op("sub", x, emit.op("trunc", x)), 0.0),))


def _bit_length(emit: Emitter, a: Num) -> Num:
    bits = emit.cast(emit.op("abs", emit.cast(a.value, I64)), U64)
    for shift in (1, 2, 4, 8, 16, 32):
        bits = emit.op("or", bits, emit.op("shr", bits, shift))
    return _bit_count(emit, Num(np.uint64, (bits,)))


def _bit_count(emit: Emitter, a: Num) -> Num:
    a = a if a.is_numpy else casts.cast(emit, a, np.int64)
    return casts.cast(emit, ufuncs.inner_loop(emit, np.bitwise_count, [a])[0], int)


METHODS: dict[str, Callable[[Emitter, Num], Num | None]] = {
    "conjugate": _conjugate,
    "conj": _conjugate,
    "item": lambda emit, a: casts.cast(emit, a, _ITEMS[a.type.kind]),
    "is_integer": _is_integer,
    "bit_length": _bit_length,
    "bit_count": _bit_count,
}
