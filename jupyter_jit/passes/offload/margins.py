"""Copies all the margins of a swapped array in one loop, and so in one launch."""

from jupyter_jit.analysis.renewals import Renewal
from jupyter_jit.ir import Builder, Value, const
from jupyter_jit.ir.operations import halves
from jupyter_jit.passes.diversion import product
from jupyter_jit.passes.offload.bulk import flat
from jupyter_jit.passes.offload.marks import spread


def at_once(b: Builder, step: Renewal, old: Value) -> None:
    """For each axis in turn, it takes what is outside the box on that one but on none before."""
    assert step.box
    op, shape = b.op, b.dims(step.array)
    lengths = [op("max", length, 0) for length in step.box.lengths]
    starts = [op("min", extent, start) for extent, start in zip(shape, step.starts, strict=True)]
    gaps = [
        op("min", n, op("sub", extent, x))
        for n, extent, x in zip(lengths, shape, starts, strict=True)
    ]
    slabs = [
        [*lengths[:axis], op("sub", shape[axis], gap), *shape[axis + 1 :]]
        for axis, gap in enumerate(gaps)
    ]
    firsts: list[Value] = [const(0)]
    for slab in slabs:
        firsts.append(op("add", firsts[-1], product(b, slab)))
    target, source, element = flat(b, step.alloc.result), flat(b, old), step.array.array.element

    loop = spread(b, const(0), firsts[-1], [], independent=True)
    with b.inside(loop.body):
        place: Value = const(0)
        for axis, slab in enumerate(slabs):
            index = _unravel(b, op("sub", loop.index, firsts[axis]), slab)
            index[:axis] = (op("add", i, x) for i, x in zip(index[:axis], starts, strict=False))
            jump = op("select", op("lt", index[axis], starts[axis]), 0, gaps[axis])
            index[axis] = op("add", index[axis], jump)
            here: Value = const(0)
            for i, extent in zip(index, shape, strict=True):
                here = op("add", op("mul", here, extent), i)
            place = op("select", op("lt", loop.index, firsts[axis]), place, here)
        for part in halves(element):
            (value,) = b.emit("load", [source, place], [element.part], **part)
            b.emit("store", [target, value, place], **part)
        b.yield_to(loop)


def _unravel(b: Builder, position: Value, shape: list[Value]) -> list[Value]:
    index = []
    for extent in reversed(shape[1:]):
        index.append(b.op("mod", position, extent))
        position = b.op("floordiv", position, extent)
    return [position, *reversed(index)]
