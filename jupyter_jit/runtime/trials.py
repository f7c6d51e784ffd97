"""Runs a region in the IR evaluator, with the interface of machine code.

A short trial shows what comes out of a region's opaque calls and how often each is made, before
any time goes into compiling it.
"""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from jupyter_jit.capture import Captured
from jupyter_jit.ir import Function, Op, Scalar, kinds
from jupyter_jit.ir.evaluator import Outcome, evaluate
from jupyter_jit.report import Reason
from jupyter_jit.runtime import interrupts

_LEAST, _ITERATIONS, _SECONDS = 2, 300, 0.02
# A call is rare if it is made in less than this share of the iterations.
_RARE = 0.02
# What native code must save, as a multiple of what its calls add and of what they take.
_MARGIN, _SHARE = 1.5, 0.1
# The share that it is taken to save of an operation on whole arrays, beyond the nanoseconds that
# `savings` and the trial's own clock account for.
_REPLACED, _BRIEF = 0.5, 2000

UNPROFITABLE = Reason(
    "unprofitable",
    "most of this is calls into Python or NumPy, so native code would not be faster",
    "keep the innermost loop to arithmetic on numbers and array elements",
)


class Evaluated:
    """Subclasses decide where to stop early. `measures` are a run's progress, time and threads."""

    measures = 0, 0, 0

    def __init__(self, function: Function) -> None:
        self.function = function

    def evaluate(self, inputs: Sequence[Any]) -> Outcome:
        return evaluate(self.function, inputs, self)

    def run(self, arguments: tuple[Any, ...]) -> Any:
        self._table, self._sources, *given = arguments
        params = self.function.body.params
        inputs = [_input(value, param.type) for value, param in zip(given, params, strict=True)]
        outcome, error = None, None
        try:
            with interrupts.held() as self._held:
                outcome = self.evaluate(inputs)
        except BaseException as interrupt:
            if outcome is None:
                raise
            error = interrupt
        finish, sources = self._table[0], self._sources
        del self._table, self._sources
        sources += outcome.unwound
        flags = bytes(
            outcome.warnings.get(n, 0) for n in range(1 + max(outcome.warnings, default=-1))
        )
        where = (outcome.point, outcome.cause, *self.measures)
        return finish(sources, *where, flags, error or outcome.error, *outcome.values)

    def call(self, site: int, *arguments: Any) -> Any:
        self._held.holding = False
        try:
            return self._table[3 + site](self._sources, *arguments)
        finally:
            self._held.holding = True

    def changed(self) -> bool:
        return bool(self._table[1](self._sources))

    def interrupts(self, op: Op) -> bool:
        return op.name == "poll" and self._held.arrived


def _input(value: Any, type: Any) -> Any:
    if not isinstance(type, Scalar):
        return value
    (number,) = kinds.unbox(value)
    return float(number) if type.is_float else number


class Trial(Evaluated):
    """Stops after a few iterations, and counts what they did."""

    def __init__(self, captured: Captured) -> None:
        super().__init__(captured.function)
        self._captured = captured
        self._deadline = 0.0
        self._iterations: Counter[Any] = Counter({None: 1})
        self._calls: Counter[Any] = Counter()
        self._fastest: dict[Any, int] = {}

    def call(self, site: int, *arguments: Any) -> Any:
        where, start = self._captured.calls[site].site, time.perf_counter_ns()
        self._calls[where] += 1
        result = super().call(site, *arguments)
        took = time.perf_counter_ns() - start
        self._fastest[where] = min(took, self._fastest.get(where, took))
        return result

    def interrupts(self, op: Op) -> bool:
        if op.name != "poll":
            return False
        # Other programs' use of the machine should not make a trial shorter.
        count, now = self._iterations.total(), time.thread_time()
        self._deadline = self._deadline or now + _SECONDS
        if count > _ITERATIONS or (count > _LEAST and now > self._deadline):
            return True
        self._iterations[self._captured.polls[op.attrs["cause"]]] += 1
        return super().interrupts(op)

    def rare_calls(self, captured: Captured) -> frozenset[Any]:
        """Returns the sites of the calls that played next to no part in the verdict."""
        few = _RARE * (self._iterations.total() - 1)
        return frozenset(call.site for call in captured.calls if self._calls[call.site] < few)

    def _spent(self, site: Any) -> int:
        return max(self._fastest.get(site, 0) - _BRIEF, 0) * self._calls[site]

    def favours(self, captured: Captured) -> bool:
        """Whether native code would win, as captured with what this trial has shown."""
        saved = sum(captured.savings[loop] * count for loop, count in self._iterations.items())
        costs = {call.site: call.cost for call in captured.calls}
        added = sum(cost * self._calls[site] for site, cost in costs.items())
        # The first call of a function is no measure of the rest.
        timed = (site for site in costs if self._calls[site] > 1)
        inside = sum(self._spent(site) for site in timed)
        gone = (self._fastest.keys() & captured.array_sites) - costs.keys()
        replaced = sum(self._spent(site) for site in gone)
        return saved + _REPLACED * replaced > _MARGIN * added + _SHARE * inside
