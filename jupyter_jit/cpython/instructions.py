"""Real instructions, free of offsets: no inline caches, no EXTENDED_ARG, and labels for jumps."""

import inspect
import opcode
from collections.abc import Hashable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from .versions import CACHE_UNITS

# Line, end line, column, end column.
Position = tuple[int | None, int | None, int | None, int | None]
NOWHERE: Position = (None, None, None, None)

# An original instruction is labelled by its index, and generated code by anything else.
Label = Hashable


class Handler(NamedTuple):
    """Where an exception goes, and how many stack slots survive it."""

    target: Any
    depth: int
    pushes_offset: bool


class Instruction(NamedTuple):
    """A jump has a label as its `target`, and gets its argument from the assembler."""

    name: str
    arg: int = 0
    target: Any = None
    position: Position = NOWHERE
    handler: Handler | None = None

    @property
    def jumps(self) -> bool:
        # END_ASYNC_FOR names an instruction only for the sake of branch coverage.
        return self.target is not None and self.name != "END_ASYNC_FOR"

    @property
    def falls_through(self) -> bool:
        return self.name not in _TERMINATORS


JUMPS = frozenset({"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"})
_TERMINATORS = JUMPS | {"RETURN_VALUE", "RAISE_VARARGS", "RERAISE"}
_RELATIVE = frozenset(opcode.hasjrel)


def read(code: CodeType) -> list[Instruction]:
    """The instructions of `code`, with those that a region could leave halfway taken apart."""
    positions = list(code.co_positions())
    handlers = _handlers_by_unit(code)
    index_at: dict[int, int] = {}
    parts: list[tuple[str, int, int | None, int]] = []
    for start, unit, operation, arg in _operations(code):
        index_at[start] = len(parts)
        name, target = opcode.opname[operation], None
        if operation in _RELATIVE:
            backward = "BACKWARD" in name or name == "END_ASYNC_FOR"
            target = unit + 1 + CACHE_UNITS.get(name, 0) + (-arg if backward else arg)
        parts += [(*part, unit) for part in _take_apart(name, arg, target)]

    labelled: dict[Handler | None, Handler] = {
        handler: handler._replace(target=index_at[handler.target])
        for handler in set(handlers.values())
    }
    return [
        Instruction(
            name,
            arg,
            None if target is None else index_at[target],
            positions[unit] if unit < len(positions) else NOWHERE,
            labelled.get(handlers.get(unit)),
        )
        for name, arg, target, unit in parts
    ]


def body_start(instructions: list[Instruction]) -> int:
    """The index just past the prologue, which sets up cells and generators."""
    return 1 + next(i for i, each in enumerate(instructions) if each.name == "RESUME")


def slot_names(code: CodeType) -> tuple[str, ...]:
    """The frame's variables by slot. A parameter that is also a cell has one slot."""
    cells = (name for name in code.co_cellvars if name not in code.co_varnames)
    return (*code.co_varnames, *cells, *code.co_freevars)


def parameter_count(code: CodeType) -> int:
    starred = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.co_argcount + code.co_kwonlyargcount + starred.bit_count()


def cell_slots(code: CodeType) -> tuple[int, ...]:
    """The slots of the cell variables, then of the free variables."""
    names = slot_names(code)
    free = range(len(names) - len(code.co_freevars), len(names))
    return (*map(names.index, code.co_cellvars), *free)


def _operations(code: CodeType) -> Iterator[tuple[int, int, int, int]]:
    """For each instruction: its first code unit, the unit of its opcode, opcode and argument."""
    data = code.co_code
    start = arg = 0
    for unit, (operation, byte) in enumerate(zip(data[::2], data[1::2], strict=True)):
        arg = arg << 8 | byte
        if operation != opcode.EXTENDED_ARG:
            if operation:  # Zero is an inline cache.
                yield start, unit, operation, arg
            start, arg = unit + 1, 0


def _take_apart(name: str, arg: int, target: int | None) -> list[tuple[str, int, int | None]]:
    if name == "RETURN_CONST":
        return [("LOAD_CONST", arg, None), ("RETURN_VALUE", 0, None)]
    if name.endswith("_OR_POP"):
        branch = "POP_JUMP_FORWARD_IF_" + ("TRUE" if "TRUE" in name else "FALSE")
        return [("COPY", 1, None), (branch, 0, target), ("POP_TOP", 0, None)]
    return [(name, arg, target)]


def _handlers_by_unit(code: CodeType) -> dict[int, Handler]:
    numbers, number = [], 0
    for byte in code.co_exceptiontable:
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(number)
            number = 0
    handlers: dict[int, Handler] = {}
    for i in range(0, len(numbers), 4):
        start, length, target, depth = numbers[i : i + 4]
        handler = Handler(target, depth >> 1, bool(depth & 1))
        handlers.update(dict.fromkeys(range(start, start + length), handler))
    return handlers
