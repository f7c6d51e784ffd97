"""Runs a segment of a long loop again, on arrays of its own, to fill the tapes for its reversal."""

from jupyter_jit.analysis.flow import breaks
from jupyter_jit.autodiff.programs import NO_STATE, Program, Writer, is_array, read_by, written_by
from jupyter_jit.autodiff.segments import Segments
from jupyter_jit.autodiff.tapes import Tapes
from jupyter_jit.ir import Block, Op, Value, base_of, clone_ops
from jupyter_jit.ir.nodes import free_values
from jupyter_jit.report import Reason

_DIFFERS = Reason(
    "unrepeatable",
    "this loop ended early when its steps were run again for the derivative",
    "leave out `--fast`, under which rounding can differ",
)


def replay(program: Program, tapes: Tapes, long: Segments) -> list[Op]:
    """The tapes are still as the last segment left them, so that one is not run."""
    w = Writer(program, Block(), long.inner.span)
    is_last = w.op("eq", w.op("add", long.outer.index, 1), tapes.end_of(w, long.outer))
    scope = w.scope()
    with w.inside(scope.body):
        skipping, running = w.branch(is_last)
    with w.inside(running):
        (loop,) = clone_ops([long.inner], _arrays(w, tapes, long))
        for jump in breaks(loop):
            jump.name, jump.operands, jump.target = "exit", [], None
            jump.state, jump.attrs = NO_STATE, {"cause": program.cause(jump.span, _DIFFERS)}
        running.ops.append(loop)
    for block in skipping, running:
        with w.inside(block):
            w.yield_to(scope)
    return w.block.ops


def _arrays(w: Writer, tapes: Tapes, long: Segments) -> dict[Value, Value]:
    """Returns what takes the place of each array that is no longer as the segment found it."""
    ops = list(long.inner.walk())
    read = {array for op in ops for array in read_by(op)}
    written = {array for op in ops for array in written_by(op)}
    arrays = [x for x in free_values(long.inner) if is_array(x) and not tapes.owns(base_of(x))]
    copies = {}
    for base in dict.fromkeys(map(base_of, arrays)):
        reader = long.inner if base in written else long.outer
        if tapes.stays(base, reader):
            continue
        if base in read:
            copies[base] = w.duplicate(base.array, tapes.contents(w, base, reader))
        else:
            copies[base] = w.allocate(base.array, w.dims(base))
    return {x: w.rebased(x, copies[base_of(x)]) for x in arrays if base_of(x) in copies}
