"""A layout's normal form, and the arithmetic that takes an index through it.

The arithmetic is written once, for anything that has Python's operators: ints, NumPy arrays of
them, and the compiler's terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import prod
from typing import Any

Box = tuple[int, ...]
"""So many cells along each axis."""

# Indices stay within this on either side, which leaves room to compute with them in 64 bits.
FARTHEST = 1 << 60
# Odd, and with no simple ratio to one another or to 2**64.
_MULTIPLIERS = (0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5)


def ravel(index: Sequence[Any], outer: Box, inner: Box = ()) -> Any:
    """Returns which of the inner boxes, or cells, of its outer box an index is in, row by row."""
    number = index[0] * 0
    for axis, whole, part, parts in _digits(outer, inner):
        number = number * parts + index[axis] % whole // part
    return number


@cache
def _digits(outer: Box, inner: Box) -> list[tuple[int, int, int, int]]:
    axes = enumerate(zip(outer, inner or (1,) * len(outer), strict=True))
    return [(axis, whole, part, whole // part) for axis, (whole, part) in axes if whole > part]


def unravel(number: Any, outer: Box, inner: Box = ()) -> list[Any]:
    """Returns where in its outer box an inner box, or a cell, starts."""
    index = []
    for whole, part in zip(outer[::-1], inner[::-1] or (1,) * len(outer), strict=True):
        index.append(number % (whole // part) * part)
        number = number // (whole // part)
    return index[::-1]


def corner(index: Sequence[Any], box: Box) -> list[Any]:
    """Returns the first cell of the box that an index is in."""
    return [i - i % size for i, size in zip(index, box, strict=True)]


def scramble(key: Sequence[Any]) -> Any:
    """Returns a hash, whose low 32 bits do not depend on whether products wrap."""
    return sum(i * factor for i, factor in zip(key, _MULTIPLIERS, strict=False)) >> 32


@dataclass(frozen=True)
class Geometry:
    """Boxes within boxes.

    The first of the `boxes` is the whole field or, if `hashed`, one entry of a hash table. Each
    later one is found in a table of the one before. The last is a *page*, which gets its memory
    all at once. A page is made of `block`s, whose cells lie side by side.

    A `unit` is active or not as a whole, and is empty if every cell always is. With `lists`, the
    active cells along the last axis are the first so many.
    """

    shape: tuple[int | None, ...]
    boxes: tuple[Box, ...]
    hashed: bool
    block: Box
    unit: Box
    lists: bool

    @cached_property
    def literal(self) -> tuple[Any, ...]:
        """What stands for it in the IR, and makes it again."""
        return self.shape, self.boxes, self.hashed, self.block, self.unit, self.lists

    @cached_property
    def rank(self) -> int:
        return len(self.shape)

    @cached_property
    def bounds(self) -> list[tuple[int, int]]:
        """The first index along each axis, and the one after the last."""
        reaches = (FARTHEST // size * size for size in self.boxes[0])
        pairs = zip(self.shape, reaches, strict=True)
        return [(-reach, reach) if n is None else (0, n) for n, reach in pairs]

    @cached_property
    def cells(self) -> int:
        """The number in a block."""
        return prod(self.block)

    @cached_property
    def is_masked(self) -> bool:
        """Whether the cells of a block are active one by one."""
        return bool(self.unit) and prod(self.unit) < self.cells

    @cached_property
    def is_paged(self) -> bool:
        """If so, page 0 stands for all that have no memory, and stays zero. If not, it is all."""
        return self.hashed or len(self.boxes) > 1

    @cached_property
    def blocks_per_page(self) -> int:
        return prod(self.boxes[-1]) // self.cells

    @cached_property
    def blocks_per_unit(self) -> int:
        return prod(self._group) // self.cells

    @cached_property
    def tables(self) -> list[tuple[Box, Box, int]]:
        """For each step down: the box, the boxes in it, and their number."""
        steps = zip(self.boxes, self.boxes[1:], strict=False)
        return [(outer, inner, prod(outer) // prod(inner)) for outer, inner in steps]

    @cached_property
    def added_tables(self) -> list[int]:
        """The sizes of the tables that a new page may need: all but the root."""
        return [size for *_, size in self.tables[not self.hashed :]]

    @cached_property
    def root(self) -> int:
        """Where the first table starts. What is before it stands for all that are missing."""
        return max(self.added_tables, default=0)

    @cached_property
    def fixed_links(self) -> int:
        """Where the tables that are added start."""
        return self.root + sum(size for *_, size in self.tables[: not self.hashed])

    def block_of(self, page: Any, index: Sequence[Any]) -> Any:
        """Returns the number of a cell's block, given that of its page."""
        if self.blocks_per_page == 1:
            return page
        group = self._group
        within = ravel(index, self.boxes[-1], group) * self.blocks_per_unit
        return page * self.blocks_per_page + within + ravel(index, group, self.block)

    def flag_of(self, block: Any, cell: Any) -> tuple[Any, Any]:
        """Returns the place of the flag that says whether a cell of a block is active."""
        return block // self.blocks_per_unit, cell if self.is_masked else cell * 0

    @cached_property
    def _group(self) -> Box:
        """The blocks of a unit have consecutive numbers."""
        return self.block if self.is_masked or not self.unit else self.unit
