"""Wakes probes that have given up, since what made them do so may have changed.

A resting probe costs a running loop almost nothing, but cannot wake itself. So a thread does that,
ever less often, and so does the start of each cell. During a *lull*, probes that are passed often
doze until its end, so that Python runs at its own speed.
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
        self.dozing: list[Gated] = []
        self.lull_ends = 0.0
        self.pending = threading.Event()
        self.thread = threading.Thread(target=self._ring, name="jupyter-jit alarm", daemon=True)
        self.unstarted = [self.thread]

    def set(self) -> None:
        self.pending.set()
        while self.unstarted:
            self.unstarted.pop().start()

    def _ring(self) -> None:
        while True:
            nap = _FIRST_NAP if self.due else None
            if self.dozing:
                nap = min(self.lull_ends - time.monotonic(), _FIRST_NAP)
            self.pending.wait(nap)
            self.pending.clear()
            self.wake(time.monotonic())

    def wake(self, now: float) -> None:
        for probe, due in self.due.copy().items():
            if due <= now:
                self.due.pop(probe, 0.0)
                probe.on_entry = probe.on_repeat = True
        if self.lull_ends <= now:
            self.rouse()

    def rouse(self) -> None:
        dozing, self.dozing, self.lull_ends = self.dozing, [], 0.0
        for probe in dozing:
            probe.on_entry = probe.on_repeat = True


_alarm = _Alarm()


def rest(probe: Gated, *, entirely: bool) -> None:
    """Closes a probe's back edges for a while, and its entry too if `entirely`."""
    probe.on_repeat = False
    probe.on_entry = not entirely
    if probe not in _alarm.due:
        probe.nap = min(max(2 * probe.nap, _FIRST_NAP), _LONGEST_NAP)
        _alarm.due[probe] = time.monotonic() + probe.nap
        if len(_alarm.due) == 1:
            _alarm.set()


def lull(seconds: float) -> None:
    """Begins a lull, unless there is one."""
    if not is_lull():
        _alarm.lull_ends = time.monotonic() + seconds


def is_lull() -> bool:
    return bool(_alarm.lull_ends) and time.monotonic() < _alarm.lull_ends


def doze(probe: Gated) -> None:
    probe.on_entry = probe.on_repeat = False
    _alarm.dozing.append(probe)
    _alarm.set()


def end_lull() -> None:
    _alarm.rouse()


def reopen() -> None:
    """Wakes every probe."""
    _alarm.wake(float("inf"))


def _after_fork() -> None:
    global _alarm  # noqa: PLW0603
    reopen()
    _alarm = _Alarm()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
