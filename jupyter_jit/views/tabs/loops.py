"""Each nest of loops as a tree, with what was done to every loop, beside its control flow."""

from collections.abc import Callable, Iterator, Sequence

from jupyter_jit.report import LoopReport, Reason, RegionReport, Report, Span, Trips, VariantReport
from jupyter_jit.views import parts, wording
from jupyter_jit.views.marks import loop_notes, title_of, ways
from jupyter_jit.views.markup import Content, Element, joined

_MOST_GRAPHS = 12
_BASES = {"capture": " when compiled", "remaining": " left when native code took over"}


def draw(report: Report) -> Iterator[Content]:
    return _nests(report, lambda region: None)


def plot(report: Report) -> Iterator[Content]:
    from jupyter_jit.views.figures import flow

    pictured = [region for region in report.regions if region.graph][:_MOST_GRAPHS]
    return _nests(report, lambda region: flow.draw(report, region) if region in pictured else None)


def _nests(report: Report, picture: Callable[[RegionReport], Content]) -> Iterator[Content]:
    is_empty = True
    for outer, members in _grouped(report):
        content = [*_trees(report, members), *_problems(report, members)]
        has_cycle = outer.graph and any(edge.kind == "back" for edge in outer.graph.edges)
        if has_cycle or any(variant.loops for region in members for variant in region.variants):
            is_empty = False
            yield parts.heading(wording.title(outer))
            text = Element("div", content or parts.empty("None of its loops is native."))
            yield Element("div.jit-beside", text, picture(outer))
    if is_empty:
        yield parts.empty("No loop has been compiled.")


def _grouped(report: Report) -> list[tuple[RegionReport, list[RegionReport]]]:
    """Returns the captured regions, under the region whose graph shows them if there is one."""
    graphed = [region for region in report.regions if region.graph]
    groups: dict[int, tuple[RegionReport, list[RegionReport]]] = {}
    for region in parts.captured(report):
        around = (
            other
            for other in graphed
            if (other.span.file, other.name) == (region.span.file, region.name)
            and other.span.line <= region.span.line <= other.last_line
        )
        outer = next(around, region)
        groups.setdefault(id(outer), (outer, []))[1].append(region)
    return list(groups.values())


def _trees(report: Report, regions: list[RegionReport]) -> Iterator[Element]:
    """A variant is folded away if a busier one has shown all of its loops."""
    shown: set[Span] = set()
    folded = []
    for name, variant in parts.busiest_first(regions):
        tree = Element("div", _tree(report, variant, variant.loops), _transfers(variant))
        if spans := {loop.span for loop in variant.loops} - shown:
            shown |= spans
            yield tree
        elif variant.loops:
            folded.append(
                Element(
                    "details.jit-fold",
                    Element("summary", parts.muted(f"Also compiled: {name}")),
                    tree,
                )
            )
    yield from folded


def _problems(report: Report, regions: list[RegionReport]) -> Iterator[Element]:
    places: dict[Reason, list[Span]] = {}
    for region in regions:
        for stop in filter(None, (region.problem, *(v.declined for v in region.variants))):
            places.setdefault(stop.reason, []).append(stop.span)
    for reason, where in places.items():
        yield Element(
            "p", parts.note("problem", f"Python runs {parts.places(report, where)}", reason)
        )


def _tree(report: Report, variant: VariantReport, loops: Sequence[LoopReport]) -> Element:
    branches: list[list[LoopReport]] = []
    for loop in loops:
        if branches and loop.depth > branches[-1][0].depth:
            branches[-1].append(loop)
        else:
            branches.append([loop])
    items = (
        Element(
            "li", _loop(report, variant, loop), _tree(report, variant, inner) if inner else None
        )
        for loop, *inner in branches
    )
    return Element("ul.jit-tree", items)


def _loop(report: Report, variant: VariantReport, loop: LoopReport) -> Iterator[Element]:
    badges = [parts.badge(kind) for kind, x in reversed(ways(loop).items()) if x.applied]
    head = [parts.quote(report, loop.span), *(badges or [parts.badge("native")])]
    yield Element("div.jit-loop", joined(head, " "))
    yield Element("div", parts.facts(_facts(report, variant, loop)))
    yield from (Element("div", note) for note in _notes(loop))


def _facts(report: Report, variant: VariantReport, loop: LoopReport) -> Iterator[Content]:
    yield parts.place(report, loop.span)
    if loop.trips:
        yield _trips(loop.trips, "element" if loop.fused else "iteration")
    if others := [span for span in loop.fused if span != loop.span]:
        yield f"fused with {parts.places(report, others)}"
    for reduction in loop.reductions:
        into: Content = [" into ", Element("code", reduction.name)] if reduction.name else None
        yield [f"{reduction.operation} reduction", into]
    if loop.launch:
        yield wording.launches(loop.launch)
    elif loop.parallel.applied and variant.threads > 1:
        yield f"{variant.threads} threads"


def _trips(trips: Trips, noun: str) -> Content:
    formula = Element("code", trips.expression) if trips.expression else None
    if trips.count is None:
        return formula and [formula, f" {noun}s"]
    counted = wording.count(trips.count, noun) + _BASES.get(trips.basis, "")
    is_plain = trips.expression in (None, str(trips.count))
    return counted if is_plain else [counted, " (", formula, ")"]


def _notes(loop: LoopReport) -> Iterator[Element]:
    notes = sorted(loop_notes(loop), key=lambda note: note.tone != "good")
    yield from (parts.note(note.tone, note.title, note.reason) for note in notes)
    said = {note.reason for note in notes}
    if loop.dependence and loop.dependence not in said:
        yield parts.note("hint", "dependence", loop.dependence)
    for kind, verdict in ways(loop).items():
        if verdict.reason not in said:
            yield parts.note("aside", title_of(kind, verdict), verdict.reason)


def _transfers(variant: VariantReport) -> Element | None:
    moved = variant.transfers
    return Element("p", parts.facts(wording.transfers(moved))) if moved else None
