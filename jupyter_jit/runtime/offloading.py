"""Runs a variant on the GPU, and on the CPU when that will not do."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from jupyter_jit.backends import cpu, cuda
from jupyter_jit.backends.cuda.pieces import Piece
from jupyter_jit.capture import Captured
from jupyter_jit.ir import Function, Op, clone
from jupyter_jit.ir.evaluator import Outcome
from jupyter_jit.passes.offload import Verdicts, offload
from jupyter_jit.report import Reason
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.linking import Runnable, build
from jupyter_jit.runtime.trials import Evaluated

if TYPE_CHECKING:
    from jupyter_jit.runtime.units import Unit

Run = Callable[[tuple[Any, ...]], Any]

_UNDONE = Reason(
    "gpu-undone",
    "the GPU met something that only Python can deal with, such as a bad index or an overflow, "
    "so the CPU did that work again",
)
_MOST_SETBACKS = 10


class Offload:
    """A region's program for the GPU. `function` is as captured, and is left as it is."""

    def __init__(self, captured: Captured, function: Function) -> None:
        self.captured, self.function = captured, clone(function)
        self.verdicts = self.optimise(self.function)
        self.program = cuda.Program(self.function)
        self.usage = cuda.Usage()
        # When each run that is under way began.
        self.running: dict[object, float] = {}
        self.piece = cache(_compile_piece)
        self.undone = cache(partial(captured.cause, reason=_UNDONE))
        self._setbacks = self._resting = 0

    @property
    def is_whole(self) -> bool:
        """Whether kernels do all the work, so that no array goes back and forth."""
        kinds = (
            verdict.applied or verdict.reason.kind == "inner-loop"
            for verdict in self.verdicts.values()
        )
        return self.program.uses_the_device and all(kinds)

    def optimise(
        self, function: Function, observe: Callable[[str, Function], None] | None = None
    ) -> Verdicts:
        return offload(function, partial(cuda.objection, fast=function.fast), observe)

    def bind(self, unit: Unit, on_the_cpu: Run, *, is_loop: bool) -> Run:
        """Returns what runs the region, as `cpu.Executable.run` does."""
        if not (self.program.uses_the_device or self.captured.is_cupys):
            return on_the_cpu
        return partial(self._run, unit, on_the_cpu, is_loop)

    def _run(self, unit: Unit, on_the_cpu: Run, is_loop: bool, arguments: tuple[Any, ...]) -> Any:
        __tracebackhide__ = True
        is_resting, self._resting = self._resting > 0, max(self._resting - 1, 0)
        if is_resting and not self.captured.is_cupys:
            return on_the_cpu(arguments)
        attempt = _Attempt(self, unit, is_resting)
        try:
            return attempt.run(arguments)
        except _Abandoned:
            attempt.is_setback = True
        finally:
            if attempt.is_setback:
                # A loop comes straight back to the same trouble, but a next call may not.
                self._setbacks = min(self._setbacks + 1, _MOST_SETBACKS)
                self._resting = 2**self._setbacks - (1 if is_loop else 2)
            elif not is_resting:
                self._setbacks = 0
        return on_the_cpu(arguments)


class _Abandoned(Exception):
    """The GPU could not be used, and nothing has happened."""


def _compile_piece(piece: Piece) -> Runnable:
    return build(piece.outline())


class _Attempt(Evaluated):
    """One run. It `is_setback` if it stops early, so that trying again at once may be in vain."""

    def __init__(self, offload: Offload, unit: Unit, keeps_to_the_cpu: bool) -> None:
        super().__init__(offload.function)
        self._offload, self._unit, self._keeps_to_the_cpu = offload, unit, keeps_to_the_cpu
        self._run: cuda.Run | None = None
        self._threads = 0
        self.is_setback = False

    def evaluate(self, inputs: Sequence[Any]) -> Outcome:
        offload, usage = self._offload, self._offload.usage
        start, compiling, compilations = time.perf_counter(), usage.compile, usage.compilations
        offload.running[self] = start
        try:
            outcome = self._start(inputs)
        finally:
            del offload.running[self]
            counters.compilations += usage.compilations - compilations
        assert self._run
        if self._run.has_failed:
            outcome.cause = offload.undone(offload.captured.causes[outcome.cause].span)
        if self._run.was_full:
            outcome.error = outcome.error or self._unit.refuse(cuda.NO_ROOM)
        if offload.captured.is_cupys:
            outcome.warnings = {}
        kind = offload.captured.causes[outcome.cause].reason.kind
        self.is_setback = kind not in ("finished", "interrupted") and not outcome.error
        seconds = time.perf_counter() - start - (usage.compile - compiling)
        has_progressed = kind == "finished" or self._run.has_worked
        self.measures = int(has_progressed), max(1, int(seconds * 1e9)), self._threads
        return outcome

    def _start(self, inputs: Sequence[Any]) -> Outcome:
        offload = self._offload
        try:
            self._run = cuda.Run(offload.program, cuda.find(), offload.usage, self)
            self._run.keeps_to_the_cpu = self._keeps_to_the_cpu
            return self._run.start(inputs, are_cupys=offload.captured.is_cupys)
        except Exception as error:
            if offload.captured.is_cupys or (self._run and not self._run.is_untraceable):
                raise
            if complaint := self._unit.refuse(_reason_for(error)):
                raise complaint from None
        raise _Abandoned

    def interrupts(self, op: Op) -> bool:
        if op.name != "poll":
            return False
        is_refused = self._unit.insists_on_gpu and self._run is not None and self._run.was_full
        return is_refused or self._held.arrived

    def run_natively(self, piece: Piece, inputs: Sequence[Any]) -> Outcome:
        start = time.perf_counter()
        code, threads = self._offload.piece(piece), self._unit.threads
        if isinstance(code, cpu.Executable) and code.is_parallel:
            self._unit.hire()
        self._offload.usage.compile += time.perf_counter() - start
        sites = (partial(self._call, site) for site in range(len(self._table) - 3))
        table = self._finish, lambda _: self._held.arrived or self.changed(), threads, *sites
        outcome: Outcome = code.run((table, self._sources, *inputs))
        return outcome

    def _call(self, site: int, sources: object, *arguments: Any) -> Any:
        return self.call(site, *arguments)

    def _finish(self, sources: object, point: int, cause: int, *record: Any) -> Outcome:
        _, _, threads, flags, error, *values = record
        self._threads = max(self._threads, threads)
        return Outcome(point, cause, values, error, dict(enumerate(flags)))


def _reason_for(error: Exception) -> Reason:
    if isinstance(error, cuda.Unavailable):
        return error.reason
    if cuda.lacks_memory(error):
        return cuda.NO_ROOM
    counters.internal_errors += 1
    text = f"the GPU's back end has a bug: {''.join(traceback.format_exception(error))}"
    return Reason("internal-error", text, "please report this")
