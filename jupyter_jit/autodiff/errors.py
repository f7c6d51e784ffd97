"""Says why a function cannot be differentiated."""

import linecache
import re
from types import FunctionType
from typing import Any

from jupyter_jit.autodiff import capturing
from jupyter_jit.capture import reasons
from jupyter_jit.report import Reason, Span, Stop
from jupyter_jit.report.reasons import sentence

# Other code may leave such a step to Python, at a price, and its remedies speak of that price.
_LEFT_TO_PYTHON = ("python-call", "whole-array", "unsupported", "reads-frames")
_COMPILE_ALL = "all of the function has to be compiled: do this outside it, or in another way"
_RECURSIVE = Reason("recursion", "the function calls itself", "write the recursion as a loop")
_NESTED = Reason(
    "nested",
    "a derivative is taken inside the function",
    "apply one straight to the other, as in `jvp(grad(lambda x: f(x, data)), (x,), (v,))`",
)


class GradientError(RuntimeError):
    """Raised where a function cannot be differentiated. It names the line, and says why."""

    __module__ = "jupyter_jit"


def error(function: Any, stop: Stop, *, takes_derivative: bool) -> GradientError:
    span, reason = stop.span, _RECURSIVE if stop.reason is reasons.RECURSIVE else stop.reason
    if reason.kind in _LEFT_TO_PYTHON:
        reason = _NESTED if takes_derivative else Reason(reason.kind, reason.text, _COMPILE_ALL)
    code = function.__code__ if isinstance(function, FunctionType) else None
    if span.file == capturing.CODE.co_filename:
        span = Span(code.co_filename, code.co_firstlineno) if code else Span("", 0)

    # Capture knows the function and its arguments by their names in `capturing`.
    name = getattr(function, "__name__", repr(function))
    names = {
        f"args[{n}]": x for n, x in enumerate(code.co_varnames[: code.co_argcount] if code else ())
    }
    names["function"] = name
    text = re.sub(r"(?<=`)(args\[\d+\]|function\b)", lambda x: names.get(x[0], x[0]), reason.text)

    where = f"on line {span.line}, " if span.line else ""
    lines = [sentence(f"cannot differentiate `{name}`: {where}{text}")]
    if source := linecache.getline(span.file, span.line).strip():
        lines.append(f"    {source}")
    if reason.remedy:
        lines.append(sentence(reason.remedy[0].upper() + reason.remedy[1:]))
    return GradientError("\n".join(lines))
