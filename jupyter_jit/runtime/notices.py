"""Tells the user what they should know of a run, once."""

import sys

from jupyter_jit.report import Reason


class Announcer:
    """Prints each notice the first time only, after a prefix that says whose it is."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._told: set[Reason] = set()

    def __call__(self, notice: Reason) -> None:
        if notice not in self._told:
            self._told.add(notice)
            print(f"{self._prefix}: {notice.sentences()}", file=sys.stderr)


announce = Announcer("jupyter-jit")
