"""`sum`, `math.prod` and `functools.reduce`, with the very arithmetic of Python's own."""

import itertools
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from jupyter_jit.capture import opaque, operators, reasons
from jupyter_jit.capture.consuming import Aggregate
from jupyter_jit.capture.frames import Frame
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Site, Sym, Tup, integer
from jupyter_jit.capture.tracer import Restart, Stop, Tracer

# Whether this Python's `sum` keeps what rounding takes from floats, from ints among them, and from
# complex numbers.
_KEEPS_FLOATS = sum([1.0, 1e100, -1e100]) == 1
_KEEPS_INTS = sum([1.0, 2**60, -(2**60)]) == 1
_KEEPS_COMPLEX = sum([1j, 1e100j, -1e100j]) == 1j

_VAST = 2.0**1023
_NO_ERROR = Num.of(0.0)


class _Sum(Aggregate):
    def step(self, state: Sym, item: Sym) -> Sym:
        return operators.binary(self.tracer, "+", state, item)


class _CarefulSum(Aggregate):
    """While the total is a `float`, its rounding errors are added up beside it."""

    def step(self, state: Sym, item: Sym) -> Sym:
        assert isinstance(state, Tup)
        return self.tracer.dispatch([*state.items, item], self._add)

    def _add(self, total: Sym, error: Num, item: Sym) -> Sym:
        tracer, op = self.tracer, self.tracer.op
        if _KEEPS_COMPLEX and any(_is_a(each, complex) for each in (total, item)):
            raise Restart(self.site)
        if not (_is_a(total, float) and _is_a(item, float, int, bool)):
            return Tup((operators.binary(tracer, "+", self._whole(total, error), item), _NO_ERROR))
        assert isinstance(total, Num)
        assert isinstance(item, Num)
        a, b = total.value, tracer.cast(item.value, total.type)
        both = op("add", a, b)
        if item.cls is float or _KEEPS_INTS:
            leads = op("le", op("abs", b), op("abs", a))
            large, small = op("select", leads, a, b), op("select", leads, b, a)
            error = Num(float, (op("add", error.value, op("add", op("sub", large, both), small)),))
        return Tup((Num(float, (both,)), error))

    def _whole(self, total: Sym, error: Num) -> Sym:
        if not isinstance(total, Num) or total.cls is not float:
            return total
        op, x, lost = self.tracer.op, total.value, error.value
        counts = op("and", op("ne", lost, 0.0), op("finite", lost))
        return Num(float, (op("select", counts, op("add", x, lost), x),))

    def result(self, state: Sym) -> Sym:
        assert isinstance(state, Tup)
        return self.tracer.dispatch(state.items, self._whole)


def _is_a(symbol: Sym, *classes: type) -> bool:
    return isinstance(symbol, Num) and symbol.cls in classes


class _Product(Aggregate):
    def step(self, state: Sym, item: Sym) -> Sym:
        return operators.binary(self.tracer, "*", state, item)


def _finish_sum(rest: Any, _: None, total: Any) -> Callable[[], Any]:
    return partial(sum, rest, total)


def _finish_careful_sum(rest: Any, _: None, state: tuple[Any, float]) -> Callable[[], Any]:
    total, error = state
    if type(total) is not float or not error or not math.isfinite(error):
        return partial(sum, rest, total)
    # A vast term drives the start into the error that `sum` keeps, and its opposite leaves zero.
    return partial(sum, itertools.chain((_VAST, -_VAST, total), rest), error)


def _finish_product(rest: Any, _: None, total: Any) -> Callable[[], Any]:
    return partial(math.prod, rest, start=total)


def begin(function: Any, tracer: Tracer, caller: Frame, site: Site, start: Sym | None) -> Aggregate:
    call = tracer, caller, site, function.__name__
    if function is math.prod:
        product = _Product(*call, start or integer(1))
        product.finisher = _finish_product
        return product
    start = start or integer(0)
    is_careful = _KEEPS_FLOATS and not tracer.fast and _is_a(start, int, float, complex)
    total = _CarefulSum(*call, Tup((start, _NO_ERROR))) if is_careful else _Sum(*call, start)
    if not _is_a(start, bool):
        total.finisher = _finish_careful_sum if is_careful else _finish_sum
    return total


class Reduction(Aggregate):
    """It is `given` the function. The state is a tuple, which is empty until there is a value."""

    @staticmethod
    def finisher(rest: Any, function: Any, state: tuple[Any, ...]) -> Callable[[], Any]:
        return partial(reduce, function, rest, *state)

    def step(self, state: Sym, item: Sym) -> Sym:
        return Tup((item,))

    def offer(self, item: Sym, stop: Callable[[], None]) -> None:
        tracer, item = self.tracer, opaque.lasting(self.tracer, item)

        def combined(state: Sym) -> Sym:
            assert isinstance(state, Tup)
            if not state.items:
                return item
            result = tracer.settings.call(tracer, self.given, [*state.items, item], {})
            return opaque.lasting(tracer, result)

        self.take(tracer.dispatch([self.state], combined))

    def result(self, state: Sym) -> Sym:
        return self.tracer.dispatch([state], _only_item)


def _only_item(state: Sym) -> Sym:
    assert isinstance(state, Tup)
    if not state.items:
        raise Stop(reasons.EMPTY)
    return state.items[0]
