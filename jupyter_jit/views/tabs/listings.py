"""What the compiler made of a region: each pass as a diff, and then the generated code."""

import difflib
from collections.abc import Iterable, Iterator

from jupyter_jit.report import Report, VariantReport
from jupyter_jit.views import parts, wording
from jupyter_jit.views.markup import Content, Element

_MOST_LINES = 3000
_CHANGES = {"+": "ins", "-": "del"}


def draw(report: Report) -> Iterator[Content]:
    if not has_listings(report):
        yield parts.empty("Nothing has been compiled, so there is no code to show.")
    listed = [(name, list(_folds(v))) for name, v in parts.busiest_first(report.regions)]
    for number, (name, folds) in enumerate(pair for pair in listed if pair[1]):
        title = Element("summary", Element("strong", name))
        yield Element("details.jit-fold", title, Element("div", folds), open=number == 0)


def has_listings(report: Report) -> bool:
    return any(v.ir or v.asm or v.cuda for v in parts.variants(report))


def _folds(variant: VariantReport) -> Iterator[Element]:
    before: list[str] = []
    for step in variant.passes:
        if step.ir is not None:
            after = step.ir.splitlines()
            yield _diff(step.name, before, after) if before else _listing(step.name, step.ir)
            before = after
    finals = {
        "Final IR": variant.ir,
        "LLVM IR": variant.llvm,
        "Assembly": variant.asm,
        "CUDA source": variant.cuda,
    }
    yield from (_listing(title, text) for title, text in finals.items() if text)
    changed = {step.name for step in variant.passes if step.ir is not None}
    if idle := dict.fromkeys(step.name for step in variant.passes if step.name not in changed):
        yield Element("p.jit-caption", f"These passes changed nothing: {', '.join(idle)}.")


def _diff(name: str, before: list[str], after: list[str]) -> Element:
    lines = list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]
    added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
    counts: Content = [
        Element("span.jit-added", f"+{added}"),
        " ",
        Element("span.jit-removed", f"-{removed}"),
    ]
    return _fold(name, counts, map(_diff_line, lines[:_MOST_LINES]), len(lines))


def _diff_line(line: str) -> Content:
    if line.startswith("@@"):
        return Element("span.jit-muted", "⋯\n")
    return Element(_CHANGES[line[0]], f"{line}\n") if line[0] in _CHANGES else f"{line}\n"


def _listing(title: str, text: str) -> Element:
    lines = text.expandtabs().splitlines()
    shown = (f"{line}\n" for line in lines[:_MOST_LINES])
    return _fold(title, wording.count(len(lines), "line"), shown, len(lines))


def _fold(title: str, detail: Content, lines: Iterable[Content], length: int) -> Element:
    rest = f"⋯ and {length - _MOST_LINES:,} more, which %jit_explain --json --ir --asm prints"
    return Element(
        "details.jit-fold",
        Element("summary", Element("span", title), " ", parts.muted(detail)),
        Element("pre", lines, parts.muted(rest) if length > _MOST_LINES else None, tabindex=0),
    )
