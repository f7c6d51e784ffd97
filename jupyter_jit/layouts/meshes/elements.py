"""One element of a mesh, all those of a kind, and those related to one."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from jupyter_jit.layouts.meshes.topology import Topology
from jupyter_jit.layouts.planes import Array

if TYPE_CHECKING:
    from jupyter_jit.layouts.meshes.attribute import Attribute

RELATIONS = ("vertices", "edges", "faces", "cells")
"""The name of each kind. The faces of a mesh of triangles are its cells."""

_NOUNS = ("vertex", "edge", "face", "cell")


def kind_named(name: str, rank: int) -> int:
    return min(RELATIONS.index(name), rank)


def noun(topology: Topology, kind: int, *, plural: bool = False) -> str:
    return (RELATIONS if plural else _NOUNS)[-1 if kind == topology.rank else kind]


def slot_of(topology: Topology, kind: int, number: Any) -> int:
    slots = topology.numbering(kind).slots
    if not 0 <= operator.index(number) < len(slots):
        have = f"{len(slots):,} {noun(topology, kind, plural=len(slots) != 1)}"
        raise IndexError(f"there is no {noun(topology, kind)} {number} in a mesh of {have}")
    return int(slots[operator.index(number)])


def _relation(name: str) -> property:
    def related(element: Element) -> Related:
        topology = element._topology
        return Related(topology, kind_named(name, topology.rank), element._kind, element._slot)

    return property(related, doc=f"The {name} that this has, is a part of, or lies next to.")


class Element:
    """A vertex, an edge, a face or a cell. `index` is its number."""

    __slots__ = ("_kind", "_slot", "_topology")

    def __init__(self, topology: Topology, kind: int, slot: int) -> None:
        self._topology = topology
        self._kind = kind
        self._slot = slot

    vertices, edges, faces, cells = map(_relation, RELATIONS)

    @property
    def index(self) -> int:
        return int(self._topology.numbering(self._kind).numbers[self._slot])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Element):
            return NotImplemented
        same = self._topology is other._topology and self._kind == other._kind
        return same and self._slot == other._slot

    def __hash__(self) -> int:
        return self._slot

    def __repr__(self) -> str:
        return f"<{noun(self._topology, self._kind)} {self.index}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts.meshes import pickling

        return pickling.reduce_element(self)


class Related:
    """A sequence of the elements of a kind that are related to the one in a slot.

    With no `source`, it has all of that kind, in the order of their slots. Python's own iterators
    go over it, so the compiler can take them over and hand them back.
    """

    __slots__ = ("_count", "_kind", "_slot", "_source", "_start", "_targets", "_topology")

    def __init__(self, topology: Topology, kind: int, source: int | None, slot: int) -> None:
        self._topology, self._kind, self._source, self._slot = topology, kind, source, slot
        self._targets: Array | range = range(topology.count(kind))
        self._start, self._count = 0, len(self._targets)
        if source is not None:
            starts, self._targets, _ = topology.relation(source, kind)
            self._start, self._count = int(starts[slot]), int(starts[slot + 1] - starts[slot])

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return tuple(self[n] for n in range(self._count)[position])
        if not -self._count <= operator.index(position) < self._count:
            raise IndexError(f"index {position} is out of range for the {self._title()}")
        slot = self._targets[self._start + operator.index(position) % self._count]
        return Element(self._topology, self._kind, int(slot))

    def _title(self) -> str:
        topology, source = self._topology, self._source
        owner = "the mesh"
        if source is not None:
            owner = f"{noun(topology, source)} {Element(topology, source, self._slot).index}"
        return f"{self._count} {noun(topology, self._kind, plural=self._count != 1)} of {owner}"

    def __repr__(self) -> str:
        return f"<{self._title()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"cannot pickle the {self._title()}; pickle a list of them")


class Elements:
    """All the elements of one kind. An index is a number, and a loop goes patch by patch."""

    __slots__ = ("__weakref__", "_kind", "_topology")

    def __init__(self, topology: Topology, kind: int) -> None:
        self._topology = topology
        self._kind = kind

    def attributes(self, /, **dtypes: Any) -> tuple[Attribute, ...]:
        """Returns new attributes of zeros, as in `m, v = attributes(m=float, v=(float, 3))`."""
        from jupyter_jit.layouts.meshes.attribute import zeros

        if not dtypes:
            raise TypeError("`attributes` takes a dtype for each name, as in `mass=float`")
        return tuple(zeros(self._topology, self._kind, *each) for each in dtypes.items())

    def to_numpy(self) -> Array:
        """Returns a row for each element, by its number, with the numbers of its vertices."""
        return self._topology.corners(self._kind).astype(int)

    def __len__(self) -> int:
        return self._topology.count(self._kind)

    def __getitem__(self, number: int) -> Element:
        return Element(self._topology, self._kind, slot_of(self._topology, self._kind, number))

    def __iter__(self) -> Iterator[Element]:
        return iter(Related(self._topology, self._kind, None, 0))

    def __reversed__(self) -> Iterator[Element]:
        return reversed(Related(self._topology, self._kind, None, 0))

    def __repr__(self) -> str:
        return repr(Related(self._topology, self._kind, None, 0))

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts.meshes import pickling

        return pickling.reduce_elements(self)


def elements_of(topology: Topology, kind: int) -> Elements:
    """Returns the same object for as long as anything holds it, so native code need not."""
    elements: Elements = topology.elements.setdefault(kind, Elements(topology, kind))
    return elements
