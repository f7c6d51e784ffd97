"""Works out which report a `%jit_explain` line asks for."""

import ast
import functools
import inspect
import io
import re
import tokenize
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from IPython.core.error import UsageError

from jupyter_jit.report import Report
from jupyter_jit.runtime import Unit, explain

_USAGE = "Usage: %jit_explain [NAME | CALL] [--json] [--ir] [--asm]"
_FLAGS = ("--json", "--ir", "--asm")
# Flags stand at either end of the line, so that whatever is inside a call is left alone.
_LINE = re.compile(r"((?:-\S+\s*)*+)(.*?)((?:\s+--?[A-Za-z][\w=-]*)*)", re.DOTALL)


@dataclass(frozen=True)
class Request:
    """`subject` is a name or a call, or None for the last cell."""

    subject: ast.expr | None
    json: bool
    ir: bool
    asm: bool


def parse(line: str) -> Request:
    match = _LINE.fullmatch(_without_comment(line).strip())
    assert match is not None
    before, subject, after = match.groups()
    flags = before.split() + after.split()
    for flag in flags:
        if flag not in _FLAGS:
            raise UsageError(f"%jit_explain has no option {flag}\n{_USAGE}")
    return Request(_parse_subject(subject) if subject else None, *(f in flags for f in _FLAGS))


def report(
    request: Request,
    last_cell: Unit | None,
    global_names: dict[str, Any],
    local_names: dict[str, Any] | None,
) -> Report:
    """Runs the request's call, if it has one. Exceptions from that call are the user's to see."""

    def evaluate(node: ast.expr) -> Any:
        tree = ast.fix_missing_locations(ast.Expression(node))
        return eval(compile(tree, "<%jit_explain>", "eval"), global_names, local_names)

    subject = request.subject
    if subject is None:
        if last_cell is None:
            raise UsageError(f"No %%jit cell has run yet, so there is nothing to explain\n{_USAGE}")
        return last_cell.report(ir=request.ir, asm=request.asm)

    named = subject.func if isinstance(subject, ast.Call) else subject
    name = ast.unparse(named)
    try:
        value = evaluate(named)
    except (NameError, AttributeError) as error:
        raise UsageError(f"%jit_explain cannot find {name}: {error}") from None
    if isinstance(subject, ast.Call):
        _explain(name, value, ir=False, asm=False)  # refuse now, not after a long call
        _call(value, subject, evaluate)
    return _explain(name, value, ir=request.ir, asm=request.asm)


def _without_comment(line: str) -> str:
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(line).readline):
            if token.type == tokenize.COMMENT:
                return line[: token.start[1]]
    return line


def _parse_subject(source: str) -> ast.expr:
    with suppress(SyntaxError, ValueError):
        subject = ast.parse(source, mode="eval").body
        if isinstance(subject, ast.Name | ast.Attribute | ast.Call):
            return subject
    raise UsageError(f"%jit_explain takes a name or a call, and {source} is neither\n{_USAGE}")


def _call(function: Any, call: ast.Call, evaluate: Callable[[ast.expr], Any]) -> None:
    """Makes the call without evaluating the expression for its function a second time."""
    collect = ast.parse("lambda *args, **keywords: (args, keywords)", mode="eval").body
    args, keywords = evaluate(ast.Call(collect, call.args, call.keywords))
    function(*args, **keywords)


def _explain(name: str, value: object, *, ir: bool, asm: bool) -> Report:
    if not (callable(value) or isinstance(value, property | functools.cached_property)):
        raise UsageError(
            f"%jit_explain takes a function, a method or a class, "
            f"but {name} is of type {type(value).__name__}"
        )
    reports = []
    for function in {id(f): f for f in _functions(value)}.values():  # once, if it has two names
        with suppress(TypeError, ValueError):  # not a Python function, or not under the JIT
            reports.append(explain(function, ir=ir, asm=asm))
    if not reports:
        raise UsageError(
            f"{name} is not under the JIT. Define it in a %%jit cell, or decorate it with "
            "jupyter_jit.jit. If a %%jit cell calls it, %jit_explain alone shows that cell."
        )
    if len(reports) == 1 and not inspect.isclass(value):
        return reports[0]
    return replace(
        reports[0],
        name=name,
        regions=[region for report in reports for region in report.regions],
        notices=list(dict.fromkeys(notice for report in reports for notice in report.notices)),
    )


def _functions(value: object) -> list[Any]:
    """Returns the functions that stand behind a class or a callable, inherited methods included."""
    if inspect.isclass(value):
        members: dict[str, object] = {}
        for base in reversed(value.__mro__[:-1]):
            members |= vars(base)
        return [function for member in members.values() for function in _unwrap(member)]
    return _unwrap(value) or _unwrap(type(value).__call__)


def _unwrap(member: object) -> list[Any]:
    match member:
        case property():
            return [f for f in (member.fget, member.fset, member.fdel) if f is not None]
        case staticmethod() | classmethod():
            return _unwrap(member.__func__)
        case functools.partial() | functools.partialmethod() | functools.cached_property():
            return _unwrap(member.func)
    is_function = inspect.isfunction(member) or inspect.ismethod(member)
    return [member] if is_function or (callable(member) and hasattr(member, "__wrapped__")) else []
