"""Two rank-one updates of a matrix, then products with its transpose and with itself."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial, serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(4)
    n = round(1900 * scale**0.5)
    return rng.random((n, n)), *(rng.random(n) for _ in range(6)), 1.5 / n, 1.2 / n


def kernel(A, p, q, r, s, y, shift, alpha, beta):
    A += np.outer(p, q) + np.outer(r, s)
    x = beta * (A.T @ y) + shift
    return A, alpha * (A @ x)


def traffic(A, *others):
    return 3 * A.nbytes


BLOCKS = 16


def loops(A, p, q, r, s, y, shift, alpha, beta):
    """The first product is summed during the update, by blocks of rows."""
    n = len(A)
    partial = np.zeros((BLOCKS, n))
    for block in prange(BLOCKS):
        total = partial[block]
        for i in range(block * n // BLOCKS, (block + 1) * n // BLOCKS):
            row, pi, ri, yi = A[i], p[i], r[i], y[i]
            for j in range(n):
                updated = row[j] + pi * q[j] + ri * s[j]
                row[j] = updated
                total[j] += yi * updated
    x = beta * partial.sum(axis=0) + shift
    w = np.empty(n)
    for i in prange(n):
        product = 0.0
        for j in range(n):
            product += A[i, j] * x[j]
        w[i] = alpha * product
    return A, w


@serial
def with_blas(A, p, q, r, s, y, shift, alpha, beta):
    for i in range(len(A)):
        row, pi, ri = A[i], p[i], r[i]
        for j in range(len(row)):
            row[j] += pi * q[j] + ri * s[j]
    return A, alpha * (A @ (beta * (y @ A) + shift))


NUMBA = [*serial_and_parallel(loops), with_blas]


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(A, p, q, r, s, y, shift, alpha, beta):
        A += jnp.outer(p, q) + jnp.outer(r, s)
        return A, alpha * (A @ (beta * (y @ A) + shift))

    return [jax.jit(run, donate_argnames="A")]
