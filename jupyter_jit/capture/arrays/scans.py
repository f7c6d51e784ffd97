"""Running totals and extremes, in NumPy's order and so with its very bits."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import memory, nests, reductions, shaping, virtual
from jupyter_jit.capture.arrays.arguments import FIRST_AXIS, axis_of, dtype_of
from jupyter_jit.capture.arrays.model import (
    ONE,
    ZERO,
    Index,
    Order,
    Shape,
    c_order,
    element_of,
    in_order,
    order_of,
    rank_of,
    replaced,
    shape_of,
    small_shape,
)
from jupyter_jit.capture.arrays.nests import State
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Known, Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Scalar, Value
from jupyter_jit.ir.types import F16

_TOTALS = {np.add: "add", np.multiply: "mul"}
# The kinds of element that each ufunc is accumulated in.
_KINDS: dict[np.ufunc, str] = {
    np.add: "iufc",
    np.multiply: "iuf",
    np.maximum: "biuf",
    np.minimum: "biuf",
}


def _combine(tracer: Tracer, ufunc: np.ufunc, a: Num, b: Num) -> Num:
    if ufunc not in _TOTALS:
        extreme = numbers.call(tracer, ufunc, [a, b])
        assert isinstance(extreme, Num)
        return extreme
    pairs = list(zip(a.parts, b.parts, strict=True))
    parts = tuple(tracer.op(_TOTALS[ufunc], *pair) for pair in pairs)
    for part, pair in zip(parts, pairs, strict=True):
        if part.scalar.is_float:
            tracer.warn_float(part, pair, "accumulate")
    return Num(a.cls, parts)


def _scan(tracer: Tracer, ufunc: np.ufunc, array: AnyArray, axis: int, dtype: Sym) -> Sym | None:
    own, shape, order = element_of(array), shape_of(tracer, array), order_of(tracer, array)
    element = dtype_of(dtype, reductions.widened(own) if ufunc in _TOTALS else own)
    if not element or element == F16 or element.kind not in _KINDS.get(ufunc, "") or order is None:
        return None
    if not np.can_cast(own.dtype, element.dtype):
        return None
    if not guesses.hope(tracer, tracer.op("lt", 0, shape[axis]), reasons.EMPTY):
        return None
    combine = partial(_combine, tracer, ufunc)

    def read(index: Index) -> Num:
        return casts.cast(tracer, virtual.at(tracer, array, index), element.dtype.type)

    @cache
    def running(index: Index) -> Num:
        if index[axis] == ZERO:
            return read(index)
        return combine(
            running(replaced(index, axis, tracer.op("sub", index[axis], 1))), read(index)
        )

    if small_shape(shape) and order == c_order(shape):
        return virtual.define(tracer, shape, running, moved=[array])
    virtual.consume(tracer, array)
    virtual.credit(tracer, shape)
    return _Sweep(tracer, read, combine, axis).into_memory(shape, element, order)


class _Sweep:
    """Goes through an array in the order of its memory."""

    def __init__(
        self,
        tracer: Tracer,
        read: Callable[[Index], Num],
        combine: Callable[[Num, Num], Num],
        axis: int,
    ) -> None:
        self._tracer, self._read, self._combine, self._axis = tracer, read, combine, axis

    def into_memory(self, shape: Shape, element: Scalar, order: Order) -> Arr:
        tracer, axis = self._tracer, self._axis
        self._result = memory.allocate(tracer, shape, element, order)
        slab = replaced(shape, axis, ONE)
        if order[-1:] == (axis,):
            nests.each(tracer, slab, order[:-1], partial(self._along_row, shape[axis]))
            return self._result
        nests.each(tracer, slab, in_order(order, slab), lambda i: self._put(i, self._read(i)))
        if axis in order:
            rest = replaced(shape, axis, tracer.op("sub", shape[axis], 1))
            nests.each(tracer, rest, order, self._after, serial=[axis], regroup=False)
        return self._result

    def _put(self, index: Index, number: Num) -> None:
        memory.store(self._tracer, self._result.value, index, number.parts)

    def _along_row(self, length: Value, start: Index) -> None:
        first = self._read(start)
        self._put(start, first)

        def step(i: Value, state: State) -> State:
            index = replaced(start, self._axis, i)
            total = self._combine(Num(first.cls, tuple(state)), self._read(index))
            self._put(index, total)
            return total.parts

        nests.loop(self._tracer, ONE, length, first.parts, step, independent=False, regroup=False)

    def _after(self, before: Index) -> None:
        index = replaced(before, self._axis, self._tracer.op("add", before[self._axis], 1))
        earlier = memory.load(self._tracer, self._result.value, before)
        self._put(index, self._combine(earlier, self._read(index)))


def _cumulative(ufunc: np.ufunc) -> Rule:
    def rule(tracer: Tracer, a: AnyArray, axis: Sym = NONE, dtype: Sym = NONE) -> Sym | None:
        array = shaping.in_line(tracer, a) if axis == NONE else a
        along = 0 if axis == NONE else axis_of(tracer, axis, rank_of(a))
        return _scan(tracer, ufunc, array, along, dtype) if array and along is not None else None

    return rule


def _accumulate(
    tracer: Tracer, ufunc: Known, array: AnyArray, /, axis: Sym = FIRST_AXIS, dtype: Sym = NONE
) -> Sym | None:
    along = axis_of(tracer, axis, rank_of(array))
    return None if along is None else _scan(tracer, ufunc.value, array, along, dtype)


_METHODS = {"cumsum": _cumulative(np.add), "cumprod": _cumulative(np.multiply)}
TABLE = Table(
    "Running totals",
    functions={getattr(np, name): rule for name, rule in _METHODS.items()},
    methods=_METHODS,
    ufunc_methods={"accumulate": _accumulate},
)
