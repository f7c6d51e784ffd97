"""Methods that are loops over simpler ones, in Python that capture inlines in their stead.

After a side exit it is Python that finishes one, so each does just what the method does.
"""

from typing import Any


def update(table: Any, pairs: Any) -> None:
    for key, value in pairs:
        table[key] = value


def count(counter: Any, items: Any) -> None:
    for item in items:
        counter[item] = counter.get(item, 0) + 1


def add(counter: Any, pairs: Any) -> None:
    """An empty counter takes the counts as they are."""
    is_empty = not counter
    for key, amount in pairs:
        counter[key] = amount if is_empty else amount + counter.get(key, 0)
