"""The options with which an expert compiles for Numba."""

from types import FunctionType

import numba

serial = numba.njit(fastmath=True, error_model="numpy", cache=True)
parallel = numba.njit(fastmath=True, error_model="numpy", cache=True, parallel=True)


def serial_and_parallel(function):
    """Whether threads pay depends on the machine. Without them, `prange` is `range`."""
    # Numba's cache tells functions apart by name, and not by their options.
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ += "_on_threads"
    return [serial(function), parallel(twin)]
