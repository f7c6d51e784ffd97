"""A few words in which running code shows how far it has got, for other threads and the report.

Only outermost loops write there: their bounds when they start, and their index at each poll. One
run at a time has the gauge. Any other, nested or on another thread, writes to a spare on its stack.
"""

import ctypes
from collections.abc import Iterator
from typing import NamedTuple

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.writer import Reg, Writer, i64
from jupyter_jit.ir import Block, Function, Op

SYMBOL = "gauge"
# `owner` is the address of the run's `changed`, which tells apart variants that share their code.
# Behind these lie `_PER_LOOP` words for each counted loop: its bounds, and their owner.
_OWNER, _STARTED, _LOOP, _INDEX, _FIELDS = range(5)
_PER_LOOP = 3


def outermost(block: Block) -> Iterator[Op]:
    for op in block.ops:
        if op.is_loop:
            yield op
        else:
            yield from (loop for inner in op.blocks for loop in outermost(inner))


def _counted(function: Function) -> list[Op]:
    """Returns the loops that are measured. Those of whole-array operations are not the user's."""
    loops = outermost(function.body)
    return [op for op in loops if op.name == "for" and "independent" not in op.attrs]


class GaugeWriter:
    """Emits the stores. It is made while the run still has the GIL."""

    def __init__(self, w: Writer, function: Function, run: Reg) -> None:
        self._w = w
        self._outermost = set(outermost(function.body))
        self._numbers = {loop: number for number, loop in enumerate(_counted(function))}
        self._polls = {loop.body.ops[0]: loop for loop in self._numbers}
        record = f"[{_FIELDS + _PER_LOOP * len(self._numbers)} x i64]"
        w.module.parts[SYMBOL] = f"@{SYMBOL} = global {record} zeroinitializer, align 64"
        shared = Reg("ptr", f"@{SYMBOL}")
        is_free = w.op("icmp eq", w.load("i64", shared, WORD * _STARTED), 0)
        self._words = w.select(is_free, shared, w.stack(record))
        table = w.load("ptr", run, "run.functions")
        self._owner = w.load("i64", table, WORD * CONSTANTS["table.changed"])
        self._put(_OWNER, self._owner)
        self._put(_LOOP, i64(-1))
        self._put(_STARTED, w.load("i64", run, "run.started"))

    def begin(self, loop: Op, bounds: list[Reg]) -> None:
        if loop in self._numbers:
            number = self._numbers[loop]
            for place, word in enumerate([*bounds, self._owner], _FIELDS + _PER_LOOP * number):
                self._put(place, word)
            self._put(_INDEX, bounds[0])
        if loop in self._outermost:
            self._put(_LOOP, i64(self._numbers.get(loop, -1)))

    def polled(self, poll: Op) -> Op | None:
        """Returns the measured loop whose poll this is."""
        return self._polls.get(poll)

    def reach(self, loop: Op, index: Reg) -> None:
        if loop in self._numbers:
            self._put(_INDEX, index)

    def close(self) -> None:
        self._put(_STARTED, i64(0))

    def _put(self, place: int, word: Reg) -> None:
        self._w.do(f"store volatile {word}, {self._w.offset(self._words, WORD * place)}")


class Run(NamedTuple):
    """It `started` at this `perf_counter_ns`, and is `at` an index of `loop`, if that counts."""

    started: int
    loop: Op | None
    at: int


class Gauge:
    """Reads the gauge. `function` and `changed` are those of the variant that asks."""

    def __init__(self, address: int, function: Function) -> None:
        size = _FIELDS + _PER_LOOP * len(_counted(function))
        self._words = (ctypes.c_int64 * size).from_address(address)

    def run(self, function: Function, changed: object) -> Run | None:
        """Returns the run that is under way."""
        owner, started, number, index = self._words[:_FIELDS]
        if not started or owner != id(changed):
            return None
        return Run(started, _counted(function)[number] if number >= 0 else None, index)

    def bounds(self, function: Function, changed: object) -> dict[Op, tuple[int, int]]:
        """Returns the range of each measured loop, as of the last time that it started."""
        words = self._words[_FIELDS:]
        records = zip(_counted(function), *(words[n::_PER_LOOP] for n in range(3)), strict=True)
        return {loop: (lo, hi) for loop, lo, hi, owner in records if owner == id(changed)}
