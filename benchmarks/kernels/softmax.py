"""A stable softmax over the last axis of attention scores, in float32."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel


def inputs(scale):
    shape = 4, 8, max(1, round(400 * scale)), 512
    return (8 * np.random.default_rng(12).random(shape, dtype=np.float32),)


def kernel(scores):
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def traffic(scores):
    return 2 * scores.nbytes


def loops(scores):
    n = scores.shape[-1]
    rows = scores.reshape(-1, n)
    out = np.empty_like(rows)
    for i in prange(len(rows)):
        row, weights = rows[i], out[i]
        highest = row[0]
        for j in range(n):
            highest = row[j] if row[j] > highest else highest
        total = np.float32(0)
        for j in range(n):
            weights[j] = np.exp(row[j] - highest)
            total += weights[j]
        share = np.float32(1) / total
        for j in range(n):
            weights[j] *= share
    return out.reshape(scores.shape)


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax

    return [jax.jit(jax.nn.softmax)]
