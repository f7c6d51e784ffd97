"""Gives CuPy's arrays twins on the host, whose mirrors are the arrays' own memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jupyter_jit.backends.cuda.device import Device, is_array
from jupyter_jit.backends.cuda.memory import ALIGNMENT, Extent, Mirrors, NDArray


class Loan:
    """`twins` are the inputs, with NumPy's arrays for CuPy's. Only the CPU touches their pages."""

    def __init__(self, inputs: Sequence[Any], device: Device, mirrors: Mirrors) -> None:
        self._device, self._mirrors = device, mirrors
        arrays = {id(array): array for array in inputs if is_array(array)}.values()
        twins: dict[int, NDArray] = {}
        for group in _overlapping([array for array in arrays if array.size]):
            lo, hi = _extent(group[0]).lo, max(_extent(array).hi for array in group)
            room = np.empty(hi - lo + ALIGNMENT, np.uint8)
            span = room[(lo - room.ctypes.data) % ALIGNMENT :][: hi - lo]
            mirrors.borrow(span, group[0].data + (lo - group[0].data.ptr))
            for x in group:
                twins[id(x)] = np.ndarray(x.shape, x.dtype, span, x.data.ptr - lo, x.strides)
        twins |= {id(x): np.empty(x.shape, x.dtype) for x in arrays if not x.size}
        self.twins = [twins.get(id(value), value) for value in inputs]
        self._theirs = {id(twins[id(array)]): array for array in arrays}

    def repay(self, values: Sequence[Any]) -> list[Any]:
        """Returns an exit's values as CuPy's, with all that the CPU has written put back."""
        arrays = [x for x in (*self.twins, *values) if type(x) is np.ndarray]
        self._mirrors.admit(arrays)
        for array in arrays:
            place = self._mirrors.reading(array)
            if id(array) not in self._theirs:
                self._theirs[id(array)] = self._device.array(array, place and place.memory)
        return [self._theirs.get(id(value), value) for value in values]


def _extent(array: Any) -> Extent:
    return Extent.spanning(array.data.ptr, array)


def _overlapping(arrays: list[Any]) -> list[list[Any]]:
    """Returns the arrays in groups that share no memory, each with the lowest first."""
    groups: list[list[Any]] = []
    end = 0
    for array in sorted(arrays, key=lambda array: _extent(array).lo):
        if _extent(array).lo >= end:
            groups.append([])
        groups[-1].append(array)
        end = max(end, _extent(array).hi)
    return groups
