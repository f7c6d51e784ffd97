"""The workloads as a user writes them, in a `%%jit --fast` cell."""

import time

import numpy as np

import jupyter_jit as jj
from benchmarks import processes
from benchmarks.fields import workloads

CELL = """%%jit --fast
def fields_blur(u, v):
    for i, j, k in u:
        v[i, j, k] = u[i - 1, j, k] + u[i, j + 1, k] + u[i, j, k - 1] - 3 * u[i, j, k]

def fields_heat_2d(u, v):
    for i, j in u:
        around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
        v[i, j] = u[i, j] + 0.2 * (around - 4 * u[i, j])

def fields_box_3d(u, v):
    for i, j, k in u:
        total = np.float32(0)
        for a in range(-1, 2):
            for b in range(-1, 2):
                for c in range(-1, 2):
                    total += u[i + a, j + b, k + c]
        v[i, j, k] = total / 27

def fields_scatter(points, v):
    v.clear()
    for p in range(len(points)):
        x, y, z = points[p]
        i, j, k = int(x), int(y), int(z)
        for a in range(2):
            for b in range(2):
                for c in range(2):
                    weight = (1 - abs(i + a - x)) * (1 - abs(j + b - y)) * (1 - abs(k + c - z))
                    v[i + a, j + b, k + c] += weight

def fields_energy(u, v):
    total = np.float32(0)
    for i, j, k in u:
        total += u[i, j, k] * u[i, j, k]
    return total
"""
_WARM_UP = 10


class Ours:
    """`stretch` lengthens the domain, and leaves the active cells as they are."""

    def __init__(self, name, stretch):
        shell, workload = processes.shell(), workloads.WORKLOADS[name]
        shell.run_cell("import numpy as np\n%load_ext jupyter_jit").raise_error()
        shell.run_cell(workloads.notebook_cells()[1]).raise_error()
        shell.run_cell(CELL).raise_error()
        first, *others = workload.root
        layout = jj.layout().pointer(stretch * first, *others).dense(*workload.block)
        self.name, self.shape, self.start = name, workload.shape, ()
        self.function = shell.user_ns["simulate" if name == "fields_drops" else name]
        if name == "fields_drops":
            self.start, grid = workloads.drops(), layout.fields(m=float, x=float, y=float)
            self.field, self.arguments = grid[0], (*grid, workloads.STEPS)
        elif name == "fields_scatter":
            (self.field,) = layout.fields(v=np.float32)
            self.arguments = workload.points(), self.field
        else:
            self.arguments = u, self.field = layout.fields(u=np.float32, v=np.float32)
            values = workload.shell()
            u.from_coordinates(np.argwhere(values), values[values != 0])
        for _ in range(_WARM_UP):
            self._run()
        assert jj.stats()["native_runs"]

    def _run(self):
        self.particles = [array.copy() for array in self.start]
        start = time.perf_counter()
        self.returned = self.function(*self.particles, *self.arguments)
        return time.perf_counter() - start

    def best(self, seconds):
        return processes.best_within(seconds, self._run)

    def result(self):
        if self.name in ("fields_drops", "fields_energy"):
            return self.particles[1] if self.particles else self.returned
        dense, (cells, values) = np.zeros(self.shape, np.float32), self.field.to_coordinates()
        dense[*cells.T] = values
        return dense

    def size(self):
        """Returns the active cells, and the bytes that are allocated apart from the root's."""
        tree = self.field._tree
        held = sum(array.nbytes for array in (*tree.index, *tree.storage.planes))
        return self.field.count(), held - self.field.usage()[0].nbytes
