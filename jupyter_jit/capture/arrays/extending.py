"""Making an array longer, by repeating its elements or by giving it a border."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import assignment, creation, memory, nests, shaping, virtual
from jupyter_jit.capture.arrays.arguments import axis_of, extents_of, listed
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.arrays.model import (
    ONE,
    ZERO,
    Index,
    Shape,
    c_order,
    dims,
    element_of,
    order_of,
    rank_of,
    replaced,
    shape_of,
    size_of,
    small_shape,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Known, Lst, Sym, Tup, integer, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import TRUE, Value

_CONSTANT = known("constant")
# No product or sum of a count and an extent below this overflows.
_MODEST = 2**31

Pair = tuple[Value, Value]


def _are_modest(tracer: Tracer, counts: Sequence[Value]) -> bool:
    modest = (tracer.op("below", count, _MODEST) for count in counts)
    return guesses.bet(tracer, tracer.all(*modest), reasons.BAD_SHAPE)


def _repeated(tracer: Tracer, array: AnyArray, pairs: Sequence[Pair], own: int) -> AnyArray | None:
    """Each axis of the result is an outer and an inner one. That numbered `own` is the array's."""
    if not _are_modest(tracer, [extent for pair in pairs for extent in pair]):
        return None
    op, array = tracer.op, virtual.cheap(tracer, array)
    shape = tuple(op("mul", *pair) for pair in pairs)

    def split(i: Value, pair: Pair) -> Pair:
        if ONE in pair:
            return (ZERO, i) if pair[0] == ONE else (i, ZERO)
        return op("floordiv", i, pair[1]), op("mod", i, pair[1])

    def formula(index: Index) -> Num:
        return virtual.at(tracer, array, tuple(each[own] for each in map(split, index, pairs)))

    if small_shape(shape) or all(ONE in pair for pair in pairs):
        return virtual.define(tracer, shape, formula, moved=[array])

    def copy(index: Index) -> None:
        parts = zip(index[::2], index[1::2], pairs, strict=True)
        place = tuple(op("add", op("mul", i, pair[1]), j) for i, j, pair in parts)
        memory.store(tracer, result.value, place, virtual.at(tracer, array, index[own::2]).parts)

    # Loops over both parts of each axis need no division.
    result = memory.allocate(tracer, shape, element_of(array))
    both = tuple(extent for pair in pairs for extent in pair)
    virtual.consume(tracer, array)
    virtual.credit(tracer, shape)
    nests.each(tracer, both, c_order(both), copy)
    return result


def _tile(tracer: Tracer, A: AnyArray, reps: Sym) -> AnyArray | None:  # noqa: N803
    counts, rank = extents_of(tracer, reps), rank_of(A)
    if counts is None or order_of(tracer, A) != c_order(shape_of(tracer, A)):
        return None
    # NumPy's tiling of an empty array is a view of it.
    if not guesses.hope(
        tracer, tracer.op("lt", 0, size_of(tracer, dims(tracer, A))), reasons.EMPTY
    ):
        return None
    extra = len(counts) - rank
    array = shaping.permuted(tracer, A, [*[None] * extra, *range(rank)]) if extra > 0 else A
    pairs = zip((ONE,) * -extra + counts, shape_of(tracer, array), strict=True)
    return _repeated(tracer, array, list(pairs), own=1)


def _repeat(tracer: Tracer, a: AnyArray, repeats: Sym, axis: Sym = NONE) -> AnyArray | None:
    counts = extents_of(tracer, repeats) if isinstance(repeats, Num) else None
    along = 0 if axis == NONE else axis_of(tracer, axis, rank_of(a))
    if counts is None or along is None:
        return None
    if (array := shaping.in_line(tracer, a) if axis == NONE else a) is None:
        return None
    shape = shape_of(tracer, array)
    pairs = zip(shape, replaced((ONE,) * len(shape), along, *counts), strict=True)
    return _repeated(tracer, array, list(pairs), own=0)


def _from_end(tracer: Tracer, i: Value, extent: Value) -> Value:
    return tracer.op("sub", tracer.op("sub", extent, 1), i)


# From how deep in the array each mode takes the element that lies so far out in the border.
_DEPTHS: dict[str, Callable[[Tracer, Value, Value], Value]] = {
    "edge": lambda tracer, distance, extent: ZERO,
    "symmetric": lambda tracer, distance, extent: distance,
    "reflect": lambda tracer, distance, extent: tracer.op("add", distance, 1),
    "wrap": _from_end,
}


def _widths(tracer: Tracer, given: Sym, rank: int) -> list[Pair] | None:
    entries = listed(given)
    is_nested = bool(entries) and all(isinstance(entry, Tup | Lst) for entry in entries)
    rows = [extents_of(tracer, entry) for entry in (entries if is_nested else [given])]
    pairs = [(row[0], row[-1]) for row in rows if row and len(row) == len(rows[0] or ()) <= 2]
    return pairs * (rank // len(pairs)) if len(pairs) == len(rows) in (1, rank) else None


class _Border:
    """An array of a `shape` inside its padding, which is a `fill` or else what `mode` says."""

    def __init__(
        self, tracer: Tracer, shape: Shape, widths: Sequence[Pair], mode: str, fill: Num | None
    ) -> None:
        self._tracer, self._shape, self._widths = tracer, shape, widths
        self._mode, self._fill = mode, fill
        add = partial(tracer.op, "add")
        self.shape = tuple(add(n, add(*pair)) for n, pair in zip(shape, widths, strict=True))

    def fits(self) -> bool:
        """Whether one copy of the array is enough for the border, as is checked."""
        tracer, op, holds = self._tracer, self._tracer.op, []
        for extent, pair in () if self._fill else zip(self._shape, self._widths, strict=True):
            widest = ONE if self._mode == "edge" else op("max", *pair)
            holds.append(op("lt" if self._mode == "reflect" else "le", widest, extent))
            holds.append(op("lt", 0, extent))
        return guesses.bet(tracer, tracer.all(*holds), reasons.SHAPES_DIFFER)

    def _source(self, axis: int, side: int, distance: Value) -> Value:
        depth = _DEPTHS[self._mode](self._tracer, distance, self._shape[axis])
        return _from_end(self._tracer, depth, self._shape[axis]) if side else depth

    def element(self, array: AnyArray, index: Index) -> Num:
        """For a constant index."""
        op, inner = self._tracer.op, []
        for axis, (i, extent) in enumerate(zip(index, self._shape, strict=True)):
            own = op("sub", i, self._widths[axis][0])
            for side, distance in enumerate((op("sub", -1, own), op("sub", own, extent))):
                if op("le", 0, distance) == TRUE:
                    if self._fill:
                        return self._fill
                    own = self._source(axis, side, distance)
            inner.append(own)
        return virtual.at(self._tracer, array, tuple(inner))

    def around(self, array: AnyArray) -> Arr:
        tracer = self._tracer
        result = memory.allocate(tracer, self.shape, element_of(array))
        axes = [Axis(*pair) for pair in enumerate(self._shape)]
        inside = memory.view(tracer, result, [before for before, _ in self._widths], axes)
        assignment.initialise(tracer, inside, array, c_order(self._shape))
        for axis in reversed(range(len(axes))):
            for side in (0, 1):
                self._write(result, axis, side)
        virtual.credit(tracer, self.shape)
        return result

    def _write(self, result: Arr, axis: int, side: int) -> None:
        """Writes one side, out of what is there already: all that later axes have."""
        tracer, op, starts = self._tracer, self._tracer.op, [pair[0] for pair in self._widths]
        slab = (*self._shape[:axis], self._widths[axis][side], *self.shape[axis + 1 :])
        end = op("add", starts[axis], self._shape[axis])

        def write(index: Index) -> None:
            outer = tuple(op("add", *pair) for pair in zip(index[:axis], starts, strict=False))
            i, inner = index[axis], index[axis + 1 :]
            place = op("add", end, i) if side else _from_end(tracer, i, starts[axis])
            number = self._fill or memory.load(
                tracer,
                result.value,
                (*outer, op("add", starts[axis], self._source(axis, side, i)), *inner),
            )
            memory.store(tracer, result.value, (*outer, place, *inner), number.parts)

        if slab[axis] != ZERO:
            nests.each(tracer, slab, c_order(slab), write)


def _pad(
    tracer: Tracer,
    array: AnyArray,
    pad_width: Sym,
    mode: Sym = _CONSTANT,
    *,
    constant_values: Sym | None = None,
) -> AnyArray | None:
    shape, fill = shape_of(tracer, array), None
    widths = _widths(tracer, pad_width, len(shape))
    if not widths or not isinstance(mode, Known) or order_of(tracer, array) != c_order(shape):
        return None
    if mode == _CONSTANT:
        fill = creation.fill_value(tracer, constant_values or integer(0), element_of(array))
    if not fill and (constant_values or mode.cls is not str or mode.value not in _DEPTHS):
        return None
    border = _Border(tracer, shape, widths, mode.value, fill)
    if not _are_modest(tracer, [width for pair in widths for width in pair]) or not border.fits():
        return None
    if small_shape(border.shape):
        return virtual.define(
            tracer, border.shape, lambda i: border.element(array, i), moved=[array]
        )
    return border.around(array)


TABLE = Table(
    "Repeating and padding",
    functions={np.tile: _tile, np.repeat: _repeat, np.pad: _pad},
    methods={"repeat": _repeat},
)
