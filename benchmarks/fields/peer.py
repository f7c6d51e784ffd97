"""The workloads in Taichi, on the same trees.

As its manual advises, loops of fixed length are unrolled with `ti.static`, a sum goes into a
variable that threads keep apart, and fast math is on and bounds checks off. Each workload is tried
with its fields apart and interleaved, and with several `block_dim`s, and the fastest is kept.
"""

import contextlib
import itertools
import math
import os
import time

os.environ |= {"TI_SKIP_VERSION_CHECK": "ON", "ENABLE_TAICHI_HEADER_PRINT": "False"}

import taichi as ti

from benchmarks import processes
from benchmarks.fields import workloads

_STIFFNESS, _GRAVITY = 0.2, 2e-5


def _fields(workload, count, dtype, interleaved):
    axes, fields = ti.ijk[: len(workload.root)], [ti.field(dtype) for _ in range(count)]
    builder = ti.FieldsBuilder()
    root = builder.pointer(axes, workload.root)
    for group in [fields] if interleaved else [[field] for field in fields]:
        root.dense(axes, workload.block).place(*group)
    builder.finalize()
    return root, fields


def _on_a_shell(name, workload, interleaved, block_dim):
    _, (u, v) = _fields(workload, 2, ti.f32, interleaved)

    @ti.kernel
    def load(values: ti.types.ndarray()):
        for cell in ti.grouped(values):
            if values[cell] != 0:
                u[cell] = values[cell]

    @ti.kernel
    def fields_blur():
        ti.loop_config(block_dim=block_dim)
        for i, j, k in u:
            v[i, j, k] = u[i - 1, j, k] + u[i, j + 1, k] + u[i, j, k - 1] - 3 * u[i, j, k]

    @ti.kernel
    def fields_heat_2d():
        ti.loop_config(block_dim=block_dim)
        for i, j in u:
            around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
            v[i, j] = u[i, j] + 0.2 * (around - 4 * u[i, j])

    @ti.kernel
    def fields_box_3d():
        ti.loop_config(block_dim=block_dim)
        for i, j, k in u:
            total = 0.0
            for a, b, c in ti.static(ti.ndrange((-1, 2), (-1, 2), (-1, 2))):
                total += u[i + a, j + b, k + c]
            v[i, j, k] = total / 27

    @ti.kernel
    def fields_energy() -> ti.f32:
        total = 0.0
        ti.loop_config(block_dim=block_dim)
        for i, j, k in u:
            total += u[i, j, k] * u[i, j, k]
        return total

    load(workload.shell())
    kernel = locals()[name]
    return lambda: None, kernel, kernel if name == "fields_energy" else v.to_numpy


def _scatter(name, workload, interleaved, block_dim):
    root, (v,) = _fields(workload, 1, ti.f32, interleaved)
    given = workload.points()
    points = ti.Vector.field(3, ti.f32, len(given))
    points.from_numpy(given)

    @ti.kernel
    def scatter():
        ti.loop_config(block_dim=block_dim)
        for p in points:
            point = points[p]
            for step in ti.static(ti.grouped(ti.ndrange(2, 2, 2))):
                cell = int(point) + step
                near = 1 - abs(cell - point)
                v[cell] += near.x * near.y * near.z

    return lambda: None, lambda: (root.deactivate_all(), scatter()), v.to_numpy


def _drops(name, workload, interleaved, block_dim):
    root, (mass, flow_x, flow_y) = _fields(workload, 3, ti.f64, interleaved)
    start = workloads.drops()
    count = len(start[0])
    position, velocity = (ti.Vector.field(2, ti.f64, count) for _ in range(2))
    gradient, volume = ti.Matrix.field(2, 2, ti.f64, count), ti.field(ti.f64, count)

    @ti.func
    def spline(x):
        first = int(x - 0.5)
        d = x - first - 1
        return first, ti.Matrix.rows([0.5 * (0.5 - d) ** 2, 0.75 - d * d, 0.5 * (0.5 + d) ** 2])

    @ti.kernel
    def step():
        ti.loop_config(block_dim=block_dim)
        for p in position:
            x, own = position[p], velocity[p]
            first, weights = spline(x)
            affine = gradient[p] + 4 * _STIFFNESS * (1 - volume[p]) * ti.Matrix.identity(float, 2)
            for a, b in ti.static(ti.ndrange(3, 3)):
                cell, weight = first + ti.Vector([a, b]), weights[a, 0] * weights[b, 1]
                flow = weight * (own + affine @ (cell - x))
                mass[cell] += weight
                flow_x[cell] += flow.x
                flow_y[cell] += flow.y
        for i, j in mass:
            if mass[i, j] > 0:
                flow_x[i, j] = flow_x[i, j] / mass[i, j]
                flow_y[i, j] = flow_y[i, j] / mass[i, j] - _GRAVITY
        ti.loop_config(block_dim=block_dim)
        for p in position:
            x = position[p]
            first, weights = spline(x)
            own, affine = ti.Vector.zero(float, 2), ti.Matrix.zero(float, 2, 2)
            for a, b in ti.static(ti.ndrange(3, 3)):
                cell = first + ti.Vector([a, b])
                share = weights[a, 0] * weights[b, 1] * ti.Vector([flow_x[cell], flow_y[cell]])
                own += share
                affine += 4 * share.outer_product(cell - x)
            position[p], velocity[p], gradient[p] = x + own, own, affine
            volume[p] = ti.min(volume[p] * (1 + affine.trace()), 1.0)

    def reset():
        for field, values in zip((position, velocity, gradient, volume), start):
            field.from_numpy(values)

    def run():
        for _ in range(workloads.STEPS):
            root.deactivate_all()
            step()

    return reset, run, velocity.to_numpy


class Taichi:
    def __init__(self, name):
        precision = ti.f64 if name == "fields_drops" else ti.f32
        with contextlib.redirect_stdout(None):
            ti.init(ti.cpu, default_fp=precision, offline_cache=False, log_level=ti.ERROR)
        workload = workloads.WORKLOADS[name]
        make = {"fields_scatter": _scatter, "fields_drops": _drops}.get(name, _on_a_shell)
        sizes = (None, math.prod(workload.block) if make is _on_a_shell else 1024)
        ways = [make(name, workload, *way) for way in itertools.product((False, True), sizes)]
        times = [[processes.best_within(0.2, lambda: _timed(w)) for w in ways] for _ in range(3)]
        self.way, _ = min(zip(ways, map(min, zip(*times))), key=lambda pair: pair[1])

    def best(self, seconds):
        return processes.best_within(seconds, lambda: _timed(self.way))

    def result(self):
        return self.way[2]()


def _timed(way):
    reset, run, _ = way
    reset()
    ti.sync()
    start = time.perf_counter()
    run()
    ti.sync()
    return time.perf_counter() - start
