"""What the magics say of the GPU."""

import shutil
import subprocess
import sys

import pytest

from tests.gpu.emulation import compilers

pytest.importorskip("IPython")

from IPython.core.error import UsageError

from jupyter_jit import StrictError
from tests.notebook.conftest import notebook  # noqa: F401

# ruff: noqa: F811

CELL = """%%jit --target gpu
def größe(u, kernel):
    for t in range(3):
        u[1:-1] = np.sqrt(u[2:] + u[:-2]) * kernel
    for i in range(1, len(u)):
        u[i] += u[i - 1] * 0.5
    return u.sum()
"""


@pytest.fixture
def no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)


def define(notebook, cell=CELL):
    notebook.run("import numpy as np")
    return notebook.run(cell)


@pytest.mark.parametrize("magic", ["%%jit --target gpu", "%%jit --eager"])
def test_cuda_prints_one_file_that_compiles_and_needs_no_cupy(magic, notebook, no_cupy, tmp_path):
    define(notebook, CELL.replace("%%jit --target gpu", magic))
    notebook.run("größe(np.ones(500, 'f4'), 2.0), größe(np.ones(500), 2.0)")
    source = notebook.run("%jit_explain --cuda größe").out
    assert source.count("__global__") >= 4
    assert source.count("namespace jj {") == 1
    assert "#include" not in source
    assert compilers.by_nvrtc(source, "sm_90")
    if "gpu" in magic and shutil.which("nvcc"):
        (tmp_path / "kernels.cu").write_text(source)
        subprocess.run(["nvcc", "-cubin", "kernels.cu"], cwd=tmp_path, check=True)


def test_cuda_says_what_it_needs_of_a_function_that_never_ran(notebook, no_cupy):
    define(notebook)
    error = notebook.attempt("%jit_explain --cuda größe").error
    assert isinstance(error, UsageError)
    assert "call it once" in str(error)


def test_strict_does_not_run_the_cell_without_a_gpu(notebook, no_cupy):
    assert isinstance(notebook.attempt("%%jit --target gpu --strict\nx = 1").error, StrictError)
    assert "x" not in notebook.names


def test_the_report_has_devices_launches_bytes_and_times(notebook, device):
    assert define(notebook).err == ""
    text = notebook.run("%jit_explain größe(np.ones(500), 2.0)").out
    (variant,) = notebook.report("größe")["regions"][0]["variants"]
    by_line = {loop["span"]["line"]: loop for loop in variant["loops"]}
    assert {n: loop["gpu"]["applied"] for n, loop in by_line.items()} == {
        3: False,
        4: True,
        5: False,
        7: True,
    }
    assert by_line[4]["launch"] == {"count": 6, "blocks": 2, "threads": 256}
    assert variant["transfers"] == {
        "uploads": 2,
        "downloads": 1,
        "bytes_up": 8000,
        "bytes_down": 4000,
    }
    assert (
        0
        < variant["timing"]["kernel"] + variant["timing"]["transfer"]
        < variant["timing"]["native"]
    )
    for words in (
        "on the GPU",
        "which iteration i - 1 writes",
        "6 launches",
        "to the GPU in 2 transfers",
        "kernels",
    ):
        assert words in " ".join(text.split())
