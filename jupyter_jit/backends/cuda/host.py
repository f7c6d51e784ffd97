"""Runs the code between the kernels, with the reference evaluator.

The host runs ahead of the device. A kernel that fails only sets a flag, which the host sees when it
next has to wait. It then undoes all since the checkpoint before the first kernel that could have
failed, and exits there. Nothing that Python can see happens in between, since that needs a wait.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

import numpy as np

from jupyter_jit.backends.cuda.arguments import arguments, macros
from jupyter_jit.backends.cuda.borrowing import Loan
from jupyter_jit.backends.cuda.device import Device, Memory, lacks_memory
from jupyter_jit.backends.cuda.kernels import Kernel
from jupyter_jit.backends.cuda.memory import Mirrors, NDArray, Place
from jupyter_jit.backends.cuda.pieces import Piece
from jupyter_jit.backends.cuda.program import Program
from jupyter_jit.backends.cuda.queue import Failed, Pending, Queue
from jupyter_jit.backends.cuda.usage import Usage
from jupyter_jit.ir import OPERATIONS, Array, Effect, Op, Value, evaluator
from jupyter_jit.ir.evaluator import Evaluator, Jump, Outcome

# In seconds: how much work a failure may undo, besides what is queued.
_UNCONFIRMED = 0.5


class Host(evaluator.Host, Protocol):
    """The Python side of a run on the GPU."""

    def run_natively(self, piece: Piece, inputs: Sequence[Any]) -> Outcome:
        """Runs a piece's outline on the CPU."""


@dataclass
class _Checkpoint:
    op: Op
    values: list[Any]
    diverted: dict[Value, tuple[Any, Any]]
    warnings: dict[int, int]
    number: int = 0
    since: float = 0.0


class Run(Evaluator):
    """It ends up saying if it `has_worked`, a kernel `has_failed` or the device `was_full`."""

    host: Host

    def __init__(self, program: Program, device: Device, usage: Usage, host: Host) -> None:
        """Raises MemoryError if the device has no room at all."""
        super().__init__(host)
        self._program, self._device, self.dying = program, device, program.dying
        self._queue = Queue(device, program, usage)
        self._mirrors = Mirrors(device, usage, self._synchronise, self._queue.drain)
        # The latest checkpoint, and the one that a failure would go back to.
        self._passed: _Checkpoint | None = None
        self._kept: _Checkpoint | None = None
        self._checkpoints = 0
        self._loan: Loan | None = None
        self._has_effects = self._has_launched = False
        self.has_worked = self.has_failed = self.was_full = False
        self.keeps_to_the_cpu = False

    @property
    def is_untraceable(self) -> bool:
        """Whether nothing has happened yet that Python could see."""
        return not (self._has_effects or self._mirrors.has_changed_the_host)

    def start(self, inputs: Sequence[Any], *, are_cupys: bool) -> Outcome:
        """If the arrays among the inputs are CuPy's, so are those of the outcome."""
        self._loan = Loan(inputs, self._device, self._mirrors) if are_cupys else None
        try:
            try:
                self.run(
                    self._program.function.body, list(self._loan.twins if self._loan else inputs)
                )
            except Failed:
                self._go_back()
        except Outcome as outcome:
            return outcome.with_traceback(None)
        finally:
            self._mirrors.close()
            self._queue.close()
            self._passed = self._kept = self._loan = None
            self.values, self.geometry = {}, []
        raise AssertionError("a function ends in an exit")

    def perform(self, op: Op) -> Jump:
        if rule := _RULES.get(op.name):
            return op, rule(self, op) or []
        if kernel := self._program.kernels.get(op):
            return op, self._launch(kernel)
        if piece := self._program.pieces.get(op):
            return self._run_natively(piece)
        if op.name in _PASSING_ON:
            bounds = [self.get(value) for value in op.operands[: 3 * (op.name == "for")]]
            carried = map(self._held, op.operands[len(bounds) :])
            return evaluator.CONTROL[op.name](self, op, *bounds, *carried)
        return super().perform(op)

    # Numbers

    def _held(self, value: Value) -> Any:
        """Returns a value, or what stands for it while it is on the device."""
        held = self.values[value] if value.serial >= 0 else super().get(value)
        return held.value if type(held) is Pending and held.value is not None else held

    def get(self, value: Value) -> Any:
        held = self.values[value] if value.serial >= 0 else super().get(value)
        return self._known(held) if type(held) is Pending else held

    def _known(self, held: Any) -> Any:
        if type(held) is not Pending:
            return held
        if held.value is None:
            self._synchronise()
        return held.value

    def _synchronise(self) -> None:
        has_launched, self._has_launched = self._has_launched, False
        self._queue.synchronise()
        self.has_worked |= has_launched
        if self._kept:
            self._kept = None
            self._mirrors.forget_saved()

    # Kernels

    def _admit(self, op: Op) -> list[Any]:
        wanted, *arrays = map(self.get, op.operands)
        if op.attrs.get("optional") and not self._mirrors.has_any(arrays):
            return [False]
        return [wanted and self._has_room(arrays)]

    def _has_room(self, arrays: Sequence[NDArray]) -> bool:
        """Once the device has been full, going back and forth would only cost transfers."""
        if self.was_full or self.keeps_to_the_cpu:
            return False
        try:
            self._mirrors.admit(arrays)
        except MemoryError:
            self.was_full = True
        return not self.was_full

    def _launch(self, kernel: Kernel) -> list[Any]:
        op = kernel.op
        lo, hi = map(self.get, op.operands[:2]) if op.is_loop else (0, 1)
        if hi <= lo:
            return list(map(self._held, op.initial))
        if op.attrs["fails"] and not self._kept:
            self._keep_checkpoint()
        places = {x: self._place(self.get(x), x in kernel.written) for x in kernel.arrays}
        results = {value: self._queue.result(value.scalar) for value in op.results}
        given = arguments(kernel, self._held, places, results)
        self._queue.launch(kernel, macros(kernel, hi - lo, places), hi - lo, given)
        self._has_launched = True
        return list(results.values())

    def _place(self, array: NDArray | None, is_written: bool) -> Place | None:
        place = self._mirrors.reading(array)
        if place and is_written:
            self._mirrors.writing(place, self._kept.number if self._kept else None)
        return place

    def _memory(self, array: NDArray, is_written: bool) -> Memory:
        place = self._place(array, is_written)
        assert place
        return place.memory

    def _matmul(self, op: Op) -> None:
        target, *factors = arrays = list(map(self.get, op.operands))
        if all(array.size for array in arrays) and self._has_room(arrays):
            places = [self._memory(array, array is target) for array in arrays]
            try:
                self._queue.begin()
                self._device.matmul(*map(self._device.array, arrays, places))
                return
            except Exception as error:
                if not lacks_memory(error):
                    raise
                self.was_full = True
        for array in arrays:
            self._mirrors.fetch(array, writes=array is target)
        evaluator.RULES["matmul"](self, op, target, *factors)

    def settle(self, array: Value) -> None:
        if array not in self.diverted:
            return
        target, source = self.diverted[array]
        if target.size and self._has_room([target, source]):
            origin = self._memory(source, False)
            self._device.copy(self._memory(target, True), origin, target.nbytes)
        else:
            self._before_effect()
            self._mirrors.fetch(source)
            self._mirrors.fetch(target, writes=True)
            np.copyto(target, source)
        del self.diverted[array]

    # Going back

    def _note_checkpoint(self, op: Op) -> None:
        assert op.state
        values = list(map(self._held, op.state.values))
        self._passed = _Checkpoint(op, values, self.diverted.copy(), self.warnings.copy())

    def _keep_checkpoint(self) -> None:
        self._kept, self._checkpoints = self._passed, self._checkpoints + 1
        assert self._kept
        self._kept.number, self._kept.since = self._checkpoints, time.perf_counter()
        self._queue.save_flags()

    def _poll(self, op: Op) -> None:
        if self._kept and time.perf_counter() > self._kept.since + _UNCONFIRMED:
            self._synchronise()
        if self.host.interrupts(op):
            self.exit(op)

    def _go_back(self) -> NoReturn:
        kept, self._kept, self.has_failed = self._kept, None, True
        assert kept
        assert kept.op.state
        self._mirrors.restore(kept.number)
        self.diverted, self.warnings = kept.diverted, kept.warnings
        self._leave(Outcome(kept.op.state.point, kept.op.attrs["cause"], kept.values))

    def exit(self, op: Op, error: BaseException | None = None) -> NoReturn:
        assert op.state
        values = list(map(self._held, op.state.values))
        self._leave(Outcome(op.state.point, op.attrs["cause"], values, error))

    def _leave(self, outcome: Outcome) -> NoReturn:
        self._synchronise()
        for array in list(self.diverted):
            self.settle(array)
        outcome.values = list(map(self._known, outcome.values))
        if self._loan:
            outcome.values = self._loan.repay(outcome.values)
        else:
            self._mirrors.hand_over(outcome.values, everything=True)
        self._note_warnings(dict(self._queue.warnings()))
        outcome.warnings = self.warnings
        raise outcome

    def _note_warnings(self, warnings: dict[int, int]) -> None:
        for site, flags in warnings.items():
            if flags:
                self.warnings[site] = self.warnings.get(site, 0) | flags

    # The host's own work

    def _alloc(self, op: Op) -> list[Any]:
        (array,) = self.alloc(op, *map(self.get, op.operands))
        self._mirrors.made(array, zeroed=op.attrs["zeroed"])
        return [array]

    def _load(self, op: Op) -> list[Any]:
        array, *index = map(self.get, op.operands)
        return list(
            evaluator.RULES["load"](self, op, self._mirrors.element(array, tuple(index)), 0)
        )

    def _write(self, op: Op) -> None:
        if self._kept:
            self._synchronise()
        self._has_effects = True
        self._mirrors.fetch(self.get(op.operands[0]), writes=True)
        super().perform(op)

    def _use_objects(self, op: Op) -> list[Any]:
        self._before_effect()
        is_blind = op.name != "call" or op.attrs.get("blind")
        self._mirrors.hand_over(map(self.get, op.operands), everything=not is_blind)
        return super().perform(op)[1]

    def _before_effect(self) -> None:
        self._synchronise()
        self._has_effects = True

    def _run_natively(self, piece: Piece) -> Jump:
        self._before_effect()
        inputs = list(map(self.get, piece.inputs))
        if piece.uses_objects:
            self._mirrors.hand_over(inputs, everything=True)
        for value, writes in piece.arrays.items():
            if (array := self.get(value)) is not None:
                self._mirrors.fetch(array, writes=writes)
        # Native code looks into every array that it is given.
        for position, value in enumerate(piece.inputs):
            if isinstance(value.type, Array) and inputs[position] is None:
                inputs[position] = np.empty((0,) * value.type.rank, value.type.element.dtype)
        outcome, self.has_worked = self.host.run_natively(piece, inputs), True
        self._note_warnings(outcome.warnings)
        if outcome.point not in piece.targets:
            self._leave(outcome)
        return piece.targets[outcome.point], outcome.values


_WRITERS = [name for name, entry in OPERATIONS.items() if Effect.WRITES_OBJECTS in entry.effects]
_PASSING_ON = ("yield", "for", "while")

_RULES: dict[str, Callable[[Run, Op], list[Any] | None]] = {
    "admit": Run._admit,
    "matmul": Run._matmul,
    "checkpoint": Run._note_checkpoint,
    "poll": Run._poll,
    "alloc": Run._alloc,
    "load": Run._load,
    **dict.fromkeys(("store", "sort_rows"), Run._write),
    **dict.fromkeys(_WRITERS, Run._use_objects),
}
