"""Instructions to the bytes of a code object: bytecode, location table and exception table."""

import opcode
from collections.abc import Callable
from itertools import accumulate, groupby
from typing import TypeVar

from .instructions import Handler, Instruction, Label, Position
from .versions import CACHE_UNITS

T = TypeVar("T")

_LONG_LOCATION = 0x80 | 14 << 3
_NO_LOCATION = 0x80 | 15 << 3


def assemble(
    instructions: list[Instruction], labels: dict[Label, int], first_line: int
) -> dict[str, bytes]:
    """Keyword arguments for `code.replace`. A jump's opcode must already suit its direction."""
    args, offsets = _resolve_jumps(instructions, labels)

    def runs(key: Callable[[Instruction], T]) -> list[tuple[T, int, int]]:
        """Stretches that agree on `key`, with their first code unit and their length."""
        found, start = [], 0
        for value, group in groupby(map(key, instructions)):
            stop = start + len(list(group))
            found.append((value, offsets[start], offsets[stop] - offsets[start]))
            start = stop
        return found

    handled = [
        (start, length, handler._replace(target=offsets[labels[handler.target]]))
        for handler, start, length in runs(lambda each: each.handler)
        if handler
    ]
    return {
        "co_code": _bytecode(instructions, args),
        "co_linetable": _location_table(runs(lambda each: each.position), first_line),
        "co_exceptiontable": _exception_table(handled),
    }


def _prefixes(arg: int) -> int:
    return 0 if arg < 256 else (arg.bit_length() - 1) // 8


def _resolve_jumps(
    instructions: list[Instruction], labels: dict[Label, int]
) -> tuple[list[int], list[int]]:
    """The final arguments and offsets. Widening one jump lengthens others, so this iterates."""
    jumps = [
        (i, labels[each.target]) for i, each in enumerate(instructions) if each.target is not None
    ]
    args = [each.arg if each.target is None else 0 for each in instructions]
    sizes = [
        1 + CACHE_UNITS.get(each.name, 0) + _prefixes(arg)
        for each, arg in zip(instructions, args, strict=True)
    ]
    while True:
        offsets = [0, *accumulate(sizes)]
        widened = False
        for i, target in jumps:
            distance = abs(offsets[target] - offsets[i + 1])
            if distance > 255 and (growth := _prefixes(distance) - _prefixes(args[i])):
                sizes[i] += growth
                widened = True
            args[i] = distance
        if not widened:
            return args, offsets


def _bytecode(instructions: list[Instruction], args: list[int]) -> bytes:
    data: list[int] = []
    for each, arg in zip(instructions, args, strict=True):
        if arg > 255:
            for shift in range(8 * _prefixes(arg), 0, -8):
                data += opcode.EXTENDED_ARG, arg >> shift & 255
        data += opcode.opmap[each.name], arg & 255
        data += (0, 0) * CACHE_UNITS.get(each.name, 0)
    return bytes(data)


def _location_table(runs: list[tuple[Position, int, int]], previous_line: int) -> bytes:
    """See Objects/locations.md in CPython. The long form can express every position."""
    data: list[int] = []
    for (line, end_line, column, end_column), _, length in runs:
        for remaining in range(length, 0, -8):
            size = min(remaining, 8) - 1
            if line is None:
                data.append(_NO_LOCATION | size)
                continue
            data.append(_LONG_LOCATION | size)
            delta, previous_line = line - previous_line, line
            for number in (
                delta << 1 if delta >= 0 else -delta << 1 | 1,
                max((end_line or line) - line, 0),
                0 if column is None else column + 1,
                0 if end_column is None else end_column + 1,
            ):
                while number > 63:
                    data.append(64 | number & 63)
                    number >>= 6
                data.append(number)
    return bytes(data)


def _exception_table(entries: list[tuple[int, int, Handler]]) -> bytes:
    """See Objects/exception_handling_notes.txt in CPython."""
    data: list[int] = []
    for start, length, handler in entries:
        first = len(data)
        for number in (start, length, handler.target, handler.depth << 1 | handler.pushes_offset):
            shifts = range((number.bit_length() - 1) // 6 * 6, 0, -6)
            data += [64 | number >> shift & 63 for shift in shifts]
            data.append(number & 63)
        data[first] |= 128
    return bytes(data)
