"""Reuses what a dominating operation computed, tested or warned about."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from jupyter_jit.ir import (
    DISTURBING,
    FALSE,
    I64,
    OPERATIONS,
    TRUE,
    Block,
    Const,
    Effect,
    Function,
    Op,
    Rewriter,
    Value,
    fold,
)


def _named(effects: Effect) -> set[str]:
    return {name for name, operation in OPERATIONS.items() if operation.effects == effects}


_REPEATABLE = {name for name, entry in OPERATIONS.items() if entry.speculative} | _named(
    Effect.WARNS
)
_OBJECT_READS = _named(Effect.READS_OBJECTS)
_COMMUTATIVE = {
    *("add", "mul", "min", "max", "and", "or", "xor", "eq", "ne"),
    *("add_overflows", "mul_overflows"),
}


@dataclass(slots=True)
class _Known:
    """What holds on one path."""

    computed: dict[Hashable, Op] = field(default_factory=dict)
    read: dict[Hashable, Op] = field(default_factory=dict)
    # The outcomes of conditions, and the extents that others were found to equal, by serial number.
    truths: dict[int, Value] = field(default_factory=dict)

    def copy(self) -> "_Known":
        return _Known(self.computed.copy(), self.read.copy(), self.truths.copy())

    def assume(self, condition: Value, truth: bool) -> None:
        if isinstance(condition, Const):
            return
        self.truths[condition.serial] = TRUE if truth else FALSE
        if op := condition.made_by("not"):
            self.assume(op.operands[0], not truth)
        elif op := condition.made_by("and" if truth else "or"):
            for operand in op.operands:
                self.assume(operand, truth)

    def equate(self, condition: Value) -> None:
        """After a check that two extents are the same, the older stands for both."""
        if (test := condition.made_by("eq")) and test.operands[0].type == I64:
            sides = (self.truths.get(value.serial, value) for value in test.operands)
            older, newer = sorted(sides, key=lambda value: value.serial)
            if newer is not older and _is_extent(newer):
                self.truths[newer.serial] = older


def _is_extent(value: Value) -> bool:
    """Whether it is worked out from shapes alone. An index must stay as analysis knows it."""
    op = value.op
    if op is None or op.name == "dim":
        return op is not None
    operands = (x for x in op.operands if not isinstance(x, Const))
    return op.name in ("add", "sub", "mul", "min", "max") and all(map(_is_extent, operands))


def run(function: Function) -> None:
    with Rewriter(function) as rewriter:
        writers: set[Op] = set()
        for op in function.walk():
            if op.name in DISTURBING:
                writers.update([op], rewriter.enclosing(op))
        _visit(function.body, _Known(), writers, rewriter)


def _visit(block: Block, known: _Known, writers: set[Op], rewriter: Rewriter) -> None:
    for op in list(block.ops):
        rewriter.refresh(op)
        if (values := _earlier(op, known, rewriter)) is not None:
            rewriter.replace_op(op, (), values)
        elif op.name == "check":
            known.assume(op.operands[0], True)
            known.equate(op.operands[0])
        if op.is_loop and op in writers:
            known.read.clear()  # a later iteration comes after the write
        for inner in op.blocks:
            path = known.copy()
            if op.name == "if":
                path.assume(op.operands[0], inner is op.body)
            _visit(inner, path, writers, rewriter)
        if op in writers:
            known.read.clear()


def _earlier(op: Op, known: _Known, rewriter: Rewriter) -> list[Value] | None:
    """Returns existing values that make the operation needless, or remembers it."""
    operands = [known.truths.get(value.serial, value) for value in op.operands]
    if any(new is not old for new, old in zip(operands, op.operands, strict=True)):
        rewriter.set_operands(op, operands)
        if (folded := fold(op)) is not None:
            return folded
    if op.name == "check":
        return [] if operands == [TRUE] else None
    if op.name in _REPEATABLE:
        first = known.computed.setdefault(_key(op), op)
    elif op.name in _OBJECT_READS:
        first = known.read.setdefault(_key(op), op)
    else:
        return None
    return None if first is op else first.results


def _key(op: Op) -> Hashable:
    operands = op.operands
    # Which NaN comes out of float arithmetic depends on the operands' order.
    if op.name in _COMMUTATIVE and not operands[0].scalar.is_float:
        operands = sorted(operands, key=lambda value: value.serial)
    return op.name, repr(op.attrs), *operands, *(result.type for result in op.results)
