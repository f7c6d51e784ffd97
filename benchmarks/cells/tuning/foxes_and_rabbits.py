"""Predators and prey for a range of birth rates: `solve_ivp` in a loop, with a callback."""

# %%
import numpy as np
from scipy.integrate import solve_ivp


# %% jit timed
def change(t, y, births):
    rabbits, foxes = y
    return [births * rabbits - 0.4 * rabbits * foxes, 0.1 * rabbits * foxes - 0.4 * foxes]


peaks = []
for births in np.linspace(0.5, 1.5, 14):
    solution = solve_ivp(change, (0, 60), [10, 5], args=(births,), rtol=1e-7)
    peaks.append(solution.y[0].max())
result = np.array(peaks)
