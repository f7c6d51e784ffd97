"""Tuned Numba version of soil_column_scipy. Assembly fused with its own tridiagonal solve, since solve_banded cannot be called from Numba."""

# %%
from dataclasses import dataclass

import numpy as np


@dataclass
class Site:
    depth: float = 6.0
    kappa: float = 6e-7
    mean_temp: float = 284.0
    swing: float = 11.0


site = Site()
nz = 300
dz = site.depth / (nz - 1)
dt = 3 * 3600.0
n_steps = 2200
temp = np.full(nz, site.mean_temp)

# %% once
import numba


@numba.njit(fastmath=True, error_model="numpy")
def advance(temp, lo, hi, dt, dz, kappa0, mean, swing, probe):
    nz = len(temp)
    c, d = np.empty(nz), np.empty(nz)
    for n in range(lo, hi):
        ck, dk = 0.0, mean + swing * np.sin(2 * np.pi * (n + 1) * dt / (365 * 86400))
        c[0], d[0] = ck, dk
        for k in range(1, nz - 1):
            r = kappa0 * (1 + 0.01 * (temp[k] - mean)) * dt / (dz * dz)
            inv = 1 / (1 + 2 * r + r * ck)
            ck, dk = -r * inv, (temp[k] + r * dk) * inv
            c[k], d[k] = ck, dk
        below = temp[nz - 1] = mean
        for k in range(nz - 2, -1, -1):
            below = d[k] - c[k] * below
            temp[k] = below
        probe[n] = temp[50]


def run(temp, site, dt, dz, n_steps):
    probe, snapshots, done = np.empty(n_steps), {}, 0
    consts = (dt, dz, site.kappa, site.mean_temp, site.swing, probe)
    for n in range(0, n_steps, 400):
        advance(temp, done, n + 1, *consts)
        done = n + 1
        snapshots[f"day {int(done * dt // 86400)}"] = temp.copy()
        print(f"t = {done * dt / 86400:.1f} days, T(1 m) = {temp[50]:.2f} K")
    advance(temp, done, n_steps, *consts)
    return temp, probe.tolist(), snapshots


# %% timed
result = run(temp, site, dt, dz, n_steps)
