"""Carried values that are worked out in pieces, by lanes or by threads. See `analysis.plan`."""

from collections.abc import Sequence
from typing import Any

from jupyter_jit.backends.cpu import scalars, warnings
from jupyter_jit.backends.cpu.lowering import Lowering
from jupyter_jit.backends.cpu.writer import NO, Reg, Writer
from jupyter_jit.ir import Op, Scalar

_IDENTITIES = {"add": 0, "mul": 1, "xor": 0, "stamp": -(2**63)}


def kinds(loop: Op) -> Sequence[tuple[Any, ...]]:
    carried: Sequence[tuple[Any, ...]] = loop.attrs["plan"]["carried"]
    return carried


def watched(loop: Op) -> Sequence[int]:
    positions: Sequence[int] = loop.attrs["plan"]["watched"]
    return positions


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
    for position in watched(loop) if checked else ():
        overflows = scalars.overflows(w, "sadd", earlier[position], later[position])
        overflowed = w.op("or", overflowed, overflows)
    for (kind, *rest), a, b in zip(kinds(loop), earlier, later, strict=True):
        if kind == "add" and rest:
            combined[rest[0]] = w.op("fadd", combined[rest[0]], scalars.residue(w, a, b))
    return combined, overflowed


def warn(out: Lowering, loop: Op, totals: Sequence[Reg], *pieces: Sequence[Reg]) -> None:
    """Warns as a sum's additions do, if combining pieces has made it NaN or infinite."""
    w = out.w
    for position, warning in _warnings(loop).items():
        total = totals[position]
        with w.when(scalars.not_finite(w, total), rarely=True):
            invalid = w.op("fcmp uno", total, 0)
            overflowed = w.not_(invalid)
            for piece in (each[position] for each in pieces):
                invalid = w.op("and", invalid, w.not_(w.any_lane(w.op("fcmp uno", piece, 0))))
                overflowed = w.op(
                    "and", overflowed, w.not_(w.any_lane(scalars.not_finite(w, piece)))
                )
            warnings.set_flags(w, out.flag(warning), invalid, NO, overflowed)


def _warnings(loop: Op) -> dict[int, Op]:
    """Finds the `warn_float` of each float sum, following it into the loops that carry it on."""
    positions = {v: n for n, v in enumerate(loop.carried) if kinds(loop)[n][0] == "add"}
    found: dict[int, Op] = {}
    for op in loop.body.walk():
        if op.is_loop:
            pairs = zip(op.initial, op.carried, strict=True)
            positions |= {inner: positions[outer] for outer, inner in pairs if outer in positions}
        elif op.name == "warn_float":
            found |= {positions[value]: op for value in op.operands[1:] if value in positions}
    return found


def _combine(w: Writer, kind: str, scalar: Scalar, a: Reg, b: Reg) -> Reg:
    if kind not in ("min", "max", "stamp"):
        return w.op("f" * scalar.is_float + kind, a, b)
    less = "fcmp olt" if scalar.is_float else "icmp slt" if scalar.kind == "i" else "icmp ult"
    return w.select(w.op(less, b, a) if kind == "min" else w.op(less, a, b), b, a)
