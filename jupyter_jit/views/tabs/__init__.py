"""The tabs of the full view. To add one, write its `draw` and list it here."""

from collections.abc import Callable
from dataclasses import dataclass

from jupyter_jit.report import Report
from jupyter_jit.views.markup import Content
from jupyter_jit.views.tabs import comparison, guards, layouts, listings, loops, source, timing


@dataclass(frozen=True)
class Tab:
    """`draw` gives the content, and `plot` the same with figures, which take longer.

    The tab is there if it `applies` to the report. `share` is its part of a static view's size.
    With `needs_listings` it must be given a report with IR and assembly.
    """

    title: str
    draw: Callable[[Report], Content]
    plot: Callable[[Report], Content] | None = None
    applies: Callable[[Report], object] = lambda report: True
    share: int = 1
    needs_listings: bool = False


TABS = (
    Tab("Compare", comparison.draw, comparison.plot, applies=lambda report: report.comparison),
    Tab("Source", source.draw, share=4),
    Tab("Guards", guards.draw),
    Tab("Loops", loops.draw, loops.plot),
    Tab("Layouts", layouts.draw, applies=layouts.applies, share=2),
    Tab("Timing", timing.draw, timing.plot),
    Tab("IR", listings.draw, share=2, needs_listings=True),
)


def tabs_for(report: Report) -> list[Tab]:
    return [tab for tab in TABS if tab.applies(report)]
