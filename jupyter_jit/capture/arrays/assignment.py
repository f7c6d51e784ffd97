"""Changing arrays in place.

NumPy computes a right-hand side before it stores any of it. A fused loop may store as it goes only
if it reads nothing that it overwrites, and if it cannot exit, since Python would start it again.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import elementwise, lagging, memory, virtual
from jupyter_jit.capture.arrays.model import (
    ONE,
    ZERO,
    Index,
    Operand,
    Order,
    Shape,
    c_order,
    dims,
    element_of,
    every_index,
    in_order,
    likely_size,
    order_of,
    shape_of,
    small_shape,
)
from jupyter_jit.capture.arrays.virtual import Read
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import AnyArray, Arr, Lazy, Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import FALSE, I64, Block, Const, Effect, Scalar, Value, base_of

# In elements. Below this, a temporary array stays in the cache, and a loop swaps it in uncopied.
_BEYOND_THE_CACHE = 200_000


def assign(
    tracer: Tracer, target: AnyArray, source: Operand, label: str = "cast"
) -> AnyArray | None:
    """`target[...] = source`. Returns the target as it is afterwards."""
    target = virtual.changeable(tracer, target)
    if isinstance(target, Arr) and not (target.writable and _is_spread(tracer, target.value)):
        return None
    if isinstance(target, Arr) and isinstance(source, Arr):
        if _is_same(tracer, target.value, source.value):
            return target  # as `a[i] += x` ends
        if _may_tread(tracer, target.value, source.value):
            return None
    element, shape, order = element_of(target), shape_of(tracer, target), order_of(tracer, target)
    values = None if order is None else fitted(tracer, source, element, shape, order, label)
    if values is None or order is None:
        return None
    if not isinstance(target, Arr):
        return virtual.replace_everywhere(tracer, target, values)
    _overwrite(tracer, target.value, values, shape, order)
    tracer.had_effect()
    return target


def _is_spread(tracer: Tracer, array: Value) -> bool:
    """Whether no two elements share memory, as those of sliding windows do. May add a bet."""
    root = base_of(array)
    return root.array.layout in "CF" or guesses.bet(
        tracer, tracer.op("not", tracer.op("overlap", root)), reasons.OVERLAP
    )


def _may_tread(tracer: Tracer, target: Value, source: Value) -> bool:
    """Whether NumPy may read what it has just stored, as it does in `a[i] = a[:, j]`.

    It sets nothing aside for a target with one axis, which is safe only for equal strides.
    """
    if target.array.rank > 1 or _stride(tracer, target) == _stride(tracer, source):
        return False
    return not is_clear(tracer, target, Read(source, aligned=False))


def may_tread_through(tracer: Tracer, target: AnyArray, mask: Sym, source: Operand) -> bool:
    """The same for `target[mask] = source` with a mask of all axes, where it sets aside neither."""
    found = (_memory_behind(mask), isinstance(mask, Arr)), (_memory_behind(source), False)
    reads = (Read(array.value, aligned) for array, aligned in found if array)
    return isinstance(target, Arr) and not all(is_clear(tracer, target.value, r) for r in reads)


def _memory_behind(symbol: Sym) -> Arr | None:
    """Returns the array that exists, if NumPy would have that or a view of it."""
    while isinstance(symbol, Lazy) and not symbol.births:
        symbol = symbol.moved[0]
    return symbol if isinstance(symbol, Arr) else None


def _stride(tracer: Tracer, array: Value) -> Hashable:
    """Returns something that is equal only for arrays whose last axes have one stride."""
    view = array.made_by("view")
    if view and array.array.layout != "C":
        return guesses.meaning(tracer, view.operands[0]), view.attrs["axes"][-1], view.operands[-1]
    return array.array.element if array.array.layout == "C" else array


def fitted(
    tracer: Tracer,
    source: Operand,
    element: Scalar,
    shape: Shape,
    order: Order,
    label: str = "cast",
) -> AnyArray | None:
    """Returns the values that assigning gives to an array of this type and shape."""
    if isinstance(source, Num):
        if (parts := numbers.element(tracer, source, element)) is None:
            return None
        source = Num(element.dtype.type, parts)

    def cast(number: Num) -> Num | None:
        return elementwise.convert(tracer, number, element, label)

    return elementwise.combine(tracer, cast, source, onto=shape, order=order)


def apart(tracer: Tracer, target: Value, array: AnyArray) -> AnyArray:
    """Consumes an array for a loop that writes anywhere in the target. Returns it, or a copy."""
    may_exit = Effect.EXITS in virtual.effects_of(tracer, array)
    reads = (Read(read.array, aligned=False) for read in virtual.consume(tracer, array))
    if not may_exit and all(is_clear(tracer, target, read) for read in reads):
        return array
    return _set_aside(tracer, array, dims(tracer, array), c_order(dims(tracer, array)))


def _set_aside(tracer: Tracer, array: AnyArray, shape: Shape, order: Order) -> Arr:
    copy = memory.allocate(tracer, shape, element_of(array), order)
    virtual.write(tracer, copy.value, array, shape, order)
    return copy


def initialise(tracer: Tracer, target: AnyArray, source: AnyArray, order: Order) -> None:
    """Fills part of a new array that nothing else has seen, from one of its shape and type."""
    assert isinstance(target, Arr)
    shape = dims(tracer, target)
    virtual.consume(tracer, source)
    virtual.write(tracer, target.value, source, shape, in_order(order, shape))


def in_place(
    tracer: Tracer, function: np.ufunc, operands: Sequence[Operand], out: AnyArray
) -> AnyArray | None:
    """`function(*operands, out=out)`."""
    result = elementwise.ufunc(tracer, function, *operands, onto=shape_of(tracer, out))
    if not isinstance(result, AnyArray):
        return None
    if not np.can_cast(element_of(result).dtype, element_of(out).dtype, "same_kind"):
        return None
    return assign(tracer, out, result, function.__name__)


def _overwrite(tracer: Tracer, target: Value, values: AnyArray, shape: Shape, order: Order) -> None:
    if sizes := small_shape(shape):
        items = virtual.elements(tracer, values, sizes)
        for index, item in zip(every_index(sizes), items, strict=True):
            memory.store(tracer, target, index, item.parts)
        return
    may_exit = Effect.EXITS in virtual.effects_of(tracer, values)
    reads = virtual.consume(tracer, values)
    clashes = {read.array for read in reads if may_exit or not is_clear(tracer, target, read)}
    is_plain_best = tracer.settings.for_gpu or tracer.settings.complete
    suits_bands = likely_size(tracer, shape) >= _BEYOND_THE_CACHE and not is_plain_best
    if clashes and not may_exit and suits_bands:
        offsets = [_offset(tracer, target, r, order[0]) for r in reads if r.array in clashes]
        if len(known := [abs(n) for n in offsets if n is not None]) == len(offsets):
            lagging.overwrite(tracer, target, values, shape, order, max(known))
            return
    if may_exit or any(_breadth(tracer, array) >= len(order) for array in clashes):
        values = _set_aside(tracer, values, shape, order)
    else:
        # It is cheaper to set aside a row or a column than the whole result.
        for read in reads:
            if read.array in clashes:
                tracer.ledger.copies[read.array] = virtual.store(tracer, Arr(read.array)).value
    virtual.write(tracer, target, values, shape, order)
    tracer.ledger.copies.clear()


def _breadth(tracer: Tracer, array: Value) -> int:
    return sum(extent != ONE for extent in tracer.dims(array))


def _is_same(tracer: Tracer, a: Value, b: Value) -> bool:
    return guesses.meaning(tracer, a) == guesses.meaning(tracer, b)


def is_clear(tracer: Tracer, target: Value, read: Read) -> bool:
    """Whether a loop that writes the target leaves alone what it has yet to read. May add a bet."""
    if read.aligned and _is_same(tracer, target, read.array):
        return True
    roots = base_of(target), base_of(read.array)
    older, newer = sorted(roots, key=lambda root: (root.op is not None, root.serial))
    if newer is not older and newer.made_by("alloc"):
        return True
    if _is_same(tracer, base_of(target, ["view"]), base_of(read.array, ["view"])):
        return guesses.bet(tracer, _are_disjoint(tracer, target, read.array), reasons.OVERLAP)
    examples = [guesses.guess(tracer, root) for root in roots]
    if all(type(each) is np.ndarray for each in examples) and np.may_share_memory(*examples):
        return False
    overlaps = tracer.op("overlap", target, read.array)
    return guesses.bet(tracer, tracer.op("not", overlaps), reasons.OVERLAP)


def _in_root(tracer: Tracer, array: Value, index: Index) -> Index:
    while view := array.made_by("view"):
        array, *geometry = view.operands
        outer, steps = geometry[: array.array.rank], geometry[array.array.rank + 1 :: 2]
        for axis, i, step in zip(view.attrs["axes"], index, steps, strict=True):
            if axis is not None:
                outer[axis] = tracer.op("add", outer[axis], tracer.op("mul", i, step))
        index = tuple(outer)
    return index


def _offset(tracer: Tracer, target: Value, read: Read, axis: int) -> int | None:
    """Returns how many rows ahead of the one that is written the read is, if that is fixed."""
    views, rank = (target, read.array), target.array.rank
    if not read.aligned or not _is_same(tracer, *(base_of(view, ["view"]) for view in views)):
        return None
    # At any index, the two must be as far apart on the root's axis that runs along this one.
    index = tuple(Value(I64) for _ in range(rank))
    with tracer.inside(Block()):
        corner = _in_root(tracer, target, (ZERO,) * rank)
        written, found = (_in_root(tracer, view, index) for view in views)
        for start, at, source in zip(corner, written, found, strict=True):
            runs_along = (
                guesses.difference(tracer, at, tracer.op("add", start, index[axis])) == ZERO
            )
            if runs_along and isinstance(ahead := guesses.difference(tracer, source, at), Const):
                return int(ahead.value)
    return None


def _are_disjoint(tracer: Tracer, a: Value, b: Value) -> Value:
    """Whether two views of one array keep apart along some axis, or one of them is empty."""
    op, boxes = tracer.op, []
    disjoint: Value = FALSE
    for view in (a, b):
        shape = tracer.dims(view)
        first = _in_root(tracer, view, (ZERO,) * len(shape))
        last = _in_root(tracer, view, tuple(op("sub", extent, 1) for extent in shape))
        boxes.append(
            [(op("min", *ends), op("max", *ends)) for ends in zip(first, last, strict=True)]
        )
        for extent in shape:
            disjoint = op("or", disjoint, op("eq", extent, 0))
    for (a_low, a_high), (b_low, b_high) in zip(*boxes, strict=True):
        disjoint = op("or", disjoint, op("or", op("lt", a_high, b_low), op("lt", b_high, a_low)))
    return disjoint
