"""Lets another thread see what is going on."""

from jupyter_jit.report import Activity


def activity() -> Activity | None:
    """Returns what is being compiled, or else what is running natively."""
    return None
