"""A variant, tied to the code objects and namespaces of one probe."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from jupyter_jit import cpython, layouts
from jupyter_jit.capture import Call
from jupyter_jit.runtime import float_errors, paying, resting, scouting
from jupyter_jit.runtime.clocks import spent
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.offloading import Run
from jupyter_jit.runtime.variants import Variant

if TYPE_CHECKING:
    from jupyter_jit.runtime.probes import Probe

# Results to learn a site's forms from, and the results or the seconds after which that is worth a
# new variant.
_LESSONS, _PATIENCE, _LONG_ENOUGH = 16, 200, 0.1
_SURPRISES, _LOST_BETS, _STILL_NATIVE, _EVER = 20, 3, 0.8, 1.0
# An opaque call takes a frame of its own, so recursion through one would reach the limit early.
_MOST_NESTED = 4
_OUR_FILES = (str(Path(__file__).parents[1]), "<jit ")


def _is_ours(file: str) -> bool:
    """A field's frames are in plain Python's traceback too."""
    return file.startswith(_OUR_FILES) and not file.startswith(tuple(layouts.__path__))


class Binding:
    """`check(values)` returns the argument for `start`, or None if a guard fails."""

    def __init__(self, probe: Probe, variant: Variant, found: list[Any], root: CodeType) -> None:
        self.probe = probe
        self.variant = variant
        self._make_probe = probe.unit.probe_inlined
        self._account = paying.Account(variant)
        self.table: tuple[Any, ...] | None = None
        captured = variant.captured
        # Asked for by name, native code runs even where it is too short to pay.
        self._always = probe.unit.options.at_first_use and not captured.calls
        self._sites: list[FunctionType] = []
        self._active = 0
        if variant.code:
            self._run = self._choose_device(variant.code.run)
            pairs = zip(captured.calls, variant.sites, strict=True)
            self._sites = [self._site(call, code, found) for call, code in pairs]
            sites = map(self._watched, captured.calls, self._sites)
            self.table = (self.finish, variant.changed, probe.unit.threads, *sites)
        self.check = captured.assumptions.checker(found, root, self.table)

    def _choose_device(self, on_the_cpu: Run) -> Run:
        variant, least = self.variant, self.probe.region.experience.bytes_for_gpu
        if not variant.offload:
            return variant.scout.timing(on_the_cpu) if variant.scout else on_the_cpu
        is_loop = variant.entry.loop is not None
        on_the_gpu = variant.offload.bind(self.probe.unit, on_the_cpu, is_loop=is_loop)
        is_optional = least and not variant.captured.is_cupys
        return scouting.by_size(least or 0, on_the_gpu, on_the_cpu) if is_optional else on_the_gpu

    def start(self, arguments: tuple[Any, ...]) -> Iterator[Any] | None:
        """Returns an iterator whose one step runs the code, with no frame of ours in between."""
        if self._sites:
            if self._active >= _MOST_NESTED:
                return None
            self._active += 1
        return map(self._run, (arguments,))

    def _site(self, call: Call, code: CodeType, found: list[Any]) -> FunctionType:
        code = code.replace(co_filename=found[call.scope.code.index].co_filename)
        defaults = (self.variant.captured.assumptions.constants, self._learner(call))
        return FunctionType(code, found[call.scope.globals.index], None, defaults)

    def _watched(self, call: Call, site: FunctionType) -> Callable[..., Any]:
        """A call that its trial hardly saw gets a new trial if it turns hot."""
        if call.site not in self.variant.rare_calls:
            return site
        return paying.watching(site, partial(self.probe.region.retry, self.variant, call.site))

    def _learner(self, call: Call) -> Callable[[Any], Any]:
        region, variant, count, due = self.probe.region, self.variant, 0, 0.0

        def learn(result: Any) -> Any:
            nonlocal count, due
            count += 1
            if count <= _LESSONS and result is not cpython.UNBOUND:
                region.experience.saw(call.lesson or call.site, result)
                due = due or perf_counter() + _LONG_ENOUGH
            # If a number or a string matters, the steps that use it come often enough themselves.
            may_matter = count < _PATIENCE and not issubclass(type(result), str | int | float)
            is_due = count == _PATIENCE or (may_matter and perf_counter() > due)
            if is_due and region.experience.knows(call.lesson or call.site):
                region.outgrow(variant)
            return result

        return learn

    def finish(
        self,
        sources: list[Any],
        point: int,
        cause: int,
        progressed: int,
        elapsed: int,
        threads: int,
        flags: bytes,
        error: BaseException | None,
        *values: Any,
    ) -> Any:
        """Takes an exit, and returns the payload that resumes Python."""
        variant = self.variant
        if self._active:
            self._active -= 1
        ended = cause in variant.ends
        if not ended or error is not None:
            self._note_exit(point, cause, error, values, native=elapsed > 0)
        if elapsed:
            if progressed or (ended and not variant.entry.loop):
                counters.native_runs += 1
                variant.runs += 1
            else:
                variant.idle_hits += 1
            variant.nanoseconds += elapsed
            spent.nanoseconds += elapsed
            if threads > variant.threads:
                variant.threads = threads
            is_exempt = self._always if ended else self._is_learning_from(cause)
            if not is_exempt and self._account.is_overdrawn_by(progressed, elapsed, ended):
                variant.rests += 1
                resting.rest(self.probe, entirely=True)
        if trees := variant.captured.trees:
            variant.trees = [sources[tree.index].token for tree in trees]
        if flags:
            self._warn(sources, flags)
        leave = variant.leaves.get(point) or variant.leave(point)
        return leave(sources, error, self._make_probe, values)

    def _is_learning_from(self, cause: int) -> bool:
        """Whether an exit may yet lead to a variant that does not need it."""
        captured = self.variant.captured
        teaches = cause in captured.bets or captured.causes[cause].reason.kind == "unexpected-type"
        return teaches and self.variant.exits[cause] <= _SURPRISES

    def _note_exit(
        self,
        point: int,
        cause: int,
        error: BaseException | None,
        values: tuple[Any, ...],
        native: bool,
    ) -> None:
        variant, region = self.variant, self.probe.region
        if native:
            counters.side_exits += 1
            variant.exits[cause] += 1
        if variant.captured.causes[cause].reason.kind == "unexpected-type":
            region.experience.saw_at_exit(variant.captured.snapshots[point], values)
            if surprise := variant.captured.surprises.get(cause):
                region.experience.doubted.add(surprise)
            if self._is_worth_mending(cause, _SURPRISES, _EVER):
                region.outgrow(variant)
        if cause in variant.captured.bets and self._is_worth_mending(
            cause, _LOST_BETS, _STILL_NATIVE
        ):
            region.experience.lost.add(variant.captured.bets[cause])
            region.outgrow(variant)
        if error is not None:
            self._hide_our_frames(error)

    def _is_worth_mending(self, cause: int, times: int, share: float) -> bool:
        """Whether an exit has been taken so often, with at most this share of the time native."""
        now, native = perf_counter(), self.variant.nanoseconds / 1e9
        then, native_then = self.variant.first_losses.setdefault(cause, (now, native))
        passed, native = now - then, native - native_then
        is_dear = native <= share * passed and self.probe.region.outlook.minds(passed - native)
        return self.variant.exits[cause] >= times and is_dear

    def _hide_our_frames(self, error: BaseException) -> None:
        """The user's own frame takes their place when the error is raised in it."""
        trace, sites = error.__traceback__, [id(site.__code__) for site in self._sites]
        while trace and (id(code := trace.tb_frame.f_code) in sites or _is_ours(code.co_filename)):
            trace = trace.tb_next
        error.__traceback__ = trace

    def _warn(self, sources: list[Any], flags: bytes) -> None:
        assert self.variant.reported
        settings = sources[self.variant.reported.index]
        for raised, warning in zip(flags, self.variant.captured.warnings, strict=False):
            code, namespace = (
                sources[warning.scope.code.index],
                sources[warning.scope.globals.index],
            )
            messages = (message for n, message in enumerate(warning.messages) if raised >> n & 1)
            for message in dict.fromkeys(messages):
                float_errors.issue(message, settings, code.co_filename, warning.line, namespace)
