"""Pick a Gaussian KDE bandwidth by leave-one-out likelihood, with an n-by-n broadcast and exp."""

# %%
import numpy as np

rng = np.random.default_rng(17)
samples = np.concatenate([rng.normal(-1, 0.5, 900), rng.normal(2, 1.0, 1100)])
bandwidths = np.linspace(0.25, 1.0, 24)


# %% jit
def loo_log_likelihood(x, bw):
    z = (x[:, np.newaxis] - x[np.newaxis, :]) / bw
    K = np.exp(-0.5 * z**2) / (bw * np.sqrt(2 * np.pi))
    np.fill_diagonal(K, 0)
    density = K.sum(axis=1) / (len(x) - 1)
    return np.mean(np.log(density))


def best_bandwidth(x, candidates):
    scores = np.array([loo_log_likelihood(x, bw) for bw in candidates])
    return candidates[np.argmax(scores)], scores


# %% timed
result = best_bandwidth(samples, bandwidths)
