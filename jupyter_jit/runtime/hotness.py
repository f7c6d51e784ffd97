"""Decides when the code behind a probe has been left to Python for long enough."""

from __future__ import annotations

import sys
import traceback
from itertools import islice
from time import perf_counter
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from jupyter_jit.limits import limits
from jupyter_jit.runtime import callees, clocks, resting
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.stopwatch import Stopwatch
from jupyter_jit.runtime.workshops import workshop

if TYPE_CHECKING:
    from jupyter_jit.runtime.probes import Probe

# A call counts as at least this many seconds. Only calls that come less often are timed.
_HEAT_OF_A_CALL, _WORTH_TIMING = 20e-6, 100e-6
# An inner loop waits so many times longer, for the loop around it to take it in.
_DEFERENCE = 4
# A function waits for so many calls, for the code that calls it to do the same.
_MOST_WAITS = 12
# A loop is hot after so many iterations that go into native code and come back.
_ROUND_TRIPS = 25
# Seconds without a miss after which the next one is worth looking into.
_A_WHILE = 0.002
# The user's frame lies above those of `hit`, `_miss` and a method here.
_DEPTH = 3


class Thermometer:
    """Turns a probe's *misses*, in which it finds no code to run, into its region's heat."""

    __slots__ = ("_gap", "_lap", "_runs", "_since", "_waits", "last", "misses", "probe")

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.misses = self._runs = self._waits = 0
        # When Python last passed here, or zero if it has not been running since.
        self.last = 0.0
        # The seconds between the last two misses, and those of the last lap if it was all Python's.
        self._gap = self._lap = 0.0
        # The idle clock's reading when Python began on this loop, while it is being timed.
        self._since: float | None = None

    def note(self, first: bool, values: tuple[Any, ...]) -> bool:
        """Books a miss, and returns whether to compile now."""
        region, is_loop = self.probe.region, self.probe.entry.loop
        # What is being compiled may well take this code in.
        is_waiting = workshop.errand is not None and workshop.is_away()
        now = perf_counter() - workshop.seconds
        gap = self._gap = now - self.last if self.last else 0.0
        has_stayed = counters.native_runs == self._runs
        self.last, self._lap = now, gap if has_stayed and not first else 0.0
        if not self.misses:
            region.outlook.begin()
        if is_waiting:
            region.heat = min(region.heat, 0.0)
        if first:
            self._begin(values)
        elif not is_waiting:
            region.heat += gap if has_stayed else max(gap, limits.hot_seconds / _ROUND_TRIPS)
        if is_loop:
            self._time_iteration(has_begun=first or not gap)
        self._runs = counters.native_runs
        self.misses = 1 if gap > _A_WHILE else self.misses + 1
        return (
            self.is_hot()
            and self._repays(now, values)
            and not self._awaits_caller(sys._getframe(_DEPTH))
        )

    def carry_on(self) -> None:
        """Is called when Python goes on after a miss."""
        probe, region = self.probe, self.probe.region
        if not 0 < self._gap < _WORTH_TIMING:
            if region.heat >= 0 and not (probe.entry.loop or region.reaches_native_code):
                region.stopwatch = Stopwatch(frame := sys._getframe(_DEPTH))
                clocks.claim_rest_of(region, frame)
        elif resting.is_lull() and not probe.is_bound and not probe.unit.options.at_first_use:
            self.stop(sys._getframe(_DEPTH))
            self.last = 0.0
            resting.doze(probe)

    def stop(self, frame: FrameType) -> None:
        """The probe is about to close, so the rest of the frame's time is put down to it."""
        self._since = None
        if not self.probe.entry.program.suspends:
            clocks.claim_rest_of(self.probe.region, frame)

    def is_hot(self) -> bool:
        probe, region = self.probe, self.probe.region
        if probe.unit.options.at_first_use:
            return region.heat >= 0
        defers = probe.outer is not None and probe.outer.on_repeat
        patience = region.foresight.patience * (_DEFERENCE if defers else 1)
        return region.heat >= limits.hot_seconds * patience

    def hurry_outermost(self) -> None:
        """The loops around a hot one are hot. Only the outermost of them is worth compiling."""
        probe = self.probe.outer
        while probe and probe.on_repeat:
            is_outermost = not (probe.outer and probe.outer.on_repeat)
            probe.region.heat, probe.thermometer.last = limits.hot_seconds * is_outermost, 0.0
            probe = probe.outer

    def _time_iteration(self, *, has_begun: bool) -> None:
        if self._since is not None and not has_begun:
            clocks.claim(self.probe.region, self._since)
        elif not self.probe.entry.program.suspends:  # between a generator's iterations, others run
            self._since = clocks.idle()

    def _begin(self, values: tuple[Any, ...]) -> None:
        region, entry = self.probe.region, self.probe.entry
        if entry.loop and not self.misses and not self.probe.unit.options.at_first_use:
            variables = dict(zip(entry.locals, values[1:], strict=False))
            known = variables if entry.program.is_function else values[0]
            classes = {name: type(known[name]) for name in region.assigned if name in known}
            region.experience.began_with(classes)
        elif not entry.loop:
            program, namespace, self._lap = entry.program, values[0], region.last_call()
            if program.is_function:
                region.heat += max(self._lap, _HEAT_OF_A_CALL)
            elif callees.loops_within_a_step(program, namespace):
                region.heat = max(region.heat, 0.0) + self._lap
            else:
                region.heat = -1.0
            is_served = region.reaches_native_code and program.is_function
            if not (self.misses or is_served) and any(
                look(program.code, namespace, values[1:])
                for look in (callees.hides_a_loop, callees.goes_over_many)
            ):
                region.heat = limits.hot_seconds
                region.outlook.insist()

    def _repays(self, now: float, values: tuple[Any, ...]) -> bool:
        probe, region = self.probe, self.probe.region
        if probe.unit.options.at_first_use or region.foresight.patience < 1:
            return True
        in_python = now - clocks.spent.nanoseconds * 1e-9
        return region.outlook.repays(in_python, self._lap, probe.entry.taken and values[-1])

    def _awaits_caller(self, frame: FrameType) -> bool:
        """Whether this function is called from code that is about to take it in."""
        probe = self.probe
        if probe.entry.loop or probe.unit.options.at_first_use or self._waits >= _MOST_WAITS:
            return False
        for caller, line in islice(traceback.walk_stack(frame), 1, limits.max_inline_depth):
            if any(_is_warming_at(each, line) for each in self._probes_in(caller.f_code)):
                self._waits += 1
                return True
        return False

    def hurry_caller(self, frame: FrameType) -> bool:
        """A short function that is hot outside any loop, as a sort's key is, makes its caller hot.

        Returns whether the caller, whose frame this is, has probes.
        """
        probes = self._probes_in(frame.f_code)
        loops = (probe.entry.loop for probe in probes)
        if not any(loop and loop.line <= frame.f_lineno <= loop.last_line for loop in loops):
            for probe in probes:
                if not (probe.entry.loop or probe.region.variants):
                    probe.region.heat = limits.hot_seconds * probe.region.foresight.patience
        return bool(probes)

    def _probes_in(self, code: CodeType) -> list[Probe]:
        return [each for each in code.co_consts if type(each) is type(self.probe)]


def _is_warming_at(probe: Probe, line: int) -> bool:
    loop, region = probe.entry.loop, probe.region
    is_running = loop.line <= line <= loop.last_line if loop else region.stopwatch is not None
    return is_running and probe.on_repeat and not region.variants
