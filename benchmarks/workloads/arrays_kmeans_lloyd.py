"""Lloyd's k-means with a broadcast distance array, argmin and boolean-mask means."""

# %%
import numpy as np

rng = np.random.default_rng(9)
true_centres = rng.uniform(10, 30, (10, 6))
X = true_centres[rng.integers(0, 10, 40_000)] + rng.normal(0, 2.0, (40_000, 6))


# %% jit
def kmeans(X, k, n_iter=30):
    centroids = X[:k].copy()
    for _ in range(n_iter):
        distances = np.linalg.norm(X[:, None, :] - centroids[None, :, :], axis=2)
        labels = distances.argmin(axis=1)
        for c in range(k):
            members = X[labels == c]
            if len(members) > 0:
                centroids[c] = members.mean(axis=0)
    inertia = ((X - centroids[labels]) ** 2).sum()
    return centroids, labels, inertia


# %% timed
result = kmeans(X, 10)
