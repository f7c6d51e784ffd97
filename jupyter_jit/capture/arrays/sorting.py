"""Sorting a few numbers by a network of comparisons, which has no branch and so runs in vectors."""

from collections.abc import Iterator, Sequence

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import assignment, creation, elementwise, folds, shaping, virtual
from jupyter_jit.capture.arrays.arguments import axis_of
from jupyter_jit.capture.arrays.model import FEW, dims, element_of, rank_of, shape_of, small_shape
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Lst, Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, Value, const
from jupyter_jit.ir.types import F16

_LAST_AXIS = integer(-1)


def few_items(tracer: Tracer, array: AnyArray) -> list[Num] | None:
    """Returns the elements of a short vector, having checked that it is as long as it was."""
    length, *others = dims(tracer, array)
    count = guesses.guess(tracer, length)
    if others or not 0 < (count or 0) <= FEW:
        return None
    if not guesses.bet(tracer, tracer.op("eq", length, count), reasons.OTHER_EXTENT):
        return None
    virtual.credit(tracer, (const(count),))
    return virtual.elements(tracer, array, (count,))


def _merge_exchange(count: int) -> Iterator[tuple[int, int]]:
    """Yields the pairs that Batcher's network compares."""
    top = 1 << (count - 1).bit_length() >> 1
    for bit in (top >> shift for shift in range(top.bit_length())):
        span, distance, half = top, bit, 0
        while distance:
            yield from ((i, i + distance) for i in range(count - distance) if i & bit == half)
            span, distance, half = span >> 1, span - bit, bit


def _neighbours(count: int) -> Iterator[tuple[int, int]]:
    """Yields the pairs of a longer network, in which equal numbers never pass each other."""
    return ((i, i + 1) for sweep in range(count) for i in range(sweep % 2, count - 1, 2))


def _through(tracer: Tracer, items: Sequence[Num], pairs: Iterator[tuple[int, int]]) -> list[Num]:
    op, values = tracer.op, [item.value for item in items]
    for i, j in pairs:
        a, b = values[i], values[j]
        if a.scalar.is_integer:
            values[i], values[j] = op("min", a, b), op("max", a, b)
        else:
            swaps = op("lt", b, a)
            values[i], values[j] = op("select", swaps, b, a), op("select", swaps, a, b)
    return [Num(items[0].cls, (value,)) for value in values]


def _are_ordered(tracer: Tracer, items: Sequence[Num]) -> bool:
    """Whether these are real numbers of one class, and, as is checked, none is a NaN."""
    element = items[0].type
    if len({item.cls for item in items}) > 1 or element.kind == "c" or element == F16:
        return False
    numbers = (tracer.op("eq", item.value, item.value) for item in items)
    return guesses.bet(tracer, tracer.all(*numbers), reasons.UNORDERED)


def _ties_are_alike(tracer: Tracer, items: Sequence[Num]) -> bool:
    """Whether nothing can tell two equal numbers apart, as is checked."""

    def is_plain(x: Value) -> Value:
        op = tracer.op
        return op("or", op("ne", x, 0.0), op("lt", 0.0, op("copysign", 1.0, x)))

    plain = (is_plain(item.value) for item in items if item.type.is_float)
    return guesses.bet(tracer, tracer.all(*plain), reasons.NEGATIVE_ZERO)


def in_rising_order(tracer: Tracer, items: Sequence[Num]) -> list[Num] | None:
    """`sorted(items)`."""
    if len(items) > FEW or not _are_ordered(tracer, items):
        return None
    network = _merge_exchange if len(items) > 3 and _ties_are_alike(tracer, items) else _neighbours
    return _through(tracer, items, network(len(items)))


def _sort(tracer: Tracer, a: AnyArray, axis: Sym = _LAST_AXIS) -> AnyArray | None:
    items = few_items(tracer, a) if axis_of(tracer, axis, rank_of(a)) == 0 else None
    # NumPy's order for the two zeros depends on the machine.
    if not items or not _are_ordered(tracer, items) or not _ties_are_alike(tracer, items):
        return None
    count = len(items)
    return creation.of_items(tracer, (count,), _through(tracer, items, _merge_exchange(count)))


def _sort_in_place(tracer: Tracer, a: AnyArray, /) -> Sym | None:
    ordered = _sort(tracer, a)
    return ordered and assignment.assign(tracer, a, ordered) and NONE


def _median(tracer: Tracer, a: AnyArray) -> Sym | None:
    is_short = rank_of(a) == 1 or small_shape(shape_of(tracer, a), FEW)
    line = shaping.in_line(tracer, a) if is_short else None
    items = line and few_items(tracer, line)
    if not items or not _are_ordered(tracer, items):
        return None
    count, element = len(items), element_of(a)
    middle = _through(tracer, items, _merge_exchange(count))[(count - 1) // 2 : count // 2 + 1]
    fold = folds.PlainSum(tracer, element if element.is_float else F64)
    state = fold.start()
    for item in middle:
        state = fold.step(state, item, const(0))
    return elementwise.ufunc(tracer, np.divide, fold.finish(state), integer(len(middle)))


def _tolist(tracer: Tracer, a: AnyArray, /) -> Sym | None:
    items = [numbers.method(tracer, x, "item", ()) for x in few_items(tracer, a) or ()]
    return Lst(tuple(filter(None, items))) if items else None


def _item(tracer: Tracer, a: AnyArray, /) -> Sym | None:
    sizes = (1,) * rank_of(a)
    if small_shape(shape_of(tracer, a)) != sizes:
        return None
    return numbers.method(tracer, virtual.elements(tracer, a, sizes)[0], "item", ())


TABLE = Table(
    "Sorting and listing, up to 32 elements",
    functions={np.sort: _sort, np.median: _median},
    methods={"sort": _sort_in_place, "tolist": _tolist, "item": _item},
)
