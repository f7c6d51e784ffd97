"""Remembers, from one process to the next, which regions turned out to be hot.

Such a region is captured at once. But only the cache may supply its code: if the values are of
other kinds this time, it waits to get hot like any other.
"""

from functools import cached_property

from jupyter_jit import cache

# A loop's first iterations are unlike the rest, so it still waits for this share of the usual time.
_SETTLING = 0.1


class Foresight:
    """`key` tells the region from all others."""

    def __init__(self, key: object, *, is_loop: bool) -> None:
        self._key = key
        self._patience = _SETTLING if is_loop else 0.0

    @cached_property
    def _was_hot(self) -> bool:
        return cache.Entry("hot", self._key).read() is not None

    @property
    def patience(self) -> float:
        """The share of the usual time for which the region runs in Python."""
        return self._patience if self._was_hot else 1.0

    def confirm(self) -> None:
        if not self._was_hot:
            cache.Entry("hot", self._key).write(b"")

    def give_up(self) -> None:
        self._was_hot = False
