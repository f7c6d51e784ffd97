"""Divides each region's totals among the executions of cells in which they grew."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from jupyter_jit.report import Period, Timing

_MOST_PERIODS = 20
# Totals are sums of floats, whose differences need not be exactly zero.
_NOISE = 1e-9


class _Current(NamedTuple):
    number: int
    label: str


_current = _Current(0, "")


class Recorded(Protocol):
    """A region."""

    history: "History"

    def fingerprint(self) -> object: ...

    def totals(self) -> tuple[int, Timing]: ...


class History:
    """One region's periods."""

    def __init__(self) -> None:
        # Replaced as a whole, so that another thread never sees a period twice.
        self._state: tuple[tuple[Period, ...], int, Timing] = ((), 0, Timing())
        self.fingerprint: object = None

    def periods(self, runs: int, timing: Timing) -> list[Period]:
        """Given the region's totals, returns its periods, with the one that is under way."""
        closed, earlier_runs, earlier = self._state
        periods = deque(closed, _MOST_PERIODS)
        if (latest := timing - earlier).total > _NOISE:
            periods.append(Period(*_current, runs - earlier_runs, latest))
        return list(periods)

    def close(self, runs: int, timing: Timing) -> None:
        self._state = tuple(self.periods(runs, timing)), runs, timing


def turn(regions: Iterable[Recorded], label: str) -> None:
    """Ends the period for these regions, and begins the next."""
    global _current  # noqa: PLW0603
    for region in regions:
        if (fingerprint := region.fingerprint()) != region.history.fingerprint:
            region.history.fingerprint = fingerprint
            region.history.close(*region.totals())
    _current = _Current(_current.number + 1, label)
