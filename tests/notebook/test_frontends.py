"""The extension in real front ends, each in a process of its own."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.usefixtures("child_environment")

TOUR = Path(__file__).parents[2] / "notebooks" / "tour.ipynb"
LOOP = "total = 0\nfor i in range(1000):\n    total += i\n"
CHECK_STATS = """\
import jupyter_jit
assert jupyter_jit.stats()["native_runs"] > 0
assert jupyter_jit.stats()["internal_errors"] == 0
"""


def execute(book, folder, **options):
    NotebookClient(book, timeout=300, resources={"metadata": {"path": folder}}, **options).execute()


def shown(cell):
    is_jit = cell.source.startswith("%%jit")
    own = (o for o in cell.outputs if not (is_jit and o.output_type == "display_data"))
    parts = (o.get("text") or o.get("ename") or o["data"]["text/plain"] for o in own)
    return "".join(parts)


def test_tour_is_stored_without_outputs():
    book = nbformat.read(TOUR, as_version=4)
    nbformat.validate(book)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in book.cells)


def test_every_jit_cell_of_the_tour_runs_natively(tmp_path):
    book = nbformat.read(TOUR, as_version=4)
    for cell in book.cells:
        if cell.source.startswith("%%jit"):
            cell.source += (
                "\nimport jupyter_jit"
                "\nassert jupyter_jit.stats()['native_runs'] > globals().get('runs_so_far', 0)"
                "\nruns_so_far = jupyter_jit.stats()['native_runs']"
            )
    book.cells.append(nbformat.v4.new_code_cell(CHECK_STATS))
    execute(book, tmp_path)
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert any(": native" in output.get("data", {}).get("text/plain", "") for output in outputs)


def test_the_sparse_simulation_runs_natively_and_keeps_its_mass(tmp_path):
    book = nbformat.read(TOUR.with_name("sparse.ipynb"), as_version=4)
    for cell in book.cells:
        cell.source = cell.source.replace("radius=30", "radius=4").replace("=150", "=15")
    kept = "assert np.isclose(fields[0].to_coordinates()[1].sum(), len(particles[0]))"
    book.cells.append(nbformat.v4.new_code_cell(CHECK_STATS + kept))
    execute(book, tmp_path)
    assert "Fields mass, flow_x, flow_y" in book.cells[-2].outputs[0]["data"]["text/plain"]


def test_the_manual_on_meshes_and_their_simulation_run_natively(tmp_path):
    book = nbformat.read(TOUR.with_name("mesh.ipynb"), as_version=4)
    for cell in book.cells:
        cell.source = cell.source.replace("SIDE = 8", "SIDE = 2")
    explained = book.cells[-1]
    sags = "assert np.isclose(np.sum(mass), 4) and -3 < x.to_numpy()[:, 2].min() < -0.3"
    manual = (
        (TOUR.parents[1] / "docs" / "meshes.md").read_text().replace("%%jit\n", "%%jit --eager\n")
    )
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    book.cells += map(nbformat.v4.new_code_cell, [sags, *examples, CHECK_STATS])
    execute(book, tmp_path)
    report = explained.outputs[0]["data"]["text/plain"]
    assert "Mesh of tetrahedra" in report
    assert re.search(r"parallel .*force\[a\] -= pull", report)


def test_the_manual_on_gradients_runs_and_their_notebook_finds_the_flaw(tmp_path):
    book = nbformat.read(TOUR.with_name("fitting.ipynb"), as_version=4)
    for cell in book.cells:
        cell.source = cell.source.replace("= 64, 200, 20", "= 40, 60, 6")
    fits = "assert fit.success and abs(found - truth).max() < 0.04"
    manual = (TOUR.parents[1] / "docs" / "gradients.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    book.cells += map(nbformat.v4.new_code_cell, [fits, *examples, CHECK_STATS])
    execute(book, tmp_path)


def test_kernel(tmp_path):
    expected = {
        "%load_ext jupyter_jit": "",
        f"%%jit --eager\n{LOOP}total": "499500",
        CHECK_STATS: "",
        "%%jit\ntotal;": "",
        "%%jit": "",
        "%%jit\nimport asyncio\nawait asyncio.sleep(0, 'awaited')": "'awaited'",
        "%%jit --nope\nawait asyncio.sleep(0, 'ran')": "UsageError: %%jit --nope",
        "%%jit\n!echo from a shell": "from a shell",
        "%%jit\n1 / 0": "ZeroDivisionError",
        "%jit_explain": "In[9]",
        "%%jit\nimport inspect\ndef f(): pass\ninspect.getsource(f)": r"'def f(): pass\n'",
    }
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in expected])
    execute(book, tmp_path, allow_errors=True)
    for cell, start in zip(book.cells, expected.values()):
        assert shown(cell).startswith(start) if start else not shown(cell), shown(cell)


def test_terminal(tmp_path):
    typed = (
        "%load_ext jupyter_jit\n"
        f"%%jit --eager\n{LOOP}total\n\n\n"
        "%jit_explain\n"
        "import jupyter_jit; print('ran natively:', jupyter_jit.stats()['native_runs'] > 0)\n"
        "exit\n"
    )
    command = [sys.executable, "-m", "IPython", "--simple-prompt", "--colors=nocolor"]
    done = subprocess.run(
        command, input=typed.encode(), capture_output=True, cwd=tmp_path, timeout=300, check=True
    )
    out = done.stdout.decode(errors="replace")
    assert "Out[2]: 499500" in out
    assert "3 | for i in range(1000):" in out
    assert "ran natively: True" in out
