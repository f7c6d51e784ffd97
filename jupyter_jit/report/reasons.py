"""Where something happened in the user's source, and why, in the user's words."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """A line of the user's source. `file` is a code object's file name, so linecache has it."""

    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Reason:
    """`kind` is for programs and stays stable; `text` and `remedy` are for people."""

    kind: str
    text: str
    remedy: str = ""

    def sentences(self) -> str:
        """Returns the text and the remedy as one paragraph."""
        return " ".join(map(sentence, filter(None, (self.text, self.remedy))))


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."
