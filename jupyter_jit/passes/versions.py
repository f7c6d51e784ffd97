"""Gives a loop a twin, and lets a test before them choose which one runs."""

from jupyter_jit.ir import Block, Builder, Op, Value, clone_ops


def version(block: Block, loop: Op, condition: Value) -> tuple[Block, Block]:
    """Has a copy of the loop run where the condition fails. Returns the blocks that they start."""
    (twin,) = clone_ops([loop], {})
    arms = Block(ops=[loop]), Block(ops=[twin])
    whole = choice = Op("if", [condition], blocks=list(arms), span=loop.span)
    if not loop.operation.terminates:
        whole = Op("scope", results=loop.results, blocks=[Block(ops=[choice])], span=loop.span)
        loop.results = [Value(value.type, loop, value.name) for value in whole.results]
        for value in whole.results:
            value.op = whole
        for arm in arms:
            Builder(arm, loop.span).yield_to(whole, arm.ops[0].results)
    block.ops[block.ops.index(loop)] = whole
    return arms
