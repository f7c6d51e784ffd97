"""Inverse iteration with a Cholesky factor: forward and back substitution, again and again."""

import numpy as np

from benchmarks.tuning import serial


def inputs(scale):
    rng = np.random.default_rng(6)
    n = round(1000 * scale**0.5)
    L = np.tril(rng.uniform(-1, 1, (n, n))) / n
    np.fill_diagonal(L, rng.uniform(1, 2, n))
    return L, rng.random(n), 12


def solve(L, b):
    n = len(b)
    x = np.zeros(n)
    for i in range(n):
        x[i] = (b[i] - np.dot(L[i, :i], x[:i])) / L[i, i]
    for i in range(n - 1, -1, -1):
        x[i] /= L[i, i]
        x[:i] -= x[i] * L[i, :i]
    return x


def kernel(L, x, iterations):
    for _ in range(iterations):
        x = solve(L, x)
        x /= np.linalg.norm(x)
    return x


def traffic(L, x, iterations):
    return L.nbytes * iterations  # a triangle each way


@serial
def loops(L, x, iterations):
    n = len(x)
    for _ in range(iterations):
        for i in range(n):
            known = 0.0
            for j in range(i):
                known += L[i, j] * x[j]
            x[i] = (x[i] - known) / L[i, i]
        for i in range(n - 1, -1, -1):
            row = L[i]
            xi = x[i] / row[i]
            x[i] = xi
            for j in range(i):
                x[j] -= xi * row[j]
        x /= np.sqrt(np.sum(x * x))
    return x


NUMBA = [loops]


def jax_forms():
    import jax
    import jax.numpy as jnp
    from jax import lax

    def run(L, x, iterations):
        # Shapes are static, so whole rows stand in for slices. The zeros of L and x are the mask.
        n, diagonal = len(x), jnp.diag(L)

        def iterate(_, b):
            def forward(i, y):
                return y.at[i].set((b[i] - L[i] @ y) / diagonal[i])

            def back(rest, i):
                xi = rest[i] / diagonal[i]
                return rest - xi * L[i], xi

            y = lax.fori_loop(0, n, forward, jnp.zeros(n))
            x = lax.scan(back, y, jnp.arange(n), reverse=True)[1]
            return x / jnp.linalg.norm(x)

        return lax.fori_loop(0, iterations, iterate, x)

    return [jax.jit(run, static_argnames="iterations")]
