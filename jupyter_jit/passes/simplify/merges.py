"""Rules for scopes and loops."""

from jupyter_jit.analysis.merges import incoming, merged, sole_source
from jupyter_jit.ir import Const, Op, Rewriter, Rule, Value

# Every walk over the IR recurses, so rules do not nest code deeper than this.
_DEPTH = 24


def _never_left(op: Op, rewriter: Rewriter) -> None:
    """Nothing comes after a scope that nothing yields to."""
    if not rewriter.yields(op):
        rewriter.erase(*rewriter.following(op))
        rewriter.remove_results(op, range(len(op.results)))
        rewriter.replace_op(op, op.body.ops)


def _left_one_way(op: Op, rewriter: Rewriter) -> None:
    """What follows a scope with one yield takes that yield's place, where more is known."""
    jump, *others = rewriter.yields(op)
    if others:
        return
    if jump is op.body.terminator:
        rewriter.replace_op(op, op.body.ops[:-1], jump.operands)
        return
    path = list(rewriter.enclosing(jump))
    if len(path) > _DEPTH or any(outer.is_loop for outer in path[: path.index(op)]):
        return
    for later in rewriter.following(op):
        rewriter.move(later, jump)
    rewriter.erase(jump)
    rewriter.replace_op(op, op.body.ops, jump.operands)


def _shed_prefix(op: Op, rewriter: Rewriter) -> None:
    """What runs before any way out of a scope moves above it, where later code can see it."""
    ways_out = set()
    for jump in rewriter.yields(op):
        path = [jump, *rewriter.enclosing(jump)]
        ways_out.add(path[path.index(op) - 1])
    while op.body.ops[0] not in ways_out:
        rewriter.move(op.body.ops[0], op)


def _forwards(op: Op, rewriter: Rewriter) -> None:
    """Where only a yield follows a scope, the scope's own yields go straight to its target."""
    *_, last_but_one, onward = rewriter.block_of(op).ops
    if last_but_one is not op or onward.target is None:
        return
    rewriter.refresh(onward)
    for jump in rewriter.yields(op):
        passed = dict(zip(op.results, jump.operands, strict=True))
        operands = [passed.get(value, value) for value in onward.operands]
        rewriter.replace_op(jump, [Op("yield", operands, target=onward.target, span=jump.span)])


def _never_differs(op: Op, rewriter: Rewriter) -> None:
    """A merged value that has one source, or the same sources as another, need not be merged."""
    seen: dict[tuple[Value, ...], int] = {}
    values, redundant = merged(op), set()
    for position, value in enumerate(values):
        sources = tuple(map(rewriter.resolve, incoming(op, position, rewriter.yields)))
        twin = seen.setdefault(sources, position)
        if source := sole_source(sources, op, rewriter):
            inside = outside = source
        elif twin != position:
            inside, outside = values[twin], (op.results or values)[twin]
        else:
            continue
        rewriter.replace(value, inside)
        if op.name == "for":
            rewriter.replace(op.results[position], outside)
        redundant.add(position)
    if redundant:
        (rewriter.remove_carried if op.is_loop else rewriter.remove_results)(op, redundant)


def _zero_trips(op: Op, rewriter: Rewriter) -> list[Value] | None:
    lo, hi = op.operands[:2]
    is_empty = lo is hi or (
        isinstance(lo, Const) and isinstance(hi, Const) and lo.value >= hi.value
    )
    return op.initial if is_empty else None


def _never_repeats(op: Op, rewriter: Rewriter) -> None:
    if not rewriter.yields(op):
        rewriter.replace_all(op.carried, op.initial)
        rewriter.replace_op(op, [inner for inner in op.body.ops if inner.name != "poll"])


RULES: dict[str, list[Rule]] = {
    "scope": [_never_left, _left_one_way, _shed_prefix, _forwards, _never_differs],
    "for": [_zero_trips, _never_differs],
    "while": [_never_repeats, _never_differs],
}
