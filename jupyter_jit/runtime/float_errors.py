"""NumPy's floating-point warnings, which native code collects and issues when it ends."""

import warnings
from typing import Any

import numpy as np
from numpy._core.umath import _extobj_contextvar

from jupyter_jit.report import Reason

CANNOT_WAIT = Reason(
    "errstate",
    "NumPy is set to raise, call or log on floating-point errors, or to report underflow",
    'use `np.errstate` with "warn" or "ignore", and no "error" filter for RuntimeWarning',
)

_last: tuple[Any, list[Any], frozenset[str] | None] = (None, [], None)
_SETTINGS = {"divide by zero": "divide", "overflow": "over", "invalid value": "invalid"}
_interned: dict[frozenset[str], frozenset[str]] = {}


def reported() -> frozenset[str] | None:
    """Returns the events that NumPy warns of, or None if it does more with them than can wait.

    Equal answers are the same object. This is on the path of every call.
    """
    global _last  # noqa: PLW0603
    settings, filters, answer = _last
    if _extobj_contextvar.get() is not settings or warnings.filters != filters:
        answer = _look_up()
        _last = (_extobj_contextvar.get(), list(warnings.filters), answer)
    return answer


def _look_up() -> frozenset[str] | None:
    modes: dict[str, Any] = dict(np.geterr())
    if modes["under"] != "ignore" or not {*modes.values()} <= {"warn", "ignore"}:
        return None
    events = frozenset(event for event, name in _SETTINGS.items() if modes[name] == "warn")
    for action, message, category, module, line in warnings.filters:
        if events and issubclass(RuntimeWarning, category):
            if action == "error":
                return None
            if not (message or module or line):
                break
    return _interned.setdefault(events, events)


def issue(
    message: str, events: frozenset[str], file: str, line: int, namespace: dict[str, Any]
) -> None:
    if message.partition(" encountered")[0] in events:
        registry = namespace.setdefault("__warningregistry__", {})
        module = namespace.get("__name__", "<string>")
        warnings.warn_explicit(message, RuntimeWarning, file, line, module, registry)
