"""What each slot of the real operand stack is for, as a string with one character per slot.

A method load leaves either (function, self) or a bound method and NULL. A call accepts both, so a
stack that is rebuilt always uses the second form, and the layout says where the NULL goes.
"""

import dis
from functools import cache

from . import versions
from .instructions import Instruction, body_start

VALUE = "v"
HIDDEN = "_"  # NULL or `self`: absent from the logical stack.
SAVED = "s"  # A variable that a comprehension put aside, NULL if it was unbound.
SAVED_CELL = "c"  # Likewise, while the comprehension leaves a cell's slot without a cell.

CALLABLE = VALUE + HIDDEN if versions.NULL_ABOVE_CALLABLE else HIDDEN + VALUE


def logical_size(layout: str) -> int:
    return len(layout) - layout.count(HIDDEN)


def logical_depth(layout: str, depth: int) -> int:
    """How many logical values the top `depth` slots hold."""
    return logical_size(layout[len(layout) - depth :])


def call_slots(instruction: Instruction) -> int:
    """How many slots a call instruction consumes."""
    if instruction.name == "CALL_FUNCTION_EX":
        return 4 if versions.KEYWORDS_SLOT_ALWAYS else 3 + (instruction.arg & 1)
    return 2 + instruction.arg + (instruction.name == "CALL_KW")


def layouts(instructions: list[Instruction], cells: tuple[int, ...]) -> dict[int, str]:
    """The layout before each reachable instruction of the body."""
    found: dict[int, str] = {}
    pending = [(body_start(instructions), "")]
    while pending:
        index, layout = pending.pop()
        while index not in found:
            found[index] = layout
            instruction = instructions[index]
            if (handler := instruction.handler) and handler.target not in found:
                pushed = VALUE * (1 + handler.pushes_offset)
                pending.append((handler.target, layout[: handler.depth] + pushed))
            if instruction.jumps:
                pending.append((instruction.target, _resized(layout, instruction, jump=True)))
            if not instruction.falls_through:
                break
            index += 1
            if instruction.name == "LOAD_FAST_AND_CLEAR":
                refilled = instructions[index][:2] == ("MAKE_CELL", instruction.arg)
                layout += SAVED_CELL if instruction.arg in cells and not refilled else SAVED
            else:
                layout = _after(layout, instruction)
    return found


def _after(layout: str, instruction: Instruction) -> str:
    name, arg = instruction.name, instruction.arg
    match name:
        case "PUSH_NULL":
            return layout + HIDDEN
        case "LOAD_GLOBAL" if arg & 1:
            return layout + CALLABLE
        case "LOAD_ATTR" if arg & versions.ATTRIBUTE_SHIFT:
            return layout[:-1] + CALLABLE
        case "LOAD_METHOD" | "LOAD_SPECIAL":
            return layout[:-1] + CALLABLE
        case "LOAD_SUPER_ATTR" if arg & 1:
            return layout[:-3] + CALLABLE
        case "PRECALL":  # `dis` has it pop the arguments, but they stay until CALL.
            return layout
        case "CALL" | "CALL_KW" | "CALL_FUNCTION_EX":
            return layout[: -call_slots(instruction)] + VALUE
        case "STORE_FAST_LOAD_FAST":
            return layout[:-1] + VALUE
        case "SWAP":
            return layout[:-arg] + layout[-1] + layout[1 - arg : -1] + layout[-arg]
    return _resized(layout, instruction, jump=False)


def _resized(layout: str, instruction: Instruction, jump: bool) -> str:
    effect = _effect(instruction.name, instruction.arg if instruction.target is None else 0, jump)
    return layout[:effect] if effect < 0 else layout + VALUE * effect


@cache
def _effect(name: str, arg: int, jump: bool) -> int:
    operation = dis.opmap[name]
    return dis.stack_effect(operation, arg if operation >= dis.HAVE_ARGUMENT else None, jump=jump)
