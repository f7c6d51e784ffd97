"""Captures a region from the values that its probe found."""

from collections.abc import Callable
from types import CodeType
from typing import Any

from jupyter_jit.capture import (
    calls,
    control,
    cupys,
    functions,
    inlining,
    instances,
    iterators,
    raising,
    reasons,
    recursion,
    sketches,
    taking_over,
    unboxed,
)
from jupyter_jit.capture.frames import Place, Scope
from jupyter_jit.capture.inputs import Inputs
from jupyter_jit.capture.knowledge import Captured, Experience
from jupyter_jit.capture.settings import Lessons, Settings
from jupyter_jit.capture.symbols import Site
from jupyter_jit.capture.tracer import Afresh, Declined, Restart, Tracer
from jupyter_jit.cpython import Entry
from jupyter_jit.guards import Assumptions, wording
from jupyter_jit.ir.draws import Draw
from jupyter_jit.limits import Exceeded
from jupyter_jit.report import Reason, Stop

_MOST_PASSES = 60
_ASSIGNMENTS = ("store_local", "store_global", "store_cell", "set_attr")


def capture(
    entry: Entry,
    code: CodeType,
    values: tuple[Any, ...],
    experience: Experience,
    *,
    fast: bool,
    max_inline_depth: int,
    whole_arrays: bool = True,
    for_gpu: bool = False,
    can_draw: Callable[[Draw], bool] = lambda draw: False,
    complete: bool = False,
) -> Captured:
    """`code` is the running code object, and `values` are what its probe handed over.

    Even a region that is declined has its assumptions, which say when to try again.
    """
    settings = Settings(
        fast,
        max_inline_depth,
        whole_arrays,
        for_gpu,
        can_draw,
        control.interpret,
        calls.call,
        raising.catch,
        complete,
    )
    opaque: set[Site] = set()
    lessons = _begin(entry, code, values, experience, opaque, for_gpu)
    for _ in range(_MOST_PASSES):
        tracer = Tracer(lessons.scopes[None], entry, lessons, experience, settings)
        try:
            if not entry.program.reducible:
                return _declined(tracer, reasons.IRREDUCIBLE)
            _trace(tracer, entry, len(values))
            if _is_settled(tracer):
                return _conclude(tracer)
        except Restart as restart:
            # The guards that were needed to inline it are no longer.
            is_afresh = restart.site is not None
            opaque.update([restart.site] if restart.site else [])
        except Declined as declined:
            return _declined(tracer, declined.reason)
        except Afresh:
            is_afresh = True
        except Exceeded as exceeded:
            return _declined(tracer, exceeded.reason)
        except RecursionError:
            break
        else:
            is_afresh = False
        finally:
            # The tracer is in cycles, which would keep the user's arrays until they are collected.
            tracer.guesses.clear()
        if None in experience.contents.outgrown(tracer.readings):
            # Something was taken out of a container before it was known what goes in.
            is_afresh = True
            opaque.clear()
        if is_afresh:
            lessons.inputs.assumptions.forget_examples()
            lessons = _begin(entry, code, values, experience, opaque, for_gpu)
    return _declined(tracer, reasons.TOO_COMPLEX)


def _is_settled(tracer: Tracer) -> bool:
    """Whether a pass has learnt nothing that calls for another."""
    if not tracer.ledger.is_settled:
        tracer.lessons.stored |= tracer.ledger.required
        tracer.lessons.carried.clear()
        return False
    has_grown = tracer.experience.contents.outgrown(tracer.readings)
    return tracer.settled and not has_grown and unboxed.is_settled(tracer)


def assigned_names(entry: Entry) -> frozenset[str]:
    """Returns the names of the variables and attributes that the region's own code assigns to."""
    program = entry.program
    blocks = (
        program.blocks[start] for start in (entry.loop.members if entry.loop else program.blocks)
    )
    steps = (step for block in blocks for step in program.steps[block.start : block.stop])
    return frozenset(step.arg for step in steps if step.kind in _ASSIGNMENTS)


def _begin(
    entry: Entry,
    code: CodeType,
    values: tuple[Any, ...],
    experience: Experience,
    opaque: set[Site],
    for_gpu: bool,
) -> Lessons:
    assumptions = Assumptions(values, code)
    inputs = Inputs(assumptions, experience, functions.has_rule, assigned_names(entry))
    inputs.cupy.is_welcome = for_gpu
    namespace = inputs.holder("values[0]", "")
    root = Scope(entry.program, assumptions.read("root", ""), namespace, code.co_filename)
    for position, name in enumerate(entry.locals, 1):
        inputs.local_sources[name] = f"values[{position}]"
    for position, name in enumerate(entry.program.cells, 1 + len(entry.locals)):
        root.cells[name] = Place("cell", inputs.holder(f"values[{position}]", name), None)
    return Lessons(inputs, opaque, {None: root})


def _trace(tracer: Tracer, entry: Entry, count: int) -> None:
    inlining.pin_namespace(tracer, tracer.root.globals)
    has_iterator = entry.program.steps[entry.start].kind == "for_next"
    for position in range(count - entry.taken, count - has_iterator):
        source = tracer.assumptions.read(f"values[{position}]", wording.COLLECTED)
        tracer.push(tracer.inputs.lift(source))
    if has_iterator:
        pushed = taking_over.described(tracer, count - 1)
        iterator, state = iterators.running(tracer, count - 1)
        tracer.push(iterator)
    tracer.resume_here()
    with tracer.arm(tracer.block):
        if has_iterator and pushed and (fed := taking_over.lift(tracer, pushed)):
            tracer.frame.stack[-1] = fed
        elif has_iterator:
            tracer.frame.stack[-1] = iterators.lift(tracer, state, outermost=True) or iterator
        if routine := tracer.lessons.routine:
            recursion.run_region(tracer, routine)
        else:
            control.interpret(tracer, None, entry.loop)
    instances.keep_apart(tracer)


def _conclude(tracer: Tracer) -> Captured:
    out = tracer.out
    out.seconds = tracer.settings.deadline.spent
    sketches.note_extents(tracer)
    if not tracer.productive:
        out.declined = (
            out.causes[out.stops[0]] if out.stops else Stop(tracer.span, reasons.RUNS_ONCE)
        )
    uses_cupy = tracer.inputs.cupy.arrays or tracer.inputs.cupy.spellings
    if uses_cupy and (reason := cupys.conclude(tracer)):
        out.declined = Stop(out.calls[0].stop.span if out.calls else tracer.span, reason)
    tracer.inputs.list_homes()
    if not tracer.inputs.keep_places_apart():
        out.declined = Stop(tracer.span, reasons.TWO_NAMES)
    return out


def _declined(tracer: Tracer, reason: Reason) -> Captured:
    frame = tracer.path.frames[0]
    tracer.path.frames[1:] = []
    tracer.move_to(frame.step)
    tracer.out.declined = Stop(tracer.span, reason)
    return tracer.out
