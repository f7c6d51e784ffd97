"""Meshes: loops over elements, their relations, and their attributes.

An element is its slot, so all of it is loads, stores and counted loops. A rule returns None to
leave a step to Python. `meshed.py` has the symbols, and `passes/patches.py` finds the threads.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from jupyter_jit.capture import signatures
from jupyter_jit.capture.meshed import Attr, Meshed, OneOf
from jupyter_jit.capture.meshes import attributes, elements
from jupyter_jit.capture.meshes.attributes import set_item
from jupyter_jit.capture.meshes.elements import equal, item_at, sequence_of, size
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import Method, Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.layouts import mesh_local

__all__ = [
    "FUNCTIONS",
    "attribute",
    "call_method",
    "equal",
    "get_item",
    "item_at",
    "sequence_of",
    "set_item",
    "size",
]

FUNCTIONS: dict[Any, Rule] = {mesh_local: attributes.local}


def attribute(tracer: Tracer, holder: Meshed, name: str) -> Sym | None:
    if isinstance(holder, Attr):
        return Method(holder, name) if name == "fill" else None
    return elements.attribute(tracer, holder, name) if isinstance(holder, OneOf) else None


def call_method(
    tracer: Tracer, holder: Meshed, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if isinstance(holder, Attr) and name == "fill":
        return signatures.apply(attributes.fill, tracer, [holder, *args], keywords)
    return None


def get_item(tracer: Tracer, holder: Meshed, key: Sym) -> Sym | None:
    if isinstance(holder, Attr):
        return attributes.get_item(tracer, holder, key)
    return elements.get_item(tracer, holder, key)
