"""A mesh, and what it may be made from."""

from __future__ import annotations

import os
from itertools import combinations
from typing import Any, NoReturn

import numpy as np

from jupyter_jit.layouts.meshes import census, ordering
from jupyter_jit.layouts.meshes.attribute import Attribute
from jupyter_jit.layouts.meshes.elements import RELATIONS, Elements, elements_of, kind_named
from jupyter_jit.layouts.meshes.topology import Topology
from jupyter_jit.layouts.planes import Array


class Mesh:
    """Triangles or tetrahedra, with their `vertices`, `edges`, `faces` and `cells`.

    `points` has two or three coordinates for each vertex, and becomes the attribute of that name.
    `cells` has the numbers of three or four vertices for each cell.
    """

    __slots__ = ("__weakref__", "cells", "edges", "faces", "points", "vertices")

    vertices: Elements
    edges: Elements
    faces: Elements
    cells: Elements
    points: Attribute

    def __init__(self, points: Any, cells: Any) -> None:
        points = _checked_points(points)
        cells = _checked_cells(cells, points)
        topology = Topology(len(points), cells, *ordering.partition(points, cells))
        self._begin(
            Attribute(topology, 0, "points", points.take(topology.numbering(0).numbers, axis=0))
        )

    def _begin(self, points: Attribute) -> None:
        topology = points._topology
        topology.points = points._values
        for name in RELATIONS:
            object.__setattr__(self, name, elements_of(topology, kind_named(name, topology.rank)))
        object.__setattr__(self, "points", points)

    @classmethod
    def read(cls, file: str | os.PathLike[str]) -> Mesh:
        """Reads any format that meshio does, and keeps the cells of the highest dimension."""
        import meshio

        try:
            found = meshio.read(file)
        except SystemExit:  # which is how meshio gives up, once it has printed why
            raise ValueError(f"meshio cannot read {file}") from None
        highest = max((block.dim for block in found.cells), default=0)
        blocks = [block for block in found.cells if block.dim == highest]
        if (types := {block.type for block in blocks}) not in ({"triangle"}, {"tetra"}):
            have = ", ".join(sorted(types)) or "no"
            raise ValueError(f"{file} has {have} cells, but a mesh has triangles or tetrahedra")
        return cls(found.points, np.concatenate([block.data for block in blocks]))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        remedy = "`from_numpy` changes an attribute's values, and `attributes` makes new ones"
        raise AttributeError(f"cannot assign to a mesh's `{name}`: {remedy}")

    def __repr__(self) -> str:
        cells = self.points._topology.cell_type
        return f"<mesh of {len(self.vertices):,} vertices and {len(self.cells):,} {cells}>"

    def _repr_html_(self) -> str:
        from jupyter_jit.views import pages

        return pages.layout_html(census.describe(self.points._topology))

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts.meshes import pickling

        return pickling.reduce_mesh(self)


def _table(rows: Any, noun: str, things: str, widths: tuple[int, int]) -> Array:
    """Returns an array with a row for each vertex or cell, or names the first one that is amiss."""
    wanted = f"{widths[0]} or {widths[1]} {things}"
    if isinstance(rows, list | tuple) and rows and hasattr(rows[0], "__len__"):
        for number, row in enumerate(rows):
            if not hasattr(row, "__len__"):
                raise ValueError(f"{noun} {number} is {row!r}, and not a row of {wanted}")
            if len(row) != len(rows[0]):
                raise ValueError(
                    f"{noun} {number} has {len(row)} {things}, but {noun} 0 has {len(rows[0])}"
                )
    table = np.asarray(rows)
    if table.ndim != 2:
        raise ValueError(
            f"each {noun} takes a row of {wanted}, not an array of shape {table.shape}"
        )
    if table.shape[1] not in widths:
        raise ValueError(f"{noun} 0 has {table.shape[1]} {things}, and not {wanted}")
    return table


def _checked_points(given: Any) -> Array:
    points = _table(given, "vertex", "coordinates", (2, 3))
    if points.dtype.kind not in "iuf":
        raise TypeError(f"coordinates are real numbers, not {points.dtype}")
    points = np.ascontiguousarray(points, "f4" if points.dtype.char == "f" else "f8")
    if not np.isfinite(points).all():
        number = np.isfinite(points).all(axis=1).argmin()
        raise ValueError(f"vertex {number} is at {points[number].tolist()}, which is not finite")
    return points


def _checked_cells(given: Any, points: Array) -> Array:
    cells = _table(given, "cell", "vertices", (3, 4))
    if cells.dtype.kind not in "iu" and cells.size:
        raise TypeError(f"cells hold the numbers of their vertices as integers, not {cells.dtype}")
    if cells.shape[1] > points.shape[1] + 1:
        raise ValueError("cell 0 has 4 vertices, but tetrahedra take points with 3 coordinates")
    if (outside := (cells < 0) | (cells >= len(points))).any():
        number, corner = np.argwhere(outside)[0]
        have = f"the mesh has {len(points):,} vertices"
        raise IndexError(f"cell {number} has vertex {cells[number, corner]}, but {have}")
    repeats = np.any([a == b for a, b in combinations(cells.T, 2)], axis=0)
    if repeats.any():
        raise ValueError(
            f"cell {repeats.argmax()} has a vertex twice: {cells[repeats.argmax()].tolist()}"
        )
    return cells.astype(np.int32, order="C")
