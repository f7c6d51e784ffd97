"""Each tree of sparse fields and each mesh, and which loop does what to which of their values."""

from collections.abc import Iterator

from jupyter_jit.report import LayoutReport, LevelReport, MeshReport, Report, Span
from jupyter_jit.views import parts, wording
from jupyter_jit.views.figures import blocks, patches
from jupyter_jit.views.markup import Content, Element, joined

_TONES = {
    "visits": "parallel",
    "reads": "cold",
    "writes": "native",
    "activates": "python",
    "deactivates": "python",
}


def applies(report: Report) -> bool:
    return bool(report.meshes) or any(variant.fields for variant in parts.variants(report))


def draw(report: Report) -> Iterator[Content]:
    yield Element("div.jit-scroll", _uses(report))
    yield from map(tree, report.layouts)
    yield from map(mesh, report.meshes)
    if not report.layouts and not report.meshes:
        yield parts.empty("The fields or meshes that this last ran on are gone.")


def _uses(report: Report) -> Element:
    loops: dict[Span, dict[str, set[str]]] = {}
    covered: set[Span] = set()
    # An inner loop that was compiled by itself has nothing to add to the region around it.
    for region in sorted(report.regions, key=lambda region: region.span.line):
        uses = [use for each in region.variants for use in each.fields if use.span not in covered]
        covered.update(use.span for use in uses)
        for use in uses:
            loops.setdefault(use.loop or use.span, {}).setdefault(use.field, set()).add(use.verb)
    names = list(dict.fromkeys(name for fields in loops.values() for name in fields))

    def cell(verbs: set[str]) -> Element:
        badges = (
            Element(f"span.jit-badge.jit-{x}", verb) for verb, x in _TONES.items() if verb in verbs
        )
        return Element("td", joined(badges, " "))

    rows = (
        Element(
            "tr",
            Element("td", parts.muted(parts.place(report, span)), " ", parts.quote(report, span)),
            (cell(loops[span].get(name, set())) for name in names),
        )
        for span in sorted(loops, key=lambda span: (span.file, span.line))
    )
    head = Element("tr", Element("th", "Loop"), (Element("th", Element("code", x)) for x in names))
    return Element("table.jit-uses", head, rows)


def tree(layout: LayoutReport) -> Element:
    """Returns one tree, which is also all of a field's own display."""
    names = joined((Element("code", name) for name in layout.fields), ", ")
    dtypes = ", ".join(dict.fromkeys(layout.fields.values()))
    titles = ("Level", "Active cells", "Occupancy", "Memory")
    table = Element(
        "table.jit-uses.jit-levels",
        Element("tr", (Element("th", title) for title in titles)),
        (_level(depth, level) for depth, level in enumerate(layout.levels)),
    )
    summary = Element("p", wording.against_dense(layout))
    picture = blocks.draw(layout.blocks, layout.shape) if layout.blocks else None
    return Element(
        "div",
        parts.heading(names, dtypes, wording.shape(layout), Element("code", layout.layout)),
        Element("div.jit-beside", Element("div.jit-scroll", table, summary), picture),
    )


def _level(depth: int, level: LevelReport) -> Element:
    branch = parts.muted("\N{NO-BREAK SPACE}" * 3 * (depth - 1), "└ ") if depth else None
    share = level.active / level.cells if level.cells else 0
    filled = Element("span.jit-parallel", style=f"width: {100 * share:.1f}%") if share else None
    meter = Element("span.jit-bar.jit-meter", filled) if level.cells else None
    return Element(
        "tr",
        Element("td", branch, Element("code", level.level)),
        Element("td", f"{level.active:,}"),
        Element("td", wording.occupancy(level), meter),
        Element("td", wording.size(level.nbytes)),
    )


def mesh(report: MeshReport) -> Element:
    """Returns one mesh, which is also all of its own display."""

    def rows(titles: tuple[str, str], counts: dict[str, int]) -> Iterator[Element]:
        if counts:
            yield Element("tr", (Element("th", title) for title in titles))
        for name, count in counts.items():
            yield Element("tr", Element("td", name), Element("td", f"{count:,}"))

    elements = rows(("Elements", "Count"), report.counts)
    table = Element(
        "table.jit-uses.jit-levels", elements, rows(("Relations built", "Pairs"), report.relations)
    )
    is_cut = report.cell_type != "triangles"
    picture = patches.draw(report.picture, is_cut=is_cut) if report.picture else None
    return Element(
        "div",
        parts.heading(f"Mesh of {report.cell_type}", wording.patches(report)),
        Element("div.jit-beside", Element("div.jit-scroll", table), picture),
    )
