"""Which cells a loop over a field touches, measured from the cell in hand."""

from dataclasses import dataclass
from itertools import combinations

from jupyter_jit.analysis.affine import Forms
from jupyter_jit.ir import Effect, Op, Value
from jupyter_jit.ir.fields import cell_of, geometry_of, index_of

Offset = tuple[int, ...]


def may_deactivate(op: Op) -> bool:
    return (op.name == "call" and not op.attrs.get("harmless")) or "deactivates" in op.attrs


@dataclass
class Footprint:
    """`near` has each `locate` and `activate` at a fixed offset, in blocks like the loop's own.

    `targets` has one of them for each tree that is written at the cell in hand, by the tree's
    flags. `own` is the flags of the loop's tree. `accesses` are the loads and stores of values.
    """

    loop: Op
    listed: Op
    own: Value
    near: dict[Op, Offset]
    targets: dict[Value, Op]
    accesses: list[Op]

    @classmethod
    def of(cls, loop: Op, listed: Op) -> "Footprint | None":
        """Returns None if the loop may change any tree elsewhere than at the cell in hand."""
        ops, own, forms = list(loop.body.walk()), index_of(listed).flags, Forms()
        if any(op.name == "call" or may_deactivate(op) for op in ops):
            return None
        inside, block = loop.defined(), geometry_of(listed).block
        accesses = [op for op in ops if "field" in op.attrs]
        if any(op.operands[0] in inside for op in accesses):
            return None
        near, targets = {}, {}
        for op in (op for op in ops if op.name in ("locate", "activate")):
            flags, geometry = index_of(op).flags, geometry_of(op)
            if geometry.block == block and flags not in inside:
                gaps = [
                    forms[a] - forms[b] for a, b in zip(cell_of(op), listed.results, strict=True)
                ]
                if not any(gap.terms or abs(gap.constant) >> 32 for gap in gaps):
                    near[op] = tuple(gap.constant for gap in gaps)
            if op.name == "activate":
                if any(near.get(op, [1])) or (geometry.lists and flags is not own):
                    return None
                targets[flags] = op
        for store in (op for op in accesses if op.name == "store"):
            lookup = store.operands[-2].op
            if lookup in near and not any(near[lookup]):
                targets[index_of(lookup).flags] = lookup
        return cls(loop, listed, own, near, targets, accesses)

    @property
    def rivals(self) -> list[tuple[Value, Value]]:
        """The pairs of fields, one of them written, that may be the same under two names."""
        written = {op.operands[0] for op in self.accesses if op.name == "store"}
        pairs = combinations(dict.fromkeys(op.operands[0] for op in self.accesses), 2)
        return [(a, b) for a, b in pairs if a.type == b.type and not written.isdisjoint((a, b))]

    @property
    def is_flat(self) -> bool:
        """Whether a block may as well be one row, since only the cell in hand is touched."""
        lookups = [op for op in self.loop.body.walk() if op.name in ("locate", "activate")]
        marks = (op for op in lookups if op.name == "activate" and not geometry_of(op).is_masked)
        others = (op for op in self.loop.body.walk() if op.operation.effects & Effect.WRITES_ARRAYS)
        return (
            not any(any(self.near.get(op, [1])) for op in lookups)
            and all(index_of(op).flags is self.own for op in marks)
            and all(op.name == "activate" or "field" in op.attrs for op in others)
        )
