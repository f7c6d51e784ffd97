"""Tuned Numba version of gray_scott. Fused update with swapped buffers and peeled edge columns, rows in parallel."""

# %%
import numpy as np

rng = np.random.default_rng(4)
size = 256
U = 1 - 0.02 * rng.random((size, size))
V = 0.02 * rng.random((size, size)) + 0.001
U[108:148, 108:148] = 0.5
V[108:148, 108:148] = 0.25

# %% once
import numba


@numba.njit(fastmath=True, inline="always")
def cell(u, v, un, vn, i, up, down, j, left, right, Du, Dv, F, k):
    a, b = u[i, j], v[i, j]
    uvv = a * b * b
    un[i, j] = (
        a + Du * (u[up, j] + u[down, j] + u[i, left] + u[i, right] - 4 * a) - uvv + F * (1 - a)
    )
    vn[i, j] = (
        b + Dv * (v[up, j] + v[down, j] + v[i, left] + v[i, right] - 4 * b) + uvv - (F + k) * b
    )


@numba.njit(parallel=True, fastmath=True)
def step(u, v, un, vn, Du, Dv, F, k):
    n, m = u.shape
    for row in numba.prange(n):
        i = np.int64(row)
        up, down = (i - 1) % n, (i + 1) % n
        cell(u, v, un, vn, i, up, down, 0, m - 1, 1, Du, Dv, F, k)
        for j in range(m - 2):
            cell(u, v, un, vn, i, up, down, j + 1, j, j + 2, Du, Dv, F, k)
        cell(u, v, un, vn, i, up, down, m - 1, m - 2, 0, Du, Dv, F, k)


def gray_scott(U, V, steps, Du=0.16, Dv=0.08, F=0.035, k=0.06):
    u, v, un, vn = U, V, np.empty_like(U), np.empty_like(V)
    for _ in range(steps):
        step(u, v, un, vn, Du, Dv, F, k)
        u, v, un, vn = un, vn, u, v
    U[:], V[:] = u, v
    return U, V


# %% timed
result = gray_scott(U, V, 600)
