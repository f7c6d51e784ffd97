"""Makes two kernels of a scan: one totals each chunk, and one starts each from those before it."""

from jupyter_jit.analysis import reductions, scans
from jupyter_jit.analysis.flow import Flow
from jupyter_jit.ir import Array, Block, Builder, Function, Op, Scalar, Value, clone_ops, const
from jupyter_jit.passes.offload.marks import (
    NO_STATE,
    WARP,
    blocks_of,
    grids,
    spread,
    succeed,
    trips,
)
from jupyter_jit.passes.preheader import before

_MOST_CHUNKS, _SHORTEST_CHUNK = 4096, 8 * WARP


def run(function: Function) -> None:
    for block, loop in list(grids(function.body)):
        if loop.attrs["scan"]:
            _divide(function, block, loop)


def _divide(function: Function, block: Block, loop: Op) -> None:
    first = scans.first_round(loop)
    kinds = [each.kind for each in reductions.classify(first, Flow(first.body.walk()))]
    totals = {
        position: _scratch(function, loop.carried[position].scalar)
        for position, kind in enumerate(kinds)
        if kind != "last"
    }
    marks = loop.attrs | {"team": WARP, "scan": False}
    with before(block, loop) as b:
        count = trips(b, loop)
        size = b.op("mul", blocks_of(b, count, _MOST_CHUNKS * WARP), WARP)
        size = b.op("max", size, _SHORTEST_CHUNK)
        chunks = blocks_of(b, count, size)

        def over_chunk(inner: Op, chunk: Value, initial: list[Value], scan: bool) -> list[Value]:
            lo = b.op("add", loop.operands[0], b.op("mul", chunk, size))
            hi = b.op("min", b.op("add", lo, size), loop.operands[1])
            inner.operands = [lo, hi, const(0), *initial]
            inner.attrs = {"spread": "team", "scan": scan}
            b.block.ops.append(inner)
            return inner.results

        adding = spread(b, const(0), chunks, [], **marks)
        with b.inside(adding.body):
            neutral = map(reductions.identity, kinds, (value.scalar for value in loop.carried))
            sums = over_chunk(first, adding.index, list(neutral), scan=False)
            for position, array in totals.items():
                b.emit("store", [array, sums[position], adding.index])
            b.yield_to(adding)

        running = spread(b, const(0), chunks, loop.initial, **marks)
        with b.inside(running.body):
            start = list(loop.initial)
            for position, array in totals.items():
                start[position] = _total(b, kinds[position], start[position], array, running.index)
            (second,) = clone_ops([loop], {})
            b.yield_to(running, over_chunk(second, running.index, start, scan=True))
    succeed(block, loop, running)


def _scratch(function: Function, element: Scalar) -> Value:
    with before(function.body, function.body.ops[0]) as b:
        marks = {"cause": 0, "zeroed": False, "shared": False, "scratch": True}
        type = Array(element, 1, "C")
        return b.emit("alloc", [const(_MOST_CHUNKS)], [type], state=NO_STATE, **marks)[0]


def _total(b: Builder, kind: str, initial: Value, array: Value, count: Value) -> Value:
    loop = spread(b, const(0), count, [initial], spread="team")
    with b.inside(loop.body):
        (total,), (x,) = loop.carried, b.emit("load", [array, loop.index], [initial.type])
        if kind in ("min", "max") and x.scalar.is_float:
            beats = b.op("lt", *((x, total) if kind == "min" else (total, x)))
            b.yield_to(loop, [b.op("select", beats, x, total)])
        else:
            b.yield_to(loop, [b.op(kind, total, x)])
    return loop.result
