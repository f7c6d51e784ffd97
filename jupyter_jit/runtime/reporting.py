"""Writes down, for the report, what has happened at a probe."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from types import CodeType
from typing import Literal

from jupyter_jit.backends import cpu
from jupyter_jit.ir import Block, Op
from jupyter_jit.ir.text import to_text
from jupyter_jit.report import (
    GuardReport,
    LoopReport,
    Reason,
    RegionReport,
    Span,
    Stop,
    Timing,
    VariantReport,
    Verdict,
)
from jupyter_jit.runtime.probes import Probe
from jupyter_jit.runtime.variants import Variant

Locate = Callable[[Span], Span]


def probes_in(code: CodeType) -> Iterator[Probe]:
    """Yields the probes of patched code, and then of the code nested in it."""
    yield from (constant for constant in code.co_consts if isinstance(constant, Probe))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from probes_in(constant)


def describe(probe: Probe, *, ir: bool, asm: bool) -> RegionReport:
    region, program, loop = probe.region, probe.entry.program, probe.entry.loop
    code = program.code

    def locate(span: Span) -> Span:
        """The region may have been captured from an earlier run of the cell, under another name."""
        is_ours = span.file == region.entry.program.code.co_filename
        return replace(span, file=code.co_filename) if is_ours else span

    kind: Literal["function", "statement", "loop"]
    kind = "loop" if loop else "function" if program.is_function else "statement"
    state: Literal["cold", "native", "python"] = (
        "python" if region.variants or region.problem else "cold"
    )
    if any(variant.code for variant in region.variants):
        state = "native"
    return RegionReport(
        name=code.co_qualname if program.is_function else "top level",
        kind=kind,
        span=region.span(code),
        last_line=loop.last_line if loop else max(step.line for step in program.steps),
        state=state,
        problem=region.problem and replace(region.problem, span=locate(region.problem.span)),
        variants=[_variant(variant, locate, ir, asm) for variant in region.variants],
    )


def _variant(variant: Variant, locate: Locate, ir: bool, asm: bool) -> VariantReport:
    captured = variant.captured
    shown = (guard for guard in captured.assumptions.guards if guard.is_telling)
    guards = [GuardReport(guard.source.path, guard.assumption) for guard in shown]
    report = VariantReport(
        guards=list(dict.fromkeys(guards)),
        trigger=variant.trigger,
        calls=_tally([call.stop for call in captured.calls], locate),
        timing=Timing(**variant.seconds, native=variant.nanoseconds / 1e9),
    )
    if variant.declined:
        return replace(report, declined=_tally([variant.declined], locate)[0])
    taken = [replace(captured.causes[cause], count=count) for cause, count in variant.exits.items()]
    machine = variant.code.code if isinstance(variant.code, cpu.Executable) else None
    return replace(
        report,
        runs=variant.runs,
        threads=max(1, variant.threads),
        loops=_once_each(_loops(captured.function.body, 0, locate)),
        stops=_tally([*(captured.causes[cause] for cause in captured.stops), *taken], locate),
        ir=to_text(captured.function) if ir else None,
        asm=machine.assembly() if asm and machine else None,
    )


def _once_each(loops: Iterable[LoopReport]) -> list[LoopReport]:
    """One operation on whole arrays may take several passes, of which there is the same to say."""
    runs = (list(run) for _, run in itertools.groupby(loops))
    return [loop for run in runs for loop in (run[:1] if run[0].fused else run)]


def _tally(stops: list[Stop], locate: Locate) -> list[Stop]:
    counts: dict[tuple[Span, Reason], int] = {}
    for stop in stops:
        key = locate(stop.span), stop.reason
        counts[key] = counts.get(key, 0) + stop.count
    return sorted((Stop(*key, count) for key, count in counts.items()), key=lambda s: s.span.line)


def _loops(block: Block, depth: int, locate: Locate) -> Iterator[LoopReport]:
    for op in block.ops:
        if "spare" in op.attrs or "minor" in op.attrs:
            continue
        if "independent" in op.attrs:
            yield from _array_loop(op, depth, locate)
            continue
        if _is_shown(op):
            yield LoopReport(
                locate(op.span), depth, _verdict(op, "vector"), _verdict(op, "parallel")
            )
        for inner in op.blocks:
            yield from _loops(inner, depth + op.is_loop, locate)


def _array_loop(op: Op, depth: int, locate: Locate) -> Iterator[LoopReport]:
    """To the user, all the loops of an operation on whole arrays are one."""
    if loops := [loop for loop in op.walk() if _is_shown(loop)]:
        vector, parallel = (
            max((_verdict(loop, way) for loop in among), key=lambda verdict: verdict.applied)
            for way, among in (("vector", loops[::-1]), ("parallel", loops))
        )
        spans = {locate(each.span) for each in op.walk() if each.span.line}
        fused = tuple(sorted(spans, key=lambda span: (span.file, span.line)))
        yield LoopReport(locate(op.span), depth, vector, parallel, fused)


def _is_shown(op: Op) -> bool:
    return op.is_loop and not op.attrs["plan"].get("copy")


def _verdict(loop: Op, way: str) -> Verdict:
    applied, *reason = loop.attrs["plan"][way]
    return Verdict(applied, Reason(*reason))
