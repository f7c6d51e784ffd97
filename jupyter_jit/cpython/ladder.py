"""The code that turns a payload, `(locals, items)`, back into a running frame.

    restore   stores the locals, and drops the stack values that the region took
    ladder    pushes the items, with NULL for UNBOUND; the last item is a path of bools
    search    follows the path, with one conditional jump per bool
    leaf      calls `finish` if the point is inside a step, then jumps into the original code

Each entry has its own restore. The rest is shared, whatever the depth of the stack. Nothing
checks for signals until the leaf, since an interrupt would see half-restored state.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from . import versions
from .emitter import Emitter
from .entries import Point
from .instructions import Label
from .layout import HIDDEN
from .program import Program
from .steps import FINISHABLE, UNTOUCHED, stack_effect

# More values than CPython tracks when it works out where a debugger may jump to.
_TOO_DEEP_TO_ANALYSE = 64


def path_length(program: Program) -> int:
    return (2 * len(program.steps) - 1).bit_length()


def path_to(program: Program, point: Point) -> tuple[bool, ...]:
    """The turns that the search takes to reach the leaf of `point`."""
    return tuple(_turn(point, bit) for bit in reversed(range(path_length(program))))


def layout_at(program: Program, point: Point) -> str:
    """The real stack that the leaf of `point` expects, not counting `finish`."""
    if point.finishing and program.steps[point.step].kind in FINISHABLE:
        return _around_result(program, point.step)[0]
    return program.translation.site(point.step).layout


def write_restore(out: Emitter, slots: Sequence[int], taken: int) -> None:
    out.emit("UNPACK_SEQUENCE", 2)
    out.emit("UNPACK_SEQUENCE", len(slots))
    for slot in slots:
        touched, done = object(), object()
        out.pop_if(UNTOUCHED, otherwise=touched)
        out.skip(done)
        out.mark(touched)
        out.null_if_unbound()
        out.emit("STORE_FAST", slot)
        out.mark(done)
    for _ in range(taken):
        out.emit("SWAP", 2)
        out.emit("POP_TOP")
    out.skip("ladder")


def write_ladder(out: Emitter, points: Iterable[Point], past_gates: Mapping[int, Label]) -> None:
    """Writes the ladder, the search and a leaf for each point. `past_gates` is keyed by step."""
    out.hide()
    out.mark("ladder")
    out.emit("GET_ITER")
    out.mark("rung")
    out.emit("FOR_ITER", target="top")
    out.null_if_unbound()
    out.emit("SWAP", 2)
    out.jump_back("rung")
    out.mark("top")
    for name in versions.FOR_CLEANUP:
        out.emit(name)

    # Setting `f_lineno` trusts a static model of the stack, which the ladder defeats. This branch
    # is never run, but it overflows that model, so that a doubtful jump is refused.
    out.load_constant(True)
    out.skip_if("TRUE", "search")
    out.emit("UNPACK_SEQUENCE", _TOO_DEEP_TO_ANALYSE)

    out.mark("search")
    turns = path_length(out.program)
    out.emit("UNPACK_SEQUENCE", turns)
    _write_search(out, sorted(points), turns, past_gates)


def _turn(point: Point, bit: int) -> bool:
    # The path spells out the point itself, so it does not depend on which entries have probes.
    return bool((2 * point.step + point.finishing) >> bit & 1)


def _write_search(
    out: Emitter, points: list[Point], turns: int, past_gates: Mapping[int, Label]
) -> None:
    out.hide()
    for bit in reversed(range(turns)):
        if _turn(points[0], bit) == _turn(points[-1], bit):
            out.emit("POP_TOP")
            continue
        split = bisect_left(points, True, key=partial(_turn, bit=bit))
        right = object()
        out.skip_if("TRUE", right)
        _write_search(out, points[:split], bit, past_gates)
        out.hide()
        out.mark(right)
        points = points[split:]
    _write_leaf(out, points[0], past_gates)


def _write_leaf(out: Emitter, point: Point, past_gates: Mapping[int, Label]) -> None:
    program, k = out.program, point.step
    step = program.steps[k]
    if point.finishing:
        out.imitate(k)
        # From 3.13, what a Python callee raises goes to the handler of the unit before the call.
        out.emit("NOP")
        out.call(0)
    if not point.finishing or step.kind not in FINISHABLE:
        if point.finishing:
            out.emit("POP_TOP")
        # Going through the gate again, with nothing done since, could go on for ever.
        out.jump_back(past_gates.get(k, program.translation.site(k).instruction))
        return
    onward = program.translation.site(k + 1)
    if step.kind == "unpack":
        out.emit("UNPACK_SEQUENCE", step.arg)
    elif not stack_effect(step)[1]:
        out.emit("POP_TOP")
    for _ in range(_around_result(program, k)[1]):
        out.emit("PUSH_NULL")
    if onward.needs_bool:
        out.emit("TO_BOOL")
    out.jump_back(onward.instruction)


def _around_result(program: Program, step: int) -> tuple[str, int]:
    """The layout below the results of `step`, and how many NULLs the next step wants above."""
    layout = program.translation.site(step + 1).layout
    pushes = stack_effect(program.steps[step])[1]
    if not pushes:
        return layout, 0
    up_to_result = layout.rstrip(HIDDEN)
    return up_to_result[:-pushes], len(layout) - len(up_to_result)
