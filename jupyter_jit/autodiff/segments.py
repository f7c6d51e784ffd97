"""Gives loops the forms in which they are reversed: counted, and if long, cut into segments.

    for t { step }   becomes   for s { for t in segment s { step } }

A segment's tapes serve for all of them. Going back, each but the last is run again from the state
in which it began. With T steps that keep w bytes each, and a state of S bytes, segments of
sqrt(T S / w) steps need the least memory: 2 sqrt(T S w).
"""

from dataclasses import dataclass

from jupyter_jit.autodiff.activity import Activity
from jupyter_jit.autodiff.programs import NO_STATE, Program, Writer
from jupyter_jit.ir import F64, I64, Op, Rewriter, Value, const
from jupyter_jit.report import Reason

# Tapes up to this many bytes stay in the cache, and cost less than running the steps again.
WORTH_KEEPING = 1 << 20

_FOREVER = 1 << 62
_ENDLESS = Reason("endless", "this loop never ends")


def count_iterations(program: Program, activity: Activity) -> None:
    """An active `while` becomes a `for` that is left before its end."""
    for block in [program.function.body, *(b for op in program.function.walk() for b in op.blocks)]:
        if (loop := block.terminator).name == "while" and activity.touches([loop]):
            loop.add_results(*(value.type for value in loop.carried))
            loop.name, loop.operands = "for", [const(0), const(_FOREVER), const(0), *loop.operands]
            loop.body.params.insert(0, Value(I64, loop))
            cause = program.cause(loop.span, _ENDLESS)
            block.ops.append(Op("exit", attrs={"cause": cause}, state=NO_STATE, span=loop.span))


@dataclass(frozen=True)
class Segments:
    """`inner` goes through `length` of the `total` steps. That is set once the tapes are known."""

    outer: Op
    inner: Op
    length: Value
    total: Value


def length_for(w: Writer, state: Value, step: Value, bound: Value, *, counts_steps: bool) -> Value:
    """The sizes are in bytes. `bound` is on the number of steps, or else on that of segments."""
    step = w.op("max", step, 1)
    balanced = w.op("div", w.op("mul", w.cast(bound, F64), w.cast(state, F64)), w.cast(step, F64))
    cached = w.op("floordiv", WORTH_KEEPING, step)
    if not counts_steps:
        return w.op("max", w.cast(balanced, I64), cached)
    best = w.cast(w.op("sqrt", balanced), I64)
    # Unless that at least halves the memory, no step is run twice.
    best = w.op("select", w.op("lt", bound, w.op("mul", best, 4)), bound, best)
    return w.op("min", w.op("max", best, cached), bound)


def divide(program: Program, loop: Op) -> Segments:
    rewriter, (lo, hi) = Rewriter(program.function), loop.operands[:2]
    with rewriter.before(loop) as b:
        total = b.op("sub", hi, lo)
    with rewriter.before([loop, *rewriter.enclosing(loop)][-1]) as b:
        length = b.op("max", Value(I64), 1)
    with rewriter.before(loop) as b:
        count = b.op("floordiv", b.op("add", total, b.op("sub", length, 1)), length)
        outer = b.loop(loop.initial, (const(0), count))
        outer.attrs["segments"] = True
        outer.results, loop.results = loop.results, outer.results
        for op in outer, loop:
            for result in op.results:
                result.op = op
        with b.inside(outer.body):
            start = b.op("add", lo, b.op("mul", outer.index, length))
            stop = b.op("add", start, b.op("min", length, b.op("sub", hi, start)))
    rewriter.erase(loop)
    loop.operands = [start, stop, const(0), *outer.carried]
    outer.body.ops += [loop, Op("yield", loop.results.copy(), target=outer, span=loop.span)]
    return Segments(outer, loop, length, total)
