"""Advanced indexing: gathering and scattering through arrays of integers, and through masks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import (
    arithmetic,
    assignment,
    creation,
    elementwise,
    folds,
    indexing,
    masks,
    memory,
    nests,
    reducing,
    shaping,
    virtual,
)
from jupyter_jit.capture.arrays.arguments import axis_of, index_of, is_index
from jupyter_jit.capture.arrays.indexing import ELLIPSIS, WHOLE
from jupyter_jit.capture.arrays.model import (
    MOST_AXES,
    Index,
    Operand,
    Order,
    Shape,
    c_order,
    dims,
    element_of,
    in_order,
    is_flat,
    order_of,
    rank_of,
    shape_of,
    size_of,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Known, Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, F64, I64, Value
from jupyter_jit.ir.types import F16

_NOUGHT = integer(0)
# The ufuncs whose `at` is native, and the operation on floats of those that can warn.
_MERGES = {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.minimum: "", np.maximum: ""}


@dataclass(frozen=True)
class _Selection:
    """Elements of `view`. Along each of its `axes`, one of the `arrays` says which.

    The arrays have one shape, which is that of the result's `picked` axes. Their elements are in
    bounds, and name no element twice if `distinct`.
    """

    view: AnyArray
    axes: Sequence[int]
    arrays: Sequence[AnyArray]
    picked: range
    shape: Shape
    order: Order
    distinct: bool

    def locate(self, tracer: Tracer, index: Index) -> Index:
        start, stop = self.picked.start, self.picked.stop
        located = [*index[:start], *index[stop:]]
        for axis, array in zip(self.axes, self.arrays, strict=True):
            located.insert(axis, virtual.at(tracer, array, index[start:stop]).value)
        return tuple(located)


def _is_mask(entry: Sym) -> bool:
    return isinstance(entry, AnyArray) and element_of(entry) == BOOL


def _entries(tracer: Tracer, key: Sym) -> list[Sym]:
    return [creation.as_array(tracer, entry) or entry for entry in indexing.entries_of(key)]


def _fits(tracer: Tracer, mask: AnyArray, extents: Shape) -> bool:
    pairs = zip(dims(tracer, mask), extents, strict=False)
    return rank_of(mask) <= len(extents) and all(elementwise.match(tracer, *p) for p in pairs)


def _within(tracer: Tracer, indices: AnyArray, extent: Value) -> AnyArray | None:
    """Returns indices that count from the front, having checked them all."""

    def wrapped(i: Num) -> Num:
        return Num(np.int64, (tracer.op("wrap", tracer.cast(i.value, I64), extent),))

    def is_inside(i: Num) -> Num:
        return Num(np.bool_, (tracer.op("below", wrapped(i).value, extent),))

    inside = element_of(indices).is_integer and elementwise.combine(tracer, is_inside, indices)
    if not inside or not (fine := reducing.every(tracer, inside)):
        return None
    tracer.check(fine, reasons.ONE_OUT_OF_BOUNDS)
    return elementwise.combine(tracer, wrapped, indices)


def _select(tracer: Tracer, array: AnyArray, entries: Sequence[Sym]) -> _Selection | None:
    given = [entry for entry in entries if isinstance(entry, AnyArray)]
    if not given:
        return None
    array = virtual.cheap(tracer, array)
    is_one_mask = len(given) == 1 and _is_mask(given[0])
    flat = is_one_mask and len(entries) == 1 and rank_of(given[0]) == rank_of(array) > 1
    flat = flat and isinstance(array, Arr) and is_flat(array)

    # Basic indices come first, in a view that has the other axes whole.
    basic: list[Sym] = []
    for entry in entries:
        width = rank_of(entry) if isinstance(entry, AnyArray) and _is_mask(entry) else 1
        basic += [WHOLE] * width if isinstance(entry, AnyArray) else [entry]
    if (window := indexing.window_of(tracer, array, basic)) is None:
        return None
    view = indexing.view(tracer, array, *window)
    skipped = rank_of(array) - sum(entry not in (NONE, ELLIPSIS) for entry in basic)

    axes, arrays, axis, places = list[int](), list[AnyArray](), 0, list[tuple[int, int]]()
    for place, entry in enumerate(entries):
        if isinstance(entry, AnyArray) or is_index(entry):
            places.append((place, axis))
        if not isinstance(entry, AnyArray):
            axis += skipped if entry == ELLIPSIS else not is_index(entry)
            continue
        extents = dims(tracer, view)[axis:]
        found: Sequence[AnyArray] | None
        if _is_mask(entry):
            found = (
                masks.indices(tracer, entry, flat=flat) if _fits(tracer, entry, extents) else None
            )
        else:
            checked = _within(tracer, entry, extents[0])
            found = [checked] if checked else None
        if not found:
            return None
        arrays += found
        axes += range(axis, axis + len(found))
        axis += len(found)
    line = (
        shaping.reshaped(tracer, array, (size_of(tracer, dims(tracer, array)),)) if flat else view
    )
    assert line
    # The axes of the indices take the place of theirs, unless those are apart.
    are_together = places[-1][0] - places[0][0] < len(places)
    return _lay_out(tracer, line, axes, arrays, places[0][1] * are_together, is_one_mask)


def _lay_out(
    tracer: Tracer,
    view: AnyArray,
    axes: Sequence[int],
    arrays: Sequence[AnyArray],
    start: int,
    distinct: bool,
) -> _Selection | None:
    common, inner = elementwise.broadcast(tracer, arrays), order_of(tracer, view)
    if common is None or inner is None or common[1] != c_order(common[0]):
        return None
    extents, _, arrays = common
    others = [axis for axis in range(rank_of(view)) if axis not in axes]
    if others:
        arrays = [virtual.cheap(tracer, array) for array in arrays]
    rest, picked = [shape_of(tracer, view)[n] for n in others], range(start, start + len(extents))
    shape = (*rest[:start], *extents, *rest[start:])
    unpicked = [axis for axis in range(len(shape)) if axis not in picked]
    order = in_order([*picked, *(unpicked[others.index(n)] for n in inner if n in others)], shape)
    selection = _Selection(view, axes, arrays, picked, shape, order, distinct)
    return selection if len(shape) <= MOST_AXES else None


def _gather(tracer: Tracer, selection: _Selection, order: Order) -> AnyArray | None:
    def formula(index: Index) -> Num:
        return virtual.at(tracer, selection.view, selection.locate(tracer, index))

    moved = [selection.view, *selection.arrays]
    return virtual.define(tracer, selection.shape, formula, moved=moved, order=order)


def get_item(tracer: Tracer, array: AnyArray, key: Sym) -> AnyArray | None:
    selection = _select(tracer, array, _entries(tracer, key))
    return _gather(tracer, selection, selection.order) if selection else None


def _take(tracer: Tracer, a: AnyArray, indices: AnyArray, axis: Sym = NONE) -> AnyArray | None:
    array = shaping.in_line(tracer, a) if axis == NONE else a
    along = 0 if axis == NONE else axis_of(tracer, axis, rank_of(a))
    if array is None or along is None or _is_mask(indices):
        return None
    if not np.can_cast(element_of(indices).dtype, np.intp):
        return None  # NumPy 2.0 refuses.
    selection = _select(tracer, array, [*[WHOLE] * along, indices])
    return _gather(tracer, selection, c_order(selection.shape)) if selection else None


def _scatter(
    tracer: Tracer,
    selection: _Selection,
    values: AnyArray,
    merge: Callable[[Num, Num], Num | None] | None = None,
) -> Sym:
    """Stores the values in order, or what `merge` makes of each with the element that is there."""
    target = virtual.real(tracer, selection.view).value
    *arrays, values = (assignment.apart(tracer, target, x) for x in (*selection.arrays, values))
    selection = replace(selection, arrays=arrays)

    def body(index: Index) -> None:
        place, value = selection.locate(tracer, index), virtual.at(tracer, values, index)
        merged = merge(memory.load(tracer, target, place), value) if merge else value
        assert merged
        memory.store(tracer, target, place, merged.parts)

    serial = () if selection.distinct else selection.picked
    nests.each(tracer, selection.shape, selection.order, body, serial=serial, regroup=False)
    virtual.credit(tracer, selection.shape)
    tracer.had_effect()
    return NONE


def set_item(tracer: Tracer, array: AnyArray, key: Sym, source: Operand) -> Sym | None:
    entries = _entries(tracer, key)
    mask, rank = entries[0] if len(entries) == 1 else NONE, rank_of(array)
    is_whole_mask = isinstance(mask, AnyArray) and _is_mask(mask) and rank_of(mask) == rank
    if is_whole_mask and assignment.may_tread_through(tracer, array, mask, source):
        return None
    if isinstance(source, Num) and isinstance(mask, AnyArray) and _is_mask(mask):
        parts = numbers.element(tracer, source, element_of(array))
        if parts is None or not _fits(tracer, mask, dims(tracer, array)):
            return None
        if (own := rank_of(mask)) < rank:
            mask = shaping.permuted(tracer, mask, [*range(own), *[None] * (rank - own)])
        number = Num(element_of(array).dtype.type, parts)
        changed = arithmetic.where(tracer, mask, number, array)
        return changed and assignment.assign(tracer, array, changed) and NONE
    # A mask of all the axes takes values along one axis only.
    is_too_deep = _is_mask(mask) and not isinstance(source, Num) and rank_of(source) > rank
    target = virtual.real(tracer, array)
    selection = _select(tracer, target, entries) if target.writable and not is_too_deep else None
    if selection is None:
        return None
    values = assignment.fitted(tracer, source, element_of(array), selection.shape, selection.order)
    return values and _scatter(tracer, selection, values)


def _at(tracer: Tracer, ufunc: Known, a: Sym, indices: Sym, b: Operand, /) -> Sym | None:
    function = ufunc.value
    if not isinstance(a, AnyArray) or function not in _MERGES or element_of(a).kind == "c":
        return None
    target, element = virtual.real(tracer, a), element_of(a)
    # NumPy makes an array of a number, so it is not weak here.
    own = b.type if isinstance(b, Num) else element_of(b)
    cls, is_one = element.dtype.type, isinstance(b, Num) and b.constant == 1
    counts = is_one and element.kind == "i" and own == I64 and function is np.add
    is_own_type = np.promote_types(element.dtype, own.dtype) == element.dtype
    if not target.writable or element in (BOOL, F16) or not (is_own_type or counts):
        return None
    selection = _select(tracer, target, _entries(tracer, indices))
    values = selection and assignment.fitted(tracer, b, element, selection.shape, selection.order)
    if not selection or not values:
        return None

    def merge(old: Num, new: Num) -> Num | None:
        if not element.is_float or not (name := _MERGES[function]):
            merged = numbers.call(tracer, function, [old, new])
            return merged if isinstance(merged, Num) else None
        value = tracer.op(name, old.value, new.value)
        tracer.warn_float(value, [old.value, new.value], function.__name__)
        return Num(cls, (value,))

    return _scatter(tracer, selection, values, merge)


def _bincount(
    tracer: Tracer, x: AnyArray, /, weights: Sym = NONE, minlength: Sym = _NOUGHT
) -> Sym | None:
    is_weighted = isinstance(weights, AnyArray) and rank_of(weights) == 1
    if rank_of(x) != 1 or not is_index(minlength) or not (is_weighted or weights == NONE):
        return None
    if not np.can_cast(element_of(x).dtype, np.intp) or element_of(x) == BOOL:
        return None
    shape, op = shape_of(tracer, x), tracer.op
    if isinstance(weights, AnyArray) and not (
        np.can_cast(element_of(weights).dtype, np.float64) and _fits(tracer, weights, shape)
    ):
        return None
    bins, least = elementwise.as_type(tracer, x, I64), index_of(tracer, minlength)
    if not bins or not guesses.hope(tracer, op("lt", 0, shape[0]), reasons.EMPTY):
        return None
    low, high = (
        reducing.reduce(tracer, folds.Extreme(tracer, I64, greatest=greatest), bins, [0])
        for greatest in (False, True)
    )
    assert isinstance(low, Num)
    assert isinstance(high, Num)
    is_valid = op("below", op("or", low.value, op("or", high.value, least)), 2**56)
    tracer.check(is_valid, reasons.OUT_OF_BOUNDS)
    element, length = F64 if is_weighted else I64, op("max", op("add", high.value, 1), least)
    counts = memory.allocate(tracer, (length,), element, zeroed=True)
    amount = weights if isinstance(weights, AnyArray) else integer(1)
    values = assignment.fitted(tracer, amount, element, shape, c_order(shape))
    if values is None:
        return None

    def body(index: Index) -> None:
        place = (virtual.at(tracer, bins, index).value,)
        old, new = memory.load(tracer, counts.value, place), virtual.at(tracer, values, index)
        memory.store(tracer, counts.value, place, [op("add", old.value, new.value)])

    virtual.consume(tracer, bins, values)
    nests.each(tracer, shape, c_order(shape), body, serial=[0], regroup=False)
    return counts


TABLE = Table(
    "Gathering and scattering",
    functions={np.take: _take, np.bincount: _bincount},
    methods={"take": _take},
    ufunc_methods={"at": _at},
)
