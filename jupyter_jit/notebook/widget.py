"""The live view of a report: a status line that opens to tabs, each drawn when it is looked at."""

import threading
from typing import Any

import ipywidgets

from jupyter_jit.notebook.explaining import Fetch
from jupyter_jit.report import Report
from jupyter_jit.views import pages, parts
from jupyter_jit.views.markup import Element
from jupyter_jit.views.tabs import Tab, tabs_for

# The button's name for a screen reader, by whether the view is open.
_ACTIONS = {False: "Show the JIT report", True: "Hide the JIT report"}


class Looks:
    """A layout and styles for all widgets to share, since each is a comm of its own."""

    def __init__(self) -> None:
        self._shared: dict[type, Any] = {}

    def of(self, kind: Any) -> dict[str, Any]:
        """Returns the layout and the style, if it takes one, for a kind of widget."""
        names = ["layout", "style"] if hasattr(kind, "style") else ["layout"]
        return {name: self._instance(getattr(kind, name).klass) for name in names}

    def close(self) -> None:
        for widget in self._shared.values():
            widget.close()

    def _instance(self, kind: type) -> Any:
        if kind not in self._shared or self._shared[kind].comm is None:  # `Widget.close_all`
            self._shared[kind] = kind()
        return self._shared[kind]


class ReportWidget:
    """`fetch` gives the report with its listings. Any thread may call the methods."""

    def __init__(self, status: Element, fetch: Fetch, looks: Looks) -> None:
        self._fetch = fetch
        self._looks = looks
        self._lock = threading.RLock()
        self._report: Report | None = None
        self._tabs: list[Tab] = []
        self._pages: dict[Tab, Any] = {}
        self._drawn: dict[Tab, object] = {}
        self._tab_bar: Any = None
        self._widgets: list[Any] = []
        self._toggle = self._new(ipywidgets.ToggleButton, "jit-toggle", description=_ACTIONS[False])
        self._toggle.observe(self._toggled, "value")
        self._status = self._html("jit-summary", status.html)
        self.key: str = self._status.model_id
        hider = self._html("jit-hider", pages.hider_html(self.key))
        classes = " ".join([*pages.ROOT_CLASSES, "jit-live"])
        self.root = self._new(ipywidgets.Box, classes, children=[self._toggle, self._status, hider])

    def set_status(self, status: Element) -> None:
        self._status.value = status.html

    def set_report(self, report: Report) -> None:
        with self._lock:
            self._report = report
            self._draw_visible()

    def open(self, *, at_listings: bool) -> None:
        with self._lock:
            self._arrange()
            if at_listings:
                self._tab_bar.selected_index = [t.needs_listings for t in self._tabs].index(True)
            self._toggle.value = True

    def draw_ahead(self) -> None:
        """Fills the tabs, without figures. A busy kernel does not hear that one has been opened."""
        with self._lock:
            if self._report is None or self.root.comm is None:
                return
            self._arrange()
            for tab in self._tabs:
                if not tab.needs_listings and self._drawn.get(tab) is not self._report:
                    self._pages[tab].value = pages.tab_html(tab, self._report, figures=False)

    def close(self) -> None:
        with self._lock:
            for widget in reversed(self._widgets):
                widget.close()
                widget.unobserve_all()

    def _toggled(self, change: object) -> None:
        self._toggle.description = _ACTIONS[self._toggle.value]
        self._draw_visible()

    def _draw_visible(self, change: object = None) -> None:
        with self._lock:
            report = self._report
            if report is None or self.root.comm is None or not self._toggle.value:
                return
            self._arrange()
            tab = self._tabs[self._tab_bar.selected_index or 0]
            # Listings are slow to make, and change only when something is compiled.
            compiled = [variant.timing.compiling for variant in parts.variants(report)]
            state = compiled if tab.needs_listings else report
            if self._drawn.get(tab) != state:
                if tab.needs_listings:
                    on_gpu = any(variant.transfers for variant in parts.variants(report))
                    report = self._fetch(ir=True, asm=True, cuda=on_gpu)
                self._pages[tab].value = pages.tab_html(tab, report, figures=True)
                self._drawn[tab] = state

    def _arrange(self) -> None:
        """Makes the tabs that the report calls for, and keeps to the one that was selected."""
        assert self._report is not None
        tabs, before = tabs_for(self._report), self._tabs
        if tabs == before:
            return
        self._tabs = tabs
        self._pages |= {tab: self._html("jit-tab") for tab in tabs if tab not in self._pages}
        state = {"children": [self._pages[t] for t in tabs], "titles": [t.title for t in tabs]}
        if self._tab_bar is None:
            self._tab_bar = self._new(ipywidgets.Tab, "jit-tabs", **state)
            self._tab_bar.observe(self._draw_visible, "selected_index")
            self.root.children += (self._tab_bar,)
            return
        selected = before[self._tab_bar.selected_index or 0]
        with self._tab_bar.hold_sync():
            self._tab_bar.children, self._tab_bar.titles = state.values()
            self._tab_bar.selected_index = tabs.index(selected) if selected in tabs else 0

    def _html(self, classes: str, value: str = "") -> Any:
        return self._new(ipywidgets.HTML, classes, value=value)

    def _new(self, kind: Any, classes: str, **state: object) -> Any:
        self._widgets.append(kind(_dom_classes=classes.split(), **self._looks.of(kind), **state))
        return self._widgets[-1]
