"""Bar charts of times."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform

from jupyter_jit.report import Comparison, Period
from jupyter_jit.views import stages, wording
from jupyter_jit.views.figures import svg
from jupyter_jit.views.highlighting import shortened
from jupyter_jit.views.markup import Element

_COLUMN = 60
_TINY = 1e-9


def over_runs(periods: list[Period]) -> Element:
    """Returns a stacked bar for each period, under its total."""
    slots = max(len(periods), 6)
    figure = svg.new_figure(60 + _COLUMN * slots, 170)
    axes = _axes(figure, left=56, right=4, bottom=22, top=20)
    longest = max(_TINY, *(period.timing.total for period in periods))
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, longest)
    axes.set(xlim=(-0.5, slots - 0.5), ylim=(0, ticks[-1]))
    for tick in ticks:
        svg.add_path(figure, [(-0.5, tick), (slots - 0.5, tick)], "grid", axes.transData)
        label = wording.duration(tick) if tick else "0"
        svg.add_text(figure, (-0.5, tick), label, "muted", _beside(axes, -6, 0), "right")
    for x, period in enumerate(periods):
        top = 0.0
        for stage, seconds in stages.split(period.timing).items():
            if seconds > 0:
                axes.bar(x, seconds, 0.55, top, gid=f"fill {stage}")
                top += seconds
        svg.add_text(figure, (x, top), wording.duration(top), "", _beside(axes, 0, 9), "center")
        label = shortened(" ".join(period.label.split()), 10)
        svg.add_text(figure, (x, 0), label, "muted", _beside(axes, 0, -12), "center")
    totals = ", ".join(f"{p.label} {wording.duration(p.timing.total)}" for p in periods)
    keys = (
        Element("span", Element(f"span.jit-key.jit-{stage}"), stages.STAGES[stage])
        for stage in stages.used([period.timing for period in periods])
    )
    return svg.to_element(figure, f"Time in each run: {totals}", Element("p.jit-legend", keys))


def side_by_side(found: Comparison) -> Element:
    """Returns a bar for plain Python and one for compiled code, to the same scale."""
    bars = [("Python", "python", found.python), ("Compiled", "native", found.compiled)]
    figure = svg.new_figure(440, 64)
    axes = _axes(figure, left=66, right=60, bottom=2, top=2)
    longest = max(found.python, found.compiled, _TINY)
    axes.set(xlim=(0, longest), ylim=(1.5, -0.5))
    for y, (name, stage, seconds) in enumerate(bars):
        length = max(seconds, longest / 200)  # at least a sliver
        axes.barh(y, length, 0.62, gid=f"fill {stage}")
        svg.add_text(figure, (0, y), name, "", _beside(axes, -8, 0), "right")
        svg.add_text(figure, (length, y), wording.duration(seconds), "", _beside(axes, 6, 0))
    times = ", ".join(f"{name} {wording.duration(seconds)}" for name, _, seconds in bars)
    return svg.to_element(figure, f"Time for one call: {times}")


def _axes(figure: Figure, left: int, right: int, bottom: int, top: int) -> Axes:
    """Returns axes with these margins, and without the ticks that the user's settings style."""
    width, height = figure.bbox.size
    inside = (width - left - right) / width, (height - bottom - top) / height
    axes = figure.add_axes((left / width, bottom / height, *inside), zorder=2)
    axes.set_axis_off()
    return axes


def _beside(axes: Axes, right: int, up: int) -> Transform:
    """Returns the data's coordinates, shifted by so many pixels."""
    return axes.transData + ScaledTranslation(right / 72, up / 72, axes.figure.dpi_scale_trans)
