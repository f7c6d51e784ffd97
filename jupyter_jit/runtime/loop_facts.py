"""What the report says of a loop besides its plan: its trips, its reductions and what holds it."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from jupyter_jit.analysis import reductions
from jupyter_jit.ir import Op, base_of, elementary
from jupyter_jit.report import LoopReport, Reason, Reduction, Span, Trips
from jupyter_jit.runtime import listings
from jupyter_jit.runtime.variants import Variant

_DEPENDENCES = frozenset({"dependence", "carried-value", "carried-object"})
_OPERATIONS: dict[str, Any] = {"add": "sum", "mul": "product"}
_BITWISE = ("and", "or", "xor")
_LOOSE = (ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_LONGEST_EXPRESSION = 60


def complete(report: LoopReport, loop: Op, variant: Variant) -> LoopReport:
    """Returns a loop's report with all that its verdicts do not say."""
    refusals = [each.reason for each in (report.parallel, report.vector) if not each.applied]
    if loop not in variant.reductions:
        variant.reductions[loop] = tuple(dict.fromkeys(_reductions(loop)))
    return replace(
        report,
        trips=_trips(loop, variant),
        reductions=variant.reductions[loop],
        dependence=next((reason for reason in refusals if reason.kind in _DEPENDENCES), None),
        fast=None if variant.captured.function.fast else _fast(report, loop, refusals),
    )


def origin(variant: Variant, loop: Op, first: int) -> tuple[int, bool]:
    """Given the index at which native code began, returns the loop's first, and if that is sure.

    A region's own loop is taken over while it runs, and only its source says where it began.
    """
    first -= "peeled" in loop.attrs
    own = variant.entry.loop
    if own is None or loop.span != Span(variant.file, own.line):
        return first, True
    match _iterable(loop.span):
        case ast.Call(ast.Name("range"), [stop]) if not isinstance(stop, ast.Starred):
            return 0, True
        case ast.Call(ast.Name("range"), [ast.Constant(int(start)), _]):
            return start, True
    return first, False


def _trips(loop: Op, variant: Variant) -> Trips | None:
    is_whole = "independent" in loop.attrs
    iterable = _iterable(loop.span) if loop.name == "for" and not is_whole else None
    if "cells" in loop.attrs:
        return Trips(None, f"{ast.unparse(iterable)}.count()") if iterable else None
    expression = _length(iterable) if iterable else None
    if "patches" in loop.attrs:
        return Trips(None, expression) if expression else None
    if expression and expression.isdecimal():
        return Trips(int(expression), None, "constant")
    if expression and len(expression) > _LONGEST_EXPRESSION:
        expression = None
    extent = variant.captured.extents.get((loop.span, is_whole))
    if extent and extent.is_constant:
        return Trips(max(extent.end - extent.first, 0), expression, "constant")
    machine, function = variant.machine, variant.captured.function
    measured = machine and machine.gauge.bounds(function, variant.changed).get(loop)
    if measured:
        start, end = measured
    elif extent:
        start, end = extent.first + ("peeled" in loop.attrs), extent.end
    else:
        return Trips(None, expression) if expression else None
    first, is_sure = origin(variant, loop, start)
    count = max(end - first, 0)
    if not is_sure:
        return Trips(count, expression, "remaining")
    return Trips(count, expression, "measured" if measured else "capture")


def _iterable(span: Span) -> ast.expr | None:
    """Returns what the loop on a line goes over, if that line has no other loop."""
    match listings.loops_on(span):
        case [ast.For(iter=iterable) | ast.comprehension(iter=iterable)]:
            return iterable
    return None


def _length(iterable: ast.expr) -> str | None:
    """Returns how the user would write the number of items. A counted loop has few kinds."""
    match iterable:
        case ast.Call(ast.Name("range"), arguments, []):
            return _length_of_range(arguments)
        case ast.Call(ast.Name("enumerate" | "reversed"), [inner, *_]):
            return _length(inner)
        case ast.Call(ast.Name("zip"), [_, _, *_] as inners):
            lengths = [_length(inner) for inner in inners]
            return f"min({', '.join(filter(None, lengths))})" if all(lengths) else None
        case ast.Name() | ast.Attribute() | ast.Subscript():
            return f"len({ast.unparse(iterable)})"
    return None


def _length_of_range(arguments: list[ast.expr]) -> str | None:
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        return None
    match arguments:
        case [stop] | [ast.Constant(0), stop]:
            return ast.unparse(stop)
        case [start, stop]:
            (low, below), (high, above) = _offset(start), _offset(stop)
            rest = ast.BinOp(high, ast.Sub(), low) if high and low else high
            if rest is None:
                whole = ast.BinOp(stop, ast.Sub(), start)
                return ast.unparse(whole) if low else str(max(above - below, 0))
            constant = above - below
            return ast.unparse(rest) + f" {'+-'[constant < 0]} {abs(constant)}" * bool(constant)
    return f"len(range({', '.join(map(ast.unparse, arguments))}))"


def _offset(node: ast.expr) -> tuple[ast.expr | None, int]:
    """Splits a bound into what varies and a constant, so `range(1, n - 1)` can be `n - 2`."""
    match node:
        case ast.Constant(int(number)):
            return None, number
        case ast.BinOp(rest, ast.Add() | ast.Sub() as sign, ast.Constant(int(number))):
            return rest, number if isinstance(sign, ast.Add) else -number
    # Brackets are kept only in a tree, and a constant is appended as text.
    is_tight = not isinstance(node, ast.IfExp | ast.BoolOp | ast.Compare) and not (
        isinstance(node, ast.BinOp) and isinstance(node.op, _LOOSE)
    )
    return (node if is_tight else ast.Name(f"({ast.unparse(node)})")), 0


def _reductions(loop: Op) -> Iterator[Reduction]:
    # The axes of one operation on whole arrays are one loop to the user.
    is_whole = "independent" in loop.attrs
    for each in [op for op in loop.walk() if op.name == "for"] if is_whole else [loop]:
        for carried in reductions.accumulators(each):
            # Rules for whole arrays keep flags of their own, such as whether a NaN was met.
            if carried.kind not in _BITWISE if is_whole else carried.value.name:
                name = "" if is_whole else carried.value.name
                yield Reduction(name, _OPERATIONS.get(carried.kind, carried.kind))
        for position in each.attrs.get("plan", {}).get("summed", ()):
            yield Reduction(base_of(each.operands[3 + position]).name, "sum")


def _fast(report: LoopReport, loop: Op, refusals: list[Reason]) -> Reason | None:
    """The planners object to the order of floats last, so nothing else is then in the way."""
    if ordered := next((reason for reason in refusals if reason.kind == "float-order"), None):
        return ordered
    names = (op.attrs["name"] for op in loop.walk() if op.name in ("libm", "ufunc"))
    functions = dict.fromkeys(f"`{name}`" for name in names if name in elementary.FUNCTIONS)
    wants_vectors = report.vector.applied or "mathematical functions" in report.vector.reason.text
    if functions and wants_vectors and not report.fused:
        text = f"to keep Python's last digit, {', '.join(functions)} takes one number at a time"
        return Reason("exact-math", text, "--fast computes it in vectors")
    return None
