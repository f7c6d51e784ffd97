"""Tuned Numba version of black_scholes. One fused parallel loop per shock, math.erf in place of scipy."""

# %%
import numpy as np

rng = np.random.default_rng(1)
n_options = 400_000
spot = rng.uniform(80, 120, n_options)
strike = rng.uniform(80, 120, n_options)
maturity = rng.uniform(0.5, 2.0, n_options)
vol = rng.uniform(0.2, 0.5, n_options)
is_call = rng.random(n_options) < 0.5
shocks = np.linspace(0.8, 1.4, 25)

# %% once
import math

import numba


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def stress_test(S, K, T, r, sigma, is_call, shocks):
    out = np.empty(len(shocks))
    for s in range(len(shocks)):
        total = 0.0
        for i in numba.prange(len(S)):
            v = sigma[i] * shocks[s]
            sd = v * math.sqrt(T[i])
            d1 = (math.log(S[i] / K[i]) + (r + 0.5 * v * v) * T[i]) / sd
            pv = K[i] * math.exp(-r * T[i])
            call = 0.5 * (
                S[i] * (1 + math.erf(d1 / math.sqrt(2.0)))
                - pv * (1 + math.erf((d1 - sd) / math.sqrt(2.0)))
            )
            total += call if is_call[i] else call - S[i] + pv
        out[s] = total
    return out


# %% timed
result = stress_test(spot, strike, maturity, 0.03, vol, is_call, shocks)
