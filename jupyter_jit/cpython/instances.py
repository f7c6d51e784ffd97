"""Where CPython keeps the attributes of an instance of a class that is written in Python.

One that is named in `__slots__` lies in the instance. Any other lies in an array of *values*, at a
position that the class gives it for good. An instance moves its values to a dictionary of its own
once that is asked for, or when the class has run out of positions.
"""

import ctypes
import sys
import types
import weakref
from functools import cache
from typing import Any

_WORD = 8
_HAS_VALUES = 1 << 2 if sys.version_info >= (3, 13) else 1 << 4
# In a class's table of keys.
_INDEX_BYTES, _COUNT, _INDICES = 9, 24, 32
# In a slot's descriptor, and in the definition that this points to.
_DEFINITION, _OFFSET = 40, 16

# For each class, `count_of_names` and the offsets that had been given when it was last asked.
_OFFSETS: weakref.WeakKeyDictionary[type, tuple[ctypes.c_size_t | None, dict[str, int]]]
_OFFSETS = weakref.WeakKeyDictionary()


def _word(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value


@cache
def _keys_offset() -> int:
    """The table follows the qualified name, wherever this version has that."""
    probe = type("Probe", (), {"__qualname__": "the.Probe"})
    offsets = range(0, type.__basicsize__, _WORD)
    return _WORD + next(at for at in offsets if _word(id(probe) + at) == id(probe.__qualname__))


def has_values(cls: type) -> bool:
    is_bare = sys.version_info < (3, 13) or cls.__basicsize__ == object.__basicsize__
    return bool(cls.__flags__ & _HAS_VALUES) and is_bare and not cls.__itemsize__


def count_of_names(cls: type) -> ctypes.c_size_t:
    """Returns a live view of how many names have a position. The class must outlive it."""
    return ctypes.c_size_t.from_address(_word(id(cls) + _keys_offset()) + _COUNT)


def positioned_names(cls: type) -> list[str]:
    """Returns the names that have a position among the values, in order."""
    if not has_values(cls):
        return []
    keys = _word(id(cls) + _keys_offset())
    first = keys + _INDICES + (1 << ctypes.c_uint8.from_address(keys + _INDEX_BYTES).value)
    entries: Any = (ctypes.py_object * (2 * _word(keys + _COUNT))).from_address(first)
    return list(entries[::2])


def value_offset(cls: type, name: str) -> int | None:
    """Returns the bytes from the first value to this one, or None if it has no position."""
    count, offsets = _OFFSETS.get(cls) or (None, {})
    if count is None or count.value != len(offsets):
        offsets = {each: _WORD * n for n, each in enumerate(positioned_names(cls))}
        _OFFSETS[cls] = count_of_names(cls) if has_values(cls) else None, offsets
    return offsets.get(name)


def reserved_offset(cls: Any, name: str) -> int | None:
    """The same, after giving it a position if there is room, as its first assignment would."""
    offset = value_offset(cls, name)
    if offset is not None or not has_values(cls) or getattr(cls, "__abstractmethods__", None):
        return offset
    object.__setattr__(object.__new__(cls), name, None)
    return value_offset(cls, name)


def slot_offset(descriptor: types.MemberDescriptorType) -> int:
    return _word(_word(id(descriptor) + _DEFINITION) + _OFFSET)
