"""Readies the reversals of loops for vectors and threads.

Where a loop reads `u[i - 1]` and `u[i + 1]`, its reversal adds to both, and iterations collide.
Such additions become a nest of their own: one of the `stencils` if they can, and else a copy of the
loop for each of them. Then no two iterations of a loop touch the same element.
"""

from collections.abc import Iterator
from itertools import combinations, starmap

from jupyter_jit.analysis import dependences
from jupyter_jit.analysis.affine import Forms
from jupyter_jit.analysis.memory import nest_of
from jupyter_jit.autodiff import closing, order
from jupyter_jit.autodiff.programs import read_by, written_by
from jupyter_jit.autodiff.stencils import Stencil
from jupyter_jit.ir import (
    Block,
    Const,
    Function,
    Op,
    Rewriter,
    Value,
    base_of,
    clone_ops,
    const,
)

# In operations, for all the copies of a nest together.
_BUDGET = 2500
_PLAIN = ("load", "store", "poll")


def run(function: Function) -> None:
    """A reversal has attrs["free"] if its order is, which is true if it stands for NumPy's work."""
    if nests := list(_free_nests(function.body)):
        with Rewriter(function) as rewriter:
            for nest in nests:
                _separate(nest, rewriter)
        closing.tidy(function)
    for loop in function.walk():
        if loop.attrs.pop("free", False):
            arrays = order.accesses_to_written(loop).values()
            if all(order.keep_to_themselves(accesses, loop) for accesses in arrays):
                loop.attrs["independent"] = True
    _skip_zeroing(function)


def _free_nests(block: Block) -> Iterator[Op]:
    for op in block.ops:
        is_plain = all(
            "free" in x.attrs if x.is_loop else x.name in _PLAIN or not x.operation.effects
            for x in op.walk()
        )
        if op.is_loop and is_plain and _reads_first(op):
            yield op
        else:
            for inner in op.blocks:
                yield from _free_nests(inner)


def _reads_first(nest: Op) -> bool:
    """Whether all that the nest loads, other than to add to it, is as the nest found it."""
    adding, written = set(order.updates(nest).values()), set[Value]()
    for op in nest.walk():
        if op not in adding and written.intersection(read_by(op)):
            return False
        written.update(written_by(op))
    return True


def _separate(nest: Op, rewriter: Rewriter) -> None:
    """The copies go first, as the nest itself clears what they read."""
    updates = order.updates(nest)
    loops = {
        store: [x for x in rewriter.enclosing(store) if "free" in x.attrs] for store in updates
    }
    if not all(_is_regular(store, loops[store][0]) for store in updates):
        return

    def collide(a: Op, b: Op) -> bool:
        return any(
            any(order.keep_to_themselves([each], loop) for each in (a, b))
            and not order.keep_to_themselves([a, b], loop)
            for loop in loops[a]
            if loop in loops[b]
        )

    rounds: dict[Op, int] = {}
    for accesses in order.accesses_to_written(nest).values():
        stores = [op for op in accesses if op in updates]
        if 2 * len(stores) != len(accesses) or not any(starmap(collide, combinations(stores, 2))):
            continue
        stencil = Stencil.of(nest, {store: updates[store] for store in stores})
        if stencil and len(stores) * len(list(nest.walk())) <= _BUDGET:
            with rewriter.before(nest) as b:
                stencil.gather(b)
            rewriter.erase(*stores)
            continue
        for position, store in enumerate(stores):
            taken = {rounds[other] for other in stores[:position] if collide(store, other)}
            rounds[store] = min(set(range(position + 1)) - taken)
    count, ops = max(rounds.values(), default=0), list(nest.walk())
    if count * len(ops) > _BUDGET:
        return
    for number in range(1, count + 1):
        (copy,) = clone_ops([nest], {})
        rewriter.insert_before(nest, [copy])
        pairs = list(zip(ops, copy.walk(), strict=True))
        rewriter.erase(
            *(new for old, new in pairs if old.name == "store" and rounds.get(old) != number)
        )
    rewriter.erase(*(store for store, number in rounds.items() if number))


def _is_regular(store: Op, loop: Op) -> bool:
    """Whether a store stays or moves in step with its loop, so that vectors could take it."""
    inside, forms = loop.defined(), Forms()
    stays = all(inside.isdisjoint(forms[index].atoms) for index in dependences.indices(store))
    return stays or order.keep_to_themselves([store], loop)


def _skip_zeroing(function: Function) -> None:
    """A new shadow is not cleared if the first thing to happen is one addition to each element."""
    with Rewriter(function) as rewriter:
        for alloc in [op for op in function.walk() if op.attrs.get("zeroed")]:
            for op in rewriter.following(alloc):
                accesses = [x for x in op.walk() if alloc.result in written_by(x) + read_by(x)]
                if accesses:
                    if _adds_once_to_each(op, accesses, alloc):
                        rewriter.replace_op(accesses[0], (), [Const(accesses[0].result.type)])
                        alloc.attrs["zeroed"] = False
                    break


def _adds_once_to_each(nest: Op, accesses: list[Op], alloc: Op) -> bool:
    loops, store = nest_of(nest) if nest.attrs.get("independent") else [], accesses[-1]
    if not loops or len(accesses) != 2 or store not in order.updates(nest):
        return False
    array, indices = store.operands[0], dependences.indices(store)
    if base_of(array, ["reshape"]) is not alloc.result or store not in loops[-1].body.ops:
        return False
    extents = (array.op or alloc).operands[-len(indices) :]
    ranges = {(index, const(0), extent) for index, extent in zip(indices, extents, strict=True)}
    is_steady = all(loop.yields() == [loop.body.terminator] for loop in loops)
    covers = ranges == {(loop.index, *loop.operands[:2]) for loop in loops}
    return is_steady and covers and len(loops) == len(indices)
