"""A picture of a mesh's patches. Those of one wave have one colour, and never touch."""

import re

from jupyter_jit.report import PatchMap
from jupyter_jit.views.markup import Element

_SCALE = 3
# In degrees. Any few steps of it are far apart on the wheel.
_GOLDEN_ANGLE = 137.5


def draw(picture: PatchMap, *, is_cut: bool) -> Element:
    runs: dict[str, list[str]] = {}
    for y, row in enumerate(picture.rows):
        for run in re.finditer(r"([a-z])\1*", row):
            runs.setdefault(run[1], []).append(f"M{run.start()} {y}h{len(run[0])}")
    width, height = len(picture.rows[0]), len(picture.rows)
    svg = Element(
        "svg",
        (
            Element("path.jit-active", d="".join(runs[x]), style=f"stroke: {_colour(x)}")
            for x in sorted(runs)
        ),
        role="img",
        aria_label="Patches",
        width=_SCALE * width,
        height=_SCALE * height,
        viewBox=f"0 -0.5 {width} {height}",
    )
    view = "in a cut across" if is_cut else "seen along"
    caption = Element("p.jit-caption", f"Patches, {view} {'xyz'[picture.axis]}, coloured by wave")
    return Element("div.jit-figure", svg, caption, hidden=True)


def _colour(letter: str) -> str:
    wave = ord(letter) - ord("a")
    return f"hsl({(210 + wave * _GOLDEN_ANGLE) % 360:.0f} 55% {48 + 10 * (wave % 3)}%)"
