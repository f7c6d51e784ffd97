"""The sample notebooks and kernels, made small enough for the emulation."""

import inspect
import re

import pytest

from benchmarks import kernels, notebooks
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
SERIAL = {"loops_dtw_distance": 7, "loops_rk4_ode": 14}


@pytest.mark.parametrize("name", notebooks.NAMES)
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
    module = kernels.load(name)
    text = inspect.getsource(module)
    functions = re.findall(r"^def \w+\((?:.*\n)(?:(?:[ )].*)?\n)*", text, flags=re.MULTILINE)
    plain = functions[: 1 + next(n for n, f in enumerate(functions) if f.startswith("def kernel"))]
    setup = f"from benchmarks.kernels.{name} import *\narguments = inputs(0.004)\n"
    names = [name for name, value in vars(module).items() if isinstance(value, list | dict)]
    forget = "".join(f"globals().pop({name!r}, None)\n" for name in names if name.isupper())
    script = f"{setup}{forget}# %% jit\n{''.join(plain[1:])}\n# %%\nresult = kernel(*arguments)"
    on_gpu(script, ulp=5000, partly=True)
