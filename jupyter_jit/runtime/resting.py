"""Wakes probes that have given up, since what made them do so may have changed.

A resting probe costs a running loop almost nothing, but cannot wake itself. So a thread does that,
ever less often, and so does the start of each cell.
"""

import os
import threading
import time
from typing import Protocol

# In seconds. Each ring takes the GIL from the running code and back, which is not cheap.
_FIRST_NAP, _LONGEST_NAP = 0.2, 1.6


class Gated(Protocol):
    """A probe. `nap` is how long it last rested, in seconds."""

    on_entry: bool
    on_repeat: bool
    nap: float


class _Alarm:
    def __init__(self) -> None:
        self.due: dict[Gated, float] = {}
        self.pending = threading.Event()
        self.thread = threading.Thread(target=self._ring, name="jupyter-jit alarm", daemon=True)
        self.unstarted = [self.thread]

    def _ring(self) -> None:
        while self.pending.wait():
            self.pending.clear()
            while self.due:
                time.sleep(_FIRST_NAP)
                self.wake(time.monotonic())

    def wake(self, now: float) -> None:
        for probe, due in self.due.copy().items():
            if due <= now:
                self.due.pop(probe, 0.0)
                probe.on_entry = probe.on_repeat = True


_alarm = _Alarm()


def rest(probe: Gated, *, entirely: bool) -> None:
    """Closes a probe's back edges for a while, and its entry too if `entirely`."""
    probe.on_repeat = False
    probe.on_entry = not entirely
    if probe not in _alarm.due:
        probe.nap = min(max(2 * probe.nap, _FIRST_NAP), _LONGEST_NAP)
        _alarm.due[probe] = time.monotonic() + probe.nap
        _alarm.pending.set()
    while _alarm.unstarted:
        _alarm.unstarted.pop().start()


def reopen() -> None:
    """Wakes every probe."""
    _alarm.wake(float("inf"))


def _after_fork() -> None:
    global _alarm  # noqa: PLW0603
    reopen()
    _alarm = _Alarm()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
