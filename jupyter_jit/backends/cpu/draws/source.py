"""What the routines of all generators have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from jupyter_jit.backends.cpu.writer import Reg, Writer, i64


class UnknownLayoutError(Exception):
    """A library does not keep its state, or export its functions, as we expect."""


def real(number: float) -> Reg:
    return Reg("double", "").like(number)


class Source(ABC):
    """Writes code that draws from a generator. Each draw is a method with the library's name."""

    def __init__(self, w: Writer, generator: Reg) -> None:
        self.w, self.generator = w, generator

    @abstractmethod
    def is_ready(self, method: str) -> Reg:
        """Whether the generator can be drawn from, for as long as we keep the GIL."""

    @abstractmethod
    def random(self) -> Reg: ...

    @abstractmethod
    def up_to(self, last: Reg) -> Reg:
        """Returns a position from 0 to `last`, as a shuffle picks it."""

    def draw(self, method: str, *operands: Reg) -> Reg | None:
        write: Callable[..., Reg | None] = getattr(self, method)
        return write(*operands)

    def shuffle(self, items: Reg) -> None:
        w = self.w
        slots = w.load("ptr", items, "list.items")
        last = w.op("sub", w.load("i64", items, "object.length"), 1)
        with w.counting(last) as done:
            i = w.op("sub", last, done)
            here, there = w.offset(slots, i, "ptr"), w.offset(slots, self.up_to(i), "ptr")
            a, b = w.load("ptr", here), w.load("ptr", there)
            w.store(b, here)
            w.store(a, there)

    def scaled(self, origin: Reg, scale: Reg, x: Reg) -> Reg:
        return self.w.op("fadd", origin, self.w.op("fmul", scale, x))

    def unit_exponential(self) -> Reg:
        return self.w.op("fmul", self.w.libm("log", self.complement()), -1.0)

    def complement(self) -> Reg:
        """A uniform number that may be 1, but not 0."""
        return self.w.op("fsub", real(1), self.random())

    def bit_length(self, n: Reg) -> Reg:
        return self.w.op("sub", i64(64), self.w.intrinsic("ctlz", n, Reg("i1", "false")))
