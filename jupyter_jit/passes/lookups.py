"""Looks a field's cell up once, and activates it once, however many fields and accesses use it."""

from collections.abc import Hashable
from typing import NamedTuple

from jupyter_jit.analysis import wording
from jupyter_jit.analysis.footprints import may_deactivate
from jupyter_jit.ir import Block, Function, Op, Rewriter, Value
from jupyter_jit.ir.fields import cell_of, index_of


class _Found(NamedTuple):
    block: Value
    place: Value
    is_active: bool


def run(function: Function) -> None:
    if any(op.name == "locate" for op in function.walk()):
        _word_accesses(function)
        with Rewriter(function) as rewriter:
            _visit(function.body, {}, rewriter)


def _word_accesses(function: Function) -> None:
    """Notes the indices as the user wrote them, which the passes that follow take apart."""
    for access in (op for op in function.walk() if "field" in op.attrs):
        if (lookup := access.operands[-2].op) and "geometry" in lookup.attrs:
            access.attrs["field"] = wording.subscripts(cell_of(lookup))


def _visit(block: Block, known: dict[Hashable, _Found], rewriter: Rewriter) -> None:
    for op in list(block.ops):
        rewriter.refresh(op)
        if op.name not in ("locate", "activate"):
            before = known.copy() if op.blocks else known
            for inner in op.walk():
                _forget(known, inner)
            for body in op.blocks:
                # A later iteration comes after all that a loop does.
                _visit(body, (known if op.is_loop else before).copy(), rewriter)
            continue
        key = (index_of(op).flags, *cell_of(op))
        found = known.get(key)
        if found and (op.name == "locate" or found.is_active):
            rewriter.replace_op(op, (), [found.block, found.place][: len(op.results)])
        elif op.name == "locate":
            known[key] = _Found(op.results[0], op.results[1], is_active=False)
        else:
            _forget(known, op)
            known[key] = _Found(op.result, op.operands[len(index_of(op)) + 1], is_active=True)


def _forget(known: dict[Hashable, _Found], op: Op) -> None:
    """A cell that had no memory may have got some, under any name for its tree."""
    if may_deactivate(op):
        known.clear()
    elif op.name == "activate":
        for key in [key for key, found in known.items() if not found.is_active]:
            del known[key]
