"""Boolean masks, which select through the indices of their true elements."""

import numpy as np

from jupyter_jit.capture.arrays import folds, memory, nests, reducing, shaping, virtual
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.arrays.model import ZERO, Index, likely_size, rank_of, shape_of, size_of
from jupyter_jit.capture.arrays.nests import State
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.symbols import AnyArray, Arr, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, I64, Value, const

# A long mask is looked at in blocks, so that vectors pass over those with nothing in them.
_BLOCK, _WORTH_SKIMMING = 256, 4096


def indices(tracer: Tracer, mask: AnyArray, *, flat: bool = False) -> tuple[Arr, ...] | None:
    """Returns where the true elements are on each axis, or in C order if `flat`, only to be read.

    `z[m] = z[m] + c[m]` finds them once.
    """
    found, key = tracer.ledger.selections, (mask, flat, tracer.block, tracer.path.snapshot)
    if key not in found:
        line = shaping.in_line(tracer, mask) if flat else mask
        found[key] = _find(tracer, line) if line else None
    return found[key]


def _find(tracer: Tracer, mask: AnyArray) -> tuple[Arr, ...] | None:
    shape, op = shape_of(tracer, mask), tracer.op
    count = reducing.reduce(tracer, folds.Count(tracer, I64), mask, range(len(shape)))
    if not isinstance(count, Num):
        return None
    # Every index is stored, and only a true one kept, so there is no branch to mispredict.
    arrays = [memory.allocate(tracer, (op("add", count.value, 1),), I64) for _ in shape]

    def step(index: Index, state: State) -> State:
        # Another thread may be changing the mask.
        place = op("min", state[0], count.value)
        for array, i in zip(arrays, index, strict=True):
            memory.store(tracer, array.value, (place,), [i])
        is_true = casts.truth(tracer, virtual.at(tracer, mask, index))
        return [op("add", state[0], tracer.cast(is_true, I64))]

    def skim(block: Value, state: State) -> State:
        first = op("mul", block, _BLOCK)
        length = op("min", op("sub", shape[0], first), _BLOCK)
        (has_any,) = folds.PlainSum(tracer, BOOL).over(
            (length,), [lambda index: virtual.at(tracer, mask, (op("add", first, index[0]),))]
        )
        stop = op("add", first, op("select", has_any.value, length, 0))
        return nests.loop(tracer, first, stop, state, lambda i, s: step((i,), s), independent=False)

    def pack(position: Value, state: State) -> State:
        """Only a true index is stored, so that a GPU can take the loop for a scan."""
        index: Index = ()
        for extent in reversed(shape[1:]):
            index, position = (
                (op("mod", position, extent), *index),
                op("floordiv", position, extent),
            )
        index = position, *index
        is_true = casts.truth(tracer, virtual.at(tracer, mask, index))
        place, scope = op("min", state[0], count.value), tracer.scope()
        with tracer.inside(scope.body):
            arms = tracer.branch(is_true)
        with tracer.inside(arms[0]):
            for array, i in zip(arrays, index, strict=True):
                memory.store(tracer, array.value, (place,), [i])
        for arm in arms:
            with tracer.inside(arm):
                tracer.yield_to(scope)
        return [op("add", state[0], tracer.cast(is_true, I64))]

    virtual.consume(tracer, mask)
    if tracer.settings.for_gpu:
        (kept,) = nests.loop(tracer, ZERO, size_of(tracer, shape), [ZERO], pack)
    elif len(shape) == 1 and likely_size(tracer, shape) >= _WORTH_SKIMMING:
        blocks = nests.blocks(tracer, shape[0], const(_BLOCK))
        (kept,) = nests.loop(tracer, ZERO, blocks, [ZERO], skim, independent=False)
    else:
        (kept,) = nests.fold(tracer, shape, [ZERO], step, serial=range(len(shape)))
    window = [Axis(0, op("min", kept, count.value))]
    return tuple(memory.view(tracer, array, [ZERO], window) for array in arrays)


def nonzero(tracer: Tracer, a: AnyArray, /) -> Sym | None:
    # For more axes, NumPy's results are the columns of one array.
    found = _find(tracer, a) if rank_of(a) == 1 else None
    return Tup(found) if found else None


def _flatnonzero(tracer: Tracer, a: AnyArray) -> Sym | None:
    line = shaping.in_line(tracer, a)
    found = line and _find(tracer, line)
    return found[0] if found else None


TABLE = Table(
    "Masks",
    functions={np.nonzero: nonzero, np.flatnonzero: _flatnonzero},
    methods={"nonzero": nonzero},
)
