"""Top-level Metropolis fit of a Poisson decay curve, with scipy's gammaln inside the likelihood and a chain list."""

# %%
import numpy as np
from scipy.special import gammaln

rng = np.random.default_rng(55)
t_obs = np.linspace(0, 10, 60)
counts = rng.poisson(80 * np.exp(-t_obs / 2.5) + 6)
step_sizes = np.array([2.5, 0.09, 0.45])
n_steps = 50_000
burn_in = 4000


# %% jit timed
def log_posterior(theta):
    amplitude, lifetime, background = theta
    if min(theta) <= 0:
        return -np.inf
    mu = amplitude * np.exp(-t_obs / lifetime) + background
    return np.sum(counts * np.log(mu) - mu - gammaln(counts + 1))


theta = np.array([60.0, 2.0, 5.0])
logp = log_posterior(theta)
chain = []
n_accept = 0
for step in range(1, n_steps + 1):
    proposal = theta + step_sizes * rng.standard_normal(3)
    logp_new = log_posterior(proposal)
    if np.log(rng.uniform()) < logp_new - logp:
        theta, logp = proposal, logp_new
        n_accept += 1
    chain.append(theta)
    if step % 10_000 == 0:
        print("step", step, "acceptance", round(n_accept / step, 3))
chain = np.array(chain)
result = (chain[burn_in:].mean(axis=0), chain[burn_in:].std(axis=0), n_accept)
