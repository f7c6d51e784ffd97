"""The small pieces that the HTML views have in common."""

import re
from collections.abc import Iterable, Iterator

from jupyter_jit.report import Reason, RegionReport, Report, Span, VariantReport
from jupyter_jit.views import wording
from jupyter_jit.views.highlighting import highlight, shortened
from jupyter_jit.views.marks import WORDS, Kind
from jupyter_jit.views.markup import Content, Element, joined

_LONGEST_TEXT = 3000
_NOTABLE_SECONDS = 0.05


def prose(text: str) -> Iterator[Content]:
    """Yields a sentence of the report's, with what it has in backticks, and options, as code."""
    parts = re.split(r"`([^`]+)`|(?<![\w-])(--[a-z]+)", shortened(text, _LONGEST_TEXT))
    for number, part in enumerate(parts):
        if part:
            yield Element("code", part) if number % 3 else part


def badge(kind: Kind, text: str | None = None) -> Element:
    return Element(f"span.jit-badge.jit-{kind}", text or WORDS[kind])


def muted(*content: Content) -> Element:
    return Element("span.jit-muted", content)


def unstyled(text: str) -> Element:
    """Returns text that stands in for layout where the stylesheet has been removed."""
    return Element("span.jit-unstyled", text)


def facts(items: Iterable[Content]) -> Element:
    return muted(joined(items, " · "))


def empty(*content: Content) -> Element:
    """Returns what a tab says when it has nothing to show."""
    return Element("p.jit-empty", content)


def heading(title: Content, *details: Content) -> Element:
    return Element("p.jit-heading", Element("strong", title), " ", facts(details))


def note(tone: str, title: str, reason: Reason, extra: str = "") -> Element:
    """Returns a reason under a title, and its remedy. The tones are those of `marks.Note`."""
    remedy = Element("span.jit-remedy", " ", Element("b", "Try: "), prose(reason.remedy))
    return Element(
        f"span.jit-note.jit-{tone}",
        Element("b", prose(title), ": " if reason.text else None),
        prose(reason.text),
        muted(f" ({extra})") if extra else None,
        remedy if reason.remedy else None,
    )


def place(report: Report, span: Span) -> str:
    """Returns "line 3", with the file's label unless it is the report's own."""
    return places(report, [span])


def places(report: Report, spans: Iterable[Span]) -> str:
    """Returns "lines 3, 7-11", and likewise for each other file."""
    by_file: dict[str, list[int]] = {}
    for span in dict.fromkeys(spans):
        by_file.setdefault(span.file, []).append(span.line)
    texts = []
    for file, lines in by_file.items():
        starts = [line for line in sorted(lines) if line - 1 not in lines]
        ends = [line for line in sorted(lines) if line + 1 not in lines]
        runs = (f"{a}-{b}" if b > a else str(a) for a, b in zip(starts, ends, strict=True))
        is_own = not report.sources or file == report.sources[0].file
        label = "" if is_own else f"{report.label_of(file)}, "
        texts.append(f"{label}{'lines' if len(lines) > 1 else 'line'} {', '.join(runs)}")
    return " and ".join(texts)


def quote(report: Report, span: Span) -> Element:
    """Returns a line of source, highlighted."""
    return Element("code.jit-code", highlight((report.text_at(span),))[0])


def captured(report: Report) -> list[RegionReport]:
    return [region for region in report.regions if region.state != "cold"]


def timed(report: Report) -> list[RegionReport]:
    """Returns the regions whose times are shown, costliest first. Even a cold one may be."""
    regions = (r for r in report.regions if r.state != "cold" or r.timing.total > _NOTABLE_SECONDS)
    return sorted(regions, key=lambda region: -region.timing.total)


def variants(report: Report) -> list[VariantReport]:
    return [variant for region in report.regions for variant in region.variants]


def busiest_first(regions: Iterable[RegionReport]) -> list[tuple[str, VariantReport]]:
    """Returns the regions' variants, each with what to call it."""
    named = [
        (
            wording.title(region) + (f", variant {number}" if len(region.variants) > 1 else ""),
            variant,
        )
        for region in regions
        for number, variant in enumerate(region.variants, 1)
    ]
    return sorted(named, key=lambda pair: -pair[1].timing.native)
