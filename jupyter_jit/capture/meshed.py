"""The symbols for a mesh's parts: how each is lifted on entry, and made again for Python.

A `Mesh` itself needs none, since it only has attributes. `capture/meshes` has the rules.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from jupyter_jit.guards import Source
from jupyter_jit.ir import I64, Value, const
from jupyter_jit.ir.types import array_type
from jupyter_jit.layouts.meshes import Attribute, Element, Elements, Related, mesh_local
from jupyter_jit.layouts.meshes.attribute import ATTRIBUTES
from jupyter_jit.layouts.meshes.elements import elements_of, noun

if TYPE_CHECKING:
    from jupyter_jit.capture.inputs import Inputs


@dataclass(frozen=True, slots=True)
class Meshed:
    """Has to do with the elements of one `kind`, in the topology that was there on entry."""

    cls: ClassVar[type]
    topology: Source
    kind: int


@dataclass(frozen=True, slots=True)
class AllOf(Meshed):
    """`mesh.vertices` or one of its kin."""

    cls = Elements


@dataclass(frozen=True, slots=True)
class OneOf(Meshed):
    """An element."""

    cls = Element
    slot: Value


@dataclass(frozen=True, slots=True)
class Around(Meshed):
    """`element.vertices` or one of its kin, as a `Related` holds it."""

    cls = Related
    source: int | None
    slot: Value
    start: Value
    count: Value


@dataclass(frozen=True, slots=True)
class Attr(Meshed):
    """An attribute. Each row of `values` holds an array of this `shape`."""

    cls = Attribute
    shape: tuple[int, ...]
    is_local: bool
    token: Value
    values: Value


CLASSES = (Elements, Element, Related, Attribute)
BRANCHES: dict[type, tuple[str, ...]] = {
    OneOf: ("slot",),
    Around: ("slot", "start", "count"),
    Attr: ("token", "values"),
}
REBUILT_FROM: dict[type, tuple[str, ...]] = {Around: ("slot",), Attr: ("token",)}


def lift(inputs: Inputs, source: Source, example: Any) -> Meshed:
    """The kinds of element and of value are assumed, and nothing about sizes or relations."""
    assumptions, path, kind = inputs.assumptions, source.path, example._kind
    topology = inputs.holder(f"{source}._topology", path)
    inputs.trees += [topology] * (topology not in inputs.trees)

    def assume(words: str, *names: str) -> None:
        read = ", ".join(f"{source}.{name}" for name in ("_topology.rank", "_kind", *names))
        assumptions.assume(
            source, f"({read}) == {assumptions.constant(assumptions.evaluate(read))}", words
        )

    def number(name: str) -> Value:
        return inputs.param(f"{source}.{name}", I64, path)

    if isinstance(example, Attribute):
        assume(f"holds {example._holds()}", "dtype", "shape[1:]", "_plain is None")
        type = array_type(example._flat)
        assert type
        values = inputs.param(f"{source}._flat", type, path)
        return Attr(
            topology, kind, example.shape[1:], example._plain is not None, number("_token"), values
        )
    cells = "triangles" if example._topology.rank == 2 else "tetrahedra"
    words = f"is among the {noun(example._topology, kind, plural=True)} of a mesh of {cells}"
    assume(words, *["_source"] * isinstance(example, Related))
    if isinstance(example, Related):
        is_fixed = (example._source or 0) > kind
        count = const(len(example)) if is_fixed else number("_count")
        return Around(topology, kind, example._source, number("_slot"), number("_start"), count)
    return (
        OneOf(topology, kind, number("_slot"))
        if isinstance(example, Element)
        else AllOf(topology, kind)
    )


def recipe(symbol: Meshed, leaf: Callable[[Value], str]) -> tuple[Any, ...]:
    """Returns a function that makes the object, and the code for each of its arguments."""
    if isinstance(symbol, Attr):
        return _attribute_at, leaf(symbol.token), str(symbol.is_local)
    rest = [str(symbol.source)] if isinstance(symbol, Around) else []
    rest += [leaf(symbol.slot)] if isinstance(symbol, OneOf | Around) else []
    make = elements_of if isinstance(symbol, AllOf) else symbol.cls
    return make, str(symbol.topology), str(symbol.kind), *rest


def _attribute_at(token: int, is_local: bool) -> Attribute:
    return mesh_local(ATTRIBUTES[token]) if is_local else ATTRIBUTES[token]
