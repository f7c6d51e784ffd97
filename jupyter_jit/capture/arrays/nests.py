"""Writes the loops of whole-array operations. They have no polls, as NumPy's own have none."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from jupyter_jit.capture.arrays.model import ZERO, Index, Order, Shape, every_index, small_shape
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value

State = Sequence[Value]


@contextmanager
def computing(tracer: Tracer) -> Iterator[None]:
    """Elements are computed in here. Each is computed once, and forgotten afterwards."""
    ledger = tracer.ledger
    outer = tracer.whole, ledger.elements
    tracer.whole, ledger.elements = True, ledger.elements.copy()
    try:
        yield
    finally:
        tracer.whole, ledger.elements = outer


def loop(
    tracer: Tracer,
    start: Value,
    stop: Value,
    state: State,
    step: Callable[[Value, State], State],
    *,
    independent: bool = True,
    regroup: bool = True,
) -> State:
    """Returns the state after `step(i, state)` for each i. `ir.operations` explains the flags."""
    tracer.out.has_array_loops = True
    op = tracer.loop(state, (start, stop))
    op.attrs |= {"independent": independent, "regroup": regroup}
    with tracer.arm(op.body), computing(tracer):
        tracer.yield_to(op, step(op.index, op.carried))
    return op.results


def repeat(
    tracer: Tracer,
    start: Value,
    stop: Value,
    body: Callable[[Value], None],
    *,
    independent: bool = False,
) -> None:
    """Runs `body(i)` for each i."""

    def step(i: Value, state: State) -> State:
        body(i)
        return state

    loop(tracer, start, stop, (), step, independent=independent)


def blocks(tracer: Tracer, extent: Value, width: Value) -> Value:
    """Returns how many blocks of a width cover an extent."""
    return tracer.op("floordiv", tracer.op("add", extent, tracer.op("sub", width, 1)), width)


def share(tracer: Tracer, extent: Value, shares: Value, nth: Value) -> tuple[Value, Value]:
    """Returns the start and the length of one of so many even shares of an extent."""
    op = tracer.op
    start, stop = (op("floordiv", op("mul", extent, n), shares) for n in (nth, op("add", nth, 1)))
    return start, op("sub", stop, start)


def fold(
    tracer: Tracer,
    extents: Shape,
    state: State,
    step: Callable[[Index, State], State],
    *,
    serial: Collection[int] = (),
    regroup: bool = True,
) -> State:
    """Returns the state after `step(index, state)` for each index, the last axis innermost.

    The innermost axes get no loop while they are small together. Only along the `serial` axes may
    one step touch an element that another writes.
    """

    def nest(outer: Index, state: State) -> State:
        axis = len(outer)
        if (sizes := small_shape(extents[axis:])) is not None:
            with computing(tracer):
                for inner in every_index(sizes):
                    state = step((*outer, *inner), state)
            return state
        flags = {"independent": axis not in serial, "regroup": regroup}
        return loop(tracer, ZERO, extents[axis], state, lambda i, s: nest((*outer, i), s), **flags)

    return nest((), state)


def each(
    tracer: Tracer,
    shape: Shape,
    order: Order,
    body: Callable[[Index], None],
    *,
    serial: Collection[int] = (),
    regroup: bool = True,
) -> None:
    """Runs `body(index)` for each index, going through the axes in this order."""

    def step(counters: Index, state: State) -> State:
        body(placed(counters, order, len(shape)))
        return state

    depths = [depth for depth, axis in enumerate(order) if axis in serial]
    fold(tracer, tuple(shape[axis] for axis in order), (), step, serial=depths, regroup=regroup)


def placed(counters: Index, axes: Order, rank: int) -> Index:
    """Returns the index that has these values on these axes, and zero on the others."""
    given = dict(zip(axes, counters, strict=True))
    return tuple(given.get(axis, ZERO) for axis in range(rank))
