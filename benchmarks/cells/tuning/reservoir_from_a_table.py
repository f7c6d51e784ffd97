"""The level of a reservoir, day by day: reads a DataFrame one element at a time."""

# %%
import numpy as np
import pandas as pd

rng = np.random.default_rng(7)
weather = pd.DataFrame({"rain": rng.gamma(0.5, 6, 7000), "heat": rng.normal(15, 8, 7000)})

# %% jit timed
level = 500.0
levels = []
for day in range(len(weather)):
    level += 2 * weather["rain"].iloc[day]
    if weather["heat"].iloc[day] > 10:
        level -= 0.4 * weather["heat"].iloc[day]
    level = min(max(level, 0), 1000)
    levels.append(level)
result = np.array(levels)
