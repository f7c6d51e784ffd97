"""Which operations write arrays, and whether a write may change what a load reads."""

from collections.abc import Sequence
from typing import NamedTuple

from jupyter_jit.analysis.intervals import split_offset
from jupyter_jit.ir import OPERATIONS, Block, Const, Effect, Function, Op, Value, base_of

WRITERS = {name for name, entry in OPERATIONS.items() if entry.effects & Effect.WRITES_ARRAYS}
# These write their first operand and nothing else.
DIRECT_WRITERS = {"store", "copy", "fill", "matmul"}


class Element(NamedTuple):
    """The place that a load or store touches."""

    array: Value
    indices: tuple[Value, ...]
    part: int | None


def element_of(access: Op) -> Element:
    indices = access.operands[1 if access.name == "load" else 2 :]
    return Element(access.operands[0], tuple(indices), access.attrs.get("part"))


def writes_within(function: Function) -> dict[Op, list[Op]]:
    """Returns, for each operation that has blocks, those inside it that may write an array."""
    within: dict[Op, list[Op]] = {}

    def collect(blocks: Sequence[Block]) -> list[Op]:
        writes = []
        for block in blocks:
            for op in block.ops:
                if op.blocks:
                    within[op] = collect(op.blocks)
                    writes += within[op]
                elif op.name in WRITERS:
                    writes.append(op)
        return writes

    collect([function.body])
    return within


def may_change(write: Op, element: Element) -> bool:
    if write.name not in DIRECT_WRITERS:
        return True
    if write.operands[0] is not element.array:
        return not _are_apart(base_of(write.operands[0]), base_of(element.array))
    return write.name != "store" or not are_distinct(element_of(write), element)


def _are_apart(a: Value, b: Value) -> bool:
    """New memory is apart from other new memory, and from the inputs."""
    origins = {base.op.name if base.op else "input" for base in (a, b)}
    return a is not b and origins in ({"alloc"}, {"alloc", "input"})


def are_distinct(a: Element, b: Element) -> bool:
    # Under other layouts a stride may be zero, or rows may overlap.
    is_dense = a.array.array.layout in "CF"
    return is_dense and (a.part != b.part or any(map(_differ, a.indices, b.indices)))


def _differ(i: Value, j: Value) -> bool:
    (i_base, i_offset), (j_base, j_offset) = _as_offset(i), _as_offset(j)
    return i_base is j_base and i_offset != j_offset


def _as_offset(index: Value) -> tuple[Value | None, int]:
    return (None, index.value) if isinstance(index, Const) else split_offset(index)
