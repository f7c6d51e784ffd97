"""Turns operations on numbers into IR that gives CPython's and NumPy's very results.

Whatever would raise, or outgrow 64 bits, fails a check, after which Python redoes the statement.
A rule returns None, having emitted nothing, if it has no native form or would always raise.
"""

from jupyter_jit.capture.numbers.calls import call, has_rule
from jupyter_jit.capture.numbers.casts import convert, element, index, truth
from jupyter_jit.capture.numbers.members import attribute, method
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.operators import binary, common_class, unary

__all__ = [
    "Emitter",
    "Num",
    "attribute",
    "binary",
    "call",
    "common_class",
    "convert",
    "element",
    "has_rule",
    "index",
    "method",
    "truth",
    "unary",
]
