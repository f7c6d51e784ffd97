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
    test = f"{assumptions.constant(_traits)}({source})"
    assumptions.assume(
        source, f"{test} == {assumptions.constant(_traits(example))}", _words(example)
    )
    topology = inputs.holder(f"{source}._topology", path)
    if topology not in inputs.trees:
        inputs.trees.append(topology)

    def number(name: str) -> Value:
        return inputs.param(f"{source}.{name}", I64, path)

    match example:
        case Attribute(shape=shape, _plain=plain, _flat=flat) if type := array_type(flat):
            values = inputs.param(f"{source}._flat", type, path)
            return Attr(topology, kind, shape[1:], plain is not None, number("_token"), values)
        case Related(_source=of):
            count = const(len(example)) if of and of > kind else number("_count")
            return Around(topology, kind, of, number("_slot"), number("_start"), count)
        case Element():
            return OneOf(topology, kind, number("_slot"))
    return AllOf(topology, kind)


def _traits(thing: Any) -> tuple[object, ...] | None:
    """Returns all that native code is made for."""
    if (cls := type(thing)) is Attribute:
        values = thing._values
        own: object = values.dtype, values.shape[1:], thing._plain is None
    elif cls is Related:
        own = thing._source
    elif cls is Element or cls is Elements:
        own = None
    else:
        return None
    return cls, thing._topology.rank, thing._kind, own


def _words(thing: Any) -> str:
    if isinstance(thing, Attribute):
        return f"holds {thing._holds()}"
    verb = "is one of the" if isinstance(thing, Element) else "has"
    kinds = noun(thing._topology, thing._kind, plural=True)
    return f"{verb} {kinds} of a mesh of {thing._topology.cell_type}"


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
