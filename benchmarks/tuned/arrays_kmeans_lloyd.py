"""Tuned Numba version of kmeans_lloyd. No distance array: parallel assignment, one accumulation pass."""

# %%
import numpy as np

rng = np.random.default_rng(9)
true_centres = rng.uniform(10, 30, (10, 6))
X = true_centres[rng.integers(0, 10, 40_000)] + rng.normal(0, 2.0, (40_000, 6))

# %% once
import numba


@numba.njit(parallel=True, fastmath=True)
def assign(X, centroids, labels):
    for i in numba.prange(X.shape[0]):
        best, arg = 1e300, 0
        for c in range(centroids.shape[0]):
            s = 0.0
            for f in range(X.shape[1]):
                s += (X[i, f] - centroids[c, f]) ** 2
            if s < best:
                best, arg = s, c
        labels[i] = arg


@numba.njit(fastmath=True)
def kmeans(X, k, n_iter=30):
    n, d = X.shape
    centroids = X[:k].copy()
    labels = np.empty(n, np.int64)
    for _ in range(n_iter):
        assign(X, centroids, labels)
        sums, counts = np.zeros((k, d)), np.zeros(k)
        for i in range(n):
            counts[labels[i]] += 1
            for f in range(d):
                sums[labels[i], f] += X[i, f]
        for c in range(k):
            if counts[c] > 0:
                for f in range(d):
                    centroids[c, f] = sums[c, f] / counts[c]
    inertia = 0.0
    for i in range(n):
        for f in range(d):
            inertia += (X[i, f] - centroids[labels[i], f]) ** 2
    return centroids, labels, inertia


# %% timed
result = kmeans(X, 10)
