"""Leapfrog steps of a string with fixed ends and a varying wave speed."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(1)
    n = round(500_000 * scale)
    u = np.sin(np.linspace(0, 8 * np.pi, n)) + 0.01 * rng.random(n)
    u[0] = u[-1] = 0
    return u, u.copy(), rng.uniform(0.2, 0.8, n), 30


def kernel(u, previous, c2, steps):
    for _ in range(steps):
        curvature = u[2:] - 2 * u[1:-1] + u[:-2]
        previous[1:-1] = 2 * u[1:-1] - previous[1:-1] + c2[1:-1] * curvature
        u, previous = previous, u
    return u


def traffic(u, previous, c2, steps):
    return 4 * u.nbytes * steps


def step(left, mid, right, out, c2):
    """Compiled alone and given shifted views, this is several times faster than in a time loop."""
    for i in prange(len(mid)):
        out[i] = 2 * mid[i] - out[i] + c2[i] * (right[i] - 2 * mid[i] + left[i])


def stepping(step):
    def run(u, previous, c2, steps):
        for _ in range(steps):
            step(u[:-2], u[1:-1], u[2:], previous[1:-1], c2[1:-1])
            u, previous = previous, u
        return u

    return run


NUMBA = [stepping(form) for form in serial_and_parallel(step)]


def jax_forms():
    import jax
    import jax.numpy as jnp

    def updated(u, previous, c2):
        curvature = u[2:] - 2 * u[1:-1] + u[:-2]
        return previous.at[1:-1].set(2 * u[1:-1] - previous[1:-1] + c2[1:-1] * curvature)

    def padded(u, previous, c2):
        return 2 * u - previous + c2 * jnp.pad(u[2:] - 2 * u[1:-1] + u[:-2], 1)

    def form(advance):
        def run(u, previous, c2, steps):
            def step(_, state):
                return advance(*state, c2), state[0]

            # Two steps bring the buffers back to their places, which saves XLA a copy.
            return jax.lax.fori_loop(0, steps, step, (u, previous), unroll=2)[0]

        return jax.jit(run, static_argnames="steps", donate_argnames="u")

    return [form(updated), form(padded)]
