"""How much memory a call takes, and how fast the machine moves it."""

import contextlib
import ctypes
import gc
import re
import timeit
from pathlib import Path

import numpy as np
from numba import prange

from benchmarks.processes import best_within
from benchmarks.tuning import serial_and_parallel


def growth(function):
    """Calls the function, and returns how far resident memory rose at its peak, in bytes.

    The system counts what `tracemalloc` would miss. Only Linux tells, so elsewhere this is None.
    """
    reset = Path("/proc/self/clear_refs")
    if not reset.exists():
        function()
        return None
    gc.collect()
    # Freed memory that glibc has kept would be used again unseen.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    reset.write_text("5")
    before = status("VmRSS")
    function()
    return status("VmHWM") - before


def status(field):
    """Returns one of the sizes that Linux gives for this process, in bytes."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _triad(a, b):
    for i in prange(len(a)):
        a[i] += 3.0 * b[i]


class Triad:
    """Measures the machine's bandwidth with `a += 3 * b`: two reads and a write an element."""

    def __init__(self):
        self.forms = serial_and_parallel(_triad)
        self.bandwidth(1024)

    def bandwidth(self, footprint):
        """Returns the most bytes a second over so much memory, which may fit in a cache."""
        a, b = np.ones((2, footprint // 16))
        seconds = min(
            best_within(0.15, lambda: timeit.timeit(lambda: form(a, b), number=1))
            for form in self.forms
        )
        return 3 * a.nbytes / seconds
