"""The Cholesky factor, an element at a time, from dot products of short slices."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    n = round(280 * scale**0.5)
    noise = np.random.default_rng(7).random((n, n))
    return (noise + noise.T + n * np.eye(n),)


def kernel(A):
    n = len(A)
    L = np.zeros_like(A)
    for j in range(n):
        L[j, j] = np.sqrt(A[j, j] - np.sum(L[j, :j] ** 2))
        for i in range(j + 1, n):
            L[i, j] = (A[i, j] - L[i, :j] @ L[j, :j]) / L[j, j]
    return L


def loops(A):
    n = len(A)
    L = np.zeros_like(A)
    for j in range(n):
        pivot_row = L[j]
        squares = 0.0
        for k in range(j):
            squares += pivot_row[k] * pivot_row[k]
        pivot = np.sqrt(A[j, j] - squares)
        pivot_row[j] = pivot
        for i in prange(j + 1, n):
            row = L[i]
            product = 0.0
            for k in range(j):
                product += row[k] * pivot_row[k]
            row[j] = (A[j, i] - product) / pivot
    return L


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(A):
        # Shapes are static, so a column comes from a product with all of L, zeros included.
        rows = jnp.arange(len(A))

        def column(j, L):
            rest = A[j] - L @ L[j]
            return L.at[:, j].set(jnp.where(rows >= j, rest / jnp.sqrt(rest[j]), 0))

        return jax.lax.fori_loop(0, len(A), column, jnp.zeros_like(A))

    return [jax.jit(run)]
