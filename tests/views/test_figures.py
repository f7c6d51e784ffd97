import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib as mpl
import pytest
from matplotlib import patheffects, style

from jupyter_jit.report import FlowEdge, Period, Timing
from jupyter_jit.views.figures import flow, times
from tests.views.reports import Parsed, sample

UNUSUAL = {
    "text.usetex": True,
    "font.family": "No Such Font",
    "font.size": 40,
    "figure.dpi": 300,
    "figure.autolayout": True,
    "figure.constrained_layout.use": True,
    "axes.grid": True,
    "axes.xmargin": 0.4,
    "axes.autolimit_mode": "round_numbers",
    "path.sketch": (1, 100, 2),
    "path.effects": [patheffects.withStroke(linewidth=4)],
    "svg.fonttype": "path",
}


def draw_all(extra=""):
    flow._picture.cache_clear()
    report = sample(extra, gpu=True, compared=True)
    [region] = report.regions
    figures = (
        flow.draw(report, region),
        times.over_runs(region.history),
        times.side_by_side(report.comparison),
    )
    return [figure.html for figure in figures]


def test_the_graph_marks_headers_back_edges_and_exits():
    html = draw_all()[0]
    for classes in ("jit-block jit-header", "jit-edge jit-back", "jit-edge jit-exit"):
        assert html.count(classes) == 2
    text = Parsed(html).text
    assert "for j in range(9): 4 total += dt * a[i - 1, j] 5-6" in text
    assert text.endswith("loop headerback edgeexit")


def test_edges_share_a_lane_only_if_they_do_not_meet():
    edges = [
        FlowEdge(a, b, "back") for b, a in itertools.combinations_with_replacement(range(5), 2)
    ]
    lanes = flow._lanes(edges)
    for one, other in itertools.combinations(edges, 2):
        if lanes[one] == lanes[other] and one.target != other.target:
            assert one.source < other.target or other.source < one.target


def test_bars_are_to_scale():
    bars = re.findall(r"d='M([\d.]+) [\d.]+L([\d.]+)", draw_all()[2])
    python, compiled = (float(right) - float(left) for left, right in bars)
    assert python / compiled == pytest.approx(40, rel=0.02)


def test_times_of_zero_can_be_drawn():
    assert "In[1]" in times.over_runs([Period(1, "In[1]", 0, Timing())]).html
    found = replace(sample(compared=True).comparison, python=0.0, compiled=0.0)
    assert "0 µs" in Parsed(times.side_by_side(found).html).text


def test_dollar_signs_are_text():
    graph, runs, _ = draw_all(r"$\x$")
    assert r"$\x$ for" in Parsed(graph).text
    assert r"In[3]$\x$" in Parsed(runs).text


def test_colours_are_left_to_the_stylesheet():
    for html in draw_all():
        assert not Parsed(html).names & {"fill", "stroke", "style"}


@pytest.mark.parametrize(
    "settings", [UNUSUAL, "classic", "ggplot"], ids=["unusual", "classic", "gg"]
)
def test_the_users_settings_neither_matter_nor_change(settings, caplog):
    expected = draw_all()
    with style.context(settings):
        before = dict(dict.items(mpl.rcParams))
        assert draw_all() == expected
        assert dict(dict.items(mpl.rcParams)) == before
    assert not caplog.records


def test_threads_can_draw_at_once():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(draw_all, [""] * 3)) == [draw_all()] * 3
