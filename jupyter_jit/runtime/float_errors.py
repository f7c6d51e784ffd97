"""NumPy's floating-point warnings, which native code collects and issues when it ends."""

import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy._core.umath import _extobj_contextvar

from jupyter_jit.report import Reason

CANNOT_WAIT = Reason(
    "errstate",
    "NumPy is set to raise, call or log on floating-point errors, or to report underflow",
    'use `np.errstate` with "warn" or "ignore", and no "error" filter for RuntimeWarning',
)


class Settings(NamedTuple):
    """The events that NumPy warns of, and the filters that its warnings go through."""

    events: frozenset[str]
    filters: tuple[Any, ...]


_last: tuple[Any, list[Any], Settings | None] = (None, [], None)
_SETTINGS = {"divide by zero": "divide", "overflow": "over", "invalid value": "invalid"}
_interned: Callable[..., Settings] = lru_cache(maxsize=64)(Settings)


def reported() -> Settings | None:
    """Returns the settings in force, or None if NumPy does more with an event than can wait.

    Equal answers are the same object. This is on the path of every call.
    """
    global _last  # noqa: PLW0603
    settings, filters, answer = _last
    if _extobj_contextvar.get() is not settings or warnings.filters != filters:
        answer = _look_up()
        _last = (_extobj_contextvar.get(), list(warnings.filters), answer)
    return answer


def _look_up() -> Settings | None:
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
    return _interned(events, tuple(warnings.filters))


def issue(
    message: str, settings: Settings, file: str, line: int, namespace: dict[str, Any]
) -> None:
    """Warns as of when the event happened. A run ends when its Python calls change the settings."""
    if message.partition(" encountered")[0] not in settings.events:
        return
    registry = namespace.setdefault("__warningregistry__", {})
    module = namespace.get("__name__", "<string>")
    now = warnings.filters
    if tuple(now) != settings.filters:
        warnings.filters = list(settings.filters)
    try:
        warnings.warn_explicit(message, RuntimeWarning, file, line, module, registry)
    finally:
        warnings.filters = now
