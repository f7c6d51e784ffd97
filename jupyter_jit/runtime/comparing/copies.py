"""Copies values any number of times, with all that they share among themselves.

Pickling does the work, since it lets every object be looked at. Code and the like stay themselves,
and arrays are copied to lie in memory as the originals do, overlaps and strides included.
"""

import ctypes
import functools
import io
import pickle
import random
import types
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

Array = np.ndarray[Any, Any]

MEMOISED = type(functools.cache(len))
# Their states are put back after each run, so a copy would only fall out of step with them.
_GLOBAL_GENERATORS = (vars(random)["_inst"], vars(np.random.mtrand)["_rand"])

_KEPT = (
    *(str, type, types.ModuleType, types.FunctionType, types.CodeType, types.EllipsisType),
    *(MEMOISED, property, weakref.ref, np.ufunc, np.dtype),
)
# A copy of a figure or a widget would show up in the notebook.
ON_SCREEN = ("matplotlib.figure", "ipywidgets.")
_ALIGNMENT = 64


class UncopyableError(Exception):
    """Some input cannot be copied, so the call cannot be made twice."""


class Mould(pickle.Pickler):
    """Takes down a value as it is now. `arrays` are those that it holds.

    Its copies hold the very objects that are `shared`.
    """

    def __init__(self, value: Any, shared: Iterable[Any] = ()) -> None:
        self._bytes = io.BytesIO()
        super().__init__(self._bytes, pickle.HIGHEST_PROTOCOL)
        self._outside: dict[int, Any] = {id(each): each for each in shared}
        self._arrays: dict[int, Array] = {}
        try:
            self.dump(value)
        except Exception as error:
            raise UncopyableError(str(error)) from None

    @property
    def arrays(self) -> list[Array]:
        return list(self._arrays.values())

    def persistent_id(self, value: Any) -> int | None:
        cls = type(value)
        if cls is float or cls is int:
            return None
        if id(value) in self._outside:
            return id(value)
        if issubclass(cls, np.ndarray):
            self._arrays[id(value)] = value
            is_outside = _is_plain(value)
        else:
            is_generator = id(value) in map(id, _GLOBAL_GENERATORS)
            is_outside = is_generator or issubclass(cls, _KEPT)
        if is_outside:
            self._outside[id(value)] = value
        return id(value) if is_outside else None

    def reducer_override(self, value: Any) -> Any:
        if type(value) is types.MethodType:
            return types.MethodType, (value.__func__, value.__self__)
        if str(type(value).__module__).startswith(ON_SCREEN):
            raise TypeError(f"it holds a {type(value).__name__} that is on show")
        if has_finaliser(type(value)):
            raise TypeError(f"a copy's {type(value).__name__}.__del__ could free what it refers to")
        return NotImplemented

    def cast(self) -> Any:
        """Returns a new copy."""
        outside = self._outside.copy()
        for group in _overlapping(self.arrays):
            if all(map(_is_plain, group)):
                outside.update(zip(map(id, group), _copy_group(group), strict=True))
            elif len(group) > 1:
                raise UncopyableError(
                    "copies of its arrays would not share memory as they do, since one holds "
                    "objects or is of a subclass"
                )
        return _Casting(self._bytes.getvalue(), outside).load()


class _Casting(pickle.Unpickler):
    def __init__(self, pickled: bytes, outside: dict[int, Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._outside = outside

    def persistent_load(self, key: int) -> Any:
        return self._outside[key]


def has_finaliser(cls: type) -> bool:
    return isinstance(getattr(cls, "__del__", None), types.FunctionType)


def _is_plain(array: Array) -> bool:
    """Whether it has bytes, and they are all there is to it."""
    return type(array) is np.ndarray and not array.dtype.hasobject and array.size > 0


def _overlapping(arrays: Iterable[Array]) -> Iterator[list[Array]]:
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


def _copy_group(group: list[Array]) -> Iterator[Array]:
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
