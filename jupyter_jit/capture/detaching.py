"""`stop_gradient`, and the marks that it leaves in code that is to be differentiated."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from jupyter_jit.capture import reasons
from jupyter_jit.capture.arrays import virtual
from jupyter_jit.capture.meshed import Attr
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, AnyArray, Fld, Sym, Tup
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import Value
from jupyter_jit.layouts import Field
from jupyter_jit.layouts.meshes import Attribute

T = TypeVar("T")


def stop_gradient(x: T, /) -> T:
    """Returns `x`, which derivatives take as fixed: a number, array, field, attribute or tuple."""
    return x


def stop_gradient_during(
    fixed: Any, function: Callable[..., T], /, *args: Any, **keywords: Any
) -> T:
    """Returns `function(*args, **keywords)`, in which derivatives take `fixed` as fixed.

    That is an array, field, attribute or tuple of them, by whatever name the function reads it.
    """
    hold(fixed, True)
    result = function(*args, **keywords)
    hold(fixed, False)
    return result


def _detached(tracer: Tracer, symbol: Sym) -> Sym:
    def detach(value: Value) -> Value:
        return tracer.op("detach", value)

    if isinstance(symbol, Num):
        return (
            replace(symbol, parts=tuple(map(detach, symbol.parts))) if _varies(symbol) else symbol
        )
    if isinstance(symbol, AnyArray):
        array = virtual.real(tracer, symbol)
        return replace(array, value=detach(array.value))
    if isinstance(symbol, Fld):
        return replace(symbol, plane=detach(symbol.plane))
    if isinstance(symbol, Attr):
        return replace(symbol, values=detach(symbol.values))
    if isinstance(symbol, Tup):
        return Tup(tuple(_stop_gradient(tracer, item) for item in symbol.items))
    raise Stop(reasons.unsupported("`stop_gradient` of anything but numbers, arrays and fields"))


def _varies(number: Num) -> bool:
    return number.type.kind in "fc" and number.constant is None


def _stop_gradient(tracer: Tracer, x: Sym, /) -> Sym:
    return tracer.dispatch([x], partial(_detached, tracer)) if tracer.settings.complete else x


def hold(fixed: Any, holds: bool, /) -> None:
    """Marks where the reads of some arrays and fields begin to pass no derivative, or cease to."""
    if type(fixed) is tuple:
        for each in fixed:
            hold(each, holds)
    elif not isinstance(fixed, np.ndarray | Field | Attribute):
        raise TypeError(f"only arrays and fields can be held fixed, not {type(fixed).__name__!r}")


def _hold(tracer: Tracer, fixed: Sym, holds: Sym, /) -> Sym | None:
    if isinstance(fixed, Tup):
        marks = [
            tracer.dispatch([item], lambda x: _hold(tracer, x, holds) or x) for item in fixed.items
        ]
        return NONE if all(mark == NONE for mark in marks) else None
    if not isinstance(fixed, AnyArray | Fld | Attr):
        return None
    if tracer.settings.complete:
        # A lazy array would be computed, and so read its operands, on the other side of the mark.
        tracer.settle(finishing=True)
        tracer.op("detach", _memory(tracer, fixed), holds=holds == Num.of(True))
    return NONE


def _memory(tracer: Tracer, symbol: AnyArray | Fld | Attr) -> Value:
    if isinstance(symbol, Fld):
        return symbol.plane
    return symbol.values if isinstance(symbol, Attr) else virtual.real(tracer, symbol).value


FUNCTIONS: dict[Any, Rule] = {stop_gradient: _stop_gradient, hold: _hold}
