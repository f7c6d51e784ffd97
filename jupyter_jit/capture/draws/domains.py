"""The arguments that a draw takes natively. Python sees to the others, and raises if it must."""

import random
from collections.abc import Callable, Sequence

import numpy as np

from jupyter_jit.capture import numbers
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, I64, TRUE, Const, Value
from jupyter_jit.ir.draws import Domain, Draw, Param

# No arithmetic on these overflows, of which NumPy's scalars would warn.
_VAST = 1e150
# These stay within a C `long` of any size.
_MANY = 2_000_000_000
# So many bits make a `Long`, which has to be known during capture.
WHOLE_WORD = Const(I64, 64)


def _between(low: float, high: float) -> Callable[[Tracer, Value], Value]:
    return lambda t, x: t.all(t.op("le", low, x), t.op("le", x, high))


_real, _positive = _between(-_VAST, _VAST), _between(5e-324, _VAST)

_CONDITIONS: dict[Domain, Callable[[Tracer, Value], Value]] = {
    "real": _real,
    "nonzero": lambda t, x: _between(1 / _VAST, _VAST)(t, t.op("abs", x)),
    # NumPy takes -0.0 for negative.
    "scale": lambda t, x: t.all(_real(t, x), t.op("lt", 0.0, t.op("copysign", 1.0, x))),
    "positive": _positive,
    # No power of a uniform number to the reciprocal of this underflows.
    "ample": _between(0.1, _VAST),
    "rate": _between(0, _MANY),
    "chance": _between(0, 1),
    "odds": _between(5e-324, 1),
    "whole": lambda t, n: TRUE,
    "natural": lambda t, n: t.op("lt", 0, n),
    "count": _between(0, _MANY),
    "bits": lambda t, k: TRUE if k == WHOLE_WORD else _between(0, 63)(t, k),
}


def takes(draw: Draw, param: Param, argument: Sym) -> bool:
    """Whether an argument's class will do. `random` computes in that class, and NumPy converts."""
    if not isinstance(argument, Num):
        return False
    if draw.owner is random.Random and argument.cls not in (int, float, np.int64, np.float64):
        return False
    return argument.type.kind in ("iu" if param.type == I64 else "iuf")


def read(tracer: Tracer, draw: Draw, arguments: Sequence[Num]) -> tuple[list[Value], Value]:
    """Returns the draw's operands, and whether it is defined for them."""
    operands, conditions = [], []
    for param, argument in zip(draw.params, arguments, strict=True):
        number = numbers.convert(tracer, argument, float if param.type == F64 else int)
        assert number
        operands.append(number.value)
        conditions.append(_CONDITIONS[param.domain](tracer, number.value))
        if draw.name == "Random.uniform" and argument.type.is_integer:
            # Python subtracts them before it rounds.
            conditions.append(_between(-(2**52), 2**52)(tracer, argument.value))
    if draw.rising:
        conditions.append(_rises(tracer, draw, *operands[:2]))
    return operands, tracer.all(*conditions)


def _rises(tracer: Tracer, draw: Draw, low: Value, high: Value) -> Value:
    op = tracer.op
    if low.type == F64:
        return _CONDITIONS["scale"](tracer, op("sub", high, low))
    if draw.owner is not random.Random:
        return op("lt", low, high)
    is_narrow = _between(-(2**62) + 1, 2**62 - 1)
    order = op("le" if draw.method == "randint" else "lt", low, high)
    return tracer.all(order, is_narrow(tracer, low), is_narrow(tracer, high))
