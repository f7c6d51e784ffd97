"""What capture knows about a Python value: its class and structure, around IR values.

Symbols are immutable trees. Their IR values are their *leaves*.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.capture import meshed
from jupyter_jit.capture.meshed import Meshed
from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.guards import Source
from jupyter_jit.ir import FALSE, I64, OBJECT, Const, Effect, Scalar, Value, kinds
from jupyter_jit.ir.objects import Shape
from jupyter_jit.ir.types import U64
from jupyter_jit.layouts import Field, Geometry
from jupyter_jit.layouts.field import Access
from jupyter_jit.layouts.planes import Format
from jupyter_jit.report import Span

if TYPE_CHECKING:
    from jupyter_jit.capture.breeds import Breed
    from jupyter_jit.capture.frames import Place, Scope
    from jupyter_jit.capture.yielding import Pipe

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
class Arr:
    """An exact `np.ndarray`."""

    value: Value
    writable: bool = True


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


@dataclass(frozen=True, slots=True)
class Either:
    """One of several symbols, for a variable whose class depends on the path taken."""

    tag: Value
    options: tuple[Sym, ...]


@dataclass(frozen=True, slots=True)
class Counting:
    """Yields `offset + step * index`, as a range that ends at `stop` does."""

    offset: Value
    step: Value
    stop: Value


@dataclass(frozen=True, slots=True)
class Indexing:
    """Yields `sequence[offset + step * index]`, where the sequence had `length` items."""

    sequence: Sym
    offset: Value
    step: int
    length: Value


@dataclass(frozen=True, slots=True)
class Numbered:
    """Yields `(offset + index, item)`, as `enumerate` does."""

    inner: Stream
    offset: Value


@dataclass(frozen=True, slots=True)
class Zipped:
    """Yields a tuple of items, as `zip` does."""

    inners: tuple[Stream, ...]
    strict: bool


@dataclass(frozen=True, slots=True)
class Visiting:
    """Yields the cells of the blocks at the first `count` of `corners`, as `layouts.Cells` does."""

    field: Fld
    corners: Value
    visited: Value
    count: Value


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
class Tabular:
    """Yields the rows or elements of a table, as the iterator `walk(0)` does."""

    walk: Part


Stream = Counting | Indexing | Numbered | Zipped | Visiting | Tabular


@dataclass(frozen=True, slots=True)
class Counted:
    """An iterator that has its stream's items from `index` up to `end` left."""

    stream: Stream
    index: Value
    end: Value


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
class Generator:
    """A generator that has not started. `scope` is where its code would be inlined."""

    function: Sym
    arguments: Keywords
    scope: Scope


@dataclass(frozen=True, slots=True)
class Suspended:
    """A generator that waits in the `yield` at `step`, with its locals and its stack."""

    scope: Scope
    step: int
    variables: Keywords
    stack: Tup


@dataclass(frozen=True, slots=True)
class Piped:
    """An iterator that is fed by another, such as `map`. See `pipes.py`.

    Once something goes over it, its state is in a `place`, so that loops carry it.
    """

    pipe: Pipe
    site: Site
    inner: Sym
    given: Sym
    state: Sym
    place: Place | None = None


@dataclass(frozen=True, slots=True)
class Keywords:
    """A dictionary of keyword arguments, on its way into a call."""

    names: tuple[str, ...]
    items: tuple[Sym, ...]


Sym = (
    Num | Known | Ref | Obj | Arr | Lazy | Small | Tup | Lst | Keywords | Slice | Range
    | Method | Bound | Cell | Closure | Either | Counted | Generator | Fld | Long | Formula
    | Meshed | Part | View | Letter | Window | Suspended | Piped | Virtual | Packed | Super
)  # fmt: skip

TRANSIENT = (Lst, Keywords, Counted, Generator, Piped)
"""Exactly these classes are mutable but have no identity, so they live in one slot only."""

Pushing = Generator | Suspended | Piped
"""These cannot be asked for an item. They hand each one to what goes over them."""

# The fields of each class that can hold leaves.
_BRANCHES: dict[type, tuple[str, ...]] = {
    Num: ("parts",),
    Long: ("low", "negative"),
    Formula: ("operands",),
    Obj: ("value",),
    Cursor: ("value",),
    Instance: ("value",),
    Virtual: ("items",),
    Super: ("receiver",),
    View: ("table",),
    Letter: ("point",),
    Window: ("base", "start", "length"),
    Growing: ("base", "start", "length"),
    Arr: ("value",),
    Small: ("items",),
    Fld: ("token", "index", "planes", "number", "plane"),
    Visiting: ("field", "corners", "visited", "count"),
    Tup: ("items",),
    Lst: ("items",),
    Row: ("items",),
    Generator: ("function", "arguments"),
    Suspended: ("variables", "stack"),
    Piped: ("inner", "given", "state"),
    Keywords: ("items",),
    Slice: ("start", "stop", "step"),
    Range: ("start", "stop", "step"),
    Method: ("receiver",),
    Bound: ("function", "receiver"),
    Closure: ("defaults", "cells"),
    Either: ("tag", "options"),
    Counting: ("offset", "step", "stop"),
    Indexing: ("sequence", "offset", "length"),
    Numbered: ("inner", "offset"),
    Zipped: ("inners",),
    Part: ("operands",),
    Tabular: ("walk",),
    Counted: ("stream", "index", "end"),
    **meshed.BRANCHES,
}

# Python finds a field again without its arrays.
_REBUILT_FROM = _BRANCHES | {Fld: ("token", "number")} | meshed.REBUILT_FROM


def known(value: Any) -> Known:
    return Known(type(value), value)


NONE = known(None)
UNBOUND = known(cpython.UNBOUND)
UNTOUCHED = known(cpython.UNTOUCHED)
ANYTHING = Obj(Const(OBJECT))
"""The form of an object of which nothing is known."""


def literal(value: Any) -> Sym:
    """Returns the symbol for a constant in the code."""
    cls = type(value)
    if cls in kinds.NUMBERS and kinds.is_a(value, kinds.kind_of_class(cls)):
        return Num.of(value)
    if kinds.is_a(value, kinds.LONG):
        return Long(Const(U64, value), FALSE)
    if cls is tuple:
        return Tup(tuple(map(literal, value)))
    if cls is slice:
        return Slice(literal(value.start), literal(value.stop), literal(value.step))
    return known(value)


def integer(value: Value | int) -> Num:
    return Num(int, (value if isinstance(value, Value) else Const(I64, value),))


def boolean(value: Value) -> Num:
    return Num(bool, (value,))


def class_of(symbol: Sym) -> type | None:
    if isinstance(symbol, Num | Known | Obj | Meshed):
        return symbol.cls
    if isinstance(symbol, Long | Formula):
        return int
    if isinstance(symbol, Letter | Window):
        return str
    if isinstance(symbol, AnyArray):
        return np.ndarray
    return {Tup: tuple, Lst: list, Row: list, Range: range, Fld: Field}.get(type(symbol))


def walk(node: Any, branches: dict[type, tuple[str, ...]] = _BRANCHES) -> Iterator[Any]:
    """Yields a symbol, or a tuple of them, and every symbol and leaf inside."""
    yield node
    children = node if type(node) is tuple else ()
    for child in children or [getattr(node, name) for name in branches.get(type(node), ())]:
        yield from walk(child, branches)


def leaves(node: Any) -> list[Value]:
    return [leaf for leaf in walk(node) if isinstance(leaf, Value)]


def lazy_in(node: Any) -> list[Lazy]:
    return [each for each in walk(node) if isinstance(each, Lazy)]


def computed_in(node: Any) -> tuple[Value, ...]:
    """Returns the distinct leaves that native code computes: Python has constants and inputs."""
    found = (leaf for leaf in walk(node, _REBUILT_FROM) if isinstance(leaf, Value))
    return tuple({leaf: None for leaf in found if leaf.op is not None})


T = TypeVar("T")


def transform(node: T, replace: Callable[[Any], Any]) -> T:
    """Returns a copy with what `replace` gives for each node. Where it gives None, looks inside."""
    tree: Any = node
    if (replacement := replace(tree)) is not None:
        tree = replacement
    elif type(tree) is tuple:
        tree = tuple(transform(child, replace) for child in tree)
    elif branches := _BRANCHES.get(type(tree)):
        fields = {name: getattr(tree, name) for name in tree.__match_args__}
        fields.update({name: transform(fields[name], replace) for name in branches})
        tree = type(tree)(**fields)
    copy: T = tree
    return copy


def substitute(node: T, replace: Callable[[Value], Value], identify: Callable[[], object]) -> T:
    """Returns a copy with new leaves, in the order of `leaves`, and new identities."""

    def visit(each: Any) -> Any:
        if isinstance(each, Small | Row | Virtual):
            items: Any = transform(each.items, visit)
            return dataclasses.replace(each, items=items, identity=identify())
        return replace(each) if isinstance(each, Value) else None

    return transform(node, visit)
