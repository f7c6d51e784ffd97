"""Replaces a load by the value that was last stored to, or loaded from, the same element.

Stores all stay, since an exit shows them to Python.
"""

from collections.abc import Sequence

from jupyter_jit.analysis.writes import WRITERS, Element, element_of, may_change, writes_within
from jupyter_jit.ir import Block, Function, Op, Rewriter, Value

# Each write is compared with every remembered element, so the oldest are forgotten.
_REMEMBERED = 48

Memory = dict[Element, Value]


def run(function: Function) -> None:
    with Rewriter(function) as rewriter:
        _visit(function.body, {}, writes_within(function), rewriter)


def _visit(block: Block, memory: Memory, writes: dict[Op, list[Op]], rewriter: Rewriter) -> None:
    for op in list(block.ops):
        rewriter.refresh(op)
        if op.name == "load":
            if (value := memory.get(element := element_of(op))) is None:
                _remember(memory, element, op.result)
            else:
                rewriter.replace_op(op, (), [value])
        elif op.name in WRITERS:
            _forget(memory, [op])
            for inner in op.blocks:
                _visit(inner, {}, writes, rewriter)
            if op.name == "store":
                _remember(memory, element_of(op), op.operands[1])
        elif op.blocks:
            if op.is_loop:
                _forget(memory, writes[op])  # a later iteration comes after them
            for inner in op.blocks:
                _visit(inner, memory.copy(), writes, rewriter)
            if op.name == "scope":
                _forget(memory, writes[op])


def _remember(memory: Memory, element: Element, value: Value) -> None:
    memory[element] = value
    if len(memory) > _REMEMBERED:
        del memory[next(iter(memory))]


def _forget(memory: Memory, writes: Sequence[Op]) -> None:
    for write in writes:
        for element in [element for element in memory if may_change(write, element)]:
            del memory[element]
