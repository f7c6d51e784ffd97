"""The forward pass of a small network in float32: two tanh layers and a logistic output."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(15)
    arrays = [rng.standard_normal((round(40_000 * scale), 32), dtype=np.float32)]
    for fan_in, fan_out in (32, 96), (96, 64), (64, 8):
        arrays.append(rng.standard_normal((fan_in, fan_out), dtype=np.float32) / fan_in**0.5)
        arrays.append(rng.standard_normal(fan_out, dtype=np.float32))
    return tuple(arrays)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def kernel(X, W1, b1, W2, b2, W3, b3):
    hidden = np.tanh(X @ W1 + b1)
    hidden = np.tanh(hidden @ W2 + b2)
    return sigmoid(hidden @ W3 + b3)


def loops(X, W1, b1, W2, b2, W3, b3):
    """Numba calls the C library for each element, where `exp` is much cheaper than `tanh`."""
    one, two = np.float32(1), np.float32(2)
    hidden = X
    for W, b in ((W1, b1), (W2, b2)):
        hidden = hidden @ W
        for i in prange(len(hidden)):
            for j in range(len(b)):
                hidden[i, j] = one - two / (one + np.exp(two * (hidden[i, j] + b[j])))
    out = hidden @ W3
    for i in prange(len(out)):
        for j in range(len(b3)):
            out[i, j] = one / (one + np.exp(-out[i, j] - b3[j]))
    return out


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(X, W1, b1, W2, b2, W3, b3):
        hidden = jnp.tanh(jnp.tanh(X @ W1 + b1) @ W2 + b2)
        return jax.nn.sigmoid(hidden @ W3 + b3)

    return [jax.jit(run)]
