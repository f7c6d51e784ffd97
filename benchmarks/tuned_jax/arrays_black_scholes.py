"""JAX version of black_scholes. One shock at a time, so that the book is fused into each sum."""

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
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def norm_cdf(x):
    return 0.5 * (1 + jax.scipy.special.erf(x / np.sqrt(2)))


@jax.jit
def stress_test(S, K, T, r, sigma, is_call, shocks):
    drift, root, present = jnp.log(S / K) + r * T, sigma * jnp.sqrt(T), K * jnp.exp(-r * T)

    def value(shock):
        spread = shock * root
        d1 = drift / spread + 0.5 * spread
        call = S * norm_cdf(d1) - present * norm_cdf(d1 - spread)
        return jnp.where(is_call, call, call - S + present).sum()

    return jax.lax.map(value, shocks)


# %%
spot, strike, maturity, vol, is_call, shocks = jax.block_until_ready(
    jax.device_put((spot, strike, maturity, vol, is_call, shocks))
)

# %% timed
result = jax.block_until_ready(stress_test(spot, strike, maturity, 0.03, vol, is_call, shocks))

# %%
result = jax.device_get(result)
