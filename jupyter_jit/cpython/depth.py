"""How much deeper the running thread may go, in Python's frames and on the machine's stack."""

import ctypes
import sys
import threading
from functools import cache

_thread_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))
_SCANNED_INTS = 24
# Half of the smallest stacks that systems give to threads.
_OF_ANY_THREAD, _MOST_BYTES = 1 << 16, 1 << 26


@cache
def _offset() -> int:
    """A thread's state has the calls that it has left, and right behind them its limit."""
    fields = (ctypes.c_int * _SCANNED_INTS).from_address(_thread_state())
    return ctypes.sizeof(ctypes.c_int) * (list(fields).index(sys.getrecursionlimit()) - 1)


def levels_left() -> int:
    """How many more calls can be nested before there is a `RecursionError`."""
    return ctypes.c_int.from_address(_thread_state() + _offset()).value


@cache
def _of_main_thread() -> int:
    if sys.platform == "win32":
        return 4 * _OF_ANY_THREAD
    import resource

    size = resource.getrlimit(resource.RLIMIT_STACK)[0]
    return _MOST_BYTES if size < 0 else min(size // 2, _MOST_BYTES)


def stack_bytes() -> int:
    """How much of the machine's stack native code can take without harm."""
    is_main = threading.get_ident() == _FIRST_THREAD
    return _of_main_thread() if is_main else _OF_ANY_THREAD


# After a fork Python calls another thread the main one, but its stack is no larger for that.
_FIRST_THREAD = threading.main_thread().ident
