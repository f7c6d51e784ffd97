"""How the time to compile grows with the length of a function."""

import math
import os
import time

import numpy as np

from benchmarks.processes import fresh
from benchmarks.tables import Table

SHORT, LONG = 50, 500
ALLOWED = LONG * math.log(LONG) / (SHORT * math.log(SHORT))
# The body of each kind of function. What follows `#` is repeated, with `k` counting from 1.
KINDS = {
    "scalar statements": """
    for i in range(len(a)):#
        v{k} = v{before} * 0.{k}1 + a[i]
        total += v{k} / {k}.5""",
    "element statements": """
    for i in range(1, len(a)):#
        a[i] = b[i - 1] * 0.{k}1 + a[i] / {k}.5
        b[i] -= a[i] * 0.00{k}""",
    "many loops": """#
    v{k} = v{before} * 0.5
    for i in range(1, len(a)):
        a[i] = b[i - 1] * 0.{k}1 + v{k}
        if a[i] > {k}:
            total += b[i]""",
    "array statements": """#
    a[1:] = b[:-1] * 0.{k}1 + a[1:] / {k}.5
    v{k} = (a * b).sum() + v{before}
    b -= a * 0.00{k}
    t{k} = a + b * v{k}
    total += t{k}.max()""",
    "branches": """
    for i in range(len(a)):#
        if a[i] > 0.{k}1:
            v{k} = v{before} * 0.5
            count += 1
        else:
            v{k} = b[i] - {k}
        total += v{k}""",
}


def source(kind, lines):
    header, piece = KINDS[kind].split("#")
    body = "".join(piece.format(k=k + 1, before=k) for k in range(lines // piece.count("\n")))
    return (
        f"def f(a, b):\n    total, v0, count = 0.0, 1.0, 0{header}{body}\n    return total, count"
    )


def seconds(kind, lines):
    """Returns the processor's time from marking the function to the end of a tiny first call."""
    import jupyter_jit

    names = {}
    exec(source(kind, lines), names)
    before, start = jupyter_jit.stats(), time.process_time()
    jupyter_jit.jit(names["f"], eager=True)(np.full(40, 0.001), np.full(40, 0.002))
    taken, after = time.process_time() - start, jupyter_jit.stats()
    assert after["native_runs"] == before["native_runs"] + 1
    assert after["side_exits"] == before["side_exits"]
    return taken


def both(kind):
    os.environ["JUPYTER_JIT_CACHE_DIR"] = os.devnull
    seconds(kind, 10)  # pays for what a process does only once
    return seconds(kind, SHORT), seconds(kind, LONG)


def main():
    headings = [f"{SHORT} lines, s", f"{LONG} lines, s", f"Growth (n log n: {ALLOWED:.1f})"]
    table = Table("Compile", 20, headings)
    for kind in KINDS:
        short, long = fresh(both, kind)
        table.row(kind, short, long, long / short)
