"""Writes copies and fills as loops, which become kernels like any other."""

from contextlib import ExitStack

from jupyter_jit.ir import Array, Block, Builder, Function, Op, Value, const
from jupyter_jit.ir.operations import halves
from jupyter_jit.passes.diversion import product
from jupyter_jit.passes.preheader import before


def run(function: Function) -> None:
    _visit(function.body)


def _visit(block: Block) -> None:
    for op in list(block.ops):
        if op.name in ("copy", "fill"):
            with before(block, op) as b:
                _as_loops(b, op)
            block.ops.remove(op)
        for inner in op.blocks:
            _visit(inner)


def _as_loops(b: Builder, op: Op) -> None:
    target, *given = op.operands
    if op.name == "fill" or given[0].type == target.type:
        target, given = flat(b, target), [flat(b, x) if op.name == "copy" else x for x in given]
    element, index = target.array.element, []
    with ExitStack() as nest:
        for extent in b.dims(target):
            loop = b.loop((), (const(0), extent))
            loop.attrs |= {"independent": True, "regroup": True}
            nest.enter_context(b.inside(loop.body))
            nest.callback(b.yield_to, loop)
            index.append(loop.index)
        for n, part in enumerate(halves(element)):
            is_fill = op.name == "fill"
            x = given[n] if is_fill else b.emit("load", [*given, *index], [element.part], **part)[0]
            b.emit("store", [target, x, *index], **part)


def flat(b: Builder, array: Value) -> Value:
    if array.array.layout != "C":
        return array
    size = product(b, b.dims(array))
    return b.emit("reshape", [array, size], [Array(array.array.element, 1, "C")])[0]
