"""The workloads as an expert writes them for Numba, over index arrays. The fastest way counts.

A scatter runs on one thread, or into a private array for each, or as a gather from each cell's
share. Numbers are scalars, indices unsigned and of 32 bits, and nothing is allocated in a run.
"""

import time
from functools import partial

import numba
import numpy as np
from numba import prange

import jupyter_jit as jj
from benchmarks import processes, tuning
from benchmarks.meshes import workloads

inline = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


def smoothing(x, starts, neighbours, out):
    for v in prange(len(x)):
        s0 = s1 = s2 = 0.0
        for k in range(starts[v], starts[v + 1]):
            w = neighbours[k]
            s0, s1, s2 = s0 + x[w, 0], s1 + x[w, 1], s2 + x[w, 2]
        share = 0.5 / (starts[v + 1] - starts[v])
        put(out, v, plus(times(0.5, row(x, v)), times(share, (s0, s1, s2))))


@inline
def row(x, v):
    return x[v, 0], x[v, 1], x[v, 2]


@inline
def put(x, v, a):
    x[v, 0], x[v, 1], x[v, 2] = a


@inline
def plus(a, b):
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def minus(a, b):
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def times(s, a):
    return s * a[0], s * a[1], s * a[2]


@inline
def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def mix(a, u, v, w):
    return plus(plus(times(a[0], u), times(a[1], v)), times(a[2], w))


@inline
def normal_of(c, cells, x):
    origin = row(x, cells[c, 0])
    u, v = minus(row(x, cells[c, 1]), origin), minus(row(x, cells[c, 2]), origin)
    n = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
    return n, n, n


@inline
def forces_of(c, cells, x, inverse, volume, mu, lam):
    origin = row(x, cells[c, 3])
    u = minus(row(x, cells[c, 0]), origin)
    v = minus(row(x, cells[c, 1]), origin)
    w = minus(row(x, cells[c, 2]), origin)
    b0 = inverse[c, 0, 0], inverse[c, 0, 1], inverse[c, 0, 2]
    b1 = inverse[c, 1, 0], inverse[c, 1, 1], inverse[c, 1, 2]
    b2 = inverse[c, 2, 0], inverse[c, 2, 1], inverse[c, 2, 2]
    # The columns of the deformation, and then of the first Piola-Kirchhoff stress.
    f0 = mix((b0[0], b1[0], b2[0]), u, v, w)
    f1 = mix((b0[1], b1[1], b2[1]), u, v, w)
    f2 = mix((b0[2], b1[2], b2[2]), u, v, w)
    e0, e1, e2 = dot(f0, f0) - 1, dot(f1, f1) - 1, dot(f2, f2) - 1
    s01, s02, s12 = mu * dot(f0, f1), mu * dot(f0, f2), mu * dot(f1, f2)
    bulk, scale = 0.5 * lam * (e0 + e1 + e2), -volume[c]
    p0 = mix(times(scale, (mu * e0 + bulk, s01, s02)), f0, f1, f2)
    p1 = mix(times(scale, (s01, mu * e1 + bulk, s12)), f0, f1, f2)
    p2 = mix(times(scale, (s02, s12, mu * e2 + bulk)), f0, f1, f2)
    h0, h1, h2 = mix(b0, p0, p1, p2), mix(b1, p0, p1, p2), mix(b2, p0, p1, p2)
    return h0, h1, h2, times(-1.0, plus(plus(h0, h1), h2))


@inline
def unit(n):
    return times(1 / np.sqrt(dot(n, n)), n)


@inline
def as_it_is(n):
    return n


def scatters(shares_of, finish, corners, kept):
    """Returns the three ways to add up `shares_of(cell)`, of which `kept` differ."""
    options = {"fastmath": True, "error_model": "numpy"}

    @numba.njit(**options)
    def add_up(first, stop, cells, data, out):
        out[:] = 0
        for c in range(first, stop):
            shares = shares_of(np.uint64(c), cells, *data)
            for k in range(corners):
                put(out, cells[c, k], plus(row(out, cells[c, k]), shares[k]))

    @numba.njit(**options)
    def alone(cells, data, out):
        add_up(0, len(cells), cells, data, out)
        for v in range(len(out)):
            put(out, v, finish(row(out, v)))

    @numba.njit(parallel=True, **options)
    def privately(sums, cells, data, out):
        parts = len(sums)
        for t in prange(parts):
            add_up(len(cells) * t // parts, len(cells) * (t + 1) // parts, cells, data, sums[t])
        for v in prange(len(out)):
            s0 = s1 = s2 = 0.0
            for t in range(parts):
                s0, s1, s2 = s0 + sums[t, v, 0], s1 + sums[t, v, 1], s2 + sums[t, v, 2]
            put(out, v, finish((s0, s1, s2)))

    @numba.njit(parallel=True, **options)
    def gathered(scratch, starts, places, cells, data, out):
        for c in prange(len(cells)):
            shares = shares_of(c, cells, *data)
            for k in range(kept):
                put(scratch, c * kept + k, shares[k])
        for v in prange(len(out)):
            s0 = s1 = s2 = 0.0
            for k in range(starts[v], starts[v + 1]):
                p = places[k]
                s0, s1, s2 = s0 + scratch[p, 0], s1 + scratch[p, 1], s2 + scratch[p, 2]
            put(out, v, finish((s0, s1, s2)))

    return alone, privately, gathered


def _lists(sources, targets, count):
    """Returns where each source's distinct targets start, and all of those."""
    pairs = np.sort(sources.astype(np.int64) << 32 | targets, axis=None)
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
    starts = np.append(0, np.cumsum(np.bincount(pairs >> 32, minlength=count)))
    return starts.astype(np.uint32), pairs.astype(np.uint32)


class Numba:
    """If `reordered`, it is given the mesh in the order that `jj.Mesh` has found."""

    def __init__(self, name, size, reordered):
        points, cells = workloads.mesh_for(name, size)
        self.slots = np.arange(len(points))
        if reordered:
            topology = jj.Mesh(points, cells).points._topology
            numbers, self.slots, *_ = topology.numbering(0)
            points, cells = points[numbers], topology.parts(topology.rank, 0)
        cells, self.out = cells.astype(np.uint32), np.zeros_like(points)
        self.ways = self._ways(name, points, cells)
        expected = self._result_of(self.ways[0])
        for way in self.ways[1:]:
            slack = 1e-9 * np.abs(expected).max()
            np.testing.assert_allclose(self._result_of(way), expected, 0, slack)

    def _ways(self, name, points, cells):
        corners = cells.shape[1]
        if name == "meshes_smoothing":
            here, there = np.nonzero(~np.eye(corners, dtype=bool))
            lists = _lists(cells[:, here], cells[:, there], len(points))
            return [partial(f, points, *lists) for f in tuning.serial_and_parallel(smoothing)]
        if name == "meshes_normals":
            kept, functions, data = 1, (normal_of, unit), (points,)
        else:
            kept, functions = corners, (forces_of, as_it_is)
            rest = workloads.at_rest(points, cells)
            data = workloads.deformed(points), *rest, workloads.MU, workloads.LAMBDA
        alone, privately, gathered = scatters(*functions, corners, kept)
        sums = np.zeros((numba.get_num_threads(), *points.shape))
        lists = _lists(cells, np.arange(len(cells) * kept).reshape(-1, kept), len(points))
        return [
            partial(alone, cells, data),
            partial(privately, sums, cells, data),
            partial(gathered, np.zeros((len(cells) * kept, 3)), *lists, cells, data),
        ]

    def _result_of(self, way):
        self.out[:] = np.nan
        way(self.out)
        return self.out[self.slots]

    def _run(self, way):
        start = time.perf_counter()
        way(self.out)
        return time.perf_counter() - start

    def best(self, seconds):
        runs = (partial(self._run, way) for way in self.ways)
        return min(processes.best_within(seconds, run) for run in runs)

    def result(self):
        return self._result_of(self.ways[0])
