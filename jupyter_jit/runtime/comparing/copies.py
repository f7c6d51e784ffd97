"""Copies of arrays that lie in memory as the originals do, overlaps and strides included."""

import ctypes
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

Array = np.ndarray[Any, Any]

_ALIGNMENT = 64


def overlapping(arrays: Iterable[Array]) -> Iterator[list[Array]]:
    """Yields the arrays in groups, such that no two groups have memory in common."""
    group: list[Array] = []
    reach = 0
    for array in sorted((array for array in arrays if array.size), key=byte_bounds):
        low, high = byte_bounds(array)
        if group and low >= reach:
            yield group
            group = []
        group.append(array)
        reach = max(reach, high)
    if group:
        yield group


def is_plain(array: Array) -> bool:
    """Whether its bytes are all there is to it."""
    return type(array) is np.ndarray and not array.dtype.hasobject


def copy_group(group: list[Array]) -> Iterator[Array]:
    """Yields a copy of each of some plain arrays. The copies share what the originals do."""
    first, *others = group
    if not others and first.flags.aligned and first.flags.forc:
        copies = [first.copy(order="K")]
    else:
        lows, highs = zip(*map(byte_bounds, group), strict=True)
        low, size = min(lows), max(highs) - min(lows)
        memory = np.empty(size + _ALIGNMENT, np.uint8)
        shift = (low - memory.ctypes.data) % _ALIGNMENT
        ctypes.memmove(memory.ctypes.data + shift, low, size)
        copies = [
            np.ndarray(each.shape, each.dtype, memory, each.ctypes.data - low + shift, each.strides)
            for each in group
        ]
    for original, copy in zip(group, copies, strict=True):
        copy.flags.writeable = original.flags.writeable
        yield copy
