"""How the time to compile grows with the length of a function."""

import math
import os
import time

import numpy as np

from benchmarks.processes import fresh
from benchmarks.tables import Table

SHORT, LONG = 50, 500
ALLOWED = LONG * math.log(LONG) / (SHORT * math.log(SHORT))
# For each kind of function: the line that its pieces go under, if any, and the piece number `k`.
KINDS = {
    "scalar statements": (
        "for i in range(len(a)):",
        "v{k} = v{before} * 0.{k}1 + a[i]\ntotal += v{k} / {k}.5",
    ),
    "element statements": (
        "for i in range(1, len(a)):",
        "a[i] = b[i - 1] * 0.{k}1 + a[i] / {k}.5\nb[i] -= a[i] * 0.00{k}",
    ),
    "many loops": (
        None,
        "v{k} = v{before} * 0.5\nfor i in range(1, len(a)):\n"
        "    a[i] = b[i - 1] * 0.{k}1 + v{k}\n    if a[i] > {k}:\n        total += b[i]",
    ),
    "array statements": (
        None,
        "a[1:] = b[:-1] * 0.{k}1 + a[1:] / {k}.5\nv{k} = (a * b).sum() + v{before}\n"
        "b -= a * 0.00{k}\nt{k} = a + b * v{k}\ntotal += t{k}.max()",
    ),
    "branches": (
        "for i in range(len(a)):",
        "if a[i] > 0.{k}1:\n    v{k} = v{before} * 0.5\n    count += 1\n"
        "else:\n    v{k} = b[i] - {k}",
    ),
}


def source(kind, lines):
    header, piece = KINDS[kind]
    pieces = lines // len(piece.splitlines())
    body = [piece.format(k=k + 1, before=k) for k in range(pieces)] + [f"total += v0 + v{pieces}"]
    if "v{k}" not in piece:
        body.pop()
    text = "\n".join(body).replace("\n", "\n        " if header else "\n    ")
    text = f"{header}\n        {text}" if header else text
    return f"def f(a, b):\n    total, v0, count = 0.0, 1.0, 0\n    {text}\n    return total, count"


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
