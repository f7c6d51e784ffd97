"""Makes a call both ways, each time from the same state, and writes down what came of it."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from jupyter_jit.guards.wording import a_class, shortened
from jupyter_jit.limits import limits
from jupyter_jit.report import Comparison, Difference, Reason
from jupyter_jit.runtime import probes, resting
from jupyter_jit.runtime.comparing.agreement import WORST_LAST, Judge
from jupyter_jit.runtime.comparing.inputs import Inputs, Variable
from jupyter_jit.runtime.comparing.isolation import isolated, random_state, unpatched
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.options import StrictError
from jupyter_jit.runtime.outlooks import cells
from jupyter_jit.runtime.variants import Variant
from jupyter_jit.runtime.workshops import workshop

# Each side is timed so many times, unless that takes more than so many seconds.
_RUNS, _SECONDS = 5, 1.0
# A call that stays in Python is repeated until it has had every chance to get hot.
_WARMING_RUNS, _WARMING = 1000, 10

_AGAIN = Reason(
    "ran-again",
    "the call was run again, on copies of its arguments and of the variables that it uses",
)
_NOT_NATIVE = Reason(
    "not-native",
    "no native code ran, so both times are Python's and there is no speed-up to show",
    "the rest of the report says what kept it in Python",
)
_MAGNIFIED = Reason(
    "magnified",
    "floats were regrouped, and cancellation or a chaotic system can magnify that",
)
_DIFFERENT = Reason(
    "different",
    "this can happen if the call reads a clock, a file, or what it left unset in an `np.empty`",
    "if it does not, please report this as a bug",
)
_UNREPEATABLE = Reason(
    "unrepeatable",
    "the call depends on something that is not copied, such as the time, a file, or a generator "
    "that it makes without a seed",
)
_VARIES = "changes from one run to the next even in Python, so it cannot be compared"


@dataclass
class _Outcome:
    """What one run did. `seconds` leaves out `compiling`."""

    result: Any
    error: Exception | None
    output: str
    arguments: dict[str, Any]
    variables: dict[Variable, Any]
    random_state: Any
    seconds: float
    compiling: float
    is_native: bool


def compare(
    text: str, function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> Comparison:
    """`text` is the call as written. Raises UncopyableError, if at all, before any run."""
    call = _Call(function, args, keywords)
    with unpatched():
        plain, plain_runs, _ = call.fastest(warms_up=False)
    before = _native_time()
    compiled, compiled_runs, compiling = call.fastest(warms_up=True)
    ran = [variant for variant, time in _native_time().items() if time != before.get(variant, 0)]
    may_round = any(each.captured.function.fast or each.captured.array_sites for each in ran)
    floats = (array.dtype for array in call.inputs.mould.arrays if array.dtype.kind in "fc")
    judge = Judge(may_round, max((float(np.finfo(dtype).eps) for dtype in floats), default=0.0))

    differences = call.verdicts(judge, plain, compiled)
    agreement = max((each.agreement for each in differences), key=WORST_LAST.index)
    notes = [_AGAIN, *call.caveats(plain)]
    if agreement == "different":
        notes.append(_MAGNIFIED if may_round else _DIFFERENT)
    if any(each.text == _VARIES for each in differences):
        notes.append(_UNREPEATABLE)
    if not compiled.is_native:
        notes.append(_NOT_NATIVE)
    is_fair = not (plain.is_native or plain.error or call.inputs.caches or agreement == "different")
    return Comparison(
        call=text,
        agreement=agreement,
        differences=differences,
        python=plain.seconds,
        compiled=compiled.seconds,
        compiling=compiling,
        ran_natively=compiled.is_native,
        speedup=plain.seconds / compiled.seconds if is_fair and compiled.is_native else None,
        python_runs=plain_runs,
        compiled_runs=compiled_runs,
        notes=tuple(notes),
    )


class _Call:
    def __init__(
        self, function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> None:
        self._positional = _argument_names(function, len(args), keywords)
        self._keywords = list(keywords)
        self._callee = "self" if "self" not in (*self._positional, *keywords) else "the function"
        given = dict(zip(self._positional, args, strict=True))
        self.inputs = Inputs({self._callee: function, **given, **keywords})
        self._random_state = random_state()

    def fastest(self, *, warms_up: bool) -> tuple[_Outcome, int, float]:
        """Returns the best run, the number of runs, and the seconds that went into compiling."""
        start, best = perf_counter(), self._run()
        last, runs, steady, compiling, busy = best, 1, 0, best.compiling, best.seconds
        while True:
            steady = steady + 1 if not last.compiling and last.is_native == best.is_native else 0
            is_cold = warms_up and not best.is_native
            may_warm = (
                is_cold
                and not compiling
                and runs < _WARMING_RUNS
                and busy < _WARMING * limits.hot_seconds
            )
            is_late = perf_counter() - start - compiling > _SECONDS or self.inputs.shared
            # Array code without a loop changes over only at the call after the one that was hot.
            if not (is_cold and runs == 1) and (is_late or (steady >= _RUNS and not may_warm)):
                return best, runs, compiling
            last = self._run()
            runs, compiling, busy = runs + 1, compiling + last.compiling, busy + last.seconds
            best = min(best, last, key=lambda run: (not run.is_native, run.seconds))

    def _run(self) -> _Outcome:
        result = error = None
        with self.inputs.copied() as arguments, isolated(self._random_state) as output:
            args = [arguments[name] for name in self._positional]
            keywords = {name: arguments[name] for name in self._keywords}
            function = arguments[self._callee]
            resting.reopen()
            cells.end()  # Calls are to be repeated, so it need not be asked whether they will be.
            native, compiling, start = counters.native_runs, workshop.seconds, perf_counter()
            try:
                result = function(*args, **keywords)
            except StrictError:
                raise
            except Exception as raised:
                error = raised
            seconds, compiling = perf_counter() - start, workshop.seconds - compiling
            return _Outcome(
                result=result,
                error=error and error.with_traceback(None),
                output=output.getvalue(),
                arguments=arguments,
                variables={variable: variable.get() for variable in self.inputs.originals},
                random_state=random_state(),
                seconds=seconds - compiling,
                compiling=compiling,
                is_native=counters.native_runs > native,
            )

    def verdicts(self, judge: Judge, plain: _Outcome, compiled: _Outcome) -> tuple[Difference, ...]:
        """Compiling is not to blame for what Python itself does not repeat."""
        found = tuple(self._differences(judge, plain, compiled))
        if all(each.agreement != "different" for each in found):
            return found
        with unpatched():
            again = self._run()
        between = self._differences(Judge(), plain, again)
        varying = {each.subject for each in between if each.agreement == "different"}
        return tuple(
            Difference(each.subject, "unknown", _VARIES) if each.subject in varying else each
            for each in found
        )

    def _differences(self, judge: Judge, a: _Outcome, b: _Outcome) -> Iterator[Difference]:
        """Of the inputs, only those that a run has changed are worth a mention."""
        if a.error is None and b.error is None:
            yield judge.compare("the result", a.result, b.result)
        elif (first := _raised(a.error)) == (second := _raised(b.error)):
            yield Difference("the exception", "exact", f"is the same: {first}")
        else:
            text = f"is {first} in Python, and {second} when compiled"
            yield Difference("the exception", "different", text)
        inputs = self.inputs
        states = [
            *((f"`{k}`", v, a.arguments[k], b.arguments[k]) for k, v in inputs.arguments.items()),
            *(
                (f"`{k.name}`", v, a.variables[k], b.variables[k])
                for k, v in inputs.originals.items()
            ),
            ("the random state", self._random_state, a.random_state, b.random_state),
        ]
        for subject, original, plain, compiled in states:
            found = judge.compare(subject, plain, compiled)
            is_telling = found.agreement in ("rounding", "different")
            if is_telling or judge.compare(subject, original, plain).agreement == "different":
                yield found
        if a.output or b.output:
            yield judge.compare_text("the printed output", a.output, b.output)

    def caveats(self, plain: _Outcome) -> Iterator[Reason]:
        if plain.output:
            yield Reason("output", "what the call printed was compared, and is not shown")
        if plain.error:
            yield Reason("raised", "the call raised an exception, so there is no speed-up to show")
        if plain.is_native:
            yield Reason("mixed", "native code ran during Python's run, so its time says nothing")
        for variable, (part, *_) in self.inputs.shared.items():
            is_whole = part is self.inputs.originals[variable]
            what = "" if is_whole else f"{a_class(type(part))} in "
            text = f"{what}`{variable.name}` cannot be copied, so every run used the original"
            yield Reason("shared", text)
        for name in self.inputs.caches:
            text = f"`{name}` remembers its results from run to run, so the times say nothing"
            yield Reason("cached", text, f"compare `{name}.__wrapped__` by itself")


def _raised(error: Exception | None) -> str:
    return "none" if error is None else f"{type(error).__name__}: {shortened(str(error), 200)}"


def _argument_names(function: Callable[..., Any], count: int, taken: dict[str, Any]) -> list[str]:
    names: list[str] = []
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        names = [p.name for p in parameters if p.kind < p.VAR_POSITIONAL]
    is_named = [n < len(names) and names[n] not in taken for n in range(count)]
    return [names[n] if is_named[n] else f"argument {n + 1}" for n in range(count)]


def _native_time() -> dict[Variant, int]:
    variants = (variant for probe in probes.bound() for variant in probe.region.all_variants)
    return {variant: variant.nanoseconds for variant in variants}
