"""`np.einsum`, where it sums over short axes only. Like NumPy's, it never warns."""

import re
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from jupyter_jit.capture.arrays import elementwise, nests, shaping, virtual
from jupyter_jit.capture.arrays.model import MOST_AXES, Index, every_index, rank_of, small_shape
from jupyter_jit.capture.arrays.table import Table
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.symbols import AnyArray, Known, Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Const
from jupyter_jit.ir.types import F16, scalar_of


def _labels(subscripts: Sym, arrays: Sequence[AnyArray]) -> tuple[list[str], str, str] | None:
    """Returns the labels of each operand, those of the result, and those that are summed over."""
    text = subscripts.value if isinstance(subscripts, Known) and subscripts.cls is str else ""
    found = re.fullmatch(r"([A-Za-z, ]+)(?:->([A-Za-z ]*))?", text)
    if not found:
        return None
    given = found[1].replace(" ", "").split(",")
    used = sorted(set("".join(given)))
    once = "".join(label for label in used if found[1].count(label) == 1)
    kept = once if found[2] is None else found[2].replace(" ", "")
    if any(len(set(labels)) < len(labels) for labels in (*given, kept)) or set(kept) - set(used):
        return None
    if list(map(len, given)) != list(map(rank_of, arrays)) or len(used) > MOST_AXES:
        return None
    return given, kept, "".join(label for label in used if label not in kept)


def _einsum(tracer: Tracer, subscripts: Sym, /, *operands: AnyArray) -> Sym | None:
    labels = _labels(subscripts, operands)
    element = labels and scalar_of(elementwise.result_type(*operands))
    if not labels or not element or element.kind in "bc" or element == F16:
        return None
    given, kept, summed = labels
    if not summed and not operands[1:]:
        return None  # It is a view.
    raised = [
        shaping.permuted(tracer, array, [own.find(x) if x in own else None for x in kept + summed])
        for array, own in zip(operands, given, strict=True)
    ]
    if (found := elementwise.broadcast(tracer, raised)) is None:
        return None
    shape, order, factors = found
    if (sizes := small_shape(shape[len(kept) :])) is None:
        return None
    cls = element.dtype.type

    def formula(index: Index) -> Num:
        terms = (
            [casts.cast(tracer, virtual.at(tracer, a, index + rest), cls).value for a in factors]
            for rest in every_index(sizes)
        )
        products = (reduce(partial(tracer.op, "mul"), term) for term in terms)
        return Num(cls, (reduce(partial(tracer.op, "add"), [Const(element), *products]),))

    if kept:
        outer = tuple(axis for axis in order if axis < len(kept))
        return virtual.define(tracer, shape[: len(kept)], formula, moved=factors, order=outer)
    virtual.consume(tracer, *factors)
    virtual.credit(tracer, shape)
    with nests.computing(tracer):
        return formula(())


TABLE = Table("Sums of products over short axes", functions={np.einsum: _einsum})
