"""Views that mirror an array, drop or move its axes, or take its diagonal or its real part."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.arrays import creation, grids, shaping, virtual
from jupyter_jit.capture.arrays.arguments import axes_of, axis_of
from jupyter_jit.capture.arrays.model import (
    Index,
    Order,
    Shape,
    c_order,
    dims,
    element_of,
    is_flat,
    order_of,
    rank_of,
    shape_of,
)
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.arrays.terms import Term
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Arr, Lazy, Small, Sym, integer
from jupyter_jit.capture.tracer import Tracer


def _flip(tracer: Tracer, m: AnyArray, axis: Sym = NONE) -> Sym | None:
    axes, flipped = axes_of(tracer, axis, rank_of(m)), Term(tracer, m)
    for along in axes or ():
        flipped = flipped.sliced(along, None, None, -1)
    return flipped.value if axes else None


def _flip_along(axis: int) -> Rule:
    def rule(tracer: Tracer, m: AnyArray) -> Sym | None:
        return _flip(tracer, m, integer(axis))

    return rule


def _squeeze(tracer: Tracer, a: AnyArray, axis: Sym = NONE) -> Sym | None:
    shape = shape_of(tracer, a)
    if (named := axes_of(tracer, axis, len(shape))) is None:
        return None
    dropped = [n for n in named if axis != NONE or guesses.guess(tracer, shape[n]) == 1]
    holds = tracer.all(*(tracer.op("eq" if n in dropped else "ne", shape[n], 1) for n in named))
    kept = [n for n in range(len(shape)) if n not in dropped]
    if not kept or not guesses.bet(tracer, holds, reasons.OTHER_EXTENT):
        return None
    return shaping.permuted(tracer, a, kept) if dropped else a


def _moveaxis(tracer: Tracer, a: AnyArray, source: Sym, destination: Sym) -> Sym | None:
    old, new = (axis_of(tracer, axis, rank_of(a)) for axis in (source, destination))
    if old is None or new is None:
        return None
    others = [axis for axis in range(rank_of(a)) if axis != old]
    return shaping.permuted(tracer, a, [*others[:new], old, *others[new:]])


def _ascontiguousarray(tracer: Tracer, a: AnyArray) -> Sym | None:
    if isinstance(a, Lazy) and a.base:
        return None
    shape = shape_of(tracer, a)
    layout = a.value.array.layout if isinstance(a, Arr) else None
    if layout == "C" or (not layout and order_of(tracer, a) == c_order(shape)):
        return a
    # With its axes in another order it is not contiguous, unless they are too short to tell.
    are_long = tracer.all(*(tracer.op("lt", 1, extent) for extent in shape))
    is_turned = order_of(tracer, a) not in (None, c_order(shape))
    if is_turned and guesses.bet(tracer, are_long, reasons.OTHER_EXTENT):
        return creation.copy_in_c_order(tracer, a)
    return None


def _while_unseen(tracer: Tracer, make: Callable[[], Lazy]) -> Lazy | None:
    """Returns a view that the IR cannot hold, unless it has to exist. Then NumPy makes it."""
    birth = tracer.ledger.birth(tracer.frame)
    if birth in tracer.ledger.stored or not tracer.settings.whole_arrays:
        return None
    view = make()
    if view.base:
        return view
    # A store, or any other use that could tell it from a copy, requires a view's base.
    base = replace(view, births=frozenset([birth]))
    return replace(base, base=base)


def _part(number: int) -> Rule:
    def rule(tracer: Tracer, val: AnyArray) -> Sym | None:
        if element_of(val).kind != "c":
            return None if number else val
        if (order := order_of(tracer, val)) is None:
            return None
        return _while_unseen(tracer, lambda: _half(tracer, val, order, number))

    return rule


def _half(tracer: Tracer, array: AnyArray, order: Order, part: int) -> Lazy:
    flat = is_flat(array) and not isinstance(array, Small)
    return virtual.derive(
        tracer, array, shape_of(tracer, array), order, tuple, flat=flat, part=part
    )


def _diagonal_of(tracer: Tracer, matrix: AnyArray) -> Lazy:
    def locate(index: Index) -> Index:
        return index * 2

    shape: Shape = (tracer.op("min", *shape_of(tracer, matrix)),)
    return virtual.derive(tracer, virtual.cheap(tracer, matrix), shape, c_order(shape), locate)


def _diagonal(tracer: Tracer, a: AnyArray) -> Sym | None:
    return _while_unseen(tracer, lambda: _diagonal_of(tracer, a)) if rank_of(a) == 2 else None


def _diag(tracer: Tracer, v: AnyArray) -> Sym | None:
    return grids.on_the_diagonal(tracer, v) if rank_of(v) == 1 else _diagonal(tracer, v)


def _trace(tracer: Tracer, a: AnyArray) -> Sym | None:
    return Term(tracer, _diagonal_of(tracer, a)).sum().value if len(dims(tracer, a)) == 2 else None


_real, _imag = _part(0), _part(1)
TABLE = Table(
    "Mirrors, diagonals and parts",
    functions={
        np.flip: _flip,
        np.flipud: _flip_along(0),
        np.fliplr: _flip_along(1),
        np.squeeze: _squeeze,
        np.moveaxis: _moveaxis,
        np.ascontiguousarray: _ascontiguousarray,
        np.real: _real,
        np.imag: _imag,
        np.diag: _diag,
        np.diagonal: _diagonal,
        np.trace: _trace,
    },
    methods={"squeeze": _squeeze, "diagonal": _diagonal, "trace": _trace},
    attributes={"real": _real, "imag": _imag},
)
