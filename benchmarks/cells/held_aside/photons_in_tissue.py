"""Photons scatter through a slab of tissue: a Generator's draws inside a `while` loop."""

# %%
import math

import numpy as np

rng = np.random.default_rng(3)


# %% jit timed
def follow(thickness, albedo):
    depth = 0.0
    direction = 1.0
    while True:
        depth += direction * rng.exponential(0.2)
        if depth < 0:
            return "reflected"
        if depth > thickness:
            return "transmitted"
        if rng.random() > albedo:
            return "absorbed"
        direction = math.cos(rng.uniform(0, math.pi))


fates = {"reflected": 0, "transmitted": 0, "absorbed": 0}
for photon in range(14_000):
    fates[follow(1.0, 0.95)] += 1
result = list(fates.values())
