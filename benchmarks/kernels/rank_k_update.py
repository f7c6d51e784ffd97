"""The lower triangle of beta C + alpha A A^T, a slice of a row at a time."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial, serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(5)
    n, depth = round(180 * scale**0.5), round(120 * scale**0.5)
    return rng.random((n, n)), rng.random((n, depth)), 1.5, 0.8


def kernel(C, A, alpha, beta):
    n, depth = A.shape
    for end in range(1, n + 1):
        row = C[end - 1, :end]
        row *= beta
        for k in range(depth):
            row += alpha * A[end - 1, k] * A[:end, k]
    return C


def loops(C, A, alpha, beta):
    n, depth = A.shape
    for turn in prange(n):
        # Short and long rows alternate, so that the threads get equal shares.
        half = np.int64(turn) // 2
        i = n - 1 - half if turn % 2 else half
        for j in range(i + 1):
            product = 0.0
            for k in range(depth):
                product += A[i, k] * A[j, k]
            C[i, j] = beta * C[i, j] + alpha * product
    return C


@serial
def with_blas(C, A, alpha, beta):
    products = A @ A.T
    for i in range(len(C)):
        for j in range(i + 1):
            C[i, j] = beta * C[i, j] + alpha * products[i, j]
    return C


NUMBA = [*serial_and_parallel(loops), with_blas]


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(C, A, alpha, beta):
        return jnp.where(jnp.tri(len(C), dtype=bool), beta * C + alpha * (A @ A.T), C)

    return [jax.jit(run, donate_argnames="C")]
