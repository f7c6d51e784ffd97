"""The cheapest values to keep, from which others can be computed again: a minimum cut."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from jupyter_jit.analysis.flow import closure
from jupyter_jit.ir import Scalar, Value

_WANTED, _UNKNOWN = object(), object()


def cheapest(
    wanted: Iterable[Value], recipes: Mapping[Value, Sequence[Value]]
) -> set[Value] | None:
    """A value with no recipe is known only if it is kept, which only a number can be.

    Of the cheapest choices, if there are any, this one leaves the least to compute.
    """
    wanted = list(wanted)
    values = closure(wanted, lambda value: recipes.get(value, ()))
    # A flow goes from what is wanted to what it is made of, each value being a pipe from 0 to 1.
    spare: dict[Hashable, dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
    spare[_WANTED].update({(value, 0): math.inf for value in wanted})
    for value in values:
        spare[value, 0][value, 1] = value.type.size if isinstance(value.type, Scalar) else math.inf
        parts = [(part, 0) for part in recipes[value]] if value in recipes else [_UNKNOWN]
        spare[value, 1].update(dict.fromkeys(parts, math.inf))

    while _UNKNOWN in (reached := _search(spare)):
        path, node = [], _UNKNOWN
        while node is not _WANTED:
            path.append((reached[node], node))
            node = reached[node]
        if (amount := min(spare[a][b] for a, b in path)) == math.inf:
            return None
        for a, b in path:
            spare[a][b] -= amount
            spare[b][a] += amount
    return {value for value in values if (value, 0) in reached and (value, 1) not in reached}


def _search(spare: Mapping[Hashable, Mapping[Hashable, float]]) -> dict[Hashable, Hashable]:
    """Returns the nodes that more can flow to, each with the one before it on a shortest path."""
    reached: dict[Hashable, Hashable] = {_WANTED: None}
    queue: list[Hashable] = [_WANTED]
    for node in queue:
        for other, room in spare[node].items():
            if room and other not in reached:
                reached[other] = node
                queue.append(other)
    return reached
