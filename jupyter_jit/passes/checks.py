"""Removes the checks, and the arithmetic around them, that integer ranges make needless.

Everything is decided before anything is edited, from facts that hold above the operation in
question, so no check is its own proof. A rewritten operation may rely on such a fact, but only its
users do, and they stay below it; if `licm` lifts it, it computes the same from the same operands.
"""

from collections.abc import Callable
from typing import NamedTuple

from jupyter_jit.analysis.facts import Facts
from jupyter_jit.analysis.intervals import FAR
from jupyter_jit.analysis.ranges import survey
from jupyter_jit.ir import I64, Const, Function, Op, Operand, Rewriter, Value, const


class _Cheaper(NamedTuple):
    """An operation to build."""

    name: str
    operands: tuple[Operand, ...]


Replacement = Value | _Cheaper


def run(function: Function) -> None:
    replacements = survey(function, _replacement)
    with Rewriter(function) as rewriter:
        for op, new in replacements.items():
            if isinstance(new, _Cheaper):
                with rewriter.before(op) as b:
                    new = b.op(new.name, *new.operands)
            if op.results:
                rewriter.replace_op(op, (), [new])
            elif op.name == "check" and isinstance(new, Const) and new.value:
                rewriter.erase(op)
            else:
                rewriter.set_operands(op, [new])


def _replacement(op: Op, facts: Facts) -> Replacement | None:
    """Returns what an operation's result is, or what a test's condition is."""
    if op.name == "within" or op.attrs.get("split"):
        return None  # a split loop keeps its shape
    if op.name == "cast" and op.result.scalar.is_float:
        return _round_trip(op, facts)
    if op.name in ("check", "if", "warn"):
        return _constant(op.operands[0], facts)
    if not op.operation.speculative or len(op.results) != 1 or op.result not in facts.intervals:
        return None
    rule = _RULES.get(op.name)
    return _constant(op.result, facts) or (rule(facts, *op.operands) if rule else None)


def _constant(value: Value, facts: Facts) -> Value | None:
    lo, hi = facts.interval(value)
    return const(lo, value.type) if lo == hi else None


def _round_trip(op: Op, facts: Facts) -> Replacement | None:
    """A whole float that fits an integer comes back from it unchanged, but for a zero's sign."""
    there = op.operands[0].made_by("cast")
    if there is None or there.result.type != I64:
        return None
    (x,) = there.operands
    is_whole = x.op is not None and x.op.name in ("floor", "ceil", "trunc", "rint")
    fits = facts.magnitudes.get(x, FAR) <= I64.limits[1]
    return _Cheaper("add", (x, 0.0)) if is_whole and fits and x.type == op.result.type else None


def _log2(value: Value) -> int | None:
    if isinstance(value, Const) and value.value > 0 and value.value.bit_count() == 1:
        return int(value.value.bit_length() - 1)
    return None


def _wrap(facts: Facts, index: Value, extent: Value) -> Replacement | None:
    lo, hi = facts.interval(index)
    return index if lo >= 0 else _Cheaper("add", (extent, index)) if hi < 0 else None


def _floordiv(facts: Facts, a: Value, b: Value) -> Replacement | None:
    # An arithmetic shift rounds towards minus infinity too, so the sign does not matter.
    shift = _log2(b)
    return None if shift is None else _Cheaper("shr", (a, shift))


def _mod(facts: Facts, a: Value, b: Value) -> Replacement | None:
    if facts.is_below(a, b):
        return a
    shift = _log2(b)
    return None if shift is None else _Cheaper("and", (a, (1 << shift) - 1))


def _ordered(facts: Facts, a: Value, b: Value) -> tuple[Value, Value] | tuple[None, None]:
    if facts.excess(a, b) <= 0:
        return a, b
    return (b, a) if facts.excess(b, a) <= 0 else (None, None)


_RULES: dict[str, Callable[..., Replacement | None]] = {
    "wrap": _wrap,
    "floordiv": _floordiv,
    "mod": _mod,
    "min": lambda facts, a, b: _ordered(facts, a, b)[0],
    "max": lambda facts, a, b: _ordered(facts, a, b)[1],
    "abs": lambda facts, a: a if facts.interval(a)[0] >= 0 else None,
}
