"""A control-flow graph that reads like the source: blocks down the page, indented by their loops.

Back edges go up the left side, and edges that skip blocks go down the right.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from jupyter_jit.report import FlowBlock, FlowEdge, FlowGraph, RegionReport, Report, Span
from jupyter_jit.views import wording
from jupyter_jit.views.figures import svg
from jupyter_jit.views.figures.svg import Point
from jupyter_jit.views.highlighting import shortened
from jupyter_jit.views.markup import Element

_MOST_BLOCKS = 80
# In pixels.
_WIDTH, _HEIGHT, _STEP, _INDENT, _LANE, _LETTER, _MARGIN = 290, 22, 36, 12, 9, 6.65, 4
_DEEPEST = 8
_LEGEND = {"back": "back edge", "exit": "exit", "exception": "exception"}


def draw(report: Report, region: RegionReport) -> Element | None:
    graph = region.graph
    if graph is None or len(graph.blocks) > _MOST_BLOCKS:
        return None
    firsts = (Span(region.span.file, min(block.lines, default=0)) for block in graph.blocks)
    texts = tuple(" ".join(report.text_at(span).split()) for span in firsts)
    return _picture(graph, texts, wording.title(region))


@dataclass(frozen=True)
class _Box:
    left: float
    right: float
    top: float

    @property
    def middle(self) -> float:
        return self.top + _HEIGHT / 2

    @property
    def bottom(self) -> float:
        return self.top + _HEIGHT


@functools.lru_cache(maxsize=32)
def _picture(graph: FlowGraph, texts: tuple[str, ...], title: str) -> Element:
    backward = _lanes([edge for edge in graph.edges if edge.target <= edge.source])
    skipping = _lanes([edge for edge in graph.edges if edge.target > edge.source + 1])
    left, right = (
        _MARGIN + _LANE * (max(n.values(), default=-2) + 2) for n in (backward, skipping)
    )
    boxes = [
        _Box(left + _INDENT * min(block.depth, _DEEPEST), left + _WIDTH, _MARGIN + _STEP * number)
        for number, block in enumerate(graph.blocks)
    ]
    height = boxes[-1].bottom + _MARGIN
    figure = svg.new_figure(left + _WIDTH + right, height)
    down = Affine2D().scale(1, -1).translate(0, height)
    for block, box, text in zip(graph.blocks, boxes, texts, strict=True):
        _add_block(figure, block, box, text, down)
    x: float
    for edge in graph.edges:
        source, target = boxes[edge.source], boxes[edge.target]
        # An edge leaves below a block's middle and arrives above it, so the two never overlap.
        start, end = source.middle + 5, target.middle - 4
        if edge in backward:
            x = left - _LANE * (backward[edge] + 1)
            route = [(source.left, start), (x, start), (x, end), (target.left, end)]
        elif edge in skipping:
            x = source.right + _LANE * (skipping[edge] + 1.5)
            route = [(source.right, start), (x, start), (x, end), (target.right, end)]
        else:
            x = left + _WIDTH / 2 + (30 if edge.kind == "exception" else 0)
            route = [(x, source.bottom), (x, target.top)]
        svg.add_path(figure, _rounded(route), f"edge {edge.kind}", down)
        svg.add_path(figure, _arrowhead(*route[-2:]), f"arrow {edge.kind}", down)
    loops = wording.count(sum(block.kind == "header" for block in graph.blocks), "loop")
    description = f"Control flow of {title}: {wording.count(len(boxes), 'block')} and {loops}"
    return svg.to_element(figure, description, Element("p.jit-legend", _legend(graph)))


def _add_block(figure: Figure, block: FlowBlock, box: _Box, text: str, down: Transform) -> None:
    width = box.right - box.left
    shape = BoxStyle.Round(pad=0, rounding_size=3 if block.kind == "plain" else _HEIGHT / 2)
    svg.add_path(figure, shape(box.left, box.top, width, _HEIGHT, 1), f"block {block.kind}", down)
    if not block.lines:
        svg.add_text(figure, (box.left + width / 2, box.middle), "end", "muted", down, "center")
        return
    first, last = min(block.lines), max(block.lines)
    numbers = f"{first}-{last}" if last > first else str(first)
    room = int((width - 24) / _LETTER) - len(numbers)
    svg.add_text(figure, (box.left + 9, box.middle), shortened(text, room), "code", down)
    svg.add_text(figure, (box.right - 9, box.middle), numbers, "muted", down, "right")


def _lanes(edges: list[FlowEdge]) -> dict[FlowEdge, int]:
    """Gives short edges the inner lanes. Edges of one kind that end at one block share a lane."""
    bundles: dict[tuple[int, str], list[FlowEdge]] = {}
    for edge in edges:
        bundles.setdefault((edge.target, edge.kind), []).append(edge)

    def rows(bundle: list[FlowEdge]) -> set[int]:
        ends = [end for edge in bundle for end in (2 * edge.source + 1, 2 * edge.target)]
        return set(range(min(ends), max(ends) + 1))

    taken: list[set[int]] = [set() for _ in bundles]
    lanes: dict[FlowEdge, int] = {}
    for bundle in sorted(bundles.values(), key=lambda bundle: len(rows(bundle))):
        lane = next(number for number, used in enumerate(taken) if not used & rows(bundle))
        taken[lane] |= rows(bundle)
        lanes |= dict.fromkeys(bundle, lane)
    return lanes


def _rounded(route: list[Point]) -> Path:
    points, codes = [route[0]], [Path.MOVETO]
    for before, corner, after in zip(route, route[1:], route[2:], strict=False):
        points += [_towards(corner, before, 4), corner, _towards(corner, after, 4)]
        codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
    return Path([*points, _towards(route[-1], route[-2], 4)], [*codes, Path.LINETO])


def _arrowhead(start: Point, tip: Point) -> list[Point]:
    x, y = _towards(tip, start, 6)
    across, along = (tip[1] - y) / 2, (tip[0] - x) / 2
    return [tip, (x + across, y + along), (x - across, y - along)]


def _towards(start: Point, end: Point, distance: float) -> Point:
    part = distance / (abs(end[0] - start[0]) + abs(end[1] - start[1]))
    return start[0] + part * (end[0] - start[0]), start[1] + part * (end[1] - start[1])


def _legend(graph: FlowGraph) -> Iterator[Element]:
    if any(block.kind == "header" for block in graph.blocks):
        yield Element("span", Element("span.jit-key.jit-header"), "loop header")
    for kind, name in _LEGEND.items():
        if any(edge.kind == kind for edge in graph.edges):
            yield Element("span", Element(f"span.jit-stroke.jit-{kind}"), name)
    if graph.condensed:
        yield Element("span", "branches merged")
