"""Runs a loop's first iteration apart, when a test in it only ever differs that once.

`z = 0` that turns complex is such a case: its type tag is one constant on entry and another on
every back edge. After peeling, `simplify` removes the tag and its tests from the loop.
"""

from jupyter_jit.analysis.merges import sole_source
from jupyter_jit.ir import Const, Function, Op, Rewriter, Value, clone_ops
from jupyter_jit.passes.iterations import emit_iteration, size_if_copyable

_SIZE = 150  # operations


def run(function: Function) -> None:
    with Rewriter(function) as rewriter:
        for loop in [op for op in function.walk() if op.is_loop and op.carried]:
            if (size_if_copyable(loop) or _SIZE) < _SIZE and _settles(loop, rewriter):
                rewriter.commit()
                (_peel_for if loop.name == "for" else _peel_while)(loop, rewriter)


def _settles(loop: Op, rewriter: Rewriter) -> bool:
    """Whether a condition is a constant from the second iteration on."""
    settled: set[Value] = set()
    for position, (carried, initial) in enumerate(zip(loop.carried, loop.initial, strict=True)):
        passed = [jump.operands[position] for jump in rewriter.yields(loop)]
        source = sole_source(passed, loop, rewriter)
        if isinstance(source, Const) and source != initial:
            settled.add(carried)
    for op in loop.body.walk() if settled else ():
        if op.name in ("if", "select") and op.operands[0] in settled:
            return True
        variables = {value for value in op.operands if not isinstance(value, Const)}
        if op.operation.speculative and variables and variables <= settled:
            settled.update(op.results)
    return False


def _peel_while(loop: Op, rewriter: Rewriter) -> None:
    with rewriter.before(loop) as b:
        carried = emit_iteration(b, loop, loop.initial)
    rewriter.set_operands(loop, carried)


def _peel_for(loop: Op, rewriter: Rewriter) -> None:
    lo, hi = loop.operands[:2]
    with rewriter.before(loop) as b:
        runs = b.op("lt", lo, hi)
        scope = b.scope()
        scope.results = [Value(result.type, scope, result.name) for result in loop.results]
        with b.inside(scope.body):
            some, none = b.branch(runs)
        with b.inside(some):
            carried = emit_iteration(b, loop, [lo, *loop.initial])
            (rest,) = clone_ops([loop], {})
            rest.attrs["peeled"] = True
            rest.operands[0] = b.op("add", lo, 1)
            rest.operands[-len(carried) :] = carried
            some.ops.append(rest)
            b.yield_to(scope, rest.results)
        with b.inside(none):
            b.yield_to(scope, loop.initial)
    rewriter.replace_op(loop, (), scope.results)
