"""Copies of single iterations, for `unroll` and `peel`."""

from collections.abc import Sequence

from jupyter_jit.ir import Builder, Op, Value, clone_ops
from jupyter_jit.ir.operations import CALLS


def size_if_copyable(loop: Op) -> int | None:
    """Returns the number of operations in the body, or None if it should not be copied.

    Next to an inner loop or a call into Python, an iteration's own overhead is nothing.
    """
    size = 0
    for op in loop.body.walk():
        if op.is_loop or op.name in CALLS or op.attrs.get("split"):
            return None
        size += 1
    return size


def emit_iteration(b: Builder, loop: Op, arguments: Sequence[Value]) -> list[Value]:
    """Appends the body, without its poll, and returns what it carries to the next iteration.

    Yields to the loop end the iteration. Those to anything further out, as for `break`, stay.
    """
    scope = b.scope()
    scope.results = [Value(value.type, scope, value.name) for value in loop.carried]
    body = [op for op in loop.body.ops if op.name != "poll"]
    mapping = dict(zip(loop.body.params, arguments, strict=True))
    scope.body.ops = clone_ops(body, mapping, {loop: scope})
    return scope.results
