"""A walk in program order that knows where it is."""

from jupyter_jit.ir.nodes import Block, Op


class Visitor:
    """Calls `visit_<name>(op)` where a subclass has it, and `visit_op(op)` otherwise.

    `visit_op` goes on into the operation's blocks; a `visit_<name>` calls `descend` to do that.
    A block is walked as it was on entry, so the operation in hand may be erased or moved.
    """

    def __init__(self) -> None:
        self.enclosing: list[Op] = []  # outermost first

    @property
    def loops(self) -> list[Op]:
        """The enclosing loops, outermost first."""
        return [op for op in self.enclosing if op.is_loop]

    def visit_block(self, block: Block) -> None:
        for op in list(block.ops):
            getattr(self, "visit_" + op.name, self.visit_op)(op)

    def visit_op(self, op: Op) -> None:
        if op.blocks:
            self.descend(op)

    def descend(self, op: Op) -> None:
        self.enclosing.append(op)
        for block in op.blocks:
            self.visit_block(block)
        self.enclosing.pop()
