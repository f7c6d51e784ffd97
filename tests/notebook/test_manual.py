"""The manual's pages on the cache, workers and other tools, each run by a real kernel."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

pytestmark = pytest.mark.usefixtures("child_environment", "cache_folder")

DOCS = Path(__file__).parents[2] / "docs"
NATIVE = """\
import jupyter_jit
assert jupyter_jit.stats()["native_runs"] and not jupyter_jit.stats()["internal_errors"]
"""


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def save(cells, folder):
    book = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, [*cells, NATIVE])])
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python", "language": "python"}
    nbformat.write(book, folder / "in.ipynb")
    return folder / "in.ipynb"


def printed(book):
    outputs = (output for cell in book["cells"] for output in cell["outputs"])
    return "".join(output["text"] for output in outputs if output.get("name") == "stdout")


def through_papermill(cells, folder):
    import papermill

    book = papermill.execute_notebook(
        save(cells, folder), None, cwd=folder, progress_bar=False, execution_timeout=300
    )
    return printed(book)


def test_a_restarted_kernel_gives_llvm_nothing_to_do(tmp_path):
    first = through_papermill(examples("cache.md"), tmp_path).split()
    without_llvm = "from jupyter_jit.backends.cpu import engine\ndel engine._compile"
    second = through_papermill([without_llvm, *examples("cache.md")], tmp_path).split()
    assert (first[1], second) == ("1", [first[0], "0"])


def test_threads_joblib_and_dask_run_native_code(tmp_path):
    in_workers = """\
def watched():
    import os
    longest_collatz(1, 200_000)
    return jupyter_jit.stats()["native_runs"], os.getpid()
import os
for runs, process in Parallel(n_jobs=2)([delayed(watched)()]):
    assert runs and process != os.getpid()
assert len(counts) == 2 and sum(each["native_runs"] for each in counts.values())
assert not any(each["internal_errors"] for each in counts.values())
"""
    assert through_papermill([*examples("scaling.md"), in_workers], tmp_path).split() == ["442"] * 3


def test_nbconvert_runs_the_other_tools(tmp_path):
    book = save(examples("other-tools.md"), tmp_path)
    command = [sys.executable, "-m", "nbconvert", "--execute", "--to=markdown", "--stdout", book]
    text = subprocess.check_output(command, text=True, timeout=300)
    assert "1.644933" in text
    assert "per loop" in text
