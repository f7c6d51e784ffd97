"""The pH along a titration: SciPy's `brentq` in a loop, on a closure."""

# %%
import math

from scipy.optimize import brentq


# %% jit timed
def acidity(base, acid=0.1, ka=1.8e-5):
    def charge(ph):
        h = 10**-ph
        return h + base - 1e-14 / h - acid * ka / (ka + h)

    return brentq(charge, 0, 14)


curve = []
for drop in range(14_000):
    curve.append(acidity(drop / 70_000))
result = (curve[::1000], math.fsum(curve))
