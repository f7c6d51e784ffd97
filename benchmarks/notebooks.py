"""Notebooks as people write them, against plain Python and against an expert's Numba and JAX.

A line that starts with `# %%` begins a cell. `jit` cells get the magic, the `timed` cell is timed,
and a `once` cell runs only in the first pass. Each figure is the best pass over the file.
"""

import contextlib
import io
import re
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.checks import assert_agrees, assert_no_internal_errors
from benchmarks.processes import Remote, best_within, explanation, shell, take_turns
from benchmarks.tables import Table, summary

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in (HERE / "workloads").glob("*.py"))
FOLDERS = {"Python": "workloads", "Numba": "tuned", "JAX": "tuned_jax"}
MAGICS = ["%%jit", "%%jit --fast"]
# How many turns each contender gets, and for how many seconds it repeats the file in a turn.
TURNS = 3, 0.3


def cells_of(text):
    """Returns each cell's marks and source."""
    _, *parts = re.split(r"^# %%(.*)\n", text, flags=re.MULTILINE)
    return list(zip(parts[::2], parts[1::2]))


class Notebook:
    def __init__(self, path, magic=None):
        self.path, self.magic, self.ipython = path, magic, shell()
        if magic:
            self.ipython.run_line_magic("load_ext", "jupyter_jit")
        self.cells = cells_of(path.read_text(encoding="utf-8"))

    def time(self):
        """Makes a pass over the file."""
        for marks, cell in self.cells:
            source = f"{self.magic}\n{cell}" if self.magic and "jit" in marks else cell
            start = time.perf_counter()
            with contextlib.redirect_stdout(io.StringIO()):
                self.ipython.run_cell(source).raise_error()
            if "timed" in marks:
                seconds = time.perf_counter() - start
        self.cells = [(marks, cell) for marks, cell in self.cells if "once" not in marks]
        return seconds

    def best(self, seconds):
        return best_within(seconds, self.time)

    def answer(self):
        if self.magic:
            assert_no_internal_errors(self.path.stem)
        return self.ipython.user_ns["result"]

    def explain(self, line):
        return explanation(self.ipython, line)


def measure(name, peers, explain):
    """Returns the time of our first pass, everyone's best, and an explanation if it is wanted."""
    files = {peer: [HERE / FOLDERS[peer] / f"{name}.py"] for peer in peers}
    files |= {magic: [*files["Python"], magic] for magic in MAGICS}
    with ExitStack() as stack:
        remotes = {key: stack.enter_context(Remote(Notebook, *each)) for key, each in files.items()}
        for remote in remotes.values():
            remote.wait()
        first = {label: remote.call("time") for label, remote in remotes.items()}
        best = take_turns(remotes, *TURNS)
        expected = remotes.pop("Python").call("answer")
        for label, remote in remotes.items():
            # Only operations on whole arrays may change the last digits by default.
            exactly = label == "%%jit" and name.startswith(("loops", "objects"))
            assert_agrees(remote.call("answer"), expected, f"{name} under {label}", exactly)
        said = "" if explain is None else "\n" + remotes["%%jit"].call("explain", explain)
    return first["%%jit"], best, said


def main(kind, names, options):
    """`kind` is what the names begin with. Only the arrays have forms for JAX."""
    peers = ["Python", *(peer for peer in options.peers if peer != "JAX" or kind == "arrays")]
    headings = [*(f"{peer}, ms" for peer in peers), "First run, × Python"]
    headings += [heading for peer in peers for heading in (f"× {peer}", "`--fast`")]
    table, rows, explanations = Table("Workload", 20, headings), [], ""
    for name in names:
        first, best, said = measure(name, peers, options.explain)
        ratios = [best[peer] / best[magic] for peer in peers for magic in MAGICS]
        rows.append([best["Python"] / first, *ratios])
        table.row(name.removeprefix(f"{kind}_"), *(best[peer] * 1e3 for peer in peers), *rows[-1])
        explanations += said
    if len(rows) > 1:
        table.row("Geometric mean", *[None] * len(peers), *map(summary, zip(*rows)))
    print(explanations, end="")
