"""Lowers `activate`, which is kept whole until it is known whether a kernel holds it.

Flags are only ever set, so a kernel's threads need no order for that. They take turns at linking a
page, under a lock. One that waits keeps looking for its page, which the holder may be linking.
"""

from itertools import dropwhile

from jupyter_jit.ir import Block, Function, Op
from jupyter_jit.ir.fields import Cell, Walks
from jupyter_jit.ir.terms import Term, value_of
from jupyter_jit.layouts.index import LOCK
from jupyter_jit.passes import levels
from jupyter_jit.passes.offload.marks import grids


def run(function: Function) -> None:
    loops = (loop for _, loop in grids(function.body))
    kernels = [loop for loop in loops if any(op.name == "activate" for op in loop.walk())]
    in_kernels = {op for loop in kernels for op in loop.walk()}

    def walks_for(op: Op) -> type[Walks]:
        return _Concurrent if op in in_kernels else Walks

    levels.lower(function, ("activate",), walks_for)
    for block in (block for loop in kernels for op in loop.walk() for block in op.blocks):
        _order_probe(block)


def _order_probe(block: Block) -> None:
    """A bucket may be filled meanwhile. Its old key of zeros must not be seen with its new page."""
    for op in dropwhile(lambda op: "acquires" not in op.attrs, block.ops):
        if op.name == "load":
            op.attrs["volatile"] = True


class _Concurrent(Walks):
    def link(self, cell: Cell) -> Term:
        if not self.geometry.is_paged:
            return self.find(cell)
        counts = self.index.counts
        with self.scope(1) as done, self.loop(()) as trying:
            block = self.find(cell)
            self.leave_if(self.is_linked(block), done, block)
            self.leave_if(self.load(counts, LOCK) > 0, trying)
            operands = [counts, *map(value_of, (1, LOCK))]
            (before,) = self.builder.emit("accumulate", operands, [block.value.type])
            self.leave_if(self.term(before) > 0, trying)
            block = super().link(cell)
            self.store(counts, 0, LOCK)
            self.leave(done, block)
        for op in done.walk():
            if op.name in ("load", "store", "accumulate"):
                op.attrs["volatile"] = True
        return self.term(done.result)
