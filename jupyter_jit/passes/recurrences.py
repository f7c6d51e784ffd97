"""Reorders `min(a, b, c)` and `max`, so that what the last iteration made is compared last.

Dynamic programming waits for each cell before the next, and this shortens the wait. Python keeps
the first of equal numbers, and a NaN only if it comes first. So order shows in nothing but the sign
of a zero, once a first operand has stayed first.
"""

from collections import defaultdict

from jupyter_jit.analysis.affine import Affine, Forms
from jupyter_jit.analysis.writes import element_of
from jupyter_jit.ir import Builder, Function, Op, Rewriter, Scalar, Value


def run(function: Function) -> None:
    chains = [(op, chain) for op in function.walk() if len(chain := _operands(op)) > 2]
    if not chains:
        return
    users: defaultdict[Value, list[Op]] = defaultdict(list)
    for op in function.walk():
        for value in op.uses:
            users[value].append(op)
    with Rewriter(function) as rewriter:
        for op, (first, *others) in chains:
            loop = next((outer for outer in rewriter.enclosing(op) if outer.is_loop), None)
            is_whole = not any(_kind(user) == _kind(op) for user in users[op.result])
            late = _late(loop) if loop and is_whole else set()
            if sum(value in late for value in (first, *others)) != 1 or others[-1] in late:
                continue
            if first not in late and not (function.fast or _hides_sign(op.result, users)):
                continue
            with rewriter.before(op) as b:
                result = _reorder(b, _kind(op), first, others, late)
            rewriter.replace_op(op, (), [result])


def _kind(op: Op) -> str | None:
    """Returns "min" or "max" for a choice between a float so far and a new one."""
    if op.name != "select" or not (test := op.operands[0].made_by("lt")):
        return None
    _, new, old = op.operands
    if not (isinstance(new.type, Scalar) and new.type.is_float):
        return None
    return "min" if test.operands == [new, old] else "max" if test.operands == [old, new] else None


def _operands(op: Op) -> list[Value]:
    """Returns what a chain of choices of one kind chooses among, in order."""
    if not (kind := _kind(op)):
        return []
    _, new, old = op.operands
    return [*(_operands(old.op) if old.op and _kind(old.op) == kind else [old]), new]


def _reorder(
    b: Builder, kind: str | None, first: Value, others: list[Value], late: set[Value]
) -> Value:
    def beats(new: Value, old: Value) -> Value:
        return b.op("lt", new, old) if kind == "min" else b.op("lt", old, new)

    if first in late:
        best, *rest = others
        for new in rest:
            best = b.op("select", b.op("or", beats(new, best), b.op("ne", best, best)), new, best)
        others = [best]
    for new in sorted(others, key=late.__contains__):
        first = b.op("select", beats(new, first), new, first)
    return first


def _late(loop: Op) -> set[Value]:
    """Returns the values that seem to wait for the iteration before. A mistake only costs time."""
    ops, forms, late = list(loop.body.walk()), Forms(), set(loop.carried)

    def place(access: Op, step: int) -> tuple[object, ...]:
        array, indices, _ = element_of(access)
        moved = {loop.index: forms[loop.index] + step} if loop.name == "for" else {}
        return array, *(_unwrapped(index, forms).substitute(moved) for index in indices)

    written = {place(op, -1) for op in ops if op.name == "store"}
    for op in ops:
        if (op.name == "load" and place(op, 0) in written) or late.intersection(op.operands):
            late.update(op.results)
    return late


def _unwrapped(index: Value, forms: Forms) -> Affine:
    return forms[wrap.operands[0] if (wrap := index.made_by("wrap")) else index]


def _hides_sign(value: Value, users: dict[Value, list[Op]]) -> bool:
    """Whether a value is only added to numbers that are not -0.0, so either zero will do."""
    return all(
        op.name == "warn_float" or (op.name == "add" and any(map(_is_unsigned, op.operands)))
        for op in users[value]
    )


def _is_unsigned(value: Value) -> bool:
    if (op := value.op) is None:
        return False
    if op.name == "libm":
        return op.attrs["name"] == "pow" and getattr(op.operands[1], "value", 1) % 2 == 0
    return op.name == "abs" or (op.name == "mul" and op.operands[0] is op.operands[1])
