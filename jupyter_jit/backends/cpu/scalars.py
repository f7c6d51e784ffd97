"""Scalar operations, on one lane or many. A rule takes the writer, the operation and operands."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from jupyter_jit.backends.cpu import elementary, integers, modular
from jupyter_jit.backends.cpu.elementary.lanes import DOUBLE, Lanes, amend, where
from jupyter_jit.backends.cpu.writer import Reg, Writer, element_of, i64
from jupyter_jit.ir import Const, Op, Scalar

Rule = Callable[..., Reg | list[Reg]]

LANE_BY_LANE = ("libm", "ufunc", "pow", "pow_overflows", "mul_mod", "pow_mod")


def lower(w: Writer, op: Op, operands: Sequence[Reg], *, fast: bool) -> list[Reg]:
    lanes = max(operand.lanes for operand in operands)
    if lanes and op.name in LANE_BY_LANE:
        return _lane_by_lane(w, op, operands)
    operands = [w.splat(operand, lanes) for operand in operands]
    if op.name in _ARITHMETIC and op.operands[0].scalar.is_float:
        return [w.op(f"f{op.name}{' contract' * fast}", *operands)]
    result = RULES[op.name](w, op, *operands)
    return [result] if isinstance(result, Reg) else result


def _lane_by_lane(w: Writer, op: Op, operands: Sequence[Reg]) -> list[Reg]:
    lanes = range(max(operand.lanes for operand in operands))
    each = [lower(w, op, [w.lane(x, n) for x in operands], fast=False) for n in lanes]
    return [w.from_lanes(results) for results in zip(*each, strict=True)]


def _by_positive_constant(op: Op) -> bool:
    return isinstance(op.operands[1], Const) and op.operands[1].value > 0


def _sign(op: Op) -> str:
    return "s" if op.operands[0].scalar.kind == "i" else "u"


def _is_float(op: Op) -> bool:
    return op.operands[0].scalar.is_float


def _compare(w: Writer, op: Op, a: Reg, b: Reg) -> Reg:
    if _is_float(op):
        return w.op(f"fcmp {'une' if op.name == 'ne' else 'o' + op.name}", a, b)
    return w.op(f"icmp {'' if op.name in ('eq', 'ne') else _sign(op)}{op.name}", a, b)


def overflows(w: Writer, operation: str, a: Reg, b: Reg) -> Reg:
    """`operation` is as in LLVM's names: "sadd", "umul"."""
    flags = a._replace(element="i1").type
    name = f"llvm.{operation}.with.overflow.{a.suffix}"
    pair = w.call(f"{{{a.type}, {flags}}}", name, a, b)
    return w.let("i1", f"extractvalue {pair}, 1", a.lanes)


def _overflows(w: Writer, op: Op, a: Reg, b: Reg) -> Reg:
    operation = _sign(op) + op.name[:3]
    if not (a.lanes and operation == "smul" and a.element == "i64"):
        return overflows(w, operation, a, b)
    # No vector instruction has the answer, but an estimate in doubles nearly always rules it out.
    estimate = w.op("fmul", w.convert("sitofp", a, "double"), w.convert("sitofp", b, "double"))
    answer = w.holding(Reg("i1", "zeroinitializer", a.lanes))
    with w.when(w.any_lane(w.op("fcmp oge", w.intrinsic("fabs", estimate), 2.0**62)), rarely=True):
        answer.set(overflows(w, operation, a, b))
    return answer.get()


def _divide(w: Writer, op: Op, a: Reg, b: Reg) -> Reg:
    if not _by_positive_constant(op):
        if a.lanes:
            return _divide_lanes(w, op, a, b)
        return integers.call(w, op.name, op.result.scalar, a, b)
    if _sign(op) == "u":
        return w.op("udiv" if op.name == "floordiv" else "urem", a, b)
    # For negative a, the floor of a / b is ~(~a / b).
    negative = w.op("ashr", a, op.result.scalar.bits - 1)
    quotient = w.op("xor", w.op("udiv", w.op("xor", a, negative), b), negative)
    return quotient if op.name == "floordiv" else w.op("sub", a, w.op("mul", quotient, b))


def _divide_lanes(w: Writer, op: Op, a: Reg, b: Reg) -> Reg:
    """Vectors divide only floats. Of integers under 2**50, the floor of that quotient is exact."""
    signed, rounder = _sign(op) == "s", DOUBLE.rounder
    x, y = (Lanes(w, n).convert("sext" if signed else "zext", "i64") for n in (a, b))
    # Through the last bits of a float, since few machines convert vectors of 64-bit integers.
    origin = DOUBLE.bits_of(rounder)
    top, bottom = ((n + origin).as_float() - rounder for n in (x, y))
    quotient = (top / bottom).intrinsic("floor")
    answer = quotient if op.name == "floordiv" else top - quotient * bottom
    whole = where(y.equals(0), 0, (answer + rounder).bits() - origin).convert("trunc", a.element)
    if a.element != "i64":
        return whole.reg
    offset = signed << 49
    large = (x + offset | y + offset) >> 50 > 0
    return amend(whole, large, lambda: Lanes(w, *_lane_by_lane(w, op, [a, b])), rare=False).reg


def _shift(w: Writer, op: Op, a: Reg, b: Reg) -> Reg:
    bits = op.result.scalar.bits
    count = w.intrinsic("umin", b, bits - 1)
    if op.name == "shr" and _sign(op) == "s":
        return w.op("ashr", a, count)
    shifted = w.op("shl" if op.name == "shl" else "lshr", a, count)
    return w.select(w.op("icmp ult", b, bits), shifted, 0)


def _wrap(w: Writer, op: Op, index: Reg, size: Reg) -> Reg:
    def wrapped() -> Reg:
        return w.select(w.op("icmp slt", index, 0), w.op("add", index, size), index)

    if index.lanes:
        return wrapped()
    # The bounds check that follows asks the same, so the usual index gets by with one test.
    result = w.holding(index)
    with w.when(w.op("icmp uge", index, size), rarely=True):
        result.set(wrapped())
    return result.get()


def _abs(w: Writer, op: Op, a: Reg) -> Reg:
    if _is_float(op):
        return w.intrinsic("fabs", a)
    return w.intrinsic("abs", a, Reg("i1", "false")) if _sign(op) == "s" else a


def _neg(w: Writer, op: Op, a: Reg) -> Reg:
    return w.let(a.element, f"fneg {a}", a.lanes) if _is_float(op) else w.op("sub", a.like(0), a)


def residue(w: Writer, a: Reg, b: Reg) -> Reg:
    """Knuth's two-sum, less the sum."""
    total = w.op("fadd", a, b)
    share = w.op("fsub", total, a)
    return w.op("fadd", w.op("fsub", a, w.op("fsub", total, share)), w.op("fsub", b, share))


def not_finite(w: Writer, a: Reg) -> Reg:
    # Written so because LLVM moves a comparison with infinity to the integer registers.
    return w.op("fcmp uno", w.op("fsub", a, a), 0)


def cast(w: Writer, a: Reg, source: Scalar, target: Scalar) -> Reg:
    element = element_of(target)
    if target.kind == "b":
        return w.op("fcmp une" if source.is_float else "icmp ne", a, 0)
    if target.is_float and target.bits == 16 and source.bits > 32:
        return w.convert("fptrunc", _round_to_odd(w, cast(w, a, source, Scalar("f", 64))), element)
    if source.is_float and target.is_float:
        return w.convert("fpext" if source.bits < target.bits else "fptrunc", a, element)
    if target.is_float:
        return w.convert("sitofp" if source.kind == "i" else "uitofp", a, element)
    if source.is_float:
        whole = w.convert("fptosi" if target.kind == "i" else "fptoui", a, element)
        return w.let(element, f"freeze {whole}", a.lanes)
    widens = source.bits < target.bits or source.kind == "b"
    return w.convert(("sext" if source.kind == "i" else "zext") if widens else "trunc", a, element)


def _round_to_odd(w: Writer, a: Reg) -> Reg:
    """Few machines turn a double into a half at once, and two plain roundings are not one."""
    bits, lost = w.convert("bitcast", a, "i64"), (1 << 29) - 1
    sticky = w.select(w.op("icmp ne", w.op("and", bits, lost), 0), bits.like(lost + 1), 0)
    odd = w.op("or", w.op("and", bits, ~lost), sticky)
    return w.convert("fptrunc", w.convert("bitcast", odd, "double"), "float")


def _ufunc(w: Writer, op: Op, *operands: Reg) -> list[Reg]:
    inputs, _, outputs = op.attrs["loop"].partition("->")
    # Apart, or NumPy takes them to overlap and uses another algorithm.
    cells = w.stack(f"[{16 * (len(inputs) + len(outputs))} x i64]")
    at = [w.offset(cells, 128 * number) for number in range(len(inputs) + len(outputs))]
    parts = iter(operands)
    for letter, cell in zip(inputs, at, strict=False):
        for position, part in enumerate(islice(parts, 1 + (letter in "FD"))):
            w.store(in_memory(w, part), cell, position * np.dtype(letter).itemsize // 2)
    # The strides that NumPy itself passes for scalars, on which some loops take a short cut.
    strides = [0] * len(inputs) + [np.dtype(letter).itemsize for letter in outputs]
    steps = w.module.data(f"[{len(strides)} x i64] [{', '.join(map(str, map(i64, strides)))}]")
    inner_loop(w, op.attrs["name"], op.attrs["loop"], w.words(at), w.module.data("i64 1"), steps)
    results, found = iter(op.results), []
    for letter, cell in zip(outputs, at[len(inputs) :], strict=True):
        for position, result in enumerate(islice(results, 1 + (letter in "FD"))):
            found.append(load(w, result.scalar, cell, position * result.scalar.size))
    return found


def inner_loop(w: Writer, ufunc: str, types: str, operands: Reg, extents: Reg, steps: Reg) -> None:
    """Calls one of a ufunc's own loops, which needs no GIL."""
    loop, data = (
        w.load("ptr", w.module.external(f"ufunc {field} {ufunc} {types}"))
        for field in ("loops", "data")
    )
    w.do(f"call void {loop.name}({operands}, {extents}, {steps}, {data})")


def in_memory(w: Writer, value: Reg) -> Reg:
    """A bool takes up a byte."""
    return w.convert("zext", value, "i8") if value.element == "i1" else value


def stored_element(scalar: Scalar) -> str:
    return "i8" if scalar.kind == "b" else element_of(scalar)


def from_memory(w: Writer, value: Reg, scalar: Scalar) -> Reg:
    return w.op("icmp ne", value, 0) if scalar.kind == "b" else value


def load(w: Writer, scalar: Scalar, pointer: Reg, at: int = 0) -> Reg:
    return from_memory(w, w.load(stored_element(scalar), pointer, at), scalar)


def _instruction(w: Writer, op: Op, a: Reg, b: Reg) -> Reg:
    return w.op(op.name, a, b)


def _intrinsic(w: Writer, op: Op, *operands: Reg) -> Reg:
    return w.intrinsic(op.name, *operands)


_ARITHMETIC = ("add", "sub", "mul", "div")

RULES: dict[str, Rule] = {
    **dict.fromkeys((*_ARITHMETIC, "and", "or", "xor"), _instruction),
    **dict.fromkeys(("sqrt", "floor", "ceil", "trunc", "rint", "copysign", "fma"), _intrinsic),
    **dict.fromkeys(("eq", "ne", "lt", "le"), _compare),
    **dict.fromkeys(("add_overflows", "sub_overflows", "mul_overflows"), _overflows),
    **dict.fromkeys(("floordiv", "mod"), _divide),
    **dict.fromkeys(("shl", "shr"), _shift),
    **dict.fromkeys(("min", "max"), lambda w, op, a, b: w.intrinsic(_sign(op) + op.name, a, b)),
    **dict.fromkeys(
        ("pow", "pow_overflows"),
        lambda w, op, a, b: integers.call(w, op.name, op.operands[0].scalar, a, b),
    ),
    **dict.fromkeys(("mul_mod", "pow_mod"), lambda w, op, *x: modular.call(w, op.name, *x)),
    "residue": lambda w, op, a, b: residue(w, a, b),
    "neg": _neg,
    "abs": _abs,
    "not": lambda w, op, a: w.not_(a),
    "finite": lambda w, op, a: w.not_(not_finite(w, a)),
    "select": lambda w, op, condition, a, b: w.select(condition, a, b),
    "cast": lambda w, op, a: cast(w, a, op.operands[0].scalar, op.result.scalar),
    "wrap": _wrap,
    "below": lambda w, op, i, n: w.op("icmp ult", i, n),
    "within": lambda w, op, i, a, b: w.op("and", w.op("icmp sle", a, i), w.op("icmp slt", i, b)),
    "libm": lambda w, op, *operands: w.libm(op.attrs["name"], *operands),
    "elementary": lambda w, op, *operands: elementary.lower(w, op.attrs["name"], operands),
    "ufunc": _ufunc,
}
