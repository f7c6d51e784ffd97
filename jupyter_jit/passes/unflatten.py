"""Turns a loop over all elements of contiguous arrays back into a nest, for `fuse`."""

from jupyter_jit.ir import Array, Block, Builder, Op, Value, clone_ops, const


def unflatten(loop: Op, model: list[Op]) -> Op | None:
    """Returns a copy of a flat loop that is nested like the model, if it is of that size."""
    extents = [each.operands[1] for each in model]
    is_from_zero = all(each.operands[0] == const(0) for each in (loop, *model))
    if len(model) < 2 or loop.carried or not is_from_zero or _factors(loop.operands[1]) != extents:
        return None
    users = [op for op in loop.body.walk() if loop.index in op.operands]
    if any(op.blocks for op in loop.body.ops) or not all(_is_whole(op, loop) for op in users):
        return None

    b, nest = Builder(Block(), loop.span), []
    for extent in extents:
        nest.append(b.loop((), (const(0), extent)))
        nest[-1].attrs |= loop.attrs
        b.block = nest[-1].body
    for op in clone_ops(loop.body.ops[:-1], {}):
        if loop.index in op.operands:
            op.operands[0] = _reshaped(b, op.operands[0], extents)
            op.operands[-1:] = [each.index for each in nest]
        b.block.ops.append(op)
    for each in nest:
        Builder(each.body, loop.span).yield_to(each)
    return nest[0]


def _factors(size: Value) -> list[Value]:
    product = size.made_by("mul")
    return [*_factors(product.operands[0]), product.operands[1]] if product else [size]


def _is_whole(op: Op, loop: Op) -> bool:
    """Whether this accesses, at the loop's index, an array that was flattened for the loop."""
    flattening = op.name in ("load", "store") and op.operands[0].made_by("reshape")
    return (
        bool(flattening and flattening.operands[1:] == [loop.operands[1]])
        and op.operands.index(loop.index) == len(op.operands) - 1
    )


def _reshaped(b: Builder, flat: Value, extents: list[Value]) -> Value:
    """Returns the array that was flattened, where that is known to have this shape."""
    assert flat.op
    source = flat.op.operands[0]
    if source.array.rank == len(extents) and all(
        _is_extent(extent, source, axis) for axis, extent in enumerate(extents)
    ):
        return source
    return b.emit("reshape", [source, *extents], [Array(flat.array.element, len(extents), "C")])[0]


def _is_extent(extent: Value, array: Value, axis: int) -> bool:
    if (dim := extent.made_by("dim")) and dim.operands[0] is array:
        return bool(dim.attrs["axis"] == axis)
    return extent == Builder(Block()).op("dim", array, axis=axis)
