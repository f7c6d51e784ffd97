"""Pearson's correlations between the columns of a tall table, some of which are constant."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(9)
    rows = round(30_000 * scale)
    data = rng.random((rows, 100)) + rng.random((rows, 1))
    data[:, ::25] = 3.0
    return (data,)


def kernel(data):
    spread = data.std(axis=0)
    spread[spread < 1e-12] = 1.0
    z = (data - data.mean(axis=0)) / spread
    return np.clip(z.T @ z / len(data), -1, 1)


def loops(data):
    """The covariances hold the spreads, so the table is only centred."""
    n, m = data.shape
    mean = np.zeros(m)
    for i in range(n):
        for j in range(m):
            mean[j] += data[i, j]
    mean /= n
    centred = np.empty_like(data)
    for i in prange(n):
        for j in range(m):
            centred[i, j] = data[i, j] - mean[j]
    out = centred.T @ centred
    spread = np.empty(m)
    for j in range(m):
        deviation = np.sqrt(out[j, j] / n)
        spread[j] = 1.0 if deviation < 1e-12 else deviation
    for i in range(m):
        for j in range(m):
            out[i, j] = min(max(out[i, j] / (n * spread[i] * spread[j]), -1.0), 1.0)
    return out


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(data):
        centred = data - data.mean(axis=0)
        covariance = centred.T @ centred / len(data)
        spread = jnp.sqrt(jnp.diag(covariance))
        spread = jnp.where(spread < 1e-12, 1.0, spread)
        return jnp.clip(covariance / jnp.outer(spread, spread), -1, 1)

    return [jax.jit(run)]
