"""Puts the time that Python spends down to regions, so that no second is counted twice.

The *idle clock* stands still during compilation and native runs, and is set back by whatever a
region has claimed. So the difference between two readings is Python's time that is still unclaimed,
and code around a loop or a call gets only what that has left.
"""

import sys
import weakref
from functools import partial
from itertools import repeat
from operator import attrgetter
from time import perf_counter
from types import FrameType
from typing import Protocol

from jupyter_jit.runtime.stopwatch import token_of

_MOST_CALLS = 16


class Account(Protocol):
    """A region, with the seconds that it has claimed."""

    python: float


class _Spent:
    """Totals for the whole process: native code's `nanoseconds`, and all other `seconds`."""

    __slots__ = ("nanoseconds", "seconds")

    def __init__(self) -> None:
        self.nanoseconds = 0
        self.seconds = 0.0


spent = _Spent()


def idle() -> float:
    return perf_counter() - spent.seconds - spent.nanoseconds * 1e-9


def claim(account: Account, since: float) -> None:
    """Claims the time since a reading of the idle clock, which that puts back to the reading."""
    _settle()
    _book(account, idle() - since)


def _book(account: Account, seconds: float) -> None:
    if seconds > 0:
        account.python += seconds
        spent.seconds += seconds


class _Call:
    """The rest of a frame's life. As for a `Stopwatch`, only built-ins run when that ends."""

    def __init__(self, account: Account, frame: FrameType) -> None:
        self.account = account
        self.start = idle()
        self.end: list[tuple[float, tuple[float, int]]] = []
        totals = map(attrgetter("seconds", "nanoseconds"), repeat(spent))
        readings = zip(iter(perf_counter, None), totals, strict=True)
        self.stop = partial(next, map(self.end.append, readings))
        self.token = weakref.ref(token_of(frame), self.stop)

    @property
    def seconds(self) -> float:
        now, (seconds, nanoseconds) = self.end[0]
        return max(now - seconds - nanoseconds * 1e-9 - self.start, 0.0)


# The calls that have yet to claim their time, outermost first.
_calls: list[_Call] = []


def claim_rest_of(account: Account, frame: FrameType) -> None:
    """Claims the time from now until the frame ends."""
    _settle()
    if sys.gettrace() is None and len(_calls) < _MOST_CALLS:
        if _calls and _calls[-1].token() is frame.f_trace and _calls[-1].account is account:
            return
        _calls.append(_Call(account, frame))


def stop_all() -> None:
    """Ends every call now. A traceback can keep a frame alive long after it has ended."""
    for call in _calls.copy():
        call.stop()
    _settle()


def unclaimed(account: Account) -> float:
    """Returns the seconds of calls that have ended but are not booked. Any thread may ask."""
    return sum(seconds for call, seconds in _ended() if call.account is account)


def _ended() -> list[tuple[_Call, float]]:
    """A call's clock was not set back by those within it that are only booked along with it."""
    ended: list[tuple[_Call, float]] = []
    for call in reversed(_calls.copy()):
        if call.end:
            ended.append((call, max(call.seconds - sum(inner for _, inner in ended), 0.0)))
    return ended


def _settle() -> None:
    if _calls and (ended := _ended()):
        _calls[:] = [call for call in _calls if not call.end]
        for call, seconds in ended:
            _book(call.account, seconds)
