"""Copies the rows of an attribute that a patch reads to scratch memory, in the order of a list."""

from collections.abc import Mapping

from jupyter_jit.analysis.footprints import CACHED_BYTES, SHARED_BYTES
from jupyter_jit.analysis.writes import DIRECT_WRITERS, WRITERS
from jupyter_jit.ir import FALSE, Block, Builder, Function, Op, Rewriter, Value, base_of, const
from jupyter_jit.ir.fields import with_width
from jupyter_jit.ir.operations import halves
from jupyter_jit.ir.terms import Terms

Stages = dict[tuple[Value, Value], list[Op]]
"""The loads of each attribute that go through one table of members."""


def is_in_hand(patch: Value, loop: Op) -> bool:
    """Whether this is the `patch_of` the loop's own element."""
    op = patch.made_by("patch_of")
    return op is not None and op.operands[-1] is loop.index


def _written(loop: Op) -> set[Value] | None:
    """Returns the memory from outside a loop that it writes, if that is known before it starts."""
    writers, inside = [op for op in loop.walk() if op.name in WRITERS], loop.defined()
    if any(op.name not in DIRECT_WRITERS for op in writers):
        return None
    bases = {base_of(op.operands[0]) for op in writers}
    outside = {base for base in bases if not (base in inside and base.made_by("alloc"))}
    return outside if inside.isdisjoint(outside) else None


def stages(loop: Op) -> Stages:
    found: Stages = {}
    if (written := _written(loop)) is not None:
        unsteady = loop.defined() | written
        for load in (op for op in loop.walk() if op.name == "load"):
            mark, array = load.operands[1].made_by("member"), base_of(load.operands[0])
            if mark and is_in_hand(mark.operands[1], loop) and array not in unsteady:
                found.setdefault((array, mark.operands[0]), []).append(load)
    return found


def is_apart(b: Builder, array: Value, loop: Op) -> Value:
    """Tests that the loop does not write an attribute under another name."""
    meets: Value = FALSE
    for other in sorted(_written(loop) or (), key=lambda each: each.serial):
        meets = b.op("or", meets, b.op("overlap", array, other))
    return b.op("not", meets)


def stage(
    b: Builder, loop: Op, patch: Value, poll: Op, apart: Mapping[Value, Value], in_teams: bool
) -> None:
    """Comes before the loop over a patch. If memory is short it exits as `poll` does."""
    t, found = Terms(b), stages(loop)
    for (array, members), loads in found.items():
        element, model = array.array.element, loads[0].operands[0]
        row = b.dims(model)[1:] if array.array.rank > 1 else []
        width = getattr(row[0], "value", 1) if row else 1
        room = (SHARED_BYTES if in_teams else CACHED_BYTES) // (len(found) * width * element.size)
        attrs = {"state": poll.state, "zeroed": False, "shared": True, "staged": True, **poll.attrs}
        (copy,) = b.emit("alloc", [const(room), *row], [array.type], **attrs)
        source = with_width(b, array, width) if row else array
        count = t.select(t.term(apart[array]), t.term(b.dims(members)[1]).at_most(room), 0)
        with t.loop((), 0, count) as filling:
            filling.attrs |= {"independent": True, "staged": True}
            slot = t.load(members, patch, filling.index).value
            for column in ([const(n)] * len(row) for n in range(width)):
                for half in halves(element):
                    (value,) = b.emit("load", [source, slot, *column], [element.part], **half)
                    b.emit("store", [copy, value, filling.index, *column], **half)
            t.leave(filling)
        with Rewriter(Function(Block(ops=[loop]))) as rewriter:
            _redirect(rewriter, loads, copy, count.value)


def _redirect(rewriter: Rewriter, loads: list[Op], copy: Value, count: Value) -> None:
    """What found no room is read where it is."""
    for load in loads:
        mark, types = load.operands[1].op, [load.result.type]
        assert mark
        place = mark.operands[2]
        with rewriter.before(load) as b:
            is_staged, scope = b.op("below", place, count), b.scope()
            with b.inside(scope.body):
                near, far = b.branch(is_staged)
            with b.inside(near):
                b.yield_to(
                    scope, b.emit("load", [copy, place, *load.operands[2:]], types, **load.attrs)
                )
            with b.inside(far):
                b.yield_to(scope, b.emit("load", load.operands, types, seldom=True, **load.attrs))
        rewriter.replace_op(load, (), scope.add_results(*types))
