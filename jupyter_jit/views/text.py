"""A report as plain text, for a terminal or a cell's output."""

import linecache
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass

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

_WIDTH = 100
_HEADING_WIDTH = 9
# A longer region shows only its first line and the lines that there is something to say about.
_LISTED_LINES = 25
_COLD_NAMES = 6


def render(report: Report, label: Callable[[str], str] = str) -> str:
    """`label` gives the name that the reader knows a file by, such as `In[3]`."""
    head = [" ".join([report.name, *_flags(report)])]
    for notice in report.notices:
        head += _wrap(sentences(notice), "Note: ")
    blocks = [head]
    blocks += [list(_Region(r, label).lines()) for r in report.regions if r.state != "cold"]
    if cold := [region for region in report.regions if region.state == "cold"]:
        blocks.append([_cold(cold)])
        if len(cold) == len(report.regions) and not report.options.get("eager"):
            blocks[-1].append(
                "Code is compiled once it has run for a while; --eager does not wait."
            )
    elif not report.regions and not report.notices:
        blocks.append(["There is nothing to compile here."])
    return "\n\n".join("\n".join(block) for block in blocks)


def sentences(reason: Reason) -> str:
    """Returns a reason and its remedy as one paragraph."""
    return " ".join(_sentence(part) for part in (reason.text, reason.remedy) if part)


@dataclass(frozen=True)
class _Region:
    """Draws a region that has been captured, whether or not it became native."""

    region: RegionReport
    label: Callable[[str], str]

    def lines(self) -> Iterator[str]:
        region = self.region
        state = "native" if region.state == "native" else "runs in Python"
        yield f"{_title(region)}: {state}"
        yield from self._listing()
        for number, variant in enumerate(region.variants, 1):
            yield ""
            if len(region.variants) > 1:
                yield f"  Variant {number} of {len(region.variants)}"
            yield from self._variant(variant)
        if region.problem and all(region.problem != v.declined for v in region.variants):
            yield ""
            yield from _section("Python", self._stop(region.problem))

    def _listing(self) -> Iterator[str]:
        file, first, last = self.region.span.file, self.region.span.line, self.region.last_line
        numbers = range(first, max(first, last) + 1)
        source = textwrap.dedent("".join(_source(Span(file, n)) + "\n" for n in numbers))
        marks = self._marks()
        shown = {
            number: text
            for number, text in zip(numbers, source.split("\n"), strict=False)
            if text and (len(numbers) <= _LISTED_LINES or number == first or number in marks)
        }
        column = max((len(text) for number, text in shown.items() if number in marks), default=0)
        for number, text in shown.items():
            mark = f"  <- {', '.join(marks[number])}" if number in marks else ""
            yield f"  {number:>4} | {text:<{column}}{mark}".rstrip()
        if shown and len(numbers) > _LISTED_LINES:
            yield f"{'':>6} | ({len(numbers) - len(shown)} other lines)"

    def _marks(self) -> dict[int, list[str]]:
        """Returns, by line number, the words that stand beside the region's source."""
        found: list[tuple[Span, str]] = []
        for variant in self.region.variants:
            for loop in variant.loops:
                found.append((loop.span, "array loop" if loop.fused else "native loop"))
                found += [(span, "fused") for span in loop.fused if span != loop.span]
                found += [(loop.span, word) for word, verdict in _verdicts(loop) if verdict.applied]
            found += [(call.span, "calls Python") for call in variant.calls]
            found += [(stop.span, "Python takes over") for stop in variant.stops]
        for stop in (self.region.problem, *(v.declined for v in self.region.variants)):
            if stop:
                found.append((stop.span, "not compiled"))
        marks: dict[int, list[str]] = {}
        for span, word in dict.fromkeys(found):
            if span.file == self.region.span.file:
                marks.setdefault(span.line, []).append(word)
        return marks

    def _variant(self, variant: VariantReport) -> Iterator[str]:
        if variant.trigger:
            yield from _section("Because", _paragraph(variant.trigger))
        yield from _section("Assumes", _guards(variant))
        if variant.declined:
            yield from _section("Python", self._stop(variant.declined))
        else:
            yield from _section("Time", _times(variant))
        yield from _section("Loops", [line for loop in variant.loops for line in self._loop(loop)])
        yield from _section("Calls", [line for call in variant.calls for line in self._stop(call)])
        yield from _section("Stops", [line for stop in variant.stops for line in self._stop(stop)])
        for heading, listing in (("IR", variant.ir), ("Assembly", variant.asm)):
            if listing:
                yield f"  {heading}"
                yield textwrap.indent(listing.rstrip().expandtabs(), "    ")

    def _loop(self, loop: LoopReport) -> list[str]:
        indent = "  " * loop.depth
        lines = [indent + self._quote(loop.span)]
        if others := [self._place(span) for span in loop.fused if span != loop.span]:
            text = f"fused: the same pass over the arrays computes {', '.join(others)}"
            lines += _paragraph(text, f"{indent}  - ")
        verdicts = [(word if v.applied else f"not {word}", v.reason) for word, v in _verdicts(loop)]
        if loop.vector.reason == loop.parallel.reason:
            verdicts = [(", ".join(word for word, _ in verdicts), loop.vector.reason)]
        for word, reason in verdicts:
            lines += _reason(f"{word}: {reason.text}" if reason.text else word, reason, indent)
        return lines

    def _stop(self, stop: Stop) -> list[str]:
        count = f"  ({_count(stop.count, 'time')})" if stop.count else ""
        return [self._quote(stop.span) + count, *_reason(stop.reason.text, stop.reason, "")]

    def _place(self, span: Span) -> str:
        file = f"{self.label(span.file)}, " if span.file != self.region.span.file else ""
        return f"{file}line {span.line}"

    def _quote(self, span: Span) -> str:
        place, source = self._place(span), _source(span).strip()
        return f"{place}: {source}" if source else place


def _flags(report: Report) -> Iterator[str]:
    for name, value in report.options.items():
        if value is True:
            yield f"--{name}"
        elif value and value != "auto":
            yield f"--{name} {value}"


def _title(region: RegionReport) -> str:
    first, last = region.span.line, region.last_line
    lines = f"lines {first}-{last}" if last > first else f"line {first}"
    if region.kind == "function":
        return f"{region.name}, {lines}"
    # Names in angle brackets are Python's for code that has none.
    inside = f" in {region.name}" if region.kind == "loop" and region.name[:1] != "<" else ""
    return f"{region.kind.capitalize()}{inside}, {lines}"


def _cold(regions: list[RegionReport]) -> str:
    functions = [region for region in regions if region.kind == "function"]
    names = [region.name for region in functions]
    for region in regions:
        file, line = region.span.file, region.span.line
        if not any(f.span.file == file and f.span.line <= line <= f.last_line for f in functions):
            names.append(f"line {line}")
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _COLD_NAMES} more" if len(names) > _COLD_NAMES else ""
    return f"Not compiled on their own so far: {', '.join(names[:_COLD_NAMES])}{more}"


def _verdicts(loop: LoopReport) -> list[tuple[str, Verdict]]:
    return [("vector", loop.vector), ("parallel", loop.parallel)]


def _guards(variant: VariantReport) -> list[str]:
    by_source: dict[str, list[str]] = {}
    for guard in variant.guards:
        by_source.setdefault(guard.source, []).append(guard.assumption)
    sentences = (f"{source} {', '.join(words)}" for source, words in by_source.items())
    return [line for sentence in sentences for line in _paragraph(sentence)]


def _times(variant: VariantReport) -> list[str]:
    timing = variant.timing
    threads = f", on {variant.threads} threads" if variant.threads > 1 else ""
    ran = f"{_count(variant.runs, 'run')} in {_duration(timing.native)}{threads}"
    stages = {"capture": timing.capture, "passes": timing.passes, "machine code": timing.compile}
    parts = ", ".join(f"{stage} {_duration(seconds)}" for stage, seconds in stages.items())
    return [
        ran if variant.runs else "not run yet",
        f"compiled in {_duration(sum(stages.values()))} ({parts})",
    ]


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


def _source(span: Span) -> str:
    return linecache.getline(span.file, span.line).rstrip().expandtabs(4)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _duration(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3), ("s", 1.0)):
        if seconds / size < 999.5:
            return f"{round(seconds / size, 2):.3g} {unit}"
    return f"{seconds:,.0f} s"
