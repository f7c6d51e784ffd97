"""Softened gravitational n-body with leapfrog steps, using little 3-vectors inside the pair loop."""

# %%
import numpy as np

rng = np.random.default_rng(11)
N = 90
G = 1.0
pos = rng.normal(size=(N, 3))
vel = 0.1 * rng.normal(size=(N, 3))
mass = rng.uniform(0.5, 1.5, N) / N


# %% jit
def accelerations(pos, mass, softening=0.1):
    acc = np.zeros_like(pos)
    for i in range(len(pos)):
        for j in range(len(pos)):
            if i != j:
                r = pos[j] - pos[i]
                dist = np.sqrt(np.sum(r**2) + softening**2)
                acc[i] += G * mass[j] * r / dist**3
    return acc


def simulate(pos, vel, mass, dt, steps):
    acc = accelerations(pos, mass)
    for _ in range(steps):
        vel += 0.5 * dt * acc
        pos += dt * vel
        acc = accelerations(pos, mass)
        vel += 0.5 * dt * acc
    return pos, vel


# %% timed
result = simulate(pos, vel, mass, dt=0.01, steps=12)
