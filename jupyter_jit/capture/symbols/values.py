"""The symbols for numbers beyond 64 bits, objects, strings, sequences and functions."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from jupyter_jit.guards import Source
from jupyter_jit.ir import Value
from jupyter_jit.ir.objects import Shape

if TYPE_CHECKING:
    from jupyter_jit.capture.breeds import Breed
    from jupyter_jit.capture.frames import Place, Scope
    from jupyter_jit.capture.symbols.union import Sym

Site = tuple[Any, int]
"""A step of a program, by the program's key, so it stays the same when a cell runs again."""


@dataclass(frozen=True, slots=True)
class Known:
    """An immutable object that outlives any cell: None, a string, a library function."""

    cls: type
    value: Any


@dataclass(frozen=True, slots=True)
class Ref:
    """An object that was there on entry and that native code need not hold, such as a module.

    `cls` is its exact class if that is a built-in one. A `library` function leaves variables alone.
    """

    source: Source
    cls: type | None = None
    library: bool = False
    breed: Breed | None = None


@dataclass(frozen=True, slots=True)
class Obj:
    """An object that native code holds. `contents.py` knows by its `origins` what may be in it."""

    value: Value
    cls: type | None = None
    origins: frozenset[Hashable] = frozenset()


@dataclass(frozen=True, slots=True)
class Cursor(Obj):
    """A built-in iterator that runs none of the user's code. `containers.cursors` explains it."""

    gives: Hashable = None


@dataclass(frozen=True, slots=True)
class Instance(Obj):
    """An instance of one of the user's classes."""

    breed: Breed | None = None


@dataclass(frozen=True, slots=True)
class Virtual:
    """An instance that is made when Python takes over. A named tuple's items have no `names`."""

    breed: Breed
    cls: Source
    names: tuple[str, ...]
    items: tuple[Sym, ...]
    births: frozenset[Birth]
    identity: object


@dataclass(frozen=True, slots=True)
class Packed:
    """An instance on its way into an object, where it will have this `form`. See `ir.objects`."""

    shape: Shape
    leaves: tuple[Value, ...]
    form: Instance


@dataclass(frozen=True, slots=True)
class Super:
    """`super(after, receiver)`."""

    after: Ref
    receiver: Sym


@dataclass(frozen=True, slots=True)
class View:
    """What a dictionary's method `keys`, `values` or `items` returns."""

    table: Obj
    name: str


@dataclass(frozen=True, slots=True)
class Letter:
    """The string of one code point."""

    point: Value


@dataclass(frozen=True, slots=True)
class Window:
    """The string `base[start : start + length]`, all of which is in range."""

    base: Value
    start: Value
    length: Value


@dataclass(frozen=True, slots=True)
class Growing(Window):
    """A window on the beginning of a buffer, which `ir/texts.py` explains."""


@dataclass(frozen=True, slots=True)
class Long:
    """The int that is the u64 `low`, less 2**64 if it is `negative`."""

    low: Value
    negative: Value


@dataclass(frozen=True, slots=True)
class Formula:
    """The int that an operator, at `site`, makes of two others. It may be of any size."""

    symbol: str
    site: Site
    operands: tuple[Sym, Sym]


Birth = tuple[Any, int, int]
"""Where an array is made: a scope, a step, and how many arrays that step has made so far."""


@dataclass(frozen=True, slots=True)
class Tup:
    """A tuple of known length."""

    items: tuple[Sym, ...]


@dataclass(frozen=True, slots=True)
class Slice:
    """A `slice`."""

    start: Sym
    stop: Sym
    step: Sym


@dataclass(frozen=True, slots=True)
class Range:
    """A `range` whose step is not zero."""

    start: Value
    stop: Value
    step: Value


@dataclass(frozen=True, slots=True)
class Method:
    """`receiver.name`, a method of a built-in class."""

    receiver: Sym
    name: str


@dataclass(frozen=True, slots=True)
class Bound:
    """A method of one of the user's classes."""

    function: Sym
    receiver: Sym


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell object, on its way into a closure."""

    place: Place


@dataclass(frozen=True, slots=True)
class Closure:
    """A function that the region defines at `site`, and that exists only if it has to."""

    site: Site
    code: Source
    scope: Scope
    defaults: Tup
    cells: Tup
    annotations: Sym


@dataclass(frozen=True, slots=True)
class Either:
    """One of several symbols, for a variable whose class depends on the path taken."""

    tag: Value
    options: tuple[Sym, ...]


@dataclass(frozen=True, slots=True)
class Part:
    """What pandas would have made at `site`, and `template` makes of the operands. See `tables`.

    A "free" part can be made at any time. The others must not see a later change to their table:
    one that is "brief" is only on the stack, and one that is "held" may be in a variable.
    """

    role: str
    template: str
    operands: tuple[Sym, ...]
    site: Site
    life: Literal["free", "brief", "held"] = "free"


@dataclass(frozen=True, slots=True)
class Lst:
    """A list that was just written out, as in `np.array([x, y])` or `f(x, *args)`."""

    items: tuple[Sym, ...]


@dataclass(frozen=True, slots=True)
class Row(Lst):
    """A short list of numbers that is only read. It is made when Python takes over."""

    births: frozenset[Birth]
    identity: object


@dataclass(frozen=True, slots=True)
class Keywords:
    """A dictionary of keyword arguments, on its way into a call."""

    names: tuple[str, ...]
    items: tuple[Sym, ...]
