"""Derivatives by the attributes of a mesh, and through loops over one."""

import numpy as np
import pytest

import jupyter_jit as jj
from benchmarks.meshes.workloads import mesh_for
from tests.autodiff.checking import difference

MESH = jj.Mesh(*mesh_for("meshes_normals", 20))


def attribute(elements, values):
    (made,) = elements.attributes(made=(values.dtype, values.shape[1:]))
    made.from_numpy(values)
    return made


def on_the_mesh(x, metric, weight):
    return attribute(MESH.vertices, x), attribute(MESH.cells, metric), attribute(MESH.edges, weight)


def energy(x, metric, weight):
    for _ in range(2):
        for edge in MESH.edges:
            a, b = edge.vertices
            x[a] += 0.1 * weight[edge] * np.sin(x[b] - MESH.points[a])
    total, near = 0.0, jj.mesh_local(x)
    for cell in MESH.cells:
        a, b, c = cell.vertices
        normal = np.cross(near[b] - near[a], near[c] - near[a])
        total += normal @ metric[cell] @ normal
    return total


@pytest.fixture
def arrays():
    shapes = (len(MESH.vertices), 3), (len(MESH.cells), 3, 3), len(MESH.edges)
    return lambda seed: tuple(map(np.random.default_rng(seed).random, shapes))


def test_a_gradient_by_attributes_is_attributes(arrays, evaluated):
    args, direction = on_the_mesh(*arrays(0)), arrays(1)
    gradient = jj.grad(energy, (0, 1, 2))(*args)
    _, tangent = jj.jvp(energy, args, on_the_mesh(*direction))
    slope = sum(np.sum(by.to_numpy() * v) for by, v in zip(gradient, direction, strict=True))
    expected = difference(lambda *xs: energy(*on_the_mesh(*xs)), arrays(0), direction)
    assert (slope, tangent) == pytest.approx((expected, expected))
    assert gradient[0][MESH.vertices[2]].tolist() == gradient[0].to_numpy()[2].tolist()
    np.testing.assert_equal([*map(np.asarray, args)], arrays(0))


def stretch(x):
    total = 0.0
    for v in MESH.vertices:
        for w in v.vertices:
            total += np.sum((x[w] - x[v]) ** 2) / 4
    return total


def test_a_hessian_times_an_attribute():
    gradient, product = jj.jvp(jj.grad(stretch), (MESH.points,), (MESH.points,))
    (a, b), x = MESH.edges.to_numpy().T, MESH.points.to_numpy()
    expected = np.zeros_like(x)
    np.add.at(expected, [a, b], [x[a] - x[b], x[b] - x[a]])
    np.testing.assert_allclose([gradient.to_numpy(), product.to_numpy()], [expected] * 2, 0, 1e-12)


@pytest.mark.parametrize(
    "fixed",
    [
        lambda x: stretch(MESH.points),
        lambda x: stretch(jj.stop_gradient(x)),
        lambda x: jj.stop_gradient_during(x, stretch, x),
    ],
)
def test_an_attribute_that_is_fixed(fixed, evaluated):
    gradient = jj.grad(lambda x: x[1, 0] * fixed(x))(MESH.points).to_numpy()
    assert (gradient[1, 0], np.count_nonzero(gradient)) == (pytest.approx(stretch(MESH.points)), 1)


def test_mistakes_with_attributes(arrays, evaluated):
    x, metric, _ = on_the_mesh(*arrays(0))
    with pytest.raises(TypeError, match="argument 0 is of type Attribute of int64"):
        jj.grad(stretch)(*MESH.vertices.attributes(n=int))
    with pytest.raises(TypeError, match=r"attribute of float64\[3\] on vertices of the same mesh"):
        jj.jvp(stretch, (x,), (metric,))
    with pytest.raises(IndexError, match="there is no edge"):
        jj.grad(bad)(x)
    np.testing.assert_equal(x.to_numpy(), arrays(0)[0])


def bad(x):
    for v in MESH.vertices:
        x[v] = 0
    return x[0, 0] * MESH.edges[1000].index


def test_a_scatter_over_a_mesh():
    side = 150
    grid = np.arange(side * side).reshape(side, side)
    cells = np.column_stack([x.ravel() for x in (grid[1:, 1:], grid[:-1, 1:], grid[1:, :-1])])
    mesh = jj.Mesh(np.column_stack(np.divmod(grid.ravel(), side)), cells)
    height, load = mesh.vertices.attributes(height=float, load=float)

    def f(z):
        for v in mesh.vertices:
            height[v] = z[v.index]
        for cell in mesh.cells:
            a, b, c = cell.vertices
            load[a] += height[b] * height[c]
            load[b] += height[a]
        return sum(load[v] * height[v] for v in mesh.vertices)

    z, (a, b, c) = np.random.default_rng(0).random(side * side), cells.T
    terms = (a, z[b] * z[c] + z[b]), (b, z[a] * z[c] + z[a]), (c, z[a] * z[b])
    expected = sum(np.bincount(where, term, len(z)) for where, term in terms)
    np.testing.assert_allclose(jj.grad(jj.jit(f, threads=3))(z), expected)
