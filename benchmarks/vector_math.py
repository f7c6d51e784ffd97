"""Our vector `exp`, `log` and their kin against NumPy's own loops, on one core and in the cache."""

import time
from statistics import geometric_mean

import numpy as np
from scipy import special

import jupyter_jit

SIZE, SWEEPS, PASSES = 4096, 20, 15

# The range of each function's first argument. A second one is always from -3 to 3.
RANGES = {
    **dict.fromkeys((np.exp, np.exp2, np.expm1, np.sinh, np.cosh, np.tanh), (-5, 5)),
    **dict.fromkeys((np.log, np.log2, np.log10, np.log1p, np.power, np.cbrt), (0.01, 100)),
    **dict.fromkeys((np.sin, np.cos, np.tan, np.arctan, np.arctan2, np.arcsinh), (-10, 10)),
    **dict.fromkeys((np.arcsin, np.arccos, np.arctanh), (-0.99, 0.99)),
    **dict.fromkeys((np.arccosh, np.hypot, np.remainder, np.logaddexp), (1, 10)),
    **dict.fromkeys((special.erf, special.erfc, special.ndtr, special.expit), (-4, 4)),
}


def in_numpy(ufunc, out, *operands):
    for _ in range(SWEEPS):
        ufunc(*operands, out=out)


def unary(ufunc, out, x):
    for _ in range(SWEEPS):
        for i in range(len(out)):
            out[i] = ufunc(x[i])


def binary(ufunc, out, x, y):
    for _ in range(SWEEPS):
        for i in range(len(out)):
            out[i] = ufunc(x[i], y[i])


def measure(ufunc, dtype):
    """Returns NumPy's time for an element and ours, in nanoseconds."""
    rng = np.random.default_rng(0)
    operands = [rng.uniform(*limits, SIZE).astype(dtype) for limits in (RANGES[ufunc], (-3, 3))]
    kernel = unary if ufunc.nin == 1 else binary
    # A copy, since a function is compiled for only so many kinds of arguments.
    kernel = type(kernel)(kernel.__code__.replace(co_name=f"{ufunc.__name__}_{dtype}"), globals())
    rivals = in_numpy, jupyter_jit.jit(kernel, fast=True, strict=True, threads=1)
    outputs, seconds = np.empty((2, SIZE), dtype), np.empty((PASSES, 2))
    for times in seconds:
        for number, function in enumerate(rivals):
            start = time.perf_counter()
            function(ufunc, outputs[number], *operands[: ufunc.nin])
            times[number] = time.perf_counter() - start
    np.testing.assert_allclose(outputs[1], outputs[0], rtol=32 * np.finfo(dtype).eps)
    return seconds.min(axis=0) * 1e9 / (SIZE * SWEEPS)


def main():
    print(f"{'':16}{'float32':>27}{'float64':>27}")
    print(f"{'ns an element':16}" + f"{'NumPy':>9}{'ours':>9}{'x NumPy':>9}" * 2)
    ratios = []
    for ufunc in RANGES:
        times = [measure(ufunc, dtype) for dtype in ("float32", "float64")]
        ratios.append([theirs / ours for theirs, ours in times])
        cells = (f"{theirs:9.2f}{ours:9.2f}{theirs / ours:9.2f}" for theirs, ours in times)
        print(f"{ufunc.__name__:16}{''.join(cells)}", flush=True)
    print(f"{'geometric mean':16}" + "".join(f"{geometric_mean(c):27.2f}" for c in zip(*ratios)))
