"""How full each level of a tree is, and what it costs.

The figures follow from the active cells alone, so they are the same however a field came to be.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from jupyter_jit.layouts.index import distinct
from jupyter_jit.layouts.tree import Tree

_LINK, _NUMBER = 4, 8


class LevelUsage(NamedTuple):
    """Of a level's `cells`, which are None if unbounded, so many are `active`."""

    level: str
    active: int
    cells: int | None
    nbytes: int


def usage(tree: Tree) -> list[LevelUsage]:
    """The values, flags and directory of the blocks count towards the last level."""
    g, levels = tree.geometry, tree.layout._levels
    corners, _, flags = tree.active_blocks()
    last_hash = max((n for n, level in enumerate(levels) if level.kind == "hash"), default=-1)
    found, held = list[LevelUsage](), 1
    for depth, level in enumerate(levels):
        inner = [each.sizes for each in levels[depth + 1 :] if each.kind != "dynamic"]
        box = [prod(sizes[axis] for sizes in inner) for axis in range(len(level.sizes))]
        sizes = [size for each in levels[: depth + 1] for size in each.sizes]
        if depth == len(levels) - 1:
            active = int(np.count_nonzero(flags))
        elif level.kind == "dense":
            active = (found[-1].active if found else 1) * prod(level.sizes)
        else:
            active = len(distinct(corners[:, : len(box)] // box)[0])

        nbytes = 0
        if depth == last_hash:
            nbytes, held = 2 * active * (g.rank + 1) * _NUMBER, active
        elif depth > last_hash and level.kind == "dynamic":
            nbytes = held * -(-level.sizes[0] // g.cells) * _LINK
        elif depth > last_hash and level.kind == "pointer":
            nbytes, held = held * prod(level.sizes) * _LINK, active
        elif depth > last_hash:
            held *= prod(level.sizes)
        found.append(LevelUsage(str(level), active, None if None in sizes else prod(sizes), nbytes))

    pages = len(distinct(corners // g.boxes[-1])[0]) if g.is_paged else 1
    values = sum(f.components * f.words(g.cells) * f.stored.itemsize for f in tree.formats)
    block = values + (g.cells if g.is_masked else 1) + (g.rank + 1 + g.lists) * _NUMBER
    found[-1] = found[-1]._replace(nbytes=found[-1].nbytes + pages * g.blocks_per_page * block)
    return found
