"""Whether native code, once it is running, still pays for its ways in and out.

A trial sees only a few iterations. An exit or a call that was rare then may turn hot later.
"""

from collections.abc import Callable
from time import perf_counter_ns
from typing import Any

from jupyter_jit.report import Reason
from jupyter_jit.runtime.variants import Variant

# In nanoseconds: what entering and leaving costs, the part of that which a run's clock includes,
# and how far runs may fall behind Python, or get ahead, before that is acted on or forgotten.
_ROUND_TRIP, _SIDE_EXIT = 2000, 3000
_ON_THE_CLOCK, _WHEN_COLD = 70, 1200
_DEBT, _CREDIT = 100_000, 1_000_000
# How much longer Python is taken to need than native code, which is little where both spend
# their time in the same functions.
_GAIN = 30
_GAINS_WITH = {"call": 1, "compute": 3, "libm": 2, "matmul": 2, "elementary": 5, "ufunc": 5}
# An iteration's saving counts steps that it may skip, and a doubtful run is safer in Python.
_DISCOUNT = 0.7
# The iterations that a run is taken to have made if it has not counted them, and a few of them.
_SOME, _FEW = 8, 100
# A call has turned hot if so many come within so many nanoseconds.
_BURST, _BURST_TIME = 1024, 10_000_000

TOO_BRIEF = Reason(
    "too-brief",
    "native runs were too short to pay for starting them, so Python took over for a while",
    "see where native code exits, or move the loop around this one into the `%%jit` cell",
)


class Account:
    """What the recent runs of a variant have saved, less what it cost to make them."""

    def __init__(self, variant: Variant) -> None:
        captured, self._balance = variant.captured, 0
        gains = (gain for name, gain in _GAINS_WITH.items() if name in variant.operations)
        self._gain = min([_GAIN, *gains])
        self._trip = _ROUND_TRIP + captured.assumptions.excess_cost
        self._outside = captured.savings[None]
        laps = (ns for loop, ns in captured.savings.items() if loop)
        self._lap = int(_DISCOUNT * max(laps, default=0))

    def is_overdrawn_by(self, progress: int, elapsed: int, has_ended: bool) -> bool:
        """Books a run. Where `progress` is even, it is twice the iterations that were made."""
        laps = _SOME if progress & 1 else progress >> 1
        saved = laps * self._lap
        # The clock says little about a few iterations, since so much of it is the way in.
        if progress & 1 or laps > _FEW or not self._lap:
            saved = max(
                saved, self._gain * (elapsed - (_ON_THE_CLOCK if has_ended else _WHEN_COLD))
            )
        profit = saved + self._outside if has_ended else saved - _SIDE_EXIT
        balance = self._balance + profit - self._trip
        self._balance = _CREDIT if balance > _CREDIT else 0 if balance < -_DEBT else balance
        return balance < -_DEBT


def watching(site: Callable[..., Any], when_hot: Callable[[], None]) -> Callable[..., Any]:
    """Returns the function of an opaque call, with a count of how often it is made."""
    count, since = 0, 0

    def counted(*arguments: Any) -> Any:
        nonlocal count, since
        if not count % _BURST:
            now = perf_counter_ns()
            if count and now - since < _BURST_TIME:
                when_hot()
            since = now
        count += 1
        return site(*arguments)

    return counted
