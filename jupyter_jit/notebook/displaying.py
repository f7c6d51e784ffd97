"""Shows reports among a kernel's outputs, keeps them current, and closes them.

Each is two outputs: a static view, which a saved notebook keeps, and a widget, which hides it for
as long as the kernel lives. Those of a `%%jit` cell come before its own outputs, since a later one
would set off a `clear_output(wait=True)`.
"""

import itertools
import json
import time
from typing import Any

from IPython.core.displaypub import CapturingDisplayPublisher
from IPython.core.interactiveshell import InteractiveShell

from jupyter_jit.notebook.explaining import Fetch
from jupyter_jit.notebook.watching import LiveCell, Update, Watcher
from jupyter_jit.notebook.widget import Looks, ReportWidget
from jupyter_jit.report import Activity, Report
from jupyter_jit.views import pages, status
from jupyter_jit.views.tabs.listings import has_listings

_MOST_EXPLANATIONS = 50
# Of an explanation's HTML and text together, in a saved notebook, which adds to each line of text.
_MOST_BYTES, _BYTES_PER_LINE = 195_000, 10
# While a cell runs, drawing takes time from it. So only status lines follow every change.
_SECONDS_BETWEEN_DRAWINGS = 2.0
_METADATA = {"jupyter_jit": {"view_format": pages.FORMAT_VERSION}}


class Displays:
    """All that is on display from one kernel."""

    def __init__(self, shell: InteractiveShell, watcher: Watcher) -> None:
        self._shell: Any = shell
        self._watcher = watcher
        self._looks = Looks()
        self._lines: dict[LiveCell, _StatusLine] = {}
        self._explanations: list[_Outputs] = []
        self._unsubscribe = watcher.subscribe(self._update)
        shell.events.register("pre_run_cell", self._close_replaced)

    def close(self) -> None:
        self._unsubscribe()
        self._shell.events.unregister("pre_run_cell", self._close_replaced)
        for outputs in (*(line.outputs for line in self._lines.values()), *self._explanations):
            outputs.widget.close()
        self._looks.close()

    @property
    def is_captured(self) -> bool:
        """Whether outputs go to `%%capture`, which should get the cell's own and no others."""
        return isinstance(self._shell.display_pub, CapturingDisplayPublisher)

    def explain(self, report: Report, text: str, fetch: Fetch) -> None:
        """Shows the full view. `text` is for front ends and programs that take no HTML."""
        summary = status.summarise(report, named=True)
        widget = ReportWidget(summary.draw(), fetch, self._looks)
        widget.set_report(report)
        widget.open(at_listings=has_listings(report))
        html = pages.static_html(widget.key, summary, report, is_open=True)
        text = _clipped(text, _MOST_BYTES - len(html))
        self._explanations.append(_Outputs(self._shell, widget, html, text))
        if len(self._explanations) > _MOST_EXPLANATIONS:
            self._explanations.pop(0).widget.close()

    def _update(self, update: Update) -> None:
        for cell in update.removed:
            if line := self._lines.pop(cell, None):
                line.close()
        if update.started and not (update.started.unit.options.quiet or self.is_captured):
            self._lines[update.started] = _StatusLine(self._shell, update.started, self._looks)
        if update.started or update.removed:
            return
        activity = update.activity
        for cell, line in self._lines.items():
            its_own = activity if activity and cell.owns(activity) else None
            line.follow(cell in update.changed, its_own, update.final)

    def _close_replaced(self, info: object) -> None:
        """Closes what was shown by an earlier run of the cell that starts, or by a deleted cell."""
        request = self._shell.get_parent()
        gone = [_origin(request), *request.get("metadata", {}).get("deletedCells", ())]

        def is_replaced(outputs: _Outputs) -> bool:
            return outputs.origin in gone and outputs.request != request.get("msg_id")

        for cell, line in list(self._lines.items()):
            if is_replaced(line.outputs):
                self._watcher.forget(cell)
        for outputs in list(filter(is_replaced, self._explanations)):
            self._explanations.remove(outputs)
            outputs.widget.close()


class _Outputs:
    """A static view and its widget, shown as outputs of the running cell."""

    def __init__(self, shell: Any, widget: ReportWidget, html: str, text: str) -> None:
        self.widget = widget
        request = shell.get_parent()
        self.origin, self.request = _origin(request), request.get("msg_id")
        # Not the shell's at the time of an update, which may be a later cell's `%%capture`.
        self._publisher = shell.display_pub
        self.save(html, text, update=False)
        view = {"application/vnd.jupyter.widget-view+json": widget.root.get_view_spec()}
        self._publisher.publish(view | {"text/plain": ""})

    def save(self, html: str, text: str, *, update: bool = True) -> None:
        data = {"text/html": html, "text/plain": text}
        self._publisher.publish(
            data, _METADATA, transient={"display_id": self.widget.key}, update=update
        )


class _StatusLine:
    """The view under one run of a `%%jit` cell."""

    def __init__(self, shell: InteractiveShell, cell: LiveCell, looks: Looks) -> None:
        self._cell = cell
        self._status = status.STARTING
        self._activity: Activity | None = None
        self._is_behind = True
        self._next_drawing: float | None = None
        widget = ReportWidget(self._status.draw(), cell.unit.report, looks)
        self.outputs = _Outputs(
            shell, widget, pages.static_html(widget.key, self._status, None), ""
        )

    def follow(self, has_changed: bool, activity: Activity | None, is_final: bool) -> None:
        if not (has_changed or activity or self._activity or (is_final and self._is_behind)):
            return
        self._activity, self._is_behind = activity, not is_final
        report = self._cell.report()
        self._status = status.summarise(report)
        widget = self.outputs.widget
        widget.set_status(self._status.draw(activity))
        now = time.monotonic()
        if is_final:
            self._next_drawing = None
            self._draw(report)
        elif self._next_drawing is None:
            self._next_drawing = now + _SECONDS_BETWEEN_DRAWINGS / 4
        elif now >= self._next_drawing:
            self._next_drawing = now + _SECONDS_BETWEEN_DRAWINGS
            self._draw(report)
            widget.draw_ahead()

    def close(self) -> None:
        self.outputs.widget.close()
        self.follow(has_changed=False, activity=None, is_final=True)

    def _draw(self, report: Report) -> None:
        widget = self.outputs.widget
        self.outputs.save(pages.static_html(widget.key, self._status, report), self._status.text())
        widget.set_report(report)


def _origin(request: dict[str, Any]) -> object:
    """Returns what stays the same when a cell runs again: its id, or failing that its text."""
    return request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code")


def _clipped(text: str, limit: int) -> str:
    lines = text.encode(errors="backslashreplace").decode().split("\n")
    sizes = itertools.accumulate(len(json.dumps(line)) + _BYTES_PER_LINE for line in lines)
    kept = [line for line, size in zip(lines, sizes, strict=True) if size <= limit]
    rest = ["", "The rest is left out. %jit_explain --json prints it all."]
    return "\n".join(kept if len(kept) == len(lines) else kept + rest)
