"""The symbols for iterators."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_jit.capture.symbols.arrays import Fld
from jupyter_jit.capture.symbols.values import (
    Keywords,
    Part,
    Site,
    Tup,
)
from jupyter_jit.ir import Value

if TYPE_CHECKING:
    from jupyter_jit.capture.frames import Place, Scope
    from jupyter_jit.capture.symbols.union import Sym
    from jupyter_jit.capture.yielding import Pipe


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


Pushing = Generator | Suspended | Piped
"""These cannot be asked for an item. They hand each one to what goes over them."""
