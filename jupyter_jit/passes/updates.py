"""Moves the read of `u[i] += x` down to its write, past the cell's activation.

It then loads the element that it stores, a component at a time, which a GPU can do atomically.
"""

from jupyter_jit.ir import Const, Effect, Function, Op, Rewriter
from jupyter_jit.ir.fields import index_of

_WRITES = Effect.WRITES_ARRAYS | Effect.WRITES_OBJECTS
_MOVABLE = ("warn", "warn_float")


def run(function: Function) -> None:
    if stores := [op for op in function.walk() if op.name == "store" and "field" in op.attrs]:
        with Rewriter(function) as rewriter:
            for store in stores:
                _sink(store, rewriter)


def _sink(store: Op, rewriter: Rewriter) -> None:
    plane, _, component, block, place = store.operands
    activate, ops = block.made_by("activate"), rewriter.block_of(store).ops
    located = activate.operands[len(index_of(activate))] if activate else block
    same = [[plane, component, each, place] for each in (block, located)]
    passed: list[Op] = []
    for op in reversed(ops[: ops.index(store)]):
        if op.name == "load" and op.operands in same:
            moved = _depending_on(op, passed[::-1])
            if all(each.operation.speculative or each.name in _MOVABLE for each in moved[1:]):
                for each in moved:
                    rewriter.move(each, store)
                rewriter.set_operands(op, same[0])
            return
        if op.blocks or (op.effects & _WRITES and op is not activate and not _is_beside(op, store)):
            return
        passed.append(op)


def _depending_on(load: Op, following: list[Op]) -> list[Op]:
    found, made = [load], set(load.results)
    for op in following:
        if not made.isdisjoint(op.uses):
            found.append(op)
            made.update(op.results)
    return found


def _is_beside(op: Op, store: Op) -> bool:
    """Whether this stores another component of the same field."""
    if op.name != "store" or op.operands[0] is not store.operands[0]:
        return False
    ours, theirs = store.operands[2], op.operands[2]
    return isinstance(ours, Const) and isinstance(theirs, Const) and ours != theirs
