"""Operations that move elements, or set some of them."""

import numpy as np

from jupyter_jit.capture import guesses, numbers
from jupyter_jit.capture.arrays import assignment, indexing, memory, nests, virtual
from jupyter_jit.capture.arrays.arguments import axis_of, index_of, is_index, listed
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.arrays.model import (
    ZERO,
    Index,
    dims,
    element_of,
    order_of,
    rank_of,
    replaced,
    shape_of,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Const, Value

# A loop runs at full speed but for so many elements at the end of each row, which wrap around.
_NEAR = 4


def part(tracer: Tracer, array: AnyArray, axis: int, start: Value, length: Value) -> AnyArray:
    """Returns a stretch along one axis, which is within bounds."""
    sizes = dims(tracer, array)
    axes = [Axis(n, size, whole=True) for n, size in enumerate(sizes)]
    axes[axis] = Axis(axis, length)
    starts = [start if n == axis else ZERO for n in range(len(sizes))]
    return indexing.view(tracer, virtual.cheap(tracer, array), starts, axes)


def _roll(tracer: Tracer, a: AnyArray, shift: Sym, axis: Sym = NONE) -> AnyArray | None:
    if axis == NONE and rank_of(a) == 1:
        axis = integer(0)
    shifts, axes = listed(shift), [axis_of(tracer, each, rank_of(a)) for each in listed(axis)]
    if not axes or len(shifts) != len(axes) or not all(map(is_index, shifts)):
        return None
    rolled: AnyArray | None = a
    for distance, along in zip(shifts, axes, strict=True):
        if rolled is None or along is None:
            return None
        rolled = _rolled(tracer, rolled, guesses.pinned(tracer, index_of(tracer, distance)), along)
    return rolled


def _rolled(tracer: Tracer, array: AnyArray, shift: Value, axis: int) -> AnyArray | None:
    shape, order, op = shape_of(tracer, array), order_of(tracer, array), tracer.op
    if order is None:
        return None
    extent, is_near = shape[axis], isinstance(shift, Const) and abs(shift.value) <= _NEAR
    shift = shift if is_near else op("mod", shift, extent)
    if is_near or order[-1:] != (axis,) or isinstance(extent, Const):

        def formula(index: Index) -> Num:
            source = op("mod", op("add", index[axis], op("neg", shift)), extent)
            return virtual.at(tracer, array, replaced(index, axis, source))

        return virtual.define(tracer, shape, formula, moved=[array], order=order)

    result, rest = (
        memory.allocate(tracer, shape, element_of(array), order),
        op("sub", extent, shift),
    )
    for to, start, length in (shift, ZERO, rest), (ZERO, rest, shift):
        target = part(tracer, result, axis, to, length)
        assignment.initialise(tracer, target, part(tracer, array, axis, start, length), order)
    return result


def _fill_diagonal(tracer: Tracer, a: Sym, val: Sym) -> Sym | None:
    if not isinstance(a, AnyArray) or rank_of(a) != 2 or not isinstance(val, Num):
        return None
    array, element = virtual.changeable(tracer, a), element_of(a)
    # NumPy makes an array of the value, so it casts where an element store would raise.
    is_safe = val.constant in (0, 1) or np.can_cast(val.type.dtype, element.dtype)
    parts = numbers.element(tracer, val, element) if is_safe else None
    if parts is None or (isinstance(array, Arr) and not array.writable):
        return None
    shape, number = shape_of(tracer, array), Num(element.dtype.type, parts)
    if isinstance(array, Arr):
        line = (tracer.op("min", *shape),)
        nests.each(tracer, line, (0,), lambda i: memory.store(tracer, array.value, i * 2, parts))
        tracer.had_effect()
        return NONE

    def formula(index: Index) -> Num:
        on_diagonal = tracer.op("eq", *index)
        return virtual.choose(tracer, on_diagonal, number, virtual.at(tracer, array, index))

    changed = virtual.define(tracer, shape, formula, same=[array], order=order_of(tracer, array))
    return changed and virtual.replace_everywhere(tracer, array, changed) and NONE


def _fill(tracer: Tracer, a: AnyArray, value: Sym, /) -> Sym | None:
    return (assignment.assign(tracer, a, value) and NONE) if isinstance(value, Num) else None


def _copyto(tracer: Tracer, dst: Sym, src: AnyArray) -> Sym | None:
    if not isinstance(dst, AnyArray) or not np.can_cast(
        element_of(src).dtype, element_of(dst).dtype
    ):
        return None
    return assignment.assign(tracer, dst, src) and NONE


TABLE = Table(
    "Moving and setting elements",
    functions={np.roll: _roll, np.copyto: _copyto, np.fill_diagonal: _fill_diagonal},
    methods={"fill": _fill},
)
