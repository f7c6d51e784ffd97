"""The `math` module. Where it would raise, a check fails."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from jupyter_jit.capture.numbers import casts, floats, integers, reasons, ufuncs
from jupyter_jit.capture.numbers.conditions import (
    all_finite,
    any_of,
    forbid,
    is_infinite,
    is_nan,
    require,
    require_finite,
    require_no_new_infinity,
)
from jupyter_jit.capture.numbers.floats import function
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.rules import (
    Result,
    Rule,
    is_real,
    on_floats,
    on_ints,
    python_number,
)
from jupyter_jit.ir import F64, I64, Value, const

Build = Callable[..., Value]


def _total(name: str) -> Build:
    """A C function that is defined everywhere and never overflows."""
    return lambda emit, *args: function(emit, name, *args)


def _partial(name: str, undefined: Callable[[Emitter, Value], Value]) -> Build:
    """A C function with a domain. Testing the argument lets the check run ahead of the call."""

    def build(emit: Emitter, x: Value) -> Value:
        forbid(emit, undefined(emit, x), reasons.DOMAIN)
        return emit.op("sqrt", x) if name == "sqrt" else function(emit, name, x)

    return build


def _growing(name: str) -> Build:
    """A C function that can overflow."""

    def build(emit: Emitter, x: Value) -> Value:
        result = function(emit, name, x)
        require_no_new_infinity(emit, result, x, reason=reasons.TOO_LARGE)
        return result

    return build


def _finite(build: Build) -> Build:
    """A function that raises only where C gives an infinity or NaN, which is rare otherwise."""

    def checked(emit: Emitter, *args: Value) -> Value:
        result = build(emit, *args)
        require(emit, emit.op("finite", result), reasons.NOT_FINITE)
        return result

    return checked


def _not_positive(emit: Emitter, x: Value) -> Value:
    return emit.op("le", x, 0.0)


def _beyond_one(emit: Emitter, x: Value) -> Value:
    return emit.op("lt", 1.0, emit.op("abs", x))


def _log(emit: Emitter, *args: Value) -> Value:
    logs = [_partial("log", _not_positive)(emit, x) for x in args]
    return floats.OPERATORS["/"](emit, *logs) if len(logs) == 2 else logs[0]


def _to_int(name: str) -> Rule:
    def build(emit: Emitter, a: Num) -> Result:
        if not hasattr(a.cls, f"__{name}__"):
            # Without the method, `trunc` raises and the others go through a float.
            if name == "trunc":
                return None
            a = casts.cast(emit, a, float)
        if a.type.is_float and name != "trunc":
            a = python_number(emit.op(name, emit.cast(a.value, F64)))
        return casts.cast(emit, a, int)

    return Rule(build, accepts=is_real)


def _hypot(emit: Emitter, *sides: Value) -> Value:
    """Python's own algorithm rounds correctly unless the answer is all but midway between floats.

    So does this one: it corrects a plain root by what the roundings lost, and checks for that case.
    """

    def add(a: Value, b: Value) -> Value:
        return emit.op("add", a, b)

    def sub(a: Value, b: Value) -> Value:
        return emit.op("sub", a, b)

    squares = [emit.op("mul", x, x) for x in sides]
    sums = [squares[0]]
    for square in squares[1:]:
        sums.append(add(sums[-1], square))
    total = sums[-1]
    root = emit.op("sqrt", total)
    zero = emit.all(*(emit.op("eq", x, 0.0) for x in sides))
    moderate = emit.all(emit.op("lt", 1e-250, total), emit.op("lt", total, 1e250))
    if emit.fast:
        require(emit, emit.op("or", zero, moderate), reasons.DELICATE)
        return root
    lost = [emit.op("fma", emit.op("neg", root), root, total)]
    for x, square in zip(sides, squares, strict=True):
        lost.append(emit.op("fma", x, x, emit.op("neg", square)))
    for before, square, after in zip(sums, squares[1:], sums[1:], strict=False):
        kept = sub(after, before)
        lost.append(add(sub(before, sub(after, kept)), sub(square, kept)))
    step = emit.op("div", reduce(add, lost), add(root, root))
    low, high = (add(root, emit.op("mul", step, 1 + doubt)) for doubt in (-(2.0**-30), 2.0**-30))
    sure = emit.all(moderate, emit.op("eq", low, high))
    require(emit, emit.op("or", zero, sure), reasons.DELICATE)
    return emit.op("select", zero, 0.0, low)


def _isclose(emit: Emitter, a: Value, b: Value) -> Value:
    gap = emit.op("abs", emit.op("sub", b, a))
    near = [emit.op("le", gap, emit.op("abs", emit.op("mul", 1e-9, x))) for x in (a, b)]
    return emit.op("or", emit.op("eq", a, b), emit.all(all_finite(emit, a, b), any_of(emit, *near)))


def _split(ufunc: np.ufunc, second: type) -> Rule:
    """`modf` or `frexp`, whose second result the C library returns through a pointer."""

    def build(emit: Emitter, a: Num) -> Result:
        x = casts.cast(emit, casts.cast(emit, a, float), np.float64)
        require_finite(emit, x.value)
        fraction, rest = ufuncs.inner_loop(emit, ufunc, [x])
        return Num(float, fraction.parts), casts.cast(emit, rest, second)

    return Rule(build, accepts=is_real)


def _ldexp(emit: Emitter, a: Num, n: Num) -> Result:
    if n.cls not in (bool, int):
        return None
    operands = [Num(np.float64, casts.cast(emit, a, float).parts), casts.cast(emit, n, np.int64)]
    (result,) = ufuncs.inner_loop(emit, np.ldexp, operands)
    require_finite(emit, result.value)
    return Num(float, result.parts)


def _gcd(emit: Emitter, *numbers: Value) -> Value:
    # NumPy's loop takes absolute values, which the lowest integer does not have.
    operands = [Num(np.int64, (integers.absolute(emit, n),)) for n in numbers]
    return reduce(lambda a, b: ufuncs.inner_loop(emit, np.gcd, [a, b])[0], operands).value


def _lcm(emit: Emitter, a: Value, b: Value) -> Value:
    share = emit.op("floordiv", a, _gcd(emit, a, b))
    return integers.absolute(emit, integers.checked(emit, "mul", share, b))


def _isqrt(emit: Emitter, n: Value) -> Value:
    require(emit, emit.op("le", 0, n), reasons.DOMAIN)
    # Just under a large square the float's root rounds up to the next integer. It is never short.
    root = emit.cast(emit.op("sqrt", emit.cast(n, F64)), I64)
    return emit.op("sub", root, emit.cast(emit.op("lt", n, emit.op("mul", root, root)), I64))


def _factorial(emit: Emitter, n: Value) -> Value:
    require(emit, emit.op("le", 0, n), reasons.DOMAIN)
    require(emit, emit.op("le", n, 20), reasons.OVERFLOW)
    result: Value = const(1)
    for k in range(2, 21):
        result = emit.op("select", emit.op("eq", n, k), math.factorial(k), result)
    return result


BY_NAME: dict[str, Rule] = {
    **{n: on_floats(_total(n)) for n in ("atan", "asinh", "tanh", "cbrt", "erf", "erfc")},
    **{n: on_floats(_growing(n)) for n in ("exp", "exp2", "expm1", "sinh", "cosh")},
    **{n: on_floats(_partial(n, is_infinite)) for n in ("sin", "cos", "tan")},
    **{n: on_floats(_partial(n, _beyond_one)) for n in ("asin", "acos")},
    **{n: on_floats(_partial(n, _not_positive)) for n in ("log2", "log10")},
    **{n: on_floats(_finite(_total(n))) for n in ("acosh", "atanh", "log1p")},
    **{n: _to_int(n) for n in ("floor", "ceil", "trunc")},
    "atan2": on_floats(_total("atan2"), (2,)),
    "copysign": on_floats(lambda emit, x, y: emit.op("copysign", x, y), (2,)),
    "degrees": on_floats(lambda emit, x: emit.op("mul", x, 180 / math.pi)),
    "fabs": on_floats(lambda emit, x: emit.op("abs", x)),
    "factorial": on_ints(_factorial),
    "fma": on_floats(_finite(_total("fma")), (3,)),
    "fmod": on_floats(_finite(floats.fmod), (2,)),
    "frexp": _split(np.frexp, int),
    "gcd": on_ints(_gcd, range(1, 9)),
    "hypot": on_floats(_hypot, range(2, 9)),
    "isclose": on_floats(_isclose, (2,)),
    "isfinite": on_floats(all_finite),
    "isinf": on_floats(is_infinite),
    "isnan": on_floats(is_nan),
    "isqrt": on_ints(_isqrt),
    "lcm": on_ints(_lcm, (2,)),
    "ldexp": Rule(_ldexp, (2,), is_real),
    "log": on_floats(_log, (1, 2)),
    "modf": _split(np.modf, float),
    "nextafter": on_floats(_total("nextafter"), (2,)),
    "pow": on_floats(floats.OPERATORS["**"], (2,)),
    "radians": on_floats(lambda emit, x: emit.op("mul", x, math.pi / 180)),
    "remainder": on_floats(_finite(_total("remainder")), (2,)),
    "sqrt": on_floats(_partial("sqrt", lambda emit, x: emit.op("lt", x, 0.0))),
}

RULES: dict[object, Rule] = {
    getattr(math, name): rule for name, rule in BY_NAME.items() if hasattr(math, name)
}
