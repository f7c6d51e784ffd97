"""Arrays whose elements follow from their index, and so need no memory until they are kept."""

from collections.abc import Sequence

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import memory, nests, shaping, virtual
from jupyter_jit.capture.arrays.arguments import NO, YES, dtype_of, extents_of, index_of, is_index
from jupyter_jit.capture.arrays.model import (
    MOST_AXES,
    ONE,
    ZERO,
    Index,
    Shape,
    c_order,
    element_of,
    order_of,
    rank_of,
    replaced,
    shape_of,
    small_shape,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Sym, Tup, integer, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, I64, Scalar, Value

_NOUGHT, _UNIT, _FIFTY = integer(0), integer(1), integer(50)
_XY, _IJ = known("xy"), known("ij")
# Integers up to this, and their differences, are exact as floats.
_EXACT = 2**51
# Where NumPy's `arange` was built to fuse its multiply and add, ours would round differently.
_ARANGE_IS_PLAIN = np.arange(0.1, 30, 0.3).tolist() == [0.1 + i * (0.4 - 0.1) for i in range(100)]


def _moderate(tracer: Tracer, symbols: Sequence[Sym]) -> list[Num] | None:
    """Returns ints and doubles, having checked that no arithmetic on them is delicate."""
    given = [x for x in symbols if isinstance(x, Num) and x.type in (I64, F64)]
    if len(given) < len(symbols):
        return None
    op = tracer.op
    holds = (
        op("within", x.value, -_EXACT, _EXACT)
        if x.type == I64
        else op("lt", op("abs", x.value), 1e150)
        for x in given
    )
    return given if guesses.bet(tracer, tracer.all(*holds), reasons.ODD_RANGE) else None


def _arange(
    tracer: Tracer, first: Sym, /, stop: Sym = NONE, step: Sym = _UNIT, dtype: Sym = NONE
) -> AnyArray | None:
    given = _moderate(tracer, (_NOUGHT, first, step) if stop == NONE else (first, stop, step))
    if given is None:
        return None
    natural = I64 if all(x.type == I64 for x in given) else F64
    element = dtype_of(dtype, natural)
    values = [tracer.cast(x.value, natural) for x in given]
    if element not in (natural, F64) or (natural == F64 and not _ARANGE_IS_PLAIN):
        return None
    return (
        _whole_range(tracer, element, *values) if natural == I64 else _real_range(tracer, *values)
    )


def _whole_range(
    tracer: Tracer, element: Scalar, start: Value, stop: Value, step: Value
) -> AnyArray | None:
    op = tracer.op
    if not guesses.bet(tracer, op("ne", step, 0), reasons.BAD_RANGE):
        return None
    span = op("sub", stop, start)
    length = span if step == ONE else op("neg", op("floordiv", op("neg", span), step))

    def formula(index: Index) -> Num:
        value = op("add", start, op("mul", step, *index))
        return Num(element.dtype.type, (tracer.cast(value, element),))

    return virtual.define(tracer, (guesses.fixed(tracer, op("max", length, 0)),), formula)


def _real_range(tracer: Tracer, start: Value, stop: Value, step: Value) -> AnyArray | None:
    op, span = tracer.op, tracer.op("sub", stop, start)
    steps = op("div", span, step)
    is_plain = tracer.all(
        op("lt", op("abs", steps), _EXACT), op("or", op("ne", steps, 0.0), op("eq", span, 0.0))
    )
    if not guesses.bet(tracer, is_plain, reasons.ODD_RANGE):
        return None
    # NumPy stores two elements, and goes on by their difference.
    second = op("add", start, step)
    stride = op("sub", second, start)

    def formula(index: Index) -> Num:
        (i,) = index
        later = op("add", start, op("mul", tracer.cast(i, F64), stride))
        value = op("select", op("eq", i, 0), start, op("select", op("eq", i, 1), second, later))
        return Num(np.float64, (value,))

    return virtual.define(tracer, (op("max", tracer.cast(op("ceil", steps), I64), 0),), formula)


def _linspace(
    tracer: Tracer, start: Sym, stop: Sym, num: Sym = _FIFTY, endpoint: Sym = YES
) -> AnyArray | None:
    ends = _moderate(tracer, (start, stop))
    shape = extents_of(tracer, num) if is_index(num) else None
    if ends is None or shape is None or endpoint not in (YES, NO):
        return None
    op, (low, high) = tracer.op, (tracer.cast(end.value, F64) for end in ends)
    gaps, span = op("sub", *shape, int(endpoint == YES)), op("sub", high, low)
    step = op("div", span, tracer.cast(gaps, F64))
    is_plain = tracer.all(
        op("within", gaps, 1, _EXACT), op("or", op("ne", step, 0.0), op("eq", span, 0.0))
    )
    if not guesses.bet(tracer, is_plain, reasons.ODD_RANGE):
        return None

    def formula(index: Index) -> Num:
        value = op("add", op("mul", tracer.cast(index[0], F64), step), low)
        return Num(np.float64, (op("select", op("eq", *index, gaps), high, value),))

    return virtual.define(tracer, shape, formula)


def _meshgrid(tracer: Tracer, *xi: AnyArray, sparse: Sym = NO, indexing: Sym = _XY) -> Sym | None:
    if not 0 < len(xi) <= MOST_AXES or sparse not in (YES, NO) or indexing not in (_XY, _IJ):
        return None
    lines = [virtual.cheap(tracer, line) for x in xi if (line := shaping.in_line(tracer, x))]
    axes = list(range(len(xi)))
    axes[:2] = axes[1::-1] if indexing == _XY else axes[:2]
    if len(lines) < len(xi):
        return None
    whole = tuple(shape_of(tracer, lines[axis])[0] for axis in axes)

    def grid(line: AnyArray, axis: int) -> AnyArray | None:
        shape = replaced((ONE,) * len(whole), axis, whole[axis]) if sparse == YES else whole
        return virtual.define(
            tracer, shape, lambda index: virtual.at(tracer, line, (index[axis],)), moved=[line]
        )

    grids = tuple(filter(None, map(grid, lines, axes)))
    return Tup(grids) if len(grids) == len(xi) else None


def _offset(tracer: Tracer, k: Sym) -> Value | None:
    return index_of(tracer, k) if is_index(k) else None


def _one_diagonal(
    tracer: Tracer, shape: Shape, offset: Value, source: AnyArray | Num
) -> AnyArray | None:
    """Returns a matrix of zeros, but for a vector or a number along one diagonal."""
    op, element = tracer.op, source.type if isinstance(source, Num) else element_of(source)
    zero, moved = Num.of(element.dtype.type(0)), [] if isinstance(source, Num) else [source]

    def entry(row: Value) -> Num:
        return source if isinstance(source, Num) else virtual.at(tracer, source, (row,))

    def formula(index: Index) -> Num:
        row, column = index
        return virtual.choose(tracer, op("eq", op("sub", column, row), offset), entry(row), zero)

    def put(row: Value) -> None:
        memory.store(tracer, result.value, (row, op("add", row, offset)), entry(row).parts)

    if small_shape(shape) or not tracer.ledger.claim_if_stored(tracer.frame):
        return virtual.define(tracer, shape, formula, moved=moved)
    # Zeroed memory costs nothing until it is touched.
    result = memory.allocate(tracer, shape, element, zeroed=True)
    offset = op("max", op("min", offset, shape[1]), op("neg", shape[0]))
    rows = op("max", op("neg", offset), 0), op("min", shape[0], op("sub", shape[1], offset))
    nests.repeat(tracer, *rows, put, independent=True)
    return result


def _eye(
    tracer: Tracer,
    N: Sym,  # noqa: N803
    M: Sym = NONE,  # noqa: N803
    k: Sym = _NOUGHT,
    dtype: Sym = NONE,
) -> AnyArray | None:
    shape = extents_of(tracer, Tup((N, N if M == NONE else M)))
    element, offset = dtype_of(dtype, F64), _offset(tracer, k)
    if shape is None or element is None or offset is None:
        return None
    if not guesses.bet(tracer, tracer.op("le", 0, tracer.op("min", *shape)), reasons.BAD_SHAPE):
        return None
    return _one_diagonal(tracer, shape, offset, Num.of(element.dtype.type(1)))


def on_the_diagonal(tracer: Tracer, vector: AnyArray) -> AnyArray | None:
    """`np.diag(vector)`."""
    return _one_diagonal(tracer, shape_of(tracer, vector) * 2, ZERO, virtual.cheap(tracer, vector))


def _triangle(*, upper: bool) -> Rule:
    def rule(tracer: Tracer, m: AnyArray, k: Sym = _NOUGHT) -> AnyArray | None:
        shape, offset = shape_of(tracer, m), _offset(tracer, k)
        if offset is None or rank_of(m) < 2 or order_of(tracer, m) != c_order(shape):
            return None
        zero = Num.of(element_of(m).dtype.type(0))

        def formula(index: Index) -> Num:
            distance = tracer.op("sub", index[-1], index[-2])
            is_kept = tracer.op("le", *((offset, distance) if upper else (distance, offset)))
            return virtual.choose(tracer, is_kept, virtual.at(tracer, m, index), zero)

        return virtual.define(tracer, shape, formula, same=[m])

    return rule


TABLE = Table(
    "Ranges, grids and triangles",
    functions={
        np.arange: _arange,
        np.linspace: _linspace,
        np.meshgrid: _meshgrid,
        np.eye: _eye,
        np.identity: lambda tracer, n, dtype=NONE: _eye(tracer, n, dtype=dtype),
        np.triu: _triangle(upper=True),
        np.tril: _triangle(upper=False),
    },
)
