"""A cache for values that keep their own keys alive, which rules out weak references."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class BoundedCache(OrderedDict[K, V]):
    """Forgets its oldest entry when full. Reading is a plain dictionary lookup."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def remember(self, key: K, value: V) -> V:
        self[key] = value
        if len(self) > self._limit:
            self.popitem(last=False)
        return value
