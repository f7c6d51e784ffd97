"""What values are likely to be, judged by the examples, and bets that they are.

A bet is a check. If it keeps failing, the region is captured again without it.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from jupyter_jit.capture import reasons
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import (
    FALSE,
    I64,
    TRUE,
    Array,
    Const,
    Op,
    Scalar,
    Value,
    arithmetic,
    const,
    kinds,
)
from jupyter_jit.ir.folding import fold
from jupyter_jit.report import Reason

SHORT = 12
"""An extent up to this is worth code of its own."""


def bet(tracer: Tracer, holds: Value, reason: Reason) -> bool:
    """Checks a condition, unless it is likely to fail. Returns whether it can be relied on."""
    return guess(tracer, holds) is not False and hope(tracer, holds, reason)


def hope(tracer: Tracer, holds: Value, reason: Reason) -> bool:
    """Bets on what the first iteration says little about, such as that a slice is not empty."""
    if holds == TRUE:
        return True
    wager = tracer.site, reason.kind
    if holds == FALSE or wager in tracer.experience.lost:
        return False
    tracer.check(holds, reason)
    tracer.out.bets[len(tracer.out.causes) - 1] = wager
    return True


def guess(tracer: Tracer, value: Value) -> Any:
    """Returns what a value is when it is first computed, or None if that takes running the code."""
    if isinstance(value, Const):
        return _work_out(tracer, value)
    if value not in tracer.guesses:
        tracer.guesses[value] = _work_out(tracer, _first(tracer, value))
    return tracer.guesses[value]


def _first(tracer: Tracer, value: Value) -> Value:
    """Follows a merge back to what reaches it first."""
    while op := value.op:
        if op.name in ("relax", "detach") or (op.name == "for" and value is op.index):
            value = op.operands[0]
        elif op.is_loop and value in op.carried:
            value = op.initial[op.carried.index(value)]
        elif op.is_loop and isinstance(value.type, Array):
            value = op.initial[op.results.index(value)]
        elif value in tracer.first_arrivals:
            value = tracer.first_arrivals[value]
        else:
            break
    return value


def _work_out(tracer: Tracer, value: Value) -> Any:
    op = value.op
    if isinstance(value, Const):
        # A constant array or object is a blank in an `Either`.
        return value.value if isinstance(value.type, Scalar) else None
    if op is None:
        source = tracer.inputs.origins.get(value)
        example = source and tracer.assumptions.example(source)
        return kinds.unbox(example)[0] if type(example) in kinds.NUMBERS else example
    if op.name in ("dim", "length"):
        whole, axis = _first(tracer, op.operands[0]), op.attrs.get("axis", 0)
        if not isinstance(whole, Const) and (extent := _extent(whole, axis)):
            return guess(tracer, extent)
        example = guess(tracer, whole)
        if example is None:
            return None
        return example.shape[axis] if op.name == "dim" else len(example)
    if op.name not in arithmetic.RULES and op.name != "cast":
        return None
    operands = [guess(tracer, operand) for operand in op.operands]
    if not isinstance(value.type, Scalar):
        return operands[1 if operands[0] else 2] if op.name == "select" else None
    if op.name in ("and", "or") and any(known is (op.name == "or") for known in operands):
        return op.name == "or"
    if any(operand is None for operand in operands):
        return None
    return arithmetic.compute(op.name, op.attrs, op.operands[0].scalar, operands, [value.type])[0]


def _extent(array: Value, axis: int) -> Value | None:
    dim = Op("dim", [array], attrs={"axis": axis})
    dim.add_results(I64)
    return next(iter(fold(dim) or ()), None)


def fixed(tracer: Tracer, extent: Value) -> Value:
    """Returns an extent as a constant, if it is short and there is no sign that it changes."""
    return pinned(tracer, extent) if (guess(tracer, extent) or 0) > 0 else extent


def pinned(tracer: Tracer, value: Value) -> Value:
    """The same for any integer, such as an axis or a shift."""
    size = guess(tracer, value)
    if isinstance(value, Const) or size is None or abs(size) > SHORT:
        return value
    roots = dict.fromkeys(_roots(value))
    if not all(_is_steady(tracer, root) for root in roots):
        return value
    # A guard picks a variant where a bet would exit, but it can speak only of inputs.
    guarded = [_assume(tracer, root) for root in roots]
    if all(guarded) or bet(tracer, tracer.op("eq", value, size), reasons.OTHER_EXTENT):
        return const(size)
    return value


def _roots(value: Value) -> Iterator[Value]:
    """Yields the values that an integer is computed from."""
    if value.op and value.op.name in (*arithmetic.RULES, "cast"):
        for operand in value.op.operands:
            yield from _roots(operand)
    elif not isinstance(value, Const):
        yield value


def _reading(tracer: Tracer, root: Value) -> tuple[str, str] | None:
    """Returns how to read an input, or an extent of one, and what the user would call it."""
    dim = root.made_by("dim")
    source = tracer.inputs.origins.get(dim.operands[0] if dim else root)
    suffix = f".shape[{dim.attrs['axis']}]" if dim else ""
    return (f"{source}{suffix}", source.path + suffix) if source else None


def _is_steady(tracer: Tracer, root: Value) -> bool:
    reading, size = _reading(tracer, root), guess(tracer, root)
    if reading is None:
        return bool(root.made_by("dim") or root.made_by("length"))
    path, experience = reading[1], tracer.experience
    if root.type != I64 or (root.op is None and (size > SHORT or path in tracer.inputs.assigned)):
        return False
    if size <= SHORT and experience.extents.setdefault(path, size) != size:
        experience.varying.add(path)
    return path not in experience.varying


def _assume(tracer: Tracer, root: Value) -> bool:
    reading, size = _reading(tracer, root), guess(tracer, root)
    if reading is None or size > SHORT:
        return False
    source = tracer.assumptions.read(*reading)
    tracer.assumptions.assume(source, f"{source} == {size}", f"is {size}")
    return True


def difference(tracer: Tracer, a: Value, b: Value) -> Value:
    """Returns a - b, without the terms that they have in common."""
    values: dict[Hashable, Value] = {}
    factors: Counter[Hashable] = Counter()
    constant, pending = 0, [(a, 1), (b, -1)]
    while pending:
        value, sign = pending.pop()
        if isinstance(value, Const):
            constant += sign * value.value
        elif op := value.made_by("add") or value.made_by("sub"):
            pending += zip(op.operands, (sign, sign if op.name == "add" else -sign), strict=True)
        else:
            values[meaning(tracer, value)] = value
            factors[meaning(tracer, value)] += sign
    total: Value = const(constant)
    for key, factor in factors.items():
        total = tracer.op("add", total, tracer.op("mul", values[key], factor))
    return total


def meaning(tracer: Tracer, value: Value) -> Hashable:
    """Returns something that is equal for values which are computed in the same way."""
    op, known = value.op, tracer.meanings
    if op is None or not op.operation.speculative or len(op.results) > 1:
        return value
    if value not in known:
        operands = (meaning(tracer, operand) for operand in op.operands)
        known[value] = known.setdefault((op.name, value.type, *op.attrs.values(), *operands), value)
    return known[value]
