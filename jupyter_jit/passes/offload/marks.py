"""What the stages of offloading say of loops, and how they find it again."""

from collections.abc import Iterator

from jupyter_jit.ir import Block, Builder, Op, State, Value

WARP, BLOCK = 32, 256
NO_STATE = State(0, ())


def grids(block: Block) -> Iterator[tuple[Block, Op]]:
    """Yields the loops that kernels are made of, with their blocks."""
    for op in block.ops:
        if op.attrs.get("spread") == "grid":
            yield block, op
        else:
            for inner in op.blocks:
                yield from grids(inner)


def spread(b: Builder, lo: Value, hi: Value, initial: list[Value], **attrs: object) -> Op:
    """Appends a counted loop with these marks. The caller fills its body."""
    loop = b.loop(initial, (lo, hi))
    loop.attrs |= attrs
    return loop


def succeed(block: Block, old: Op, new: Op) -> None:
    """Removes a loop, and gives its results to another that is in its block already."""
    new.results = old.results
    for value in new.results:
        value.op = new
    block.ops.remove(old)


def blocks_of(b: Builder, extent: Value, width: Value | int) -> Value:
    """Returns how many blocks of a width cover an extent."""
    return b.op("floordiv", b.op("sub", b.op("add", extent, width), 1), width)


def area(b: Builder, height: Value, width: Value) -> Value:
    """Returns a product of counts. One too large could only end in an error, so it need not fit."""
    return b.op("select", b.op("mul_overflows", height, width), 2**62, b.op("mul", height, width))


def trips(b: Builder, loop: Op) -> Value:
    return b.op("max", b.op("sub", loop.operands[1], loop.operands[0]), 0)
