"""Turns a nest that goes down the columns of its arrays into one that goes along their rows.

    for j { for i { body } }   becomes   if safe { for i { for j { body } } } else { as it was }

In another order there is no point at which Python could take over. So the new nest runs only if
none of its checks can fail, and like an operation of NumPy's it has no poll.
"""

from collections.abc import Iterator

from jupyter_jit.analysis import dependences
from jupyter_jit.analysis.flow import breaks
from jupyter_jit.analysis.interior import Interior
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.ir import Block, Builder, Function, Op, Rewriter, Value, clone_ops
from jupyter_jit.passes import cse, licm, simplify
from jupyter_jit.passes.iterations import emit_iteration
from jupyter_jit.passes.preheader import Preheader
from jupyter_jit.passes.split import specialise

# A row is not worth going along unless it has this many elements.
_SHORTEST_ROW = 16


def run(function: Function) -> None:
    context = Context(function)
    if not (choices := list(_choices(function.body, context))):
        return
    with Rewriter(function) as rewriter:
        for interior, order in choices:
            _rewrite(interior, order, rewriter)
    for tidy in (simplify, licm, cse):
        tidy.run(function)


def _choices(block: Block, context: Context) -> Iterator[tuple[Interior, list[Op]]]:
    """Yields the nests to reorder, each with its loops in their new order."""
    for op in block.ops:
        if len(loops := _perfect_nest(op)) > 1 and _may_gain(loops, context):
            interior = Interior.of(Nest(op, context))
            if (order := _better_order(loops, interior)) and _is_legal(loops, interior):
                yield interior, order
                continue
        for inner in op.blocks:
            yield from _choices(inner, context)


def _perfect_nest(loop: Op) -> list[Op]:
    """Returns the loops, outermost first, if only the innermost branches or stores."""
    if loop.name != "for" or "independent" in loop.attrs:
        return []
    if not any(op.is_loop for op in loop.body.walk()):
        return [loop]
    work, *others = (op for op in loop.body.ops if op.blocks or op.name == "store")
    *after, last = loop.body.ops[loop.body.ops.index(work) :]
    is_alone = (
        not others and last.target is loop and all(x.operation.speculative for x in after[1:])
    )
    return [loop, *inner] if is_alone and (inner := _perfect_nest(work)) else []


def _may_gain(loops: list[Op], context: Context) -> bool:
    """A quick look: whether some store has the innermost index on an axis with a stride."""

    def moves(index: Value) -> bool:
        wrap = index.made_by("wrap")
        return bool(context.forms[wrap.operands[0] if wrap else index].factor(loops[-1].index))

    return any(
        moves(index) and op.operands[0].array.unit_axis not in (axis, None)
        for op in loops[-1].walk()
        if op.name == "store"
        for axis, index in enumerate(dependences.indices(op))
    )


def _accesses(interior: Interior) -> list[Op]:
    return [op for op in interior.ops if op.name in ("load", "store")]


def _axis(access: Op, loop: Op, interior: Interior) -> int | None:
    """Returns the axis along which a loop moves an access, counting from the one of unit stride."""
    forms = [interior.form(index) for index in dependences.indices(access)]
    forms = forms if access.operands[0].array.layout == "F" else forms[::-1]
    return max((axis for axis, form in enumerate(forms) if form.factor(loop.index)), default=None)


def _better_order(loops: list[Op], interior: Interior) -> list[Op] | None:
    """Follows a store that each loop moves on an axis of its own, which also bounds the work."""
    accesses = _accesses(interior)

    def strided(loop: Op) -> int:
        return sum(bool(_axis(op, loop, interior)) for op in accesses)

    for store in (op for op in accesses if op.name == "store"):
        axes = {axis: loop for loop in loops if (axis := _axis(store, loop, interior)) is not None}
        if len(axes) == len(loops) and 0 in axes and strided(axes[0]) < strided(loops[-1]):
            return [axes[axis] for axis in sorted(axes, reverse=True)]
    return None


def _is_legal(loops: list[Op], interior: Interior) -> bool:
    """If so, the interior's conditions have gained what that takes."""
    nest, accesses = interior.nest, _accesses(interior)
    written = dict.fromkeys(op.operands[0] for op in accesses if op.name == "store")
    innermost = set(loops[-1].walk())
    if (
        any(breaks(loop) or nest.inside.intersection(loop.operands[:2]) for loop in loops)
        or any(op not in loops for value in _carried(loops) for op, _ in nest.flow.users[value])
        or not all(_is_harmless(op, interior) for op in interior.ops)
        or any(op.operands[0] in nest.inside for op in accesses)
        or any(op.operands[0] in written and op not in innermost for op in accesses)
    ):
        return False
    interior.conditions.require_apart(written, dict.fromkeys(op.operands[0] for op in accesses))
    return all(
        _pinned(store, other, loops, interior) >= len(loops) - 1
        for store in accesses
        for other in accesses
        if store.name == "store" and other.operands[0] is store.operands[0]
    )


def _carried(loops: list[Op]) -> list[Value]:
    """If nothing reads these, they end as the last iteration leaves them, which stays the last."""
    return [value for loop in loops for value in loop.carried]


def _is_harmless(op: Op, interior: Interior) -> bool:
    if op.name in ("load", "store", "poll", "warn", "warn_float"):
        return True
    return not op.operation.effects or (op.name == "check" and interior.is_idle(op))


def _pinned(a: Op, b: Op, loops: list[Op], interior: Interior) -> int:
    """Counts the loops that must be at the same index for two accesses to meet.

    Iterations that differ in just one index keep their order however the loops are nested.
    """
    indices, pinned = {loop.index for loop in loops}, set()
    for pair in zip(dependences.indices(a), dependences.indices(b), strict=True):
        one, other = map(interior.subscript, pair)
        if one and one == other and len(moving := indices.intersection(one.atoms)) == 1:
            pinned |= moving
    return len(pinned)


def _rewrite(interior: Interior, order: list[Op], rewriter: Rewriter) -> None:
    original = interior.nest.loop
    with rewriter.before(original) as b:
        tests = [Preheader(b).throughout(interior.conditions)]
        tests += [b.op("lt", *loop.operands[:2]) for loop in order]
        lo, hi = order[-1].operands[:2]
        is_safe = b.all(*tests, b.op("le", _SHORTEST_ROW, b.op("sub", hi, lo)))
        scope = b.scope()
        scope.results = [Value(value.type, scope, value.name) for value in original.results]
        with b.inside(scope.body):
            reordered, spare = b.branch(is_safe)
        with b.inside(reordered):
            b.yield_to(scope, _emit(b, interior, order, {}))
        with b.inside(spare):
            spare.ops += clone_ops([original], {})
            spare.ops[0].attrs["spare"] = True
            b.yield_to(scope, spare.ops[0].results)
    rewriter.replace_op(original, (), scope.results)


def _emit(b: Builder, interior: Interior, order: list[Op], at: dict[Op, Op]) -> list[Value]:
    """Appends the loops that are not yet in `at`, and returns what they carry out."""
    if len(at) == len(order):
        return _emit_point(b, interior, at)
    old = order[len(at)]
    carried = at[order[len(at) - 1]].carried if at else interior.nest.loop.initial
    new = b.loop(carried, (old.operands[0], old.operands[1]))
    new.span, new.index.name = old.span, old.index.name
    with b.inside(new.body):
        b.yield_to(new, _emit(b, interior, order, at | {old: new}))
    return new.results


def _emit_point(b: Builder, interior: Interior, at: dict[Op, Op]) -> list[Value]:
    """Appends the nest without its checks, each of its loops cut down to one iteration."""
    point = Function(specialise(Block(ops=[interior.nest.loop]), interior))
    pairs = zip(_perfect_nest(interior.nest.loop), _perfect_nest(point.body.ops[0]), strict=True)
    with Rewriter(point) as rewriter:
        for old, copy in reversed(list(pairs)):
            with rewriter.before(copy) as inner:
                results = emit_iteration(inner, copy, [at[old].index, *copy.initial])
            rewriter.replace_op(copy, (), results)
            rewriter.commit()
    b.block.ops += point.body.ops
    return results
