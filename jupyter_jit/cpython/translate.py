"""From instructions to steps, keeping the way back."""

from dataclasses import dataclass, field
from types import CodeType
from typing import NamedTuple

from . import versions
from .instructions import Instruction, body_start, cell_slots, read, slot_names
from .layout import layouts
from .rules import Cursor, steps_for
from .steps import Step


class Site(NamedTuple):
    """How to run a step and all that follows it: build this stack and jump to this instruction.

    Instructions that give no step belong to the next step, so the site may be one of those.
    """

    instruction: int
    layout: str
    # The step is the second half of a comparison, and has to be done before the jump.
    needs_bool: bool = False


@dataclass(slots=True)
class Translation:
    """The steps of a code object. The lists run parallel to `steps`."""

    instructions: list[Instruction]
    steps: list[Step] = field(default_factory=list)
    sources: list[Instruction] = field(default_factory=list)
    # None for a step in the middle of an instruction at which nothing can resume.
    sites: list[Site | None] = field(default_factory=list)
    # Where a step may go, other than on to the next.
    targets: list[int | None] = field(default_factory=list)
    falls_through: list[bool] = field(default_factory=list)
    handlers: list[int | None] = field(default_factory=list)
    # For each reachable instruction, the first step at or after it.
    step_at: dict[int, int] = field(default_factory=dict)

    def site(self, step: int) -> Site:
        site = self.sites[step]
        assert site is not None, f"nothing can resume at step {step}"
        return site


def translate(code: CodeType, is_module: bool) -> Translation:
    instructions = read(code)
    at = Cursor(code, instructions, slot_names(code), cell_slots(code), is_module)
    stacks = layouts(instructions, at.cells)
    labelled = {each.target for each in instructions if each.jumps}
    labelled |= {each.handler.target for each in instructions if each.handler}
    result = Translation(instructions)
    steps = result.steps
    line = code.co_firstlineno

    def add(step: Step, source: Instruction, site: Site | None) -> None:
        steps.append(step)
        result.sources.append(source)
        result.sites.append(site)

    start = body_start(instructions)
    site = Site(start, "")
    for index in sorted(stacks):
        instruction = instructions[index]
        line = instruction.position[0] or line
        if index in labelled:
            if not steps:  # The entry block must not be a loop header.
                jump = instruction._replace(name="JUMP_FORWARD", target=index)
                add(Step("jump", index, line), jump, Site(start, ""))
            site = Site(index, stacks[index])
        result.step_at[index] = len(steps)
        at.index, at.layout = index, stacks[index]
        following = Site(index + 1, stacks.get(index + 1, ""))
        if _completes_earlier_step(instructions, index):
            site = following
            continue
        parts = steps_for(at)
        if len(parts) == 2 and parts[0][0] == "truth" and _has_bool(steps, index, labelled):
            del parts[0]
        for n, (kind, arg) in enumerate(parts):
            if n == 0 or parts[n - 1][0] == "truth":  # Testing a bool again does no harm.
                add(Step(kind, arg, line), instruction, site)
            elif kind == "truth":
                add(Step(kind, arg, line), instruction, following._replace(needs_bool=True))
            else:
                add(Step(kind, arg, line), instruction, None)
        if parts:
            site = following
    _link(result)
    return result


def _completes_earlier_step(instructions: list[Instruction], index: int) -> bool:
    if instructions[index].name in ("END_FOR", "SET_FUNCTION_ATTRIBUTE"):
        return True
    return (instructions[index - 1].name, instructions[index].name) == versions.FOR_CLEANUP


def _has_bool(steps: list[Step], index: int, labelled: set[int]) -> bool:
    return index not in labelled and steps[-1].kind == "truth"


def _link(result: Translation) -> None:
    """Fills in the control flow, and makes jumps name steps instead of instructions."""
    sources, step_at = result.sources, result.step_at
    for k, (step, source) in enumerate(zip(result.steps, sources, strict=True)):
        is_last = k + 1 == len(sources) or sources[k + 1] is not source
        target = step_at[source.target] if is_last and source.jumps else None
        handler = step_at[source.handler.target] if source.handler else None
        if step.kind == "branch":
            result.steps[k] = step._replace(arg=(target, step.arg[1]))
            # CPython leaves some branches out of the range around them, as they cannot raise.
            if handler is None and result.steps[k - 1].kind == "truth":
                handler = result.handlers[-1]
        elif step.kind in ("jump", "for_next"):
            result.steps[k] = step._replace(arg=target)
        result.targets.append(target)
        result.falls_through.append(not is_last or source.falls_through)
        result.handlers.append(handler)
