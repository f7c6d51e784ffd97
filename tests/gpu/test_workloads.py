"""The sample notebooks and kernels, made small enough for the emulation."""

import inspect
import itertools

import pytest

from benchmarks import gpu, kernels, notebooks
from benchmarks.checks import assert_agrees
from tests.gpu.checking import loops_on, on_gpu
from tests.runtime.harness import partly_native

pytestmark = pytest.mark.usefixtures("device")

SMALLER = {
    "arrays_black_scholes": {"400_000": "3000", "1.4, 25": "1.4, 3"},
    "arrays_gray_scott": {"size = 256": "size = 40", "108:148": "10:20", "600": "12"},
    "arrays_kde_bandwidth": {"900": "90", "1100": "110", "1.0, 24": "1.0, 3"},
    "arrays_kmeans_lloyd": {"40_000": "900", "n_iter=30": "n_iter=3"},
    "arrays_poisson_slices": {"300, 300": "40, 70", "600": "12"},
    "loops_dtw_distance": {"150, 220": "15, 22", "range(7)": "range(3)"},
    "loops_heat_stencil": {"130, 130": "70, 95", "56": "5"},
    "loops_histogram_scatter": {"350_000": "3000"},
    "loops_image_median_sobel": {":260, :300": ":40, :70"},
    "loops_mandelbrot_escape": {"640, 480": "64, 48"},
    "loops_nbody_leapfrog": {"N = 90": "N = 20", "steps=12": "steps=3"},
    "loops_rk4_ode": {"45001": "401"},
}
SCALES = {"softmax": 0.04, "gram_schmidt": 0.005, "triangular_solve": 0.001}
SERIAL = {"loops_dtw_distance": 6, "loops_rk4_ode": 14}


@pytest.mark.parametrize("name", SMALLER)
def test_notebook(name):
    script = (notebooks.HERE / "workloads" / f"{name}.py").read_text(encoding="utf-8")
    for old, new in SMALLER[name].items():
        assert old in script
        script = script.replace(old, new)
    if name in SERIAL:
        assert SERIAL[name] in loops_on(partly_native(script, target="gpu", ulp=500), on_gpu=False)
    else:
        on_gpu(script, ulp=5000, partly=True)


@pytest.mark.parametrize("name", kernels.NAMES)
def test_kernel(name):
    """Extents stay above those that are compiled as constants, and steps are cut to two."""
    module = kernels.load(name)
    functions = kernels.functions_of(module)
    constants = {
        key for function in functions for key in function.__code__.co_names
        if isinstance(getattr(module, key, None), int | float)
    }  # fmt: skip
    script = f"""
from benchmarks.kernels.{name} import {", ".join(["inputs", *constants])}
arguments = [min(x, 2) if type(x) is int else x for x in inputs({SCALES.get(name, 0.02)})]
# %% jit
{"".join(map(inspect.getsource, functions))}
# %%
result = kernel(*arguments)
"""
    on_gpu(script, ulp=5000, partly=True)


@pytest.mark.parametrize("name", ["arrays_black_scholes", "arrays_gray_scott"])
def test_the_benchmark_times_the_right_answer(name, monkeypatch):
    monkeypatch.setattr(gpu, "PASSES", 1)
    # It counts for the whole process, in which other tests provoke errors. A fixture counts ours.
    monkeypatch.setattr(gpu, "assert_no_internal_errors", lambda name: None)
    exec("".join(gpu._cells("workloads", name, SMALLER[name])), expected := {})
    whole, resident, answer = gpu.ours(name, SMALLER[name])
    assert_agrees(answer, expected["result"], name)
    assert 0 < resident < whole


def test_the_benchmark_finds_its_sizes_in_every_form():
    for (name, sizes), folder in itertools.product(gpu.LARGER.items(), ["workloads", "tuned_jax"]):
        assert len(gpu._cells(folder, name, sizes)) == (3 if folder == "workloads" else 5)


@pytest.mark.parametrize("function", gpu.STREAMS)
def test_the_benchmark_streams_on_the_device(function, monkeypatch):
    monkeypatch.setattr(gpu, "PASSES", 1)
    assert gpu.stream(function, 1000, "f4") > 0
