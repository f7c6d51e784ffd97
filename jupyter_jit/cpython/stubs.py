"""The code that we add to a code object.

The original instructions keep their order, with a gate before each entry. The rest follows them:

    gate      if probe.on_entry (or on_repeat): goto hit
    hit       result = probe.hit(first, values); unless it yields a payload, go back past the gate
    restore   payload = (locals, items): store the locals, drop the stack values that were taken
    ladder    push the items, with NULL for UNBOUND; the last item is a path of bools
    search    follow the path, one conditional jump per bool
    leaf      call `finish` if the point is inside a step, then jump into the original code

The ladder and the search serve every entry, whatever its stack depth. From the moment the payload
appears until the leaf, nothing checks for signals: an interrupt would see half-restored state.
"""

import inspect
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from . import versions
from .assembler import assemble
from .entries import Entry, Point
from .instructions import NOWHERE, Handler, Instruction, Label, body_start, cell_slots, slot_names
from .layout import CALLABLE, HIDDEN
from .program import Program
from .steps import UNBOUND, UNTOUCHED, stack_effect

# Generated code has the original constants, then these, then its probes, and last its Program.
CONSTANTS = (UNBOUND, UNTOUCHED, False, True, globals)
_NAMES = ("on_entry", "on_repeat", "hit")
# The free variable through which a resume function receives its payload.
_PAYLOAD = ".payload"
# The argument of RESUME that means "after `yield from`", where signals are not checked.
_RESUME_UNINTERRUPTED = 2
# The most stack that a stub needs on top of its lists of values.
_SCRATCH_SLOTS = 8


def path_to(program: Program, point: Point) -> tuple[bool, ...]:
    """The turns that the search takes to reach the leaf of `point`."""
    number = _leaf_number(point)
    return tuple(bool(number >> bit & 1) for bit in reversed(range(_path_length(program))))


def layout_at(program: Program, point: Point) -> str:
    """The real stack that the leaf of `point` expects, not counting `finish`."""
    if point.finishing:
        return _around_result(program, point.step)[0]
    return program.translation.site(point.step).layout


def restored_slots(program: Program) -> tuple[str, ...]:
    """The variables in the payload of a resume function: all but the free ones."""
    names = slot_names(program.code)
    return names[: len(names) - len(program.code.co_freevars)]


def generate(program: Program, probed: list[Entry], resumed: Entry | None) -> dict[str, Any]:
    """Arguments for `code.replace`, all but the constants.

    With `resumed`, the code starts by taking a payload for one of that entry's points.
    """
    writer = _Writer(program, probed)
    writer.body(resumes=resumed is not None)
    if resumed:
        writer.restore_whole_frame()
    for entry in probed:
        writer.hit(entry)
    every = [*probed, resumed] if resumed else probed
    writer.ladder({point for entry in every for point in entry.points})

    code = program.code
    widest = 1 + len(slot_names(code)) + max(entry.taken for entry in every)
    return {
        **assemble(writer.instructions, writer.labels, code.co_firstlineno),
        "co_names": code.co_names + _NAMES,
        "co_freevars": (*code.co_freevars, _PAYLOAD) if resumed else code.co_freevars,
        "co_stacksize": code.co_stacksize + max(widest, _path_length(program)) + _SCRATCH_SLOTS,
    }


def _leaf_number(point: Point) -> int:
    return 2 * point.step + point.finishing


def _path_length(program: Program) -> int:
    return (2 * len(program.steps) - 1).bit_length()


def _around_result(program: Program, step: int) -> tuple[str, int]:
    """The layout below the results of `step`, and how many NULLs the next step wants above."""
    layout = program.translation.site(step + 1).layout
    pushes = stack_effect(program.steps[step])[1]
    if not pushes:
        return layout, 0
    up_to_result = layout.rstrip(HIDDEN)
    return up_to_result[:-pushes], len(layout) - len(up_to_result)


class _Writer:
    def __init__(self, program: Program, probed: list[Entry]) -> None:
        self.program = program
        self.translation = program.translation
        self.probed = {entry.start: entry for entry in probed}
        self.instructions: list[Instruction] = []
        self.labels: dict[Label, int] = {}
        # What is emitted takes its position and its exception handler from here.
        self.position = NOWHERE
        self.handler: Handler | None = None

    # The original code and its gates

    def body(self, resumes: bool) -> None:
        originals = self.translation.instructions
        start = body_start(originals)
        if resumes:
            self._resuming_prologue(originals[:start])
        else:
            self.instructions += originals[:start]
        if entry := self.probed.get(0):
            self._gates(entry)
        gates = {self.translation.site(k).index: e for k, e in self.probed.items() if e.loop}
        repeats = {
            id(self.translation.sources[self.program.blocks[latch].stop - 1]): ("repeat", header)
            for entry in gates.values()
            for latch, header in (entry.loop.back_edges if entry.loop else ())
        }
        for index, instruction in enumerate(originals[start:], start):
            self._mark(index)
            if index in gates:
                self._gates(gates[index])
            if repeat := repeats.get(id(instruction)):
                instruction = instruction._replace(target=repeat)
            self.instructions.append(instruction)

    def _gates(self, entry: Entry) -> None:
        start = entry.start
        self._imitate(start)
        # On the line that was about to run anyway, a gate adds no event for a tracer.
        position = self.translation.instructions[self.translation.site(start).index].position
        self.position = position if position[0] else self.position
        self._load_probe_attribute(entry, "on_entry")
        if entry.loop:
            self._skip_if("FALSE", ("past", start))
            self._emit("JUMP_FORWARD", target=("hit", start, True))
            self._mark(("repeat", start))
            self._load_probe_attribute(entry, "on_repeat")
        self._skip_if("TRUE", ("hit", start, entry.loop is None))
        self._mark(("past", start))

    def _resuming_prologue(self, prologue: list[Instruction]) -> None:
        self._emit("COPY_FREE_VARS", len(self.program.code.co_freevars) + 1)
        # These cells are replaced at once, but 3.11 looks for MAKE_CELL to tell what is a cell.
        self.instructions += [each for each in prologue if each.name == "MAKE_CELL"]
        self.position = prologue[-1].position
        self._emit("RESUME", _RESUME_UNINTERRUPTED)
        self._emit("JUMP_FORWARD", target="restore")

    # Calling a probe

    def hit(self, entry: Entry) -> None:
        start, unbound_loads = entry.start, []
        self._imitate(start)
        for first in (True, False) if entry.loop else (True,):
            self._mark(("hit", start, first))
            self._load_probe_attribute(entry, "hit", as_method=True)
            self._load_constant(first)
            if first and entry.loop:
                self._emit("JUMP_FORWARD", target=("values", start))
        self._mark(("values", start))
        self._release_comprehension_argument(entry)
        unbound_loads = self._push_values(entry, above=len(CALLABLE) + 1)
        self._call(2)
        self._skip_if_none(("carry on", start))
        self._emit("UNPACK_SEQUENCE", 1)
        self._skip_if_none(("carry on", start))
        self._restore(entry)

        self._mark(("carry on", start))
        self._emit("POP_TOP")
        self._jump_back(("past", start))
        for handler, onward in unbound_loads:
            self._mark(handler)
            self._emit("POP_TOP")
            self._load_constant(UNBOUND)
            self._jump_back(onward)

    def _release_comprehension_argument(self, entry: Entry) -> None:
        """The dead second reference to a comprehension's iterator would make it look shared."""
        if self.program.code.co_varnames[:1] == (".0",) and ".0" not in entry.locals:
            self._emit("PUSH_NULL")
            self._emit("STORE_FAST", 0)

    def _push_values(self, entry: Entry, above: int) -> list[tuple[Label, Label]]:
        """Builds the tuple for `hit`. Returns the handlers to write, and where each goes on."""
        code = self.program.code
        for slot in CALLABLE:
            self._emit("PUSH_NULL") if slot == HIDDEN else self._load_constant(globals)
        self._call(0)
        count, handlers = 1, []
        for slot in map(code.co_varnames.index, entry.locals):
            if entry.loop is None and slot >= _parameter_count(self.program):
                self._load_constant(UNBOUND)
            else:
                # Only a failed load can tell that a local is unbound.
                handler = Handler(object(), entry.base + entry.taken + above + count, False)
                load = Instruction(versions.LOAD_CHECKED, slot, None, self.position, handler)
                self.instructions.append(load)
                handlers.append((handler.target, self._mark(object())))
            count += 1
        for slot in cell_slots(code):
            self._emit(versions.LOAD_CELL_OBJECT, slot)
            count += 1
        for _ in range(entry.taken):
            self._emit("COPY", entry.taken + above + count)
        self._emit("BUILD_TUPLE", count + entry.taken)
        return handlers

    # Resuming

    def _restore(self, entry: Entry) -> None:
        self._store_locals(list(map(self.program.code.co_varnames.index, entry.assigned)))
        for _ in range(entry.taken):
            self._emit("SWAP", 2)
            self._emit("POP_TOP")
        self._emit("JUMP_FORWARD", target="ladder")

    def restore_whole_frame(self) -> None:
        self.position, self.handler = NOWHERE, None
        self._mark("restore")
        payload = len(slot_names(self.program.code))
        self._emit("LOAD_DEREF", payload)
        self._emit("DELETE_DEREF", payload)
        self._store_locals(list(range(len(restored_slots(self.program)))))
        self._emit("JUMP_FORWARD", target="ladder")

    def _store_locals(self, slots: list[int]) -> None:
        """Takes a payload apart, and leaves its items."""
        self._emit("UNPACK_SEQUENCE", 2)
        self._emit("UNPACK_SEQUENCE", len(slots))
        for slot in slots:
            touched, done = object(), object()
            self._pop_if(UNTOUCHED, otherwise=touched)
            self._emit("JUMP_FORWARD", target=done)
            self._mark(touched)
            self._null_if_unbound()
            self._emit("STORE_FAST", slot)
            self._mark(done)

    def ladder(self, points: Iterable[Point]) -> None:
        self.position, self.handler = NOWHERE, None
        self._mark("ladder")
        self._emit("GET_ITER")
        self._mark("rung")
        self._emit("FOR_ITER", target="search")
        self._null_if_unbound()
        self._emit("SWAP", 2)
        self._jump_back("rung")
        self._mark("search")
        for name in versions.FOR_CLEANUP:
            self._emit(name)
        length = _path_length(self.program)
        self._emit("UNPACK_SEQUENCE", length)
        self._search(sorted(map(_leaf_number, points)), length)

    def _search(self, leaves: list[int], turns: int) -> None:
        if not turns:
            self._leaf(Point(leaves[0] >> 1, bool(leaves[0] & 1)))
            return
        self.position, self.handler = NOWHERE, None
        turns -= 1
        split = bisect_left(leaves, 1, key=lambda number: number >> turns & 1)
        if split in (0, len(leaves)):
            self._emit("POP_TOP")
            self._search(leaves, turns)
        else:
            right = object()
            self._skip_if("TRUE", right)
            self._search(leaves[:split], turns)
            self._mark(right)
            self._search(leaves[split:], turns)

    def _leaf(self, point: Point) -> None:
        k = point.step
        if point.finishing:
            self._imitate(k)
            self._call(0)
            step = self.program.steps[k]
            if step.kind == "unpack":
                self._emit("UNPACK_SEQUENCE", step.arg)
            elif not stack_effect(step)[1]:
                self._emit("POP_TOP")
            for _ in range(_around_result(self.program, k)[1]):
                self._emit("PUSH_NULL")
        site = self.translation.site(k + point.finishing)
        if site.needs_bool:
            self._emit("TO_BOOL")
        # Going through the gate again without having done anything could go on for ever.
        self._jump_back(("past", k) if k in self.probed and not point.finishing else site.index)

    # Idioms

    def _emit(self, name: str, arg: int = 0, target: Label = None) -> None:
        self.instructions.append(Instruction(name, arg, target, self.position, self.handler))

    def _mark(self, label: Label) -> Label:
        self.labels[label] = len(self.instructions)
        return label

    def _imitate(self, step: int) -> None:
        source = self.translation.sources[step]
        self.position, self.handler = source.position, source.handler
        if self.position[0] is None:
            line = self.program.steps[step].line
            self.position = (line, line, None, None)

    def _load_constant(self, value: object) -> None:
        self._emit("LOAD_CONST", len(self.program.code.co_consts) + CONSTANTS.index(value))

    def _load_probe_attribute(self, entry: Entry, name: str, as_method: bool = False) -> None:
        code = self.program.code
        probe = list(self.probed).index(entry.start)
        self._emit("LOAD_CONST", len(code.co_consts) + len(CONSTANTS) + probe)
        arg = len(code.co_names) + _NAMES.index(name) << versions.ATTRIBUTE_SHIFT
        if as_method:
            self._emit(versions.LOAD_METHOD, arg | versions.ATTRIBUTE_SHIFT)
        else:
            self._emit("LOAD_ATTR", arg)

    def _call(self, count: int) -> None:
        for name in versions.CALL_SEQUENCE:
            self._emit(name, count)

    def _jump_back(self, label: Label) -> None:
        self._emit("JUMP_BACKWARD_NO_INTERRUPT", target=label)

    def _skip_if(self, condition: str, label: Label) -> None:
        self._emit(versions.SKIP_IF + condition, target=label)

    def _skip_if_none(self, label: Label) -> None:
        self._emit("COPY", 1)
        self._skip_if("NONE", label)

    def _pop_if(self, sentinel: object, otherwise: Label) -> None:
        self._emit("COPY", 1)
        self._load_constant(sentinel)
        self._emit("IS_OP", 0)
        self._skip_if("FALSE", otherwise)
        self._emit("POP_TOP")

    def _null_if_unbound(self) -> None:
        bound = object()
        self._pop_if(UNBOUND, otherwise=bound)
        self._emit("PUSH_NULL")
        self._mark(bound)


def _parameter_count(program: Program) -> int:
    code = program.code
    starred = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.co_argcount + code.co_kwonlyargcount + starred.bit_count()
