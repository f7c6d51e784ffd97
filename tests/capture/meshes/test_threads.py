"""Scatters on meshes that are large enough for threads, against NumPy's sums in the same order."""

import numpy as np
import pytest

import jupyter_jit as jj
from benchmarks.meshes import ours, workloads
from jupyter_jit.runtime import Options
from tests.runtime.harness import Session, native

SCATTER = """
def scatter(elements, given, total, seen, bad):
    for each in elements:
        seen[each] += 1
        for v in each.vertices:
            total[v] += given[each] * math.exp(math.sin(0.0 * v.index))
        1 // (each.index - bad)
"""


@pytest.fixture(scope="module")
def mesh():
    return jj.Mesh(*workloads.mesh_for("meshes_forces", 100_000))


@pytest.mark.parametrize("kind", ["edges", "cells"])
def test_threads_add_in_pythons_order_and_stop_where_it_would(mesh, kind):
    session, elements = Session(Options(eager=True, threads=3)), getattr(mesh, kind)
    session.execute(SCATTER)
    given, seen = elements.attributes(given=(float, 2), seen=int)
    (total,) = mesh.vertices.attributes(total=(float, 2))
    values = np.random.default_rng(0).normal(size=given.shape)
    given.from_numpy(values)
    order, corners = np.array([each.index for each in elements]), elements.to_numpy()
    for _ in range(1000):
        session["scatter"](elements, given, total, seen, -1)
        if any(variant.threads > 1 for variant in session.variants()):
            break
    else:
        pytest.fail("no second thread took part")
    for sevenths in range(1, 8):
        done = order[: len(order) * sevenths // 7]
        total.fill(0)
        seen.fill(0)
        with pytest.raises(ZeroDivisionError):
            session["scatter"](elements, given, total, seen, int(done[-1]))
        expected = np.zeros(total.shape)
        np.add.at(expected, corners[done], values[done, None])
        assert np.array_equal(total, expected)
        assert np.array_equal(seen, np.bincount(done, minlength=len(order)))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("u[a] += u[b]", "parallel"),
        ("u[a] += u[b.vertices[0]]", "dependence"),
        ("u[a] += u[0]", "dependence"),
        ("u[a.vertices[0]] *= 2", "dependence"),
        ("u[a] += 1; total += u[b]", "float-order"),
    ],
)
def test_threads_need_a_loop_to_stay_within_its_elements_parts(body, reason):
    session = native(f"""
        import jupyter_jit as jj
        from benchmarks.meshes.workloads import mesh_for
        mesh = jj.Mesh(*mesh_for("meshes_normals", 200))
        (u,) = mesh.vertices.attributes(u=float)
        u.fill(0.1)
        # %% jit
        def run(total):
            for edge in mesh.edges:
                a, b = edge.vertices
                {body}
            return total
        total = run(0.0)
    """)
    (loop,) = session.loops()
    assert loop.parallel.reason.kind == reason


def test_elements_of_two_kinds_side_by_side_share_no_patches():
    session = native("""
        import jupyter_jit as jj
        from benchmarks.meshes.workloads import mesh_for
        mesh = jj.Mesh(*mesh_for("meshes_normals", 200))
        (u,) = mesh.vertices.attributes(u=float)
        # %% jit
        for cell, edge in zip(mesh.cells, mesh.edges):
            u[cell.vertices[0]] += 0.1
            u[edge.vertices[0]] *= 3
    """)
    assert [loop.parallel.reason.kind for loop in session.loops()] == ["dependence"]


@pytest.mark.parametrize("name", workloads.NAMES)
def test_the_benchmarks_are_native_and_parallel(name):
    session = native(
        f"""
import jupyter_jit as jj
from benchmarks.meshes.workloads import at_rest, deformed, mesh_for
points, cells = mesh_for({name!r}, 150)
mesh, others = jj.Mesh(deformed(points), cells), ()
(out,) = mesh.vertices.attributes(out=(float, 3))
if cells.shape[1] == 4:
    others = *mesh.cells.attributes(inverse=(float, (3, 3)), volume=float), 1.0, 2.0
    others[0].from_numpy(at_rest(points, cells)[0])
    others[1].fill(1)
# %% jit
{ours.CELL.removeprefix("%%jit")}
{name}(mesh, mesh.points, *others, out)
""",
        ulp=64 * (name == "meshes_forces"),  # for its products of matrices
    )
    assert all(loop.parallel.applied for loop in session.loops() if loop.depth == 0)
