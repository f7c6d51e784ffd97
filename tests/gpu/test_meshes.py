"""Loops over meshes, as kernels."""

import pytest

from tests.capture.meshes.test_programs import whole
from tests.gpu.checking import launches, loops_on, on_gpu, source

pytestmark = pytest.mark.usefixtures("device")


def test_a_scatter_adds_atomically_and_a_gather_needs_not():
    session = on_gpu(
        whole("""
def run(x):
    for step in range(3):
        f.fill(0)
        for edge in mesh.edges:
            a, b = edge.vertices
            f[a] += x[b] - x[a]
            f[b] -= x[b] - x[a]
        for v in mesh.vertices:
            for w in v.vertices:
                x[v] += 0.01 * f[w]
run(x)
""")
    )
    assert loops_on(session) == [4, 5, 9, 10]
    assert source(session).count("jj::accumulate") == 6


def test_mesh_local_stages_a_patch_in_shared_memory():
    session = on_gpu(
        whole("""
def run(x):
    x = jj.mesh_local(x)
    for cell in mesh.cells:
        a, b, c = cell.vertices
        u[a] += x[b, 0] * x[c, 1]
    for v in mesh.vertices:
        for w in v.vertices:
            f[v] += x[w]
run(x)
""")
    )
    assert loops_on(session) == [4, 7, 8]
    assert source(session).count("__shared__") >= 2
    assert launches(session) == 2
