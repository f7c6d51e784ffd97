"""JAX version of poisson_slices. The loop and its test of convergence are compiled."""

# %%
import numpy as np

ny, nx = 300, 300
h = 1.0 / (nx - 1)
xg, yg = np.meshgrid(np.linspace(0, 1, nx), np.linspace(0, 1, ny))
source = -80 * np.exp(-((xg - 0.3) ** 2 + (yg - 0.6) ** 2) / 0.02)
phi = 1.0 + xg

# %% once
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


@jax.jit
def relax(p, b, h, tol=1e-8, max_iter=600):
    given = h**2 * b[1:-1, 1:-1]

    def sweep(state):
        pn, it, _ = state
        inner = 0.25 * (pn[1:-1, 2:] + pn[1:-1, :-2] + pn[2:, 1:-1] + pn[:-2, 1:-1] - given)
        p = pn.at[1:-1, 1:-1].set(inner)
        p = p.at[0].set(p[1]).at[-1].set(p[-2])
        return p, it + 1, jnp.abs(p - pn).sum() / jnp.abs(pn).sum()

    return jax.lax.while_loop(lambda s: (s[2] > tol) & (s[1] < max_iter), sweep, (p, 0, 1.0))[:2]


# %%
phi, source = jax.block_until_ready(jax.device_put((phi, source)))

# %% timed
result = jax.block_until_ready(relax(phi, source, h))

# %%
result = jax.device_get(result)
