"""Notes, for the report, the ranges that loops have for the example values."""

from collections.abc import Iterator

from jupyter_jit.capture import guesses
from jupyter_jit.capture.knowledge import Extent
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Block, Const, Op, Value
from jupyter_jit.report import Span


def note_extents(tracer: Tracer) -> None:
    """Where loops on one line disagree, as those of a function that is inlined twice, none is."""
    found: dict[tuple[Span, bool], set[Extent | None]] = {}
    for op in _loops(tracer.out.function.body):
        is_whole = "independent" in op.attrs
        found.setdefault((op.span, is_whole), set()).add(
            (_of_nest if is_whole else _of_loop)(tracer, op)
        )
    for key, (extent, *others) in found.items():
        if extent and not others:
            tracer.out.extents[key] = extent


def _loops(block: Block) -> Iterator[Op]:
    """Yields the user's loops, and the outermost of each operation on whole arrays."""
    for op in block.ops:
        if op.is_loop:
            yield op
        for inner in () if "independent" in op.attrs else op.blocks:
            yield from _loops(inner)


def _of_loop(tracer: Tracer, loop: Op) -> Extent | None:
    bounds = loop.operands[:2]
    if loop.name != "for" or not all(map(_is_invariant, bounds)):
        return None
    first, end = (guesses.guess(tracer, bound) for bound in bounds)
    if first is None or end is None:
        return None
    return Extent(first, end, all(isinstance(bound, Const) for bound in bounds))


def _of_nest(tracer: Tracer, loop: Op) -> Extent | None:
    """Counts the iterations over all axes, if there is just one loop for each."""
    count, is_constant, nest = 1, True, [op for op in loop.walk() if op.is_loop]
    for outer, op in zip([loop, *nest], nest, strict=False):
        extent = _of_loop(tracer, op)
        if extent is None or op not in outer.walk():
            return None
        count *= max(extent.end - extent.first, 0)
        is_constant &= extent.is_constant
    return Extent(0, count, is_constant)


def _is_invariant(bound: Value) -> bool:
    """A guess follows a loop's first iteration, which says little of `range(i)` in later ones."""
    seen, pending = set(), [bound]
    while pending:
        if (op := pending.pop().op) and op not in seen:
            if op.blocks:
                return False
            seen.add(op)
            pending += op.operands
    return True
