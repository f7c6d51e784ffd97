"""Finds the elements that vectors can hold in registers, such as `c[i, j]` in `c[i, j] += ...`.

A vector stores nothing until its iterations are over. So an element that an inner loop writes, or
that is read after it is written, has to be held meanwhile. Scalar code still goes through memory,
which is therefore right at every exit.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from jupyter_jit.analysis import dependences, reductions
from jupyter_jit.analysis.affine import Affine
from jupyter_jit.analysis.dependences import Hazard
from jupyter_jit.analysis.interior import Interior
from jupyter_jit.ir import F32, F64, Op


@dataclass(frozen=True)
class Held:
    """Loads and stores that all touch one element during an iteration.

    If it `is_summed`, that element is the same in all iterations, and is only added to.
    """

    accesses: list[Op]
    is_summed: bool


def written(interior: Interior) -> list[Held]:
    """Returns the elements that must be held. They can be only if each `hazard` is ruled out."""
    arrays = {op.operands[0] for op in interior.ops if op.name == "store"}
    accesses = (op for op in interior.ops if op.name in ("load", "store"))
    repeated, held = _repeated(interior), []
    for ops in _by_element((op for op in accesses if op.operands[0] in arrays), interior):
        stores = [op for op in ops if op.name == "store"]
        if stores and _is_summed(ops, interior):
            held.append(Held(ops, is_summed=True))
        elif stores and (repeated.intersection(stores) or ops[ops.index(stores[0]) :] != stores):
            held.append(Held(ops, is_summed=False))
    return held


def reread(interior: Interior, is_dear: Callable[[Op], bool]) -> list[Held]:
    """Returns the elements that inner loops would load again and again, at some cost."""
    repeated = _repeated(interior)
    loads = (op for op in interior.ops if op.name == "load" and op in repeated and is_dear(op))
    return [Held(ops, is_summed=False) for ops in _by_element(loads, interior)]


def hazard(stored: Held | None, held: Held | None, other: Op) -> Hazard | None:
    """Returns what a store and another access must avoid, given where each is held, if at all."""
    if stored is held:
        return None if stored and stored.is_summed else dependences.ANY_OTHER
    if held or other.name == "store" or (stored and stored.is_summed):
        return Hazard(nearest=0, backwards=True)
    return dependences.SAME_OR_LATER


@contextmanager
def marked(held: list[Held]) -> Iterator[None]:
    """Copies of the accesses that are made in here tell the back end, as `plan.py` describes."""
    marks = {op: (n, each.is_summed) for n, each in enumerate(held) for op in each.accesses}
    for op, mark in marks.items():
        op.attrs["held"] = mark
    yield
    for op in marks:
        del op.attrs["held"]


def _repeated(interior: Interior) -> set[Op]:
    return {op for loop in interior.nest.inner for op in loop.walk()}


def _by_element(accesses: Iterable[Op], interior: Interior) -> list[list[Op]]:
    groups: dict[Hashable, list[Op]] = {}
    for op in accesses:
        if forms := _fixed_subscripts(op, interior):
            groups.setdefault((op.operands[0], op.attrs.get("part"), *forms), []).append(op)
    return list(groups.values())


def _fixed_subscripts(access: Op, interior: Interior) -> list[Affine] | None:
    """Returns the indices, if they are known and no inner loop changes them."""
    nest, forms = interior.nest, []
    for index in dependences.indices(access):
        form = interior.subscript(index)
        if form is None or not nest.inside.isdisjoint(form.without(nest.index).atoms):
            return None
        forms.append(form)
    return forms


def _is_summed(accesses: list[Op], interior: Interior) -> bool:
    nest, array = interior.nest, accesses[0].operands[0]
    forms = map(interior.form, dependences.indices(accesses[0]))
    return (
        array.array.element.part in (F32, F64)
        and not any(form.factor(nest.index) for form in forms)
        and reductions.is_summed(array, accesses, nest.loop.body, nest.flow)
    )
