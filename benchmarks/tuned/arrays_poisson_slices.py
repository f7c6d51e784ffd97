"""Tuned Numba version of poisson_slices. Update and both norms fused, swapped buffers, rows in parallel."""

# %%
import numpy as np

ny, nx = 300, 300
h = 1.0 / (nx - 1)
xg, yg = np.meshgrid(np.linspace(0, 1, nx), np.linspace(0, 1, ny))
source = -80 * np.exp(-((xg - 0.3) ** 2 + (yg - 0.6) ** 2) / 0.02)
phi = 1.0 + xg

# %% once
import numba


@numba.njit(parallel=True, fastmath=True)
def sweep(a, out, b, h2):
    n, m = a.shape
    diff = norm = 0.0
    for i in numba.prange(n - 2):
        up, mid, down, src, dst = a[i], a[i + 1], a[i + 2], b[i + 1], out[i + 1]
        d, s = 0.0, abs(mid[0]) + abs(mid[m - 1])
        for j in range(m - 2):
            v = 0.25 * (mid[j + 2] + mid[j] + down[j + 1] + up[j + 1] - h2 * src[j + 1])
            d += abs(v - mid[j + 1])
            s += abs(mid[j + 1])
            dst[j + 1] = v
        diff += d
        norm += s
    for j in range(m):
        out[0, j] = out[1, j]
        out[n - 1, j] = out[n - 2, j]
        diff += abs(out[0, j] - a[0, j]) + abs(out[n - 1, j] - a[n - 1, j])
        norm += abs(a[0, j]) + abs(a[n - 1, j])
    return diff / norm


def relax(p, b, h, tol=1e-8, max_iter=600):
    a, out = p, p.copy()
    it, change = 0, 1.0
    while change > tol and it < max_iter:
        change = sweep(a, out, b, h * h)
        a, out = out, a
        it += 1
    p[:] = a
    return p, it


# %% timed
result = relax(phi, source, h)
