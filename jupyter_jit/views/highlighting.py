"""Colours Python source as JupyterLab's editor does."""

import functools

from pygments import token
from pygments.lexers.python import PythonLexer

from jupyter_jit.views.markup import Element

Line = tuple[Element | str, ...]

_LONGEST_LINE = 400
# The first entry that contains a token's type gives its class in the stylesheet.
_CLASSES = (
    (token.Comment, "jit-c"),
    (token.String, "jit-s"),
    (token.Number, "jit-n"),
    (token.Keyword, "jit-k"),
    (token.Operator.Word, "jit-k"),
    (token.Operator, "jit-o"),
    (token.Name.Builtin, "jit-b"),
    (token.Name.Function, "jit-d"),
    (token.Name.Class, "jit-d"),
    (token.Name.Decorator, "jit-o"),
)
_lexer = PythonLexer(stripnl=False)


@functools.lru_cache(maxsize=128)
def highlight(lines: tuple[str, ...]) -> list[Line]:
    """Returns the content of each line, without its indentation. Very long lines are cut short."""
    drawn: list[list[Element | str]] = [[]]
    width = 0
    for _, kind, value in _lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        style = _style(kind) if value != "." else None
        for number, text in enumerate(value.split("\n")):
            if number:
                drawn.append([])
                width = 0
            text = text if width else text.lstrip()
            if text and width <= _LONGEST_LINE:
                shown = shortened(text, _LONGEST_LINE + 1 - width)
                drawn[-1].append(Element(f"span.{style}", shown) if style else shown)
                width += len(text)
    return [tuple(line) for line in drawn[: len(lines)]]


def shortened(text: str, length: int) -> str:
    return text if len(text) < length else f"{text[: length - 1]}…"


@functools.cache
def _style(kind: object) -> str | None:
    return next((name for family, name in _CLASSES if kind in family), None)
