"""Draws that are made of simpler ones, in Python that capture inlines in the library's stead.

After a side exit it is Python that finishes one, so each gives just what the library's method does.
`uniform()` is the generator's `random`, and `integer(0, n)` its way to a whole number below n.
A *population* is (items, count, first, step). If `items` is None it is a range, and if `step` is
None too, it was given as just a count.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Uniform = Callable[[], float]
Integer = Callable[[int, int], int]
_WORD = 2**32


def _item(population: Any, position: int) -> Any:
    items, _, first, step = population
    if items is not None:
        return items[position]
    return position if step is None else first + step * position


def _element(population: Any, position: int) -> Any:
    """The same, once NumPy has made an array of the items."""
    item = _item(population, position)
    if isinstance(item, np.generic):
        return item
    return np.float64(item) if isinstance(item, float) else np.int64(item)


def are_alike(items: Any) -> bool:
    """Whether a sequence has only floats, or only ints."""
    floats = ints = 0
    for item in items:
        floats += isinstance(item, float)
        ints += isinstance(item, (int, np.int64)) and not isinstance(item, bool)
    return len(items) in (floats, ints)


def _total(weights: Any) -> float:
    total = 0.0
    for weight in weights:
        total += float(weight)
    return total


def are_weights(weights: Any, count: int) -> bool:
    """Whether there are so many, and they add up as they would as floats."""
    for weight in weights:
        if not isinstance(weight, (int, float, np.int64)) or not weight >= 0:
            return False
    return len(weights) == count and 0 < _total(weights) < 2.0**53


def are_chances(chances: Any, count: int) -> bool:
    return are_weights(chances, count) and abs(_total(chances) - 1) < 1e-9


def _weighted(weights: Any, threshold: float, scale: float) -> int:
    """Returns where the running total, over `scale`, first exceeds a threshold."""
    running, last = 0.0, len(weights) - 1
    for position in range(last):
        running += float(weights[position])
        if running / scale > threshold:
            return position
    return last


def _position(uniform: Uniform, integer: Integer, count: int, chances: Any) -> int:
    if chances is None:
        return int(integer(0, count))
    return _weighted(chances, uniform(), _total(chances))


def choice(uniform: Uniform, integer: Integer, population: Any, chances: Any, size: Any) -> Any:
    """NumPy's `choice`, with replacement."""
    _, count, _, step = population
    if size is None:
        position = _position(uniform, integer, count, chances)
        return position if step is None else _element(population, position)
    chosen = np.full(size, _element(population, 0))
    for number in range(size):
        chosen[number] = _element(population, _position(uniform, integer, count, chances))
    return chosen


def are_same(items: Any, earlier: Any) -> bool:
    if len(items) != len(earlier):
        return False
    for position in range(len(items)):  # noqa: SIM110
        if items[position] is not earlier[position]:
            return False
    return True


def word(uniform: Uniform, integer: Integer, words: Any, chances: Any) -> Any:
    """NumPy's `choice` of one of the strings that it has made an array of."""
    return words[_position(uniform, integer, len(words), chances)]


def _up_to(integer: Integer, last: int) -> int:
    """Masks 32-bit words until one is small enough."""
    mask = last
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    while True:
        position = int(integer(0, _WORD)) & mask
        if position <= last:
            return position


def shuffle(uniform: Uniform, integer: Integer, array: Any) -> None:
    """NumPy's `shuffle` of a vector."""
    for here in range(len(array) - 1, 0, -1):
        there = _up_to(integer, here)
        array[here], array[there] = array[there], array[here]


def permutation(uniform: Uniform, integer: Integer, population: Any) -> Any:
    count = population[1]
    array = np.full(count, _element(population, 0))
    for position in range(count):
        array[position] = _element(population, position)
    shuffle(uniform, integer, array)
    return array


def leading(uniform: Uniform, integer: Integer, population: Any, size: int) -> Any:
    """`RandomState.choice`, without replacement."""
    return permutation(uniform, integer, population)[:size].copy()


def distinct(uniform: Uniform, integer: Integer, population: Any, size: int) -> Any:
    """`Generator.choice`, without replacement: Floyd's algorithm, and then a shuffle."""
    _, count, _, step = population
    positions = np.empty(size, np.int64)
    for number in range(size):
        last = count - size + number
        position = int(integer(0, last + 1))
        positions[number] = last if _is_among(positions, number, position) else position
    for here in range(size - 1, 0, -1):
        there = integer(0, here + 1)
        positions[here], positions[there] = positions[there], positions[here]
    if step is None:
        return positions
    chosen = np.full(size, _element(population, 0))
    for number in range(size):
        chosen[number] = _element(population, int(positions[number]))
    return chosen


def _is_among(positions: Any, count: int, position: int) -> bool:
    for number in range(count):  # noqa: SIM110
        if positions[number] == position:
            return True
    return False


def _one_of(uniform: Uniform, population: Any, weights: Any) -> Any:
    if weights is None:
        return _item(population, math.floor(uniform() * population[1]))
    return _item(population, _weighted(weights, uniform() * _total(weights), 1.0))


def choices(uniform: Uniform, integer: Integer, population: Any, weights: Any, k: int) -> Any:
    """`random.choices`."""
    if k == 1:
        return [_one_of(uniform, population, weights)]
    chosen = []
    for _ in range(k):
        chosen.append(_one_of(uniform, population, weights))
    return chosen


def sample(uniform: Uniform, integer: Integer, population: Any, k: int) -> Any:
    """`random.sample`, which draws from a shrinking pool, or else again after each repeat."""
    count = population[1]
    room = 21 + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0)
    positions = np.empty(k, np.int64)
    if count <= room:
        pool = np.arange(count)
        for number in range(k):
            position = integer(0, count - number)
            positions[number], pool[position] = pool[position], pool[count - number - 1]
    else:
        for number in range(k):
            position = integer(0, count)
            while _is_among(positions, number, position):
                position = integer(0, count)
            positions[number] = position
    if k == 2:
        return [_item(population, int(positions[0])), _item(population, int(positions[1]))]
    chosen = []
    for number in range(k):
        chosen.append(_item(population, int(positions[number])))
    return chosen
