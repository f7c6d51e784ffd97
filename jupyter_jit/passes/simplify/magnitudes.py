"""`abs(z) > r` compares squares, and calls `hypot` only where they are too close to tell.

Under `--fast`, a constant radius needs no second opinion.
"""

import numpy as np

from jupyter_jit.ir import BOOL, Builder, Const, Op, Rewriter, Rule, Value

# Squares that differ by this many roundings are in the order of their roots, as any C library
# computes those.
_MARGIN = 64


def _parts(value: Value) -> list[Value]:
    op = value.made_by("libm")
    return op.operands if op and op.attrs == {"name": "hypot"} else []


def _square(builder: Builder, value: Value) -> Value:
    """Keeps the sign, so that squares are in the order of what was squared."""
    if parts := _parts(value):
        return builder.op("add", *(builder.op("mul", part, part) for part in parts))
    return builder.op("mul", value, builder.op("abs", value))


def _doubt(builder: Builder, square: Value) -> Value:
    """Returns how far another square must be from this one to be surely on that side of it."""
    limits = np.finfo(square.scalar.dtype)
    # By way of a multiple, so that it is infinite where a neighbour might have overflowed.
    multiple = builder.op("mul", builder.op("abs", square), _MARGIN)
    return builder.op("add", builder.op("mul", multiple, float(limits.eps)), float(limits.tiny))


def _carefully(builder: Builder, value: Value) -> Value:
    parts = _parts(value)
    return builder.op("libm", *parts, name="hypot", rare=True) if parts else value


def _compare_squares(op: Op, rewriter: Rewriter) -> list[Value] | None:
    if not any(map(_parts, op.operands)):
        return None
    limits = np.finfo(op.operands[0].scalar.dtype)
    radius = next((value.value for value in op.operands if isinstance(value, Const)), None)
    if radius is not None and not float(limits.tiny) < radius * radius < float(limits.max):
        return None
    with rewriter.before(op) as builder:
        squares = [_square(builder, value) for value in op.operands]
        if radius is not None and rewriter.function.fast:
            return [builder.op(op.name, *squares)]
        steadier = squares[bool(_parts(op.operands[0]))]
        gap = builder.op("abs", builder.op("sub", *squares))
        is_clear = builder.op("lt", _doubt(builder, steadier), gap)
        scope = builder.scope()
        with builder.inside(scope.body):
            quick, careful = builder.branch(is_clear)
        with builder.inside(quick):
            builder.yield_to(scope, [builder.op(op.name, *squares)])
        with builder.inside(careful):
            roots = [_carefully(builder, value) for value in op.operands]
            builder.yield_to(scope, [builder.op(op.name, *roots)])
        return scope.add_results(BOOL)


RULES: dict[str, list[Rule]] = {"lt": [_compare_squares], "le": [_compare_squares]}
