"""Arrays that need not exist: defining them, computing their elements, and storing them.

`ledger.py` has the bookkeeping. Here are the reasons to store one: its elements would be computed
twice at some cost, or not all of them would be, though one might warn.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from jupyter_jit.capture import forms
from jupyter_jit.capture.arrays import memory, nests
from jupyter_jit.capture.arrays.model import (
    Index,
    Order,
    Shape,
    c_order,
    dims,
    element_of,
    every_index,
    is_flat,
    likely_size,
    position_of,
    size_of,
    small_shape,
)
from jupyter_jit.capture.ledger import is_view_of, references
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import AnyArray, Arr, Lazy, Small, transform, walk
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Block, Const, Effect, Op, Value

Formula = Callable[[Index], Num | None]

# Costs count an addition or a load as one. Up to `_CHEAP`, computing an element again is no dearer
# than storing it and loading it back.
_CHEAP = 4
_COSTS = {"div": 5, "sqrt": 5, "floordiv": 10, "mod": 2, "pow": 10, "for": 100}
_COSTS |= dict.fromkeys(("elementary", "libm"), 20)
# The most elements of a small array among which a computed index picks without memory.
_SELECTABLE = 4
# What NumPy spends on an operation, and on each of its elements, in nanoseconds.
_PER_OPERATION, _PER_ELEMENT = 500, 0.5


def define(
    tracer: Tracer,
    shape: Shape,
    formula: Formula,
    *,
    same: Sequence[AnyArray] = (),
    moved: Sequence[AnyArray] = (),
    order: Order | None = None,
    flat: bool = False,
    loops: bool = False,
) -> AnyArray | None:
    """Returns the new array whose elements a formula gives, or None if NumPy does it better.

    The formula reads the arrays in `same` at its own index. Over all indices it reads each element
    of those in `moved` about once; for any other use, see `cheap`. It takes a flat index too if
    `flat`, and has `loops` if it says so. It returns None if it has no native form.
    """
    birth, sizes = tracer.ledger.birth(tracer.frame), small_shape(shape)
    order = c_order(shape) if order is None else order
    array: Lazy | Small
    if sizes and order == c_order(shape) and not loops:
        consume(tracer, *same, *moved)
        with nests.computing(tracer):
            items = [item for index in every_index(sizes) if (item := formula(index))]
        if not items:
            return None
        array = Small(sizes, tuple(items), frozenset([birth]), object())
    else:
        sample, ops = _rehearse(tracer, formula, len(shape))
        if sample is None or any(map(_is_numpys_loop, ops)):
            return None
        operands = [each for each in (*same, *moved) if isinstance(each, Lazy)]
        effects = (op.operation.effects for op in ops)
        array = Lazy(
            sample.type,
            shape,
            order,
            formula,
            frozenset([birth]),
            (tracer.frame.scope, tracer.span),
            Value(I64).serial,
            same=tuple(same),
            moved=tuple(moved),
            flat=flat,
            cost=sum(_COSTS.get(op.name, 1) for op in ops if op.results),
            effects=reduce(or_, effects, Effect.NONE) & (Effect.WARNS | Effect.EXITS),
        )
        _take_over_debts(tracer, array, operands)
    credit(tracer, shape)
    return store(tracer, array) if birth in tracer.ledger.stored or (loops and sizes) else array


def _is_numpys_loop(op: Op) -> bool:
    """NumPy's own loops are faster on many elements than on one at a time. SciPy's are not."""
    return op.name == "ufunc" and op.attrs["name"].startswith("numpy.")


def derive(
    tracer: Tracer,
    array: AnyArray,
    shape: Shape,
    order: Order,
    locate: Callable[[Index], Index],
    *,
    flat: bool = False,
    part: int | None = None,
) -> Lazy:
    """Returns a view that has no memory of its own. `locate` gives the index into the array.

    If the view has to exist, a virtual array is stored. That of a real array must not be kept.
    With a `part`, it has only the real or the imaginary one of each element.
    """
    element = element_of(array) if part is None else element_of(array).part

    def formula(index: Index) -> Num:
        number = at(tracer, array, locate(index))
        return number if part is None else Num(element.dtype.type, (number.parts[part],))

    base = None if isinstance(array, Arr) else getattr(array, "base", None) or array
    view = Lazy(
        element,
        shape,
        order,
        formula,
        base.births if base else frozenset(),
        (tracer.frame.scope, tracer.span),
        Value(I64).serial,
        moved=(array,),
        flat=flat,
        base=base,
    )
    _take_over_debts(tracer, view, [array] if isinstance(array, Lazy) else [])
    return view


def _take_over_debts(tracer: Tracer, array: Lazy, operands: Sequence[Lazy]) -> None:
    path = tracer.path
    if array.effects or not path.owed.isdisjoint(operands):
        path.owed = path.owed.difference(operands) | {array}


def _rehearse(tracer: Tracer, formula: Formula, rank: int) -> tuple[Num | None, list[Op]]:
    """Returns an element, and the operations that it takes, given those of its operands."""
    block, ledger = Block(), tracer.ledger
    outer, ledger.rehearsing = ledger.rehearsing, True
    try:
        with tracer.inside(block), nests.computing(tracer):
            return formula(tuple(Value(I64) for _ in range(rank))), list(block.walk())
    finally:
        ledger.rehearsing = outer


def credit(tracer: Tracer, shape: Shape) -> None:
    """Notes that NumPy is spared an operation on so many elements."""
    size = likely_size(tracer, shape, unknown=1)
    tracer.out.savings[tracer.innermost_loop] += round(_PER_OPERATION + _PER_ELEMENT * size)


def at(tracer: Tracer, array: AnyArray, index: Index) -> Num:
    """Returns an element. The index is in bounds."""
    ledger = tracer.ledger
    if ledger.rehearsing or (not isinstance(array, Arr) and ledger.is_required(array)):
        element = element_of(array)
        parts = range(1 + (element.kind == "c"))
        return Num(
            element.dtype.type, tuple(Op("load").add_results(element.part)[0] for _ in parts)
        )
    if isinstance(array, Arr):
        return memory.load(tracer, ledger.copies.get(array.value, array.value), index)
    if isinstance(array, Small):
        return _pick(tracer, array, position_of(tracer, index, dims(tracer, array)))
    if (array, index) not in ledger.elements:
        with _speaking_as(tracer, array):
            found = array.formula(index)
        assert found
        ledger.elements[array, index] = found
    return ledger.elements[array, index]


def elements(tracer: Tracer, array: AnyArray, sizes: Sequence[int]) -> list[Num]:
    """Returns all the elements of an array that has this fixed shape, in C order."""
    consume(tracer, array)
    with nests.computing(tracer):
        return [at(tracer, array, index) for index in every_index(sizes)]


@contextmanager
def _speaking_as(tracer: Tracer, array: Lazy) -> Iterator[None]:
    """Warnings and exits belong to the line that defined the array."""
    outer = tracer.author, tracer.span
    tracer.author, tracer.span = array.origin
    try:
        yield
    finally:
        tracer.author, tracer.span = outer


def is_selectable(array: Small, position: Value) -> bool:
    return isinstance(position, Const) or len(array.items) <= _SELECTABLE


def _pick(tracer: Tracer, array: Small, position: Value) -> Num:
    if isinstance(position, Const):
        return array.items[int(position.value)]
    if not is_selectable(array, position):
        tracer.ledger.require(array)
    chosen, *others = array.items
    for number, item in enumerate(others, 1):
        chosen = choose(tracer, tracer.op("eq", position, number), item, chosen)
    return chosen


def choose(tracer: Tracer, condition: Value, a: Num, b: Num) -> Num:
    """Returns `a if condition else b`, for numbers of one class."""
    chosen = forms.choose(tracer, condition, a, b)
    assert isinstance(chosen, Num)
    return chosen


def _tree(tracer: Tracer, array: AnyArray) -> set[Lazy]:
    """Returns the lazy arrays that computing this one takes."""
    found: set[Lazy] = set()
    pending = [array]
    while pending:
        each = pending.pop()
        if isinstance(each, Lazy) and each not in found and not tracer.ledger.is_required(each):
            found.add(each)
            pending += (*each.same, *each.moved)
    return found


def _cost(tracer: Tracer, array: AnyArray) -> int:
    tree = _tree(tracer, array)
    operands = {operand for each in tree for operand in (*each.same, *each.moved)}
    return sum(each.cost for each in tree) + len(operands - tree)


def effects_of(tracer: Tracer, array: AnyArray) -> Effect:
    """Returns whether computing an element may warn, and whether it may exit."""
    return reduce(or_, (each.effects for each in _tree(tracer, array)), Effect.NONE)


def cheap(tracer: Tracer, array: AnyArray) -> AnyArray:
    """Returns an array whose elements may be read any number of times, or not at all."""
    if isinstance(array, Lazy) and (effects_of(tracer, array) or _cost(tracer, array) > _CHEAP):
        return tracer.ledger.require(array)
    return array


def real(tracer: Tracer, array: AnyArray) -> Arr:
    return array if isinstance(array, Arr) else tracer.ledger.require(array)


class Read(NamedTuple):
    """Memory that a loop reads. If `aligned`, only at the loop's own index."""

    array: Value
    aligned: bool


def consume(tracer: Tracer, *arrays: AnyArray) -> list[Read]:
    """Must come before each loop that computes all elements of these arrays."""
    ledger, sweep, reads = tracer.ledger, object(), dict[Read, None]()

    def visit(array: AnyArray, route: Hashable) -> None:
        if isinstance(array, Arr):
            reads[Read(array.value, route is sweep)] = None
        if not isinstance(array, Lazy) or route in ledger.routes[array]:
            return
        tracer.path.owed -= {array}
        repeats = len(ledger.routes[array])
        if array.births and repeats and repeats * _cost(tracer, array) > _CHEAP:
            ledger.require(array)
        if not ledger.is_required(array):
            ledger.routes[array].add(route)
            for operand in array.same:
                visit(operand, route)
            for operand in array.moved:
                visit(operand, (route, array))

    for array in arrays:
        visit(array, sweep)
    return list(reads)


def store(tracer: Tracer, array: AnyArray, order: Order | None = None) -> Arr:
    """Returns a new array in memory with these elements."""
    shape = dims(tracer, array)
    if order is None:
        order = array.order if isinstance(array, Lazy) else c_order(shape)
    target = memory.allocate(tracer, shape, element_of(array), order)
    consume(tracer, array)
    write(tracer, target.value, array, shape, order)
    return target


def write(tracer: Tracer, target: Value, source: AnyArray, shape: Shape, order: Order) -> None:
    """Stores each element as it is computed. The source has been consumed."""
    # Analysis cannot tell what a loop around this one writes to a reshaped view.
    flat = is_flat(source) and target.array.layout == "C" and not target.made_by("view")
    if flat and not small_shape(shape):
        shape, order = (size_of(tracer, shape),), (0,)

    def body(index: Index) -> None:
        memory.store(tracer, target, index, at(tracer, source, index).parts)

    nests.each(tracer, shape, order, body)


def changeable(tracer: Tracer, array: AnyArray) -> AnyArray:
    """Returns the array, or a stand-in if `replace_everywhere` would miss a reference to it."""
    if isinstance(array, Arr):
        return array
    path = tracer.path
    stacked = references(array, path.stacked())
    viewed = any(is_view_of(each, array) for each in walk(path.symbols()))
    is_view = isinstance(array, Lazy) and array.base is not None
    return tracer.ledger.require(array) if stacked or viewed or is_view else array


def replace_everywhere(tracer: Tracer, old: Lazy | Small, new: AnyArray) -> AnyArray:
    """Changes a virtual array in place, which Python could do again, so it is no side effect."""
    if isinstance(old, Small) and isinstance(new, Small):
        new = replace(old, items=new.items)
    tracer.path.rewrite(lambda symbol: transform(symbol, lambda node: new if node == old else None))
    return new
