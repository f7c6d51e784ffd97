"""Carried values that are worked out in pieces, by lanes or by threads. See `analysis.plan`."""

from collections.abc import Sequence
from typing import Any

from jupyter_jit.backends.cpu import scalars
from jupyter_jit.backends.cpu.writer import NO, Reg, Writer
from jupyter_jit.ir import I64, Op, Scalar, Value

_IDENTITIES = {"add": 0, "mul": 1, "xor": 0, "stamp": -(2**63)}


def kinds(loop: Op) -> Sequence[tuple[Any, ...]]:
    carried: Sequence[tuple[Any, ...]] = loop.attrs["plan"]["carried"]
    return carried


def may_overflow(loop: Op, kind: str, carried: Value) -> bool:
    """Whether this may be an integer sum whose overflow the loop looks for."""
    tests = (op.name in ("add_overflows", "sub_overflows") for op in loop.walk())
    return kind == "add" and carried.type == I64 and any(tests)


def starts(loop: Op, current: Sequence[Reg]) -> list[Reg]:
    """Returns what a piece starts from. Where twice is as good as once, it is the value so far."""
    return [
        value.like(-0.0 if kind == "add" and carried.scalar.is_float else _IDENTITIES[kind])
        if kind in _IDENTITIES
        else value
        for (kind, *_), carried, value in zip(kinds(loop), loop.carried, current, strict=True)
    ]


def combine(
    w: Writer, loop: Op, earlier: Sequence[Reg], later: Sequence[Reg], *, checked: bool = True
) -> tuple[list[Reg], Reg]:
    """Returns the carried values after two pieces, and whether an integer sum has overflowed."""
    combined, overflowed = [], NO
    for (kind, *rest), carried, a, b in zip(kinds(loop), loop.carried, earlier, later, strict=True):
        if kind == "last":
            stamp = rest[0]
            newer = None if stamp is None else w.op("icmp sgt", later[stamp], earlier[stamp])
            combined.append(b if newer is None else w.select(newer, b, a))
            continue
        combined.append(_combine(w, kind, carried.scalar, a, b))
        if checked and may_overflow(loop, kind, carried):
            overflowed = w.op("or", overflowed, scalars.overflows(w, "sadd", a, b))
    for (kind, *rest), a, b in zip(kinds(loop), earlier, later, strict=True):
        if kind == "add" and rest:
            combined[rest[0]] = w.op("fadd", combined[rest[0]], scalars.residue(w, a, b))
    return combined, overflowed


def _combine(w: Writer, kind: str, scalar: Scalar, a: Reg, b: Reg) -> Reg:
    if kind not in ("min", "max", "stamp"):
        return w.op("f" * scalar.is_float + kind, a, b)
    less = "fcmp olt" if scalar.is_float else "icmp slt" if scalar.kind == "i" else "icmp ult"
    return w.select(w.op(less, b, a) if kind == "min" else w.op(less, a, b), b, a)
