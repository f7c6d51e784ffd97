"""Joining arrays, and splitting one."""

from collections.abc import Callable, Sequence

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import assembling, creation, elementwise, rearranging, shaping
from jupyter_jit.capture.arrays.arguments import FIRST_AXIS, axis_of, whole_number
from jupyter_jit.capture.arrays.model import Operand, rank_of, shape_of
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Lst, Sym, Tup, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Scalar
from jupyter_jit.ir.types import scalar_of

Adapter = Callable[[Tracer, Sym], AnyArray | None]


def _vector(tracer: Tracer, symbol: Sym) -> AnyArray | None:
    """`np.atleast_1d`."""
    return creation.as_array(tracer, Tup((symbol,)) if isinstance(symbol, Num) else symbol)


def _matrix(axes: Sequence[int | None]) -> Adapter:
    """Returns what makes a number or a vector into a matrix with these axes."""

    def adapt(tracer: Tracer, symbol: Sym) -> AnyArray | None:
        array = _vector(tracer, symbol)
        return shaping.permuted(tracer, array, axes) if array and rank_of(array) == 1 else array

    return adapt


def _line(tracer: Tracer, symbol: Sym) -> AnyArray | None:
    array = _vector(tracer, symbol)
    return array and shaping.in_line(tracer, array)


def _each(tracer: Tracer, sequence: Sym, adapt: Adapter) -> list[AnyArray]:
    """Returns the arrays in a sequence, or none if it has anything else."""
    items = sequence.items if isinstance(sequence, Tup | Lst) else ()
    arrays = [array for item in items if (array := adapt(tracer, item))]
    return arrays if len(arrays) == len(items) else []


def _element(arrays: Sequence[AnyArray]) -> Scalar:
    element = scalar_of(elementwise.result_type(*arrays))
    assert element
    return element


def _join(tracer: Tracer, arrays: Sequence[AnyArray], axis: Sym) -> AnyArray | None:
    if not arrays or (along := axis_of(tracer, axis, rank_of(arrays[0]))) is None:
        return None
    return assembling.joined(tracer, arrays, along, _element(arrays))


def _concatenate(tracer: Tracer, arrays: Sym, /, axis: Sym = FIRST_AXIS) -> AnyArray | None:
    if axis == NONE:
        return _join(tracer, _each(tracer, arrays, _line), FIRST_AXIS)
    return _join(tracer, _each(tracer, arrays, creation.as_array), axis)


def _stack(tracer: Tracer, arrays: Sym, axis: Sym = FIRST_AXIS) -> AnyArray | None:
    given = _each(tracer, arrays, creation.as_array)
    if not given or (along := axis_of(tracer, axis, rank_of(given[0]) + 1)) is None:
        return None
    return assembling.stacked(tracer, given, along, _element(given))


def _hstack(tracer: Tracer, tup: Sym) -> AnyArray | None:
    arrays = _each(tracer, tup, _vector)
    return _join(tracer, arrays, integer(int(rank_of(arrays[0]) > 1))) if arrays else None


def _vstack(tracer: Tracer, tup: Sym) -> AnyArray | None:
    return _join(tracer, _each(tracer, tup, _matrix([None, 0])), FIRST_AXIS)


def _column_stack(tracer: Tracer, tup: Sym) -> AnyArray | None:
    return _join(tracer, _each(tracer, tup, _matrix([0, None])), integer(1))


def _append(tracer: Tracer, arr: Operand, values: Operand, axis: Sym = NONE) -> AnyArray | None:
    return _concatenate(tracer, Tup((arr, values)), axis)


def _split(
    tracer: Tracer, ary: AnyArray, indices_or_sections: Sym, axis: Sym = FIRST_AXIS
) -> Sym | None:
    count, along = whole_number(tracer, indices_or_sections), axis_of(tracer, axis, rank_of(ary))
    if along is None or count is None or not 0 < count <= guesses.SHORT:
        return None
    op, extent = tracer.op, shape_of(tracer, ary)[along]
    if not guesses.bet(tracer, op("eq", op("mod", extent, count), 0), reasons.SHAPES_DIFFER):
        return None
    length = op("floordiv", extent, count)
    starts = (op("mul", length, number) for number in range(count))
    return Lst(tuple(rearranging.part(tracer, ary, along, start, length) for start in starts))


TABLE = Table(
    "Joining and splitting",
    functions={
        np.concatenate: _concatenate,
        np.stack: _stack,
        np.hstack: _hstack,
        np.vstack: _vstack,
        np.column_stack: _column_stack,
        np.append: _append,
        np.split: _split,
        np.atleast_1d: lambda tracer, a, /: _vector(tracer, a),
        np.atleast_2d: lambda tracer, a, /: _matrix([None, 0])(tracer, a),
    },
)
