"""Chooses the loops that take a fold over some axes of an array."""

import functools
from collections.abc import Sequence

from jupyter_jit.capture.arrays import creation, folds, memory, nests, virtual
from jupyter_jit.capture.arrays.folds import Fold, Reader
from jupyter_jit.capture.arrays.model import (
    ONE,
    ZERO,
    Index,
    Operand,
    Order,
    Shape,
    c_order,
    element_of,
    every_index,
    in_order,
    is_flat,
    likely_size,
    order_of,
    position_of,
    rank_of,
    replaced,
    shape_of,
    size_of,
    small_shape,
)
from jupyter_jit.capture.arrays.nests import State
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import AnyArray, Arr
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, Value, const
from jupyter_jit.ir.types import F16

# In elements.
_IN_THE_CACHE, _LONG_MASK = 8000, 200_000
# Threads take shares of the rows that are folded into one, if each has many rows.
_SHARES, _ROWS_IN_A_SHARE = 16, 32
# On a GPU, there are shares for about so many threads.
_GPU_THREADS, _MOST_GPU_SHARES = 1 << 18, 1024
# The elements in a band of rows, whose width counts as no less and no more than these.
_BAND, _NARROW, _WIDE = 2048, 32, 256


def reduce(
    tracer: Tracer, fold: Fold, array: AnyArray, axes: Sequence[int], keepdims: bool = False
) -> Operand | None:
    """Goes through the array in the order of its memory, whichever axes are reduced."""
    shape, order = shape_of(tracer, array), order_of(tracer, array)
    if order is None or fold.element == F16:
        return None
    reduction = _Reduction(tracer, fold, shape, order, axes, keepdims)
    if reduction.can_end_early(array) and isinstance(fold, folds.Place):
        return None  # NumPy stops at the first that it finds.
    if fold.rereads(reduction.extents):
        array = virtual.cheap(tracer, array)
    virtual.credit(tracer, shape)
    if not reduction.shape:
        return reduction.to_number(array)
    if small_shape(reduction.extents) is not None:
        return reduction.by_element(array, loops=False)
    long = [axis for axis in order if small_shape([shape[axis]]) is None]
    if not long or long[-1] in axes:
        sizes = small_shape(reduction.shape)
        is_across = sizes and order[0] in axes and reduction.order == c_order(reduction.shape)
        if sizes and is_across:
            return reduction.side_by_side(array, sizes)
        # Vectors run along each fold, so whatever was fused after it would get none.
        result = reduction.by_element(array, loops=True)
        return result and virtual.real(tracer, result)
    # The innermost axis is kept. Vectors can run down its columns, if those stay in the cache.
    if likely_size(tracer, (*reduction.extents, shape[order[-1]])) <= _IN_THE_CACHE:
        fold.in_order = True
        return reduction.by_element(array, loops=True)
    if fold.element.kind == "c":
        return None
    return reduction.by_column(array) if tracer.settings.for_gpu else reduction.by_row(array)


class _Reduction:
    """`shape` and `order` are the result's, and `extents` those that each of its elements folds."""

    def __init__(
        self,
        tracer: Tracer,
        fold: Fold,
        shape: Shape,
        order: Order,
        axes: Sequence[int],
        keepdims: bool,
    ) -> None:
        self._tracer, self._fold, self._given = tracer, fold, (shape, order)
        self._kept = [axis for axis in range(len(shape)) if keepdims or axis not in axes]
        self._folded = tuple(axis for axis in order if axis in axes)
        self.shape = tuple(ONE if axis in axes else shape[axis] for axis in self._kept)
        self.order = in_order((self._kept.index(n) for n in order if n not in axes), self.shape)
        if isinstance(fold, folds.Place):
            # Places count in C order, and NumPy gives them in a C array.
            self._folded, self.order = tuple(sorted(self._folded)), c_order(self.shape)
        self.extents = tuple(shape[axis] for axis in self._folded)

    def _reader(self, array: AnyArray, index: Index) -> Reader:
        def read(counters: Index) -> Num:
            axes, rank = (*self._kept, *self._folded), rank_of(array)
            return virtual.at(self._tracer, array, nests.placed((*index, *counters), axes, rank))

        return read

    def can_end_early(self, array: AnyArray) -> bool:
        """Whether one element of a long mask in memory may decide the one result."""
        is_stored_mask = isinstance(array, Arr) and self._fold.element == element_of(array) == BOOL
        is_long = likely_size(self._tracer, self.extents) >= _LONG_MASK
        return is_stored_mask and is_long and not self.shape and not self._tracer.settings.for_gpu

    def to_number(self, array: AnyArray) -> Num:
        tracer = self._tracer
        virtual.consume(tracer, array)
        if is_flat(array) and not small_shape(self.extents):
            size, read = size_of(tracer, self.extents), functools.partial(virtual.at, tracer, array)
            if self.can_end_early(array):
                return folds.until_decided(self._fold, size, read)
            return self._fold.over((size,), [read])[0]
        return self._fold.over(self.extents, [self._reader(array, ())])[0]

    def by_element(self, array: AnyArray, *, loops: bool) -> AnyArray | None:
        """Each element of the result is a fold of its own, so the result can be lazy."""

        def formula(index: Index) -> Num:
            return self._fold.over(self.extents, [self._reader(array, index)])[0]

        return virtual.define(
            self._tracer, self.shape, formula, moved=[array], order=self.order, loops=loops
        )

    def side_by_side(self, array: AnyArray, sizes: Sequence[int]) -> AnyArray | None:
        """One pass carries all the elements of a small result, as for the columns of a table."""
        virtual.consume(self._tracer, array)
        readers = [self._reader(array, index) for index in every_index(sizes)]
        return creation.of_items(self._tracer, sizes, self._fold.over(self.extents, readers))

    def by_row(self, array: AnyArray) -> AnyArray | None:
        """Bands of rows are folded into states in memory, of which each share has its own."""
        tracer, fold, (shape, order) = self._tracer, self._fold, self._given
        op, axis = tracer.op, order[0]
        band = _BAND // min(max(likely_size(tracer, [shape[order[-1]]]), _NARROW), _WIDE)
        is_tall = likely_size(tracer, [shape[axis]]) >= _SHARES * _ROWS_IN_A_SHARE
        shares = _SHARES if axis in self._folded and is_tall and not fold.in_order else 1
        states = _States(tracer, fold, const(shares), self.shape, self.order)
        get, put = states.get, states.put

        def fold_share(share: Value) -> None:
            first, rows = nests.share(tracer, shape[axis], const(shares), share)
            part, inner = replaced(shape, axis, rows), self._folded[-1]

            def step(counters: Index, state: State) -> State:
                index = replaced(counters, axis, op("add", first, counters[axis]))
                position = position_of(tracer, tuple(index[n] for n in self._folded), self.extents)
                return fold.step(state, virtual.at(tracer, array, index), position)

            def fold_band(counters: Index) -> None:
                own = (share, *(ZERO if n in self._folded else counters[n] for n in self._kept))
                top = op("mul", counters[inner], band)
                ends = top, op("min", op("add", top, band), part[inner])

                def row(i: Value, state: State) -> State:
                    return step(replaced(counters, inner, i), state)

                put(own, nests.loop(tracer, *ends, get(own), row, regroup=False))

            nests.each(tracer, self.shape, self.order, lambda i: put((share, *i), fold.start()))
            bands = replaced(part, inner, nests.blocks(tracer, part[inner], const(band)))
            nests.each(tracer, bands, order, fold_band, serial=self._folded, regroup=False)

        def formula(index: Index) -> Num:
            parts = (get((const(share), *index)) for share in range(shares))
            return fold.finish(functools.reduce(fold.merge, parts))

        virtual.consume(tracer, array)
        if shares == 1:
            fold_share(ZERO)
        else:
            nests.repeat(tracer, ZERO, const(shares), fold_share, independent=True)
        return virtual.define(tracer, self.shape, formula, moved=states.arrays, order=self.order)

    def by_column(self, array: AnyArray) -> AnyArray | None:
        """Each of a GPU's threads folds a share of one column, so a warp reads along a row."""
        tracer, fold, op = self._tracer, self._fold, self._tracer.op
        rows, *inner = self.extents
        wanted = op("floordiv", _GPU_THREADS, size_of(tracer, self.shape))
        shares = op("min", op("floordiv", rows, _ROWS_IN_A_SHARE), wanted)
        shares = ONE if fold.in_order else op("max", op("min", shares, _MOST_GPU_SHARES), 1)
        states = _States(tracer, fold, shares, self.shape, self.order)

        def fold_share(place: Index) -> None:
            first, length = nests.share(tracer, rows, shares, place[0])
            read = self._reader(array, place[1:])

            def step(counters: Index, state: State) -> State:
                index = op("add", first, counters[0]), *counters[1:]
                return fold.step(state, read(index), position_of(tracer, index, self.extents))

            part = nests.fold(tracer, (length, *inner), fold.start(), step, regroup=False)
            states.put(place, part)

        def formula(index: Index) -> Num:
            def merge(share: Value, state: State) -> State:
                return fold.merge(state, states.get((share, *index)))

            first = states.get((ZERO, *index))
            return fold.finish(nests.loop(tracer, ONE, shares, first, merge, regroup=False))

        virtual.consume(tracer, array)
        nests.each(tracer, states.shape, states.order, fold_share)
        result = virtual.define(
            tracer, self.shape, formula, moved=states.arrays, order=self.order, loops=True
        )
        return result and virtual.real(tracer, result)


class _States:
    """A fold's state in memory, for each share of the rows and each element of the result."""

    def __init__(
        self, tracer: Tracer, fold: Fold, shares: Value, shape: Shape, order: Order
    ) -> None:
        self._tracer = tracer
        self.shape, self.order = (shares, *shape), (0, *(n + 1 for n in order))
        self.arrays = [
            memory.allocate(tracer, self.shape, x.scalar, self.order) for x in fold.start()
        ]

    def get(self, index: Index) -> State:
        return [virtual.at(self._tracer, array, index).value for array in self.arrays]

    def put(self, index: Index, values: State) -> None:
        for array, value in zip(self.arrays, values, strict=True):
            memory.store(self._tracer, array.value, index, [value])


def every(tracer: Tracer, array: AnyArray) -> Value | None:
    """`array.all()`."""
    result = reduce(tracer, folds.Product(tracer, BOOL), array, range(rank_of(array)))
    return result.value if isinstance(result, Num) else None
