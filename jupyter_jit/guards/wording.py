"""Names for values and assumptions, in the user's words. None of it runs the user's code."""

import types
from typing import Any

import numpy as np

from jupyter_jit.ir import kinds
from jupyter_jit.ir.types import Layout, array_type
from jupyter_jit.layouts import Field, meshes

LAYOUTS: dict[Layout, str] = {
    "C": "contiguous",
    "F": "contiguous in Fortran order",
    "R": "contiguous along its rows",
    "A": "strided",
}

_LONGEST_STRING = 40
# By identity, since a metaclass may have a `__hash__` of the user's.
_NOUNS = {id(np.ndarray): "array", id(types.BuiltinFunctionType): "built-in function"}

# Assumptions so common that listing them would bury the others.
ROUTINE = frozenset(
    {"is not defined", "is the library's own", "is a library function", "is a module"}
    | {"is a function", "fits in 64 bits", "is writable", "only warns or ignores"}
    | {"is a built-in function", "is a class"}
)

# What a running loop is taken over with. The user's code has no name for it, and no say in it.
ITERATOR, POSITION, STEP = "the loop's iterator", "the loop's position", "the loop's step"
STRICT, COLLECTED = "zip's `strict`", "what the comprehension holds"
MACHINERY = frozenset({ITERATOR, POSITION, STEP, STRICT, COLLECTED})


def a_class(cls: type) -> str:
    """Returns "a float", "an int" or "an np.float32"."""
    name = "class" if issubclass(cls, type) else _NOUNS.get(id(cls)) or kinds.kind_of_class(cls)
    return f"an {name}" if name[0].lower() in "aeiou" or name.startswith("np.") else f"a {name}"


def literal(value: str | bool | None) -> str:
    """Returns a value as it is written, with the end of a long string left out."""
    return repr(shortened(value) if isinstance(value, str) else value)


def shortened(text: str, length: int = _LONGEST_STRING) -> str:
    return f"{text[:length]}..." if len(text) > length else text


def describe(value: Any) -> str:
    """Says what a value is, in the terms that guards are about."""
    cls = type(value)
    if cls is np.ndarray:
        known = array_type(value)
        layout = f", {LAYOUTS[known.layout]}" if known else ""
        access = "" if value.flags.writeable else ", read-only"
        return f"a {value.ndim}-dimensional array of {shortened(str(value.dtype))}{layout}{access}"
    if cls is Field:
        return f"a field of {value._holds()}"
    if cls is meshes.Attribute:
        return f"an attribute of {value._holds()}"
    if cls in (meshes.Mesh, meshes.Elements, meshes.Element, meshes.Related):
        return repr(value)
    if cls is int and not kinds.is_a(value, "int"):
        return f"an int of {value.bit_length()} bits"
    if cls in kinds.NUMBERS:
        return f"{value}, {a_class(cls)}"
    if value is None or cls is str:
        return literal(value)
    if cls in (list, tuple, dict):
        return f"{a_class(cls)} of {len(value)} items"
    if cls is types.CodeType:
        return f"the function `{value.co_name}` from line {value.co_firstlineno}"
    return "not defined" if cls.__module__.startswith("jupyter_jit") else a_class(cls)
