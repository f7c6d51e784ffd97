"""Puts cells in patches of neighbours, and patches in waves whose members share no vertex."""

import numpy as np

from jupyter_jit.layouts.planes import Array

# In cells. A mesh gets about `_PATCHES`, as long as each stays within a core's own cache.
_SMALLEST, _LARGEST, _PATCHES = 64, 4096, 128
_BITS = 16


def partition(points: Array, cells: Array) -> tuple[Array, Array]:
    """Returns the cells' numbers in the order of their slots, and the size of each patch."""
    size = min(max(len(cells) // _PATCHES, _SMALLEST), _LARGEST)
    along = np.argsort(_hilbert(_centres(points, cells)), kind="stable")
    patches = np.split(along, range(size, len(cells), size))
    # Each takes the first colour that none of its vertices has yet. A set of colours is a word,
    # and those that find all 64 taken come last.
    taken, colours = np.zeros(len(points), np.uint64), []
    for patch in patches:
        corners = cells.take(patch, axis=0).ravel()
        others = int(np.bitwise_or.reduce(taken[corners]))
        colours.append(~others & (others + 1))
        taken[corners] |= colours[-1] % 2**64
    patches = [patches[n] for n in sorted(range(len(patches)), key=colours.__getitem__)]
    return np.concatenate(patches), np.array([len(patch) for patch in patches])


def waves(patches: list[Array], vertices: int) -> Array:
    """Given each patch's vertices, returns where each wave starts, and where the last one ends."""
    latest, starts = np.full(vertices, -1), [0]
    for number, corners in enumerate(patches):
        if (latest[corners] >= starts[-1]).any():
            starts.append(number)
        latest[corners] = number
    return np.array([*starts, len(patches)])


def _centres(points: Array, cells: Array) -> list[Array]:
    """Returns each coordinate of the cells' centres, on a grid of 2**16 steps."""
    if not len(cells):
        return [np.zeros(0, np.uint16)]
    halves = points.astype(float) / 2  # so that no difference overflows
    halves -= halves.min(axis=0)
    grid = (halves / (halves.max() or 1) * (2**_BITS - 1)).astype(np.int32)
    sums = (np.take(axis, cells.T).sum(axis=0) for axis in grid.T)
    return [(total // cells.shape[1]).astype(np.uint16) for total in sums]


def _hilbert(axes: list[Array]) -> Array:
    """Returns how far along a Hilbert curve each point is, by Skilling's method (2004)."""
    for bit in reversed(range(1, _BITS)):
        lower = np.uint16((1 << bit) - 1)
        for axis in axes:
            reflected = (axis >> bit & 1) * lower
            exchanged = (axes[0] ^ axis) & (lower ^ reflected)
            axes[0] ^= reflected | exchanged
            axis ^= exchanged
    gray = np.zeros(len(axes[0]), np.int64)
    steps = np.arange(2**_BITS)
    spread = sum((steps >> bit & 1) << bit * len(axes) for bit in range(_BITS))
    for axis in axes:
        gray = gray << 1 | np.take(spread, axis)
    for shift in (1, 2, 4, 8, 16, 32):
        gray ^= gray >> shift
    return gray
