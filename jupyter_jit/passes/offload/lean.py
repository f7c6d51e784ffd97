"""Gives a kernel a twin without checks, for when the host can show that none would fail."""

from jupyter_jit.analysis.interior import Interior
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.ir import TRUE, Block, Function
from jupyter_jit.passes.offload.marks import grids
from jupyter_jit.passes.preheader import Preheader, before
from jupyter_jit.passes.split import specialise
from jupyter_jit.passes.versions import version


def run(function: Function) -> None:
    context = Context(function)
    interiors = [(x, Interior.unchecked(Nest(loop, context))) for x, loop in grids(function.body)]
    for block, interior in [pair for pair in interiors if _passes_all(pair[1])]:
        loop = interior.nest.loop
        with before(block, loop) as b:
            holds = Preheader(b).throughout(interior.conditions)
        version(block, loop, holds)
        loop.body.ops = specialise(Block(ops=loop.body.ops), interior).ops


def _passes_all(interior: Interior) -> bool:
    exits = [op for op in interior.nest.ops if op.name in ("check", "exit")]
    passed = (op.name == "check" and interior.resolve(op.operands[0]) == TRUE for op in exits)
    return bool(exits) and all(passed)
