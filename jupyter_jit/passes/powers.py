"""Works out `x ** 2`, `x ** 1.5` and the like without `pow`, and to the same bits.

The C library's `pow` is not correctly rounded, but it errs only where the true power lies very near
the middle between two floats. So the power is computed to twice the precision, with a few
multiplies that vectors can do, and `pow` is called for the one value in thirty that lies there.
"""

import platform
from typing import NamedTuple

from jupyter_jit.ir import F64, Builder, Const, Function, Op, Rewriter, Value

# Within this range, glibc's error bound is under 0.515 ulp, and no product here overflows or
# underflows. Other libraries promise nothing, so they are always called.
_IS_BOUNDED = platform.libc_ver()[0] == "glibc"
_RANGE, _ERROR = 2.0**100, 0.515
_LARGEST_EXPONENT = 16


class _Wide(NamedTuple):
    """The sum of a float and a far smaller one, if that is not zero."""

    high: Value
    low: Value | None = None


def run(function: Function) -> None:
    powers = [op for op in function.walk() if _IS_BOUNDED and _exponent(op)]
    if not powers:
        return
    with Rewriter(function) as rewriter:
        for op in powers:
            if any(outer.is_loop for outer in rewriter.enclosing(op)):
                _replace(op, rewriter)


def _exponent(op: Op) -> float | None:
    """Returns the exponent of a `pow`, if it is a small multiple of one half."""
    if op.name != "libm" or op.attrs != {"name": "pow"} or op.result.type != F64:
        return None
    exponent = op.operands[1]
    if not isinstance(exponent, Const) or not abs(exponent.value) <= _LARGEST_EXPONENT:
        return None
    return None if exponent.value % 0.5 or exponent.value == 1 else float(exponent.value)


def _replace(op: Op, rewriter: Rewriter) -> None:
    exponent, following = _exponent(op), rewriter.following(op)[0]
    assert exponent
    # Only `pow` can give something to warn about.
    warns = following.name == "warn_float" and following.operands[0] is op.result
    with rewriter.before(op) as b:
        nearest, is_sure = _estimate(b, op.operands[0], exponent)
        scope = b.scope()
        with b.inside(scope.body):
            sure, unsure = b.branch(is_sure)
        with b.inside(sure):
            b.yield_to(scope, [nearest])
        with b.inside(unsure):
            called = b.op("libm", *op.operands, name="pow", rare=True)
            if warns:
                b.emit("warn_float", [called, *following.operands[1:]], **following.attrs)
                rewriter.erase(following)
            b.yield_to(scope, [called])
    rewriter.replace_op(op, (), scope.add_results(F64))


def _estimate(b: Builder, x: Value, exponent: float) -> tuple[Value, Value]:
    """Returns the float nearest to the power, and whether `pow` is sure to give it."""
    nearest, rest = _raise(b, x, exponent)
    assert rest
    # A square or a root is the nearest float already, so what follows need not wait for the rest.
    if exponent not in (2, 0.5):
        nearest, rest = _normalise(b, nearest, rest)
    # It is far enough from the middle if a little more of the rest would still round away.
    stays = b.op("eq", b.op("fma", rest, 0.5 / (1 - _ERROR), nearest), nearest)
    size = nearest if exponent % 2 == 0 else b.op("abs", nearest)
    return nearest, b.all(stays, b.op("lt", 1 / _RANGE, size), b.op("lt", size, _RANGE))


def _raise(b: Builder, x: Value, exponent: float) -> _Wide:
    whole, half = divmod(abs(exponent), 1)
    result, square = _root(b, x) if half else None, _Wide(x)
    for bit in range(int(whole).bit_length()):
        square = _multiply(b, square, square) if bit else square
        if int(whole) >> bit & 1:
            result = _multiply(b, result, square) if result else square
    assert result
    return _invert(b, result) if exponent < 0 else result


def _multiply(b: Builder, x: _Wide, y: _Wide) -> _Wide:
    high = b.op("mul", x.high, y.high)
    low = b.op("fma", x.high, y.high, b.op("neg", high))
    for small, large in ((x.low, y.high), (y.low, x.high)):
        low = b.op("fma", small, large, low) if small else low
    return _Wide(high, low)


def _root(b: Builder, x: Value) -> _Wide:
    root = b.op("sqrt", x)
    shortfall = b.op("fma", b.op("neg", root), root, x)
    return _Wide(root, b.op("div", shortfall, b.op("add", root, root)))


def _invert(b: Builder, x: _Wide) -> _Wide:
    inverse = b.op("div", 1.0, x.high)
    negated = b.op("neg", inverse)
    shortfall = b.op("fma", negated, x.high, 1.0)
    shortfall = b.op("fma", negated, x.low, shortfall) if x.low else shortfall
    return _Wide(inverse, b.op("mul", shortfall, inverse))


def _normalise(b: Builder, high: Value, low: Value) -> tuple[Value, Value]:
    """Returns the float nearest to a sum, and what is left."""
    nearest = b.op("add", high, low)
    return nearest, b.op("add", b.op("sub", high, nearest), low)
