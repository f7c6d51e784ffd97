"""IR text in, IR text out.

A case is a function's body, in which a line that starts with "-" is only there before the passes,
and one with "+" only after. Every function has the same inputs. Causes and sites default to zero, a
missing frame state is empty, and `return %x` is short for an exit that shows %x.
"""

import re

from jupyter_jit.ir import from_text, to_text, verify

INPUTS = (
    "%n: i64, %m: i64, %x: f64, %y: f64, %c: bool, %d: bool, %byte: u8, "
    "%a: f64[1C], %b: f64[1C], %strided: f64[1A], %grid: f64[2C], %o: object"
)


def parse(body, fast=False):
    body = re.sub(r"\breturn\b *([^}\n]*)", r"exit state 0(\1)", body)
    body = re.sub(r"\b(check|poll|exit)\b(?!\[)", r"\1[cause=0]", body)
    body = re.sub(r"\balloc\b(?!\[)", "alloc[cause=0, zeroed=True]", body)
    body = re.sub(r"\bcall\b(?!\[)", "call[cause=0, site=0]", body)
    body = re.sub(r"\b(warn|warn_float)\b(?!\[)", r"\1[site=0]", body)
    body = re.sub(r"(?m)^(.*\[cause=(?!.*state).*)$", r"\1 state 0()", body)
    return from_text(f"function {'fast ' * fast}({INPUTS}) {{{body}\n}}")


def rewrites(case, *passes, fast=False):
    function, expected = (parse(_without(case, marker), fast) for marker in "+-")
    verify(function)
    for module in passes:
        module.run(function)
        verify(function)
    assert to_text(function, spans=False) == to_text(expected, spans=False)


def _without(case, marker):
    lines = (line.strip() for line in case.splitlines())
    return "\n".join(line.lstrip("+-") for line in lines if not line.startswith(marker))
