"""Distances between pairs of places on the Earth, by the haversine formula."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial_and_parallel

RADIUS = 6371.0


def inputs(scale):
    rng = np.random.default_rng(14)
    return tuple(rng.uniform(-most, most, round(600_000 * scale)) for most in (80, 180, 80, 180))


def kernel(lat1, lon1, lat2, lon2):
    phi1, phi2 = np.radians(lat1), np.radians(lat2)
    turn = np.radians(lon2 - lon1)
    a = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * np.sin(turn / 2) ** 2
    return 2 * RADIUS * np.arcsin(np.sqrt(a))


def loops(lat1, lon1, lat2, lon2):
    out = np.empty_like(lat1)
    for i in prange(len(out)):
        phi1, phi2 = np.radians(lat1[i]), np.radians(lat2[i])
        turn = np.radians(lon2[i] - lon1[i])
        a = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * np.sin(turn / 2) ** 2
        out[i] = 2 * RADIUS * np.arcsin(np.sqrt(a))
    return out


NUMBA = serial_and_parallel(loops)


def jax_forms():
    import jax
    import jax.numpy as jnp

    def run(lat1, lon1, lat2, lon2):
        phi1, phi2 = jnp.radians(lat1), jnp.radians(lat2)
        turn = jnp.radians(lon2 - lon1)
        a = jnp.sin((phi2 - phi1) / 2) ** 2 + jnp.cos(phi1) * jnp.cos(phi2) * jnp.sin(turn / 2) ** 2
        return 2 * RADIUS * jnp.arcsin(jnp.sqrt(a))

    return [jax.jit(run)]
