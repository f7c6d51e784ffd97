"""What is inside a function that `functools.cache` has wrapped."""

import ctypes
import functools
import gc
from types import FunctionType
from typing import Any, NamedTuple

_WRAPPER = type(functools.cache(len))
_LENGTH = _WRAPPER.__basicsize__ // ctypes.sizeof(ctypes.c_ssize_t)
_Words, _Objects = ctypes.c_ssize_t * _LENGTH, ctypes.py_object * _LENGTH
_UNBOUNDED = {"maxsize": None, "typed": False}


class Fields(NamedTuple):
    """Which word of a wrapper holds each of these."""

    function: int
    cache: int
    hits: int
    misses: int


def words(wrapper: Any) -> Any:
    """A wrapper's own memory, which lasts only as long as it does."""
    return _Words.from_address(id(wrapper))


@functools.cache
def examined() -> tuple[Fields, frozenset[type]]:
    """Finds the fields of a trial wrapper, and the classes that are a key without a tuple."""
    hits, misses = 101, 103
    trial = functools.cache(repr)
    for argument in (*range(misses - 1), *["text"] * (hits + 1)):
        trial(argument)
    (cache,) = (x for x in gc.get_referents(trial) if type(x) is dict and len(x) == misses)
    found = map(list(words(trial)).index, (id(repr), id(cache), hits, misses))
    return Fields(*found), frozenset(map(type, cache)) - {tuple}


def opened(wrapper: Any) -> tuple[FunctionType, dict[Any, Any]] | None:
    """Returns the Python function and the results, if this is a wrapper that keeps them all."""
    if type(wrapper) is not _WRAPPER or wrapper.cache_parameters() != _UNBOUNDED:
        return None
    fields, objects = examined()[0], _Objects.from_address(id(wrapper))
    function: Any = objects[fields.function]
    cache: Any = objects[fields.cache]
    return (function, cache) if type(function) is FunctionType else None
