"""Flow in a lid-driven cavity by Chorin's projection, with Jacobi sweeps for the pressure."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial, serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(13)
    n = round(128 * scale**0.5)
    u, v = (np.pad(rng.normal(0, 0.01, (n - 2, n - 2)), 1) for _ in range(2))
    u[-1, :] = 1.0
    h, viscosity = 1 / (n - 1), 0.05
    return u, v, np.zeros((n, n)), h, 0.1 * h * h / viscosity, viscosity, 25, 20


def ddx(f, h):
    return (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * h)


def ddy(f, h):
    return (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * h)


def neighbours(f):
    return f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1]


def tendency(f, u, v, h, viscosity):
    diffusion = viscosity * (neighbours(f) - 4 * f[1:-1, 1:-1]) / h**2
    return diffusion - u[1:-1, 1:-1] * ddx(f, h) - v[1:-1, 1:-1] * ddy(f, h)


def relax(p, source, h, sweeps):
    for _ in range(sweeps):
        p[1:-1, 1:-1] = (neighbours(p) - h**2 * source) / 4
        p[:, 0] = p[:, 1]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[-1, :] = 0


def kernel(u, v, p, h, dt, viscosity, steps, sweeps):
    for _ in range(steps):
        du, dv = tendency(u, u, v, h, viscosity), tendency(v, u, v, h, viscosity)
        u[1:-1, 1:-1] += dt * du
        v[1:-1, 1:-1] += dt * dv
        relax(p, (ddx(u, h) + ddy(v, h)) / dt, h, sweeps)
        u[1:-1, 1:-1] -= dt * ddx(p, h)
        v[1:-1, 1:-1] -= dt * ddy(p, h)
    return u, v, p


@serial
def advanced(f, u, v, i, j, carry, spread):
    west, east, south, north = f[i, j - 1], f[i, j + 1], f[i - 1, j], f[i + 1, j]
    flow = u[i, j] * (east - west) + v[i, j] * (north - south)
    return f[i, j] + spread * (east + west + north + south - 4 * f[i, j]) - carry * flow


def loops(u, v, p, h, dt, viscosity, steps, sweeps):
    n = len(u)
    us, vs, swept, source = u.copy(), v.copy(), p.copy(), np.empty((n - 2, n - 2))
    carry, spread, gain = dt / (2 * h), dt * viscosity / h**2, h / (2 * dt)
    for _ in range(steps):
        for i in prange(n - 2):
            for j in range(n - 2):
                us[i + 1, j + 1] = advanced(u, u, v, i + 1, j + 1, carry, spread)
            for j in range(n - 2):
                vs[i + 1, j + 1] = advanced(v, u, v, i + 1, j + 1, carry, spread)
        for i in prange(n - 2):
            for j in range(n - 2):
                outflow = us[i + 1, j + 2] - us[i + 1, j] + vs[i + 2, j + 1] - vs[i, j + 1]
                source[i, j] = gain * outflow
        for _ in range(sweeps):
            for i in prange(n - 2):
                for j in range(n - 2):
                    around = p[i + 1, j + 2] + p[i + 1, j] + p[i + 2, j + 1] + p[i, j + 1]
                    swept[i + 1, j + 1] = 0.25 * (around - source[i, j])
                swept[i + 1, 0] = swept[i + 1, 1]
                swept[i + 1, n - 1] = swept[i + 1, n - 2]
            for j in range(n):
                swept[0, j] = swept[1, j]
            p, swept = swept, p
        for i in prange(n - 2):
            for j in range(n - 2):
                u[i + 1, j + 1] = us[i + 1, j + 1] - carry * (p[i + 1, j + 2] - p[i + 1, j])
            for j in range(n - 2):
                v[i + 1, j + 1] = vs[i + 1, j + 1] - carry * (p[i + 2, j + 1] - p[i, j + 1])
    return u, v, p


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp
    from jax import lax

    def updated(p, inner):
        p = p.at[1:-1, 1:-1].set(inner)
        p = p.at[1:-1, 0].set(inner[:, 0]).at[1:-1, -1].set(inner[:, -1])
        return p.at[0].set(p[1])

    def padded(p, inner):
        return jnp.pad(jnp.pad(inner, ((1, 0), (1, 1)), "edge"), ((0, 1), (0, 0)))

    def form(bounded):
        def run(u, v, p, h, dt, viscosity, steps, sweeps):
            def step(_, state):
                u, v, p = state
                u, v = (f + jnp.pad(dt * tendency(f, u, v, h, viscosity), 1) for f in (u, v))
                source = h**2 * (ddx(u, h) + ddy(v, h)) / dt
                p = lax.fori_loop(
                    0, sweeps, lambda _, p: bounded(p, (neighbours(p) - source) / 4), p
                )
                return u - jnp.pad(dt * ddx(p, h), 1), v - jnp.pad(dt * ddy(p, h), 1), p

            return lax.fori_loop(0, steps, step, (u, v, p))

        return jax.jit(run, static_argnums=range(3, 8), donate_argnums=range(3))

    return [form(updated), form(padded)]
