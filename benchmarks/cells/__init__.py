"""Cells of ordinary Python as beginners write them, against plain Python."""

from pathlib import Path

from benchmarks.checks import assert_agrees
from benchmarks.notebooks import TURNS, Notebook
from benchmarks.processes import Remote, take_turns
from benchmarks.tables import Table, summary

HERE = Path(__file__).parent
TUNING, HELD_ASIDE = (
    {path.stem: path for path in sorted((HERE / half).glob("*.py"))}
    for half in ("tuning", "held_aside")
)


def measure(path, explain):
    """Returns Python's best time, our first and our best, and an explanation if it is wanted."""
    with Remote(Notebook, path) as python, Remote(Notebook, path, "%%jit") as ours:
        python.wait()
        first = ours.call("time")
        best = take_turns({"Python": python, "%%jit": ours}, *TURNS)
        assert_agrees(ours.call("answer"), python.call("answer"), path.stem, exactly=True)
        said = "" if explain is None else "\n" + ours.call("explain", explain)
    return best["Python"], first, best["%%jit"], said


def main(names, options):
    table = Table("Cell", 24, ["Python, ms", "First run, × Python", "× Python"])
    rows, explanations = [], ""
    for name in names:
        python, first, best, said = measure((TUNING | HELD_ASIDE)[name], options.explain)
        rows.append([python / first, python / best])
        table.row(name, python * 1e3, *rows[-1])
        explanations += said
    if len(rows) > 1:
        table.row("Geometric mean", None, *map(summary, zip(*rows)))
        table.row("Worst", None, *map(min, zip(*rows)))
    print(explanations, end="")
