"""Tuned Numba version of kde_bandwidth. No n-by-n temporaries, rows in parallel; still evaluates every ordered pair."""

# %%
import numpy as np

rng = np.random.default_rng(17)
samples = np.concatenate([rng.normal(-1, 0.5, 900), rng.normal(2, 1.0, 1100)])
bandwidths = np.linspace(0.25, 1.0, 24)

# %% once
import numba


@numba.njit(parallel=True, fastmath=True)
def loo_log_likelihood(x, bw):
    n = len(x)
    scale = -0.5 / (bw * bw)
    norm = 1.0 / (bw * np.sqrt(2 * np.pi) * (n - 1))
    total = 0.0
    for i in numba.prange(n):
        s = 0.0
        for j in range(n):
            if j != i:
                s += np.exp(scale * (x[i] - x[j]) ** 2)
        total += np.log(s * norm)
    return total / n


def best_bandwidth(x, candidates):
    scores = np.array([loo_log_likelihood(x, bw) for bw in candidates])
    return candidates[np.argmax(scores)], scores


# %% timed
result = best_bandwidth(samples, bandwidths)
