"""What patched code calls at the start of a function and at a loop's header."""

from __future__ import annotations

import sys
import traceback
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from time import perf_counter
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from jupyter_jit.capture import is_library_file
from jupyter_jit.cpython import Entry
from jupyter_jit.limits import limits
from jupyter_jit.report import Stop
from jupyter_jit.runtime import callees, clocks, debuggers, resting
from jupyter_jit.runtime.bindings import Binding
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.options import StrictError
from jupyter_jit.runtime.regions import TOO_SHORT, region_for, workshop
from jupyter_jit.runtime.stopwatch import Stopwatch
from jupyter_jit.runtime.variants import Variant

if TYPE_CHECKING:
    from jupyter_jit.runtime.units import Unit

# A call counts as at least this many seconds. Only calls that come less often are timed.
_HEAT_OF_A_CALL, _WORTH_TIMING = 20e-6, 100e-6
# An inner loop waits so many times longer, for the loop around it to take it in.
_DEFERENCE = 4
# A function waits for so many calls, for the code that calls it to do the same.
_MOST_WAITS = 12
# A loop is hot after so many iterations that go into native code and come back.
_ROUND_TRIPS = 25
# Entries in vain after which a probe stops looking even at those, by default and when eager.
_STRIKES, _EAGER_STRIKES = 10, 100
_MOST_BINDINGS = 16
# Seconds without a miss after which the next one is worth looking into.
_A_WHILE = 0.002
# Python's own error is the better one for a loop that stops for any other reason.
_STRICT_KINDS = frozenset(
    {"unsupported", "reads-frames", "irreducible", "too-complex", "recursion", "errstate"}
    | {"variant-limit", "size-limit", "time-limit", "internal-error", "machine"}
)

Run = Iterator[Any] | None

# A binding refers to the code object that holds its probe, and the garbage collector does not look
# inside code objects. So only the latest probes keep their bindings; others bind again if need be.
_MOST_BOUND = 256
_bound: deque[Probe] = deque()


def bound() -> list[Probe]:
    """Returns the probes whose code may be running natively, in the order of their first runs."""
    return list(_bound)


class Probe:
    """`outer` is the probe of the enclosing loop. `cpython.patch` describes the protocol."""

    __slots__ = (
        "_bindings", "_last", "_misses", "_runs", "_since", "_strikes", "_waits", "entry",
        "nap", "on_entry", "on_repeat", "outer", "region", "unit",
    )  # fmt: skip

    def __init__(self, unit: Unit, entry: Entry, outer: Probe | None) -> None:
        self.unit = unit
        self.entry = entry
        self.outer = outer
        self.region = region_for(entry, unit.options)
        self.on_entry = self.on_repeat = True
        self.nap = 0.0
        self._bindings: list[Binding] = []
        self._misses = self._strikes = self._runs = self._waits = 0
        # When Python last passed here, or zero if it has not been running since.
        self._last = 0.0
        # The idle clock's reading when Python began on this loop, while it is being timed.
        self._since: float | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return self.unit.probe_at, (self.entry.program, self.entry.start)

    def hit(self, first: bool, values: tuple[Any, ...]) -> Run:
        """Returns what `Binding.start` does, or None for Python to carry on."""
        __tracebackhide__ = __debuggerskip__ = True
        if debuggers.is_attached():
            return self._stand_back()
        for binding in self._bindings:
            # Arguments that are kept but not used would make the loop's iterator look shared.
            arguments = None if binding.variant.stale else binding.check(values)
            if arguments is not None:
                self._last = 0.0
                if binding.variant.declined:
                    frame = sys._getframe(1)
                    return self._decline(_hit_in_vain(binding.variant, frame), frame)
                return binding.start(arguments)
        return self._miss(first, values)

    def _stand_back(self) -> Run:
        self.unit.notify(debuggers.NOTICE)
        self._last = 0.0
        resting.rest(self, entirely=False)
        return None

    def _miss(self, first: bool, values: tuple[Any, ...]) -> Run:
        __tracebackhide__ = True
        region, now = self.region, perf_counter() - workshop.seconds
        gap, self._last = now - self._last if self._last else 0.0, now
        if first:
            self.on_repeat = True
            self._begin(values)
        elif counters.native_runs == self._runs:
            region.heat += gap
        else:
            region.heat += max(gap, limits.hot_seconds / _ROUND_TRIPS)
        if self.entry.loop:
            self._time_iteration(has_begun=first or not gap)
        self._runs = counters.native_runs
        self._misses = 1 if gap > _A_WHILE else self._misses + 1
        is_hot = self._is_hot() and not self._awaits_caller(sys._getframe(2))
        is_timed = region.heat >= 0 and not (self.entry.loop or region.reaches_native_code)
        if is_timed and not is_hot and not 0 < gap < _WORTH_TIMING:
            self._time_call(sys._getframe(2))
        # A variant may fit that only lacks a binding. Finding out is slow, so it is done ever less.
        if not is_hot and (self._misses & self._misses - 1 or not region.variants):
            return None

        code = sys._getframe(2).f_code
        for variant in region.variants:
            if found := variant.captured.assumptions.matches(values, code):
                return self._bind(variant, found, code)
        if is_hot and not region.problem:
            added = region.add_variant(code, values)
            if added and (found := added.captured.assumptions.matches(values, code)):
                self._hurry_outermost()
                return self._bind(added, found, code)
            if is_timed and not self._is_hot():  # it was only expected to be
                self._time_call(sys._getframe(2))
        return self._decline(region.problem, sys._getframe(2)) if region.problem else None

    def _time_call(self, frame: FrameType) -> None:
        self.region.stopwatch = Stopwatch(frame)
        clocks.claim_rest_of(self.region, frame)

    def _time_iteration(self, *, has_begun: bool) -> None:
        if self._since is not None and not has_begun:
            clocks.claim(self.region, self._since)
        elif not self.entry.program.suspends:  # between a generator's iterations, others run
            self._since = clocks.idle()

    def _begin(self, values: tuple[Any, ...]) -> None:
        region, entry = self.region, self.entry
        if entry.loop and not self._misses and not self.unit.options.at_first_use:
            variables = dict(zip(entry.locals, values[1:], strict=False))
            known = variables if entry.program.is_function else values[0]
            classes = {name: type(known[name]) for name in region.assigned if name in known}
            region.experience.began_with(classes)
        elif not entry.loop:
            program, namespace, took = entry.program, values[0], region.last_call()
            if program.is_function:
                region.heat += max(took, _HEAT_OF_A_CALL)
            elif callees.loops_within_a_step(program, namespace):
                region.heat = max(region.heat, 0.0) + took
            else:
                region.heat = -1.0
            is_served = region.reaches_native_code and program.is_function
            if not (self._misses or is_served) and any(
                look(program.code, namespace, values[1:])
                for look in (callees.hides_a_loop, callees.goes_over_many)
            ):
                region.heat = limits.hot_seconds

    def _is_hot(self) -> bool:
        if self.unit.options.at_first_use:
            return self.region.heat >= 0
        defers = self.outer is not None and self.outer.on_repeat
        patience = self.region.foresight.patience * (_DEFERENCE if defers else 1)
        return self.region.heat >= limits.hot_seconds * patience

    def _awaits_caller(self, frame: FrameType) -> bool:
        """Whether this function is called from code that is about to take it in."""
        if self.entry.loop or self.unit.options.at_first_use or self._waits >= _MOST_WAITS:
            return False
        for caller, line in islice(traceback.walk_stack(frame), 1, limits.max_inline_depth):
            probes = (each for each in caller.f_code.co_consts if isinstance(each, Probe))
            if any(probe._is_warming_at(line) for probe in probes):
                self._waits += 1
                return True
        return False

    def _is_warming_at(self, line: int) -> bool:
        loop, region = self.entry.loop, self.region
        is_running = loop.line <= line <= loop.last_line if loop else region.stopwatch is not None
        return is_running and self.on_repeat and not region.variants

    def _hurry_outermost(self) -> None:
        """The loops around a hot one are hot. Only the outermost of them is worth compiling."""
        probe = self.outer
        while probe and probe.on_repeat:
            is_outermost = not (probe.outer and probe.outer.on_repeat)
            probe.region.heat, probe._last = limits.hot_seconds * is_outermost, 0.0
            probe = probe.outer

    def _bind(self, variant: Variant, arguments: tuple[Any, ...], code: CodeType) -> Run:
        if variant.is_parallel:
            self.unit.hire()
        binding = Binding(self, variant, arguments[1], code)
        if variant in self.region.variants:
            kept = [each for each in self._bindings if not each.variant.stale]
            if not self._bindings:
                _bound.append(self)
            self._bindings = [binding, *kept[: _MOST_BINDINGS - 1]]
            while len(_bound) > _MOST_BOUND:
                _bound.popleft()._bindings = []
        self._last = 0.0
        if variant.declined:
            frame = sys._getframe(3)
            return self._decline(_hit_in_vain(variant, frame), frame)
        return binding.start((binding.table, *arguments[1:]))

    def _decline(self, why: Stop, frame: FrameType) -> Run:
        __tracebackhide__ = True
        if self.unit.options.strict and self.entry.loop and why.reason.kind in _STRICT_KINDS:
            remedy = f" ({why.reason.remedy})" if why.reason.remedy else ""
            raise StrictError(
                f"the loop on line {self.entry.loop.line} would stay in Python: "
                f"on line {why.span.line}, {why.reason.text}{remedy}"
            )
        if why.reason.kind == "not-yet":
            return None
        self._since = None
        if not self.entry.program.suspends:
            clocks.claim_rest_of(self.region, frame)
        allowed = _EAGER_STRIKES if self.unit.options.at_first_use else _STRIKES
        self._strikes = (self._strikes + 1) % allowed
        resting.rest(self, entirely=not self._strikes)
        return None


def _hurry_caller(probes: list[Probe], line: int) -> None:
    """A short function that is hot outside any loop, as a sort's key is, makes its caller hot."""
    loops = (probe.entry.loop for probe in probes)
    if not any(loop and loop.line <= line <= loop.last_line for loop in loops):
        for probe in probes:
            if not (probe.entry.loop or probe.region.variants):
                probe.region.heat = limits.hot_seconds * probe.region.foresight.patience


def _hit_in_vain(variant: Variant, frame: FrameType) -> Stop:
    """Returns why a variant was declined. Only its callers show whether that has a remedy."""
    assert variant.declined
    variant.idle_hits += 1
    if variant.declined.reason is TOO_SHORT and frame.f_back:
        caller = frame.f_back.f_code
        probes = [each for each in caller.co_consts if isinstance(each, Probe)]
        _hurry_caller(probes, frame.f_back.f_lineno)
        if not (probes or is_library_file(caller.co_filename)):
            reason = replace(TOO_SHORT, remedy="put `%%jit` on the loop that calls it")
            variant.declined = replace(variant.declined, reason=reason)
    return variant.declined
