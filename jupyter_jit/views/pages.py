"""Puts the parts together as HTML: a tab for a widget, and the static view for a saved notebook.

A static view needs none of our code. It carries its stylesheet, and reads well without that too.
"""

import functools
import re
from collections.abc import Iterator
from importlib import resources

from jupyter_jit.report import LayoutReport, MeshReport, Report
from jupyter_jit.views import parts
from jupyter_jit.views.markup import Element, clipped
from jupyter_jit.views.status import Status
from jupyter_jit.views.tabs import Tab, layouts, listings, tabs_for

FORMAT_VERSION = 1
"""Saved views of several releases share a page, so raise this if a class changes its meaning."""

# The last two keep MathJax 2 and 3 from typesetting what stands between dollar signs.
ROOT_CLASSES = ("jit-view", f"jit-v{FORMAT_VERSION}", "tex2jax_ignore", "mathjax_ignore")

_STATIC_BYTES = 110_000
_TAB_BYTES = 2_000_000


def tab_html(tab: Tab, report: Report, *, figures: bool) -> str:
    return _page(tab, report, figures, _TAB_BYTES).html


def static_html(key: str, status: Status, report: Report | None, *, is_open: bool = False) -> str:
    """Returns the status line, which opens to show the report's tabs one under another."""
    body = _sections(report) if report else parts.empty("The cell had not finished.")
    view = Element("details", Element("summary", status.draw()), body, open=is_open)
    root = Element(".".join(["div", *ROOT_CLASSES, "jit-static", f"jit-{key}"]), view)
    return f"<style>{_stylesheet()}</style>{root.html}"


def layout_html(layout: LayoutReport | MeshReport) -> str:
    """Returns a sparse field's own display, or a mesh's."""
    drawn = layouts.mesh(layout) if isinstance(layout, MeshReport) else layouts.tree(layout)
    page = Element("div.jit-page", drawn)
    return f"<style>{_stylesheet()}</style>{Element('.'.join(['div', *ROOT_CLASSES]), page).html}"


def hider_html(key: str) -> str:
    """Returns what a widget carries to hide its static view, where the stylesheet cannot."""
    return Element("style", f".jit-{key} {{ display: none }}").html


def _sections(report: Report) -> Iterator[Element]:
    has_listings = listings.has_listings(report)
    tabs = [tab for tab in tabs_for(report) if has_listings or not tab.needs_listings]
    share = _STATIC_BYTES // sum(tab.share for tab in tabs)
    for tab in tabs:
        title = Element("summary", Element("strong", tab.title))
        # Someone who waited for a comparison can wait for matplotlib too.
        page = _page(tab, report, report.comparison is not None, share * tab.share)
        yield Element("details.jit-section", title, page, open=True)


def _page(tab: Tab, report: Report, figures: bool, limit: int) -> Element:
    draw = tab.plot if figures and tab.plot else tab.draw
    notice = parts.empty(parts.prose("The rest is left out. `%jit_explain --json` prints it all."))
    return Element("div.jit-page", clipped(draw(report), limit, notice))


@functools.cache
def _stylesheet() -> str:
    text = resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    return re.sub(r" ?([{};,]) ?", r"\1", " ".join(re.sub(r"(?s)/\*.*?\*/", "", text).split()))
