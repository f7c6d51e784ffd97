"""The iterator over a field's active cells."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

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

    __slots__ = ("_batch", "_corners", "_field", "_position", "_visited")

    def __init__(self, field: Field, corners: Array, visited: Array | None, position: int) -> None:
        self._field = field
        self._corners = corners
        self._visited = visited
        self._position = position
        self._batch: list[tuple[int, Any]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self._field, self._corners, self._visited, self._position)

    def __reduce_ex__(self, protocol: SupportsIndex) -> NoReturn:
        """What `__reduce__` tells the compiler is no format to store."""
        raise TypeError(
            "cannot pickle a loop over a field; pickle the field, or a list of its cells"
        )

    def __iter__(self) -> Cells:
        return self

    def __next__(self) -> Any:
        while not self._batch:
            self._fill()
        position, cell = self._batch.pop()
        self._position = position + 1
        return cell

    def _fill(self) -> None:
        g = self._field._tree.geometry
        start, stop = self._position, min(self._position + _BATCH, len(self._corners) * g.cells)
        if start >= stop:
            raise StopIteration
        positions = np.arange(start, stop)
        if self._visited is not None:
            positions = positions[self._visited[start:stop]]
        axes = (self._corners[positions // g.cells].T + unravel(positions, g.block)).tolist()
        cells = zip(*axes, strict=True) if g.rank > 1 else axes[0]
        self._batch = list(zip(positions.tolist(), cells, strict=True))[::-1]
        if not self._batch:
            self._position = stop
