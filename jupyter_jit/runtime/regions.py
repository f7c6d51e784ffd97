"""All that is known of one function or loop, whichever copy of its code is running."""

import time
import traceback
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from types import CodeType
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.backends import cpu
from jupyter_jit.capture import Captured, Experience, assigned_names, capture
from jupyter_jit.cpython import Entry
from jupyter_jit.guards import Failure
from jupyter_jit.limits import Exceeded, limits, too_varied
from jupyter_jit.report import FlowGraph, Reason, Span, Stop, Timing
from jupyter_jit.runtime import clocks, float_errors, history, scouting, trials
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.foresight import Foresight
from jupyter_jit.runtime.options import Options
from jupyter_jit.runtime.outlooks import Outlook, cells
from jupyter_jit.runtime.stopwatch import Stopwatch
from jupyter_jit.runtime.variants import Variant
from jupyter_jit.runtime.workshops import Job, workshop

_REMEMBERED = 512
_LEVELS_TO_COMPILE = 250
_MOST_RELEARNING = 6
# Nanoseconds that code without a loop must save to pay for the way in and out.
_WORTH_ENTERING = 2000


class Region:
    """`problem` is set once no further variant may be made."""

    def __init__(self, entry: Entry, options: Options) -> None:
        self.entry = entry
        self.options = options
        self.assigned = assigned_names(entry)
        self.variants: list[Variant] = []
        self.experience = Experience()
        # Seconds that it has run in Python since it was last captured.
        self.heat = 0.0
        self.foresight = Foresight(_key(entry, options), is_loop=entry.loop is not None)
        self.outlook = Outlook()
        self.stopwatch: Stopwatch | None = None
        # Whether a call that was timed has run other regions natively, which then do its work.
        self.reaches_native_code = False
        self.problem: Stop | None = None
        self._trial: trials.Trial | None = None
        self._retried: set[object] = set()
        # For the report: the variants that have been outgrown, the seconds of all captures and
        # of Python, and the lines of this function that are compiled into its callers.
        self.retired: list[Variant] = []
        self.capturing = self.python = 0.0
        self.inlined: frozenset[int] = frozenset()
        self.graph: FlowGraph | None = None
        self.history = history.History()

    @property
    def name(self) -> str:
        program = self.entry.program
        return program.code.co_qualname if program.is_function else "top level"

    @cached_property
    def lines(self) -> tuple[int, ...]:
        """The numbers of the lines that have its own code."""
        program, loop = self.entry.program, self.entry.loop
        blocks = (program.blocks[start] for start in (loop.members if loop else program.blocks))
        steps = (step for block in blocks for step in program.steps[block.start : block.stop])
        return tuple(sorted({step.line for step in steps if step.line > 0}))

    @property
    def all_variants(self) -> list[Variant]:
        return list(dict.fromkeys([*self.variants, *self.retired]))

    def totals(self) -> tuple[int, Timing]:
        """Returns its native runs and its times."""
        variants = self.all_variants
        timing = sum((variant.timing for variant in variants), Timing())
        python = self.python + clocks.unclaimed(self)
        runs = sum(variant.runs for variant in variants)
        return runs, replace(timing, capture=self.capturing, python=python)

    def span(self, code: CodeType) -> Span:
        loop, program = self.entry.loop, self.entry.program
        first = code.co_firstlineno if program.is_function else program.steps[0].line
        return Span(code.co_filename, loop.line if loop else first)

    def fingerprint(self) -> tuple[Any, ...]:
        counts = [(v.stale, v.nanoseconds, v.idle_hits) for v in self.all_variants]
        python = self.python + clocks.unclaimed(self)
        return self.problem is None, self.capturing, python, self.inlined, counts

    def last_call(self) -> float:
        """Returns, once, the seconds that the last timed call spent, if it stayed in Python."""
        stopwatch, self.stopwatch = self.stopwatch, None
        self.reaches_native_code |= stopwatch is not None and stopwatch.saw_native_code
        return stopwatch.seconds if stopwatch and not self.reaches_native_code else 0.0

    def outgrow(self, variant: Variant) -> None:
        """Has a variant captured again, with what has been learnt since."""
        if variant in self.variants and len(self.retired) < _MOST_RELEARNING:
            self.retired.append(variant)
            variant.stale = True
            self.variants.remove(variant)
            self.heat = limits.hot_seconds

    def retry(self, variant: Variant, site: object) -> None:
        """Gives a variant another trial, once, because a call that was rare has turned hot."""
        self._retried.add(site)
        self.outgrow(variant)

    def add_variant(self, code: CodeType, values: tuple[Any, ...]) -> Variant | None:
        """Captures the region for these values, and compiles it.

        A variant for a trial is returned, but not kept. One that LLVM is still working on is only
        kept, when it is done.
        """
        if cpython.levels_left() < _LEVELS_TO_COMPILE:
            return None  # A recursion comes back up, and is hot still.
        workshop.catch_up()
        job, variant, is_left = Job(self, code), None, False
        with workshop.holding_up(), workshop.lock:
            if workshop.job:
                return None  # A finaliser or a signal handler has called in while we compile.
            workshop.job = job
            try:
                with self._surviving_bugs(code):
                    variant = self._prepare(job, values)
                if not variant or variant.code or variant in self.variants:
                    return variant
                self.heat, self._trial = 0.0, None
                is_left = self.outlook.can_overlap and not variant.declined
                if not is_left:
                    self._finish(variant, code, nullcontext)
            finally:
                workshop.job = None
        if is_left:
            workshop.send_off(job, partial(self._finish, variant, code))
        return variant if not workshop.is_away() and variant in self.variants else None

    @contextmanager
    def _surviving_bugs(self, code: CodeType) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            self.heat = 0.0
        except Exception as error:
            counters.internal_errors += 1
            text = f"the compiler has a bug: {''.join(traceback.format_exception(error))}"
            reason = Reason("internal-error", text, "the answer is Python's; please report this")
            self.problem = Stop(self.span(code), reason)

    def _prepare(self, job: Job, values: tuple[Any, ...]) -> Variant | None:
        """Captures, and judges whether the result is worth compiling."""
        code = job.code
        failures = [variant.captured.assumptions.failure(values, code) for variant in self.variants]
        if None in failures:
            # Another thread has compiled it while this one waited for its turn.
            return self.variants[failures.index(None)]
        failure = max(filter(None, failures), key=lambda each: each.position, default=None)
        if len(self.variants) >= limits.max_variants:
            self.problem = Stop(self.span(code), too_varied(failure))
            return None
        if failure:
            self.experience.varying.add(failure.guard.source.path)
        failed = (failure, self.variants[failures.index(failure)]) if failure else None
        variant = job.variant = self._capture(code, values, failure)
        captured, variant.failure = variant.captured, failed
        if not variant.declined and not self.options.at_first_use:
            if captured.calls and not self._trial:
                if captured.has_array_loops:
                    # The evaluator would take far longer over them than NumPy does.
                    variant = self._capture(code, values, failure, whole_arrays=False)
                variant.code = self._trial = trials.Trial(variant.captured)
                self.experience.has_been_tried = True
                return variant
            if self._trial:
                variant.rare_calls = self._trial.rare_calls(captured) - self._retried
            worth_entering = _WORTH_ENTERING + captured.assumptions.excess_cost
            is_short = not captured.polls and captured.savings[None] < worth_entering
            if is_short or (self._trial and captured.calls and not self._trial.favours(captured)):
                variant.declined = _why_not_worth_it(captured, self.span(code))
        is_early = self.foresight.patience < 1 and self.heat < limits.hot_seconds
        if is_early and (variant.declined or not variant.saved.exists):
            self.foresight.give_up()
            self._trial = None
            return None
        return variant

    def _finish(self, variant: Variant, code: CodeType, meanwhile: cpu.Meanwhile) -> None:
        with self._surviving_bugs(code):
            try:
                if not variant.declined:
                    variant.compile(meanwhile)
                    self._welcome(variant)
            except cpu.UnsupportedError as error:
                variant.declined = Stop(self.span(code), Reason("machine", str(error)))
            except Exceeded as error:
                variant.declined = Stop(self.span(code), error.reason)
            self.variants.append(variant)

    def _welcome(self, variant: Variant) -> None:
        _note_inlined(variant)
        if not self.options.at_first_use:
            self.foresight.confirm()
        # A scout's frame would show in a traceback from a call, which rules the GPU out anyway.
        is_candidate = not (variant.captured.is_for_gpu or variant.captured.calls)
        if scouting.IS_ON and self.options.target == "auto" and is_candidate:
            variant.scout = scouting.Scout(self, variant)
            variant.changed = variant.scout.watching(variant.changed)

    def _capture(
        self,
        code: CodeType,
        values: tuple[Any, ...],
        failure: Failure | None,
        whole_arrays: bool = True,
    ) -> Variant:
        start, depth = time.perf_counter(), limits.max_inline_depth
        captured = capture(
            self.entry,
            code,
            values,
            self.experience,
            fast=self.options.fast,
            max_inline_depth=depth,
            whole_arrays=whole_arrays,
            for_gpu=self.options.target == "gpu" or self.experience.bytes_for_gpu is not None,
            can_draw=cpu.is_faithful,
        )
        variant, assumptions = (
            Variant(captured, self.entry, str(failure) if failure else None),
            captured.assumptions,
        )
        if captured.warnings and not variant.declined:
            source = assumptions.read(
                f"{assumptions.constant(float_errors.reported)}()", "np.errstate"
            )
            if assumptions.example(source) is None:
                assumptions.assume(source, f"{source} is None", "does more than warn")
                variant.declined = Stop(self.span(code), float_errors.CANNOT_WAIT)
            else:
                assumptions.assume(source, f"{source} is not None", "only warns or ignores")
                variant.reported = assumptions.watch(source)
        assumptions.forget_examples()
        variant.file = code.co_filename
        variant.seconds["capture"] = time.perf_counter() - start
        self.capturing += variant.seconds["capture"]
        return variant


TOO_SHORT = Reason(
    "too-short", "a call is so short that it gains only as a part of native code that calls it"
)

_regions: OrderedDict[tuple[Any, ...], Region] = OrderedDict()


def _why_not_worth_it(captured: Captured, span: Span) -> Stop:
    """A recursive function only looks short, since capture ends at its call of itself."""
    stops = (captured.causes[cause] for cause in captured.stops)
    otherwise = Stop(span, trials.UNPROFITABLE if captured.calls else TOO_SHORT)
    return next((stop for stop in stops if stop.reason.kind == "recursion"), otherwise)


def _note_inlined(variant: Variant) -> None:
    """Tells the functions that a variant has taken in which of their lines it runs natively."""
    captured, lines = variant.captured, dict[str, set[int]]()
    left = {call.stop.span for call in captured.calls}
    left |= {captured.causes[cause].span for cause in captured.stops}
    for span, key in captured.lines.items():
        if key != variant.entry.program.key and span not in left:
            lines.setdefault(key, set()).add(span.line)
    for (key, start, *_), region in list(_regions.items()) if lines else ():
        if key in lines and not start and not region.entry.loop:
            region.inlined |= lines[key]


def begin_period(label: str) -> None:
    """From now on, the history of every region is put down to this execution of a cell."""
    history.turn(list(_regions.values()), label)
    cells.begin()


def end_period() -> None:
    """No time passes for any region until the next cell."""
    clocks.stop_all()
    cells.end()


def _key(entry: Entry, options: Options) -> tuple[Any, ...]:
    how = options.fast, options.at_first_use, options.target, limits.key
    return entry.program.key, entry.start, how


def region_for(entry: Entry, options: Options) -> Region:
    """Returns the region for code with this text, so that running a cell again compiles nothing."""
    key = _key(entry, options)
    region = _regions[key] = _regions.get(key) or Region(entry, options)
    _regions.move_to_end(key)
    if len(_regions) > _REMEMBERED:
        _regions.popitem(last=False)
    return region
