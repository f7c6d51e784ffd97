"""Values where control flow meets: a scope's results, and a loop's carried values and results."""

from collections.abc import Callable, Iterable

from jupyter_jit.ir import Op, Rewriter, Value

Yields = Callable[[Op], Iterable[Op]]


def merged(op: Op) -> list[Value]:
    """Returns the values that the yields to this scope or loop set."""
    return op.carried if op.is_loop else op.results


def position_of(value: Value) -> int | None:
    """Returns which operand of a yield sets this value, or None if none does."""
    op = value.op
    if op is None or not (op.is_loop or op.name == "scope"):
        return None
    for values in (op.results, op.carried):
        if value in values:
            return values.index(value)
    return None


def incoming(op: Op, position: int, yields: Yields) -> list[Value]:
    """Returns all that may flow into a merged value. A loop's initial value comes first."""
    initial = [op.initial[position]] if op.is_loop else []
    return initial + [jump.operands[position] for jump in yields(op)]


def alternatives(value: Value, yields: Yields) -> list[Value] | None:
    """Returns the values among which this one merely chooses, or None if it is computed."""
    if select := value.made_by("select"):
        return select.operands[1:]
    position = position_of(value)
    return None if value.op is None or position is None else incoming(value.op, position, yields)


def sole_source(values: Iterable[Value], region: Op, rewriter: Rewriter) -> Value | None:
    """Returns the one value from outside the region that all these are, whatever path is taken."""
    source, pending, seen = None, list(values), set()
    while pending:
        value = rewriter.resolve(pending.pop())
        op = value.op
        if op is None or (op is not region and region not in rewriter.enclosing(op)):
            if source not in (None, value):
                return None
            source = value
        elif value not in seen:
            seen.add(value)
            if (choices := alternatives(value, rewriter.yields)) is None:
                return None
            pending += choices
    return source
