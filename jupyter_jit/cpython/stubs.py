"""The code that we add to a code object.

The original instructions keep their order, with a gate before each entry that has a probe:

              if not probe.on_entry: goto past        <- edges into the loop
              goto hit(first=True)
    repeat:   if probe.on_repeat: goto hit(False)     <- back edges
    past:     the loop's header

Everything else comes after them, out of the way. Each `hit` calls its probe, and either goes back
`past` the gate or takes a payload to the `ladder`.
"""

from types import CodeType
from typing import Any

from . import ladder, versions
from .assembler import assemble
from .emitter import NAMES, Emitter
from .entries import Entry
from .instructions import (
    Handler,
    Instruction,
    Label,
    body_start,
    cell_slots,
    parameter_count,
    slot_names,
)
from .layout import CALLABLE, HIDDEN
from .program import Program
from .steps import UNBOUND

# The free variable through which a resume function receives its payload.
_PAYLOAD = ".payload"
# The argument of RESUME that means "after `yield from`", where signals are not checked.
_RESUME_UNINTERRUPTED = 2
# The last two make the function a generator.
_KEPT_OF_PROLOGUE = ("MAKE_CELL", "RETURN_GENERATOR", "POP_TOP")
# Below the tuple of values lie the method `hit`, its `self` and `first`.
_SLOTS_BELOW_VALUES = 3
# The most stack that a stub needs besides its list of values.
_SCRATCH_SLOTS = 8


def generate(program: Program, probed: list[Entry], resumed: Entry | None) -> dict[str, Any]:
    """Arguments for `code.replace`, all but the constants.

    With `resumed`, the code starts by taking a payload for one of that entry's points.
    """
    code, originals = program.code, program.translation.instructions
    prologue = originals[: body_start(originals)]
    out = Emitter(program)
    if resumed:
        _write_resuming_prologue(out, prologue)
    else:
        out.instructions += prologue
    _write_body(out, probed)
    for probe, entry in enumerate(probed):
        _write_hit(out, entry, probe)
    served = [*probed, resumed] if resumed else probed
    points = {point for entry in served for point in entry.points}
    ladder.write_ladder(out, points, {entry.start: ("past", entry.start) for entry in probed})

    values = 1 + len(slot_names(code)) + max(entry.taken for entry in served)
    extra_stack = max(values, ladder.path_length(program)) + _SCRATCH_SLOTS
    return {
        **assemble(out.instructions, out.labels, code.co_firstlineno),
        "co_names": code.co_names + NAMES,
        "co_freevars": (*code.co_freevars, _PAYLOAD) if resumed else code.co_freevars,
        "co_stacksize": code.co_stacksize + extra_stack,
    }


def restored_slots(code: CodeType) -> tuple[str, ...]:
    """The variables in the payload of a resume function: all but the free ones."""
    names = slot_names(code)
    return names[: len(names) - len(code.co_freevars)]


def _write_resuming_prologue(out: Emitter, prologue: list[Instruction]) -> None:
    code = out.program.code
    out.emit("COPY_FREE_VARS", len(code.co_freevars) + 1)
    # The payload replaces these cells, but 3.11 looks for MAKE_CELL to tell what is a cell.
    out.instructions += [each for each in prologue if each.name in _KEPT_OF_PROLOGUE]
    out.position = prologue[-1].position
    out.emit("RESUME", _RESUME_UNINTERRUPTED)
    # An empty cell does not show among the frame's locals.
    payload = len(slot_names(code))
    out.emit("LOAD_DEREF", payload)
    out.emit("DELETE_DEREF", payload)
    ladder.write_restore(out, range(len(restored_slots(code))), taken=0)


def _write_body(out: Emitter, probed: list[Entry]) -> None:
    program = out.program
    translation, originals = program.translation, program.translation.instructions
    gates: dict[int, tuple[Entry, int]] = {}
    # Keyed by identity, since two jumps can be equal.
    back_edges: dict[int, Label] = {}
    for probe, entry in enumerate(probed):
        if entry.loop is None:
            _write_gate(out, entry, probe)
            continue
        gates[translation.site(entry.start).instruction] = entry, probe
        for latch, header in entry.loop.back_edges:
            back_edges[id(translation.sources[program.blocks[latch].stop - 1])] = "repeat", header

    for index in range(body_start(originals), len(originals)):
        out.mark(index)
        if index in gates:
            _write_gate(out, *gates[index])
        instruction = originals[index]
        if repeat := back_edges.get(id(instruction)):
            instruction = instruction._replace(target=repeat)
        out.instructions.append(instruction)


def _imitate_start(out: Emitter, entry: Entry) -> None:
    out.imitate(entry.start)
    if entry.loop is None:  # A `try` on the first line has not been entered yet.
        out.handler = None


def _write_gate(out: Emitter, entry: Entry, probe: int) -> None:
    start, translation = entry.start, out.program.translation
    _imitate_start(out, entry)
    # On the line that was about to run anyway, a gate gives a tracer no extra event.
    upcoming = translation.instructions[translation.site(start).instruction].position
    if upcoming[0]:
        out.position = upcoming
    out.load_probe_attribute(probe, "on_entry")
    if entry.loop:
        out.skip_if("FALSE", ("past", start))
        out.skip(("hit", start, True))
        out.mark(("repeat", start))
        out.load_probe_attribute(probe, "on_repeat")
    out.skip_if("TRUE", ("hit", start, entry.loop is None))
    out.mark(("past", start))


def _write_hit(out: Emitter, entry: Entry, probe: int) -> None:
    start, variables = entry.start, out.program.code.co_varnames
    values, carry_on = object(), object()
    _imitate_start(out, entry)
    for first in (False, True) if entry.loop else (True,):
        out.mark(("hit", start, first))
        out.load_probe_attribute(probe, "hit", as_method=True)
        out.load_constant(first)
        if not first:
            out.skip(values)
    out.mark(values)
    if variables[:1] == (".0",) and ".0" not in entry.locals:
        # A comprehension's dead parameter would make its iterator look shared.
        out.emit("PUSH_NULL")
        out.emit("STORE_FAST", 0)
    recoveries = _write_values(out, entry)
    out.call(2)
    out.emit("COPY", 1)
    out.skip_if("NONE", carry_on)
    out.emit("UNPACK_SEQUENCE", 1)
    out.emit("COPY", 1)
    out.skip_if("NONE", carry_on)
    ladder.write_restore(out, [variables.index(name) for name in entry.assigned], entry.taken)

    out.mark(carry_on)
    out.emit("POP_TOP")
    out.jump_back(("past", start))
    for failed, onward in recoveries:
        out.mark(failed)
        out.emit("POP_TOP")
        out.load_constant(UNBOUND)
        out.jump_back(onward)


def _write_values(out: Emitter, entry: Entry) -> list[tuple[Label, Label]]:
    """Builds the tuple for `hit`.

    Only a failed load can tell that a local is unbound, so each load has a handler, which costs
    nothing until it is needed. Returns the label of each, and of the place where it goes on.
    """
    code = out.program.code
    for kind in CALLABLE:
        if kind == HIDDEN:
            out.emit("PUSH_NULL")
        else:
            out.load_constant(globals)
    out.call(0)
    # How far the stack has grown since the gate.
    height, recoveries, usual = _SLOTS_BELOW_VALUES + 1, [], out.handler
    for slot in map(code.co_varnames.index, entry.locals):
        if entry.loop is None and slot >= parameter_count(code):
            out.load_constant(UNBOUND)
        else:
            failed = object()
            out.handler = Handler(failed, entry.base + entry.taken + height, pushes_offset=False)
            out.emit(versions.LOAD_CHECKED, slot)
            out.handler = usual
            recoveries.append((failed, out.mark(object())))
        height += 1
    for slot in cell_slots(code):
        out.emit(versions.LOAD_CELL_OBJECT, slot)
        height += 1
    for _ in range(entry.taken):
        out.emit("COPY", height + entry.taken)
    out.emit("BUILD_TUPLE", height - _SLOTS_BELOW_VALUES + entry.taken)
    return recoveries
