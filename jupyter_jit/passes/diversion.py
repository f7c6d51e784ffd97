"""Has a loop keep an array's elements in other memory, for `swap`."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from jupyter_jit.analysis.renewals import Renewal
from jupyter_jit.analysis.writes import DIRECT_WRITERS
from jupyter_jit.ir import (
    FALSE,
    TRUE,
    VIEWS,
    Array,
    Block,
    Builder,
    Op,
    State,
    Value,
    base_of,
    clone_ops,
    const,
)
from jupyter_jit.ir.operations import halves

ACCESSES = ("load", *DIRECT_WRITERS)


Margins = Callable[[Builder, Renewal, Value], None]
"""Copies, from the old memory to the new, what a step's nest leaves out."""


def divert(block: Block, loop: Op, array: Value, steps: list[Renewal], margins: Margins) -> None:
    """Removes the steps' copies from a loop in this block."""
    _Diverter(loop, array, steps, margins).block(block, _Place(array, FALSE))


class _Place(NamedTuple):
    """Where the array's elements are, and whether that is somewhere else."""

    memory: Value
    is_diverted: Value


class _Diverter:
    """Rewrites in program order, carrying the place along every path."""

    def __init__(self, loop: Op, array: Value, steps: list[Renewal], margins: Margins) -> None:
        self.margins = margins
        self.loop, self.array, self.within = loop, array, set(loop.walk())
        self.copies = {step.copy: step for step in steps}
        self.nests = {step.box.loops[0]: step for step in steps if step.box}
        self.stores = {op: step for step in steps if step.box for op in step.box.stores}
        self.widened = {step.alloc for step in steps if step.starts and not step.copies_first}
        moves = {*self.copies, *(op for op in self.within if op.name == "call")}
        self.merges = {op for op in self.within if op.blocks and not moves.isdisjoint(op.walk())}
        # What stands for the copies of old values, and for views of them.
        self.renamed: dict[Value, Value] = {}

    def block(self, block: Block, place: _Place) -> None:
        b, ops, block.ops = Builder(block), block.ops, []
        for op in ops:
            b.span = op.span
            if op not in self.within:
                block.ops.append(op)
            elif (step := self.copies.get(op)) is None:
                place = self.op(b, op, place)
            elif step.copies_first:
                place = self.share(b, step.alloc, place)
            else:
                place = self.move(b, step.alloc.result, place)

    def op(self, b: Builder, op: Op, place: _Place) -> _Place:
        if op.name in ("exit", "call") or (op.target and op.target not in self.within):
            place = self.settle(b, place)
        self.redirect(b, op, place)
        b.block.ops.append(op)
        inner = place
        if op.target in self.merges or (op in self.merges and op.is_loop):
            op.operands += place
        if op in self.merges and op.is_loop:
            op.body.params += (inner := _Place(*(Value(x.type, op) for x in place)))
        for block in op.blocks:
            self.block(block, inner)
        if op in self.merges and not op.operation.terminates:
            place = _Place(*op.add_results(*(x.type for x in place)))
        if (step := self.nests.get(op)) and step.starts:
            self.margins(b, step, place.memory)
        if step and step.copies_first:
            return self.move(b, step.alloc.result, place)
        return self.settle(b, place) if op is self.loop and op.name == "for" else place

    def redirect(self, b: Builder, op: Op, place: _Place) -> None:
        """Has an access reach the elements where they are. Python is still given the array."""
        op.operands = [self.renamed.get(value, value) for value in op.operands]
        if op.state and not self.renamed.keys().isdisjoint(op.state.values):
            op.state = State(op.state.point, tuple(self.renamed.get(x, x) for x in op.state.values))
        step = self.stores.get(op)
        if op in self.widened:
            op.operands = b.dims(self.array)
        elif step and not step.copies_first:
            shifts = zip(op.operands[2:], step.starts, strict=True)
            op.operands[2:] = [b.op("add", index, start) for index, start in shifts]
        elif op.name in ACCESSES:
            memory = step.alloc.result if step else place.memory
            op.operands = [self.rebased(b, value, memory) for value in op.operands]

    def rebased(self, b: Builder, value: Value, memory: Value) -> Value:
        """Returns the same view of other memory, if this is a view of the array."""
        if value is self.array or base_of(value) is not self.array:
            return memory if value is self.array else value
        assert value.op
        source, *geometry = value.op.operands
        operands = [self.rebased(b, source, memory), *geometry]
        return b.emit(value.op.name, operands, [value.type], **value.op.attrs)[0]

    def move(self, b: Builder, memory: Value, place: _Place) -> _Place:
        b.emit("divert", [self.array, memory, place.memory])
        return _Place(memory, TRUE)

    def settle(self, b: Builder, place: _Place) -> _Place:
        b.emit("settle", [self.array, place.memory])
        return _Place(self.array, FALSE)

    def share(self, b: Builder, alloc: Op, place: _Place) -> _Place:
        """Lets the memory in use be the copy of the old values, unless it is the array's own."""
        views = [
            op for op in b.block.ops if op.name in VIEWS and base_of(op.result) is alloc.result
        ]
        scope = b.scope()
        with b.inside(scope.body):
            diverted, at_home = b.branch(place.is_diverted)
        with b.inside(diverted):
            b.yield_to(scope, [place.memory])
        with b.inside(at_home):
            at_home.ops += clone_ops([alloc], {})
            b.emit("copy", [copy := at_home.ops[0].result, self.array])
            b.yield_to(scope, [self.move(b, copy, place).memory])
        (old,) = scope.add_results(self.array.type)
        self.renamed[alloc.result], old.name = old, alloc.result.name
        b.block.ops += clone_ops(views, self.renamed)
        return _Place(old, TRUE)


def margins_by_row(b: Builder, step: Renewal, old: Value) -> None:
    """Each row's ends are copied while the row is in the cache."""
    assert step.box
    loops = step.box.loops
    for axis, (loop, start) in enumerate(zip(loops, step.starts, strict=True)):
        margins = Builder(Block(), b.span)
        op, shape = margins.op, margins.dims(step.array)
        first: Value = const(0)
        for outer, shift, extent in zip(loops[:axis], step.starts, shape[1:], strict=False):
            first = op("mul", op("add", first, op("add", outer.index, shift)), extent)
        extent, width = shape[axis], product(margins, shape[axis + 1 :])
        stop = op("add", op("max", loop.operands[1], 0), start)
        for ends in ((const(0), const(start)), (stop, extent)):
            lo, hi = (op("mul", op("add", first, op("min", x, extent)), width) for x in ends)
            _copy_range(margins, step.alloc.result, old, product(margins, shape), lo, hi)
        if axis:
            loops[axis - 1].body.ops[-1:-1] = margins.block.ops
        else:
            b.block.ops += margins.block.ops


def product(b: Builder, extents: list[Value]) -> Value:
    return reduce(partial(b.op, "mul"), extents) if extents else const(1)


def _copy_range(
    b: Builder, target: Value, source: Value, size: Value, lo: Value, hi: Value
) -> None:
    element = target.array.element
    flat = [b.emit("reshape", [x, size], [Array(element, 1, "C")])[0] for x in (target, source)]
    loop = b.loop((), (lo, hi))
    loop.attrs["minor"] = True
    with b.inside(loop.body):
        for part in halves(element):
            (value,) = b.emit("load", [flat[1], loop.index], [element.part], **part)
            b.emit("store", [flat[0], value, loop.index], **part)
        b.yield_to(loop)
