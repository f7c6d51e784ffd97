"""A number, a short vector or a small matrix on each element of one kind."""

from __future__ import annotations

import operator
from math import prod
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from jupyter_jit.layouts.meshes.elements import Element, noun, slot_of
from jupyter_jit.layouts.meshes.topology import Topology
from jupyter_jit.layouts.planes import Array
from jupyter_jit.layouts.tree import tokens

MOST_NUMBERS = 16

ATTRIBUTES: WeakValueDictionary[int, Attribute] = WeakValueDictionary()
"""By their tokens, which native code carries in their place."""


class Attribute:
    """It is indexed by an element or its number, and then by the place in a vector or matrix.

    `_values` has a row for each slot, and `_flat` is the same with a matrix's rows end to end.
    What `mesh_local` gives has the values and the token of its `_plain` twin.
    """

    __slots__ = (
        "__weakref__", "_flat", "_kind", "_name", "_plain", "_token", "_topology", "_values",
    )  # fmt: skip

    def __init__(
        self,
        topology: Topology,
        kind: int,
        name: str,
        values: Array,
        plain: Attribute | None = None,
    ) -> None:
        self._topology, self._kind, self._name, self._plain = topology, kind, name, plain
        self._values: Array = values
        self._flat = values.reshape(-1, prod(values.shape[1:])) if values.ndim > 2 else values
        self._token: int = next(tokens) if plain is None else plain._token
        ATTRIBUTES.setdefault(self._token, self)

    @property
    def name(self) -> str:
        return self._name

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._values.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._values.dtype)

    def __getitem__(self, key: Any) -> Any:
        found = self._values[self._index(key)]
        return found.copy() if isinstance(found, np.ndarray) else found

    def __setitem__(self, key: Any, value: Any) -> None:
        index = self._index(key)
        shape = self._values.shape[len(index) :]
        if not np.isscalar(value) and np.shape(value) not in (shape, ()):
            where = f"`{self._name}` of {self._place(index[0])}"
            raise ValueError(f"{where} takes shape {shape} here, not {np.shape(value)}")
        self._values[index] = self._converted(value, shape)

    def fill(self, value: Any, /) -> None:
        """Gives every element the same value."""
        if np.shape(value) not in (self.shape[1:], ()):
            raise ValueError(f"`{self._name}` takes shape {self.shape[1:]}, not {np.shape(value)}")
        self._values[:] = self._converted(value, np.shape(value))

    def to_numpy(self) -> Array:
        """Returns a copy, with a row for each element by its number."""
        return self._values.take(self._topology.numbering(self._kind).slots, axis=0)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an attribute cannot be an array without a copy")
        return np.asarray(self.to_numpy(), dtype)

    def from_numpy(self, array: Any) -> None:
        """Takes all its values from an array that has a row for each element, by its number."""
        array = np.asarray(array, self.dtype)
        if array.shape != self.shape:
            each = f"a row for each {noun(self._topology, self._kind)}"
            raise ValueError(f"`{self._name}` takes shape {self.shape}, {each}, not {array.shape}")
        self._values[:] = array.take(self._topology.numbering(self._kind).numbers, axis=0)

    def __repr__(self) -> str:
        return f"<attribute {self._name} of {self._holds()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts.meshes import pickling

        return pickling.reduce_attribute(self)

    def _with(self, flat: Array) -> Attribute:
        """Returns a new attribute of the same elements and shape, on this memory."""
        return Attribute(self._topology, self._kind, self._name, flat.reshape(self.shape))

    def _holds(self) -> str:
        sizes = f"[{', '.join(map(str, self.shape[1:]))}]" * (len(self.shape) > 1)
        where = noun(self._topology, self._kind, plural=True)
        return f"{self.dtype}{sizes} on {where}" + ", mesh_local" * (self._plain is not None)

    def _converted(self, value: Any, shape: tuple[int, ...]) -> Any:
        """Comes before any store, so that a value which is refused changes nothing."""
        converted = np.empty((1, *shape), self.dtype)
        converted[0] = value
        return converted[0]

    def _place(self, slot: int) -> str:
        return repr(Element(self._topology, self._kind, slot)).strip("<>")

    def _index(self, key: Any) -> tuple[int, ...]:
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        slot, sizes = self._slot(first), self.shape[1:]
        if not all(hasattr(each, "__index__") for each in rest):
            raise TypeError(f"`{self._name}` takes integers after the element, not {key!r}")
        place = tuple(map(operator.index, rest))
        if len(place) > len(sizes) or not all(
            0 <= i < n for i, n in zip(place, sizes, strict=False)
        ):
            where = f"`{self._name}` of {self._place(slot)}"
            raise IndexError(f"{where} has shape {sizes}, and so no index {list(place)}")
        return slot, *place

    def _slot(self, key: Any) -> int:
        topology, kind = self._topology, self._kind
        if type(key) is Element and key._topology is topology and key._kind == kind:
            return key._slot
        if hasattr(key, "__index__") and not getattr(key, "ndim", 0):
            return slot_of(topology, kind, key)
        whose = " of another mesh" * (type(key) is Element and key._topology is not topology)
        wanted = f"one of its {noun(topology, kind, plural=True)}, or the number of one"
        raise TypeError(f"`{self._name}` takes {wanted}, not {key!r}{whose}")


_LOCAL: WeakValueDictionary[int, Attribute] = WeakValueDictionary()


def zeros(topology: Topology, kind: int, name: str, holds: Any) -> Attribute:
    try:
        dtype = np.dtype(holds)
    except (TypeError, ValueError):
        raise TypeError(f"`{name}` takes a dtype, or one and a shape, not {holds!r}") from None
    if dtype.base.char not in "?bBhHiIlLqQefdFD":
        raise TypeError(f"`{name}` cannot hold {dtype.base}, but only bools or numbers")
    if dtype.ndim > 2 or not 0 < prod(dtype.shape) <= MOST_NUMBERS:
        most = f"a vector or matrix of 1 to {MOST_NUMBERS} numbers"
        raise ValueError(f"`{name}` can hold {most}, not shape {dtype.shape}")
    return Attribute(
        topology, kind, name, np.zeros((topology.count(kind), *dtype.shape), dtype.base.name)
    )


def mesh_local(attribute: Attribute) -> Attribute:
    """Returns the same values, with a hint that loops read them often for each patch.

    Compiled loops that only read it then copy what a patch needs to scratch memory first.
    No result changes.
    """
    if not isinstance(attribute, Attribute):
        raise TypeError(
            f"`mesh_local` takes an attribute of a mesh, not {type(attribute).__name__}"
        )
    plain = ATTRIBUTES[attribute._token]
    # The same object for as long as anything holds it, so native code need not.
    twin = Attribute(plain._topology, plain._kind, plain._name, plain._values, plain)
    return _LOCAL.setdefault(plain._token, twin)
