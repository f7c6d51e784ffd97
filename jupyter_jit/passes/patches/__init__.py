"""Takes a loop over a mesh a patch at a time, if it writes to its elements' parts or stages.

    for c { v = in_patch(runs, patch_of(c), ...); force[v] += x }

becomes

    for each wave { for p in the wave { for c in patch p { ... } } }

Iterations keep their order and their exits. The patches of a wave have no part in common, so `p`
may run on threads, and every sum still gets its terms in Python's order. `nests` writes the loops,
and `scratch` does what `mesh_local` asks for.
"""

from collections.abc import Callable

from jupyter_jit.analysis.dependences import indices
from jupyter_jit.analysis.nests import is_tight
from jupyter_jit.ir import Function, Op, Rewriter
from jupyter_jit.ir.operations import ON_MESHES
from jupyter_jit.passes.patches import scratch
from jupyter_jit.passes.patches.nests import Division
from jupyter_jit.passes.patches.scratch import is_in_hand


def run(function: Function, *, in_teams: bool = False) -> None:
    """`in_teams` is for a GPU, which needs no waves since it adds atomically."""
    for loop in [op for op in function.walk() if op.name == "for"][::-1]:  # inner ones first
        if loop.body.ops[0].name != "poll":
            continue
        if is_tight(loop) and not any(op.is_loop or op.name == "call" for op in loop.body.walk()):
            del loop.body.ops[0]  # An element's neighbours are over at once.
        elif patch := _patch_in_hand(loop):
            _divide(function, loop, patch, in_teams)
    _unmark(function, lambda op: op.name != "in_patch" or op.operands[1].made_by("patch_of"))


def finish(function: Function) -> None:
    """Removes the marks that are left, once the plans have been made."""
    _unmark(function, lambda op: True)


def _patch_in_hand(loop: Op) -> Op | None:
    """A `zip` may go over elements that are divided in several ways, of which none serves all."""
    patches = [op for op in loop.walk() if op.name == "patch_of" and is_in_hand(op.result, loop)]
    return patches[0] if len({op.operands[0] for op in patches}) == 1 else None


def _divide(function: Function, loop: Op, patch: Op, in_teams: bool) -> None:
    marks = (indices(op)[0].made_by("in_patch") for op in loop.walk() if op.name == "store")
    in_waves = not in_teams and any(x and is_in_hand(x.operands[1], loop) for x in marks)
    if in_waves or scratch.stages(loop):
        with Rewriter(function) as rewriter:
            with rewriter.before(loop) as builder:
                division = Division(builder, loop, patch, in_teams)
                results = division.in_waves() if in_waves else division.at_once()
            rewriter.replace_op(loop, (), results)


def _unmark(function: Function, is_spent: Callable[[Op], object]) -> None:
    """Each mark ends with the slot that it is on. By then nothing uses a `patch_of`."""
    if marks := [op for op in function.walk() if op.name in ON_MESHES and is_spent(op)]:
        with Rewriter(function) as rewriter:
            for mark in marks:
                rewriter.replace_op(mark, (), mark.operands[-1:])
