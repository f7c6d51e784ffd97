"""A report as plain text, for a terminal or a cell's output."""

import itertools
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from jupyter_jit.report import (
    Comparison,
    LayoutReport,
    LoopReport,
    MeshReport,
    Reason,
    RegionReport,
    Report,
    Span,
    Stop,
    VariantReport,
)
from jupyter_jit.views import wording
from jupyter_jit.views.marks import WORDS, Mark, line_marks, title_of, ways
from jupyter_jit.views.parts import captured
from jupyter_jit.views.wording import count, duration

_WIDTH = 100
_HEADING_WIDTH = 9
# A longer region shows only its first line and the lines that there is something to say about.
_LISTED_LINES = 25
_COLD_NAMES = 6
_LISTED_PERIODS = 5

_AGREEMENTS = {
    "exact": "the results agree exactly",
    "rounding": "the results agree, but for rounding",
    "different": "the results differ",
    "unknown": "not all of the results can be compared",
}
_TRIP_BASES = {
    "constant": "",
    "measured": " when it last ran",
    "capture": " when it was compiled",
    "remaining": " left when native code took over",
}


def render(report: Report) -> str:
    head = [" ".join([report.name, *wording.flags(report)])]
    for notice in report.notices:
        head += _wrap(notice.sentences(), "Note: ")
    blocks, marks = [head], line_marks(report)
    blocks += [list(_Region(report, r, marks).lines()) for r in captured(report)]
    cold = [region for region in report.regions if region.state == "cold"]
    if cold:
        blocks.append(list(_cold(cold, captured(report))))
        is_untouched = len(cold) == len(report.regions) and not any(r.inlined for r in cold)
        if is_untouched and not report.options.get("eager"):
            blocks[-1].append(
                "Code is compiled once it has run for a while; --eager does not wait."
            )
    elif not report.regions and not report.notices:
        blocks.append(["There is nothing to compile here."])
    blocks += [list(_layout(layout)) for layout in report.layouts]
    blocks += [list(_mesh(mesh)) for mesh in report.meshes]
    if report.comparison:
        blocks.append(list(_comparison(report.comparison)))
    return "\n\n".join("\n".join(block) for block in blocks if block)


@dataclass(frozen=True)
class _Region:
    """Draws a region that has been captured, whether or not it became native."""

    report: Report
    region: RegionReport
    marks: dict[Span, Mark]

    def lines(self) -> Iterator[str]:
        region = self.region
        in_python = "native within its callers" if region.inlined else "runs in Python"
        yield f"{wording.title(region)}: {'native' if region.state == 'native' else in_python}"
        yield from self._listing()
        for number, variant in enumerate(region.variants, 1):
            yield ""
            if len(region.variants) > 1:
                yield f"  Variant {number} of {len(region.variants)}, {count(variant.hits, 'hit')}"
            yield from self._variant(variant)
        rest = [*_section("Overall", _overall(region))]
        if region.problem and all(region.problem != v.declined for v in region.variants):
            rest += _section("Python", self._stops([region.problem]))
        if rest and len(region.variants) != 1:
            yield ""
        yield from rest

    def _listing(self) -> Iterator[str]:
        file, first, last = self.region.span.file, self.region.span.line, self.region.last_line
        spans = [Span(file, number) for number in range(first, max(first, last) + 1)]
        source = textwrap.dedent("".join(self._source(span) + "\n" for span in spans))
        marks = {span: self.marks[span] for span in spans if span in self.marks}
        noted = {spans[0], *(span for span, mark in marks.items() if mark.notes)}
        shown = {
            span: text
            for span, text in zip(spans, source.split("\n"), strict=False)
            if text and (len(spans) <= _LISTED_LINES or span in noted)
        }
        words = {span: ", ".join(WORDS[kind] for kind in marks[span].kinds) for span in marks}
        column = max((len(words[span]) for span in shown if span in words), default=0)
        for span, text in shown.items():
            yield f"  {words.get(span, ''):<{column}} {span.line:>4} | {text}"
        if shown and len(spans) > _LISTED_LINES:
            yield f"  {'':<{column + 5}} | ({len(spans) - len(shown)} other lines)"

    def _variant(self, variant: VariantReport) -> Iterator[str]:
        if variant.trigger:
            yield from _section("Because", _paragraph(variant.trigger))
        yield from _section("Assumes", _guards(variant))
        if variant.declined:
            yield from _section("Python", self._stops([variant.declined]))
        else:
            yield from _section("Time", _times(variant))
        yield from _section("Loops", [line for loop in variant.loops for line in self._loop(loop)])
        yield from _section("Calls", self._stops(variant.calls))
        yield from _section("Stops", self._stops(variant.stops))
        changed = ", ".join(each.name for each in variant.passes[1:] if each.ir)
        yield from _section("Passes", _paragraph(changed))
        for heading, listing in (("IR", variant.ir), ("Assembly", variant.asm)):
            if listing:
                yield f"  {heading}"
                yield textwrap.indent(listing.rstrip().expandtabs(), "    ")

    def _loop(self, loop: LoopReport) -> list[str]:
        indent = "  " * loop.depth
        facts = [*_trips(loop), *_reductions(loop)]
        facts += [wording.launches(loop.launch)] if loop.launch else []
        if others := [self._place(span) for span in loop.fused if span != loop.span]:
            facts.append(f"fused: the same pass over the arrays computes {', '.join(others)}")
        lines = [indent + self._quote(loop.span)]
        lines += [line for fact in facts for line in _paragraph(fact, f"{indent}  - ")]
        titles: dict[Reason, list[str]] = {}
        for kind, verdict in ways(loop).items():
            titles.setdefault(verdict.reason, []).append(title_of(kind, verdict))
        if loop.fast:
            titles.setdefault(loop.fast, ["--fast would pay"])
        for reason, words in titles.items():
            lines += _reason(
                ": ".join(filter(None, (", ".join(words), reason.text))), reason, indent
            )
        return lines

    def _stops(self, stops: list[Stop]) -> list[str]:
        """Quotes each line once, and gives a remedy after the last of the reasons that share it."""
        lines = []
        for span, on_line in itertools.groupby(stops, attrgetter("span")):
            lines.append(self._quote(span))
            for remedy, alike in itertools.groupby(on_line, attrgetter("reason.remedy")):
                for stop in alike:
                    times = f" ({count(stop.count, 'time')})" if stop.count else ""
                    lines += _paragraph(stop.reason.text + times, "  - ")
                lines += _paragraph(remedy, "    Remedy: ")
        return lines

    def _place(self, span: Span) -> str:
        file = f"{self.report.label_of(span.file)}, " if span.file != self.region.span.file else ""
        return f"{file}line {span.line}"

    def _quote(self, span: Span) -> str:
        place, source = self._place(span), self._source(span).strip()
        return f"{place}: {source}" if source else place

    def _source(self, span: Span) -> str:
        return self.report.text_at(span).rstrip().expandtabs(4)


def _cold(regions: list[RegionReport], shown: list[RegionReport]) -> Iterator[str]:
    """A function whose loop is `shown` is not named, since that would read as a failure."""
    functions = [region for region in regions if region.kind == "function"]
    if inlined := [region.name for region in functions if region.inlined]:
        yield f"Native within their callers: {_some(inlined)}"
    names = [
        function.name
        for function in functions
        if not (function.inlined or any(_is_within(each, function) for each in shown))
    ]
    for region in regions:
        if not any(_is_within(region, each) for each in (*functions, *shown)):
            names.append(f"line {region.span.line}")
    if names:
        yield f"Not compiled on their own so far: {_some(names)}"


def _is_within(inner: RegionReport, outer: RegionReport) -> bool:
    is_between = outer.span.line <= inner.span.line <= outer.last_line
    return is_between and inner.span.file == outer.span.file


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _COLD_NAMES} more" if len(names) > _COLD_NAMES else ""
    return ", ".join(names[:_COLD_NAMES]) + more


def _trips(loop: LoopReport) -> Iterator[str]:
    if (trips := loop.trips) and trips.count is not None:
        counted = count(trips.count, "iteration") + _TRIP_BASES[trips.basis]
        yield f"{counted} ({trips.expression})" if trips.expression else counted
    elif trips:
        yield f"{trips.expression} iterations"


def _reductions(loop: LoopReport) -> Iterator[str]:
    if loop.reductions:
        words = (f"{r.operation} in `{r.name}`" if r.name else r.operation for r in loop.reductions)
        yield f"reduces: {', '.join(words)}"


def _guards(variant: VariantReport) -> list[str]:
    by_source: dict[str, list[str]] = {}
    for guard in variant.guards:
        by_source.setdefault(guard.source, []).append(guard.assumption)
    sentences = (f"{source} {', '.join(words)}" for source, words in by_source.items())
    return [line for sentence in sentences for line in _paragraph(sentence)]


def _times(variant: VariantReport) -> list[str]:
    timing = variant.timing
    threads = f", on {variant.threads} threads" if variant.threads > 1 else ""
    ran = f"{count(variant.runs, 'run')} in {duration(timing.native)}{threads}"
    stages = {"capture": timing.capture, "passes": timing.passes, "machine code": timing.compile}
    parts = ", ".join(f"{stage} {duration(seconds)}" for stage, seconds in stages.items())
    on_gpu = []
    if variant.transfers:
        spent = f"kernels {duration(timing.kernel)}, transfers {duration(timing.transfer)}"
        on_gpu = _paragraph(f"{spent}: {', '.join(wording.transfers(variant.transfers))}")
    return [
        ran if variant.runs else "not run yet",
        *on_gpu,
        f"compiled in {duration(timing.compiling)} ({parts})",
    ]


def _overall(region: RegionReport) -> list[str]:
    """What the variants' own times do not say."""
    lines = [f"at least {duration(region.timing.python)} in Python"] * bool(region.timing.python)
    if len(region.history) > 1:
        periods = region.history[-_LISTED_PERIODS:]
        times = ", ".join(f"{each.label} {duration(each.timing.total)}" for each in periods)
        lines += _paragraph(f"by cell: {times}")
    return lines


def _mesh(mesh: MeshReport) -> Iterator[str]:
    yield f"Mesh of {mesh.cell_type}: {wording.patches(mesh)}"
    yield "  " + ", ".join(f"{count:,} {name}" for name, count in mesh.counts.items())
    yield f"  relations built: {', '.join(mesh.relations)}"


def _layout(layout: LayoutReport) -> Iterator[str]:
    yield f"Fields {', '.join(layout.fields)}: {layout.layout}"
    for level in layout.levels:
        active = f"{level.active:,} active ({wording.occupancy(level)})"
        yield f"  {level.level}: {active}, {wording.size(level.nbytes)}"
    yield f"  {wording.against_dense(layout)}"


def _comparison(found: Comparison) -> Iterator[str]:
    yield f"{found.call}, both ways: {_AGREEMENTS[found.agreement]}"
    results = [f"{each.subject} {each.text}" for each in found.differences]
    yield from _section("Results", [line for result in results for line in _paragraph(result)])
    sides = (
        ("as Python", found.python, found.python_runs),
        (
            "compiled" if found.ran_natively else "under the JIT",
            found.compiled,
            found.compiled_runs,
        ),
    )
    times = [
        f"{duration(seconds)} {way} ({'one run' if runs == 1 else f'best of {runs:,} runs'})"
        for way, seconds, runs in sides
    ]
    if (ratio := found.speedup) is not None:
        times.append(f"{ratio:,.{0 if ratio >= 100 else 1 if ratio >= 2 else 2}f} times as fast")
    if found.compiling:
        times.append(f"compiling took another {duration(found.compiling)}")
    yield from _section("Time", times)
    notes = [line for note in found.notes for line in _reason(note.text, note, "")]
    yield from _section("Notes", [line.removeprefix("  ") for line in notes])


def _section(heading: str, lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"  {'' if number else heading:<{_HEADING_WIDTH}}{line}"


def _reason(text: str, reason: Reason, indent: str) -> list[str]:
    lines = _paragraph(text, f"{indent}  - ")
    return lines + _paragraph(reason.remedy, f"{indent}    Remedy: ")


def _paragraph(text: str, lead: str = "") -> list[str]:
    """Wraps text that will stand to the right of a section's heading."""
    return _wrap(text, lead, _WIDTH - _HEADING_WIDTH - 2)


def _wrap(text: str, lead: str, width: int = _WIDTH) -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * (len(lead) or 2),
        break_long_words=False,
        break_on_hyphens=False,
    )
