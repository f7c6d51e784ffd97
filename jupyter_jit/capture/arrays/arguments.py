"""Reads the arguments that NumPy's functions have in common. None means that NumPy has to."""

import numpy as np

from jupyter_jit.capture import guesses, numbers
from jupyter_jit.capture.arrays.model import MOST_AXES, Shape
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, Known, Lst, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Const, Scalar, Value
from jupyter_jit.ir.types import scalar_of

YES, NO = Num.of(True), Num.of(False)
FIRST_AXIS = Num.of(0)


def is_index(symbol: Sym) -> bool:
    """A bool is a mask to NumPy, not an index."""
    return isinstance(symbol, Num) and symbol.type.is_integer


def index_of(tracer: Tracer, symbol: Sym) -> Value:
    assert isinstance(symbol, Num)
    value = numbers.index(tracer, symbol)
    assert value
    return value


def listed(symbol: Sym) -> tuple[Sym, ...]:
    """Returns the items of an argument that may be one thing or a sequence of them."""
    return symbol.items if isinstance(symbol, Tup | Lst) else (symbol,)


def whole_number(tracer: Tracer, symbol: Sym) -> int | None:
    """Returns a small integer that decides the structure of an operation, if it can be known."""
    value = guesses.pinned(tracer, index_of(tracer, symbol)) if is_index(symbol) else None
    return int(value.value) if isinstance(value, Const) else None


def axis_of(tracer: Tracer, symbol: Sym, rank: int) -> int | None:
    axis = whole_number(tracer, symbol)
    return axis % rank if axis is not None and -rank <= axis < rank else None


def axes_of(tracer: Tracer, symbol: Sym, rank: int) -> tuple[int, ...] | None:
    """Returns the distinct axes that `axis=` names."""
    if symbol == NONE:
        return tuple(range(rank))
    given = symbol.items if isinstance(symbol, Tup) else (symbol,)
    axes = tuple(axis for each in given if (axis := axis_of(tracer, each, rank)) is not None)
    return axes if len(set(axes)) == len(given) else None


def extents_of(tracer: Tracer, symbol: Sym) -> Shape | None:
    """Returns what `shape=` asks for. Its extents may be negative."""
    entries = listed(symbol)
    if not 0 < len(entries) <= MOST_AXES or not all(map(is_index, entries)):
        return None
    return tuple(guesses.fixed(tracer, index_of(tracer, entry)) for entry in entries)


def dtype_of(symbol: Sym, default: Scalar) -> Scalar | None:
    if symbol == NONE:
        return default
    try:
        return scalar_of(np.dtype(symbol.value)) if isinstance(symbol, Known) else None
    except (TypeError, ValueError, SyntaxError):
        return None
