"""Programs on meshes, which must do in native code just what they do in Python."""

import re

import pytest

from jupyter_jit import ir, passes
from jupyter_jit.passes.patches import scratch
from tests.runtime.harness import native, partly_native, programs

SETUP = """
import jupyter_jit as jj
from benchmarks.meshes.workloads import mesh_for
points, cells = mesh_for("meshes_normals", 300)
# With a vertex that has no cell, and a third cell on one edge.
n = len(points)
mesh = jj.Mesh(np.vstack([points, [[2, 2, 2], [3, 3, 3]]]), np.vstack([cells, [*cells[0, :2], n]]))
solid = jj.Mesh(*mesh_for("meshes_forces", 150))
x = mesh.points
u, f = mesh.vertices.attributes(u=float, f=(float, 3))
u.from_numpy(np.random.rand(n + 2))
"""


@pytest.fixture(autouse=True)
def verified(monkeypatch):
    pipeline = []
    for name, run in passes.PIPELINE:
        pipeline += [(name, run), *[("verify", ir.verify)] * (name in ("patches", "unmark"))]
    monkeypatch.setattr(passes, "PIPELINE", pipeline)


def whole(script):
    """A script's own set-up ends at its `# %% jit`, if it has any."""
    return SETUP + "# %% jit\n" * ("# %% jit" not in script) + script


NATIVE = """
## a gather at the top level
for v in mesh.vertices:
    for w in v.vertices:
        f[v] += (x[w] - x[v]) * u[w]
## in place, in order
for v in mesh.vertices:
    u[v] = sum(u[w] for w in v.vertices) / max(len(v.vertices), 1)
## a scatter with a sum beside it
(area,) = mesh.cells.attributes(area="f4")
# %% jit
total = 0
for cell in mesh.cells:
    a, b, c = cell.vertices
    normal = np.cross(x[b] - x[a], x[c] - x[a]) / 2
    area[cell] = normal[2]
    total += normal[2]
    for v in cell.vertices:
        f[v] += normal
## springs in a time loop, with swapped attributes
(y,) = mesh.vertices.attributes(y=(float, 3))
# %% jit
def run(x, y):
    for step in range(3):
        f.fill((0, 0, -1))
        u.fill(step)
        for edge in mesh.edges:
            a, b = edge.vertices
            f[a] += x[b] - x[a]
            f[b] -= x[b] - x[a]
        for v in mesh.vertices:
            y[v] = x[v] + 0.01 * f[v]
        x, y = y, x
    return x
result = run(x, y)
## one attribute under two names
def spread(p, q):
    for cell in mesh.cells:
        q[cell.vertices[0]] += 0.1 * p[cell.vertices[-1]]
spread(u, u)
## staged attributes
(z,), (k,) = mesh.vertices.attributes(z=complex), mesh.cells.attributes(k=("i1", (2, 2)))
z.fill(1j)
k.from_numpy(np.random.randint(9, size=k.shape))
# %% jit
def run(x, z, k, f):
    x, z = jj.mesh_local(x), jj.mesh_local(z)
    for v in mesh.vertices:
        for w in v.vertices:
            f[v] += x[w] * z[w].imag + x[w.vertices[0]]
        for cell in v.cells:
            u[v] += k[cell, 1, v.index % 2]
    for cell in mesh.cells:
        for v in cell.vertices:
            f[v] += x[v] - x[cell.vertices[0]]
    return x, jj.mesh_local(x)
result = run(x, z, jj.mesh_local(k), f), run(x, z, jj.mesh_local(k), x)
## every relation of tetrahedra
def mix(h, elements):
    for each in elements:
        h = (31 * h + each.index) % 1000003
    return h
def around(elements):
    h = 0
    for e in elements:
        h = mix(mix(mix(mix(h, e.vertices), e.edges), e.faces), e.cells)
    return h
found = around(solid.vertices), around(solid.edges), around(solid.faces), around(solid.cells)
## parts of parts, and matrices
(m,), (k,) = solid.edges.attributes(m=(float, (2, 2))), solid.faces.attributes(k="i2")
# %% jit
for cell in solid.cells:
    for face in cell.faces:
        k[face] += len(face.cells)
        for i, edge in enumerate(face.edges):
            m[edge] += np.eye(2) / (1 + cell.index)
            m[edge, i % 2] = [m[edge, 0, 1] + 1, 0.5]
## other dtypes and shapes
b, h, z, one = mesh.cells.attributes(b=bool, h=("f2", 2), z=("c8", (2, 3)), one=("u1", 1))
# %% jit
def run():
    z.fill([[1, 2, 3j], (4, 5.5, True)])
    one.fill([3])
    for cell in mesh.cells:
        i = cell.index
        b[cell], h[cell], one[cell, 0] = i % 3, x[i % n][1:], one[cell][0] + i % 9
        z[cell, i % 2] *= z[cell, 1 - i % 2, i % 3]
run()
## a mesh without cells
bare = jj.Mesh(points, np.zeros((0, 3), int))
near = jj.mesh_local(bare.points)
# %% jit
def run(total):
    for cell in bare.cells:
        bare.points[cell.vertices[0]] += 1
    for v in bare.vertices:
        total += v.index
        for w in v.vertices:
            total += near[w, 0]
    return total
total = run(0.0)
## the user's numbers
out = np.zeros(n)
for i in range(n):
    u[i] += len(mesh.vertices[i].cells)
    out[mesh.cells[i].vertices[1].index % n] += x[i, 2]
## comparing elements, and leaving early
count = 0
for i, (v, cell) in enumerate(zip(reversed(mesh.vertices), mesh.cells)):
    for w in v.vertices:
        for z in reversed(w.vertices):
            count += z != v
    if i > 100 and cell.vertices:
        last = v.edges
        break
## a scatter that ends early
for cell in mesh.cells:
    if cell.index == 17:
        break
    for v in cell.vertices:
        u[v] *= 1.5
## an element and a relation as arguments
def degree(v, others):
    total = 0
    for w in others:
        total += w == v
    return total
first = mesh.cells[0].vertices
found = degree(first[0], first), degree(first[0], first[1].vertices)
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_native(script):
    native(whole(script))


@pytest.mark.parametrize("room", [240, 100_000])
def test_mesh_local_stages_as_much_as_has_room(monkeypatch, room):
    monkeypatch.setattr(scratch, "CACHED_BYTES", room)
    script = "for v in mesh.vertices:\n    for w in v.vertices:\n        f[v] += near[w]"
    session = native(whole(f"near = jj.mesh_local(x)\n# %% jit\n{script}"))
    (variant,) = session.variants(ir=True)
    assert re.search(rf"alloc\[.*staged=True.*\] {room // 24}, 3", variant.ir)
    assert session.loops()[0].parallel.applied


PARTLY = """
## output comes in order
for cell in mesh.cells:
    for v in cell.vertices:
        u[v] += 1
    if cell.index % 50 == 0:
        print(cell, cell.vertices[1], u[v], cell.edges, f)
## exits in the middle of a scatter
big = 1
for cell in mesh.cells:
    for v in cell.vertices:
        u[v] += 0.1
        if v.index % 40 == 0:
            big = (v.index + 2) ** 40
## elements that are kept
border = [e for e in mesh.edges if len(e.cells) != 2]
for e in mesh.edges:
    if e in border[:3]:
        u[e.vertices[0]] = 7
## a mesh and attributes that are made on the way
def run():
    made = jj.Mesh(points, cells)
    (count,) = made.vertices.attributes(count=int)
    for cell in made.cells:
        for v in cell.vertices:
            count[v] += 1
    return count
count = run()
## warnings from the middle of a sum over neighbours, and none from a NaN or a large sum
f.fill(1e307)
u[3], u[9], u[30], f[50, 1], f[60] = np.inf, -np.inf, np.nan, np.inf, 1.7e308
for v in mesh.vertices:
    total, signed, last = np.zeros(3), 0.0, 0.0
    for w in v.vertices:
        total += f[w]
        signed += u[w] * 0
    for w in v.vertices:
        signed += x[w, 0]
        last = 1 / x[w, 0] ** 2 * f[w, 0]
    x[v, 1], x[v, 2] = total[1] > 1e308, np.isnan(signed) + np.isinf(last)
## a warning
for v in mesh.vertices:
    f[v] = x[v] / len(v.cells)
"""


@pytest.mark.parametrize(**programs(PARTLY))
def test_partly_native(script):
    partly_native(whole(script))


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("u[v.index + 500]", IndexError),
        ("f[v, v.index]", IndexError),
        ("v.cells[v.index]", IndexError),
        ("u[v.edges[0]]", TypeError),
        ("solid.points[v]", TypeError),
        ("f[v] = x[v][:2]", ValueError),
        ("a, b = v.vertices", ValueError),
    ],
)
def test_a_mistake_raises_as_in_python(line, error):
    script = f"for v in mesh.vertices:\n    u[v] = 1\n    if v.index == 20:\n        {line}\n"
    partly_native(whole(script), raises=error)
