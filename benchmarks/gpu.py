"""For a machine with a GPU: runs the device's tests, then times `jit` beside CuPy and JAX.

It needs NumPy, SciPy, Numba, CuPy, JAX and pytest, but not IPython.
"""

import argparse
import importlib.util
import subprocess
import sys
import time
from types import FunctionType

import numpy as np

import jupyter_jit
from benchmarks import notebooks
from benchmarks.checks import assert_agrees, assert_no_internal_errors
from benchmarks.processes import fresh
from benchmarks.tables import Table, summary

LARGER = {
    "arrays_black_scholes": {"400_000": "16_000_000"},
    "arrays_gray_scott": {"size = 256": "size = 4096"},
    "arrays_kde_bandwidth": {"900": "9000", "1100": "11_000"},
    "arrays_kmeans_lloyd": {"40_000": "4_000_000"},
    "arrays_poisson_slices": {"300, 300": "4096, 4096"},
}
PASSES, STREAMED, STEPS = 4, 1 << 27, 20


def _cells(folder, name, sizes):
    text = (notebooks.HERE / folder / f"{name}.py").read_text(encoding="utf-8")
    for old, new in sizes.items():
        assert old in text, f"{name} has no {old}"
        text = text.replace(old, new)
    return [cell for _, cell in notebooks.cells_of(text)]


def _best(one_pass):
    """A pass gives its seconds in all, those without transfers, and its answer."""
    passes = [one_pass() for _ in range(PASSES)]
    return min(each[0] for each in passes), min(each[1] for each in passes), passes[-1][2]


def _timed(cell, names):
    start = time.perf_counter()
    exec(cell, names)
    return time.perf_counter() - start


def _timing(functions):
    reports = [jupyter_jit.explain(function) for function in functions]
    notices = [notice.text for report in reports for notice in report.notices]
    assert not notices, notices
    regions = [region for report in reports for region in report.regions]
    return sum(each.timing.transfer for each in regions), sum(
        each.timing.kernel for each in regions
    )


def ours(name, sizes):
    (setup, definitions, timed), names = _cells("workloads", name, sizes), {}
    exec(setup + definitions, names)
    functions = {
        key: jupyter_jit.jit(value, target="gpu")
        for key, value in names.items()
        if isinstance(value, FunctionType) and value.__globals__ is names
    }
    names.update(functions)

    def one_pass():
        exec(setup, names)
        before, _ = _timing(functions.values())
        seconds = _timed(timed, names)
        after, kernels = _timing(functions.values())
        assert kernels, f"{name} ran no kernel"
        return seconds, seconds - (after - before), names["result"]

    best = _best(one_pass)
    assert_no_internal_errors(name)
    return best


def by_cupy(name, sizes):
    """The notebook as it is, with CuPy in NumPy's place."""
    import cupy
    from cupyx.scipy.special import erf

    setup, definitions, timed = _cells("workloads", name, sizes)
    wait = cupy.cuda.get_current_stream().synchronize

    def one_pass():
        exec(setup, names := {})
        used = set(compile(timed, name, "exec").co_names)
        start = time.perf_counter()
        names |= {
            k: cupy.asarray(v) for k, v in names.items() if k in used and type(v) is np.ndarray
        }
        wait()
        exec(definitions, names := names | {"np": cupy, "erf": erf, "wait": wait})
        resident = _timed(f"{timed}\nwait()", names)
        result = names["result"]
        result = tuple(map(cupy.asnumpy, result)) if type(result) is tuple else cupy.asnumpy(result)
        return time.perf_counter() - start, resident, result

    return _best(one_pass)


def by_jax(name, sizes):
    (setup, definitions, *steps), names = _cells("tuned_jax", name, sizes), {}
    exec(setup + definitions, names)

    def one_pass():
        exec(setup, names)
        seconds = [_timed(cell, names) for cell in steps]
        return sum(seconds), seconds[1], names["result"]

    return _best(one_pass)


def scale(x, y, steps):
    for step in range(steps):
        y[:] = x * (step + 1.5)


def triad(x, y, steps):
    for _ in range(steps):
        y += 0.5 * x


def total(x, y, steps):
    for step in range(steps):
        y[step] = (x * (step + 1.5)).sum()


# With how many times each goes over an array in a step.
STREAMS = {scale: 2, triad: 3, total: 1}


def stream(function, size, dtype):
    """Returns the bytes that the kernels move in a second."""
    x, y = np.ones((2, size), dtype)
    compiled, seconds = jupyter_jit.jit(function, target="gpu"), []
    for _ in range(PASSES):
        _, before = _timing([compiled])
        compiled(x, y, STEPS)
        seconds.append(_timing([compiled])[1] - before)
    return STREAMS[function] * STEPS * x.nbytes / min(seconds)


def copy_bandwidth(size):
    import cupy
    from cupyx.profiler import benchmark

    x, y = cupy.ones((2, size))
    times = benchmark(y.data.copy_from_device_async, (x.data, x.nbytes), n_repeat=STEPS).gpu_times
    return 2 * x.nbytes / times.min()


def compare_workloads():
    peers = {"CuPy": by_cupy, "JAX": by_jax}
    headings = ["jit, ms", *(f"× {peer}{how}" for how in ("", ", resident") for peer in peers)]
    table, rows = Table("Workload", 18, headings), []
    for name, sizes in LARGER.items():
        *seconds, answer = fresh(ours, name, sizes)
        theirs = {peer: fresh(run, name, sizes) for peer, run in peers.items()}
        for peer, (*_, expected) in theirs.items():
            assert_agrees(answer, expected, f"{name} against {peer}")
        rows.append([each[how] / seconds[how] for how in (0, 1) for each in theirs.values()])
        table.row(name.removeprefix("arrays_"), seconds[0] * 1e3, *rows[-1])
    table.row("Geometric mean", None, *map(summary, zip(*rows)))


def compare_streams():
    copied = fresh(copy_bandwidth, STREAMED)
    table = Table("Stream", 18, ["float32, GB/s", "× a copy", "float64, GB/s", "× a copy"])
    for function in STREAMS:
        rates = [fresh(stream, function, STREAMED, dtype) for dtype in ("f4", "f8")]
        table.row(function.__name__, *(x for rate in rates for x in (rate / 1e9, rate / copied)))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--only", choices=["tests", "benchmark"])
    only = parser.parse_args().only
    try:
        jupyter_jit.jit(lambda: None, target="gpu", strict=True)
    except jupyter_jit.StrictError as error:
        parser.error(str(error))
    if only != "tests" and not importlib.util.find_spec("jax"):
        parser.error("JAX is missing: install it with CUDA support, or pass `--only tests`")
    if only != "benchmark":
        tests = notebooks.HERE.parent / "tests" / "gpu"
        if status := subprocess.call([sys.executable, "-m", "pytest", "-m", "device", tests]):
            sys.exit(status)
    if only != "tests":
        compare_workloads()
        print()
        compare_streams()


if __name__ == "__main__":
    main()
