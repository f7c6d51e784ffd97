"""Whether a loop's derivative may go through the iterations in any order, and so in vectors."""

from collections import defaultdict

from jupyter_jit.analysis import dependences, reductions
from jupyter_jit.analysis.affine import Affine, Forms
from jupyter_jit.analysis.flow import Flow, breaks
from jupyter_jit.analysis.writes import WRITERS, element_of, may_change
from jupyter_jit.autodiff.activity import Activity
from jupyter_jit.autodiff.programs import read_by, written_by
from jupyter_jit.ir import Op, Value, const


def is_free(loop: Op, activity: Activity) -> bool:
    """It may unless a derivative passes from one iteration to another, other than in a sum."""
    sums = {each.value for each in reductions.accumulators(loop) if each.kind == "add"}
    if breaks(loop) or any(value in activity and value not in sums for value in loop.carried):
        return False
    if loop.attrs.get("independent"):
        return True
    paired = {op for pair in updates(loop).items() for op in pair}
    return all(
        array not in activity or paired.issuperset(ops) or keep_to_themselves(ops, loop)
        for array, ops in accesses_to_written(loop).items()
    )


def accesses_to_written(loop: Op) -> dict[Value, list[Op]]:
    """Returns all that touches each array that is older than the loop, and that it writes."""
    accesses: dict[Value, list[Op]] = defaultdict(list)
    for op in loop.walk():
        for array in dict.fromkeys(written_by(op) + read_by(op)):
            accesses[array].append(op)
    written = {array for op in loop.walk() for array in written_by(op)} - loop.defined()
    return {array: ops for array, ops in accesses.items() if array in written}


def updates(loop: Op) -> dict[Op, Op]:
    """Returns the load for each store that does no more than `a[k] += x` or `a[k] -= x`."""
    users, found = Flow(loop.body.walk()).users, {}
    for block in (block for op in loop.walk() for block in op.blocks):
        places = {op: place for place, op in enumerate(block.ops)}
        for store in (op for op in block.ops if op.name == "store"):
            new, element = store.operands[1], element_of(store)
            step = new.made_by("add") or new.made_by("sub")
            for old in step.operands[: 1 + (step.name == "add")] if step else ():
                load = old.made_by("load")
                if load and load in places and element_of(load) == element:
                    between = (
                        x for op in block.ops[places[load] : places[store]] for x in op.walk()
                    )
                    is_kept = not any(x.name in WRITERS and may_change(x, element) for x in between)
                    if is_kept and len(users[old]) == len(users[new]) == 1:
                        found[store] = load
    return found


def keep_to_themselves(accesses: list[Op], loop: Op) -> bool:
    """Whether the elements that these touch in one iteration are touched in no other."""
    array, inside, forms = accesses[0].operands[0], loop.defined(), Forms()
    if array in inside or any(
        op.name not in ("load", "store") or op.operands[0] is not array for op in accesses
    ):
        return False
    axes = zip(*(map(forms.__getitem__, dependences.indices(op)) for op in accesses), strict=True)
    return any(_are_apart(subscripts, loop, inside, forms) for subscripts in axes)


def _are_apart(subscripts: tuple[Affine, ...], loop: Op, inside: set[Value], forms: Forms) -> bool:
    first, *others = subscripts
    if [atom for atom in first.atoms if atom in inside] == [loop.index]:
        constants = [each.constant for each in subscripts]
        is_narrow = max(constants) - min(constants) < abs(first.factor(loop.index))
        return is_narrow and all(other.terms == first.terms for other in others)
    # The index of `np.roll`, which goes round at most once.
    rolled = first.atoms[0].made_by("mod") if len(first.atoms) == 1 else None
    if rolled is None or any(other != first for other in others):
        return False
    index, extent = rolled.operands
    steps = forms[index].factor(loop.index) in (1, -1) and extent not in inside
    is_round = loop.operands[0] == const(0) and _is_at_most(loop.operands[1], extent, forms)
    return steps and is_round and _are_apart((forms[index],), loop, inside, forms)


def _is_at_most(count: Value, limit: Value, forms: Forms) -> bool:
    """Sees through a sum's blocks, each of which has `min(limit - size * n, size)` terms."""
    if least := count.made_by("min"):
        return any(_is_at_most(each, limit, forms) for each in least.operands)
    gap = forms[limit] - forms[count]
    counters = ((atom, atom.made_by("for"), factor) for atom, factor in gap.terms)
    return gap.constant >= 0 and all(
        loop and atom is loop.index and loop.operands[0] == const(0) and factor > 0
        for atom, loop, factor in counters
    )
