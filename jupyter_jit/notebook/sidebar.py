"""The kernel's side of the JupyterLab sidebar. `labextension/src/protocol.ts` has the messages.

The kernel is silent until a panel asks to watch, and then broadcasts on one comm to all panels.

A panel is most wanted while a cell runs, when the shell hears nothing. A subshell would hear, but
any message to one makes the kernel look idle, and takes over the output of the user's threads. So
panels ask on the control channel, in the metadata of a `comm_info_request`, which does neither.
A kernel without the extension takes that as it takes any other, so asking is harmless.
"""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import comm

from jupyter_jit.notebook.watching import LiveCell, Update, Watcher
from jupyter_jit.report import Activity
from jupyter_jit.views.outline import Json, outline

PROTOCOL_VERSION = 1

# The comm's target, its id, and the key of a request in a message's metadata.
_NAME = "jupyter_jit.sidebar"
_REQUEST = "comm_info_request"

Handler = Callable[[object, object, Json], Any]


class Sidebar:
    """`tables` are the kernel's message handlers, one table for each channel."""

    def __init__(self, tables: list[dict[str, Handler]], watcher: Watcher) -> None:
        self._tables = [(table, table[_REQUEST]) for table in tables]
        self._watcher = watcher
        self._panels: set[str] = set()
        self._unsubscribe: Callable[[], None] | None = None
        self._activity: Activity | None = None
        # Requests and updates come from different threads, and newer states must be sent later.
        self._lock = threading.Lock()
        # Not primary, so it sends no `comm_open`, which other front ends would complain of.
        self._comm = comm.create_comm(target_name=_NAME, comm_id=_NAME, primary=False)

    def attach(self) -> None:
        comm.get_comm_manager().register_comm(self._comm)
        for table, plain in self._tables:
            table[_REQUEST] = partial(self._handle, plain)

    def close(self) -> None:
        for table, plain in self._tables:
            table[_REQUEST] = plain
        with self._lock:
            self._stop()
        self._comm.close()

    def _handle(self, plain: Handler, stream: object, identity: object, message: Json) -> Any:
        if request := message["metadata"].get(_NAME):
            with self._lock:
                self._answer(request, message["header"]["session"])
        return plain(stream, identity, message)

    def _answer(self, request: Json, panel: str) -> None:
        if request["version"] != PROTOCOL_VERSION:
            self._comm.send({"version": PROTOCOL_VERSION})
        elif request["watch"]:
            self._panels.add(panel)
            self._unsubscribe = self._unsubscribe or self._watcher.subscribe(self._tell)
            self._send(self._watcher.cells())
        else:
            self._panels.discard(panel)
            if not self._panels:
                self._stop()

    def _stop(self) -> None:
        if self._unsubscribe:
            self._unsubscribe()
        self._unsubscribe = self._activity = None

    def _tell(self, update: Update) -> None:
        cells = (update.started,) if update.started else update.changed
        with self._lock:
            if self._unsubscribe and (cells or update.removed or update.activity != self._activity):
                self._activity = update.activity
                self._send(cells)

    def _send(self, changed: Iterable[LiveCell]) -> None:
        live = self._watcher.cells()
        self._comm.send(
            {
                "version": PROTOCOL_VERSION,
                "live": [cell.key for cell in live],
                "changed": [
                    {"key": cell.key, "id": cell.cell_id, **outline(cell.report())}
                    for cell in changed
                ],
                "activity": self._activity and _describe(self._activity, live),
            }
        )


def _describe(activity: Activity, cells: list[LiveCell]) -> Json:
    return {
        "cell": next((cell.key for cell in reversed(cells) if cell.owns(activity)), None),
        "line": activity.span.line,
        "name": activity.name,
        "stage": activity.stage,
        "seconds": activity.seconds,
        "done": activity.done,
        "total": activity.total,
    }
