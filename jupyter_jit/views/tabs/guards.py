"""What each variant assumes, how often that held, and what broke it."""

from collections.abc import Iterator

from jupyter_jit.report import GuardReport, Reason, RegionReport, Report, VariantReport
from jupyter_jit.views import parts, wording
from jupyter_jit.views.markup import Content, Element, joined


def draw(report: Report) -> Iterator[Content]:
    regions = [region for region in parts.captured(report) if region.variants]
    if not regions:
        yield parts.empty("Nothing has been compiled, so nothing is assumed.")
        return
    yield Element(
        "p.jit-muted",
        "A variant runs only while its assumptions hold. If one fails, another is compiled.",
    )
    for region in regions:
        yield parts.heading(wording.title(region), wording.count(len(region.variants), "variant"))
        yield Element(
            "div.jit-cards", (_card(report, region, n) for n in range(len(region.variants)))
        )
        if region.problem and all(region.problem != v.declined for v in region.variants):
            yield Element("p", parts.note("problem", "runs in Python", region.problem.reason))


def _card(report: Report, region: RegionReport, number: int) -> Element:
    variant = region.variants[number]
    broken = {
        (other.failure.source, other.failure.assumption)
        for other in region.variants
        if other.failure and other.failure.variant == number
    }
    head = [
        Element("strong", f"Variant {number + 1}"),
        parts.badge("python" if variant.declined else "native"),
        parts.muted(wording.count(variant.hits, "hit")),
    ]
    stop = variant.declined
    why = parts.note("problem", parts.place(report, stop.span), stop.reason) if stop else None
    return Element(
        "div.jit-card",
        Element("p.jit-card-head", joined(head, " ")),
        _cause(variant),
        why and Element("p", why),
        _assumptions(variant.guards, broken),
    )


def _cause(variant: VariantReport) -> Element | None:
    failure = variant.failure
    if failure is None:
        if variant.trigger is None:
            return None
        return Element("p", parts.note("hint", "recompiled", Reason("guard", variant.trigger)))
    whose = "an earlier variant" if failure.variant is None else f"variant {failure.variant + 1}"
    return Element(
        "p",
        Element(
            "span.jit-note.jit-hint",
            Element("b", "recompiled: "),
            [f"{whose} assumed that ", Element("code", failure.source), " "],
            [parts.prose(failure.assumption), ", but found "],
            Element("b", parts.prose(failure.found)),
        ),
    )


def _assumptions(guards: list[GuardReport], broken: set[tuple[str, str]]) -> Iterator[Element]:
    """Those on values that have no name, such as "the loop's sequence", are folded away."""
    unnamed = [guard for guard in guards if guard.source.startswith("the ")]
    if named := [guard for guard in guards if not guard.source.startswith("the ")]:
        yield _list(named, broken)
    if unnamed:
        title = parts.muted(f"{wording.count(len(unnamed), 'assumption')} about unnamed values")
        has_failed = any((guard.source, guard.assumption) in broken for guard in unnamed)
        yield Element("details", Element("summary", title), _list(unnamed, broken), open=has_failed)
    if not guards:
        yield Element("p.jit-muted", "It assumes nothing about any value.")


def _list(guards: list[GuardReport], broken: set[tuple[str, str]]) -> Element:
    by_source: dict[str, list[Element]] = {}
    for guard in guards:
        words = parts.prose(guard.assumption)
        if (guard.source, guard.assumption) in broken:
            phrase = Element("span.jit-failed", words, " (failed)")
        else:
            phrase = Element("span", words)
        by_source.setdefault(guard.source, []).append(phrase)
    items = (
        Element("li", Element("code", source), " ", Element("span", joined(phrases, ", ")))
        for source, phrases in by_source.items()
    )
    return Element("ul.jit-guards", items)
