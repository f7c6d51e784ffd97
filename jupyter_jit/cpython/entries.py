"""Where a region may take over from Python, and the points at which it may hand back."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .cache import BoundedCache
from .graph import Loop
from .layout import SAVED_CELL, VALUE
from .liveness import fast_locals
from .program import Program
from .steps import FINISHABLE, HANDED_OVER, stack_effect, stack_reach

_WRITES = frozenset({"store_local", "delete_local", "take_local"})
# The instructions that head the loops behind `await`, `yield from` and `async for`.
_SUSPENDING_HEADERS = frozenset({"SEND", "GET_ANEXT"})


class Point(NamedTuple):
    """Before a step, or, if `finishing`, inside it with only its result still to come.

    A region's start and a loop's header can always be finished, if only by raising.
    """

    step: int
    finishing: bool


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """The start of a loop, or of the whole code if `loop` is None."""

    program: Program
    loop: Loop | None
    start: int
    # The fast locals that are live at the start, and those that the region may change.
    locals: tuple[str, ...]
    assigned: tuple[str, ...]
    # How many values from the top of the stack the region uses.
    taken: int
    # Every point at which the region may stop.
    points: frozenset[Point] = field(repr=False)

    @property
    def base(self) -> int:
        """How many real stack slots lie below the region, which it never disturbs."""
        return len(self.program.translation.site(self.start).layout) - self.taken


_by_key: BoundedCache[str, list[Entry]] = BoundedCache(256)


def entries(program: Program) -> list[Entry]:
    """The possible entries of `program`, outer before inner."""
    found = _by_key.get(program.key)
    if found is None or (found and found[0].program.loops is not program.loops):
        found = _by_key.remember(program.key, _find_entries(program))
    return [replace(entry, program=program) for entry in found]


def whole_code(program: Program) -> Entry:
    return _entry(program, None)


def _find_entries(program: Program) -> list[Entry]:
    # Annotation functions are machinery, which `annotationlib` runs with fake globals.
    if not (program.is_function or program.is_module) or program.code.co_name == "__annotate__":
        return []
    found = [] if program.is_function and program.suspends else [whole_code(program)]
    found += [_entry(program, loop) for loop in program.loops.values() if _can_gate(program, loop)]
    return [entry for entry in found if _can_hand_over_stack(entry)]


def _can_gate(program: Program, loop: Loop) -> bool:
    """Whether every back edge is a jump that can be pointed at a gate, skipping only NOPs."""
    translation = program.translation
    if translation.sources[loop.header].name in _SUSPENDING_HEADERS:
        return False
    gate = translation.site(loop.header).instruction
    for latch, _ in loop.back_edges:
        last = program.blocks[latch].stop - 1
        if translation.targets[last] != loop.header or last < loop.header:
            return False
        skipped = translation.instructions[translation.sources[last].target : gate]
        if any(each.name != "NOP" for each in skipped):
            return False
    return True


def _can_hand_over_stack(entry: Entry) -> bool:
    layout = entry.program.translation.site(entry.start).layout
    return layout.endswith(VALUE * entry.taken) and SAVED_CELL not in layout


def _entry(program: Program, loop: Loop | None) -> Entry:
    start = loop.header if loop else 0
    members = loop.members if loop else program.blocks.keys()
    steps = (step for m in members for step in program.steps[m : program.blocks[m].stop])
    assigned = {step.arg for step in steps if step.kind in _WRITES}
    points, taken = _explore(program, start, members)

    def in_slot_order(names: Container[str]) -> tuple[str, ...]:
        return tuple(name for name in fast_locals(program.code) if name in names)

    live = in_slot_order(program.live_at(start))
    return Entry(program, loop, start, live, in_slot_order(assigned), taken, frozenset(points))


def _explore(program: Program, start: int, members: Container[int]) -> tuple[Iterable[Point], int]:
    """The points reachable from `start`, and how far the steps on the way dig into the stack."""
    points, taken = [], 0
    seen, pending = {start}, [(start, 0)]
    while pending:
        first, height = pending.pop()
        points.append(Point(first, False))
        if first not in members:
            continue
        if first == start or first in program.loops:
            points.append(Point(first, True))
        block = program.blocks[first]
        if (handler := block.handler) is not None and handler in members and handler not in seen:
            seen.add(handler)
            pending.append((handler, program.height(handler) - program.height(start)))
        for k in range(first, block.stop):
            step = program.steps[k]
            if step.kind in HANDED_OVER:
                points.append(Point(k, False))
            if step.kind == "unsupported":
                break
            if step.kind in FINISHABLE:
                points.append(Point(k, True))
            taken = max(taken, stack_reach(step) - height)
            pops, pushes = stack_effect(step)
            height += pushes - pops
        else:
            for successor in set(block.successors) - seen:
                seen.add(successor)
                exhausted = step.kind == "for_next" and successor == step.arg
                pending.append((successor, height - 2 if exhausted else height))
    return points, taken
