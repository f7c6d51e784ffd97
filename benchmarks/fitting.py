"""Four losses to differentiate: each as its author would write it, and as JAX needs it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    """The gradient is by the first of the inputs."""

    loss: Callable
    in_jax: Callable
    inputs: Callable
    has_long_tapes: bool = False


# The diffusivity of a plate, from its temperature at a later time.


def heat(diffusivity, start, measured, steps):
    u = start.copy()
    for _ in range(steps):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        u[1:-1, 1:-1] += diffusivity * (around - 4 * u[1:-1, 1:-1])
    return np.mean((u - measured) ** 2)


def heat_in_jax(diffusivity, start, measured, steps):
    from jax import lax
    from jax import numpy as jnp

    def step(u, _):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return u + jnp.pad(diffusivity * (around - 4 * u[1:-1, 1:-1]), 1), None

    return jnp.mean((lax.scan(step, start, length=steps)[0] - measured) ** 2)


def heat_inputs(steps=500, side=128):
    rng = np.random.default_rng(0)
    return rng.uniform(0.1, 0.2, (side - 2, side - 2)), *rng.random((2, side, side)), steps


# The rates of a predator and its prey, from their numbers over time.


def _rates(x, y, p):
    return p[0] * x - p[1] * x * y, p[3] * x * y - p[2] * y


def _runge_kutta(x, y, p, dt):
    a, b = _rates(x, y, p)
    c, d = _rates(x + dt / 2 * a, y + dt / 2 * b, p)
    e, f = _rates(x + dt / 2 * c, y + dt / 2 * d, p)
    g, h = _rates(x + dt * e, y + dt * f, p)
    return x + dt / 6 * (a + 2 * c + 2 * e + g), y + dt / 6 * (b + 2 * d + 2 * f + h)


def ode(p, counts, dt):
    x, y, total = 1.0, 1.0, 0.0
    for t in range(len(counts)):
        x, y = _runge_kutta(x, y, p, dt)
        total += (x - counts[t, 0]) ** 2 + (y - counts[t, 1]) ** 2
    return total / len(counts)


def ode_in_jax(p, counts, dt):
    from jax import lax

    def step(state, count):
        x, y = _runge_kutta(*state[:2], p, dt)
        return (x, y, state[2] + (x - count[0]) ** 2 + (y - count[1]) ** 2), None

    return lax.scan(step, (1.0, 1.0, 0.0), counts)[0][2] / len(counts)


def ode_inputs(steps=10_000):
    return np.array([1.5, 1.0, 3.0, 1.0]), np.random.default_rng(0).uniform(0, 4, (steps, 2)), 0.002


# The weights of a classifier.


def softmax(params, features, labels):
    weights, bias = params
    scores = features @ weights + bias
    scores -= scores.max(axis=1, keepdims=True)
    logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return -np.mean(logs[np.arange(len(labels)), labels]) + 1e-3 * np.sum(weights**2)


def softmax_in_jax(params, features, labels):
    from jax import nn
    from jax import numpy as jnp

    weights, bias = params
    logs = nn.log_softmax(features @ weights + bias)
    return -jnp.take_along_axis(logs, labels[:, None], 1).mean() + 1e-3 * jnp.sum(weights**2)


def softmax_inputs(samples=20_000, width=100, classes=10):
    rng = np.random.default_rng(0)
    params = rng.normal(0, 0.1, (width, classes)), rng.normal(0, 0.1, classes)
    return params, rng.normal(size=(samples, width)), rng.integers(0, classes, samples)


# The lengths of a net's springs, from the shape that it should take.


def springs(rest, ends, start, target, steps):
    x, v = start.copy(), np.zeros_like(start)
    for _ in range(steps):
        force = np.zeros_like(x)
        for s in range(len(rest)):
            i, j = ends[s]
            gap = x[j] - x[i]
            length = np.sqrt(gap[0] * gap[0] + gap[1] * gap[1])
            pull = 50.0 * (length - rest[s]) / length * gap
            force[i] += pull
            force[j] -= pull
        v = 0.99 * v + 0.01 * force
        x += 0.01 * v
    return np.mean((x - target) ** 2)


def springs_in_jax(rest, ends, start, target, steps):
    from jax import lax
    from jax import numpy as jnp

    i, j = ends.T

    def step(state, _):
        x, v = state
        gap = x[j] - x[i]
        length = jnp.sqrt(gap[:, 0] ** 2 + gap[:, 1] ** 2)
        pull = (50.0 * (length - rest) / length)[:, None] * gap
        v = 0.99 * v + 0.01 * jnp.zeros_like(x).at[i].add(pull).at[j].add(-pull)
        return (x + 0.01 * v, v), None

    (x, _), _ = lax.scan(step, (start, jnp.zeros_like(start)), length=steps)
    return jnp.mean((x - target) ** 2)


def springs_inputs(steps=500, side=32):
    rng, grid = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    pairs = (grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1]), (grid[1:, 1:], grid[:-1, :-1])
    ends = np.concatenate([np.column_stack([a.ravel(), b.ravel()]) for a, b in pairs])
    start = np.column_stack(np.divmod(grid.ravel(), side)).astype(float)
    lengths = np.linalg.norm(start[ends[:, 0]] - start[ends[:, 1]], axis=1)
    return lengths * rng.uniform(0.9, 1.1, len(ends)), ends, start, 1.05 * start, steps


PROBLEMS = {
    "gradients_heat": Problem(heat, heat_in_jax, heat_inputs, has_long_tapes=True),
    "gradients_ode": Problem(ode, ode_in_jax, ode_inputs),
    "gradients_softmax": Problem(softmax, softmax_in_jax, softmax_inputs),
    "gradients_springs": Problem(springs, springs_in_jax, springs_inputs, has_long_tapes=True),
}
NAMES = tuple(PROBLEMS)
