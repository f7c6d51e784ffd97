"""The user's lines, each marked with what became of it, and why.

It is one `pre` whose text is aligned by spaces too, so that it reads well without the stylesheet.
"""

import functools
from collections.abc import Iterator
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
_LEFT = " is left to Python"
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
    if report.sources:
        yield _listing(tuple(report.sources), tuple(marks.items()))
    if marks and len(marks) < len(found):
        yield Element("p.jit-caption", "Code without a mark has not been worth compiling so far.")


@functools.lru_cache(maxsize=32)
def _listing(sources: tuple[SourceFile, ...], marks: tuple[tuple[Span, Mark], ...]) -> Element:
    """Most calls change a report's counts and times, but not this."""
    width = max((_width(mark) for _, mark in marks), default=0)
    rows: list[Content] = []
    for number, source in enumerate(sources):
        if number:
            rows.append(Element("span.jit-file", f"{source.label}\n"))
        rows += _rows(source, dict(marks), width)
    return Element("pre.jit-source", rows)


def _rows(source: SourceFile, marks: dict[Span, Mark], width: int) -> Iterator[Element]:
    numbers = range(source.first_line, source.first_line + len(source.lines))
    marked = {n: mark for n in numbers if (mark := marks.get(Span(source.file, n)))}
    shown = _worth_showing(numbers, marked)
    advised: set[str] = set()
    lines = zip(numbers, source.lines, highlight(source.lines), strict=True)
    for is_shown, run in groupby(lines, key=lambda line: line[0] in shown):
        if not is_shown:
            yield Element("span.jit-gap", f"⋯ {wording.count(len(list(run)), 'line')}\n")
            continue
        for number, text, code in run:
            if not text.startswith("#> %%"):
                mark = marked.get(number, _UNMARKED)
                yield _row(number, text, code, mark, list(_notes(mark, advised)), width)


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
    margin = parts.unstyled(f"\n{'':{width + 6 + indent}}^ ")
    beside = Element("span.jit-notes", ([margin, note] for note in notes)) if notes else None
    words = (Element(f"span.jit-{kind}", word) for kind, word in _words(mark).items())
    return Element(
        f"span.jit-line.jit-{mark.kinds[0]}" if mark.kinds else "span.jit-line",
        Element("i", f"{number:>4} "),
        Element("small", joined(words, ", "), " " * (width - _width(mark) + 1)),
        Element(
            "span",
            Element("span.jit-indent", " " * indent),
            Element("span", Element("span.jit-text", code), beside),
        ),
        "\n",
    )


def _notes(mark: Mark, advised: set[str]) -> Iterator[Element]:
    """Makes one of the notes that have the same title. A remedy is given only once."""
    by_title: dict[str, list[Note]] = {}
    for note in mark.notes:
        if _is_worth_saying(note, mark):
            by_title.setdefault(note.title, []).append(note)
    for title, notes in by_title.items():
        remedies = dict.fromkeys(note.reason.remedy for note in notes)
        remedy = "; ".join(each for each in remedies if each and each not in advised)
        advised.update(remedies)
        reason = Reason("", _together([note.reason.text for note in notes]), remedy)
        count = sum(note.count for note in notes)
        yield parts.note(
            notes[0].tone, title, reason, wording.count(count, "time") if count else ""
        )


def _is_worth_saying(note: Note, mark: Mark) -> bool:
    """Of a line that is fast in one way, the Loops tab says why it is not fast in another."""
    if note.tone == "hint":
        return bool(note.reason.remedy) or {"vector", "parallel", "gpu"}.isdisjoint(mark.kinds)
    return note.tone == "problem"


def _together(texts: list[str]) -> str:
    *others, last = dict.fromkeys(texts)
    if others and all(text.endswith(_LEFT) for text in texts):
        subjects = ", ".join(text.removesuffix(_LEFT) for text in others)
        return f"{subjects} and {last.removesuffix(_LEFT)} are left to Python"
    return "; ".join([*others, last])


def _words(mark: Mark) -> dict[Kind, str]:
    if "python" in mark.kinds and len(mark.kinds) > 1:
        return {"python": "partly Python"}
    return {kind: WORDS[kind] for kind in mark.kinds}


def _width(mark: Mark) -> int:
    return len(", ".join(_words(mark).values()))
