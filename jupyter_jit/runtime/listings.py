"""Finds the source text that a report refers to."""

import ast
import linecache
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath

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
    return [
        SourceFile(file, _label(file), first, lines)
        for file, ranges in wanted.items()
        for first, last in _merged(ranges)
        if (lines := tuple(line.rstrip("\r\n") for line in _lines(file)[first - 1 : last]))
    ]


def syntax(file: str) -> tuple[ast.stmt, ...]:
    """Returns a file's statements, outer before inner, or none if it cannot be read."""
    return _statements("".join(_lines(file)))


@lru_cache(maxsize=32)
def _statements(text: str) -> tuple[ast.stmt, ...]:
    with suppress(SyntaxError, ValueError, RecursionError):
        return tuple(node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt))
    return ()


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
    found = span.line, span.line
    for node in syntax(span.file):
        if isinstance(node, ast.FunctionDef) and node.lineno <= span.line <= (node.end_lineno or 0):
            found = node.lineno, node.end_lineno or 0
    return found


def _merged(ranges: set[Lines]) -> list[Lines]:
    """Joins ranges that overlap, or have no more than a blank line or two between them."""
    merged: list[Lines] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 3:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((max(first, 1), last))
    return merged
