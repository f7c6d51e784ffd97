"""Jacobi relaxation of a Poisson problem written with shifted slices and Neumann edge copies."""

# %%
import numpy as np

ny, nx = 300, 300
h = 1.0 / (nx - 1)
xg, yg = np.meshgrid(np.linspace(0, 1, nx), np.linspace(0, 1, ny))
source = -80 * np.exp(-((xg - 0.3) ** 2 + (yg - 0.6) ** 2) / 0.02)
phi = 1.0 + xg


# %% jit
def relax(p, b, h, tol=1e-8, max_iter=600):
    it = 0
    change = 1.0
    while change > tol and it < max_iter:
        pn = p.copy()
        p[1:-1, 1:-1] = 0.25 * (
            pn[1:-1, 2:] + pn[1:-1, :-2] + pn[2:, 1:-1] + pn[:-2, 1:-1] - h**2 * b[1:-1, 1:-1]
        )
        p[0, :] = p[1, :]
        p[-1, :] = p[-2, :]
        change = np.abs(p - pn).sum() / np.abs(pn).sum()
        it += 1
    return p, it


# %% timed
result = relax(phi, source, h)
