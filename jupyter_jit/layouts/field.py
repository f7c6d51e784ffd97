"""A field: what the user indexes, loops over and converts."""

from __future__ import annotations

import copy
import operator
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jupyter_jit.layouts import census, conversion
from jupyter_jit.layouts.cells import Cells
from jupyter_jit.layouts.geometry import ravel
from jupyter_jit.layouts.planes import Array
from jupyter_jit.layouts.tree import Tree
from jupyter_jit.report import LevelReport

if TYPE_CHECKING:
    from jupyter_jit.layouts.levels import Layout

WIDEST_HALO = 16


class Access(NamedTuple):
    """What `read_only` and `block_local` have declared."""

    read_only: bool = False
    halo: int | None = None


class Field:
    """A grid of numbers or short vectors, of which only the active cells take time and memory.

    An inactive cell reads as zero, a write activates it, and a loop goes over the active ones.
    """

    __slots__ = ("__weakref__", "_access", "_bounds", "_format", "_number", "_tree")

    def __init__(self, tree: Tree, number: int, access: Access) -> None:
        self._tree = tree
        self._number = number
        self._access = access
        self._format = tree.formats[number]
        self._bounds = tree.geometry.bounds

    @property
    def name(self) -> str:
        return self._tree.names[self._number]

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The number of cells along each axis, or None where that is unbounded."""
        return self._tree.geometry.shape

    @property
    def ndim(self) -> int:
        return self._tree.geometry.rank

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._format.dtype

    @property
    def layout(self) -> Layout:
        return self._tree.layout

    @property
    def nbytes(self) -> int:
        """The memory that the active cells need, for all the fields that were made together."""
        return sum(level.nbytes for level in self.usage())

    def count(self) -> int:
        """Returns the number of active cells."""
        return self._tree.count()

    def usage(self) -> list[LevelReport]:
        """Returns a record for each level: `level`, `active`, `cells` and `nbytes`."""
        return census.usage(self._tree)

    def __repr__(self) -> str:
        return f"<field {self.name} of {self._holds()}, with {self.count():,} active cells>"

    def _repr_html_(self) -> str:
        from jupyter_jit.views import pages

        return pages.layout_html(census.describe(self._tree))

    def _holds(self) -> str:
        flags = ", read_only" * self._access.read_only
        flags += f", block_local({self._access.halo})" * (self._access.halo is not None)
        return f"{self._format} in {repr(self.layout).removeprefix('layout().')}{flags}"

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts import pickling

        return pickling.reduce_field(self)

    def __copy__(self) -> Field:
        """As with an array, a copy has cells of its own."""
        return copy.deepcopy(self)

    # Cells

    def __getitem__(self, key: Any) -> Any:
        cell, components = self._element(key)
        tree, format = self._tree, self._format
        block, place = tree.index.locate(tree.geometry, cell), ravel(cell, tree.geometry.block)
        found = tree.storage.planes[self._number][components, block, place // format.per_word]
        if format.bits:
            return format.decode(format.extract(found.astype(np.int64), place))[()]
        return found.copy() if type(components) is slice else found

    def __setitem__(self, key: Any, value: Any) -> None:
        self._admit_change()
        self._write(*self._element(key), value)

    def __iter__(self) -> Cells:
        corners, _, active = self._tree.active_blocks()
        return Cells(self, corners, active.flatten() if self._tree.geometry.is_masked else None, 0)

    def __contains__(self, index: Any) -> bool:
        return self.is_active(index)

    def is_active(self, *index: Any) -> bool:
        return self._tree.is_active(self._cell(index))

    def activate(self, *index: Any) -> None:
        """Activates a cell, and changes no value."""
        self._admit_change()
        self._tree.activate(self._cell(index))

    def deactivate(self, *index: Any) -> None:
        """Makes a cell inactive and zero, in all the fields that were made together.

        So are the other cells of its dense block, and those after it in its list.
        """
        self._admit_change()
        self._tree.deactivate(self._cell(index))

    def clear(self) -> None:
        """Deactivates every cell, in all the fields that were made together."""
        self._admit_change()
        self._tree.clear()

    def length(self, *index: Any) -> int:
        """Returns the length of the list at an index, which leaves out the last axis."""
        return self._tree.index.length(self._tree.geometry, self._list(index))

    def append(self, *index_and_value: Any) -> int:
        """Adds a value to the list at an index, and returns its place in that list."""
        self._admit_change()
        if not index_and_value:
            raise TypeError("`append` takes the index of a list, and then a value")
        owner = self._list(index_and_value[:-1])
        length = self.length(*owner)
        if length == self.shape[-1]:
            raise IndexError(f"the list of `{self.name}` at {tuple(owner)} is full at {length}")
        self._write(
            [*owner, length], slice(None) if self._format.vector else 0, index_and_value[-1]
        )
        return length

    # Conversion

    def to_numpy(self) -> Array:
        """Returns a dense copy. Vectors lie along one more axis."""
        return conversion.to_numpy(self._tree, self._number)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a field cannot be an array without a copy")
        return np.asarray(self.to_numpy(), dtype)

    def from_numpy(self, array: Any) -> None:
        """Takes all its values from a dense array, and activates the cells that are not zero."""
        self._admit_change()
        conversion.from_numpy(self._tree, self._number, array)

    def to_coordinates(self) -> tuple[Array, Array]:
        """Returns the indices of the active cells, one in each row, and their values."""
        return conversion.to_coordinates(self._tree, self._number)

    def from_coordinates(self, indices: Any, values: Any) -> None:
        """Activates these cells and sets them to the values. All others become zero."""
        self._admit_change()
        conversion.from_coordinates(self._tree, self._number, indices, values)

    def to_scipy(self) -> Any:
        """Returns the cells that are not zero as a `scipy.sparse.coo_array`."""
        from scipy import sparse

        shape, (indices, values) = self._matrix_shape(), self.to_coordinates()
        return sparse.coo_array((values[values != 0], tuple(indices[values != 0].T)), shape=shape)

    def from_scipy(self, matrix: Any) -> None:
        """As `from_numpy`, for any of `scipy.sparse`'s arrays and matrices."""
        self._admit_change()
        if not hasattr(matrix, "tocoo"):
            raise TypeError(f"`from_scipy` takes a sparse array, not {type(matrix).__name__}")
        if matrix.shape != self._matrix_shape():
            raise ValueError(f"the array has shape {matrix.shape}, not {self.shape}")
        listed = matrix.tocoo(copy=True)
        listed.sum_duplicates()
        listed.eliminate_zeros()
        self.from_coordinates(np.column_stack(listed.coords), listed.data)

    def _matrix_shape(self) -> tuple[int, ...]:
        if self._format.vector:
            raise ValueError(f"`{self.name}` holds vectors, which `scipy.sparse` cannot")
        return conversion.dense_shape(self._tree)

    def _write(self, cell: list[int], components: int | slice, value: Any) -> None:
        tree, format = self._tree, self._format
        # Converted first, so that a value which is refused activates nothing.
        converted = np.zeros(format.components, format.dtype)
        converted[components] = value
        kept = format.encode(converted)[components]
        block, place = tree.activate(cell), ravel(cell, tree.geometry.block)
        plane, at = tree.storage.planes[self._number], (components, block, place // format.per_word)
        plane[at] = format.insert(plane[at].astype(np.int64), place, kept) if format.bits else kept

    def _element(self, key: Any) -> tuple[list[int], int | slice]:
        """Returns the cell that a key names, and which of its numbers."""
        index, vector = key if isinstance(key, tuple) else (key,), self._format.vector
        if vector and len(index) == len(self._bounds) + 1:
            *cell, component = self._checked(index, [*self._bounds, (0, vector[0])])
            return cell, component
        return self._checked(index, self._bounds), slice(None) if vector else 0

    def _cell(self, index: tuple[Any, ...]) -> list[int]:
        return self._checked(_spread(index), self._bounds)

    def _list(self, index: tuple[Any, ...]) -> list[int]:
        if not self._tree.geometry.lists:
            raise TypeError(f"`{self.name}` has no lists, which take a `dynamic` level")
        return self._checked(_spread(index), self._bounds[:-1])

    def _checked(self, index: tuple[Any, ...], bounds: list[tuple[int, int]]) -> list[int]:
        if len(index) != len(bounds):
            raise IndexError(f"`{self.name}` takes {len(bounds)} indices here, not {len(index)}")
        try:
            cell = list(map(operator.index, index))
        except TypeError:
            raise TypeError(f"`{self.name}` takes integers as indices, not {index!r}") from None
        for axis, (start, stop) in enumerate(bounds):
            if not start <= cell[axis] < stop:
                raise conversion.out_of_bounds(cell[axis], axis, start, stop)
        return cell

    def _admit_change(self) -> None:
        if self._access.read_only:
            line = sys._getframe(2).f_lineno
            raise ValueError(f"line {line} writes to `{self.name}`, which was declared read_only")

    def _with(self, **access: Any) -> Field:
        return field_of(self._tree, self._number, self._access._replace(**access))


def _spread(index: tuple[Any, ...]) -> tuple[Any, ...]:
    """`is_active((i, j))` means `is_active(i, j)`."""
    return index[0] if len(index) == 1 and isinstance(index[0], tuple) else index


def field_of(tree: Tree, number: int, access: Access) -> Field:
    """Returns the same object for as long as anything holds it, so native code need not."""
    field: Field = tree.fields.setdefault((number, access), Field(tree, number, access))
    return field


def read_only(field: Field) -> Field:
    """Returns the same cells, as a field that raises ValueError if it is written."""
    return _admitted(field, "read_only")._with(read_only=True)


def block_local(field: Field, halo: int = 1) -> Field:
    """Returns the same cells, with a hint that loops read them within `halo` of the cell in hand.

    If the offsets vary, compiled loops then copy each block and its halo to scratch memory first.
    No result changes, even if the hint is wrong.
    """
    if not 0 <= operator.index(halo) <= WIDEST_HALO:
        raise ValueError(f"a halo is 0 to {WIDEST_HALO} cells wide, not {halo}")
    return _admitted(field, "block_local")._with(halo=operator.index(halo))


def _admitted(field: object, function: str) -> Field:
    if not isinstance(field, Field):
        raise TypeError(f"`{function}` takes a field, not {type(field).__name__}")
    return field
