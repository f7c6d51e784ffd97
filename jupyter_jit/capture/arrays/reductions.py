"""Rules for reductions along some axes of an array, or all of them."""

from collections.abc import Callable, Sequence

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import folds
from jupyter_jit.capture.arrays.arguments import FIRST_AXIS, NO, YES, axes_of, dtype_of
from jupyter_jit.capture.arrays.folds import Fold
from jupyter_jit.capture.arrays.model import (
    ZERO,
    element_of,
    rank_of,
    shape_of,
    size_of,
)
from jupyter_jit.capture.arrays.reducing import reduce
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Known, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, I64, Scalar, Value
from jupyter_jit.ir.types import U64


def options(
    tracer: Tracer, array: AnyArray, axis: Sym, keepdims: Sym
) -> tuple[tuple[int, ...], bool] | None:
    axes = axes_of(tracer, axis, rank_of(array))
    return (axes, keepdims == YES) if axes is not None and keepdims in (YES, NO) else None


def count_of(tracer: Tracer, array: AnyArray, axes: Sequence[int], least: Value) -> Value | None:
    """Returns how many elements go into each result, having checked that it is above `least`."""
    shape = shape_of(tracer, array)
    count = size_of(tracer, (shape[axis] for axis in axes))
    return count if guesses.hope(tracer, tracer.op("lt", least, count), reasons.EMPTY) else None


def widened(element: Scalar) -> Scalar:
    """The type in which NumPy adds or multiplies elements."""
    return {"b": I64, "i": I64, "u": U64}.get(element.kind, element)


def _total(kind: Callable[[Tracer, Scalar], Fold]) -> Rule:
    def rule(
        tracer: Tracer, a: AnyArray, axis: Sym = NONE, dtype: Sym = NONE, *, keepdims: Sym = NO
    ) -> Sym | None:
        element, given = dtype_of(dtype, widened(element_of(a))), options(tracer, a, axis, keepdims)
        if not element or not given or not np.can_cast(element_of(a).dtype, element.dtype):
            return None
        if kind is folds.Product and element.kind == "c":
            return None
        return reduce(tracer, kind(tracer, element), a, *given)

    return rule


def _test(kind: Callable[[Tracer, Scalar], Fold]) -> Rule:
    def rule(tracer: Tracer, a: AnyArray, axis: Sym = NONE, *, keepdims: Sym = NO) -> Sym | None:
        given = options(tracer, a, axis, keepdims)
        return given and reduce(tracer, kind(tracer, BOOL), a, *given)

    return rule


def _extreme(kind: type[folds.Extreme], *, greatest: bool) -> Rule:
    def rule(tracer: Tracer, a: AnyArray, axis: Sym = NONE, *, keepdims: Sym = NO) -> Sym | None:
        given, element = options(tracer, a, axis, keepdims), element_of(a)
        if not given or element.kind == "c" or (kind is folds.Place and isinstance(axis, Tup)):
            return None
        if not count_of(tracer, a, given[0], ZERO):
            return None
        return reduce(tracer, kind(tracer, element, greatest=greatest), a, *given)

    return rule


def _count_nonzero(tracer: Tracer, a: AnyArray, axis: Sym = NONE) -> Sym | None:
    given = options(tracer, a, axis, NO)
    count = given and reduce(tracer, folds.Count(tracer, I64), a, *given)
    if isinstance(count, Num) and axis == NONE:
        return Num(type(np.count_nonzero([])), count.parts)  # an int before NumPy 2.3
    return count


total = _total(folds.Sum)
least, greatest = (_extreme(folds.Extreme, greatest=flag) for flag in (False, True))
_METHODS = {
    "sum": total,
    "prod": _total(folds.Product),
    "any": _test(folds.Sum),
    "all": _test(folds.Product),
    "min": least,
    "max": greatest,
    "argmin": _extreme(folds.Place, greatest=False),
    "argmax": _extreme(folds.Place, greatest=True),
}
_OF_UFUNCS = {
    np.add: "sum",
    np.multiply: "prod",
    np.logical_or: "any",
    np.logical_and: "all",
    np.minimum: "min",
    np.maximum: "max",
}


def _reduce(
    tracer: Tracer, ufunc: Known, array: AnyArray, /, axis: Sym = FIRST_AXIS, *, keepdims: Sym = NO
) -> Sym | None:
    name = _OF_UFUNCS.get(ufunc.value)
    return _METHODS[name](tracer, array, axis, keepdims=keepdims) if name else None


TABLE = Table(
    "Reductions",
    functions={getattr(np, name): rule for name, rule in _METHODS.items()}
    | {np.amin: least, np.amax: greatest, np.count_nonzero: _count_nonzero},
    methods=_METHODS,
    ufunc_methods={"reduce": _reduce},
)
