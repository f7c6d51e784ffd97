"""A derivative as compiled under one set of guards."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from jupyter_jit.autodiff import capturing, closing, separating, trees
from jupyter_jit.autodiff.programs import Refused
from jupyter_jit.autodiff.transforms import Tangent, Transform, varying
from jupyter_jit.backends import cpu, cuda
from jupyter_jit.capture import Experience
from jupyter_jit.ir import Function, Rewriter
from jupyter_jit.ir.evaluator import Outcome
from jupyter_jit.report import Reason
from jupyter_jit.runtime import Unit
from jupyter_jit.runtime.counters import counters
from jupyter_jit.runtime.linking import build
from jupyter_jit.runtime.offloading import Offload

_FIRST_ROOM = 16


class Variant:
    """It is `careful` if it keeps an infinite slope from making a NaN of what does not matter.

    That takes time, so it is done only after a NaN has come out.
    """

    def __init__(
        self,
        values: tuple[Any, ...],
        transforms: Sequence[Transform],
        experience: Experience,
        unit: Unit,
        careful: bool,
    ) -> None:
        call = capturing.capture_call(values, experience, unit.options)
        self.captured, self.program, self.careful = call.captured, call.program, careful
        program, params = self.program, call.program.function.body.params
        # After the captured inputs come the rooms, and among them any tangents.
        self._count, self._tangents = len(params), slice(0)
        chosen = (call.arguments[n] for n in varying(transforms, len(values[2])) if call.arguments)
        self._varied = {params.index(x) for x in trees.values_in(tuple(chosen))}

        closing.simplified(program)
        self._written, self._used = closing.array_inputs(program.function)
        found = self.captured.assumptions.matches(values, capturing.CODE)
        assert found
        self._twins = self._find_twins(found[2:])
        closing.close(program, self._written, self._twins)
        self.result = call.result
        for transform in transforms:
            if self.result is None or not program.can_finish:
                break
            if isinstance(transform, Tangent):
                self._tangents = slice(len(params) - self._count, None)
            result = trees.with_values(self.result, program.results)
            self.result = transform.apply(program, call.arguments, result, careful)
            program.results = trees.values_in(self.result)
            closing.tidy(program.function)
            separating.run(program.function)
            closing.end_at_top(program)
        _drop_marks(program.function)
        self._extras: list[Any] = [_FIRST_ROOM] * (len(params) - self._count)
        self._compile(program.function)

    def _compile(self, function: Function) -> None:
        is_for_gpu = self.captured.is_for_gpu and cuda.is_present()
        self.offload = Offload(self.captured, function) if is_for_gpu else None
        self.code = build(function)

    def _find_twins(self, inputs: Sequence[Any]) -> dict[int, int]:
        """Returns the inputs that are the same array as another, where that is written."""
        twins: dict[int, int] = {}
        for one, other in product(self._written, self._used):
            a, b = inputs[one], inputs[other]
            if one == other or not np.shares_memory(a, b):
                continue
            if a is not b or {one, other} <= self._varied:
                raise Refused(self.program.end.span, self._overlap(one, other))
            same = (n for n in self._used if inputs[n] is a)
            first = min(same, key=lambda n: (n not in self._varied, n))
            twins |= {n: first for n in (one, other) if n != first}
        return twins

    def _overlap(self, one: int, other: int) -> Reason:
        a, b = (self.program.function.body.params[n].name for n in (one, other))
        text = f"the function writes to `{a}`, which shares its memory with `{b}`"
        return Reason("overlap", text, "pass a `.copy()` of one of them")

    def accepts(self, values: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """Returns the sources and then the inputs, if the guards hold."""
        found = self.captured.assumptions.matches(values, capturing.CODE)
        return found[1:] if found and self._find_twins(found[2:]) == self._twins else None

    def run(self, found: tuple[Any, ...], tangents: Sequence[Any], unit: Unit) -> Outcome:
        """Runs as often as it takes for every room to be large enough."""
        if isinstance(self.code, cpu.Executable) and self.code.is_parallel:
            unit.hire()
        table = _outcome, _never, unit.threads
        while True:
            extras = self._extras.copy()
            extras[self._tangents] = tangents[: len(extras[self._tangents])]
            arguments = (table, *found, *extras)
            outcome = self._attempt(arguments, unit)
            if outcome.error:
                raise outcome.error
            if (room := self.program.rooms.get(outcome.cause)) is None:
                return outcome
            room -= self._count
            # A pass may have moved the check to another's frame state, which lacks the size.
            self._extras[room] = max([2 * extras[room], *outcome.values])

    def _attempt(self, arguments: tuple[Any, ...], unit: Unit) -> Outcome:
        counters.native_runs += 1
        on_the_cpu: Callable[[tuple[Any, ...]], Outcome] = self.code.run
        if self.offload:
            outcome: Outcome = self.offload.bind(unit, on_the_cpu, is_loop=False)(arguments)
            # Only the CPU can tell what a kernel has stumbled on.
            if self.program.causes[outcome.cause].reason.kind != "gpu-undone":
                return outcome
        return on_the_cpu(arguments)


def _outcome(sources: object, point: int, cause: int, *record: Any) -> Outcome:
    _, _, _, _, error, *values = record
    return Outcome(point, cause, values, error)


def _never(sources: object) -> bool:
    return False


def _drop_marks(function: Function) -> None:
    with Rewriter(function) as rewriter:
        for op in [op for op in function.walk() if op.name == "detach"]:
            rewriter.replace_op(op, (), op.operands)
