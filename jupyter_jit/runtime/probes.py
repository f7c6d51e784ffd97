"""What patched code calls at the start of a function and at a loop's header."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from jupyter_jit.capture import is_library_file
from jupyter_jit.cpython import Entry
from jupyter_jit.report import Stop
from jupyter_jit.runtime import debuggers, resting
from jupyter_jit.runtime.bindings import Binding
from jupyter_jit.runtime.hotness import Thermometer
from jupyter_jit.runtime.options import StrictError
from jupyter_jit.runtime.regions import TOO_SHORT, region_for
from jupyter_jit.runtime.variants import Variant
from jupyter_jit.runtime.workshops import workshop

if TYPE_CHECKING:
    from jupyter_jit.runtime.units import Unit

# Entries in vain after which a probe stops looking even at those, by default and when eager.
_STRIKES, _EAGER_STRIKES = 10, 100
_MOST_BINDINGS = 16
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
        "_bindings", "_is_expecting", "_strikes", "entry", "nap", "on_entry", "on_repeat", "outer",
        "region", "thermometer", "unit",
    )  # fmt: skip

    def __init__(self, unit: Unit, entry: Entry, outer: Probe | None) -> None:
        self.unit = unit
        self.entry = entry
        self.outer = outer
        self.region = region_for(entry, unit.options)
        self.on_entry = self.on_repeat = True
        self.nap = 0.0
        self._bindings: list[Binding] = []
        self._strikes = 0
        # Whether it has left a variant with LLVM.
        self._is_expecting = False
        self.thermometer = Thermometer(self)

    @property
    def is_bound(self) -> bool:
        return any(not each.variant.stale for each in self._bindings)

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
                self.thermometer.last = 0.0
                if binding.variant.declined:
                    frame = sys._getframe(1)
                    return self._decline(self._hit_in_vain(binding.variant, frame), frame)
                return binding.start(arguments)
        return self._miss(first, values)

    def _stand_back(self) -> Run:
        self.unit.notify(debuggers.NOTICE)
        self.thermometer.last = 0.0
        resting.rest(self, entirely=False)
        return None

    def _miss(self, first: bool, values: tuple[Any, ...]) -> Run:
        __tracebackhide__ = True
        region, thermometer = self.region, self.thermometer
        if first:
            self.on_repeat = True
        is_hot = thermometer.note(first, values)
        is_new = self._is_expecting and not workshop.errand
        # A variant may fit that only lacks a binding. Finding out is slow, so it is done ever less.
        is_due = region.variants and not thermometer.misses & thermometer.misses - 1
        if is_hot or is_new or is_due:
            code, self._is_expecting = sys._getframe(2).f_code, self._is_expecting and not is_new
            variant, found = _fitting(region.variants, values, code)
            if is_hot and not (found or region.problem):
                added, is_new = region.add_variant(code, values), True
                variant, found = _fitting([added] if added else [], values, code)
                self._is_expecting = workshop.errand is not None
            if variant and found:
                if is_new:
                    thermometer.hurry_outermost()
                return self._bind(variant, found, code)
            if region.problem:
                return self._decline(region.problem, sys._getframe(2))
        thermometer.carry_on()
        return None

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
        self.thermometer.last = 0.0
        if variant.declined:
            frame = sys._getframe(3)
            return self._decline(self._hit_in_vain(variant, frame), frame)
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
        self.thermometer.stop(frame)
        allowed = _EAGER_STRIKES if self.unit.options.at_first_use else _STRIKES
        self._strikes = (self._strikes + 1) % allowed
        resting.rest(self, entirely=not self._strikes)
        return None

    def _hit_in_vain(self, variant: Variant, frame: FrameType) -> Stop:
        """Returns why a variant was declined. Only its callers show whether that has a remedy."""
        assert variant.declined
        variant.idle_hits += 1
        if variant.declined.reason is TOO_SHORT and (caller := frame.f_back):
            is_marked = self.thermometer.hurry_caller(caller)
            if not (is_marked or is_library_file(caller.f_code.co_filename)):
                reason = replace(TOO_SHORT, remedy="put `%%jit` on the loop that calls it")
                variant.declined = replace(variant.declined, reason=reason)
        return variant.declined


def _fitting(
    variants: list[Variant], values: tuple[Any, ...], code: CodeType
) -> tuple[Variant, tuple[Any, ...]] | tuple[None, None]:
    """Returns the first variant whose guards hold, and what they found."""
    for variant in variants:
        if found := variant.captured.assumptions.matches(values, code):
            return variant, found
    return None, None
