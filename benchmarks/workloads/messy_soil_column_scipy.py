"""MATLAB-style implicit soil temperature model: scalar assembly loops around scipy's solve_banded, with snapshots."""

# %%
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded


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

# %% jit timed
snapshots = {}
probe = []
clock = 0
ab = np.zeros((3, nz))
rhs = np.zeros(nz)
for n in range(n_steps):
    clock += dt
    for k in range(1, nz - 1):
        kappa = site.kappa * (1 + 0.01 * (temp[k] - site.mean_temp))
        r = kappa * dt / dz**2
        ab[0, k + 1] = -r
        ab[1, k] = 1 + 2 * r
        ab[2, k - 1] = -r
        rhs[k] = temp[k]
    ab[1, 0] = ab[1, -1] = 1
    rhs[0] = site.mean_temp + site.swing * np.sin(2 * np.pi * clock / (365 * 86400))
    rhs[-1] = site.mean_temp
    temp = solve_banded((1, 1), ab, rhs)
    probe.append(temp[50])
    if n % 400 == 0:
        snapshots[f"day {int(clock // 86400)}"] = temp.copy()
        print(f"t = {clock / 86400:.1f} days, T(1 m) = {temp[50]:.2f} K")
result = (temp, probe, snapshots)
