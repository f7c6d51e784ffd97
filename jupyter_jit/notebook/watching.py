"""Keeps the list of a shell's `%%jit` cells, and tells subscribers when their reports change.

Compiled code announces nothing, since that would slow it down. One thread looks instead, and only
while a cell is running and someone has subscribed.
"""

import itertools
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from jupyter_jit import runtime
from jupyter_jit.report import Activity, Report
from jupyter_jit.runtime import Unit

_MOST_CELLS = 200
_SECONDS_BETWEEN_LOOKS = 0.25

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class LiveCell:
    """The latest run of a `%%jit` cell.

    `key` is unique to this run. `cell_id` is the front end's, if it sent one, and `execution` the
    number in the cell's prompt. Without an id, a cell replaces one with the same `source`.
    """

    key: int
    cell_id: str | None
    execution: int
    source: str
    unit: Unit
    _seen: object = field(default=None, repr=False)

    def report(self, *, ir: bool = False, asm: bool = False) -> Report:
        """Any thread may call this at any time. With `ir` or `asm` it can take a second."""
        return self.unit.report(ir, asm)

    def owns(self, activity: Activity) -> bool:
        """Whether the code that is busy was written in this cell."""
        return activity.span.file == self.unit.file

    def _has_changed(self) -> bool:
        before, self._seen = self._seen, self.unit.fingerprint()
        return self._seen != before


@dataclass(frozen=True)
class Update:
    """What has happened since the last update.

    A cell is `started` just before its first statement runs, in the thread that runs it, and the
    cells that it replaces are `removed` in the same update. A cell is also removed when it has run
    again without `%%jit`, and all are on unloading.
    A `final` update comes from that thread too, when any cell ends. The others come from the
    watcher's own. `activity` is what is going on now, if anything.
    """

    started: LiveCell | None = None
    changed: tuple[LiveCell, ...] = ()
    removed: tuple[LiveCell, ...] = ()
    activity: Activity | None = None
    final: bool = False


Subscriber = Callable[[Update], None]


class Watcher:
    """Subscribers are called one at a time, and never with an older state after a newer one."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._cells: list[LiveCell] = []
        self._subscribers: list[Subscriber] = []
        self._keys = itertools.count(1)
        # The executions under way: a cell may run others.
        self._running: list[ExecutionInfo] = []
        # The cells from before the outermost of them. One execution may start several.
        self._earlier: list[LiveCell] = []
        # Read between executions, since IPython's versions differ in when they raise it.
        self._execution: int = shell.execution_count
        self._activity: Activity | None = None
        self._telling = threading.RLock()
        self._wanted = threading.Event()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def cells(self) -> list[LiveCell]:
        """Returns the live cells, oldest first."""
        return self._cells.copy()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Returns the function that ends the subscription."""

        def unsubscribe() -> None:
            self._subscribers = [each for each in self._subscribers if each is not subscriber]
            self._adjust()

        self._subscribers = [*self._subscribers, subscriber]
        self._adjust()
        return unsubscribe

    def forget(self, cell: LiveCell) -> None:
        """Drops a cell, as when it has been deleted from the notebook."""
        with self._telling:
            if cell in self._cells:
                self._cells.remove(cell)
                self._tell(Update(removed=(cell,), activity=self._activity))

    def add(self, unit: Unit) -> None:
        """Notes a cell that is about to run."""
        cell_id = next((info.cell_id for info in self._running if info.cell_id), None)
        source = (self._running[-1].raw_cell or "") if self._running else ""
        cell = LiveCell(next(self._keys), cell_id, self._execution, source, unit)
        with self._telling:
            replaced = [old for old in self._cells if old in self._earlier and _is_rerun(cell, old)]
            self._cells = [*(old for old in self._cells if old not in replaced), cell]
            removed = (*replaced, *self._cells[:-_MOST_CELLS])
            del self._cells[:-_MOST_CELLS]
            self._tell(Update(started=cell, removed=removed))
        self._adjust()

    def look(self, *, final: bool = False) -> None:
        """Tells the subscribers what has changed, if anything has."""
        with self._telling:
            if not self._subscribers:
                return
            changed = tuple(cell for cell in self._cells if cell._has_changed())
            before = self._activity
            self._activity = runtime.activity() if self._running and not final else None
            if final or changed or self._activity != before:
                self._tell(Update(changed=changed, activity=self._activity, final=final))

    def attach(self) -> None:
        for event, callback in self._events().items():
            self._shell.events.register(event, callback)
        runtime.labellers.append(self._label)

    def close(self) -> None:
        for event, callback in self._events().items():
            self._shell.events.unregister(event, callback)
        runtime.labellers.remove(self._label)
        with self._telling:
            removed, self._cells = tuple(self._cells), []
            self._tell(Update(removed=removed, final=True))
            self._subscribers = []
        self._closed.set()
        self._wanted.set()
        if self._thread:
            self._thread.join()

    def _events(self) -> dict[str, Callable[..., Any]]:
        return {"pre_run_cell": self._begin, "post_run_cell": self._end}

    def _label(self, file: str) -> str | None:
        label = self._shell.compile.format_code_name(file)
        return label[1] if label else None

    def _begin(self, info: ExecutionInfo) -> None:
        if not self._running:
            runtime.begin_period(f"In[{self._execution}]")
            self._earlier = self.cells()
        self._running.append(info)
        self._adjust()

    def _end(self, result: ExecutionResult | None) -> None:
        # A blank cell, and the one that loads the extension, end without having begun.
        ended = result.info if result else next(reversed(self._running), None)
        if ended in self._running:
            del self._running[self._running.index(ended) :]
        self._adjust()
        if not self._running:
            runtime.end_period()
            self._execution = self._shell.execution_count
            earlier, self._earlier = self._earlier, []
            for cell in earlier:
                if ended and cell.cell_id and cell.cell_id == ended.cell_id:
                    self.forget(cell)
            self.look(final=True)

    def _adjust(self) -> None:
        """Lets the thread sleep unless there is something to see, and someone to tell."""
        if self._closed.is_set():
            return
        if not (self._running and self._subscribers and self._cells):
            self._wanted.clear()
            return
        self._wanted.set()
        if self._thread is None:
            self._thread = threading.Thread(target=self._watch, name="jupyter-jit watcher")
            self._thread.daemon = True
            self._thread.start()

    def _watch(self) -> None:
        while self._wanted.wait() and not self._closed.wait(_SECONDS_BETWEEN_LOOKS):
            if self._wanted.is_set():
                self.look()

    def _tell(self, update: Update) -> None:
        for subscriber in self._subscribers:
            try:
                subscriber(update)
            except Exception:
                # A view that fails must not fail the user's cell, nor silence the other views.
                _log.exception("jupyter-jit could not update a view")


def _is_rerun(new: LiveCell, old: LiveCell) -> bool:
    return new.cell_id == old.cell_id and bool(new.cell_id or new.source == old.source)
