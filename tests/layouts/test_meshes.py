"""Meshes in plain Python, against sets of vertex numbers."""

import copy
import pickle
import re
from itertools import combinations, pairwise, product
from pathlib import Path

import meshio
import numpy as np
import pytest

import jupyter_jit as jj
from benchmarks.meshes.workloads import mesh_for

KINDS = ("vertices", "edges", "faces", "cells")
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 1, 2], [0, 2, 3]]


def soup(corners, cells=150, vertices=30):
    """Cells at random, so many share a side, some are there twice, and two vertices have none."""
    rng = np.random.default_rng(corners)
    rows = [rng.permutation(vertices - 2)[:corners] + 1 for _ in range(cells)]
    return rng.random((vertices, 3)), np.array(rows + rows[:2])


SHAPES = {
    "triangles": mesh_for("meshes_normals", 200),
    "tetrahedra": mesh_for("meshes_forces", 160),
    "a soup of triangles": soup(3),
    "a soup of tetrahedra": soup(4, cells=70),
    "no cells": (np.zeros((3, 2)), np.zeros((0, 3), int)),
    "nothing": (np.zeros((0, 3)), np.zeros((0, 4), int)),
}


def numbers(elements):
    return [each.index for each in elements]


@pytest.mark.parametrize(("points", "cells"), SHAPES.values(), ids=SHAPES)
def test_relations_are_those_of_the_sets_of_vertices(points, cells):
    mesh, sets = jj.Mesh(points, cells), {}
    for size, name in enumerate(KINDS[: cells.shape[1] - 1], 1):
        listed = {part for cell in cells for part in combinations(sorted(cell), size)}
        sets[name] = [*map(set, sorted(listed))] if size > 1 else [{n} for n in range(len(points))]
    sets["cells"] = [*map(set, cells)]
    sides = sets["edges"]

    def are_related(a, b):
        if len(a) != len(b):
            return a < b or b < a
        return a | b in sides if len(a) == 1 else len(a & b) >= len(a) - 1

    assert (mesh.faces is mesh.cells) == (cells.shape[1] == 3)
    assert np.array_equal(mesh.cells.to_numpy(), cells)
    assert np.array_equal(mesh.points.to_numpy(), points)
    for source, target in product(sets, repeat=2):
        elements = getattr(mesh, source)
        assert sorted(numbers(elements)) == list(range(len(sets[source])))
        rows = elements.to_numpy()
        for n in range(0, len(elements), 3):
            found, own = numbers(getattr(elements[n], target)), sets[source][n]
            others = ((m, x) for m, x in enumerate(sets[target]) if (target, m) != (source, n))
            expected = [m for m, other in others if are_related(own, other)]
            is_part = KINDS.index(target) < KINDS.index(source)
            assert (sorted(found) if is_part else found) == expected
            assert found == rows[n].tolist() or not (is_part and target == "vertices")


def test_sides_lie_opposite_their_corners_and_faces_turn_outwards():
    mesh = jj.Mesh(np.vstack([np.zeros(3), np.eye(3)]), [[0, 1, 2, 3]])
    (cell,), x = mesh.cells, mesh.points
    for face, opposite in zip(cell.faces, cell.vertices):
        a, b, c = face.vertices
        assert np.cross(x[b] - x[a], x[c] - x[a]) @ (x[opposite] - x[a]) < 0
        assert not any(v in edge.vertices for edge, v in zip(face.edges, face.vertices))


@pytest.mark.parametrize("name", ["meshes_normals", "meshes_forces"])
def test_patches_are_compact_and_those_of_a_wave_share_nothing(name):
    topology = jj.Mesh(*mesh_for(name, 20_000)).points._topology
    waves, corners = topology.waves(), topology.parts(topology.rank, 0)
    patches = np.split(corners, np.cumsum(topology.sizes)[:-1])
    assert len(patches) > 5 * len(waves)
    assert sum(len(np.unique(patch)) for patch in patches) < 3 * topology.vertices
    for start, stop in pairwise(waves):
        slots = [
            [n for run in runs for n in range(*run)] for runs in topology.touched(0)[start:stop]
        ]
        assert slots == [np.unique(patch).tolist() for patch in patches[start:stop]]
        assert len(set().union(*slots)) == sum(map(len, slots))


def test_a_fan_with_more_patches_than_colours_has_a_wave_for_each():
    turn = np.linspace(0, 6, 5001)
    points = np.vstack([np.column_stack([np.cos(turn), np.sin(turn)]), [0, 0]])
    mesh = jj.Mesh(points, [(n, n + 1, 5001) for n in range(5000)])
    assert mesh.points._topology.waves().tolist() == list(range(80))
    assert numbers(mesh.vertices[5001].cells) == list(range(5000))


def test_an_attribute_is_indexed_by_elements_and_by_the_users_numbers():
    mesh = jj.Mesh(*SHAPES["triangles"])
    mass, strain = mesh.edges.attributes(mass="f4", strain=(float, (2, 2)))
    values = np.random.default_rng(0).random(strain.shape)
    strain.from_numpy(values)
    for edge in mesh.edges:
        mass[edge] = edge.index
        strain[edge][0] = 0  # a copy
        strain[edge.index, 1] *= 2
    assert np.array_equal(mass, np.arange(len(mesh.edges)))
    assert np.array_equal(strain, values * [[1], [2]])
    assert (type(mass[3]), strain[3, 0, 1]) == (np.float32, values[3, 0, 1])
    other = copy.copy(mass)
    jj.mesh_local(mass).fill(7)
    assert (mass[mesh.edges[3]], other[mesh.edges[3]]) == (7, 3)


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        (
            "Mesh(points, [[0, 1, 2], [0, 2, 4]])",
            IndexError,
            "cell 1 has vertex 4, but the mesh has 4",
        ),
        ("Mesh(points, [[0, 1, 2], [0, -1, 3]])", IndexError, "cell 1 has vertex -1"),
        (
            "Mesh(points, [[0, 1, 2], [0, 2]])",
            ValueError,
            "cell 1 has 2 vertices, but cell 0 has 3",
        ),
        ("Mesh(points, [[0, 1]])", ValueError, "cell 0 has 2 vertices, and not 3 or 4"),
        ("Mesh(points, [[0, 1, 2], 3])", ValueError, "cell 1 is 3, and not a row of 3 or 4"),
        ("x[np.arange(2)]", TypeError, "takes one of its vertices, or the number of one"),
        ("Mesh(points, [0, 1, 2])", ValueError, "each cell takes a row of 3 or 4 vertices"),
        ("Mesh(points, [[0, 1, 2, 3]])", ValueError, "tetrahedra take points with 3"),
        ("Mesh(points, [[0, 1, 2], [3, 1, 3]])", ValueError, "cell 1 has a vertex twice"),
        ("Mesh(points, [[0, 1, 2.0]])", TypeError, "as integers, not float64"),
        ("Mesh([[0, 0], [1]], cells)", ValueError, "vertex 1 has 1 coordinates"),
        ("Mesh([[0, 0], [1, np.nan]], cells)", ValueError, "vertex 1 is at [1.0, nan]"),
        ("Mesh([['a', 'b']], cells)", TypeError, "real numbers"),
        ("mesh.cells[2]", IndexError, "there is no cell 2 in a mesh of 2 cells"),
        ("mesh.cells[1].vertices[3]", IndexError, "the 3 vertices of cell 1"),
        ("x[-1]", IndexError, "there is no vertex -1"),
        ("x[3, 2]", IndexError, "`points` of vertex 3 has shape (2,), and so no index [2]"),
        ("x[3, :]", TypeError, "takes integers after the element"),
        ("x[mesh.cells[1]]", TypeError, "one of its vertices, or the number of one, not <cell 1>"),
        ("x[Mesh(points, cells).vertices[1]]", TypeError, "<vertex 1> of another mesh"),
        ("x[2] = 1, 2, 3", ValueError, "`points` of vertex 2 takes shape (2,) here, not (3,)"),
        ("x[2] = 5, 'a'", ValueError, "could not convert"),
        ("x.fill([1])", ValueError, "takes shape (2,), not (1,)"),
        ("x.from_numpy(np.ones((2, 4)))", ValueError, "(4, 2), a row for each vertex, not (2, 4)"),
        ("mesh.cells.attributes(a=str)", TypeError, "`a` cannot hold"),
        ("mesh.cells.attributes(a=3)", TypeError, "`a` takes a dtype"),
        ("mesh.cells.attributes(a=(int, 17))", ValueError, "1 to 16 numbers"),
        ("mesh.points = points", AttributeError, "`from_numpy` changes"),
        ("jj.mesh_local(mesh)", TypeError, "takes an attribute of a mesh, not Mesh"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(line, error, message):
    (points, cells), mesh = SQUARE, jj.Mesh(*SQUARE)
    names = {"mesh": mesh, "x": mesh.points, "points": points, "cells": cells, "Mesh": jj.Mesh}
    with pytest.raises(error, match=re.escape(message)):
        exec(line, names | {"np": np, "jj": jj})
    assert np.array_equal(mesh.points, points)


def test_a_file_gives_its_cells_of_the_highest_dimension(tmp_path):
    points, cells = SHAPES["tetrahedra"]
    blocks = [("tetra", cells[:9]), ("triangle", cells[:5, :3]), ("tetra", cells[9:])]
    meshio.write_points_cells(tmp_path / "block.vtu", points, blocks)
    mesh = jj.Mesh.read(tmp_path / "block.vtu")
    assert np.array_equal(mesh.cells.to_numpy(), cells)
    assert np.array_equal(mesh.points, points)

    meshio.write_points_cells(tmp_path / "mixed.vtu", points, [blocks[1], ("quad", cells)])
    with pytest.raises(ValueError, match="has quad, triangle cells"):
        jj.Mesh.read(tmp_path / "mixed.vtu")
    (tmp_path / "broken.vtu").write_text("<")
    with pytest.raises(ValueError, match=r"cannot read .*broken\.vtu"):
        jj.Mesh.read(tmp_path / "broken.vtu")


def test_a_pickle_keeps_the_order_of_loops_though_the_points_have_moved():
    mesh = jj.Mesh(*SHAPES["tetrahedra"])
    mesh.points.fill(0)
    other = pickle.loads(pickle.dumps(mesh))
    for name in KINDS:
        assert numbers(getattr(other, name)) == numbers(getattr(mesh, name))


def test_a_pickle_of_the_first_format_opens():
    saved = (Path(__file__).parent / "mesh_format_1.pickle").read_bytes()
    mesh, stress, local, edge, vertices = pickle.loads(saved)
    assert repr(mesh) == "<mesh of 5 vertices and 2 triangles>"
    assert (numbers(mesh.cells), mesh.points[4].tolist()) == ([1, 0], [5, 5])
    assert (stress[mesh.cells[1]].tolist(), stress.dtype) == ([[1, 2], [3, 4]], np.int16)
    assert (numbers(edge.vertices), numbers(edge.cells)) == ([0, 2], [0, 1])
    assert local is jj.mesh_local(stress)
    assert vertices is mesh.vertices


def test_a_pickle_from_a_later_release_says_so():
    load, (version, saved) = jj.Mesh(*SQUARE).__reduce__()
    with pytest.raises(ValueError, match="upgrade jupyter-jit"):
        load(version + 1, saved)


def test_the_public_names_are_those_of_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "meshes.md").read_text()
    mesh = jj.Mesh(*SQUARE)
    things = mesh, mesh.points, mesh.cells, mesh.cells[0], mesh.cells[0].edges
    names = {name for each in things for name in dir(each) if name[0] != "_"}
    assert names <= set(re.findall(r"[`.](\w+)[`(]", manual))
