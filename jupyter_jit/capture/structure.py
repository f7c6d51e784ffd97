"""Where each block of a reducible control-flow graph goes in structured code.

A block that one edge leads to is written at that edge. Any other *follows* a scope that its edges
yield to. The scope wraps the block's dominator, or the outermost loop that is left on the way.
"""

from collections import defaultdict
from dataclasses import dataclass

from jupyter_jit.cpython import Program


@dataclass(frozen=True)
class Followers:
    """The blocks that follow each block, and each loop, in an order that needs no jump back."""

    of_block: dict[int, list[int]]
    of_loop: dict[int, list[int]]


def followers(program: Program) -> Followers:
    blocks = program.blocks
    handlers = {block.handler for block in blocks.values()}
    found = Followers(defaultdict(list), defaultdict(list))
    for block in sorted(blocks.values(), key=lambda block: block.order):
        if block.dominator is None or block.start in handlers:
            continue
        loop, left = blocks[block.dominator].loop, None
        while loop is not None and block.start not in loop.members:
            loop, left = loop.parent, loop
        if left is not None:
            found.of_loop[left.header].append(block.start)
        elif sum(blocks[each].order < block.order for each in block.predecessors) > 1:
            found.of_block[block.dominator].append(block.start)
    return found
