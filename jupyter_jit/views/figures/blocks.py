"""A picture of a field's active blocks, with a slider through its slices if it has a third axis."""

import re
from collections.abc import Iterator
from math import inf, prod

from jupyter_jit.report import BlockMap
from jupyter_jit.views.markup import Content, Element

# In CSS pixels: the picture's longer side, its least side, and the room for labels.
_SIDE, _THINNEST, _LEFT, _BELOW = 256, 24, 8, 20
_LETTER = 6.5
# It needs no kernel and none of our scripts, so it works in a saved notebook too.
_SLIDE = (
    "this.closest('.jit-figure').querySelectorAll('g').forEach("
    "(slice, n) => slice.classList.toggle('jit-shown', n == this.value))"
)


def draw(blocks: BlockMap, shape: tuple[int | None, ...]) -> Element:
    """The last two of the map's axes go down and across."""
    *_, height, width = 1, *blocks.counts
    bits = f"{int(blocks.bits, 16):0{4 * len(blocks.bits)}b}"
    slices = [bits[n : n + height * width] for n in range(0, prod(blocks.counts), height * width)]
    rank, axes = len(shape), zip(blocks.start, blocks.counts, blocks.pixel, shape, strict=False)
    ends = [(start, min(start + n * pixel, size or inf) - 1) for start, n, pixel, size in axes]
    extents = [0, *(last - first + 1 for first, last in ends)][-2:]
    down, across = (max(_THINNEST, round(_SIDE * n / max(extents))) for n in extents)
    left = _LEFT + round(_LETTER * max(len(f"{n}") for n in ends[-2])) if rank > 1 else 0
    fullest = max(range(len(slices)), key=lambda n: slices[n].count("1"))

    def slice_of(number: int) -> Element:
        placed = f"translate({left}) scale({across / width:.4g} {down / height:.4g})"
        path = Element("path.jit-active", d="".join(_runs(slices[number], width)), transform=placed)
        first = blocks.start[0] + number * blocks.pixel[0]
        words = f"axis 0: {first} to {min(first + blocks.pixel[0] - 1, ends[0][1])}"
        title = Element("text", words, x=left, y=down + _BELOW + 10) if rank > 2 else None
        return Element("g.jit-shown" if number == fullest else "g", path, title)

    def label(text: object, x: float, y: float, anchor: str) -> Element:
        return Element("text.jit-muted", str(text), x=x, y=y, text_anchor=anchor)

    last = len(ends) - 1
    labels = [
        label(ends[-1][0], left, down + 10, "start"),
        label(ends[-1][1], left + across, down + 10, "end"),
    ]
    if rank > 1:
        labels += [
            label(n, left - 4, y, "end") for n, y in zip(ends[-2], (6, down - 6), strict=True)
        ]
    size = left + across, down + _BELOW + _BELOW * (rank > 2)
    svg = Element(
        "svg.jit-slices",
        Element("rect.jit-block", x=left, width=across, height=down),
        map(slice_of, range(len(slices))),
        labels,
        role="img",
        aria_label="Active blocks",
        width=size[0],
        height=size[1],
        viewBox=f"0 0 {size[0]} {size[1]}",
    )
    slider: Content = None
    if rank > 2:
        # Lab would take the arrow keys for its own commands.
        limits = {"max": len(slices) - 1, "value": fullest, "data_lm_suppress_shortcuts": True}
        style = f"width: {across}px; margin-left: {left}px"
        slider = Element(
            "input", type="range", aria_label="Slice", oninput=_SLIDE, style=style, **limits
        )
    ways = f"axis {last - 1} down, axis {last} across" if rank > 1 else "along axis 0"
    caption = Element(
        "p.jit-caption", f"Active blocks, {ways}" + ", anywhere on axis 3" * (rank > 3)
    )
    return Element("div.jit-figure", svg, slider, caption, hidden=True)


def _runs(bits: str, width: int) -> Iterator[str]:
    """Yields a line one unit thick for each run of pixels in a row."""
    for y in range(len(bits) // width):
        for run in re.finditer("1+", bits[y * width : (y + 1) * width]):
            yield f"M{run.start()} {y}.5h{len(run[0])}"
