"""How full each level of a tree is, and what it costs.

The figures follow from the active cells alone, so they are the same however a field came to be.
"""

import zlib
from dataclasses import replace
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from jupyter_jit.layouts.index import ROWS, distinct
from jupyter_jit.layouts.tree import Tree
from jupyter_jit.report import BlockMap, LayoutReport, LevelReport

_LINK, _NUMBER = 4, 8
# The most pixels along an axis of a map with one axis, with two, and with three.
_PIXELS = (256, 128, 32)
_SPECK = 8

_described: WeakKeyDictionary[Tree, tuple[object, LayoutReport]] = WeakKeyDictionary()


def usage(tree: Tree) -> list[LevelReport]:
    """The values, flags and directory of the blocks count towards the last level."""
    g, levels = tree.geometry, tree.layout._levels
    corners, _ = tree.index.active_blocks(g, ordered=False)
    last_hash = max((n for n, level in enumerate(levels) if level.kind == "hash"), default=-1)
    found, held = list[LevelReport](), 1
    for depth, level in enumerate(levels):
        inner = [each.sizes for each in levels[depth + 1 :] if each.kind != "dynamic"]
        box = [prod(sizes[axis] for sizes in inner) for axis in range(len(level.sizes))]
        sizes = [size for each in levels[: depth + 1] for size in each.sizes]
        if depth == len(levels) - 1:
            active = tree.count()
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
        found.append(
            LevelReport(str(level), active, None if None in sizes else prod(sizes), nbytes)
        )

    pages = len(distinct(corners // g.boxes[-1])[0]) if g.is_paged else 1
    values = sum(f.components * f.words(g.cells) * f.stored.itemsize for f in tree.formats)
    block = values + (g.cells if g.is_masked else 1) + (g.rank + 1 + g.lists) * _NUMBER
    found[-1] = replace(found[-1], nbytes=found[-1].nbytes + pages * g.blocks_per_page * block)
    return found


def describe(tree: Tree) -> LayoutReport:
    """Any thread may call this. Reports ask often, so the last answer is kept while it holds."""
    index = tree.index
    state = (
        zlib.crc32(index.directory[: index.counts[ROWS]].tobytes()),
        zlib.crc32(index.flags.data),
    )
    if _described.get(tree, (None,))[0] != state:
        g = tree.geometry
        cell = sum(format.components * format.dtype.itemsize for format in tree.formats)
        report = LayoutReport(
            repr(tree.layout).removeprefix("layout()."),
            g.shape,
            dict(zip(tree.names, map(str, tree.formats), strict=True)),
            tuple(usage(tree)),
            None if None in g.shape else cell * prod(filter(None, g.shape)),
            _map(tree),
        )
        _described[tree] = state, report
    return _described[tree][1]


def _map(tree: Tree) -> BlockMap | None:
    """Shows the whole of an axis, unless its active part would then be a speck."""
    g, (corners, _) = tree.geometry, tree.index.active_blocks(tree.geometry, ordered=False)
    if not len(corners):
        return None
    most, axes = _PIXELS[min(g.rank, 3) - 1], []
    for column, extent, size in zip(corners.T[:3], g.shape, g.block, strict=False):
        start, stop = int(column.min()), int(column.max()) + size
        if extent and extent <= max(most * size, _SPECK * (stop - start)):
            start, stop = 0, extent
        pixel = -(-(stop - start) // (size * most)) * size
        axes.append((start, pixel, -(-(stop - start) // pixel)))
    starts, pixels, counts = zip(*axes, strict=True)
    active = np.zeros(counts, bool)
    active[*((corners[:, :3] - starts) // pixels).T] = True
    return BlockMap(starts, pixels, counts, np.packbits(active).tobytes().hex())
