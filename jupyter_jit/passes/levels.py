"""Lowers the operations on fields, level by level, into loads, stores and integer arithmetic."""

from collections.abc import Callable, Collection, Sequence

from jupyter_jit.ir import Function, Op, Rewriter
from jupyter_jit.ir.fields import Cell, Walks, cell_of, corner_at, with_width
from jupyter_jit.ir.operations import ON_FIELDS
from jupyter_jit.ir.terms import Term
from jupyter_jit.layouts.geometry import ravel, unravel


def run(function: Function, names: Collection[str] = ON_FIELDS) -> None:
    lower(function, names, lambda op: Walks)
    if accesses := [op for op in function.walk() if "width" in op.attrs]:
        with Rewriter(function) as rewriter:
            for op in accesses:
                with rewriter.before(op) as builder:
                    plane = with_width(builder, op.operands[0], op.attrs.pop("width"))
                rewriter.set_operands(op, [plane, *op.operands[1:]])


def lower(function: Function, names: Collection[str], walks: Callable[[Op], type[Walks]]) -> None:
    if not (ops := [op for op in function.walk() if op.name in names]):
        return
    used = {value for op in function.walk() for value in op.uses}
    with Rewriter(function) as rewriter:
        for op in ops:
            if op.name == "locate" and used.isdisjoint(op.results):
                rewriter.erase(op)  # a hash's probing would stay, as any `while` does
                continue
            with rewriter.before(op) as builder:
                results = _RULES[op.name](walks(op).of(builder, op), op)
            rewriter.replace_op(op, (), [result.value for result in results])


def _listed(walks: Walks, op: Op) -> Sequence[Term]:
    g, (corners, position) = walks.geometry, op.operands[-2:]
    first = corner_at(walks, g, corners, walks.term(position) // g.cells)
    return [a + b for a, b in zip(first, unravel(walks.term(position), g.block), strict=True)]


def _locate(walks: Walks, op: Op) -> Sequence[Term]:
    cell = [*map(walks.term, cell_of(op))]
    return walks.find(cell), ravel(cell, walks.geometry.block)


def _activate(walks: Walks, op: Op) -> Sequence[Term]:
    """The block that it is given may be out of date only by being unlinked, and so inactive."""
    block, place, *cell = map(walks.term, op.operands[len(walks.index) :])
    with walks.scope(1) as done:
        walks.leave_if(walks.is_active(block, place), done, block)
        if walks.geometry.lists:
            head = walks.find([*cell[:-1], walks.term(0)])
            with walks.counting(walks.load(walks.index.lengths, head), cell[-1] + 1) as k:
                _switch_on(walks, op, [*cell[:-1], k])
                walks.store(walks.index.lengths, k + 1, walks.find([*cell[:-1], walks.term(0)]))
            walks.leave(done, walks.find(cell))
        else:
            walks.leave(done, _switch_on(walks, op, cell))
    return [walks.term(done.result)]


def _switch_on(walks: Walks, op: Op, cell: Cell) -> Term:
    block = walks.link(cell)
    if walks.geometry.is_paged:
        has_room = walks.is_linked(block).value
        walks.builder.emit("check", [has_room], state=op.state, cause=op.attrs["cause"])
    walks.mark(block, ravel(cell, walks.geometry.block), seldom=True, links=True)
    return block


_RULES: dict[str, Callable[[Walks, Op], Sequence[Term]]] = {
    "listed": _listed,
    "locate": _locate,
    "activate": _activate,
}
