"""Turns a loop that writes to the parts of a mesh's elements into one that threads can share.

    for c { v = in_patch(runs, patch_of(c), ...); force[v] += x }

becomes

    for each wave { for p in the wave { for c in patch p { ... } } }

Iterations keep their order and their exits. The patches of a wave have no part in common, so `p`
may run on threads, and every sum still gets its terms in Python's order.
"""

from collections.abc import Callable

from jupyter_jit.analysis.dependences import indices
from jupyter_jit.analysis.nests import is_tight
from jupyter_jit.ir import Builder, Function, Op, Rewriter, Value, clone_ops, const
from jupyter_jit.ir.terms import Terms


def run(function: Function, *, in_waves: bool = True) -> None:
    """A GPU does without waves, since it adds atomically."""
    for loop in [op for op in function.walk() if op.name == "for"][::-1]:  # inner ones first
        _drop_poll(loop)
        if in_waves and (patch := _scattered_patch(loop)):
            with Rewriter(function) as rewriter:
                with rewriter.before(loop) as builder:
                    results = _in_waves(builder, loop, patch)
                rewriter.replace_op(loop, (), results)
    if unknown := [op for op in function.walk() if op.name == "patch_of"]:
        with Rewriter(function) as rewriter:
            _unmark(rewriter, lambda mark: mark.operands[1].op in unknown)
            rewriter.erase(*unknown)


def finish(function: Function) -> None:
    """Removes the marks, once the plans have been made."""
    if any(op.name == "in_patch" for op in function.walk()):
        with Rewriter(function) as rewriter:
            _unmark(rewriter, lambda mark: True)


def _unmark(rewriter: Rewriter, is_spent: Callable[[Op], bool]) -> None:
    for mark in [op for op in rewriter.function.walk() if op.name == "in_patch" and is_spent(op)]:
        rewriter.replace_op(mark, (), mark.operands[2:])


def _drop_poll(loop: Op) -> None:
    """A loop over an element's neighbours is over at once."""
    is_brief = is_tight(loop) and loop.body.ops[0].name == "poll"
    if is_brief and not any(op.is_loop or op.name == "call" for op in loop.body.walk()):
        del loop.body.ops[0]


def _scattered_patch(loop: Op) -> Op | None:
    """Returns the `patch_of` the loop's own element, if it writes to a part of that."""
    for store in (op for op in loop.walk() if op.name == "store"):
        marked = indices(store)[0].made_by("in_patch")
        patch = marked and marked.operands[1].made_by("patch_of")
        if patch and patch.operands[-1] is loop.index:
            return patch
    return None


def _in_waves(b: Builder, loop: Op, patch: Op) -> list[Value]:
    t, (owned, waves, largest, _) = Terms(b), patch.operands
    lo, hi = map(t.term, loop.operands[:2])
    done = b.scope()
    done.results = [Value(result.type, done, result.name) for result in loop.results]
    with b.inside(done.body):
        rounds = b.loop([const(1), *loop.initial])
    rounds.attrs["unlisted"] = True
    with b.inside(rounds.body):
        wave, carried = t.term(rounds.carried[0]), rounds.carried[1:]
        t.leave_if(t.extent(waves) <= wave, done, *carried)
        patches = b.loop(carried, (t.load(waves, wave - 1).value, t.load(waves, wave).value))
        patches.attrs["patches"] = True
        with b.inside(patches.body):
            start = t.load(owned, patches.index, 0, 0).at_least(lo)
            stop = t.load(owned, patches.index, 0, 1).at_most(hi)
            end = b.op("min", (start + t.term(largest)).value, stop.value, tight=True)
            (inner,) = clone_ops([loop], {})
            inner.operands = [start.value, end, const(0), *patches.carried]
            inner.attrs["unlisted"] = True
            _mark(inner, owned, patches.index)
            b.block.ops.append(inner)
            t.leave(patches, *inner.results)
        for outer in (rounds, patches):
            for new, old in zip(outer.carried[::-1], loop.carried[::-1], strict=False):
                new.name = old.name
        t.leave(rounds, wave + 1, *patches.results)
    return done.results


def _mark(loop: Op, owned: Value, patch: Value) -> None:
    """Says of the loop's element, and of its parts, that they are in this patch."""
    own = Op("in_patch", [owned, patch, loop.index], span=loop.span)
    own.add_results(loop.index.type)[0].name = loop.index.name
    for op in loop.body.walk():
        if op.name == "in_patch" and (of := op.operands[1].made_by("patch_of")):
            op.operands[1] = patch if of.operands[-1] is loop.index else of.result
        elif op.name in ("load", "store") and indices(op)[0] is loop.index:
            op.operands[-op.operands[0].array.rank] = own.result
    loop.body.ops.insert(loop.body.ops[0].name == "poll", own)
