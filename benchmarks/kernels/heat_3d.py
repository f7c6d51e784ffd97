"""Explicit steps of the heat equation in a cube, with a seven-point stencil."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    n = round(88 * scale ** (1 / 3))
    return np.random.default_rng(3).uniform(20, 100, (n, n, n)), 0.1, 12


def laplacian(T):
    return (
        T[2:, 1:-1, 1:-1]
        + T[:-2, 1:-1, 1:-1]
        + T[1:-1, 2:, 1:-1]
        + T[1:-1, :-2, 1:-1]
        + T[1:-1, 1:-1, 2:]
        + T[1:-1, 1:-1, :-2]
        - 6 * T[1:-1, 1:-1, 1:-1]
    )


def kernel(T, alpha, steps):
    for _ in range(steps):
        T[1:-1, 1:-1, 1:-1] += alpha * laplacian(T)
    return T


def traffic(T, alpha, steps):
    return 2 * T.nbytes * steps


def loops(T, alpha, steps):
    n = len(T)
    new = T.copy()
    for _ in range(steps):
        for i in prange(n - 2):
            for j in range(n - 2):
                for k in range(n - 2):
                    here = T[i + 1, j + 1, k + 1]
                    around = T[i + 2, j + 1, k + 1] + T[i, j + 1, k + 1]
                    around += T[i + 1, j + 2, k + 1] + T[i + 1, j, k + 1]
                    around += T[i + 1, j + 1, k + 2] + T[i + 1, j + 1, k]
                    new[i + 1, j + 1, k + 1] = here + alpha * (around - 6 * here)
        T, new = new, T
    return T


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def updated(T, change):
        return T.at[1:-1, 1:-1, 1:-1].set(T[1:-1, 1:-1, 1:-1] + change)

    def padded(T, change):
        return T + jnp.pad(change, 1)

    def form(add):
        def run(T, alpha, steps):
            def step(_, T):
                return add(T, alpha * laplacian(T))

            return jax.lax.fori_loop(0, steps, step, T, unroll=2)

        return jax.jit(run, static_argnames="steps", donate_argnames="T")

    return [form(updated), form(padded)]
