"""How IR values are held in registers, and how they are laid out for Python."""

from collections.abc import Sequence
from typing import NamedTuple

from jupyter_jit.backends.cpu import scalars
from jupyter_jit.backends.cpu.writer import NULL, Reg, Writer, constant, element_of, i64
from jupyter_jit.ir import F64, I64, Array, Const, Scalar, Type, Value

Parts = Sequence[Reg]


class View(NamedTuple):
    """An array. It is `whole` if it is its handle's very array. Strides are in bytes."""

    type: Array
    handle: Reg
    data: Reg
    whole: Reg
    shape: Parts
    strides: Parts

    @staticmethod
    def of(type: Array, parts: Parts) -> "View":
        handle, data, whole, *extents = parts
        return View(type, handle, data, whole, extents[: type.rank], extents[type.rank :])

    @property
    def parts(self) -> list[Reg]:
        return [self.handle, self.data, self.whole, *self.shape, *self.strides]

    def step(self, axis: int) -> Reg:
        """Returns the stride to index by, which is a constant wherever the layout fixes it."""
        return i64(self.type.element.size) if axis == self.type.unit_axis else self.strides[axis]


def blank(type: Type) -> list[Reg]:
    if isinstance(type, Array):
        return [NULL, NULL, *[i64(0)] * (1 + 2 * type.rank)]
    return [Reg(element_of(type), "").like(0)] if isinstance(type, Scalar) else [NULL]


def parts_of(value: Const) -> list[Reg]:
    return [constant(value)] if isinstance(value.type, Scalar) else blank(value.type)


def letter(type: Type) -> str:
    """Returns the letter by which the support library boxes a value."""
    return type.kind if isinstance(type, Scalar) else "a" if isinstance(type, Array) else "o"


def letters(values: Sequence[Value]) -> str:
    return "".join(letter(value.type) for value in values)


def width(type: Type) -> int:
    """Returns how many words `boxable` gives."""
    return 5 + 2 * type.rank if isinstance(type, Array) else 1


def boxable(w: Writer, type: Type, parts: Parts) -> list[Reg]:
    """Returns the words from which the support library boxes a value."""
    if isinstance(type, Array):
        return [*parts[:3], i64(type.element.dtype.num), i64(type.rank), *parts[3:]]
    if isinstance(type, Scalar):
        return [scalars.cast(w, parts[0], type, F64 if type.is_float else I64)]
    return list(parts)
