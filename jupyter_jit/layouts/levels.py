"""Layouts as the user writes them: a chain of levels, each inside a cell of the one before."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from jupyter_jit.layouts.field import Access, Field, field_of
from jupyter_jit.layouts.geometry import FARTHEST, Box, Geometry
from jupyter_jit.layouts.planes import WORD_BITS, Format
from jupyter_jit.layouts.tree import Tree

_MOST_AXES = 4
_LARGEST_TABLE, _LARGEST_PAGE = 1 << 30, 1 << 40
# A list gets memory for so many cells at a time.
_CHUNK = 32
# A layout of one level is cut into blocks of whole rows, about this large, for threads to share.
_SLAB = 4096


class Level(NamedTuple):
    """A size is None along an unbounded axis."""

    kind: str
    sizes: tuple[Any, ...]

    def __str__(self) -> str:
        return f"{self.kind}({', '.join(map(repr, self.sizes))})"


def layout() -> Layout:
    """Starts a layout. Add its levels from the outermost in, and then ask for its `fields`."""
    return Layout()


@dataclass(frozen=True, repr=False)
class Layout:
    """How fields are stored. Each method returns a new layout, so one can serve many times."""

    _levels: tuple[Level, ...] = ()
    _bits: int = 0
    _step: float | None = None
    _interleaved: bool = False

    def dense(self, *sizes: int) -> Layout:
        """Adds a level whose cells all exist, and are all active together."""
        return self._with(Level("dense", sizes))

    def pointer(self, *sizes: int) -> Layout:
        """Adds a level whose cells get memory when they are first written."""
        return self._with(Level("pointer", sizes))

    def bitmasked(self, *sizes: int) -> Layout:
        """Adds a level whose cells all exist, but are active one by one."""
        return self._with(Level("bitmasked", sizes))

    def hash(self, *sizes: int | None) -> Layout:
        """Adds a level that costs nothing for its size. `None` makes an axis unbounded."""
        return self._with(Level("hash", sizes))

    def dynamic(self, longest: int) -> Layout:
        """Adds an axis, along which each cell so far has a list that can grow to `longest`."""
        return self._with(Level("dynamic", (longest,)))

    def quant(self, *sizes: int, bits: int, step: float | None = None) -> Layout:
        """Packs each number of the last level into `bits` bits, a float as a multiple of `step`.

        With sizes, that level is a new dense one.
        """
        packed, level = self.dense(*sizes) if sizes else self, Level("quant", sizes)
        if self._bits or not packed._levels:
            raise self._refusal(level, "needs a level before it that is not packed yet")
        if not (_is_count(bits) and bits <= WORD_BITS):
            raise self._refusal(level, f"has bits={bits!r}, but takes 1 to {WORD_BITS}")
        if step is not None and not (isinstance(step, numbers.Real) and 0 < step < math.inf):
            raise self._refusal(level, f"has step={step!r}, but takes a positive number")
        return replace(packed, _bits=int(bits), _step=None if step is None else float(step))

    def interleaved(self) -> Layout:
        """Keeps all the numbers of a cell together, where each would have had a plane."""
        return replace(self, _interleaved=True)

    def fields(self, /, **dtypes: Any) -> tuple[Field, ...]:
        """Returns new fields, which share their activation. `(dtype, n)` is a vector of n."""
        if not self._levels or not dtypes:
            raise ValueError("fields need a level and a name, as in `dense(8).fields(u=float)`")
        formats = {name: Format.of(name, x, self._bits, self._step) for name, x in dtypes.items()}
        tree = Tree(self, self._geometry(), formats)
        return tuple(field_of(tree, number, Access()) for number in range(len(formats)))

    def __repr__(self) -> str:
        step = f", step={self._step!r}" if self._step else ""
        extras = [f"quant(bits={self._bits}{step})"] * bool(self._bits)
        extras += ["interleaved()"] * self._interleaved
        return ".".join(["layout()", *map(str, self._levels), *extras])

    def __reduce__(self) -> tuple[Any, ...]:
        from jupyter_jit.layouts import pickling

        return pickling.reduce_layout(self)

    def _with(self, level: Level) -> Layout:
        if problem := self._problem(level):
            raise self._refusal(level, problem)
        sizes = tuple(None if size is None else int(size) for size in level.sizes)
        longer = replace(self, _levels=(*self._levels, Level(level.kind, sizes)))
        if problem := _too_large(longer._geometry(), level):
            raise self._refusal(level, problem)
        return longer

    def _problem(self, level: Level) -> str | None:
        rank = len(self._levels[0].sizes) if self._levels else 0
        if self._bits or (self._levels and self._levels[-1].kind == "dynamic"):
            return f"comes after {'quant' if self._bits else 'dynamic'}, which must be the last"
        if not all(size is None or _is_count(size) for size in level.sizes):
            return "has a size that is not a positive integer"
        if None in level.sizes and (level.kind != "hash" or self._levels):
            return "has an unbounded axis, which only a hash that comes first may have"
        axes = len(level.sizes) + rank * (level.kind == "dynamic")
        if not 1 <= axes <= _MOST_AXES:
            return f"makes {axes} axes, but a field has 1 to {_MOST_AXES}"
        if rank and level.kind != "dynamic" and axes != rank:
            return f"has {axes} {'size' if axes == 1 else 'sizes'}, but level 1 has {rank}"
        return None

    def _refusal(self, level: Level, problem: str) -> ValueError:
        return ValueError(f"level {len(self._levels) + 1}, {level}, {problem}")

    def _geometry(self) -> Geometry:
        levels = _spelled_out(self._levels)
        kinds, inner = [level.kind for level in levels], boxes_within(levels)
        first = zip(levels[0].sizes, inner[0], strict=True)
        shape = [None if n is None else n * size for n, size in first]
        # A hash goes by the whole index, so the levels above it need no memory.
        start = max((depth + 1 for depth, kind in enumerate(kinds) if kind == "hash"), default=0)
        tables = [inner[depth] for depth in range(start, len(kinds)) if kinds[depth] == "pointer"]
        top: Any = inner[start - 1] if start else tuple(shape)
        units = [box for kind, box in zip(kinds, inner, strict=True) if kind != "dense"]
        if lists := self._levels[-1].kind == "dynamic":
            shape[-1] = self._levels[-1].sizes[0]
        unit = units[-1] if units else ()
        return Geometry(tuple(shape), (top, *tables), start > 0, levels[-1].sizes, unit, lists)


def boxes_within(levels: list[Level]) -> list[Box]:
    """Returns the box that one cell of each level stands for."""
    boxes = [(1,) * len(levels[-1].sizes)]
    for level in levels[:0:-1]:
        boxes.append(tuple(n * size for n, size in zip(level.sizes, boxes[-1], strict=True)))
    return boxes[::-1]


def _spelled_out(levels: tuple[Level, ...]) -> list[Level]:
    """Returns levels that all have every axis, and of which the last is a block."""
    *upper, (kind, sizes) = levels
    ones = (1,) * len(levels[0].sizes)
    if kind == "dynamic":
        ones, chunk = ones if upper else (), min(_CHUNK, *sizes)
        chunks = Level("pointer", (*ones, -(-sizes[0] // chunk)))
        widened = (Level(level.kind, (*level.sizes, 1)) for level in upper)
        return [*widened, chunks, Level("bitmasked", (*ones, chunk))]
    if kind in ("pointer", "hash"):
        return [*levels, Level("dense", ones)]
    if upper:
        return list(levels)
    cut = next((n for n in range(len(sizes)) if math.prod(sizes[n:]) <= _SLAB), len(sizes) - 1)
    return [Level("dense", sizes[:cut] + ones[cut:]), Level(kind, ones[:cut] + sizes[cut:])]


def _too_large(geometry: Geometry, level: Level) -> str | None:
    if max(n or 0 for n in (*geometry.shape, *geometry.boxes[0])) > FARTHEST:
        return "makes an axis longer than 2**60"
    if any(size > _LARGEST_TABLE for *_, size in geometry.tables):
        return "needs a table of more than 2**30 pointers; use a hash, or two smaller levels"
    if math.prod(geometry.boxes[-1]) > _LARGEST_PAGE:
        return "needs memory for more than 2**40 cells at once; put a pointer or a hash before it"
    return None


def _is_count(size: object) -> bool:
    return isinstance(size, numbers.Integral) and not isinstance(size, bool) and int(size) > 0
