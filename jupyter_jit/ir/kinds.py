"""The kinds of Python object that `is_a` tells apart, and that `unbox` opens.

A kind is a class's name from `CLASSES`, or an array type in text form, followed by "w" if the
array must be writable. The kind `LONG` is an int that fits in an i64 or in a u64.
"""

from collections import Counter, defaultdict, deque
from typing import Any

import numpy as np

from jupyter_jit.ir.types import (
    BOOL,
    C128,
    F64,
    I64,
    SCALARS,
    Array,
    Scalar,
    has_layout,
    parse_type,
    scalar_of,
)
from jupyter_jit.layouts import Field, Mesh
from jupyter_jit.layouts.meshes import Attribute, Elements

# How each class of number is held natively. An int is an `int` only while it fits.
NUMBERS: dict[type, Scalar] = {
    bool: BOOL,
    int: I64,
    float: F64,
    complex: C128,
    **{scalar.dtype.type: scalar for scalar in SCALARS.values()},
}

LAID_OUT = (Field, Mesh, Elements, Attribute)
"""Only a guard can tell what these hold, so a loop that finds one has to be entered anew."""

LONG = "long"
_INT_RANGE = range(-(2**63), 2**63)


def kind_of_class(cls: type) -> str:
    return f"np.{cls.__name__}" if issubclass(cls, np.generic) else cls.__name__


DICTS = (dict, defaultdict, Counter)
SETS = (set, frozenset)
CONTAINERS = (list, tuple, deque, *DICTS, *SETS)
TEXTS = (str, bytes, bytearray)

CLASSES: dict[str, type] = {
    kind_of_class(cls): cls for cls in (*NUMBERS, *CONTAINERS, *TEXTS, type(None), *LAID_OUT)
}


def kind_of_array(type: Array, writable: bool) -> str:
    return f"{type}w" if writable else str(type)


def array_of_kind(kind: str) -> tuple[Array, bool]:
    """The inverse of `kind_of_array`."""
    type = parse_type(kind.removesuffix("w"))
    assert isinstance(type, Array)
    return type, kind.endswith("w")


def is_a(value: Any, kind: str) -> bool:
    if kind == LONG:
        return type(value) is int and -(2**63) <= value < 2**64
    if kind in CLASSES:
        return type(value) is CLASSES[kind] and (kind != "int" or value in _INT_RANGE)
    array, writable = array_of_kind(kind)
    return (
        type(value) is np.ndarray
        and (scalar_of(value.dtype), value.ndim) == (array.element, array.rank)
        and value.flags.aligned
        and has_layout(value, array.layout)
        and (value.flags.writeable or not writable)
    )


def unbox(value: Any, kind: str | None = None) -> tuple[Any, ...]:
    """Returns the native values of a number or array. Those of a `LONG` are a word and a sign."""
    if kind == LONG:
        return value % 2**64, value < 0
    if isinstance(value, np.generic):
        value = value.item()
    return (value.real, value.imag) if isinstance(value, complex) else (value,)
