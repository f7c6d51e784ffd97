"""Looking up one number in a table. The probes are NumPy's, so an unsorted table answers alike."""

from collections.abc import Callable

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import elementwise, nests, virtual
from jupyter_jit.capture.arrays.model import ONE, ZERO, element_of, rank_of, shape_of, small_shape
from jupyter_jit.capture.arrays.nests import State
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.symbols import AnyArray, Sym, integer, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, Const, Value, const
from jupyter_jit.ir.types import scalar_of

_LEFT, _RIGHT = known("left"), known("right")
# `np.interp` tries the first few intervals one by one, and then whether it is among the next few.
_TRIED, _NEARBY = 3, 9


def _is_as_assumed() -> bool:
    """Whether this NumPy halves a table as we do, and does not fuse a multiply and an add."""
    table, keys = [n * 37 % 23 for n in range(23)], range(23)

    def place(key: int, low: int = 0, high: int = len(table)) -> int:
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if table[middle] < key else (low, middle)
        return low

    halves = all(np.searchsorted(table, key) == place(key) for key in keys)
    return halves and all(np.interp(x, [0, 30], [0.1, 9.1]) == 9 / 30 * x + 0.1 for x in keys)


_AS_ASSUMED = _is_as_assumed()


def _bisect(tracer: Tracer, low: Value, high: Value, is_before: Callable[[Value], Value]) -> Value:
    """Returns the first index from `low` that is not before the key, or else `high`."""
    op = tracer.op

    def written_out(low: int, high: int) -> Value:
        if low >= high:
            return const(low)
        middle = (low + high) // 2
        later, earlier = written_out(middle + 1, high), written_out(low, middle)
        return op("select", is_before(const(middle)), later, earlier)

    def halve(_: Value, state: State) -> State:
        first, end = state
        middle = op("shr", op("add", first, end), 1)
        goes_up = op("and", op("lt", first, end), is_before(op("min", middle, op("sub", high, 1))))
        return [
            op("select", goes_up, op("add", middle, 1), first),
            op("select", goes_up, end, middle),
        ]

    if isinstance(low, Const) and isinstance(high, Const) and small_shape([high]):
        with nests.computing(tracer):
            return written_out(int(low.value), int(high.value))
    rounds = numbers.method(tracer, integer(op("sub", high, low)), "bit_length", ())
    assert rounds
    flags = {"independent": False, "regroup": False}
    return nests.loop(tracer, ZERO, rounds.value, [low, high], halve, **flags)[0]


def _searchsorted(tracer: Tracer, a: AnyArray, v: Sym, side: Sym = _LEFT) -> Sym | None:
    if not _AS_ASSUMED or not isinstance(v, Num) or rank_of(a) != 1 or side not in (_LEFT, _RIGHT):
        return None
    element = scalar_of(np.promote_types(element_of(a).dtype, v.type.dtype))
    if not element or element.kind not in "iuf" or element.bits == 16:
        return None
    op, table = tracer.op, virtual.cheap(tracer, a)
    key = casts.cast(tracer, v, element.dtype.type).value

    def less(x: Value, y: Value) -> Value:
        """NaNs come last."""
        return op("or", op("lt", x, y), op("and", op("ne", y, y), op("eq", x, x)))

    def is_before(i: Value) -> Value:
        x = casts.cast(tracer, virtual.at(tracer, table, (i,)), element.dtype.type).value
        return less(x, key) if side == _LEFT else op("not", less(key, x))

    virtual.credit(tracer, ())
    return Num(np.int64, (_bisect(tracer, ZERO, shape_of(tracer, table)[0], is_before),))


def _interp(tracer: Tracer, x: Sym, xp: AnyArray, fp: AnyArray) -> Sym | None:
    are_real = all(rank_of(a) == 1 and element_of(a).kind in "iuf" for a in (xp, fp))
    if not _AS_ASSUMED or not isinstance(x, Num) or x.type.kind not in "iuf" or not are_real:
        return None
    op, key = tracer.op, tracer.cast(x.value, F64)
    count = elementwise.match(tracer, shape_of(tracer, xp)[0], shape_of(tracer, fp)[0])
    if count is None or not guesses.bet(tracer, op("lt", ONE, count), reasons.EMPTY):
        return None
    last, tables = op("sub", count, 1), [virtual.cheap(tracer, a) for a in (xp, fp)]

    def read(table: int, i: Value) -> Value:
        with nests.computing(tracer):
            return tracer.cast(virtual.at(tracer, tables[table], (op("min", i, last),)).value, F64)

    def is_below(i: int) -> Value:
        return op("and", op("lt", i, count), op("lt", key, read(0, const(i))))

    end = op("select", op("and", op("lt", _NEARBY + 1, count), is_below(_NEARBY)), _NEARBY, count)
    after = _bisect(tracer, op("min", _TRIED, end), end, lambda i: op("le", read(0, i), key))
    for i in range(_TRIED, 0, -1):
        after = op("select", is_below(i), i, after)
    before = op("sub", after, 1)
    (x0, x1), (y0, y1) = ((read(table, before), read(table, after)) for table in (0, 1))
    y = op(
        "add", op("mul", op("div", op("sub", y1, y0), op("sub", x1, x0)), op("sub", key, x0)), y0
    )
    y = op("select", op("or", op("eq", before, last), op("eq", x0, key)), y0, y)
    y = op("select", is_below(0), read(1, ZERO), y)
    y = op("select", op("lt", read(0, last), key), read(1, last), y)
    seen = key, y, x0, x1, *(read(0, const(i)) for i in range(_TRIED))
    are_numbers = tracer.all(*(op("eq", each, each) for each in seen))
    virtual.credit(tracer, ())
    return Num(np.float64, (y,)) if guesses.bet(tracer, are_numbers, reasons.UNORDERED) else None


TABLE = Table(
    "Looking up one number",
    functions={np.searchsorted: _searchsorted, np.interp: _interp},
    methods={"searchsorted": _searchsorted},
)
