"""A cell's report as the sidebar lists it: JSON that `labextension/src/protocol.ts` describes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from jupyter_jit.report import LoopReport, RegionReport, Report, Span, Timing, VariantReport
from jupyter_jit.views import wording
from jupyter_jit.views.marks import WORDS, Mark, Note, line_marks, loop_notes

Json = dict[str, Any]


def outline(report: Report) -> Json:
    """Has a part for each function, and for each top-level loop or statement that got hot."""
    drawing = _Drawing(report, line_marks(report))
    return {
        "label": report.name,
        **_totals(report.regions, drawing.marks.values()),
        "notices": [{"text": each.text, "remedy": each.remedy} for each in report.notices],
        "parts": [drawing.part(regions) for regions in _parts(report.regions)],
    }


def _parts(regions: list[RegionReport]) -> list[list[RegionReport]]:
    """Puts each loop with the function or outermost loop that it is in, which comes first."""
    parts: list[list[RegionReport]] = []
    for region in sorted(regions, key=lambda each: (each.span.line, each.kind == "loop")):
        around = (part for part in reversed(parts) if _contains(part[0], region))
        if part := next(around, None):
            part.append(region)
        else:
            parts.append([region])
    return [
        part
        for part in parts
        if part[0].kind == "function" or any(region.state != "cold" for region in part)
    ]


def _contains(outer: RegionReport, region: RegionReport) -> bool:
    is_inside = outer.name == region.name and region.span.line <= outer.last_line
    return is_inside and region.kind == "loop"


def _totals(regions: list[RegionReport], marks: Iterable[Mark]) -> Json:
    marks = list(marks)
    kinds = {kind for mark in marks for kind in mark.kinds} - {"cold"}
    if "python" in kinds:
        state = "mixed" if len(kinds) > 1 else "python"
    else:
        state = "native" if kinds else "cold"
    timing = sum((region.timing for region in regions), Timing())
    return {
        "state": state,
        "features": [WORDS[kind] for kind in ("vector", "parallel", "gpu") if kind in kinds],
        "variants": sum(len(region.variants) for region in regions),
        "problems": sum(bool(_problems(mark)) for mark in marks),
        "seconds": {
            "total": timing.total,
            "native": timing.native,
            "python": timing.python,
            "compiling": timing.compiling,
            "kernel": timing.kernel,
            "transfer": timing.transfer,
        },
    }


@dataclass(frozen=True)
class _Drawing:
    report: Report
    marks: dict[Span, Mark]

    def part(self, regions: list[RegionReport]) -> Json:
        head = regions[0]
        # The whole cell's marks know where a function was compiled into its caller.
        spans = line_marks(replace(self.report, regions=regions))
        marks = {span: self.marks[span] for span in sorted(spans, key=lambda span: span.line)}
        return {
            "kind": head.kind,
            "name": head.name if head.kind == "function" else self._text(head.span),
            "place": self._place(head.span),
            "lastLine": head.last_line,
            **_totals(regions, marks.values()),
            "troubles": list(self._troubles(marks)),
            "regions": [self._region(region) for region in regions if region.variants],
        }

    def _troubles(self, marks: dict[Span, Mark]) -> Iterator[Json]:
        """The panel is narrow, so it gives each remedy once."""
        given: set[str] = set()
        for span, mark in marks.items():
            notes = [_note(note) for note in _problems(mark)]
            for note in notes:
                if note["remedy"] in given:
                    note["remedy"] = ""
                given.add(note["remedy"])
            if notes:
                yield {"place": self._place(span), "notes": notes}

    def _region(self, region: RegionReport) -> Json:
        return {
            "kind": region.kind,
            "place": self._place(region.span),
            "variants": [self._variant(variant) for variant in region.variants],
        }

    def _variant(self, variant: VariantReport) -> Json:
        guards: dict[str, list[str]] = {}
        for guard in variant.guards:
            guards.setdefault(guard.source, []).append(guard.assumption)
        copies = variant.transfers
        return {
            "declined": variant.declined and variant.declined.reason.text,
            "trigger": variant.trigger,
            "hits": variant.hits,
            "threads": variant.threads,
            "guards": [{"source": name, "assumptions": words} for name, words in guards.items()],
            "loops": [self._loop(loop) for loop in variant.loops],
            "transfers": copies
            and {
                "up": {"count": copies.uploads, "bytes": copies.bytes_up},
                "down": {"count": copies.downloads, "bytes": copies.bytes_down},
            },
        }

    def _loop(self, loop: LoopReport) -> Json:
        notes = sorted(loop_notes(loop), key=lambda note: note.tone != "good")
        return {
            "place": self._place(loop.span),
            "depth": loop.depth,
            "facts": list(self._facts(loop)),
            "notes": [_note(note) for note in notes],
        }

    def _facts(self, loop: LoopReport) -> Iterator[str]:
        noun = "element" if loop.fused else "iteration"
        if trips := loop.trips:
            if trips.count is not None and trips.basis in ("constant", "measured"):
                yield wording.count(trips.count, noun)
            elif trips.expression:
                yield f"`{trips.expression}` {noun}s"
        lines = {span.line for span in loop.fused if span.file == loop.span.file}
        if len(lines) > 1:
            yield f"fuses lines {', '.join(map(str, sorted(lines)))}"
        for reduction in loop.reductions:
            into = f" into `{reduction.name}`" if reduction.name else ""
            yield f"{reduction.operation} reduction{into}"
        if launch := loop.launch:
            yield f"launched {wording.count(launch.count, 'time')}"
            blocks = wording.count(launch.blocks, "block")
            yield f"up to {blocks} of {wording.count(launch.threads, 'thread')}"

    def _place(self, span: Span) -> Json:
        return {
            "file": self.report.label_of(span.file),
            "line": span.line,
            "text": self._text(span),
        }

    def _text(self, span: Span) -> str:
        return self.report.text_at(span).strip()


def _problems(mark: Mark) -> list[Note]:
    return [note for note in mark.notes if note.tone == "problem"]


def _note(note: Note) -> Json:
    return {
        "title": note.title,
        "tone": note.tone,
        "text": note.reason.text,
        "remedy": note.reason.remedy,
        "count": note.count,
    }
