"""Tuned Numba version of particle_dataclass. Struct of arrays in place of objects so the ball loop vectorises."""

# %%
import random

random.seed(31)
initial = [
    (
        random.uniform(1, 9),
        random.uniform(3, 9),
        random.uniform(-3, 3),
        random.uniform(-3, 3),
        random.uniform(0.5, 2),
    )
    for _ in range(600)
]

# %% once
import numba
import numpy as np


@numba.njit(fastmath=True, error_model="numpy")
def advance(x, y, vx, vy, m, steps, dt):
    bounces = np.zeros(len(x), np.int64)
    for _ in range(steps):
        for i in range(len(x)):
            k = -0.02 * np.sqrt(vx[i] ** 2 + vy[i] ** 2) / m[i]
            u, v = vx[i] + k * vx[i] * dt, vy[i] + (k * vy[i] - 9.81) * dt
            px, py = x[i] + u * dt, y[i] + v * dt
            floor, wall = py < 0, (px < 0) | (px > 10)
            x[i], y[i] = px, abs(py)
            vx[i] = -u if wall else u
            vy[i] = -0.9 * v if floor else v
            bounces[i] += np.int64(floor) + np.int64(wall)
    energy = 0.0
    for i in range(len(x)):
        energy += m[i] * (0.5 * (vx[i] ** 2 + vy[i] ** 2) + 9.81 * y[i])
    return energy, bounces


def simulate(initial, steps, dt=0.005):
    energy, bounces = advance(*np.array(initial).T.copy(), steps, dt)
    return energy, bounces.tolist()


# %% timed
result = simulate(initial, 480)
