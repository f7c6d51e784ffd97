"""Tries a routine against the library, once, since a new version may draw in another way."""

import copy
import ctypes
import itertools
import random
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from jupyter_jit.backends.cpu.draws.routines import linked, symbol
from jupyter_jit.backends.cpu.draws.source import UnknownLayoutError
from jupyter_jit.ir import F64, I64, OBJECT, Type
from jupyter_jit.ir.draws import Domain, Draw

# On both sides of each place where an algorithm changes. An odd number of draws leaves a Gaussian,
# or half of a word, waiting in the generator.
_SAMPLES: dict[Domain, list[Any]] = {
    "real": [-1.7, 0.0, 0.3, 41.9],
    "nonzero": [-1.7, 0.3],
    "scale": [0.0, 0.3, 1.0, 41.9],
    "positive": [0.3, 1.0, 41.9],
    "ample": [0.1, 0.3, 1.0, 41.9],
    "rate": [0.0, 0.3, 9.9, 10.0, 4100.9],
    "chance": [0.0, 0.03, 0.5, 0.7, 1.0],
    "odds": [0.03, 0.7, 1.0],
    "whole": [-(2**40), -3, 0, 1, 8, 2**32 - 1, 2**32, 2**62],
    "natural": [1, 6, 8, 2**40],
    "count": [0, 7, 90, 41_000],
    "bits": [0, 1, 31, 32, 33, 64],
    "list": [[], list(range(19))],
}
_DRAWS = 401
_C_TYPES: dict[Type, Any] = {I64: ctypes.c_int64, F64: ctypes.c_double, OBJECT: ctypes.py_object}


@cache
def is_faithful(draw: Draw) -> bool:
    """Whether native code gives the library's numbers, and leaves the generator as it does."""
    try:
        code = linked(draw)
    except UnknownLayoutError:
        return False
    result = _C_TYPES[draw.types[0]] if draw.types else None
    params = [ctypes.py_object, *(_C_TYPES[param.type] for param in draw.params)]
    native = ctypes.PYFUNCTYPE(result, *params)(code.address(symbol("draw", draw)))
    is_ready = ctypes.PYFUNCTYPE(ctypes.c_bool, params[0])(code.address(symbol("can_draw", draw)))

    ours, theirs = _new(draw.owner), _new(draw.owner)
    for operands in itertools.islice(itertools.cycle(_samples(draw)), _DRAWS):
        twins = list(map(copy.copy, operands))
        try:
            expected = draw.by_library(theirs, twins)
        except (ValueError, OverflowError):
            return False
        if not is_ready(ours) or type(expected) is not (draw.result or type(None)):
            return False
        found = native(ours, *operands)
        if draw.method == "getrandbits":
            found %= 2**64
        if found != expected or operands != twins:
            return False
    return _state(ours) == _state(theirs)


def _samples(draw: Draw) -> Iterator[list[Any]]:
    for operands in itertools.product(*(_SAMPLES[param.domain] for param in draw.params)):
        if not draw.rising or operands[0] < operands[1]:
            yield list(map(copy.copy, operands))


def _new(owner: type) -> Any:
    return owner(1 if owner is random.Random else np.random.PCG64(1))


def _state(generator: Any) -> object:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.__getstate__()
