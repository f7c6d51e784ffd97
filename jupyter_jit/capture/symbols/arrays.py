"""The symbols for arrays and sparse fields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.capture.symbols.values import (
    Birth,
)
from jupyter_jit.ir import Effect, Scalar, Value
from jupyter_jit.layouts import Geometry
from jupyter_jit.layouts.field import Access
from jupyter_jit.layouts.planes import Format
from jupyter_jit.report import Span

if TYPE_CHECKING:
    from jupyter_jit.capture.frames import Scope


@dataclass(frozen=True, slots=True)
class Arr:
    """An exact `np.ndarray`."""

    value: Value
    writable: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Lazy:
    """An array that has no memory, but a formula for the element at an index.

    It is in no frame state, and no loop carries it. `arrays.virtual.define` explains the fields.
    """

    element: Scalar
    shape: tuple[Value, ...]
    order: tuple[int, ...]
    formula: Callable[[tuple[Value, ...]], Num | None]
    births: frozenset[Birth]
    origin: tuple[Scope, Span]
    # The formula uses no value with a higher serial number.
    serial: int
    same: tuple[AnyArray, ...] = ()
    moved: tuple[AnyArray, ...] = ()
    flat: bool = False
    cost: int = 0
    effects: Effect = Effect.NONE
    # The virtual array of which this is a view.
    base: Lazy | Small | None = None


@dataclass(frozen=True, slots=True)
class Small:
    """An array in C order whose few elements are scalars. It is made when Python takes over."""

    shape: tuple[int, ...]
    items: tuple[Num, ...]
    births: frozenset[Birth]
    identity: object

    @property
    def element(self) -> Scalar:
        return self.items[0].type


AnyArray = Arr | Lazy | Small


@dataclass(frozen=True, slots=True)
class Fld:
    """A sparse field: the `number`th of the tree that has this `token`, whose values are `plane`.

    `index`, `planes` and `formats` are the tree's. Fields of one layout and dtype have one form.
    """

    geometry: Geometry
    formats: tuple[Format, ...]
    format: Format
    access: Access
    token: Value
    index: tuple[Value, ...]
    planes: tuple[Value, ...]
    number: Value
    plane: Value
