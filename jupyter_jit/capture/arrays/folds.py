"""How a run of elements becomes one number: what is carried along it, and the loops that do so."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from jupyter_jit.capture.arrays import nests
from jupyter_jit.capture.arrays.model import (
    ZERO,
    Index,
    Shape,
    likely_size,
    position_of,
    small_shape,
)
from jupyter_jit.capture.arrays.nests import State
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, FALSE, I64, Const, Scalar, Value, const

Reader = Callable[[Index], Num]

# A float sum is made of plain sums of so many terms, which are added up without error.
_BLOCK = 512
# From this length on, finding an extreme and then its place beats doing both in one serial pass.
_LONG = 32
# So many runs, each ending eight times as far on as the last, cover any array.
_FIRST_RUN, _RUNS = 4096, 17


@dataclass
class Fold(ABC):
    """`element` is the type that elements are combined in, and `label` names it in warnings.

    If `in_order`, floats are combined one after another.
    """

    tracer: Tracer
    element: Scalar
    label: str = "reduce"
    in_order: bool = False

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def step(self, state: State, x: Num, position: Value) -> State: ...

    def finish(self, state: State) -> Num:
        return Num(self.element.dtype.type, tuple(state))

    def merge(self, state: State, later: State) -> State:
        """Returns the state after two runs of elements, given that after each by itself."""
        return self.step(state, self.finish(later), ZERO)

    def rereads(self, extents: Shape) -> bool:
        """Whether `over` reads each element more than once."""
        return False

    def over(self, extents: Shape, readers: Sequence[Reader]) -> list[Num]:
        """Returns the result for each reader, from one pass over the indices of these extents."""
        return [self.finish(state) for state in self._split(self._states(extents, readers))]

    def _states(self, extents: Shape, readers: Sequence[Reader]) -> State:
        def step(index: Index, states: State) -> State:
            position = position_of(self.tracer, index or (ZERO,), extents)
            pairs = zip(self._split(states), readers, strict=True)
            return [v for state, read in pairs for v in self.step(state, read(index), position)]

        start = [*self.start()] * len(readers)
        return nests.fold(self.tracer, extents, start, step, regroup=not self.in_order)

    def _split(self, states: State) -> list[State]:
        width = len(self.start())
        return [states[first : first + width] for first in range(0, len(states), width)]

    def _parts(self, x: Num) -> tuple[Value, ...]:
        return casts.cast(self.tracer, x, self.element.dtype.type).parts

    def _combine(self, name: str, a: Value, b: Value) -> Value:
        result = self.tracer.op(name, a, b)
        if result.scalar.is_float and not isinstance(result, Const):
            self.tracer.warn_float(result, [a, b], self.label)
        return result


class PlainSum(Fold):
    """As accurate as a product in BLAS."""

    def start(self) -> State:
        return [Const(self.element.part)] * (1 + (self.element.kind == "c"))

    def step(self, state: State, x: Num, position: Value) -> State:
        name = "or" if self.element == BOOL else "add"
        return [self._combine(name, *pair) for pair in zip(state, self._parts(x), strict=True)]


class Count(PlainSum):
    """How many elements are true."""

    def step(self, state: State, x: Num, position: Value) -> State:
        truth = Num(np.bool_, (casts.truth(self.tracer, x),))
        return super().step(state, truth, position)

    def merge(self, state: State, later: State) -> State:
        return super().step(state, self.finish(later), ZERO)


class Sum(PlainSum):
    """As accurate as NumPy's pairwise sum."""

    def _states(self, extents: Shape, readers: Sequence[Reader]) -> State:
        if (
            self.in_order
            or self.element.kind not in "fc"
            or small_shape(extents, _BLOCK) is not None
        ):
            return super()._states(extents, readers)
        tracer, op, plain = self.tracer, self.tracer.op, super()._states
        outer, *inner = extents
        is_block = small_shape(inner, _BLOCK) is not None
        rows = _BLOCK // math.prod(small_shape(inner, _BLOCK) or ()) if is_block else 1

        def term(n: Value) -> State:
            if not is_block:
                return self._states(tuple(inner), [_after(n, read) for read in readers])
            first = op("mul", n, rows)
            length = op("min", op("sub", outer, first), rows)
            return plain((length, *inner), [_from(tracer, first, read) for read in readers])

        def step(n: Value, state: State) -> State:
            totals, errors, terms = state[::2], state[1::2], term(n)
            return [
                value
                for total, error, x in zip(totals, errors, terms, strict=True)
                for value in (
                    self._combine("add", total, x),
                    op("add", error, op("residue", total, x)),
                )
            ]

        count = nests.blocks(tracer, outer, const(rows))
        state = nests.loop(tracer, ZERO, count, [*self.start()] * 2 * len(readers), step)
        return [
            op("select", op("finite", error), op("add", total, error), total)
            for total, error in zip(state[::2], state[1::2], strict=True)
        ]


def until_decided(fold: Fold, size: Value, read: Reader) -> Num:
    """Folds booleans in ever longer runs, which are empty once the result cannot change."""
    tracer, op, (neutral,) = fold.tracer, fold.tracer.op, fold.start()

    def step(_: Value, state: State) -> State:
        result, first = state
        length = op("min", op("sub", size, first), op("max", op("mul", first, 7), _FIRST_RUN))
        length = op("select", op("eq", result, neutral), length, 0)
        (part,) = fold.over((length,), [_from(tracer, first, read)])
        return [*fold.step([result], part, ZERO), op("add", first, length)]

    result, _ = nests.loop(tracer, ZERO, const(_RUNS), [neutral, ZERO], step, independent=False)
    return fold.finish([result])


def _after(first: Value, read: Reader) -> Reader:
    return lambda index: read((first, *index))


def _from(tracer: Tracer, first: Value, read: Reader) -> Reader:
    return lambda index: read((tracer.op("add", first, index[0]), *index[1:]))


@dataclass
class Product(Fold):
    """Floats are multiplied in order, as any other may overflow where NumPy's does not."""

    in_order: bool = True

    def start(self) -> State:
        return [Const(self.element, 1)]

    def step(self, state: State, x: Num, position: Value) -> State:
        return [self._combine("and" if self.element == BOOL else "mul", *state, *self._parts(x))]


@dataclass
class Extreme(Fold):
    """The least element, or the greatest. A NaN beats both."""

    greatest: bool = False

    def _worst(self) -> Value:
        low, high = (-math.inf, math.inf) if self.element.is_float else self.element.limits
        return Const(self.element, low if self.greatest else high)

    def _beats(self, x: Value, best: Value) -> Value:
        return self.tracer.op("lt", *((best, x) if self.greatest else (x, best)))

    def start(self) -> State:
        return [self._worst(), FALSE] if self.element.is_float else [self._worst()]

    def step(self, state: State, x: Num, position: Value) -> State:
        op, best = self.tracer.op, state[0]
        if not self.element.is_float:
            names = ("and", "or") if self.element == BOOL else ("min", "max")
            return [op(names[self.greatest], best, x.value)]
        best = op("select", self._beats(x.value, best), x.value, best)
        return [best, op("or", state[1], op("ne", x.value, x.value))]

    def finish(self, state: State) -> Num:
        best = self.tracer.op("select", state[1], math.nan, state[0]) if state[1:] else state[0]
        return super().finish([best])


class Place(Extreme):
    """Where the first extreme is."""

    def start(self) -> State:
        return [self._worst(), ZERO]

    def step(self, state: State, x: Num, position: Value) -> State:
        op, (best, place) = self.tracer.op, state
        is_first_nan = op("and", op("ne", x.value, x.value), op("eq", best, best))
        wins = op("or", self._beats(x.value, best), is_first_nan)
        return [op("select", wins, x.value, best), op("select", wins, position, place)]

    def finish(self, state: State) -> Num:
        return Num(np.int64, (state[1],))

    def merge(self, state: State, later: State) -> State:
        return self.step(state, Num(self.element.dtype.type, (later[0],)), later[1])

    def rereads(self, extents: Shape) -> bool:
        return not self.in_order and likely_size(self.tracer, extents) >= _LONG

    def over(self, extents: Shape, readers: Sequence[Reader]) -> list[Num]:
        if not self.rereads(extents):
            return super().over(extents, readers)
        tracer, op = self.tracer, self.tracer.op

        def place_of(best: Num, read: Reader) -> Reader:
            def place(index: Index) -> Num:
                x = read(index).value
                hit = op("or", op("eq", x, best.value), op("ne", x, x))
                position = position_of(tracer, index, extents)
                return Num(np.int64, (op("select", hit, position, const(I64.limits[1])),))

            return place

        extremes = Extreme(tracer, self.element, greatest=self.greatest).over(extents, readers)
        return Extreme(tracer, I64).over(extents, list(map(place_of, extremes, readers)))
