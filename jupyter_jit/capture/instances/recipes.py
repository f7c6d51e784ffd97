"""The comparisons that built-in functions make, in their order. These are inlined.

None changes anything, so Python can make the whole call after an exit.
"""

from typing import Any


def place_for(heap: list[Any], item: Any) -> int:
    """Returns where `heappush` leaves an item."""
    place = len(heap)
    while place and item < heap[place - 1 >> 1]:
        place = place - 1 >> 1
    return place


def place_for_last(heap: list[Any]) -> int:
    """Returns where `heappop` leaves the last item: the gap sinks to a leaf, and then rises."""
    size, gap = len(heap) - 1, 0
    while 2 * gap + 1 < size:
        gap = 2 * gap + 1
        if gap + 1 < size and not heap[gap] < heap[gap + 1]:
            gap += 1
    while gap and heap[size] < heap[gap]:
        gap = gap - 1 >> 1
    return gap


def position(items: list[Any], wanted: Any) -> int:
    """Returns the first index at which a list has it, or -1."""
    for index, item in enumerate(items):
        if item is wanted or item == wanted:
            return index
    return -1
