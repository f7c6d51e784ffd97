"""Bounds on integers, from one walk that carries `Facts` along every path.

The answers are for the function as it stands. A bound may rest on a check or a branch above the
value's definition, so it does not hold for a copy of that definition placed higher up.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Generic, TypeVar

from jupyter_jit.analysis.facts import EXTENT, Facts, is_integral
from jupyter_jit.analysis.intervals import ANY, FAR, Interval, hull, meet
from jupyter_jit.analysis.merges import alternatives, position_of
from jupyter_jit.ir import Block, Const, Function, Op, Value

T = TypeVar("T")

Question = Callable[[Op, Facts], T | None]


class Ranges:
    """An interval for every integer and bool in a function."""

    def __init__(self, function: Function) -> None:
        self._intervals = _Walk(function, lambda op, facts: None).run().defined

    def of(self, value: Value) -> Interval:
        """Returns an integer's or bool's least and greatest value, wherever it is visible."""
        if isinstance(value, Const):
            return int(value.value), int(value.value)
        return self._intervals.get(value) or value.scalar.limits


def survey(function: Function, question: Question[T]) -> dict[Op, T]:
    """Asks about each operation, given the facts just before it. Returns the answers but None.

    The facts cover the results of an operation without blocks, but not what passing it proves.
    """
    return _Walk(function, question).run().answers


class _Walk(Generic[T]):
    def __init__(self, function: Function, question: Question[T]) -> None:
        self.function = function
        self.question = question
        self.answers: dict[Op, T] = {}
        self.defined: dict[Value, Interval] = {}
        self.yields: defaultdict[Op, list[Op]] = defaultdict(list)
        for op in function.walk():
            if op.target:
                self.yields[op.target].append(op)
        self.arrivals: defaultdict[tuple[Op, int], list[Interval]] = defaultdict(list)
        # Carried values that are taken to stay on one side of their first value: above it if True.
        self.guesses: dict[Value, bool] = {}
        self.refuted: set[Value] = set()

    def run(self) -> "_Walk[T]":
        """Guesses are proved by induction on the way. A wrong one costs another walk."""
        while True:
            refuted = len(self.refuted)
            facts = Facts()
            for value in filter(is_integral, self.function.body.params):
                facts.declare(value)
            self.block(self.function.body, facts)
            if len(self.refuted) == refuted:
                return self
            for table in (self.answers, self.arrivals, self.guesses):
                table.clear()

    def block(self, block: Block, facts: Facts) -> None:
        self.record(block.params, facts)
        for op in block.ops:
            if op.results and not op.blocks:
                facts.define(op)
            if (answer := self.question(op, facts)) is not None:
                self.answers[op] = answer
            if op.name in _STEPS:
                _STEPS[op.name](self, op, facts)
            self.record(op.results, facts)

    def record(self, values: list[Value], facts: Facts) -> None:
        for value in values:
            if value in facts.intervals:
                self.defined[value] = facts.intervals[value]

    def check(self, op: Op, facts: Facts) -> None:
        facts.assume(op.operands[0], True)

    def alloc(self, op: Op, facts: Facts) -> None:
        for extent in op.operands:
            facts.narrow(extent, EXTENT)

    def if_(self, op: Op, facts: Facts) -> None:
        for block, truth, inner in zip(
            op.blocks, (True, False), (facts.copy(), facts), strict=True
        ):
            inner.assume(op.operands[0], truth)
            self.block(block, inner)

    def scope(self, op: Op, facts: Facts) -> None:
        self.block(op.body, facts.copy())
        self.merge(op, facts)

    def routine(self, op: Op, facts: Facts) -> None:
        self.block(op.body, facts.copy())
        for result in filter(is_integral, op.results):
            facts.declare(result)

    def loop(self, op: Op, facts: Facts) -> None:
        inner, trips = facts.copy(), FAR
        if op.name == "for":
            lo, hi = op.operands[:2]
            trips = max(facts.excess(hi, lo), 1)
            inner.declare(op.index)
            inner.order(op.index, hi, -1)
            inner.order(lo, op.index, 0)
        self.arrive(op, op.initial, facts)
        for position, carried in enumerate(op.carried):
            if is_integral(carried):
                self.carry(op, position, trips, inner)
        self.block(op.body, inner)
        self.merge(op, facts)

    def carry(self, loop: Op, position: int, trips: int, facts: Facts) -> None:
        carried, initial = loop.carried[position], loop.initial[position]
        growth = _Growth(self.yields.__getitem__, facts)
        (lo, hi), (down, up) = facts.interval(initial), growth.per_trip(loop, position)
        reach = lo + min(down, 0) * (trips - 1), hi + max(up, 0) * (trips - 1)
        facts.declare(carried, reach)
        if (down >= 0 or up <= 0) and carried not in self.refuted:
            self.guesses[carried] = rises = down >= 0
            facts.order(*((initial, carried) if rises else (carried, initial)), 0)

    def yield_(self, op: Op, facts: Facts) -> None:
        target = op.target
        assert target
        self.arrive(target, op.operands, facts)
        if not target.is_loop:
            return
        for carried, initial, value in zip(
            target.carried, target.initial, op.operands, strict=True
        ):
            if carried in self.guesses:
                low, high = (initial, value) if self.guesses[carried] else (value, initial)
                if facts.excess(low, high) > 0:
                    self.refuted.add(carried)

    def arrive(self, target: Op, values: list[Value], facts: Facts) -> None:
        for position, value in enumerate(values):
            if is_integral(value):
                self.arrivals[target, position].append(facts.interval(value))

    def merge(self, op: Op, facts: Facts) -> None:
        for position, result in enumerate(op.results):
            if is_integral(result):
                facts.declare(result, hull(self.arrivals[op, position]))


_STEPS: dict[str, Callable[..., None]] = {
    "check": _Walk.check,
    "alloc": _Walk.alloc,
    "if": _Walk.if_,
    "scope": _Walk.scope,
    "routine": _Walk.routine,
    "for": _Walk.loop,
    "while": _Walk.loop,
    "yield": _Walk.yield_,
}


class _Growth:
    """How much is added to a carried value, wrapping aside, judged before its loop is walked."""

    def __init__(self, yields: Callable[[Op], list[Op]], facts: Facts) -> None:
        self.yields = yields
        self.facts = facts
        self.budget = 64  # values to look at, since a counter is a short chain of them

    def per_trip(self, loop: Op, position: int) -> Interval:
        origin = loop.carried[position]
        return hull(self.since(origin, jump.operands[position]) for jump in self.yields(loop))

    def since(self, origin: Value, value: Value) -> Interval:
        if value is origin:
            return 0, 0
        self.budget -= 1
        op = value.op
        if op is None or self.budget < 0 or value in self.facts.intervals:
            return ANY
        if op.name in ("add", "sub"):
            return self.sum(origin, op)
        if op.is_loop:
            return self.inner_loop(origin, op, position_of(value))
        choices = alternatives(value, self.yields) or ()
        return hull(self.since(origin, choice) for choice in choices)

    def sum(self, origin: Value, op: Op) -> Interval:
        a, b = op.operands
        if op.name == "add" and (b is origin or isinstance(a, Const)):
            a, b = b, a
        if isinstance(b, Const) or b in self.facts.intervals:
            down, up = self.facts.interval(b)
        elif (cast := b.made_by("cast")) and is_integral(cast.operands[0]):
            source = cast.operands[0].scalar
            down, up = source.limits if source.bits < b.scalar.bits else ANY
        else:
            return ANY
        lo, hi = self.since(origin, a)
        return _saturated(
            (lo + down, hi + up) if op.name == "add" else (lo - up, hi - down), lo, hi
        )

    def inner_loop(self, origin: Value, loop: Op, position: int | None) -> Interval:
        if position is None or loop is origin.op:
            return ANY
        lo, hi = self.since(origin, loop.initial[position])
        down, up = self.per_trip(loop, position)
        return lo if down >= 0 else -FAR, hi if up <= 0 else FAR


def _saturated(interval: Interval, lo: int, hi: int) -> Interval:
    """An end that was unbounded stays so, whatever is added to it."""
    return meet(ANY, (-FAR if lo == -FAR else interval[0], FAR if hi == FAR else interval[1]))
