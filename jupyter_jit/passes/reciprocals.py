"""Under `--fast`, multiplies by the reciprocal of a divisor that a loop does not change.

A quotient that is rounded to a whole number, or tested for equality, keeps its division: 49 / 49
is 1, and 49 * (1 / 49) is not.
"""

from collections import defaultdict

import numpy as np

from jupyter_jit.analysis.flow import closure
from jupyter_jit.ir import F32, F64, Builder, Const, Function, Op, Rewriter, Value

_STEPPED = ("floor", "ceil", "trunc", "rint", "eq")
_SMOOTH = ("add", "sub", "mul", "div", "neg", "abs", "select", "cast")


def run(function: Function) -> None:
    if not function.fast:
        return
    ops = list(function.walk())
    delicate = set(closure((x for op in ops if _is_stepped(op) for x in op.operands), _inputs))
    with Rewriter(function) as rewriter:
        by_divisor: defaultdict[Value, list[Op]] = defaultdict(list)
        for op in ops:
            if op.name == "div" and op.result.type in (F32, F64) and op.result not in delicate:
                by_divisor[op.operands[1]].append(op)
        replaced = {}
        for divisor, divisions in by_divisor.items():
            if _is_invariant(divisor, divisions, rewriter):
                factors = _reciprocal(divisor, rewriter)
                for op in divisions if factors else ():
                    replaced[op.result] = op.operands
                    _multiply(op, factors, rewriter)
        for op in ops:
            if op.name == "warn_float" and replaced.get(op.operands[0]) == op.operands[1:]:
                op.attrs["of"] = "div"


def _is_stepped(op: Op) -> bool:
    return op.name in _STEPPED or (op.name == "cast" and op.result.scalar.is_integer)


def _inputs(value: Value) -> list[Value]:
    return value.op.operands if value.op and value.op.name in _SMOOTH else []


def _depth(op: Op, rewriter: Rewriter) -> int:
    return sum(outer.is_loop for outer in rewriter.enclosing(op))


def _is_invariant(divisor: Value, divisions: list[Op], rewriter: Rewriter) -> bool:
    home = _depth(_first_chance(divisor, rewriter), rewriter)
    return any(_depth(op, rewriter) > home for op in divisions)


def _first_chance(value: Value, rewriter: Rewriter) -> Op:
    """Returns the earliest operation before which something may be computed from a value."""
    op = (value := rewriter.resolve(value)).op
    if op and value in op.results:
        return rewriter.following(op)[0]
    return next(x for x in (op or rewriter.function).body.ops if x.name != "poll")


def _reciprocal(divisor: Value, rewriter: Rewriter) -> list[Value]:
    """Returns factors whose product is the reciprocal, which may itself be too large to hold."""
    limits = np.finfo(divisor.scalar.dtype)
    with rewriter.before(_first_chance(divisor, rewriter)) as b:
        if isinstance(divisor, Const):
            return [b.op("div", 1.0, divisor)] if abs(divisor.value) >= limits.tiny else []
        scale = _scale(b, divisor, limits)
        return [b.op("div", 1.0, b.op("mul", divisor, scale)), scale]


def _scale(b: Builder, divisor: Value, limits: np.finfo) -> Value:
    is_subnormal = b.op("lt", b.op("abs", divisor), float(limits.tiny))
    return b.op("select", is_subnormal, Const(divisor.type, 1 / float(limits.eps)), 1.0)


def _multiply(division: Op, factors: list[Value], rewriter: Rewriter) -> None:
    quotient = division.operands[0]
    with rewriter.before(division) as b:
        for factor in factors:
            quotient = b.op("mul", quotient, factor)
    rewriter.replace_op(division, (), [quotient])
