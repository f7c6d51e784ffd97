"""The iterator over a field's active cells."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from jupyter_jit.layouts.geometry import unravel
from jupyter_jit.layouts.planes import Array

if TYPE_CHECKING:
    from jupyter_jit.layouts.field import Field

_BATCH = 512


class Cells:
    """Goes over the cells that were active when it was made, whatever happens to them since.

    `position` counts all the cells of the blocks that start at `corners`. If they are active one by
    one, `visited` says which are. Native code can take over at any position, and hand back at any.
    """

    __slots__ = ("_batch", "corners", "field", "position", "visited")

    def __init__(self, field: Field, corners: Array, visited: Array | None, position: int) -> None:
        self.field = field
        self.corners = corners
        self.visited = visited
        self.position = position
        self._batch: list[tuple[int, Any]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self.field, self.corners, self.visited, self.position)

    def __iter__(self) -> Cells:
        return self

    def __next__(self) -> Any:
        while not self._batch:
            self._fill()
        position, cell = self._batch.pop()
        self.position = position + 1
        return cell

    def _fill(self) -> None:
        g = self.field._tree.geometry
        start, stop = self.position, min(self.position + _BATCH, len(self.corners) * g.cells)
        if start >= stop:
            raise StopIteration
        positions = np.arange(start, stop)
        if self.visited is not None:
            positions = positions[self.visited[start:stop]]
        axes = (self.corners[positions // g.cells].T + unravel(positions, g.block)).tolist()
        cells = zip(*axes, strict=True) if g.rank > 1 else axes[0]
        self._batch = list(zip(positions.tolist(), cells, strict=True))[::-1]
        if not self._batch:
            self.position = stop
