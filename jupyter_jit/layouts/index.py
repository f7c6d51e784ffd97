"""Which blocks have memory, where it is, and which cells are active.

A page is *linked* when it gets memory, and stays so until its tree is laid out anew. Whether a cell
is active is a flag apart from that, and an inactive cell holds zeros. So a read tests nothing, and
linking a page early changes nothing that a program can see.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jupyter_jit.layouts.geometry import Geometry, corner, ravel, scramble, unravel
from jupyter_jit.layouts.planes import Array

# The places in `counts`: how much of each array is in use, how many rows `in_order` has, how many
# pages native code has found no room for, and the lock of a GPU's threads.
PAGES, LINKS, ROWS, SORTED, WANTED, LOCK = range(6)
# The key of an empty bucket, so that a thread which sees only part of a new row finds no match.
_NO_KEY = -(1 << 63)
_MOST_LINKS = 1 << 31


class Index(NamedTuple):
    """Arrays whose sizes are fixed. `ir/fields.py` does the same as these methods, in the IR.

    `links` has the tables, whose entries say where the next table starts, or in the last of them
    which page it is. A row of `buckets` is a key of the hash and its entry. A row of `directory` is
    the first cell of a linked block and its number. A list's length is under its first block.

    `in_order` is a sorted copy of the directory, which a loop brings up to date. Threads that only
    read may do that together, so each sorts elsewhere, and all then write the same rows.
    """

    counts: Any
    links: Any
    buckets: Any
    directory: Any
    in_order: Any
    flags: Any
    lengths: Any

    @classmethod
    def of(cls, geometry: Geometry, corners: Array, pages: int, spare_links: int) -> "Index":
        """Links the pages that start at these sorted cells, and leaves room for so many in all."""
        g, first, columns = geometry, int(geometry.is_paged), list(corners.T)
        blocks = (first + pages) * g.blocks_per_page
        entries, used = [], g.fixed_links
        for outer, _, size in g.tables[not g.hashed :]:
            _, numbers = distinct(corners // outer)
            entries.append(used + size * numbers)
            used += size * (1 + int(numbers.max(initial=-1)))
        entries.append(first + np.arange(len(corners)))
        room = used + max(used - g.fixed_links, spare_links) + sum(g.added_tables)
        if max(room, blocks) >= _MOST_LINKS:
            raise MemoryError("a field has more blocks than its tables can number")

        index = cls(
            np.zeros(LOCK + 1, np.int64),
            np.zeros(room, np.int32),
            np.zeros((g.hashed << (2 * pages).bit_length(), g.rank + 1), np.int64),
            np.zeros((pages * g.blocks_per_page, g.rank + 1), np.int64),
            np.zeros((pages * g.blocks_per_page, g.rank + 1), np.int64),
            np.zeros((blocks // g.blocks_per_unit, g.cells if g.is_masked else 1), bool),
            np.zeros(blocks * g.lists, np.int64),
        )
        if g.hashed:
            index.buckets[:, :-1] = _NO_KEY
            keys, numbers = distinct(corners // g.boxes[0])
            found = np.zeros(len(keys), np.int64)
            found[numbers] = entries[0]
            index._enter_all(keys, found)
        nodes = entries if g.hashed else [g.root, *entries]
        for (outer, inner, _), node, child in zip(g.tables, nodes, nodes[1:], strict=False):
            index.links[node + ravel(columns, outer, inner)] = child
        index.counts[[PAGES, LINKS]] = first, used
        index._add_pages(g, corners)
        if not g.unit:
            index.flags[:] = True
        return index

    def locate(self, geometry: Geometry, cell: Sequence[int]) -> int:
        """Returns the number of a cell's block."""
        g, node = geometry, geometry.root
        if g.hashed:
            node = self.buckets.item(self._bucket(g, cell), -1)
        for outer, inner, _ in g.tables:
            node = self.links.item(node + ravel(cell, outer, inner))
        return int(g.block_of(node, cell))

    def locate_all(self, geometry: Geometry, cells: Array) -> Array:
        g, columns = geometry, list(cells.T)
        nodes = np.full(len(cells), g.root)
        if g.hashed:
            nodes = self.buckets[self._buckets(cells // g.boxes[0]), -1]
        for outer, inner, _ in g.tables:
            nodes = self.links[nodes + ravel(columns, outer, inner)].astype(np.int64)
        return np.asarray(g.block_of(nodes, columns))

    def activate(self, geometry: Geometry, cell: Sequence[int]) -> int | None:
        """Returns the number of the cell's block, or None if there is no room for it."""
        g, block = geometry, self.locate(geometry, cell)
        if g.lists:
            steps = [(*cell[:-1], k) for k in range(self.length(g, cell[:-1]), cell[-1] + 1)]
        else:
            steps = [] if self.flags.item(g.flag_of(block, ravel(cell, g.block))) else [(*cell,)]
        if not steps:
            return block
        if not all(self._link(g, step) for step in steps):
            return None
        for step in steps:
            block = self.locate(g, step)
            self.flags[g.flag_of(block, ravel(step, g.block))] = True
        if g.lists:
            self.lengths[self.locate(g, (*cell[:-1], 0))] = cell[-1] + 1
        return block

    def length(self, geometry: Geometry, owner: Sequence[int]) -> int:
        return int(self.lengths.item(self.locate(geometry, (*owner, 0))))

    def active_blocks(self, geometry: Geometry, *, ordered: bool = True) -> tuple[Array, Array]:
        """Returns the first cell and the number of each block that has an active cell.

        Unless they must be `ordered` this only reads, so it may be called while native code runs.
        """
        rows = self.directory[: self.counts[ROWS]]
        if ordered and self.counts[SORTED] != len(rows):
            self.in_order[: len(rows)] = rows[np.lexsort(rows.T[::-1])]
            self.counts[SORTED] = len(rows)
        rows = self.in_order[: len(rows)] if ordered else rows
        rows = rows.compress(self.flags[rows[:, -1] // geometry.blocks_per_unit].any(axis=1), 0)
        return np.ascontiguousarray(rows[:, :-1]), rows[:, -1]

    def _link(self, geometry: Geometry, cell: Sequence[int]) -> bool:
        """Gives a cell's page memory if it has none. Returns False if there is no room.

        A table or page is counted before an entry leads to it, so an interrupt only wastes it.
        """
        g, counts = geometry, self.counts
        if not g.is_paged or self.locate(g, cell) >= g.blocks_per_page:
            return True
        is_full = counts[ROWS] == len(self.directory)
        if is_full or counts[LINKS] + sum(g.added_tables) > len(self.links):
            return False

        def follow(entries: Array, place: int, depth: int) -> int:
            if not entries[place]:
                free = counts[LINKS if g.tables[depth:] else PAGES]
                if g.tables[depth:]:
                    counts[LINKS] += g.tables[depth][2]
                else:
                    self._add_pages(g, np.array([corner(cell, g.boxes[-1])]))
                entries[place] = free
            return int(entries[place])

        node = g.root
        if g.hashed:
            bucket = self._bucket(g, cell)
            self.buckets[bucket, :-1] = np.floor_divide(cell, g.boxes[0])
            node = follow(self.buckets[:, -1], bucket, 0)
        for depth, (outer, inner, _) in enumerate(g.tables, 1):
            node = follow(self.links, node + ravel(cell, outer, inner), depth)
        return True

    def _add_pages(self, geometry: Geometry, corners: Array) -> None:
        """Takes the next free pages for these corners, and adds their blocks to the directory."""
        g, start = geometry, self.counts[ROWS]
        pages = self.counts[PAGES] + np.arange(len(corners))
        offsets = unravel(np.arange(g.blocks_per_page), g.boxes[-1], g.block)
        cells = [
            column[:, None] + offset for column, offset in zip(corners.T, offsets, strict=True)
        ]
        rows = np.stack([*cells, g.block_of(pages[:, None], cells)], -1).reshape(-1, g.rank + 1)
        self.directory[start : start + len(rows)] = rows
        self.counts[[PAGES, ROWS]] += len(pages), len(rows)

    def _bucket(self, geometry: Geometry, cell: Sequence[int]) -> int:
        """Returns the bucket that has a cell's key, or the empty one that would get it."""
        key = [i // size for i, size in zip(cell, geometry.boxes[0], strict=True)]
        bucket: int = scramble(key) % len(self.buckets)
        while (row := self.buckets[bucket].tolist())[-1] and row[:-1] != key:
            bucket = (bucket + 1) % len(self.buckets)
        return bucket

    def _buckets(self, keys: Array) -> Array:
        buckets: Array = scramble(list(keys.T)) % len(self.buckets)
        pending = np.arange(len(keys))
        while len(pending):
            rows = self.buckets[buckets[pending]]
            pending = pending[(rows[:, -1] != 0) & (rows[:, :-1] != keys[pending]).any(axis=1)]
            buckets[pending] = (buckets[pending] + 1) % len(self.buckets)
        return buckets

    def _enter_all(self, keys: Array, entries: Array) -> None:
        rows = np.column_stack([keys, entries])
        while len(rows):
            buckets, winners = np.unique(self._buckets(rows[:, :-1]), return_index=True)
            self.buckets[buckets] = rows[winners]
            rows = np.delete(rows, winners, axis=0)


def distinct(rows: Array) -> tuple[Array, Array]:
    """As `np.unique` along axis 0 with its inverse, in a tenth of the time."""
    order = np.lexsort(rows.T[::-1])
    ordered, is_new = rows[order], np.ones(len(rows), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return ordered[is_new], numbers
