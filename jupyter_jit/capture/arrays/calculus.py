"""Differences, slopes and areas of sampled functions, by NumPy's own formulas."""

from itertools import pairwise

import numpy as np

from jupyter_jit.capture import guesses, numbers, reasons
from jupyter_jit.capture.arrays import assembling, shaping
from jupyter_jit.capture.arrays.arguments import axes_of, axis_of, whole_number
from jupyter_jit.capture.arrays.model import element_of, order_of, rank_of, shape_of
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.arrays.terms import Term
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Sym, Tup, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, F64

_ONCE, _LAST_AXIS, _UNIT = integer(1), integer(-1), Num.of(1.0)


def _is_longer(tracer: Tracer, array: AnyArray, axis: int, than: int) -> bool:
    return guesses.hope(tracer, tracer.op("lt", than, shape_of(tracer, array)[axis]), reasons.EMPTY)


def _diff(tracer: Tracer, a: AnyArray, n: Sym = _ONCE, axis: Sym = _LAST_AXIS) -> Sym | None:
    times, along = whole_number(tracer, n), axis_of(tracer, axis, rank_of(a))
    if times is None or along is None or not 0 < times <= guesses.SHORT:
        return None
    if times > 1 and not _is_longer(tracer, a, along, times):
        return None
    # Differences of shifted slices, unlike slices of differences, all fit in one loop.
    terms = [Term(tracer, a).sliced(along, k, k - times or None) for k in range(times + 1)]
    ufunc = np.not_equal if element_of(a) == BOOL else np.subtract
    while terms[1:]:
        terms = [later.apply(ufunc, earlier) for earlier, later in pairwise(terms)]
    return terms[0].value


def _trapezoid(
    tracer: Tracer, y: AnyArray, x: Sym = NONE, dx: Sym = _UNIT, axis: Sym = _LAST_AXIS
) -> Sym | None:
    rank = rank_of(y)
    if (along := axis_of(tracer, axis, rank)) is None or not _is_longer(tracer, y, along, 1):
        return None
    widths = dx if x == NONE else None
    if isinstance(x, AnyArray) and rank_of(x) in (1, rank):
        raised = [0 if each == along else None for each in range(rank)]
        points = x if rank_of(x) == rank else shaping.permuted(tracer, x, raised)
        widths = _diff(tracer, points, axis=axis)
    f = Term(tracer, y)
    heights = f.sliced(along, 1, None) + f.sliced(along, None, -1)
    return (Term(tracer, widths) * heights / 2.0).sum(axis).value


def _slope(tracer: Tracer, array: AnyArray, axis: int, spacing: Sym) -> AnyArray | None:
    order, element = order_of(tracer, array), element_of(array)
    if not isinstance(spacing, Num) or order is None or not _is_longer(tracer, array, axis, 1):
        return None
    f, twice = Term(tracer, array), Term(tracer, numbers.binary(tracer, "*", Num.of(2.0), spacing))
    slopes = (
        (f.sliced(axis, 1, 2) - f.sliced(axis, 0, 1)) / spacing,
        (f.sliced(axis, 2, None) - f.sliced(axis, None, -2)) / twice,
        (f.sliced(axis, -1, None) - f.sliced(axis, -2, -1)) / spacing,
    )
    pieces = [slope.array for slope in slopes if slope.array]
    return assembling.joined(tracer, pieces, axis, element, order) if len(pieces) == 3 else None


def _gradient(tracer: Tracer, f: AnyArray, *varargs: Sym, axis: Sym = NONE) -> Sym | None:
    axes, kind = axes_of(tracer, axis, rank_of(f)), element_of(f).kind
    array = Term(tracer, f).astype(F64).array if kind in "iu" else f
    if not axes or not array or kind == "b" or len(varargs) not in (0, 1, len(axes)):
        return None
    spacings = varargs if varargs[1:] else (varargs or (_UNIT,)) * len(axes)
    pairs = zip(axes, spacings, strict=True)
    slopes = tuple(slope for pair in pairs if (slope := _slope(tracer, array, *pair)))
    if len(slopes) < len(axes):
        return None
    return Tup(slopes) if slopes[1:] else slopes[0]


TABLE = Table(
    "Differences and integrals",
    functions={np.diff: _diff, np.gradient: _gradient, np.trapezoid: _trapezoid},
)
