"""Joins a perfect nest into one loop, in which neighbouring threads touch neighbouring elements."""

from jupyter_jit.analysis import spreads
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.ir import Block, Function, Op, const
from jupyter_jit.passes import licm
from jupyter_jit.passes.offload import tiles
from jupyter_jit.passes.offload.marks import area, grids, spread, succeed, trips
from jupyter_jit.passes.offload.pairs import Pair, divide
from jupyter_jit.passes.preheader import Preheader, before


def run(function: Function) -> None:
    for block, loop in list(grids(function.body)):
        _join(function, block, loop)


def _join(function: Function, block: Block, outer: Op) -> None:
    """Joins from the inside out, a pair at a time."""
    if not (inner := _joined(outer)):
        return
    inner.attrs["team"] = outer.attrs["team"]
    if _joined(inner):
        _join(function, outer.body, inner)
        licm.run(function)  # for the new loop's bounds
        inner = _joined(outer)
        assert inner
    pair = Pair(Nest(outer, Context(function)), inner)
    if stencils := tiles.stencils(pair):
        tiles.tile(block, pair, stencils)
    else:
        _flatten(block, pair)


def _joined(outer: Op) -> Op | None:
    return next((op for op in outer.body.ops if op.attrs.get("spread") == "joined"), None)


def _flatten(block: Block, pair: Pair) -> None:
    nest, outer, inner = pair.nest, pair.nest.loop, pair.inner
    down, along = (spreads.adjacency(loop.index, inner, nest) for loop in (outer, inner))
    most = nest.trips(inner)
    assert most is not None
    with before(block, outer) as b:
        height = trips(b, outer)
        # An iteration has its own work to do even if the inner loop is empty.
        width = b.op("max", Preheader(b).value(most), int(not pair.is_bare))
        marks = outer.attrs | {"team": inner.attrs["team"]}
        loop = spread(b, const(0), area(b, height, width), outer.initial, **marks)
        with b.inside(loop.body):
            if down > along and pair.is_unordered:
                column, row = divide(b, loop.index, height)
            else:
                row, column = divide(b, loop.index, width)
            is_exact = pair.is_rectangular and pair.is_bare
            b.yield_to(loop, pair.iteration(b, row, column, loop.carried, guarded=not is_exact))
    succeed(block, outer, loop)
