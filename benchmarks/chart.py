"""The README's chart: each contender's speed as a multiple of NumPy's, kernel by kernel."""

from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

# Shapes differ too, for readers who cannot tell the colours apart.
MARKS = {
    "Numba": {"marker": "s", "color": "#0072b2", "markersize": 6},
    "JAX": {"marker": "^", "color": "#009e73", "markersize": 7},
    "%%jit": {"marker": "o", "color": "#e8590c", "markersize": 8},
}
# Text stays text and identifiers are fixed, so the file is small and changes only with the figures.
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "chart",
    "font.family": "sans-serif",
    "font.size": 10,
}


def draw(seconds, path):
    """`seconds` holds each contender's time for each kernel."""
    names = sorted(seconds, key=lambda name: seconds[name]["%%jit"] / seconds[name]["NumPy"])
    rows = [*range(len(names)), len(names) + 0.5]
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 1.3 + 0.27 * len(rows)), layout="constrained")
        axes = figure.subplots()
        axes.axvline(1, color="#555555", linewidth=1, label="NumPy")
        for label, marks in MARKS.items():
            if label in seconds[names[0]]:
                speeds = [seconds[name]["NumPy"] / seconds[name][label] for name in names]
                speeds.append(geometric_mean(speeds))
                axes.plot(speeds, rows, linestyle="", markeredgecolor="white", label=label, **marks)
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda speed, _: f"{speed:g}×"))
        axes.set_xlabel("Speed as a multiple of NumPy's (further right is faster)")
        axes.set_yticks(rows, [*(name.replace("_", " ") for name in names), "geometric mean"])
        axes.get_yticklabels()[-1].set_fontweight("bold")
        axes.set_ylim(rows[-1] + 0.7, -0.7)
        axes.grid(color="#e6e6e6")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        figure.legend(loc="outside upper center", ncols=4, frameon=False)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
