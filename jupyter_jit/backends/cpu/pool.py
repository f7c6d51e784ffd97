"""The helper threads. They live in native code, and never take the GIL.

Numba's own pools end the process on a fork or on concurrent use. Here a run that finds the pool
taken, or empty after a fork, does the same chunks alone.
"""

import ctypes
import math
import os
import threading

from jupyter_jit.backends.cpu import engine
from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.symbols import POOL

_THREAD_LIMITS = "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"
_HELPERS = CONSTANTS["pool.helpers"] // WORD
_new_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_acquire = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(
    ("PyThread_acquire_lock", ctypes.pythonapi)
)


def default_threads() -> int:
    """One for each core that this process may use, unless the environment asks for fewer.

    joblib and Dask set these variables in their workers, to share the cores out among them.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # OpenMP has a number for each level of nesting.
    asked = (os.environ.get(name, "").partition(",")[0].strip() for name in _THREAD_LIMITS)
    limit = next((int(each) for each in asked if each.isdecimal() and int(each)), math.inf)
    return int(min(cores or 1, limit))


def reserved() -> int:
    """Returns how many threads can work together."""
    return int(POOL[_HELPERS]) + 1


def reserve(threads: int) -> None:
    """Starts helpers until so many threads can work together. The caller serialises this."""
    serve = ctypes.CFUNCTYPE(None, ctypes.c_int64)(engine.support().address("jj_serve"))
    for number in range(POOL[_HELPERS] + 1, min(threads, CONSTANTS["MOST_THREADS"])):
        offset = CONSTANTS["pool.size"] + number * CONSTANTS["seat.size"]
        lock = POOL[(offset + CONSTANTS["seat.lock"]) // WORD] = _new_lock()
        _acquire(lock, 0)
        helper = threading.Thread(
            target=serve, args=(number,), name="jupyter-jit helper", daemon=True
        )
        helper.start()
        POOL[_HELPERS] = number


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: ctypes.memset(POOL, 0, ctypes.sizeof(POOL)))
