"""The user's source, as a report carries it, so that it can be drawn anywhere and at any time."""

from dataclasses import dataclass

from jupyter_jit.report.reasons import Span


@dataclass(frozen=True)
class SourceFile:
    """Consecutive `lines` of a file, without their ends, from number `first_line` on.

    `label` is what the reader knows the file by, such as `In[3]`. A cell is given whole in its own
    report. Of other files there are the functions that matter, so a file may have several parts.
    """

    file: str
    label: str
    first_line: int
    lines: tuple[str, ...]

    def has(self, span: Span) -> bool:
        return span.file == self.file and 0 <= span.line - self.first_line < len(self.lines)
