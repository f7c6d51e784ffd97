"""Rules for arithmetic, comparisons, casts and warnings. Each holds bit for bit."""

import math

import numpy as np

from jupyter_jit.analysis.intervals import fits, split_offset
from jupyter_jit.ir import (
    BOOL,
    FALSE,
    OPERATIONS,
    TRUE,
    Const,
    Op,
    Rewriter,
    Rule,
    Scalar,
    Value,
    const,
    fold,
)
from jupyter_jit.ir.arithmetic import float_flags

_ROUNDINGS = ("floor", "ceil", "trunc", "rint")


def _fold(op: Op, rewriter: Rewriter) -> list[Value] | None:
    return fold(op)


def _join_offsets(op: Op, rewriter: Rewriter) -> list[Value] | None:
    """(x + c1) + c2 is x + (c1 + c2), since integers wrap."""
    type = op.result.scalar
    if not type.is_integer:
        return None
    inner, outer_offset = split_offset(op.result)
    base, inner_offset = split_offset(inner)
    if base is inner:
        return None
    with rewriter.before(op) as b:
        return [b.op("add", base, const(inner_offset + outer_offset, type))]


def _cancel(op: Op, rewriter: Rewriter) -> list[Value] | None:
    """(x + c1) - (x + c2) is c1 - c2: the length of the slice `x : x + 3`."""
    type = op.result.scalar
    if not type.is_integer:
        return None
    (a, a_offset), (b, b_offset) = map(split_offset, op.operands)
    return [const(a_offset - b_offset, type)] if a is b else None


def _holds_exactly(source: Scalar, target: Scalar) -> bool:
    if source.is_float:
        return target.is_float and target.bits >= source.bits
    if target.is_float:
        largest = 2 << int(np.finfo(target.dtype).nmant)
        return fits(source.limits, (-largest, largest))
    return fits(source.limits, target.limits)


def _cast_of_cast(op: Op, rewriter: Rewriter) -> list[Value] | None:
    inner = op.operands[0].made_by("cast")
    if inner is None:
        return None
    source, middle, target = inner.operands[0].scalar, inner.result.scalar, op.result.scalar
    if middle.is_float and target.is_integer and not source.is_float:
        # From a float, what does not fit is anything; from an integer it would wrap.
        skips = _holds_exactly(source, middle) and _holds_exactly(source, target)
    else:
        all_integers = source.is_integer and middle.is_integer and target.is_integer
        skips = _holds_exactly(source, middle) or (all_integers and target.bits <= middle.bits)
    if not skips:
        return None
    with rewriter.before(op) as b:
        return [b.cast(inner.operands[0], target)]


def _cast_of_trunc(op: Op, rewriter: Rewriter) -> None:
    if op.result.scalar.is_integer and (trunc := op.operands[0].made_by("trunc")):
        rewriter.set_operands(op, trunc.operands)


def _is_from_integer(value: Value) -> bool:
    cast = value.made_by("cast")
    return cast is not None and not cast.operands[0].scalar.is_float


def _is_finite(value: Value) -> bool:
    if isinstance(value, Const):
        return math.isfinite(value.value)
    return _is_from_integer(value) and value.scalar.bits >= 32


def _already_whole(op: Op, rewriter: Rewriter) -> list[Value] | None:
    (value,) = op.operands
    is_whole = _is_from_integer(value) or (value.op is not None and value.op.name in _ROUNDINGS)
    return [value] if is_whole else None


def _always_finite(op: Op, rewriter: Rewriter) -> list[Value] | None:
    return [TRUE] if _is_finite(op.operands[0]) else None


def _select_on_not(op: Op, rewriter: Rewriter) -> None:
    condition, a, b = op.operands
    if negation := condition.made_by("not"):
        rewriter.set_operands(op, [negation.operands[0], b, a])


def _select_of_bools(op: Op, rewriter: Rewriter) -> list[Value] | None:
    condition, x, y = op.operands
    if op.result.type != BOOL or not (isinstance(x, Const) or isinstance(y, Const)):
        return None
    with rewriter.before(op) as b:
        if not isinstance(x, Const):
            condition, x, y = b.op("not", condition), y, x
        if x == TRUE:
            return [b.op("or", condition, y)]
        return [b.op("and", b.op("not", condition), y)]


def _select_of_extreme(op: Op, rewriter: Rewriter) -> list[Value] | None:
    """Python's min and max arrive as a comparison and a choice."""
    condition, *choices = op.operands
    test = condition.made_by("lt") or condition.made_by("le")
    if test is None or test.operands not in (choices, choices[::-1]):
        return None
    if not op.result.scalar.is_integer:
        return None
    with rewriter.before(op) as b:
        return [b.op("min" if test.operands == choices else "max", *choices)]


def _compare_choice(op: Op, rewriter: Rewriter) -> list[Value] | None:
    """Comparing a choice of constants with a constant, as for a type tag, asks its condition."""
    select, other = op.operands[0].made_by("select"), op.operands[1]
    if select is None or not all(isinstance(x, Const) for x in (other, *select.operands[1:])):
        return None
    with rewriter.before(op) as b:
        answers = [b.op(op.name, choice, other) for choice in select.operands[1:]]
        return [b.op("select", select.operands[0], *answers)]


def _silent_warn(op: Op, rewriter: Rewriter) -> list[Value] | None:
    return [] if op.operands[0] == FALSE else None


def _silent_warn_float(op: Op, rewriter: Rewriter) -> list[Value] | None:
    if _is_finite(op.operands[0]):
        return []
    numbers = [value.value for value in op.operands if isinstance(value, Const)]
    is_silent = len(numbers) == len(op.operands) and not float_flags(numbers[0], numbers[1:])
    return [] if is_silent else None


_SPECIAL: dict[str, list[Rule]] = {
    "add": [_join_offsets],
    "sub": [_cancel, _join_offsets],
    "cast": [_cast_of_cast, _cast_of_trunc],
    "finite": [_always_finite],
    "select": [_select_on_not, _select_of_bools, _select_of_extreme],
    **{name: [_already_whole] for name in _ROUNDINGS},
    **{name: [_compare_choice] for name in ("eq", "ne", "lt", "le")},
}

RULES: dict[str, list[Rule]] = {
    **{
        name: [_fold, *_SPECIAL.get(name, ())]
        for name, operation in OPERATIONS.items()
        if operation.speculative
    },
    "warn": [_silent_warn],
    "warn_float": [_silent_warn_float],
}
