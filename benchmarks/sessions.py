"""A notebook after a restart, and a cell that is edited all day."""

import gc
import os
import tempfile
import weakref
from statistics import median

from benchmarks import memory, notebooks
from benchmarks.processes import fresh, shell
from benchmarks.tables import Table

EDITS, ROWS = 1000, 10
CELL = """\
%%jit --eager
def smooth(x):
    for i in range(1, len(x)):
        x[i] += {edit} * x[i - 1] / len(x) ** 2
data = np.ones(100_000)
smooth(data)
total = 0.0
for value in data:
    total += value * {edit}
"""


def first_run(name, magic, folder):
    """Returns the seconds of a process's first pass over a workload, and its compilations."""
    import jupyter_jit

    os.environ["JUPYTER_JIT_CACHE_DIR"] = folder
    notebook = notebooks.Notebook(notebooks.HERE / "workloads" / f"{name}.py", magic)
    seconds = notebook.time()
    notebook.answer()
    return seconds, jupyter_jit.stats()["compilations"]


def restart():
    headings = ["Python, ms", "Empty cache, × Python", "Restarted, × Python", "Compilations"]
    table, rows = Table("Workload", 28, [*headings, "After the restart"]), []
    for name in notebooks.NAMES:
        with tempfile.TemporaryDirectory() as folder:
            runs = [fresh(first_run, name, magic, folder) for magic in (None, "%%jit", "%%jit")]
        (python, _), (cold, before), (warm, after) = runs
        rows.append([python / cold, python / warm])
        table.row(name, python * 1e3, *rows[-1], str(before), str(after))
    table.row("Median", None, *map(median, zip(*rows)), None, None)


def edit(ipython, numbers):
    """Runs each edit of the cell twice. Returns how many of their arrays are still alive."""
    arrays = []
    for number in numbers:
        for _ in range(2):
            ipython.run_cell(CELL.format(edit=number)).raise_error()
            arrays.append(weakref.ref(ipython.user_ns["data"]))
    del ipython.user_ns["data"]
    return sum(each() is not None for each in arrays)


def editing():
    import jupyter_jit

    ipython = shell()
    ipython.run_cell("%load_ext jupyter_jit\nimport numpy as np").raise_error()
    table = Table("Edits", 5, ["Compilations", "Resident, MB", "Python objects", "Arrays alive"])
    step = EDITS // ROWS
    for done in range(0, EDITS, step):
        alive = edit(ipython, range(done, done + step))
        gc.collect()
        compilations, resident = jupyter_jit.stats()["compilations"], memory.status("VmRSS") / 1e6
        figures = str(compilations), resident, str(len(gc.get_objects())), str(alive)
        table.row(str(done + step), *figures)
