"""Replaces a short loop with constant bounds by its iterations, so that its index is a constant."""

from jupyter_jit.ir import Const, Function, Op, Rewriter, const
from jupyter_jit.limits import limits
from jupyter_jit.passes.iterations import emit_iteration, size_if_copyable

_TRIPS = 8
# The operations that one loop may grow to.
_LOOP_BUDGET = 600
# Copies of a loop that goes over neighbouring cells of a field share most of their lookups.
_SHARED_WITH_FIELDS = 3


def run(function: Function) -> None:
    loops = [op for op in function.walk() if op.name == "for" and _trips(op)]
    if not loops:
        return
    budget = limits.max_unrolled
    with Rewriter(function) as rewriter:
        for loop in reversed(loops):  # inner ones first
            trips, size = len(_trips(loop)), size_if_copyable(loop)
            if size and any(op.name == "locate" for op in loop.walk()):
                size = -(-size // _SHARED_WITH_FIELDS)
            if size and trips * size <= _LOOP_BUDGET and (trips - 1) * size <= budget:
                budget -= (trips - 1) * size
                _unroll(loop, rewriter)


def _trips(loop: Op) -> range:
    """Returns the indices if they are known and few, else none."""
    lo, hi = loop.operands[:2]
    if isinstance(lo, Const) and isinstance(hi, Const) and hi.value - lo.value <= _TRIPS:
        return range(lo.value, hi.value)
    return range(0)


def _unroll(loop: Op, rewriter: Rewriter) -> None:
    rewriter.commit()  # copies must not use the results of inner loops that are gone
    carried = loop.initial
    with rewriter.before(loop) as b:
        for index in _trips(loop):
            carried = emit_iteration(b, loop, [const(index), *carried])
    rewriter.replace_op(loop, (), carried)
