"""A QR factorisation by modified Gram-Schmidt, on the columns of a row-major matrix."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    shape = round(240 * scale**0.5), round(140 * scale**0.5)
    return (np.random.default_rng(8).normal(size=shape),)


def kernel(A):
    n = A.shape[1]
    Q, R = np.zeros_like(A), np.zeros((n, n))
    for j in range(n):
        v = A[:, j].copy()
        for i in range(j):
            R[i, j] = Q[:, i] @ v
            v -= R[i, j] * Q[:, i]
        R[j, j] = np.linalg.norm(v)
        Q[:, j] = v / R[j, j]
    return Q, R


def loops(A):
    """Columns become rows, and each finished one is taken out of all later ones at once."""
    m, n = A.shape
    V, R = A.T.copy(), np.zeros((n, n))
    for i in range(n):
        q = V[i]
        squares = 0.0
        for k in range(m):
            squares += q[k] * q[k]
        norm = np.sqrt(squares)
        R[i, i] = norm
        for k in range(m):
            q[k] /= norm
        for j in prange(i + 1, n):
            v = V[j]
            product = 0.0
            for k in range(m):
                product += q[k] * v[k]
            R[i, j] = product
            for k in range(m):
                v[k] -= product * q[k]
    return V.T, R


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(A):
        columns = jnp.arange(A.shape[1])

        def project(V, i):
            q = V[i] / jnp.linalg.norm(V[i])
            r = jnp.where(columns >= i, V @ q, 0)
            return V - jnp.outer(r, q), (q, r)

        Q, R = jax.lax.scan(project, A.T, columns)[1]
        return Q.T, R

    return [jax.jit(run)]
