"""SciPy's special functions of data that a loop does not change, as in `gammaln(counts + 1)`.

They are dear, and have no vector form. So each element is computed again only if its argument is
not the one from the time before, which needs no proof that the data stays the same.
"""

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import memory, nests, virtual
from jupyter_jit.capture.arrays.model import ZERO, Operand, dims, rank_of, small_shape
from jupyter_jit.capture.numbers import Num, approximations, casts, ufuncs
from jupyter_jit.capture.symbols import AnyArray, Arr, Lazy
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, Array, Value
from jupyter_jit.ir.terms import Terms

# A longer array gains more from threads.
_LONGEST = 2048
# The nanoseconds that it takes to make the two inputs.
_ON_ENTRY = 4000


def _blank(purpose: object) -> np.ndarray:
    """`purpose` only tells one such input from another."""
    return np.full(_LONGEST, np.nan)


def _is_from_outside(array: AnyArray) -> bool:
    if isinstance(array, Lazy):
        operands = (*array.same, *array.moved)
        return bool(operands) and all(map(_is_from_outside, operands))
    return isinstance(array, Arr) and array.value.op is None


def _is_worth_it(tracer: Tracer, function: np.ufunc, array: AnyArray) -> bool:
    is_dear = ufuncs.library_of(function) != "numpy" and not approximations.has_rule(function)
    is_plain = not (tracer.settings.for_gpu or tracer.settings.complete or tracer.ledger.rehearsing)
    if not (is_dear and is_plain and tracer.innermost_loop and _is_from_outside(array)):
        return False
    shape = dims(tracer, array)
    if rank_of(array) != 1 or small_shape(shape):
        return False
    return guesses.bet(tracer, tracer.op("le", shape[0], _LONGEST), reasons.OTHER_EXTENT)


def apply(tracer: Tracer, function: np.ufunc, array: Operand) -> AnyArray | None:
    """Returns `function(array)`, whose loop is one of doubles, if it is likely to be repeated."""
    if isinstance(array, Num) or not _is_worth_it(tracer, function, array):
        return None
    blank, where = tracer.assumptions.constant(_blank), [each.step for each in tracer.path.frames]
    keys, results = (
        tracer.inputs.param(f"{blank}({[function.__name__, *where, n]})", Array(F64, 1, "C"))
        for n in range(2)
    )
    tracer.assumptions.cost += _ON_ENTRY
    shape, op, terms = dims(tracer, array), tracer.op, Terms(tracer)

    def renew(i: Value) -> None:
        x = casts.cast(tracer, virtual.at(tracer, array, (i,)), np.float64)
        # The two zeros are equal, but their results may not be.
        is_known = op(
            "and", op("eq", memory.load(tracer, keys, (i,)).value, x.value), op("ne", x.value, 0.0)
        )
        with terms.unless(terms.term(is_known)):
            result = numbers.call(tracer, function, [x])
            assert isinstance(result, Num)
            memory.store(tracer, results, (i,), result.parts)
            memory.store(tracer, keys, (i,), x.parts)

    virtual.consume(tracer, array)
    nests.repeat(tracer, ZERO, shape[0], renew)
    return virtual.define(
        tracer, shape, lambda index: memory.load(tracer, results, index), flat=True
    )
