"""Tuned Numba version of nbody_leapfrog. Scalars and a struct-of-arrays layout in place of temporary 3-vectors."""

# %%
import numpy as np

rng = np.random.default_rng(11)
N = 90
G = 1.0
pos = rng.normal(size=(N, 3))
vel = 0.1 * rng.normal(size=(N, 3))
mass = rng.uniform(0.5, 1.5, N) / N

# %% once
import numba


@numba.njit(fastmath=True, error_model="numpy")
def accelerations(p, mass, acc, g, eps2):
    n = p.shape[1]
    for i in range(n):
        ax = ay = az = 0.0
        for j in range(n):
            x, y, z = p[0, j] - p[0, i], p[1, j] - p[1, i], p[2, j] - p[2, i]
            d2 = x * x + y * y + z * z + eps2
            w = mass[j] / (d2 * np.sqrt(d2))
            ax += w * x
            ay += w * y
            az += w * z
        acc[i, 0], acc[i, 1], acc[i, 2] = g * ax, g * ay, g * az


@numba.njit(fastmath=True)
def simulate(pos, vel, mass, dt, steps, g):
    n = len(pos)
    p = pos.T.copy()
    acc = np.empty((n, 3))
    accelerations(p, mass, acc, g, 0.1**2)
    for _ in range(steps):
        for i in range(n):
            for k in range(3):
                vel[i, k] += 0.5 * dt * acc[i, k]
                pos[i, k] += dt * vel[i, k]
                p[k, i] = pos[i, k]
        accelerations(p, mass, acc, g, 0.1**2)
        for i in range(n):
            for k in range(3):
                vel[i, k] += 0.5 * dt * acc[i, k]
    return pos, vel


# %% timed
result = simulate(pos, vel, mass, 0.01, 12, G)
