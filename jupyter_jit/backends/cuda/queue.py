"""Launches kernels without waiting for them, and finds out later how they did."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from jupyter_jit.backends.cuda.device import Device, Memory
from jupyter_jit.backends.cuda.kernels import BLOCK, NAME, SUPPORT, Kernel
from jupyter_jit.backends.cuda.program import Program
from jupyter_jit.backends.cuda.usage import Usage
from jupyter_jit.ir import Scalar

_WORD = 8
# Twice what a multiprocessor holds at once, so that one that is done early finds more to do.
_BLOCKS_EACH = 16
# The host stays at most two batches of launches ahead, so an interrupt waits for no more. A batch
# is sized to take between these seconds.
_LONGEST_BATCH, _BRIEF, _LONG = 256, 0.01, 0.04
_REMEMBERED_KERNELS = 1024


class Failed(Exception):
    """A kernel has met something that only Python can deal with."""


@dataclass(eq=False)
class Pending:
    """A kernel's result. It is at `address` on the device. Its `value` is None until fetched."""

    type: Scalar
    address: int
    value: Any = None


class Queue:
    """The run's status, its flags, their copy at the checkpoint and all results share one block."""

    def __init__(self, device: Device, program: Program, usage: Usage) -> None:
        self._device, self._usage = device, usage
        self._flags = _WORD * -(-program.warnings // 2)
        self._results = _WORD + 2 * self._flags
        self._status = np.zeros(self._results + _WORD * program.results, np.uint8)
        self._most_blocks = device.processors * _BLOCKS_EACH
        size = len(self._status) + _WORD * program.partials * self._most_blocks
        self._memory: Memory = device.allocate(size)
        device.clear(self._memory, len(self._status))
        first = self._memory.ptr
        self._common = np.uint64(first), np.uint64(first + len(self._status))
        self._slots = cycle(range(first + self._results, first + len(self._status), _WORD))
        self._pending: WeakValueDictionary[int, Pending] = WeakValueDictionary()
        self._began = self._paced = None
        self._batch, self._left, self._when = 1, 1, 0.0
        self.is_settled = True

    def result(self, type: Scalar) -> Pending:
        address = next(slot for slot in self._slots if slot not in self._pending)
        pending = self._pending[address] = Pending(type, address)
        return pending

    def launch(self, kernel: Kernel, macros: str, count: int, arguments: list[Any]) -> None:
        """`count` is how many iterations there are to share."""
        function = self._compiled(kernel, macros)
        blocks = max(1, min(-(-count * kernel.team // BLOCK), self._most_blocks))
        threads = BLOCK if kernel.team else 1
        self.begin()
        function((blocks,), (threads,), (*self._common, *arguments))
        self._usage.launched(kernel.op, blocks, threads)
        self._pace()

    def begin(self) -> None:
        """Is told that the device is about to be given work."""
        self._began = self._began or self._device.mark()
        self.is_settled = False

    def _compiled(self, kernel: Kernel, macros: str) -> Callable[..., None]:
        compiled, key = self._device.kernels, macros + kernel.source
        if (function := compiled.get(key)) is None:
            self.drain()
            start = time.perf_counter()
            function = self._device.compile(macros + SUPPORT + kernel.source, NAME)
            if len(compiled) >= _REMEMBERED_KERNELS:
                compiled.clear()
            compiled[key] = function
            self._usage.compilations += 1
            self._usage.compile += time.perf_counter() - start
        return function

    def _pace(self) -> None:
        """Waits for the batch before the last. The device has the last one to get on with."""
        self._left -= 1
        if self._left:
            return
        earlier, self._paced = self._paced, self._device.mark()
        if earlier:
            earlier.synchronize()
        before, self._when = self._when, time.perf_counter()
        if self._when - before < _BRIEF:
            self._batch = min(2 * self._batch, _LONGEST_BATCH)
        elif self._when - before > _LONG:
            self._batch = max(self._batch // 2, 1)
        self._left = self._batch

    def drain(self) -> None:
        """Waits for the device, so that what comes next does not count as the kernels' time."""
        if self._began:
            self._usage.kernel += self._device.seconds_between(self._began, self._device.mark())
            self._began = self._paced = None

    def synchronise(self) -> None:
        """Fetches every result, and raises Failed if a kernel has."""
        if self.is_settled:
            return
        self.drain()
        self._device.download(self._status.ctypes.data, self._memory, len(self._status))
        self.is_settled = True
        for pending in list(self._pending.values()):
            offset = pending.address - self._memory.ptr
            pending.value = self._status[offset : offset + _WORD].view(pending.type.dtype).item(0)
        self._pending.clear()
        if self._status[0]:
            self._status[_WORD : _WORD + self._flags] = self._status[
                _WORD + self._flags : self._results
            ]
            raise Failed

    def save_flags(self) -> None:
        """After a failure, only the warnings up to now count."""
        flags = self._memory + _WORD
        self._device.copy(flags + self._flags, flags, self._flags)

    def close(self) -> None:
        self._memory = None

    def warnings(self) -> Iterator[tuple[int, int]]:
        """Yields each site and its flags, as last fetched."""
        return enumerate(self._status[_WORD : _WORD + self._flags].view(np.uint32).tolist())
