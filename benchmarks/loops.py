"""Explicit loops as people write them, against plain Python and against an expert's Numba.

A line that starts with `# %%` begins a cell. `jit` cells get the magic, the `timed` cell is timed,
and a `once` cell runs only in the first pass. Each figure is the best pass over the file.
"""

import re
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.processes import fresh, shell

HERE = Path(__file__).parent
PASSES, PYTHON_PASSES = 15, 2


def run(path, magic, passes):
    """Returns the time of each pass, and the result."""
    ipython = shell()
    if magic:
        ipython.run_line_magic("load_ext", "jupyter_jit")
    _, *parts = re.split(r"^# %%(.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    seconds = []
    for number in range(passes):
        for marks, cell in zip(parts[::2], parts[1::2]):
            if number and "once" in marks:
                continue
            start = time.perf_counter()
            ipython.run_cell(f"{magic}\n{cell}" if magic and "jit" in marks else cell).raise_error()
            if "timed" in marks:
                seconds.append(time.perf_counter() - start)
    return seconds, ipython.user_ns["result"]


def main():
    print(f"{'':20}{'Python':>10}{'first run':>11}{'x Python':>20}{'x tuned Numba':>20}")
    print(f"{'':20}{'ms':>10}{'x Python':>11}" + f"{'default':>12}{'--fast':>8}" * 2)
    rows = []
    for path in sorted((HERE / "workloads").glob("*.py")):
        python, expected = fresh(run, path, None, PYTHON_PASSES)
        numba, _ = fresh(run, HERE / "tuned" / path.name, None, PASSES)
        default, exact = fresh(run, path, "%%jit", PASSES)
        fast, close = fresh(run, path, "%%jit --fast", PASSES)
        np.testing.assert_array_equal(exact, expected)
        np.testing.assert_allclose(close, expected, rtol=1e-9)
        ratios = [min(base) / min(ours) for base in (python, numba) for ours in (default, fast)]
        rows.append([min(python) / default[0], *ratios])
        print(f"{path.stem:20}{min(python) * 1e3:10.0f}{_row(rows[-1])}", flush=True)
    print(f"{'geometric mean':30}{_row([geometric_mean(column) for column in zip(*rows)])}")


def _row(ratios):
    return "{:11.1f}{:12.0f}{:8.0f}{:12.2f}{:8.2f}".format(*ratios)
