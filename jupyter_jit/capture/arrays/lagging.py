"""Overwrites an array with values that are computed from its own neighbouring rows.

NumPy's way is a temporary as large as the array. Here the rows are taken in *bands*, each at least
as wide as the stencil reaches, and a band is written back as soon as the next has been computed,
while both are in the cache. Threads take *shares* of bands. The first and the last band of a share
are read by the shares beside it, so they wait until all have finished.
"""

from collections.abc import Callable

from jupyter_jit.capture.arrays import memory, nests, virtual
from jupyter_jit.capture.arrays.model import (
    ONE,
    ZERO,
    Index,
    Order,
    Shape,
    element_of,
    replaced,
    size_of,
)
from jupyter_jit.capture.symbols import AnyArray
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value

_ELEMENTS_IN_A_BAND, _BANDS_IN_A_SHARE, _MOST_SHARES = 512, 6, 32
# A share keeps its first band, and its latest two.
_KEPT = 3


def overwrite(
    tracer: Tracer, target: Value, values: AnyArray, shape: Shape, order: Order, reach: int
) -> None:
    """The values read the target no further than `reach` from their own index on the first axis."""
    op, axis = tracer.op, order[0]
    rows, row = shape[axis], size_of(tracer, (shape[other] for other in order[1:]))
    width = op("max", op("floordiv", _ELEMENTS_IN_A_BAND, row), max(reach, 1))
    bands = nests.blocks(tracer, rows, width)
    pairs = op("floordiv", bands, 2 * _BANDS_IN_A_SHARE)
    shares = op("max", op("min", op("mul", pairs, 2), _MOST_SHARES), 1)
    height = op("mul", op("mul", shares, _KEPT), width)
    kept = memory.allocate(tracer, replaced(shape, axis, height), element_of(values), order).value

    def over_band(share: Value, nth: Value, body: Callable[[Index, Index], None]) -> None:
        """Calls `body` with each index in the nth band of a share, and with its index in `kept`."""
        top = op("mul", op("add", nests.share(tracer, bands, shares, share)[0], nth), width)
        slot = op("select", op("eq", nth, 0), 0, op("add", op("and", nth, 1), 1))
        place = op("mul", op("add", op("mul", share, _KEPT), slot), width)

        def at(index: Index) -> None:
            body(*(replaced(index, axis, op("add", first, index[axis])) for first in (top, place)))

        nests.each(tracer, replaced(shape, axis, op("min", width, op("sub", rows, top))), order, at)

    def compute(index: Index, place: Index) -> None:
        memory.store(tracer, kept, place, virtual.at(tracer, values, index).parts)

    def write_back(index: Index, place: Index) -> None:
        memory.store(tracer, target, index, memory.load(tracer, kept, place).parts)

    def sweep(share: Value) -> None:
        def step(nth: Value) -> None:
            over_band(share, nth, compute)
            previous = op("max", op("sub", nth, 1), ONE)
            nests.repeat(tracer, previous, nth, lambda n: over_band(share, n, write_back))

        nests.repeat(tracer, ZERO, nests.share(tracer, bands, shares, share)[1], step)

    def finish(share: Value) -> None:
        count = nests.share(tracer, bands, shares, share)[1]

        def edge(end: Value) -> None:
            over_band(share, op("mul", end, op("sub", count, 1)), write_back)

        nests.repeat(tracer, ZERO, op("min", count, 2), edge)

    for phase in sweep, finish:
        nests.repeat(tracer, ZERO, shares, phase, independent=True)
