"""What became of each line of source, and why. Every view marks lines with this."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jupyter_jit.report import (
    LoopReport,
    Reason,
    RegionReport,
    Report,
    Span,
    Stop,
    VariantReport,
    Verdict,
)

Kind = Literal["python", "gpu", "parallel", "vector", "native", "cold"]

WORDS: dict[Kind, str] = {
    "python": "Python",
    "gpu": "GPU",
    "parallel": "parallel",
    "vector": "vector",
    "native": "native",
    "cold": "not compiled yet",
}
"""What to call each kind of mark, the most telling first."""

# Reasons for which a loop lacks vectors or threads that nobody would want to act on.
_UNREMARKABLE = frozenset({"inner-loop", "outer-loop", "short"})


@dataclass(frozen=True)
class Note:
    """Something to say beside a line: a `title`, such as "not parallel", and the reason.

    A "problem" is work left to Python, a "hint" is speed that was missed, and "good" is speed
    that was gained. `count` is how often it has ended a native run.
    """

    title: str
    reason: Reason
    tone: Literal["problem", "hint", "good"]
    count: int = 0


@dataclass(frozen=True)
class Mark:
    """A line's `kinds`, in the order of `WORDS`, and its `notes`, problems first.

    A line is "native" only if it is nothing better. It is that and "python" too if only a part of
    it, or only some of its runs, are left to Python.
    """

    kinds: tuple[Kind, ...]
    notes: tuple[Note, ...] = ()


def line_marks(report: Report) -> dict[Span, Mark]:
    """Returns a mark for each line that has code in a region, or was compiled into one."""
    kinds: dict[Span, set[Kind]] = {}
    notes: dict[Span, list[Note]] = {}
    variants = [variant for region in report.regions for variant in region.variants]
    for variant in variants:
        for span, kind in _compiled(variant):
            kinds.setdefault(span, set()).add(kind)
        for loop in variant.loops:
            notes.setdefault(loop.span, []).extend(loop_notes(loop))
    for region in report.regions:
        is_native = region.kind == "function" and (region.inlined or region.state == "native")
        for span in (region.span, *region.inlined) if is_native else ():
            kinds.setdefault(span, set()).add("native")
    native = set(kinds)

    for title, stop in _left_to_python(report):
        note = Note(title, stop.reason, "problem", stop.count)
        if title == "not compiled" and stop.span in native:
            if stop.reason.kind == "too-short" and not stop.reason.remedy:
                continue
            note = Note("not always compiled", stop.reason, "hint")
        else:
            kinds.setdefault(stop.span, set()).add("python")
        notes.setdefault(stop.span, []).append(note)
    for region in sorted(report.regions, key=lambda region: region.state == "cold"):
        for line in (region.span.line, *region.lines):
            kinds.setdefault(Span(region.span.file, line), {_remainder(region)})
    return {span: _mark(kinds.get(span, {"native"}), notes.get(span, [])) for span in kinds | notes}


def _compiled(variant: VariantReport) -> Iterator[tuple[Span, Kind]]:
    yield from ((span, "native") for span in variant.lines)
    for loop in variant.loops:
        applied = [kind for kind, verdict in ways(loop).items() if verdict.applied]
        for span in (loop.span, *loop.fused, *loop.lines):
            yield span, "native"
            yield from ((span, kind) for kind in applied)


def ways(loop: LoopReport) -> dict[Kind, Verdict]:
    """Returns a loop's verdicts. Those for the CPU are left out if it runs on the GPU instead."""
    on_the_cpu: dict[Kind, Verdict] = {"vector": loop.vector, "parallel": loop.parallel}
    if loop.gpu is None:
        return on_the_cpu
    is_stepped = loop.gpu.reason.kind in ("inner-loop", "gpu-transfers")
    return ({} if loop.gpu.applied or is_stepped else on_the_cpu) | {"gpu": loop.gpu}


def title_of(kind: Kind, verdict: Verdict) -> str:
    return "not " * (not verdict.applied) + ("on the GPU" if kind == "gpu" else kind)


def loop_notes(loop: LoopReport) -> Iterator[Note]:
    titles: dict[tuple[Reason, bool], list[str]] = {}
    for kind, verdict in ways(loop).items():
        if verdict.applied or verdict.reason.kind not in _UNREMARKABLE:
            titles.setdefault((verdict.reason, verdict.applied), []).append(title_of(kind, verdict))
    for (reason, applied), words in titles.items():
        yield Note(", ".join(words), reason, "good" if applied else "hint")
    if loop.fast and (loop.fast, False) not in titles:
        yield Note("--fast would pay", loop.fast, "hint")


def _left_to_python(report: Report) -> Iterator[tuple[str, Stop]]:
    for region in report.regions:
        for variant in region.variants:
            if variant.declined:
                yield "not compiled", variant.declined
            yield from (("calls Python", call) for call in variant.calls)
            stops = (stop for stop in variant.stops if stop.reason.kind != "interrupted")
            yield from (("Python takes over", stop) for stop in stops)
        if region.problem:
            yield "runs in Python", region.problem


def _remainder(region: RegionReport) -> Kind:
    """Lines that no variant compiled lie behind a stop, or else on a branch not taken so far."""
    has_stops = any(s.reason.kind != "interrupted" for v in region.variants for s in v.stops)
    is_declined = region.problem or any(variant.declined for variant in region.variants)
    return "python" if has_stops or is_declined else "cold"


def _mark(kinds: set[Kind], notes: list[Note]) -> Mark:
    if kinds & {"vector", "parallel", "gpu"}:
        kinds = kinds - {"native"}
    tones = ("problem", "hint", "good")
    ordered = sorted(_once_each(notes), key=lambda note: tones.index(note.tone))
    return Mark(tuple(kind for kind in WORDS if kind in kinds), tuple(ordered))


def _once_each(notes: list[Note]) -> Iterator[Note]:
    """A loop that is compiled into several variants has the same hints in slightly other words."""
    said: set[tuple[str, str]] = set()
    for note in sorted(dict.fromkeys(notes), key=lambda note: -note.title.count(",")):
        claims = {(title, note.reason.kind) for title in note.title.split(", ")}
        if note.tone != "hint" or not claims <= said:
            yield note
        said |= claims
