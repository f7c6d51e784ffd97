"""`stop_gradient`, and the marks that it leaves in code that is to be differentiated."""

from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from jupyter_jit.capture import reasons
from jupyter_jit.capture.arrays import virtual
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import AnyArray, Fld, Sym, Tup
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import Value

T = TypeVar("T")


def stop_gradient(x: T, /) -> T:
    """Returns `x`: a number, an array, a field or a tuple of them. Derivatives take it as fixed."""
    return x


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
    if isinstance(symbol, Tup):
        return Tup(tuple(_stop_gradient(tracer, item) for item in symbol.items))
    raise Stop(reasons.unsupported("`stop_gradient` of anything but numbers, arrays and fields"))


def _varies(number: Num) -> bool:
    return number.type.kind in "fc" and number.constant is None


def _stop_gradient(tracer: Tracer, x: Sym, /) -> Sym:
    return tracer.dispatch([x], partial(_detached, tracer)) if tracer.settings.complete else x


FUNCTIONS: dict[Any, Rule] = {stop_gradient: _stop_gradient}
