"""Whether hot code will go on for long enough to repay compiling it.

That is asked only in the first cell that runs the code, since many cells run once. What comes round
again is likely to do so often. Probes slow a tight loop many times over, so the answer is measured
during a lull, when they are quiet.
"""

from operator import length_hint
from typing import NamedTuple

from jupyter_jit.limits import limits
from jupyter_jit.runtime import resting
from jupyter_jit.runtime.counters import counters

# As multiples of `hot_seconds`: a lull, the shortest measurement, the work that repays compiling,
# and a lap so long that it would be a waste to leave another to Python.
_LULL, _SAMPLE, _REPAYING, _LONG_LAP = 2, 1, 25, 5
# Asking any other iterator how much it has left might run the user's code.
_COUNTABLE = (type(iter(range(0))), type(iter([0])), type(iter((0,))))


class _Cells:
    """`running` numbers the notebook's current execution, and is None between cells."""

    running: int | None = None
    _count = 0

    def begin(self) -> None:
        self.running = self._count = self._count + 1

    def end(self) -> None:
        self.running = None
        resting.end_lull()


cells = _Cells()


class _Mark(NamedTuple):
    time: float
    laps_left: int
    compilations: int


class Outlook:
    """One region's. A *lap* is an iteration or a call."""

    def __init__(self) -> None:
        self._first_cell: int | None = None
        self._has_run = self._repays = self._has_short_laps = False
        self._mark: _Mark | None = None

    def begin(self) -> None:
        if not self._has_run:
            self._has_run, self._first_cell = True, cells.running

    def insist(self) -> None:
        """For a lap that may be long, and the only one."""
        self._repays = True

    @property
    def _is_first_time(self) -> bool:
        return cells.running is not None and cells.running == self._first_cell

    @property
    def can_overlap(self) -> bool:
        """Whether Python should carry on while LLVM works, since it will soon be back."""
        return self._is_first_time and self._has_short_laps

    def minds(self, seconds: float) -> bool:
        """Whether this much of Python's time, and as much to come, is worth compiling again for."""
        return not self._is_first_time or 2 * seconds >= _REPAYING * limits.hot_seconds

    def repays(self, now: float, lap: float, iterator: object) -> bool:
        """`now` counts only Python's time. `lap` is the last one's seconds, or zero."""
        if self._repays or not self._is_first_time:
            return True
        unit = limits.hot_seconds
        is_counted = type(iterator) in _COUNTABLE
        left = length_hint(iterator) if is_counted else 0
        mark = self._mark
        # What has been compiled since may have taken most of its work.
        if mark is None or mark.compilations != counters.compilations:
            mark = self._mark = _Mark(now, left, counters.compilations)
        elapsed, done = now - mark.time, mark.laps_left - left
        # With nothing to count, it is taken to be half way through.
        work = max(elapsed * left / done, elapsed) if done > 0 else 2 * elapsed
        is_long = lap >= _LONG_LAP * unit
        if is_long:
            self._repays = not is_counted or lap * left >= _REPAYING * unit
        else:
            self._repays = elapsed >= _SAMPLE * unit and work >= _REPAYING * unit
        self._has_short_laps = self._repays and not is_long
        if not self._repays:
            resting.lull(_LULL * unit)
        return self._repays
