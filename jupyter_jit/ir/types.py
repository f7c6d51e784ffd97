"""The IR's types: machine scalars, strided arrays of them, and Python objects."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True, slots=True)
class Scalar:
    """A machine number. `kind` is NumPy's letter for it. Only array elements may be complex."""

    kind: str
    bits: int

    def __str__(self) -> str:
        return "bool" if self.kind == "b" else f"{self.kind}{self.bits}"

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def is_float(self) -> bool:
        return self.kind == "f"

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def dtype(self) -> np.dtype[Any]:
        return _dtype(self.kind, self.size)

    @property
    def part(self) -> "Scalar":
        """The type in which an element is loaded: complex numbers come one half at a time."""
        return Scalar("f", self.bits // 2) if self.kind == "c" else self

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer or bool type."""
        if self.kind == "i":
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.kind == "b" else (1 << self.bits) - 1


# Contiguous in C or Fortran order, unit stride along Rows only, or Any strides.
Layout = Literal["C", "F", "R", "A"]


@dataclass(frozen=True, slots=True)
class Array:
    """A strided array of at least one axis, aligned and in native byte order."""

    element: Scalar
    rank: int
    layout: Layout

    def __str__(self) -> str:
        return f"{self.element}[{self.rank}{self.layout}]"

    @property
    def unit_axis(self) -> int | None:
        """The axis along which elements are known to be adjacent."""
        return {"C": self.rank - 1, "R": self.rank - 1, "F": 0}.get(self.layout)


@dataclass(frozen=True, slots=True)
class Object:
    """A reference to any Python object."""

    def __str__(self) -> str:
        return "object"


Type = Scalar | Array | Object

BOOL = Scalar("b", 8)
I8, I16, I32, I64 = (Scalar("i", bits) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Scalar("u", bits) for bits in (8, 16, 32, 64))
F16, F32, F64 = (Scalar("f", bits) for bits in (16, 32, 64))
C64, C128 = Scalar("c", 64), Scalar("c", 128)
OBJECT = Object()

SCALARS = {
    str(scalar): scalar
    for scalar in (BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, C64, C128)
}

# No array has an axis this long, which leaves room for index arithmetic that cannot overflow.
MAX_EXTENT = 1 << 56


@cache
def _dtype(kind: str, size: int) -> np.dtype[Any]:
    return np.dtype(f"{kind}{size}")


_BY_CLASS = {scalar.dtype.type: scalar for scalar in SCALARS.values()}


def scalar_of(dtype: np.dtype[Any]) -> Scalar | None:
    """Returns the type of a dtype's elements, or None if native code cannot hold them."""
    return _BY_CLASS.get(dtype.type) if dtype.isnative and dtype.metadata is None else None


def array_type(array: np.ndarray[Any, Any]) -> Array | None:
    """Returns the most precise type of an array, or None if native code cannot use it."""
    element, flags = scalar_of(array.dtype), array.flags
    if element is None or array.ndim == 0 or not flags.aligned:
        return None
    if flags.c_contiguous or flags.f_contiguous:
        return Array(element, array.ndim, "C" if flags.c_contiguous else "F")
    return Array(element, array.ndim, "R" if array.strides[-1] == element.size else "A")


def has_layout(array: np.ndarray[Any, Any], layout: Layout) -> bool:
    """Whether an array keeps the promise that `layout` makes."""
    if layout == "R":
        return array.flags.c_contiguous or array.strides[-1] == array.itemsize
    return layout == "A" or array.flags[layout]


def common_layout(a: Layout, b: Layout) -> Layout:
    """Returns the most precise layout that arrays of both layouts have."""
    return a if a == b else "R" if {a, b} == {"C", "R"} else "A"


def parse_type(text: str) -> Type:
    """The inverse of `str` on a type."""
    element, _, shape = text.partition("[")
    if shape:
        layouts: dict[str, Layout] = {"C": "C", "F": "F", "R": "R", "A": "A"}
        return Array(SCALARS[element], int(shape[:-2]), layouts[shape[-2]])
    return OBJECT if text == "object" else SCALARS[text]
