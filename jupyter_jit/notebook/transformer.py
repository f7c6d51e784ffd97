"""Rewrites a `%%jit` cell as an ordinary cell, with the magic's line kept as a marker comment.

IPython also transforms text that it will never run, so nothing here keeps any state.
"""

import re
from itertools import takewhile

from IPython.core.inputtransformer2 import cell_magic
from IPython.core.interactiveshell import InteractiveShell

# Not "# ", which is how a user turns the magic off.
_MARK = "#> "
_MARKED = re.compile(rf"(?:[ \t]*(?:#.*)?\n)*?{_MARK}%%jit\b(.*)")

_JIT = re.compile(r"%%jit(?![^\s#])")
# Cell magics that give their body back to IPython's compiler, so that `%%jit` can work inside them.
_WRAPPER = re.compile(r"%%(?:time|timeit|capture)(?!\S)")


def marked_options(source: str) -> str | None:
    """Returns what followed `%%jit` in a transformed cell, or None if it had no such line."""
    match = _MARKED.match(source)
    return match[1] if match else None


class Transformer:
    """The input transformations of one shell."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell

    def mark(self, lines: list[str]) -> list[str]:
        """Comments out the magics at the top of a `%%jit` cell. No line changes its number.

        Wrappers such as `%%time` are repeated above the comments, in whichever order they came.
        IPython takes those lines off again when it hands each wrapper its body.
        """
        title = list(takewhile(_is_comment, lines))
        header = list(takewhile(_is_header, lines[len(title) :]))
        if not any(_JIT.match(line) for line in header):
            return lines
        wrappers = [line for line in header if _WRAPPER.match(line)]
        comments = [f"{_MARK}{line.rstrip()}\n" for line in header]

        # The first clean-up saw the magic's line, which hid the body's indentation and prompts.
        body = lines[len(title) + len(header) :]
        for clean_up in self._shell.input_transformers_cleanup:
            body = clean_up(body)
        return [*wrappers, *title, *comments, *cell_magic(body)]

    def prefilter(self, lines: list[str]) -> list[str]:
        """Treats a one-line body as IPython treats a one-line cell, where `pwd` means `%pwd`."""
        *comments, last = lines or [""]
        only_comments = all(line.startswith(_MARK) for line in comments)
        if not only_comments or marked_options("".join(comments)) is None:
            return lines
        manager = self._shell.prefilter_manager
        assert manager is not None
        with self._shell.builtin_trap:
            return [*comments, manager.prefilter_lines(last) + "\n"]


def _is_comment(line: str) -> bool:
    return line.isspace() or line.lstrip().startswith("#")


def _is_header(line: str) -> bool:
    return bool(line.isspace() or _JIT.match(line) or _WRAPPER.match(line))
