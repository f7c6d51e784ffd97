"""Under `--fast`, `abs(z) > r` compares squares."""

import numpy as np

from jupyter_jit.ir import BOOL, Builder, Const, Op, Rewriter, Rule, Value


def _parts(value: Value) -> list[Value]:
    op = value.made_by("libm")
    return op.operands if op and op.attrs == {"name": "hypot"} else []


def _square(builder: Builder, value: Value) -> Value:
    """Keeps the sign, so that squares are in the order of what was squared."""
    if parts := _parts(value):
        return builder.op("add", *(builder.op("mul", part, part) for part in parts))
    return builder.op("mul", value, builder.op("abs", value))


def _compare_squares(op: Op, rewriter: Rewriter) -> list[Value] | None:
    if not rewriter.function.fast or not any(map(_parts, op.operands)):
        return None
    limits = np.finfo(op.operands[0].scalar.dtype)
    least, most = float(limits.tiny), float(limits.max)
    radius = next((value.value for value in op.operands if isinstance(value, Const)), None)
    if radius is not None and not least < radius * radius < most:
        return None
    with rewriter.before(op) as builder:
        squares = [_square(builder, value) for value in op.operands]
        if radius is not None:
            return [builder.op(op.name, *squares)]
        # Where both squares vanish, or one is not finite, they say nothing.
        total = builder.op("add", *(builder.op("abs", square) for square in squares))
        tell = builder.op("and", builder.op("lt", least, total), builder.op("finite", total))
        scope = builder.scope()
        with builder.inside(scope.body):
            quick, careful = builder.branch(tell)
        with builder.inside(quick):
            builder.yield_to(scope, [builder.op(op.name, *squares)])
        with builder.inside(careful):
            # Marked, so that it is neither rewritten again nor merged with the one it replaces.
            operands = [
                builder.op("libm", *parts, name="hypot", rare=True)
                if (parts := _parts(value))
                else value
                for value in op.operands
            ]
            builder.yield_to(scope, [builder.op(op.name, *operands)])
        return scope.add_results(BOOL)


RULES: dict[str, list[Rule]] = {"lt": [_compare_squares], "le": [_compare_squares]}
