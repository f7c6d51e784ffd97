"""The workloads as a user writes them, in a `%%jit` cell that keeps Python's every digit."""

import time

import jupyter_jit as jj
from benchmarks import processes
from benchmarks.meshes import workloads

CELL = """%%jit
def meshes_smoothing(mesh, x, out):
    for v in mesh.vertices:
        total = np.zeros(3)
        for w in v.vertices:
            total += x[w]
        out[v] = 0.5 * x[v] + 0.5 / len(v.vertices) * total

def meshes_normals(mesh, x, normal):
    normal.fill(0)
    for cell in mesh.cells:
        a, b, c = cell.vertices
        n = np.cross(x[b] - x[a], x[c] - x[a])
        for v in cell.vertices:
            normal[v] += n
    for v in mesh.vertices:
        n = normal[v]
        normal[v] = n * (1 / np.sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]))

def meshes_forces(mesh, x, inverse, volume, mu, lam, force):
    force.fill(0)
    for cell in mesh.cells:
        a, b, c, d = cell.vertices
        B = inverse[cell]
        F = np.array([x[a] - x[d], x[b] - x[d], x[c] - x[d]]).T @ B
        E = 0.5 * (F.T @ F - np.eye(3))
        S = 2 * mu * E + lam * (E[0, 0] + E[1, 1] + E[2, 2]) * np.eye(3)
        H = -volume[cell] * (B @ S @ F.T)
        force[a] += H[0]
        force[b] += H[1]
        force[c] += H[2]
        force[d] -= H[0] + H[1] + H[2]
"""
_WARM_UP = 10


class Ours:
    """`set_up` is the seconds to make the mesh, with the relations that the workload uses."""

    def __init__(self, name, size):
        shell, (points, cells) = processes.shell(), workloads.mesh_for(name, size)
        shell.run_cell("import numpy as np\n%load_ext jupyter_jit").raise_error()
        shell.run_cell(CELL).raise_error()
        self.function, Mesh = shell.user_ns[name], jj.Mesh

        start = time.perf_counter()
        mesh = Mesh(points, cells)
        if name == "meshes_smoothing":
            mesh.vertices[0].vertices
        else:
            topology = mesh.cells[0].vertices._topology
            topology.touched(0), topology.waves()
        self.set_up = time.perf_counter() - start

        (self.out,), others = mesh.vertices.attributes(out=(float, 3)), ()
        if name == "meshes_forces":
            rest = mesh.cells.attributes(inverse=(float, (3, 3)), volume=float)
            for attribute, values in zip(rest, workloads.at_rest(points, cells)):
                attribute.from_numpy(values)
            mesh.points.from_numpy(workloads.deformed(points))
            others = *rest, workloads.MU, workloads.LAMBDA
        self.arguments = mesh, mesh.points, *others, self.out
        for _ in range(_WARM_UP):
            self._run()
        assert jj.stats()["native_runs"]

    def _run(self):
        start = time.perf_counter()
        self.function(*self.arguments)
        return time.perf_counter() - start

    def best(self, seconds):
        return processes.best_within(seconds, self._run)

    def result(self):
        return self.out.to_numpy()

    def seconds_to_set_up(self):
        return self.set_up
