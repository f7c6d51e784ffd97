"""Tuned Numba version of mcmc_counts. gammaln hoisted, chain preallocated; the Generator is passed in, so the stream is the same."""

# %%
import numpy as np
from scipy.special import gammaln

rng = np.random.default_rng(55)
t_obs = np.linspace(0, 10, 60)
counts = rng.poisson(80 * np.exp(-t_obs / 2.5) + 6)
step_sizes = np.array([2.5, 0.09, 0.45])
n_steps = 50_000
burn_in = 4000

# %% once
import numba


@numba.njit(fastmath=True, error_model="numpy")
def log_like(a, tau, b, t, y):
    s = 0.0
    for i in range(len(t)):
        mu = a * np.exp(-t[i] / tau) + b
        s += y[i] * np.log(mu) - mu
    return s


@numba.njit
def walk(rng, theta, steps, t, y, const, chain):
    a, tau, b = theta
    logp, accepted = log_like(a, tau, b, t, y) - const, 0
    for n in range(len(chain)):
        a2 = a + steps[0] * rng.standard_normal()
        tau2 = tau + steps[1] * rng.standard_normal()
        b2 = b + steps[2] * rng.standard_normal()
        new = log_like(a2, tau2, b2, t, y) - const if min(a2, tau2, b2) > 0 else -np.inf
        if np.log(rng.random()) < new - logp:
            a, tau, b, logp = a2, tau2, b2, new
            accepted += 1
        chain[n, 0], chain[n, 1], chain[n, 2] = a, tau, b
    return (a, tau, b), accepted


def sample(rng, t, counts, steps, n_steps, burn_in):
    chain, theta, n_accept = np.empty((n_steps, 3)), (60.0, 2.0, 5.0), 0
    const = gammaln(counts + 1).sum()
    for lo in range(0, n_steps, 10_000):
        theta, accepted = walk(
            rng, theta, steps, t, counts.astype(float), const, chain[lo : lo + 10_000]
        )
        n_accept += accepted
        print("step", lo + 10_000, "acceptance", round(n_accept / (lo + 10_000), 3))
    return chain[burn_in:].mean(axis=0), chain[burn_in:].std(axis=0), n_accept


# %% timed
result = sample(rng, t_obs, counts, step_sizes, n_steps, burn_in)
