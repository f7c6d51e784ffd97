"""Which elements a mesh has, where each is kept, and how they are related. All is made on demand.

A *kind* is a dimension: 0 for vertices, 1 for edges, and so on up to the cells' own, the `rank`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from itertools import combinations
from math import comb
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from jupyter_jit.layouts.meshes import ordering
from jupyter_jit.layouts.planes import Array
from jupyter_jit.layouts.tree import tokens

TOPOLOGIES: WeakValueDictionary[int, Topology] = WeakValueDictionary()
"""By their tokens, so that a report finds them and keeps none alive."""

# The corners of each part, by the kinds of the whole and the part. Side k lies opposite corner k,
# and a tetrahedron of positive volume has its faces turned outwards.
_PARTS: dict[tuple[int, int], list[tuple[int, ...]]] = {
    (2, 1): [(1, 2), (2, 0), (0, 1)],
    (3, 1): list(combinations(range(4), 2)),
    (3, 2): [(1, 2, 3), (0, 3, 2), (0, 1, 3), (0, 2, 1)],
}

_Method = TypeVar("_Method", bound=Callable[..., Any])


def width(whole: int, part: int) -> int:
    """Returns how many parts of a kind an element has."""
    return comb(whole + 1, part + 1)


def _kept(make: _Method) -> _Method:
    @wraps(make)
    def get(topology: Topology, *kinds: int) -> Any:
        key = make.__name__, *kinds
        if key not in topology.made:
            topology.made[key] = make(topology, *kinds)
        return topology.made[key]

    return get  # type: ignore[return-value]


class Numbering(NamedTuple):
    """Each slot's number, each number's slot, and for each patch a run of the slots that it owns.

    No patch owns more than `largest`.
    """

    numbers: Array
    slots: Array
    owned: Array
    largest: int


class Relation(NamedTuple):
    """Slot s is related to `targets[starts[s] : starts[s + 1]]`, which are at most `widest`."""

    starts: Array
    targets: Array
    widest: int


class Staging(NamedTuple):
    """For each patch, the distinct targets of a relation, and for each target its place there."""

    members: Array
    places: Array


class Topology:
    """`cells` has the numbers of each cell's vertices. See `ordering.partition` for the others.

    A *run* of slots is a start and a stop. A table of them has a row for each patch.
    """

    def __init__(self, vertices: int, cells: Array, order: Array, sizes: Array) -> None:
        self.vertices, self.cells, self.order, self.sizes = vertices, cells, order, sizes
        self.rank: int = cells.shape[1] - 1
        self.cell_type = "triangles" if self.rank == 2 else "tetrahedra"
        # The values of its mesh's `points`, for pictures.
        self.points: Array | None = None
        self.made: dict[tuple[Any, ...], Any] = {}
        # The one `Elements` of each kind, for as long as anything holds it.
        self.elements: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self.token = next(tokens)
        TOPOLOGIES[self.token] = self

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts.meshes import pickling

        return pickling.reduce_topology(self)

    def count(self, kind: int) -> int:
        return len(self.corners(kind)) if kind else self.vertices

    # By number

    def corners(self, kind: int) -> Array:
        """Returns the vertices of each element."""
        if 0 < kind < self.rank:
            return self._found(kind)[0]
        return self.cells if kind else np.arange(self.vertices)[:, None]

    def _in_cells(self, kind: int) -> Array:
        """Returns the elements of each cell."""
        if 0 < kind < self.rank:
            return self._found(kind)[1]
        return np.arange(len(self.cells))[:, None] if kind else self.cells

    @_kept
    def _found(self, kind: int) -> tuple[Array, Array]:
        """Numbers edges or faces by their sorted vertices. A face turns as in its first cell."""
        parts = _PARTS[self.rank, kind]
        listed = self.cells[:, parts].reshape(-1, kind + 1)
        lowest, *others = _in_rising_order(list(listed.T))
        numbers = lowest
        for column in others:
            numbers = _ranks(numbers.astype(np.int64) * self.vertices + column)
        first = np.full(numbers.max(initial=-1) + 1, len(numbers))
        np.minimum.at(first, numbers, np.arange(len(numbers)))
        corners = listed[first] if kind > 1 else np.column_stack([lowest[first], others[0][first]])
        return corners, numbers.reshape(-1, len(parts))

    def _parts(self, whole: int, part: int) -> Array:
        if whole == self.rank or not part:
            return self._in_cells(part) if part else self.corners(whole)
        place = [self.vertices, 1]
        sides = np.sort(self.corners(whole)[:, _PARTS[whole, part]], axis=2)
        edges: Array = np.searchsorted(self.corners(part) @ place, sides @ place)
        return edges

    # By slot

    @_kept
    def numbering(self, kind: int) -> Numbering:
        """An element belongs to the first patch that has it, or else to the last of all.

        Those that the same patches share lie together, so that a patch touches few runs. Among
        them, those in equally many cells do, so that loops over neighbours are easy to predict.
        """
        numbers, sizes = self.order, self.sizes
        if kind < self.rank:
            listed, count = self._in_cells(kind).take(self.order, axis=0), self.count(kind)
            patches = np.repeat(np.arange(len(sizes)), sizes * listed.shape[1])
            listed = listed.ravel()
            first, last = np.full(count, len(listed)), np.zeros(count, int)
            np.minimum.at(first, listed, np.arange(len(listed)))
            np.maximum.at(last, listed, patches)
            owners = np.append(patches, len(sizes) - 1)[first]
            valences = np.bincount(listed, minlength=count)
            numbers = np.lexsort((first, valences, owners * len(sizes) + last))
            sizes = np.bincount(owners, minlength=len(sizes))
        slots = np.empty(len(numbers), np.int32)
        slots[numbers] = np.arange(len(numbers))
        stops = np.cumsum(sizes)
        owned = np.column_stack([stops - sizes, stops]).reshape(-1, 1, 2)
        return Numbering(numbers.astype(np.int32), slots, owned, int(sizes.max()))

    @_kept
    def parts(self, whole: int, part: int) -> Array:
        """Returns a row for each element, with those of a lower kind that it is made of."""
        rows = self._parts(whole, part).take(self.numbering(whole).numbers, axis=0)
        return np.ascontiguousarray(self.numbering(part).slots.take(rows))

    @_kept
    def relation(self, source: int, target: int) -> Relation:
        """Except for an element's own parts, those related to it come by rising number."""
        count = self.count(source)
        if source > target:
            each = width(source, target)
            return Relation(np.arange(count + 1) * each, self.parts(source, target).ravel(), each)
        sources, targets = self._pairs(source, target)
        numbers, slots, *_ = self.numbering(target)
        pairs = _distinct(sources.astype(np.int64) << 32 | numbers[targets])
        sizes = np.bincount(pairs >> 32, minlength=count)
        starts = np.append(0, np.cumsum(sizes))
        return Relation(starts, slots[pairs & 0xFFFFFFFF], int(sizes.max(initial=0)))

    def _pairs(self, source: int, target: int) -> tuple[Array, Array]:
        """Returns the slots of related elements, in arrays that broadcast, with repeats."""
        if source < target:
            return self.parts(target, source), np.arange(self.count(target))[:, None]
        if source == 0:
            corners = self.parts(self.rank, 0)
            here, there = np.nonzero(~np.eye(self.rank + 1, dtype=bool))
            return corners[:, here], corners[:, there]
        # Any two of those around a side are neighbours, and there may be more than two.
        starts, around, _ = self.relation(source - 1, source)
        sides = self.parts(source, source - 1).ravel()
        sizes = np.diff(starts)[sides]
        sources = np.repeat(np.arange(len(sides)) // (source + 1), sizes)
        targets = around[
            np.arange(len(sources)) + np.repeat(starts[sides + 1] - sizes.cumsum(), sizes)
        ]
        return sources[sources != targets], targets[sources != targets]

    # By patch

    def _by_patch(self, kind: int) -> list[Array]:
        return np.split(self.parts(self.rank, kind), np.cumsum(self.sizes)[:-1])

    @_kept
    def waves(self) -> Array:
        return ordering.waves(self._by_patch(0), self.vertices)

    @_kept
    def touched(self, kind: int) -> Array:
        """Returns runs of all the parts of each patch's cells. Spare ones are empty."""
        return _runs(self._by_patch(kind))

    @_kept
    def staging(self, source: int, target: int) -> Staging:
        starts, targets, _ = self.relation(source, target)
        patches = np.split(targets, starts[self.numbering(source).owned[1:, 0, 0]])
        members = [*map(_distinct, patches)]
        places = np.concatenate([*map(np.searchsorted, members, patches)])
        return Staging(_padded(members), places.astype(np.int32))


def _runs(patches: list[Array]) -> Array:
    rows = []
    for slots in map(_distinct, patches):
        gaps = np.flatnonzero(np.diff(slots) > 1)
        starts, lasts = np.append(slots[:1], slots[gaps + 1]), np.append(slots[gaps], slots[-1:])
        rows.append(np.column_stack([starts, lasts + 1]))
    return _padded(rows).astype(np.int64)


def _padded(rows: list[Array]) -> Array:
    """Fills each row up with zeros, to the length of the longest."""
    table = np.zeros((len(rows), max(map(len, rows)), *rows[0].shape[1:]), np.int32)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table


def _in_rising_order(columns: list[Array]) -> list[Array]:
    """Sorts across a few arrays, which is far quicker than along a short axis."""
    for i, j in combinations(range(len(columns)), 2):
        a, b = columns[i], columns[j]
        columns[i], columns[j] = np.minimum(a, b), np.maximum(a, b)
    return columns


def _ranks(keys: Array) -> Array:
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def _distinct(keys: Array) -> Array:
    """As `np.unique`, which would hash them and take ten times as long."""
    keys = np.sort(keys, axis=None)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])
