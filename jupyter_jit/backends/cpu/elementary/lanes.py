"""Arithmetic that writes itself as LLVM, so that an algorithm reads as its formulas."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from jupyter_jit.backends.cpu.writer import Reg, Writer


class Format(NamedTuple):
    """A binary floating-point format."""

    bits: int
    fraction: int
    bias: int

    @property
    def digits(self) -> int:
        return self.fraction + 1

    @property
    def tiny(self) -> float:
        """The least normal number."""
        return 2.0 ** (1 - self.bias)

    @property
    def rounder(self) -> float:
        """Adding this rounds a number to an integer, which the sum's last bits then hold."""
        return 1.5 * 2.0**self.fraction

    def bits_of(self, number: float) -> int:
        return int.from_bytes(struct.pack(">f" if self.bits == 32 else ">d", number))


SINGLE, DOUBLE = Format(32, 23, 127), Format(64, 52, 1023)
_FORMATS = {"float": SINGLE, "i32": SINGLE, "double": DOUBLE, "i64": DOUBLE}


def _binary(on_floats: str, on_integers: str = "") -> Callable[[Lanes, Lanes | float], Lanes]:
    def method(a: Lanes, b: Lanes | float) -> Lanes:
        instruction = on_integers if a.reg.element.startswith("i") else on_floats
        return Lanes(a.w, a.w.op(instruction, a.reg, a.like(b).reg))

    return method


@dataclass(frozen=True, slots=True)
class Lanes:
    """Floats, their bits or truth values, in one lane or many. Comparisons with NaN are false."""

    w: Writer
    reg: Reg

    __add__ = __radd__ = _binary("fadd", "add")
    __sub__ = _binary("fsub", "sub")
    __mul__ = __rmul__ = _binary("fmul")
    __truediv__ = _binary("fdiv")
    __and__ = _binary("", "and")
    __or__ = _binary("", "or")
    __xor__ = _binary("", "xor")
    __lshift__ = _binary("", "shl")
    __rshift__ = _binary("", "lshr")
    __lt__ = _binary("fcmp olt", "icmp slt")
    __gt__ = _binary("fcmp ogt", "icmp sgt")
    __ge__ = _binary("fcmp oge", "icmp sge")
    equals = _binary("fcmp oeq", "icmp eq")

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Lanes:
        return self.like(other) / self

    def __neg__(self) -> Lanes:
        return Lanes(self.w, self.w.let(self.reg.element, f"fneg {self.reg}", self.reg.lanes))

    def __invert__(self) -> Lanes:
        return self ^ -1

    def __abs__(self) -> Lanes:
        return self.intrinsic("fabs")

    @property
    def format(self) -> Format:
        return _FORMATS[self.reg.element]

    def by_format(self, single: float, double: float) -> float:
        return single if self.format is SINGLE else double

    def like(self, other: Lanes | float) -> Lanes:
        return other if isinstance(other, Lanes) else Lanes(self.w, self.reg.like(other))

    def intrinsic(self, name: str, *others: Lanes | float) -> Lanes:
        return Lanes(self.w, self.w.intrinsic(name, self.reg, *(self.like(x).reg for x in others)))

    def convert(self, instruction: str, element: str) -> Lanes:
        return Lanes(self.w, self.w.convert(instruction, self.reg, element))

    def bits(self) -> Lanes:
        return self.convert("bitcast", f"i{self.format.bits}")

    def as_float(self) -> Lanes:
        return self.convert("bitcast", "float" if self.format is SINGLE else "double")

    def widened(self) -> Lanes:
        return self.convert("fpext", "double")

    def narrowed(self) -> Lanes:
        return self.convert("fptrunc", "float")

    def sqrt(self) -> Lanes:
        return self.intrinsic("sqrt")

    def sign_bit(self) -> Lanes:
        return self.bits() & -(1 << self.format.bits - 1)

    def flipped(self, sign_bit: Lanes) -> Lanes:
        return (self.bits() ^ sign_bit).as_float()

    def with_sign_of(self, other: Lanes) -> Lanes:
        return self.intrinsic("copysign", other)

    def at_most(self, limit: float) -> Lanes:
        """A NaN stays one, as it does in `at_least`."""
        return where(self > limit, limit, self)

    def at_least(self, limit: float) -> Lanes:
        return where(self < limit, limit, self)

    def is_between(self, least: float, limit: float) -> Lanes:
        """`least <= self < limit` for positive bounds, in one comparison."""
        start, end = map(self.format.bits_of, (least, limit))
        return Lanes(self.w, self.w.op("icmp ult", (self.bits() - start).reg, end - start))

    def is_nan(self) -> Lanes:
        return ~self.equals(self)


def where(condition: Lanes, a: Lanes | float, b: Lanes | float) -> Lanes:
    model = a if isinstance(a, Lanes) else b
    assert isinstance(model, Lanes)
    return Lanes(model.w, model.w.select(condition.reg, model.like(a).reg, model.like(b).reg))


def amend(usual: Lanes, unusual: Lanes, value: Callable[[], Lanes], *, rare: bool = True) -> Lanes:
    """Returns `where(unusual, value(), usual)`, and computes the value only if a lane needs it."""
    w, result = usual.w, usual.w.holding(usual.reg)
    with w.when(w.any_lane(unusual.reg), rarely=rare):
        result.set(where(unusual, value(), usual).reg)
    return Lanes(w, result.get())


def defer(usual: Lanes, unusual: Lanes, name: str, *operands: Lanes) -> Lanes:
    """Leaves the unusual lanes, one at a time, to the C library's function."""
    w, element, count = usual.w, usual.reg.element, usual.reg.lanes

    def lane_by_lane() -> Lanes:
        if not count:
            return Lanes(w, w.libm(name, *(operand.reg for operand in operands)))
        wanted = w.let(f"i{count}", f"bitcast {unusual.reg} to i{count}")
        left, slots = w.holding(wanted), [w.holding(operand.reg) for operand in operands]
        head, done = w.enter("lane"), w.name("lanes.done")
        pending = left.get()
        lane = w.convert("zext", w.intrinsic("cttz", pending, Reg("i1", "true")), "i64")
        places = [w.offset(variable.slot, lane, element) for variable in slots]
        w.store(w.libm(name, *(w.load(element, place) for place in places)), places[0])
        left.set(rest := w.op("and", pending, w.op("sub", pending, 1)))
        w.branch(w.op("icmp ne", rest, 0), head, done)
        w.block(done)
        return Lanes(w, slots[0].get())

    return amend(usual, unusual, lane_by_lane)
