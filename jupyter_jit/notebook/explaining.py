"""Works out which report a `%jit_explain` line asks for."""

import ast
import difflib
import functools
import inspect
import io
import re
import sys
import tokenize
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any, Protocol

from IPython.core.error import UsageError
from IPython.utils.capture import capture_output

from jupyter_jit.report import Comparison, Report
from jupyter_jit.runtime import (
    UncopyableError,
    Unit,
    compare,
    cuda_file,
    explain,
    is_explainable,
    joined,
)

_USAGE = "Usage: %jit_explain [NAME | CALL] [--json] [--ir] [--asm] [--cuda] [--compare]"
_FLAGS = ("--json", "--ir", "--asm", "--cuda", "--compare")
_MOST_NAMES = 20
_DEFINITIONS = (FunctionType, type, type(functools.cache(len)))
# Flags stand at either end of the line, so that whatever is inside a call is left alone.
_LINE = re.compile(r"((?:-\S+\s*)*+)(.*?)((?:\s+--?[A-Za-z][\w=-]*)*)", re.DOTALL)


@dataclass(frozen=True)
class Request:
    """`subject` is a name or a call, or None for the last cell."""

    subject: ast.expr | None
    json: bool
    ir: bool
    asm: bool
    cuda: bool
    compare: bool


class Fetch(Protocol):
    """Returns the subject's report as it is now. It runs none of the user's code."""

    def __call__(self, *, ir: bool, asm: bool, cuda: bool = False) -> Report: ...


def parse(line: str) -> Request:
    match = _LINE.fullmatch(_without_comment(line).strip())
    assert match is not None
    before, subject, after = match.groups()
    flags = before.split() + after.split()
    for flag in flags:
        if flag not in _FLAGS:
            raise UsageError(f"%jit_explain has no option {flag}\n{_USAGE}")
    request = Request(_parse_subject(subject) if subject else None, *(f in flags for f in _FLAGS))
    if request.compare and not isinstance(request.subject, ast.Call):
        example = f"{subject}(...)" if subject else "step(grid, 0.1)"
        raise UsageError(
            f"--compare needs a call to run both ways, as in: %jit_explain {example} --compare"
        )
    return request


def resolve(
    request: Request,
    last_cell: Unit | None,
    global_names: dict[str, Any],
    local_names: dict[str, Any] | None,
) -> Fetch:
    """Runs the request's call, if it has one. Exceptions from that call are the user's to see."""

    def evaluate(node: ast.expr) -> Any:
        tree = ast.fix_missing_locations(ast.Expression(node))
        return eval(compile(tree, "<%jit_explain>", "eval"), global_names, local_names)

    subject = request.subject
    if subject is None:
        if last_cell is None:
            raise UsageError(f"No %%jit cell has run yet, so there is nothing to explain\n{_USAGE}")
        return last_cell.report

    named = subject.func if isinstance(subject, ast.Call) else subject
    name = ast.unparse(named)
    try:
        value = evaluate(named)
    except (NameError, AttributeError) as error:
        known = _known_names(name, global_names | (local_names or {}))
        raise UsageError(f"%jit_explain cannot find {name}: {error}\n{known}") from None
    functions = _explainable(name, value)  # refuse now, not after a long call
    comparison = None
    if isinstance(subject, ast.Call):
        args, keywords = _arguments(subject, evaluate)
        if request.compare:
            comparison = _compare(request, value, args, keywords)
        else:
            value(*args, **keywords)
    # It keeps the functions alone, and not an object that they are the methods of.
    title = name if len(functions) > 1 or inspect.isclass(value) else None
    return functools.partial(_explain, title, functions, comparison)


def kernels(report: Report) -> str:
    """Returns one CUDA source file for all that has been compiled."""
    sources = [v.cuda for region in report.regions for v in region.variants if v.cuda]
    if not sources:
        raise UsageError(
            f"Nothing of {report.name} has been compiled, so it has no kernels. Define it under "
            "`%%jit --target gpu` and call it once, which shows the types of its arguments."
        )
    return cuda_file(sources)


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


def _arguments(call: ast.Call, evaluate: Callable[[ast.expr], Any]) -> Any:
    """Returns them without evaluating the expression for the call's function a second time."""
    collect = ast.parse("lambda *args, **keywords: (args, keywords)", mode="eval").body
    return evaluate(ast.Call(collect, call.args, call.keywords))


def _compare(
    request: Request, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]
) -> Comparison:
    assert request.subject
    call = ast.unparse(request.subject)
    print(
        f"Running {call} again, as plain Python and compiled, on copies of its inputs.",
        file=sys.stderr if request.json else sys.stdout,
        flush=True,
    )
    try:
        with capture_output(stdout=False, stderr=False):  # what each run would display
            return compare(call, function, args, keywords)
    except UncopyableError as error:
        raise UsageError(
            f"--compare has not run {call}, because {error}. Pass a list or an array instead, or "
            "compare a function that makes this input itself."
        ) from None


def _explainable(name: str, value: object) -> list[Any]:
    """Returns the functions behind a value that are under the JIT, of which there must be some."""
    if not (callable(value) or isinstance(value, property | functools.cached_property)):
        raise UsageError(
            f"%jit_explain takes a function, a method or a class, "
            f"but {name} is of type {type(value).__name__}"
        )
    if not (functions := _jitted(value)):
        raise UsageError(
            f"{name} is not under the JIT. Define it in a %%jit cell, or decorate it with "
            "jupyter_jit.jit. If a %%jit cell calls it, %jit_explain alone shows that cell."
        )
    return functions


def _jitted(value: object) -> list[Any]:
    functions = (getattr(each, "__func__", each) for each in _functions(value))
    # Once each, even if it has two names.
    return list({id(each): each for each in functions if is_explainable(each)}.values())


def _known_names(wanted: str, names: dict[str, Any]) -> str:
    """Says what can be explained. It looks only into functions and classes, so no code runs."""
    known = []
    for name, value in names.items():
        if not name.startswith("_") and issubclass(type(value), _DEFINITIONS) and _jitted(value):
            members = vars(value).items() if inspect.isclass(value) else ()
            methods = (key for key, member in members if _jitted(member) and key[0] != "_")
            known += [name, *(f"{name}.{method}" for method in methods)]
    if not known:
        return "No function is under the JIT yet. Define one in a %%jit cell."
    closest = difflib.get_close_matches(wanted, known, n=1)
    shown = list(dict.fromkeys([*closest, *sorted(known)]))[:_MOST_NAMES]
    more = f" and {len(known) - len(shown)} more" if len(known) > len(shown) else ""
    guess = f"Did you mean {closest[0]}? " if closest else ""
    return f"{guess}These are under the JIT: {', '.join(sorted(shown))}{more}"


def _explain(
    title: str | None, functions: list[Any], comparison: Comparison | None, **listings: bool
) -> Report:
    reports = [explain(function, **listings) for function in functions]
    return replace(
        reports[0],
        name=title or reports[0].name,
        regions=[region for report in reports for region in report.regions],
        notices=list(dict.fromkeys(notice for report in reports for notice in report.notices)),
        sources=joined(source for report in reports for source in report.sources),
        comparison=comparison,
        layouts=[*{id(each): each for report in reports for each in report.layouts}.values()],
        meshes=[*{repr(each): each for report in reports for each in report.meshes}.values()],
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
