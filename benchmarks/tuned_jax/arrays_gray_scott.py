"""JAX version of gray_scott. The time loop is compiled, with the rates as constants."""

# %%
import numpy as np

rng = np.random.default_rng(4)
size = 256
U = 1 - 0.02 * rng.random((size, size))
V = 0.02 * rng.random((size, size)) + 0.001
U[108:148, 108:148] = 0.5
V[108:148, 108:148] = 0.25

# %% once
from functools import partial

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def laplacian(Z):
    return jnp.roll(Z, 1, 0) + jnp.roll(Z, -1, 0) + jnp.roll(Z, 1, 1) + jnp.roll(Z, -1, 1) - 4 * Z


@partial(jax.jit, static_argnames="steps")
def gray_scott(U, V, steps, Du=0.16, Dv=0.08, F=0.035, k=0.06):
    def step(_, state):
        U, V = state
        uvv = U * V**2
        return U + Du * laplacian(U) - uvv + F * (1 - U), V + Dv * laplacian(V) + uvv - (F + k) * V

    return jax.lax.fori_loop(0, steps, step, (U, V))


# %%
U, V = jax.block_until_ready(jax.device_put((U, V)))

# %% timed
result = jax.block_until_ready(gray_scott(U, V, 600))

# %%
result = jax.device_get(result)
