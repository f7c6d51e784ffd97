"""Index arithmetic with Python's operators, and control flow as `with` statements."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jupyter_jit.ir.builder import Builder, const
from jupyter_jit.ir.nodes import Op, Value
from jupyter_jit.ir.types import I64


def _operator(name: str, *, swapped: bool = False) -> Callable[[Term, Term | int], Term]:
    def apply(term: Term, other: Term | int) -> Term:
        operands = term.value, other.value if isinstance(other, Term) else other
        return Term(term.builder, term.builder.op(name, *operands[:: -1 if swapped else 1]))

    return apply


@dataclass(frozen=True, eq=False)
class Term:
    """An integer or a bool. An operator appends its operation wherever the builder is by then."""

    builder: Builder
    value: Value

    __add__ = __radd__ = _operator("add")
    __mul__ = _operator("mul")
    __sub__ = _operator("sub")
    __and__ = _operator("and")
    __or__ = _operator("or")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("shr")
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("lt", swapped=True)
    equals = _operator("eq")
    differs = _operator("ne")
    below = _operator("below")
    at_most = _operator("min")
    at_least = _operator("max")

    def __floordiv__(self, divisor: int) -> Term:
        is_power = divisor.bit_count() == 1
        return (
            self >> divisor.bit_length() - 1 if is_power else _operator("floordiv")(self, divisor)
        )

    def __mod__(self, divisor: int) -> Term:
        if divisor == 1:
            return self * 0
        return self & divisor - 1 if divisor.bit_count() == 1 else _operator("mod")(self, divisor)

    def __invert__(self) -> Term:
        return Term(self.builder, self.builder.op("not", self.value))

    def __bool__(self) -> bool:
        raise TypeError("a term's value is not known until the code runs")


Number = Term | Value | int


def value_of(number: Number) -> Value:
    if isinstance(number, Term):
        return number.value
    return const(number) if isinstance(number, int) else number


class Terms:
    """Writes bookkeeping, whose loops are "minor": neither planned nor reported, nor launched."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def term(self, number: Number) -> Term:
        return Term(self.builder, value_of(number))

    def select(self, condition: Term, a: Number, b: Number) -> Term:
        return self.term(self.builder.op("select", *map(value_of, (condition, a, b))))

    def load(self, array: Value, *index: Number, **attrs: Any) -> Term:
        """An integer comes as an i64."""
        element = array.array.element
        (value,) = self.builder.emit("load", [array, *map(value_of, index)], [element], **attrs)
        return self.term(self.builder.cast(value, I64) if element.is_integer else value)

    def store(self, array: Value, number: Number, *index: Number, **attrs: Any) -> None:
        value = self.builder.cast(value_of(number), array.array.element)
        self.builder.emit("store", [array, value, *map(value_of, index)], **attrs)

    def extent(self, array: Value) -> Term:
        return self.term(self.builder.op("dim", array, axis=0))

    @contextmanager
    def scope(self, results: int = 0) -> Iterator[Op]:
        """Its body must end with `leave`. The results are i64s."""
        scope = self.builder.scope()
        scope.add_results(*[I64] * results)
        with self.builder.inside(scope.body):
            yield scope

    @contextmanager
    def loop(self, initial: Sequence[Number], *bounds: Number) -> Iterator[Op]:
        """It is counted if there are bounds. Its body must end with `leave`."""
        ends = (value_of(bounds[0]), value_of(bounds[1])) if bounds else None
        loop = self.builder.loop([*map(value_of, initial)], ends)
        loop.attrs |= {"minor": True, "place": "cpu"}
        with self.builder.inside(loop.body):
            yield loop

    @contextmanager
    def counting(self, start: Number, stop: Number) -> Iterator[Term]:
        with self.loop((), start, stop) as loop:
            yield self.term(loop.index)
            self.leave(loop)

    def leave(self, target: Op, *numbers: Number) -> None:
        self.builder.yield_to(target, [*map(value_of, numbers)])

    def leave_if(self, condition: Term, target: Op, *numbers: Number) -> None:
        """What is written next runs only otherwise."""
        taken, self.builder.block = self.builder.branch(condition.value)
        with self.builder.inside(taken):
            self.leave(target, *numbers)

    @contextmanager
    def unless(self, condition: Term) -> Iterator[None]:
        with self.scope() as scope:
            self.leave_if(condition, scope)
            yield
            self.leave(scope)
