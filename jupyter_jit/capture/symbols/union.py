"""What a symbol may be, and the symbols for constants."""

from __future__ import annotations

from typing import Any

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.capture.meshed import Meshed
from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.capture.symbols.arrays import AnyArray, Arr, Fld, Lazy, Small
from jupyter_jit.capture.symbols.streams import (
    Counted,
    Generator,
    Piped,
    Suspended,
)
from jupyter_jit.capture.symbols.values import (
    Bound,
    Cell,
    Closure,
    Either,
    Formula,
    Keywords,
    Known,
    Letter,
    Long,
    Lst,
    Method,
    Obj,
    Packed,
    Part,
    Range,
    Ref,
    Row,
    Slice,
    Super,
    Tup,
    View,
    Virtual,
    Window,
)
from jupyter_jit.ir import FALSE, I64, OBJECT, Const, Value, kinds
from jupyter_jit.ir.types import U64
from jupyter_jit.layouts import Field

Sym = (
    Num | Known | Ref | Obj | Arr | Lazy | Small | Tup | Lst | Keywords | Slice | Range
    | Method | Bound | Cell | Closure | Either | Counted | Generator | Fld | Long | Formula
    | Meshed | Part | View | Letter | Window | Suspended | Piped | Virtual | Packed | Super
)  # fmt: skip

TRANSIENT = (Lst, Keywords, Counted, Generator, Piped)
"""Exactly these classes are mutable but have no identity, so they live in one slot only."""


def known(value: Any) -> Known:
    return Known(type(value), value)


NONE = known(None)
UNBOUND = known(cpython.UNBOUND)
UNTOUCHED = known(cpython.UNTOUCHED)
ANYTHING = Obj(Const(OBJECT))
"""The form of an object of which nothing is known."""


def literal(value: Any) -> Sym:
    """Returns the symbol for a constant in the code."""
    cls = type(value)
    if cls in kinds.NUMBERS and kinds.is_a(value, kinds.kind_of_class(cls)):
        return Num.of(value)
    if kinds.is_a(value, kinds.LONG):
        return Long(Const(U64, value), FALSE)
    if cls is tuple:
        return Tup(tuple(map(literal, value)))
    if cls is slice:
        return Slice(literal(value.start), literal(value.stop), literal(value.step))
    return known(value)


def integer(value: Value | int) -> Num:
    return Num(int, (value if isinstance(value, Value) else Const(I64, value),))


def boolean(value: Value) -> Num:
    return Num(bool, (value,))


def class_of(symbol: Sym) -> type | None:
    if isinstance(symbol, Num | Known | Obj | Meshed):
        return symbol.cls
    if isinstance(symbol, Long | Formula):
        return int
    if isinstance(symbol, Letter | Window):
        return str
    if isinstance(symbol, AnyArray):
        return np.ndarray
    return {Tup: tuple, Lst: list, Row: list, Range: range, Fld: Field}.get(type(symbol))
