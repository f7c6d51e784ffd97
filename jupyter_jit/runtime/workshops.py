"""Compiles one region at a time, and lets Python carry on while LLVM is at work.

All else that compiling does needs the GIL, so running Python beside that would gain nothing.
"""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter, sleep
from types import CodeType
from typing import TYPE_CHECKING

from jupyter_jit.backends import cpu
from jupyter_jit.runtime import clocks, interrupts, outlooks, resting

if TYPE_CHECKING:
    from jupyter_jit.runtime.regions import Region
    from jupyter_jit.runtime.variants import Variant

# In seconds. A job ends its lull itself, so this only bounds a lull that is forgotten.
_LONGEST_LULL = 5.0
_A_TURN, _BETWEEN_TURNS = 50e-6, 3e-3


@dataclass
class Job:
    """A compilation that is under way. It has a `variant` once capture is over."""

    region: Region
    code: CodeType
    started: float = field(default_factory=perf_counter)
    variant: Variant | None = None


class _Errand(threading.Thread):
    """The rest of a job. It is no daemon, since the process must not end while LLVM runs."""

    def __init__(self, job: Job, work: Callable[[cpu.Meanwhile], None]) -> None:
        super().__init__(name="jupyter-jit compiler", daemon=False)
        self._job, self._work = job, work
        self.cell = outlooks.cells.running
        self.is_in_llvm = False
        self._next_turn = 0.0
        self.has_let_go, self.has_ended = threading.Event(), threading.Event()

    def run(self) -> None:
        with workshop.lock:
            workshop.job = self._job
            try:
                self._work(self._in_llvm)
            finally:
                workshop.job = None
                self.has_ended.set()
                self.has_let_go.set()

    def give_way(self) -> None:
        """Lets it have the GIL between LLVM's calls.

        It would never ask a thread for that which lets go often and briefly, as for LAPACK.
        """
        if perf_counter() > self._next_turn:
            sleep(_A_TURN)
            self._next_turn = perf_counter() + _BETWEEN_TURNS

    @contextmanager
    def _in_llvm(self) -> Iterator[None]:
        self.is_in_llvm = True
        resting.end_lull()
        resting.lull(_LONGEST_LULL)
        self.has_let_go.set()
        try:
            yield
        finally:
            self.is_in_llvm = False
            resting.end_lull()


class _Workshop:
    """`seconds` is how long compiling has held Python up in all, which makes nothing hot."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.job: Job | None = None
        self.errand: _Errand | None = None
        self.seconds = 0.0
        self._pauses_collector = False

    def start_afresh(self) -> None:
        """In a forked child, which has none of the other threads."""
        self._resume_collector()
        _Workshop.__init__(self)

    def _resume_collector(self) -> None:
        if self._pauses_collector:
            gc.enable()
            self._pauses_collector = False

    def hire(self, threads: int) -> None:
        with self.lock, interrupts.held():
            cpu.reserve(threads)

    @contextmanager
    def holding_up(self) -> Iterator[None]:
        """Compiling makes many objects, for which the collector would go over the user's too."""
        start, pauses = perf_counter(), gc.isenabled()
        try:
            if pauses:
                self._pauses_collector = True
                gc.disable()
            yield
        finally:
            if pauses:
                self._resume_collector()
            seconds = perf_counter() - start
            self.seconds += seconds
            clocks.spent.seconds += seconds

    def send_off(self, job: Job, work: Callable[[cpu.Meanwhile], None]) -> None:
        """Has a thread go on with a job, and waits until that has come to LLVM."""
        errand = _Errand(job, work)
        with self.holding_up():
            with interrupts.held():
                errand.start()
                self.errand = errand
            errand.has_let_go.wait()

    def is_away(self) -> bool:
        """Whether Python should carry on beside a job. If not, waits for what is left of it."""
        errand = self.errand
        if errand and errand.is_in_llvm and errand.cell == outlooks.cells.running:
            errand.give_way()
            return True
        self.catch_up()
        return False

    def catch_up(self) -> None:
        errand = self.errand
        if errand and errand is not threading.current_thread():
            with self.holding_up():
                errand.has_ended.wait()
            if self.errand is errand:
                self.errand = None


workshop = _Workshop()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=workshop.start_afresh)
