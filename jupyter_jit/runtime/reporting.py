"""Writes down, for the report, what has happened at a probe."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from types import CodeType
from typing import Literal

from jupyter_jit.ir import Block, Op, clone
from jupyter_jit.ir.text import successive_texts, to_text
from jupyter_jit.report import (
    FlowGraph,
    GuardFailure,
    GuardReport,
    LoopReport,
    PassReport,
    Reason,
    RegionReport,
    Span,
    Stop,
    VariantReport,
    Verdict,
)
from jupyter_jit.runtime import field_facts, flow_graphs, gpu_facts, listings, loop_facts, paying
from jupyter_jit.runtime.probes import Probe
from jupyter_jit.runtime.variants import Variant

Locate = Callable[[Span], Span]


def probes_in(code: CodeType) -> Iterator[Probe]:
    """Yields the probes of patched code, and then of the code nested in it."""
    yield from (constant for constant in code.co_consts if isinstance(constant, Probe))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from probes_in(constant)


def describe_all(
    probes: list[Probe], *, ir: bool, asm: bool, cuda: bool = False
) -> list[RegionReport]:
    """The outermost region of each function or statement gets its graph, if any was captured."""
    regions = [describe(probe, ir=ir, asm=asm, cuda=cuda) for probe in probes]
    programs = [id(probe.entry.program.code) for probe in probes]
    captured = {
        key for key, region in zip(programs, regions, strict=True) if region.state != "cold"
    }
    for place in map(programs.index, captured):
        regions[place] = replace(regions[place], graph=_graph(probes[place]))
    return regions


def _graph(probe: Probe) -> FlowGraph:
    probe.region.graph = probe.region.graph or flow_graphs.draw(probe.entry.program)
    return probe.region.graph


def describe(probe: Probe, *, ir: bool, asm: bool, cuda: bool = False) -> RegionReport:
    region, program, loop = probe.region, probe.entry.program, probe.entry.loop
    # Another thread may be adding to them.
    code, variants, problem = program.code, region.variants.copy(), region.problem
    file, (runs, timing) = code.co_filename, region.totals()
    earlier = {region.entry.program.code.co_filename, *(variant.file for variant in variants)}
    earlier |= {problem.span.file} if problem else set()

    def locate(span: Span) -> Span:
        """The region may have been captured from an earlier run of the cell, under another name."""
        has_moved = span.file != file and span.file in earlier and listings.is_unchanged(span, file)
        return Span(file, span.line) if has_moved else span

    kind: Literal["function", "statement", "loop"]
    kind = "loop" if loop else "function" if program.is_function else "statement"
    state: Literal["cold", "native", "python"] = "python" if variants or problem else "cold"
    if any(variant.code for variant in variants):
        state = "native"
    return RegionReport(
        name=region.name,
        kind=kind,
        span=region.span(code),
        last_line=loop.last_line if loop else max(step.line for step in program.steps),
        state=state,
        problem=problem and replace(problem, span=locate(problem.span)),
        variants=[
            gpu_facts.complete(
                replace(
                    _variant(variant, region.span(code), locate, ir, asm),
                    failure=_failure(variant, variants),
                ),
                variant,
                region.options,
                locate,
                ir=ir,
                cuda=cuda,
            )
            for variant in variants
        ],
        timing=timing,
        history=region.history.periods(runs, timing),
        lines=region.lines,
        inlined=tuple(Span(file, line) for line in sorted(region.inlined)),
    )


def _failure(variant: Variant, variants: list[Variant]) -> GuardFailure | None:
    if variant.failure is None:
        return None
    failure, owner = variant.failure
    return GuardFailure(
        failure.guard.source.path,
        failure.expected,
        failure.found,
        variants.index(owner) if owner in variants else None,
    )


def _variant(variant: Variant, span: Span, locate: Locate, ir: bool, asm: bool) -> VariantReport:
    captured = variant.captured
    shown = (guard for guard in captured.assumptions.guards if guard.is_telling)
    guards = [GuardReport(guard.source.path, guard.assumption) for guard in shown]
    report = VariantReport(
        guards=list(dict.fromkeys(guards)),
        trigger=variant.trigger,
        calls=_tally([call.stop for call in captured.calls], locate),
        timing=variant.timing,
        hits=variant.runs + variant.idle_hits,
    )
    if variant.declined:
        return replace(report, declined=_tally([variant.declined], locate)[0])
    exits = dict(variant.exits)
    taken = [replace(captured.causes[cause], count=count) for cause, count in exits.items()]
    if variant.rests:
        taken.append(Stop(span, paying.TOO_BRIEF, count=variant.rests))
    machine = variant.machine and variant.machine.code
    loops = _once_each(_loops(captured.function.body, 0, locate, variant))
    return replace(
        report,
        runs=variant.runs,
        threads=max(1, variant.threads),
        loops=loops,
        fields=field_facts.uses(variant, loops, locate),
        stops=_tally([*(captured.causes[cause] for cause in captured.stops), *taken], locate),
        ir=to_text(captured.function) if ir else None,
        asm=machine.assembly() if asm and machine else None,
        lines=_in_order(map(locate, captured.lines)),
        passes=_passes(variant) if ir else [],
        llvm=machine.llvm() if ir and machine else None,
    )


def _passes(variant: Variant) -> list[PassReport]:
    """Runs the passes again, since keeping their results would slow down every compilation."""
    if variant.unoptimised is None:
        return []
    function, text_of = clone(variant.unoptimised), successive_texts()
    stages = [("capture", text_of(function))]
    variant.optimise(function, lambda name, function: stages.append((name, text_of(function))))
    before = [None, *(text for _, text in stages)]
    return [
        PassReport(name, None if text == earlier else text)
        for (name, text), earlier in zip(stages, before, strict=False)
    ]


def _in_order(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple(sorted(set(spans), key=lambda span: (span.file, span.line)))


def _once_each(loops: Iterable[LoopReport]) -> list[LoopReport]:
    """One operation on whole arrays may take several passes, of which there is the same to say."""
    kept = []
    for _, group in itertools.groupby(loops, lambda x: replace(x, trips=None, reductions=())):
        first, *others = run = list(group)
        reductions = tuple(dict.fromkeys(each for loop in run for each in loop.reductions))
        kept += [replace(first, reductions=reductions)] if first.fused else [first, *others]
    return kept


def _tally(stops: list[Stop], locate: Locate) -> list[Stop]:
    counts: dict[tuple[Span, Reason], int] = {}
    for stop in stops:
        key = locate(stop.span), stop.reason
        counts[key] = counts.get(key, 0) + stop.count
    return sorted((Stop(*key, count) for key, count in counts.items()), key=lambda s: s.span.line)


def _loops(block: Block, depth: int, locate: Locate, variant: Variant) -> Iterator[LoopReport]:
    for op in block.ops:
        if "spare" in op.attrs or "minor" in op.attrs:
            continue
        if "independent" in op.attrs:
            yield from (loop_facts.complete(x, op, variant) for x in _array_loop(op, depth, locate))
            continue
        is_listed = _is_shown(op) and "unlisted" not in op.attrs
        if is_listed:
            lines = _in_order(map(locate, variant.captured.loop_lines.get(op.span, ())))
            verdicts = _verdicts(op)
            report = LoopReport(locate(op.span), depth, *verdicts, lines=lines)
            yield loop_facts.complete(report, op, variant)
        for inner in op.blocks:
            yield from _loops(inner, depth + is_listed, locate, variant)


def _array_loop(op: Op, depth: int, locate: Locate) -> Iterator[LoopReport]:
    """To the user, all the loops of an operation on whole arrays are one."""
    if loops := [loop for loop in op.walk() if _is_shown(loop)]:
        vector, parallel = (
            max((_verdict(loop, way) for loop in among), key=lambda verdict: verdict.applied)
            for way, among in (("vector", loops[::-1]), ("parallel", loops))
        )
        fused = _in_order(locate(each.span) for each in op.walk() if each.span.line)
        yield LoopReport(locate(op.span), depth, vector, parallel, fused, lines=fused)


def _verdicts(loop: Op) -> tuple[Verdict, Verdict]:
    """To the user, a loop over blocks or patches is one with those over what is in them."""
    is_divided = "cells" in loop.attrs or "patches" in loop.attrs
    cells = [op for op in loop.walk() if is_divided and "unlisted" in op.attrs]
    vectors = (_verdict(op, "vector") for op in [*filter(_is_shown, cells[::-1]), loop])
    return max(vectors, key=lambda verdict: verdict.applied), _verdict(loop, "parallel")


def _is_shown(op: Op) -> bool:
    return op.is_loop and not op.attrs["plan"].get("copy")


def _verdict(loop: Op, way: str) -> Verdict:
    applied, *reason = loop.attrs["plan"][way]
    return Verdict(applied, Reason(*reason))
