"""JAX version of kde_bandwidth. A mask stands in for the diagonal; still evaluates every ordered pair."""

# %%
import numpy as np

rng = np.random.default_rng(17)
samples = np.concatenate([rng.normal(-1, 0.5, 900), rng.normal(2, 1.0, 1100)])
bandwidths = np.linspace(0.25, 1.0, 24)

# %% once
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


@jax.jit
def best_bandwidth(x, candidates):
    n = len(x)

    def score(bw):
        K = jnp.exp(-0.5 / bw**2 * (x[:, None] - x[None, :]) ** 2)
        total = jnp.where(jnp.eye(n, dtype=bool), 0, K).sum(axis=1)
        return jnp.log(total / (bw * np.sqrt(2 * np.pi) * (n - 1))).mean()

    scores = jax.lax.map(score, candidates)
    return candidates[jnp.argmax(scores)], scores


# %%
samples, bandwidths = jax.block_until_ready(jax.device_put((samples, bandwidths)))

# %% timed
result = jax.block_until_ready(best_bandwidth(samples, bandwidths))

# %%
result = jax.device_get(result)
