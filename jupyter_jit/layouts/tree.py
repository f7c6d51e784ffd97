"""The storage of fields that share their activation, and how it grows."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import wraps
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from jupyter_jit.layouts import planes
from jupyter_jit.layouts.geometry import Geometry, ravel
from jupyter_jit.layouts.index import LINKS, WANTED, Index, distinct
from jupyter_jit.layouts.planes import Array, Format

if TYPE_CHECKING:
    from jupyter_jit.layouts.levels import Layout

# A new tree has room for so many pages, or for as many as hold so many cells if that is fewer.
# Native code has to stop for a tree to grow, while zeros that are never touched cost nothing.
_FIRST_PAGES, _FIRST_CELLS = 1 << 12, 1 << 18
# Blocks move so many cells at a time, or a tree that grows would be in memory a third time.
_MOVED_CELLS = 1 << 16

tokens = itertools.count()
TREES: WeakValueDictionary[int, Tree] = WeakValueDictionary()
"""By their tokens, which native code carries in their place."""

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _finished(change: Callable[_P, _R]) -> Callable[_P, _R]:
    """Has an interrupt wait for a change that takes several stores, and is harmless to repeat."""

    @wraps(change)
    def run(*args: _P.args, **keywords: _P.kwargs) -> _R:
        try:
            return change(*args, **keywords)
        except KeyboardInterrupt:
            change(*args, **keywords)
            raise

    return run


class Storage(NamedTuple):
    """It is replaced as a whole, so running out of memory leaves the old one as it was."""

    structure: Index
    planes: tuple[Array, ...]


class Tree:
    """Cells are given by indices that are known to be in range."""

    def __init__(self, layout: Layout, geometry: Geometry, formats: dict[str, Format]) -> None:
        self.layout = layout
        self.geometry = geometry
        self.names = tuple(formats)
        self.formats = tuple(formats.values())
        # All that compiled code depends on.
        self.kind = geometry.literal, self.formats, layout._interleaved
        self.fields: WeakValueDictionary[tuple[int, Any], Any] = WeakValueDictionary()
        self.token = next(tokens)
        TREES[self.token] = self
        corners = np.zeros((int(not geometry.is_paged), geometry.rank), np.int64)
        self.storage = self._allocate(corners, len(corners), 0)

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts import pickling

        return pickling.reduce_tree(self)

    @property
    def index(self) -> Index:
        return self.storage.structure

    def is_active(self, cell: Sequence[int]) -> bool:
        g, index = self.geometry, self.index
        return bool(index.flags.item(g.flag_of(index.locate(g, cell), ravel(cell, g.block))))

    @_finished
    def activate(self, cell: Sequence[int]) -> int:
        """Returns the number of the cell's block."""
        while (block := self.index.activate(self.geometry, cell)) is None:
            cells = np.array([cell])
            self._lay_out(self._whole_lists(cells) if self.geometry.lists else cells)
        return block

    @_finished
    def deactivate(self, cell: Sequence[int]) -> None:
        g, index = self.geometry, self.index
        if not g.lists:
            self._switch_off(cell)
        elif (length := index.length(g, cell[:-1])) > cell[-1]:
            for k in range(cell[-1], length):
                self._switch_off((*cell[:-1], k))
            index.lengths[index.locate(g, (*cell[:-1], 0))] = cell[-1]

    def _switch_off(self, cell: Sequence[int]) -> None:
        g, index = self.geometry, self.index
        block, place = index.locate(g, cell), ravel(cell, g.block)
        index.flags[g.flag_of(block, place)] = not g.unit
        first = block - block % g.blocks_per_unit
        for format, plane in zip(self.formats, self.storage.planes, strict=True):
            if g.unit and not g.is_masked:
                plane[:, first : first + g.blocks_per_unit] = 0
            else:
                word = plane[:, block, place // format.per_word]
                word[:] = format.insert(word.astype(np.int64), place, 0) if format.bits else 0

    @_finished
    def clear(self) -> None:
        """Pages stay linked, since a simulation soon writes most of them again."""
        g, index = self.geometry, self.index
        _, blocks = index.active_blocks(g, ordered=False)
        for plane in self.storage.planes:
            plane[:, blocks] = 0
        if g.lists:
            index.lengths[blocks] = 0
        index.flags[blocks // g.blocks_per_unit] = not g.unit

    def count(self) -> int:
        """Returns the number of active cells."""
        g, index = self.geometry, self.index
        _, blocks = index.active_blocks(g, ordered=False)
        return int(np.count_nonzero(index.flags[blocks])) if g.is_masked else len(blocks) * g.cells

    def active_blocks(self) -> tuple[Array, Array, Array]:
        """Returns the first cells and the numbers of the active blocks, and which cells are."""
        g = self.geometry
        corners, blocks = self.index.active_blocks(g)
        flags = self.index.flags[blocks // g.blocks_per_unit]
        return corners, blocks, np.broadcast_to(flags, (len(blocks), g.cells))

    def read(self, number: int, blocks: Array) -> Array:
        """Returns what a field keeps in these blocks, by component, block and cell."""
        return self.formats[number].read(self.storage.planes[number], blocks, self.geometry.cells)

    @_finished
    def replace(self, number: int, corners: Array, chosen: Array, kept: Array) -> None:
        """Activates the chosen cells of these blocks, and makes them all that a field holds."""
        g, contents = self.geometry, self.formats[number].pack(kept)
        linked = self._whole_lists(corners) if g.lists else corners
        if g.is_paged and (self.index.locate_all(g, linked) < g.blocks_per_page).any():
            self._lay_out(linked)
        index, plane = self.index, self.storage.planes[number]
        blocks = index.locate_all(g, corners)
        if g.lists:
            last = corners[:, -1] + g.cells - chosen[:, ::-1].argmax(axis=1)
            np.maximum.at(index.lengths, self._heads(corners), last)
            left = index.lengths[self._heads(linked)] - linked[:, -1]
            index.flags[index.locate_all(g, linked)] = np.arange(g.cells) < left[:, None]
        else:
            index.flags[blocks // g.blocks_per_unit] |= chosen if g.is_masked else True
        plane[:, index.active_blocks(g, ordered=False)[1]] = 0
        plane[:, blocks] = contents

    def _heads(self, cells: Array) -> Array:
        """Returns the first block of each cell's list."""
        return self.index.locate_all(self.geometry, _starts(cells))

    def _whole_lists(self, cells: Array) -> Array:
        """Returns the first cells of the blocks that lists need to reach these cells."""
        owners, numbers = distinct(_starts(cells))
        chunk, counts = self.geometry.cells, np.zeros(len(owners), np.int64)
        np.maximum.at(counts, numbers, cells[:, -1] // chunk + 1)
        steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.column_stack([np.repeat(owners[:, :-1], counts, axis=0), steps * chunk])

    def _lay_out(self, cells: Array) -> None:
        """Moves the active blocks to new arrays, in order, and links the pages of these cells too.

        This is how the memory of inactive pages comes to be used again.
        """
        g, (old, old_planes) = self.geometry, self.storage
        corners, blocks = old.active_blocks(g)
        page = np.array(g.boxes[-1])
        pages = distinct(np.concatenate([corners, cells]) // page)[0] * page
        wanted, room = int(old.counts[WANTED]), len(old.directory) // g.blocks_per_page
        spare_links = 2 * int(old.counts[LINKS] - g.fixed_links) if wanted else 0
        try:
            # Shrinking slowly spares a field that has just been cleared from growing again.
            new = self._allocate(pages, max(2 * len(pages) + wanted, room * 3 // 4), spare_links)
        except MemoryError:
            new = self._allocate(pages, 2 * len(pages), 0)
        index = new.structure
        moved = index.locate_all(g, corners)
        index.flags[moved // g.blocks_per_unit] = old.flags[blocks // g.blocks_per_unit]
        if g.lists:
            index.lengths[moved] = old.lengths[blocks]
        step = max(1, _MOVED_CELLS // g.cells)
        for plane, old_plane in zip(new.planes, old_planes, strict=True):
            for start in range(0, len(blocks), step):
                plane[:, moved[start : start + step]] = old_plane[:, blocks[start : start + step]]
        self.storage = new

    def _allocate(self, corners: Array, pages: int, spare_links: int) -> Storage:
        g = self.geometry
        if g.is_paged:
            pages = max(pages, min(_FIRST_PAGES, _FIRST_CELLS // prod(g.boxes[-1])))
            spare_links = max(spare_links, min(_FIRST_PAGES * sum(g.added_tables), _FIRST_CELLS))
        blocks = (g.is_paged + pages) * g.blocks_per_page
        values = planes.allocate(self.formats, blocks, g.cells, self.layout._interleaved)
        return Storage(Index.of(g, corners, pages, spare_links), tuple(values))


def _starts(cells: Array) -> Array:
    return np.column_stack([cells[:, :-1], np.zeros(len(cells), np.int64)])
