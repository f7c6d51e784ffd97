"""The user's lines, each marked with what became of it, and why.

It is one `pre` whose text is aligned by spaces too, so that it reads well without the stylesheet.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from jupyter_jit.report import Reason, Report, SourceFile, Span
from jupyter_jit.views import parts, wording
from jupyter_jit.views.highlighting import Line, highlight
from jupyter_jit.views.marks import WORDS, Kind, Mark, Note, line_marks
from jupyter_jit.views.markup import Content, Element, joined

# A longer listing leaves out what is not near a marked line. If it is too long even so, it keeps
# only what is near a note.
_MOST_LINES = 150
_CONTEXT = 2
_DEEPEST_INDENT = 40
_UNMARKED = Mark(())


def draw(report: Report) -> Iterator[Content]:
    for notice in report.notices:
        yield Element("p", parts.note("hint", "Note", notice))
    found = line_marks(report)
    marks = {span: mark for span, mark in found.items() if mark.kinds != ("cold",)}
    if not marks:
        yield parts.empty(
            parts.prose(
                "Nothing here has been compiled yet. Code is compiled once it has run for a while, "
                "or at first use with --eager."
            )
        )
    width = max((len(_words(mark)) for mark in marks.values()), default=0)
    rows: list[Content] = []
    for number, source in enumerate(report.sources):
        if number:
            rows.append(Element("span.jit-file", f"{source.label}\n"))
        rows += _rows(source, marks, width)
    yield Element("pre.jit-source", rows) if rows else None
    if marks and len(marks) < len(found):
        yield Element("p.jit-caption", "Code without a mark has not been worth compiling so far.")


def _rows(source: SourceFile, marks: dict[Span, Mark], width: int) -> Iterator[Element]:
    numbers = range(source.first_line, source.first_line + len(source.lines))
    marked = {n: mark for n in numbers if (mark := marks.get(Span(source.file, n)))}
    shown = _worth_showing(numbers, marked)
    advised: dict[Reason, int] = {}
    lines = zip(numbers, source.lines, highlight(source.lines), strict=True)
    for is_shown, run in groupby(lines, key=lambda line: line[0] in shown):
        if not is_shown:
            yield Element("span.jit-gap", f"⋯ {wording.count(len(list(run)), 'line')}\n")
            continue
        for number, text, code in run:
            if not text.startswith("#> %%"):
                mark = marked.get(number, _UNMARKED)
                yield _row(number, text, code, mark, list(_notes(number, mark, advised)), width)


def _worth_showing(numbers: range, marked: dict[int, Mark]) -> set[int]:
    shown = set(numbers)
    noted = [number for number, mark in marked.items() if mark.notes]
    for centres in (marked, noted):
        if len(shown) > _MOST_LINES:
            shown = {n + offset for n in centres for offset in range(-_CONTEXT, _CONTEXT + 1)}
            shown = shown or set(numbers[:_MOST_LINES])
    return shown


def _row(
    number: int, text: str, code: Line, mark: Mark, notes: list[Element], width: int
) -> Element:
    text = text.expandtabs(4)
    indent = min(len(text) - len(text.lstrip()), _DEEPEST_INDENT)
    margin = "\n" + " " * (width + 6 + indent)
    beside = Element("span.jit-notes", ([margin, note] for note in notes)) if notes else None
    words = (Element(f"span.jit-{kind}", WORDS[kind]) for kind in _kinds(mark))
    return Element(
        f"span.jit-line.jit-{mark.kinds[0]}" if mark.kinds else "span.jit-line",
        Element("i", f"{number:>4} "),
        Element("small", joined(words, ", "), " " * (width - len(_words(mark)) + 1)),
        Element(
            "span",
            Element("span.jit-indent", " " * indent),
            Element("span", Element("span.jit-text", code), beside),
        ),
        "\n",
    )


def _notes(number: int, mark: Mark, advised: dict[Reason, int]) -> Iterator[Element]:
    """`advised` has the line on which each reason with a remedy was first given in full."""
    for note in _merged([note for note in mark.notes if _is_worth_saying(note, mark)]):
        reason = note.reason
        if reason.remedy and advised.setdefault(reason, number) != number:
            reason = Reason(reason.kind, f"as on line {advised[reason]}")
        times = wording.count(note.count, "time") if note.count else ""
        yield parts.note(note.tone, note.title, reason, times)


def _is_worth_saying(note: Note, mark: Mark) -> bool:
    """Of a line that is fast in one way, the Loops tab says why it is not fast in another."""
    is_fast = not {"vector", "parallel", "gpu"}.isdisjoint(mark.kinds)
    return note.tone == "problem" or (
        note.tone == "hint" and (bool(note.reason.remedy) or not is_fast)
    )


def _merged(notes: list[Note]) -> Iterator[Note]:
    """Makes one of the notes that differ only in their reasons' texts."""
    alike: dict[tuple[str, str], list[Note]] = {}
    for note in notes:
        alike.setdefault((note.title, note.reason.remedy), []).append(note)
    for group in alike.values():
        text = "; ".join(dict.fromkeys(note.reason.text for note in group))
        count = sum(note.count for note in group)
        yield replace(group[0], reason=replace(group[0].reason, text=text), count=count)


def _kinds(mark: Mark) -> tuple[Kind, ...]:
    """A line that needs Python is marked for that alone, and its note says for what part."""
    return ("python",) if "python" in mark.kinds else mark.kinds


def _words(mark: Mark) -> str:
    return ", ".join(WORDS[kind] for kind in _kinds(mark))
