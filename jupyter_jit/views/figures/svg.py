"""Draws a matplotlib figure as SVG that the stylesheet colours, so that it follows the theme.

Only geometry comes from matplotlib. An artist's `gid` names its classes, and text stays text.
Its own SVG back end would need `rcParams` changed, and those belong to the user.
"""

from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform

from jupyter_jit.views.markup import Content, Element

Point = tuple[float, float]

_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_ANCHORS = {"left": None, "center": "middle", "right": "end"}
# matplotlib measures text whatever the renderer, and this font comes with it.
_FONT = FontProperties("DejaVu Sans:style=normal:variant=normal:weight=normal:stretch=normal")


def new_figure(width: float, height: float) -> Figure:
    """The size is in CSS pixels, which are also the figure's own units."""
    inches = width / 72, height / 72
    return Figure(inches, dpi=72, frameon=False, layout="none")  # type: ignore[arg-type]


def add_text(
    figure: Figure, at: Point, text: str, classes: str, transform: Transform, align: str = "left"
) -> None:
    """The text is centred on `at` vertically."""
    artist = Text(*at, text, fontproperties=_FONT, usetex=False, parse_math=False)
    figure.add_artist(artist).set(gid=classes, transform=transform, horizontalalignment=align)


def add_path(figure: Figure, path: Path | list[Point], classes: str, transform: Transform) -> None:
    patch = PathPatch(path if isinstance(path, Path) else Path(path))
    figure.add_artist(patch).set(gid=classes, transform=transform)


def to_element(figure: Figure, description: str, caption: Content = None) -> Element:
    for artist in figure.findobj():
        artist.set_path_effects([])
    width, height = (round(length) for length in figure.bbox.size)
    renderer = _Renderer(width, height)
    figure.draw(renderer)
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    svg = Element("svg", renderer.elements, role="img", aria_label=description, **size)
    # A sanitiser would leave the labels as loose words, so only the stylesheet shows a figure.
    return Element("div.jit-figure", svg, caption, hidden=True)


class _Renderer(RendererBase):
    def __init__(self, width: int, height: int) -> None:
        super().__init__()
        self.elements: list[Element] = []
        self._size = width, height
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self._classes = ""

    def open_group(self, s: str, gid: str | None = None) -> None:
        self._classes = "".join(f".jit-{name}" for name in (gid or "").split())

    def draw_path(self, gc: Any, path: Path, transform: Transform, rgbFace: Any = None) -> None:  # noqa: N803
        steps = (
            _COMMANDS[code] + " ".join(f"{number:.1f}" for number in numbers)
            if code in _COMMANDS
            else "Z"
            for numbers, code in path.iter_segments(transform + self._flip, simplify=False)
        )
        self.elements.append(Element(f"path{self._classes}", d="".join(steps)))

    def draw_text(self, *arguments: Any, mtext: Any = None, **options: Any) -> None:
        x, y = (mtext.get_transform() + self._flip).transform(mtext.get_position())
        anchor = _ANCHORS[mtext.get_horizontalalignment()]
        place = {"x": f"{x:.1f}", "y": f"{y:.1f}", "text_anchor": anchor}
        self.elements.append(Element(f"text{self._classes}", mtext.get_text(), **place))

    def get_text_width_height_descent(
        self, *arguments: Any, **options: Any
    ) -> tuple[float, float, float]:
        return 0.0, 0.0, 0.0  # the browser lays out the text

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._size
