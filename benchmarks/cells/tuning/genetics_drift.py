"""Genetic drift in small populations: NumPy's binomial draws, and a list of outcomes."""

# %%
import numpy as np

np.random.seed(1)

# %% jit timed
generations = []
fixed = 0
for population in range(2500):
    p = 0.3
    t = 0
    while 0 < p < 1:
        p = np.random.binomial(120, p) / 120
        t += 1
    generations.append(t)
    if p == 1:
        fixed += 1
result = (fixed, sum(generations) / len(generations), np.random.rand())
