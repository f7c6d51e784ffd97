"""Counts for the whole process."""

from dataclasses import asdict, dataclass


@dataclass(slots=True)
class Counters:
    """See `stats`."""

    native_runs: int = 0
    compilations: int = 0
    side_exits: int = 0
    internal_errors: int = 0


counters = Counters()


def stats() -> dict[str, int]:
    """Returns how much the compiler has done in this process.

    `native_runs` counts the runs of native code that finished a loop iteration or a function,
    `compilations` the times that machine code was generated and not found in the cache,
    `side_exits` the runs that handed over to Python before their end, and `internal_errors` the
    bugs of ours that fell back to Python.
    """
    return asdict(counters)
