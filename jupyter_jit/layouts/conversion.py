"""Between fields and dense arrays or lists of coordinates, a block at a time."""

from typing import Any

import numpy as np

from jupyter_jit.layouts.geometry import Geometry, ravel, unravel
from jupyter_jit.layouts.index import distinct
from jupyter_jit.layouts.planes import Array
from jupyter_jit.layouts.tree import Tree


def dense_shape(tree: Tree) -> tuple[int, ...]:
    shape = tuple(n for n in tree.geometry.shape if n is not None)
    if len(shape) < tree.geometry.rank:
        raise ValueError("an unbounded field has no dense form; use its coordinates")
    return shape


def to_numpy(tree: Tree, number: int) -> Array:
    g, format, shape = tree.geometry, tree.formats[number], dense_shape(tree)
    try:
        whole = np.zeros((*_padded(shape, g), format.components), format.dtype)
    except ValueError:
        raise MemoryError(f"a dense array of shape {shape} is too large") from None
    corners, blocks, _ = tree.active_blocks()
    values = np.moveaxis(format.decode(tree.read(number, blocks)), 0, -1)
    _in_blocks(whole, g)[*(corners // g.block).T] = values.reshape(-1, *g.block, format.components)
    return np.ascontiguousarray(whole[..., : shape[-1], :]).reshape(shape + format.vector)


def from_numpy(tree: Tree, number: int, given: Any) -> None:
    g, format, shape = tree.geometry, tree.formats[number], dense_shape(tree)
    array = _numbers(given)
    if array.shape != shape + format.vector:
        raise ValueError(f"the array has shape {array.shape}, not {shape + format.vector}")
    array = array if format.vector else array[..., None]
    if missing := _padded(shape, g)[-1] - shape[-1]:
        array = np.pad(array, [*[(0, 0)] * (g.rank - 1), (0, missing), (0, 0)])
    blocks = _in_blocks(array, g)
    occupied = np.argwhere(blocks.any(axis=tuple(range(g.rank, blocks.ndim))))
    values = blocks[*occupied.T].reshape(-1, g.cells, format.components)
    kept = format.encode(_cast(values, format.dtype))
    tree.replace(number, occupied * g.block, values.any(axis=-1), np.moveaxis(kept, -1, 0))


def to_coordinates(tree: Tree, number: int) -> tuple[Array, Array]:
    format = tree.formats[number]
    corners, blocks, active = tree.active_blocks()
    values = np.moveaxis(format.decode(tree.read(number, blocks)), 0, -1)[active]
    return cells_of(corners, tree.geometry.block, active), values.reshape(-1, *format.vector)


def cells_of(corners: Array, block: tuple[int, ...], chosen: Array) -> Array:
    """Returns the indices of the chosen cells of these blocks, one in each row."""
    blocks, places = np.nonzero(chosen)
    return np.asarray(corners[blocks] + np.stack(unravel(places, block), axis=-1))


def from_coordinates(tree: Tree, number: int, indices: Any, given: Any) -> None:
    format, cells = tree.formats[number], _checked(indices, tree.geometry)
    values, shape = _numbers(given), (len(cells), *format.vector)
    if values.shape not in (shape, format.vector, ()):
        raise ValueError(f"the values have shape {values.shape}, not {shape}")
    kept = format.encode(_cast(np.broadcast_to(values, shape), format.dtype))
    scatter(tree, number, cells, kept.reshape(len(cells), format.components))


def scatter(tree: Tree, number: int, cells: Array, kept: Array) -> None:
    """Makes these cells all that a field holds. If one is given twice, the last counts."""
    g = tree.geometry
    occupied, blocks = distinct(cells // g.block)
    places = ravel(list(cells.T), g.block)
    last = np.full((len(occupied), g.cells), -1)
    np.maximum.at(last, (blocks, places), np.arange(len(cells)))
    with_zero = np.concatenate([kept, np.zeros((1, kept.shape[1]), kept.dtype)])
    tree.replace(number, occupied * g.block, last >= 0, with_zero.T[:, last])


def _checked(indices: Any, geometry: Geometry) -> Array:
    cells, rank = np.asarray(indices), geometry.rank
    if rank > 1 and isinstance(indices, tuple) and any(type(x) is np.ndarray for x in indices):
        # With as many cells as axes, its shape would not tell it from one array for each cell.
        raise TypeError(
            "the indices have a row for each cell; for a tuple with an array for each axis, "
            "as from `np.nonzero`, pass `np.column_stack(indices)`"
        )
    if cells.ndim == 1 and (rank == 1 or not cells.size):
        cells = cells.reshape(-1, rank)
    if cells.shape[1:] != (rank,):
        raise ValueError(f"the indices have shape {cells.shape}, not (n, {rank})")
    if cells.size and cells.dtype.kind not in "iu":
        raise TypeError(f"indices are integers of at most 64 bits, not {cells.dtype}")
    for axis, (column, (start, stop)) in enumerate(zip(cells.T, geometry.bounds, strict=True)):
        if (outside := (column < start) | (column >= stop)).any():
            raise out_of_bounds(column[outside][0], axis, start, stop)
    return cells.astype(np.int64)


def out_of_bounds(index: int, axis: int, start: int, stop: int) -> IndexError:
    return IndexError(f"index {index} is out of bounds for axis {axis}: {start} to {stop - 1}")


def _numbers(given: Any) -> Array:
    array = np.asarray(given)
    if hasattr(given, "tocoo"):
        raise TypeError("a `scipy.sparse` array goes in through `from_scipy`")
    if np.ma.is_masked(given):
        raise TypeError("a field keeps no mask; say what masked cells hold, as with `a.filled(0)`")
    if array.dtype.kind not in "biufc":
        raise TypeError(f"a field holds numbers, not {array.dtype}")
    return array


def _cast(values: Array, dtype: np.dtype[Any]) -> Array:
    """NumPy would wrap what is too large for an integer, where writing one cell refuses it."""
    if dtype.kind in "iu" and values.size and values.dtype.kind in "iuf":
        for extreme in (values.min(), values.max()):
            dtype.type(int(extreme))
    return values.astype(dtype)


def _padded(shape: tuple[int, ...], geometry: Geometry) -> tuple[int, ...]:
    """A list may end in the middle of a block."""
    return tuple(n + -n % size for n, size in zip(shape, geometry.block, strict=True))


def _in_blocks(array: Array, geometry: Geometry) -> Array:
    """Returns a view with axes for the block, then for the cell in it, and then the last one."""
    rank = geometry.rank
    pairs = ((n // size, size) for n, size in zip(array.shape, geometry.block, strict=False))
    split = array.reshape(*(n for pair in pairs for n in pair), array.shape[-1])
    return split.transpose(*range(0, 2 * rank, 2), *range(1, 2 * rank, 2), 2 * rank)
