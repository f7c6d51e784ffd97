"""Writes LLVM functions as text."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from jupyter_jit.backends.cpu import engine
from jupyter_jit.backends.cpu.layout import CONSTANTS
from jupyter_jit.ir import Const, Scalar

_FLOATS = {16: "half", 32: "float", 64: "double"}
_SUFFIXES = {"half": "f16", "float": "f32", "double": "f64", "ptr": "p0"}


class Reg(NamedTuple):
    """An LLVM operand. As a string it comes with its type."""

    element: str
    name: str
    lanes: int = 0

    @property
    def type(self) -> str:
        return vector_of(self.element, self.lanes)

    @property
    def suffix(self) -> str:
        """How its type is spelled in an intrinsic's name."""
        return f"v{self.lanes}" * bool(self.lanes) + _SUFFIXES.get(self.element, self.element)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, literal: object) -> Reg:
        """Returns a constant of this type."""
        if self.element in _FLOATS.values():
            literal = _float_literal(self.element, float(literal))  # type: ignore[arg-type]
        text = f"splat ({self.element} {literal})" if self.lanes else str(literal)
        return self._replace(name=text)


def vector_of(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


def element_of(scalar: Scalar) -> str:
    return (
        _FLOATS[scalar.bits]
        if scalar.is_float
        else "i1"
        if scalar.kind == "b"
        else f"i{scalar.bits}"
    )


def _float_literal(element: str, number: float) -> str:
    if element == "half":
        return f"0xH{struct.pack('>e', number).hex()}"
    if element == "float":
        (number,) = struct.unpack("f", struct.pack("f", number))
    return f"0x{struct.pack('>d', number).hex()}"


def i64(number: int) -> Reg:
    return Reg("i64", f"{number:d}")


def constant(value: Const) -> Reg:
    number = value.value if value.scalar.is_float else int(value.value)
    return Reg(element_of(value.scalar), "").like(number)


NULL = Reg("ptr", "null")
YES, NO = Reg("i1", "true"), Reg("i1", "false")


class Module:
    """Definitions and declarations, each under a key that keeps it from being written twice."""

    def __init__(self) -> None:
        self.parts: dict[str, str] = {}

    def external(self, name: str) -> Reg:
        """Returns the address that `symbols` gives to a name."""
        self.parts[name] = f'@"jj.{name}" = external global i8'
        return Reg("ptr", f'@"jj.{name}"')

    def data(self, typed_initialiser: str) -> Reg:
        definition = f" = private unnamed_addr constant {typed_initialiser}"
        text = self.parts.setdefault(definition, f"@data.{len(self.parts)}{definition}")
        return Reg("ptr", text.partition(" ")[0])

    def zeros(self, name: str, size: int) -> Reg:
        """Returns the address of memory that lasts from run to run."""
        self.parts[name] = f"@{name} = internal global [{size} x i8] zeroinitializer, align 64"
        return Reg("ptr", f"@{name}")

    def letters(self, text: str) -> Reg:
        return self.data(f'[{len(text)} x i8] c"{text}"') if text else NULL

    def text(self) -> str:
        bits = engine.vector_bits()
        return "\n".join(
            [
                *self.parts.values(),
                f'attributes #0 = {{ nounwind "min-legal-vector-width"="{bits}" }}',
                '!0 = !{!"branch_weights", i32 1, i32 100000}',
            ]
        )


class Writer:
    """One function. Its variables are stack slots, which LLVM turns into registers."""

    def __init__(self, module: Module, head: str) -> None:
        self.module = module
        self.label = "start"
        self._head = head
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._count = self._scratch = 0
        self._has_vectors = False

    def close(self) -> None:
        scratch = f"%scratch = alloca [{self._scratch} x i64]"
        body = "\n".join([scratch, *self._slots, *self._lines])
        # Without a frame pointer LLVM cannot align a spilled vector, and it straddles cache lines.
        traits = "#0" + ' "frame-pointer"="all"' * self._has_vectors
        self.module.parts[self._head] = f"define {self._head} {traits} {{\nstart:\n{body}\n}}"

    def name(self, hint: str = "v") -> str:
        self._count += 1
        return f"{hint}.{self._count}"

    def do(self, text: str) -> None:
        self._lines.append(text)

    def let(self, element: str, text: str, lanes: int = 0) -> Reg:
        name = f"%{self.name()}"
        self._lines.append(f"{name} = {text}")
        self._has_vectors |= lanes > 0
        return Reg(element, name, lanes)

    def op(self, instruction: str, a: Reg, b: Reg | float) -> Reg:
        b = b if isinstance(b, Reg) else a.like(b)
        element = "i1" if instruction[1:4] == "cmp" else a.element
        return self.let(element, f"{instruction} {a}, {b.name}", a.lanes)

    def not_(self, a: Reg) -> Reg:
        return self.op("xor", a, -1)

    def select(self, condition: Reg, a: Reg, b: Reg | float) -> Reg:
        b = b if isinstance(b, Reg) else a.like(b)
        return self.let(a.element, f"select {condition}, {a}, {b}", a.lanes)

    def convert(self, instruction: str, a: Reg, element: str) -> Reg:
        if a.element == element:
            return a
        return self.let(element, f"{instruction} {a} to {vector_of(element, a.lanes)}", a.lanes)

    def call(
        self, element: str, name: str, *arguments: Reg, lanes: int = 0, traits: str = ""
    ) -> Reg:
        """Calls a function, which is declared if the module does not define it."""
        result = vector_of(element, lanes)
        if name not in self.module.parts:
            types = ", ".join(argument.type for argument in arguments)
            declared = f'declare {result} @"{name}"({types}) nounwind {traits}'
            self.module.parts[name] = engine.declarations().get(name, declared)
        text = f'call {result} @"{name}"({", ".join(map(str, arguments))})'
        if element != "void":
            return self.let(element, text, lanes)
        self.do(text)
        return NULL

    def function(self, name: str) -> Reg:
        """Returns the address of one of the support library's functions."""
        self.module.parts[name] = engine.declarations()[name]
        return Reg("ptr", f"@{name}")

    def intrinsic(self, name: str, a: Reg, *others: Reg | float) -> Reg:
        operands = (other if isinstance(other, Reg) else a.like(other) for other in others)
        return self.call(a.element, f"llvm.{name}.{a.suffix}", a, *operands, lanes=a.lanes)

    def libm(self, function: str, *operands: Reg) -> Reg:
        # Under a name that LLVM does not know, so that it cannot put its own idea in its place.
        name = f"jj.libm {function} {operands[0].suffix} {len(operands)}"
        return self.call(operands[0].element, name, *operands, traits="willreturn memory(none)")

    def any_lane(self, mask: Reg) -> Reg:
        return self.call("i1", f"llvm.vector.reduce.or.{mask.suffix}", mask) if mask.lanes else mask

    def splat(self, a: Reg, lanes: int) -> Reg:
        if a.lanes or not lanes:
            return a
        type = vector_of(a.element, lanes)
        first = self.let(a.element, f"insertelement {type} poison, {a}, i32 0", lanes)
        spread = f"shufflevector {first}, {type} poison, <{lanes} x i32> zeroinitializer"
        return self.let(a.element, spread, lanes)

    def lane(self, a: Reg, number: int) -> Reg:
        return self.let(a.element, f"extractelement {a}, i32 {number}") if a.lanes else a

    def from_lanes(self, scalars: Sequence[Reg]) -> Reg:
        vector = Reg(scalars[0].element, "poison", len(scalars))
        for number, scalar in enumerate(scalars):
            text = f"insertelement {vector}, {scalar}, i32 {number}"
            vector = self.let(vector.element, text, vector.lanes)
        return vector

    def shuffle(self, a: Reg, picks: Sequence[int], b: Reg | None = None) -> Reg:
        """Returns these lanes of one vector, or of two that are laid end to end."""
        numbers = ", ".join(f"i32 {pick}" for pick in picks)
        text = f"shufflevector {a}, {b or a}, <{len(picks)} x i32> <{numbers}>"
        return self.let(a.element, text, len(picks))

    def halves(self, a: Reg) -> tuple[Reg, Reg]:
        middle = a.lanes // 2
        return self.shuffle(a, range(middle)), self.shuffle(a, range(middle, a.lanes))

    def joined(self, vectors: Sequence[Reg]) -> Reg:
        whole, *others = vectors
        for other in others:
            padded = self.shuffle(other, [lane % other.lanes for lane in range(whole.lanes)])
            whole = self.shuffle(whole, range(whole.lanes + other.lanes), padded)
        return whole

    # Memory

    def stack(self, type: str) -> Reg:
        name = f"%{self.name('slot')}"
        self._slots.append(f"{name} = alloca {type}")
        return Reg("ptr", name)

    def scratch(self, words: int) -> Reg:
        """Returns stack memory that all callers share, so each must be done before the next."""
        self._scratch = max(self._scratch, words)
        return Reg("ptr", "%scratch")

    def variable(self, like: Reg) -> Variable:
        return Variable(self, self.stack(like.type), like)

    def holding(self, initial: Reg) -> Variable:
        variable = self.variable(initial)
        variable.set(initial)
        return variable

    def offset(self, pointer: Reg, amount: Reg | int | str, unit: str = "i8") -> Reg:
        """Adds a number of units, or the offset of a named field."""
        if not isinstance(amount, Reg):
            amount = i64(CONSTANTS[amount] if isinstance(amount, str) else amount)
        lanes = pointer.lanes or amount.lanes
        return self.let("ptr", f"getelementptr {unit}, {pointer}, {amount}", lanes)

    def load(self, element: str, pointer: Reg, at: Reg | int | str = 0) -> Reg:
        return self.let(element, f"load {element}, {self.offset(pointer, at) if at else pointer}")

    def store(self, value: Reg, pointer: Reg, at: Reg | int | str = 0) -> None:
        self.do(f"store {value}, {self.offset(pointer, at) if at else pointer}")

    def words(self, values: Sequence[Reg]) -> Reg:
        """Returns the address of the values, each in a word of its own."""
        pointer = self.stack(f"[{len(values)} x i64]")
        for position, value in enumerate(values):
            self.store(value, pointer, 8 * position)
        return pointer

    # Control

    def block(self, label: str) -> None:
        self.label = label
        self._lines.append(f"{label}:")

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def enter(self, hint: str) -> str:
        label = self.name(hint)
        self.jump(label)
        self.block(label)
        return label

    def branch(self, condition: Reg, yes: str, no: str, *, rarely: bool = False) -> None:
        self.do(f"br {condition}, label %{yes}, label %{no}" + ", !prof !0" * rarely)

    def jump_if(self, condition: Reg, label: str, *, rarely: bool = False) -> None:
        onward = self.name("else")
        self.branch(condition, label, onward, rarely=rarely)
        self.block(onward)

    @contextmanager
    def when(self, condition: Reg, *, rarely: bool = False) -> Iterator[None]:
        then, after = self.name("then"), self.name("after")
        self.branch(condition, then, after, rarely=rarely)
        self.block(then)
        yield
        self.jump(after)
        self.block(after)

    @contextmanager
    def counting(self, count: Reg) -> Iterator[Reg]:
        counter, done = self.holding(i64(0)), self.name("counted")
        head = self.enter("count")
        index = counter.get()
        self.jump_if(self.op("icmp sge", index, count), done)
        yield index
        counter.set(self.op("add nsw", index, 1))
        self.jump(head)
        self.block(done)


class Variable(NamedTuple):
    """A stack slot that holds values of the same type as `like`."""

    writer: Writer
    slot: Reg
    like: Reg

    def get(self) -> Reg:
        return self.writer.let(
            self.like.element, f"load {self.like.type}, {self.slot}", self.like.lanes
        )

    def set(self, value: Reg) -> None:
        self.writer.store(value, self.slot)
