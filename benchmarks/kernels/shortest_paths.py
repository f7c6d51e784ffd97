"""All shortest paths of a weighted graph, by Floyd and Warshall's recurrence."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel

NO_EDGE = 10**6


def inputs(scale):
    rng = np.random.default_rng(10)
    n = round(340 * scale**0.5)
    distance = rng.integers(1, 100, (n, n), dtype=np.int32)
    distance[rng.random((n, n)) < 0.9] = NO_EDGE
    np.fill_diagonal(distance, 0)
    return (distance,)


def kernel(distance):
    for k in range(len(distance)):
        distance = np.minimum(distance, distance[:, k, np.newaxis] + distance[k, :])
    return distance


def loops(distance):
    n = len(distance)
    for k in range(n):
        onward = distance[k].copy()
        for i in prange(n):
            row = distance[i]
            first = row[k]
            for j in range(n):
                # The cast stops Numba from widening the sum, which would halve the lanes.
                row[j] = min(row[j], np.int32(first + onward[j]))
    return distance


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(distance):
        def through(k, distance):
            return jnp.minimum(distance, distance[:, k, None] + distance[k])

        return jax.lax.fori_loop(0, len(distance), through, distance, unroll=2)

    return [jax.jit(run, donate_argnames="distance")]
