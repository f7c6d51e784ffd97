"""Transverse magnetic waves on a Yee grid: three fields, updated in place, and a point source."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(2)
    n = round(640 * scale**0.5)
    ez, hx, hy = rng.normal(size=(n, n)), rng.normal(size=(n, n - 1)), rng.normal(size=(n - 1, n))
    return ez, hx, hy, np.sin(0.3 * np.arange(20)), 0.5


def kernel(ez, hx, hy, source, courant):
    centre = len(ez) // 2
    for t in range(len(source)):
        hx -= courant * (ez[:, 1:] - ez[:, :-1])
        hy += courant * (ez[1:, :] - ez[:-1, :])
        ez[1:-1, 1:-1] += courant * (hy[1:, 1:-1] - hy[:-1, 1:-1] - hx[1:-1, 1:] + hx[1:-1, :-1])
        ez[centre, centre] += source[t]
    return ez, hx, hy


def traffic(ez, hx, hy, source, courant):
    return 2 * (ez.nbytes + hx.nbytes + hy.nbytes) * len(source)


def loops(ez, hx, hy, source, courant):
    n = len(ez)
    for t in range(len(source)):
        for i in prange(n):
            e, x = ez[i], hx[i]
            for j in range(n - 1):
                x[j] -= courant * (e[j + 1] - e[j])
            if i < n - 1:
                below, y = ez[i + 1], hy[i]
                for j in range(n):
                    y[j] += courant * (below[j] - e[j])
        for i in prange(n - 2):
            e, x, above, y = ez[i + 1], hx[i + 1], hy[i], hy[i + 1]
            for j in range(n - 2):
                e[j + 1] += courant * (y[j + 1] - above[j + 1] - x[j + 1] + x[j])
        ez[n // 2, n // 2] += source[t]
    return ez, hx, hy


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(ez, hx, hy, source, courant):
        centre = len(ez) // 2

        def step(fields, pulse):
            ez, hx, hy = fields
            hx -= courant * (ez[:, 1:] - ez[:, :-1])
            hy += courant * (ez[1:, :] - ez[:-1, :])
            curl = hy[1:, 1:-1] - hy[:-1, 1:-1] - hx[1:-1, 1:] + hx[1:-1, :-1]
            ez += jnp.pad(courant * curl, 1)
            return (ez.at[centre, centre].add(pulse), hx, hy), None

        return jax.lax.scan(step, (ez, hx, hy), source)[0]

    return [jax.jit(run, donate_argnames=("ez", "hx", "hy"))]
