"""Notices a debugger. Native code has no lines, so it would run past every breakpoint."""

import sys

from jupyter_jit.report import Reason

NOTICE = Reason(
    "debugger",
    "a debugger is attached, so the code runs in Python, where breakpoints work",
    "turn the debugger off for native speed",
)

_monitoring = getattr(sys, "monitoring", None)


def is_attached() -> bool:
    """Other tracers, such as coverage's, do not count."""
    tracer = sys.gettrace()
    monitor = _monitoring and _monitoring.get_tool(_monitoring.DEBUGGER_ID)
    if tracer is None and not monitor:
        return False
    bdb, debugpy = map(sys.modules.get, ("bdb", "debugpy"))
    if monitor == "bdbtracer" or (bdb and isinstance(getattr(tracer, "__self__", None), bdb.Bdb)):
        return True
    # The debugger of JupyterLab and VS Code leaves its hooks in place when it is turned off.
    return bool(debugpy and "pydevd" in sys.modules and debugpy.is_client_connected())
