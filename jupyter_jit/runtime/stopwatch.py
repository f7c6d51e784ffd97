"""Times a call from its start, where its probe is. No code of ours runs when it ends."""

import sys
import weakref
from functools import partial
from itertools import islice, repeat
from operator import attrgetter
from time import perf_counter
from types import FrameType

from jupyter_jit.runtime.counters import counters


def token_of(frame: FrameType) -> object:
    """Returns an object that only the frame holds. No tracer may be set."""
    frame.f_trace = frame.f_trace or (lambda *event: None)
    return frame.f_trace


class Stopwatch:
    """Leaves a token in the frame, and notes when that is let go."""

    def __init__(self, frame: FrameType) -> None:
        readings = zip(
            iter(perf_counter, None), map(attrgetter("native_runs"), repeat(counters)), strict=True
        )
        self._readings = [*islice(readings, 1)]
        if sys.gettrace() is None:
            token = token_of(frame)
            # The callback is all built in, since an interrupt that arrived in one would be lost.
            self._alive = weakref.ref(token, partial(next, map(self._readings.append, readings)))

    @property
    def seconds(self) -> float:
        """How long the call took, or zero if it is not over."""
        return self._readings[-1][0] - self._readings[0][0]

    @property
    def saw_native_code(self) -> bool:
        return bool(self._readings[-1][1] != self._readings[0][1])
