"""Finds where an iteration loads what the one before it stored.

That is so in `y[i] = y[i - 1] + x[i]`, and in `c[i, j] += ...` in a loop over `k`. The value can
stay in a register, which takes the trip through memory off the critical path.
"""

from typing import NamedTuple

from jupyter_jit.ir import Block, Const, Effect, Op, Value


class Recurrence(NamedTuple):
    """The load's index along `axis`, if any, is the loop's plus `offset`. Others are invariant."""

    load: Op
    stored: Value
    axis: int | None = None
    offset: int = 0


def _offset(index: Value, loop: Op) -> int | None:
    if index is loop.index:
        return 0
    op = index.made_by("add") or index.made_by("sub")
    if op is None or op.operands[0] is not loop.index or not isinstance(op.operands[1], Const):
        return None
    return int(op.operands[1].value) * (1 if op.name == "add" else -1)


def find(loop: Op, body: Block) -> Recurrence | None:
    """Looks in a body that always makes its one store, and loads ahead of any check or branch."""
    writes = [op for op in body.walk() if op.operation.effects & Effect.WRITES_ARRAYS]
    repeats = [op for op in body.walk() if op.target is loop]
    if len(writes) != 1 or writes[0] not in body.ops or repeats != [body.terminator]:
        return None
    (store,), inside = writes, loop.defined()
    if store.name != "store" or store.operands[0] in inside:
        return None
    array, stored, *written = store.operands
    for op in body.ops:
        if op is store or op.state or op.blocks:
            break
        if op.name != "load" or op.operands[0] is not array or op.attrs != store.attrs:
            continue
        pairs = list(zip(op.operands[1:], written, strict=True))
        moving = [axis for axis, (a, b) in enumerate(pairs) if a != b or a in inside]
        if not moving:
            return Recurrence(op, stored)
        if len(moving) == 1:
            before, now = (_offset(index, loop) for index in pairs[moving[0]])
            if before is not None and now == before + 1:
                return Recurrence(op, stored, moving[0], before)
    return None
