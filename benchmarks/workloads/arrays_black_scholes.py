"""Revalue a book of calls and puts under volatility shocks with Black-Scholes and scipy's erf."""

# %%
import numpy as np
from scipy.special import erf

rng = np.random.default_rng(1)
n_options = 400_000
spot = rng.uniform(80, 120, n_options)
strike = rng.uniform(80, 120, n_options)
maturity = rng.uniform(0.5, 2.0, n_options)
vol = rng.uniform(0.2, 0.5, n_options)
is_call = rng.random(n_options) < 0.5
shocks = np.linspace(0.8, 1.4, 25)


# %% jit
def norm_cdf(x):
    return 0.5 * (1 + erf(x / np.sqrt(2)))


def bs_price(S, K, T, r, sigma, is_call):
    d1 = (np.log(S / K) + (r + 0.5 * sigma**2) * T) / (sigma * np.sqrt(T))
    d2 = d1 - sigma * np.sqrt(T)
    call = S * norm_cdf(d1) - K * np.exp(-r * T) * norm_cdf(d2)
    put = call - S + K * np.exp(-r * T)
    return np.where(is_call, call, put)


def stress_test(S, K, T, r, sigma, is_call, shocks):
    return np.array([bs_price(S, K, T, r, sigma * s, is_call).sum() for s in shocks])


# %% timed
result = stress_test(spot, strike, maturity, 0.03, vol, is_call, shocks)
