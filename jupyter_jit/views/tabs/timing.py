"""Where the time went: by region, and from one execution of a cell to the next."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

from jupyter_jit.report import Period, Report, Timing
from jupyter_jit.views import parts, stages, wording
from jupyter_jit.views.markup import Content, Element

_MOST_PERIODS = 12

_Row = tuple[str, int, Timing]


def draw(report: Report) -> Iterator[Content]:
    return _timing(
        report, lambda periods: _table("Cell", [(p.label, p.runs, p.timing) for p in periods])
    )


def plot(report: Report) -> Iterator[Content]:
    from jupyter_jit.views.figures import times

    return _timing(report, times.over_runs)


def _timing(report: Report, over_runs: Callable[[list[Period]], Content]) -> Iterator[Content]:
    regions = parts.timed(report)
    if not regions:
        yield parts.empty("Nothing has been compiled, so nothing has been timed.")
        return
    rows = [(wording.title(r), sum(v.runs for v in r.variants), r.timing) for r in regions]
    yield parts.heading("By region", "costliest first")
    yield _table("Region", rows)
    yield Element(
        "p.jit-caption",
        parts.prose(
            "Python's time is a lower bound, and native time includes calls into Python. "
            "`%jit_explain f(x) --compare` measures the speed-up."
        ),
    )
    if periods := _periods(report):
        yield parts.heading("Over runs", "each cell that ran this code")
        yield over_runs(periods)


def _periods(report: Report) -> list[Period]:
    merged: dict[int, Period] = {}
    for period in (period for region in parts.timed(report) for period in region.history):
        if other := merged.get(period.number):
            period = replace(
                period, runs=period.runs + other.runs, timing=period.timing + other.timing
            )
        merged[period.number] = period
    return [merged[number] for number in sorted(merged)[-_MOST_PERIODS:]]


def _table(subject: str, rows: list[_Row]) -> Element:
    used = stages.used([timing for _, _, timing in rows])
    longest = max(timing.total for _, _, timing in rows)
    keys = (Element("th", Element(f"span.jit-key.jit-{s}"), stages.STAGES[s]) for s in used)
    head = Element("tr", Element("th", subject), Element("th", "Runs"), keys)
    body = (_row(row, used, longest) for row in rows)
    table = Element("table.jit-times", Element("thead", head), Element("tbody", body))
    return Element("div.jit-scroll", table)


@functools.lru_cache(maxsize=256)
def _row(row: _Row, used: tuple[str, ...], longest: float) -> Element:
    name, runs, timing = row
    seconds = stages.split(timing)
    bar = (
        Element(f"span.jit-{stage}", style=f"width:{seconds[stage] / longest:.1%}")
        for stage in used
        if seconds[stage]
    )
    return Element(
        "tr",
        Element("td", name, Element("span.jit-bar", bar)),
        Element("td", f"{runs:,}"),
        (Element("td", wording.duration(seconds[s]) if seconds[s] else "-") for s in used),
    )
