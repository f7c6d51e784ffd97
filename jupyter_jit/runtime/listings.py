"""Finds the source text that a report refers to."""

import ast
import linecache
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from jupyter_jit.report import RegionReport, SourceFile, Span

# Each returns the name that a shell has for a file, or None if it is not one of its cells.
labellers: list[Callable[[str], str | None]] = []

Lines = tuple[int, int]


def for_regions(regions: list[RegionReport], cell: str | None) -> list[SourceFile]:
    """Returns all of a cell, the regions' own lines, and each function that they mention."""
    wanted: dict[str, set[Lines]] = {cell: {(1, len(_lines(cell)))}} if cell else {}
    for region in regions:
        wanted.setdefault(region.span.file, set()).add((region.span.line, region.last_line))
    for span in dict.fromkeys(span for region in regions for span in _mentioned(region)):
        ranges = wanted.setdefault(span.file, set())
        if not any(first <= span.line <= last for first, last in ranges):
            ranges.add(_function_around(span))
    return _read(wanted)


def joined(sources: Iterable[SourceFile]) -> list[SourceFile]:
    """Returns the sources of several reports as those of one."""
    wanted: dict[str, set[Lines]] = {}
    for each in sources:
        last = each.first_line + len(each.lines) - 1
        wanted.setdefault(each.file, set()).add((each.first_line, last))
    return _read(wanted)


def _read(wanted: dict[str, set[Lines]]) -> list[SourceFile]:
    return [
        SourceFile(file, _label(file), first, lines)
        for file, ranges in wanted.items()
        for first, last in _merged(ranges)
        if (lines := tuple(line.rstrip("\r\n") for line in _lines(file)[first - 1 : last]))
    ]


def loops_on(span: Span) -> list[ast.AST]:
    """Returns the loops, and the `for`s of comprehensions, that start on a line."""
    return _outline("".join(_lines(span.file))).loops.get(span.line, [])


def is_unchanged(span: Span, file: str) -> bool:
    """Whether another file has the same text on the same line."""
    lines = slice(span.line - 1, span.line)
    return _lines(span.file)[lines] == _lines(file)[lines]


class _Outline(NamedTuple):
    functions: list[Lines]  # outer before inner
    loops: dict[int, list[ast.AST]]


@lru_cache(maxsize=64)
def _outline(text: str) -> _Outline:
    outline = _Outline([], {})
    # The text has been compiled before, unless its file has been edited since.
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef):
                outline.functions.append((node.lineno, node.end_lineno or node.lineno))
            elif isinstance(node, ast.For | ast.While):
                outline.loops.setdefault(node.lineno, []).append(node)
            elif isinstance(node, ast.comprehension):
                outline.loops.setdefault(node.iter.lineno, []).append(node)
    return outline


def _lines(file: str) -> list[str]:
    return linecache.getlines(file)


def _label(file: str) -> str:
    return next(filter(None, (label(file) for label in labellers.copy())), PurePath(file).name)


def _mentioned(region: RegionReport) -> Iterator[Span]:
    stops = [region.problem]
    for variant in region.variants:
        yield from variant.lines
        yield from (span for loop in variant.loops for span in (loop.span, *loop.fused))
        stops += [variant.declined, *variant.calls, *variant.stops]
    yield from (stop.span for stop in stops if stop)


def _function_around(span: Span) -> Lines:
    """Returns the lines of the innermost function that a line is in, or else just that line."""
    functions = reversed(_outline("".join(_lines(span.file))).functions)
    around = ((first, last) for first, last in functions if first <= span.line <= last)
    return next(around, (span.line, span.line))


def _merged(ranges: set[Lines]) -> list[Lines]:
    """Joins ranges that overlap, or have no more than a blank line or two between them."""
    merged: list[Lines] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 3:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((max(first, 1), last))
    return merged
