"""Reads the options on a `%%jit` line."""

import argparse
import shlex
from collections.abc import Callable
from typing import NoReturn

from IPython.core.error import UsageError

from jupyter_jit.runtime import Options

TARGETS = ("auto", "cpu", "gpu")

_USAGE = "%%jit [--target auto|cpu|gpu] [--threads N] [--fast] [--eager] [--strict] [--quiet]"


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("--target", choices=TARGETS)
        self.add_argument("--threads", type=int)
        for flag in ("--fast", "--eager", "--strict", "--quiet"):
            self.add_argument(flag, action="store_true", default=None)

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


_parser = _Parser()


def parse_options(line: str, defaults: object, expand: Callable[[str], str]) -> Options:
    """`defaults` has an attribute for each option, and `expand` fills in `$name` and `{name}`."""
    line = line.partition("#")[0]
    if "$" in line or "{" in line:  # expanding copies the user's whole namespace
        line = expand(line)
    try:
        # A line from a web page may have spaces that `shlex` does not know.
        given = vars(_parser.parse_args(shlex.split(" ".join(line.split()))))
        for name, value in given.items():
            if value is None:
                given[name] = getattr(defaults, name)
        return Options(**given)
    except ValueError as error:
        raise UsageError(f"%%jit{line.rstrip()}: {error}\nUsage: {_USAGE}") from None
