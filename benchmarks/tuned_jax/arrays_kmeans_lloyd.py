"""JAX version of kmeans_lloyd. Distances from a matrix product, and segment sums in place of masks."""

# %%
import numpy as np

rng = np.random.default_rng(9)
true_centres = rng.uniform(10, 30, (10, 6))
X = true_centres[rng.integers(0, 10, 40_000)] + rng.normal(0, 2.0, (40_000, 6))

# %% once
from functools import partial

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnames=("k", "n_iter"))
def kmeans(X, k, n_iter=30):
    def step(_, state):
        centroids, _ = state
        labels = ((centroids**2).sum(axis=1) - 2 * X @ centroids.T).argmin(axis=1)
        sums, counts = jax.ops.segment_sum(X, labels, k), jnp.bincount(labels, length=k)[:, None]
        return jnp.where(counts > 0, sums / counts, centroids), labels

    centroids, labels = jax.lax.fori_loop(0, n_iter, step, (X[:k], jnp.zeros(len(X), int)))
    return centroids, labels, ((X - centroids[labels]) ** 2).sum()


# %%
X = jax.block_until_ready(jax.device_put(X))

# %% timed
result = jax.block_until_ready(kmeans(X, 10))

# %%
result = jax.device_get(result)
