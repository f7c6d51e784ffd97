"""Meshes of about a million cells, whose vertices and cells are numbered at random."""

from itertools import permutations

import numpy as np

NAMES = ["meshes_smoothing", "meshes_normals", "meshes_forces"]
CELLS = 1_000_000
MU, LAMBDA = 1.0, 2.0


def mesh_for(name, cells=CELLS):
    """Returns points and cells."""
    rng = np.random.default_rng(0)
    points, cells = (_block if name == "meshes_forces" else _terrain)(cells, rng)
    numbers = rng.permutation(len(points))
    return points[np.argsort(numbers)], numbers[cells][rng.permutation(len(cells))]


def _grid(side, axes, rng):
    numbers = np.arange((side + 1) ** axes).reshape((side + 1,) * axes)
    points = np.indices(numbers.shape).reshape(axes, -1).T
    return numbers, (points + rng.uniform(-0.2, 0.2, points.shape)) / side


def _terrain(cells, rng):
    """Squares are cut along either diagonal, so a vertex has four to eight neighbours."""
    n, flat = _grid(round((cells / 2) ** (1 / 2)), 2, rng)
    a, b, c, d = (x.ravel() for x in (n[:-1, :-1], n[1:, :-1], n[1:, 1:], n[:-1, 1:]))
    triangles = np.where(rng.random(len(a)) < 0.5, [a, b, c, a, c, d], [a, b, d, b, c, d])
    height = 0.1 * np.sin(9 * flat[:, 0]) * np.cos(7 * flat[:, 1])
    return np.column_stack([flat, height]), triangles.T.reshape(-1, 3)


def _block(cells, rng):
    """Each cube has six tetrahedra, one for each way along its edges to the opposite corner."""
    n, points = _grid(round((cells / 6) ** (1 / 3)), 3, rng)
    paths = np.cumsum([(0, *steps) for steps in permutations([n[1, 0, 0], n[0, 1, 0], 1])], axis=1)
    return points, (n[:-1, :-1, :-1].reshape(-1, 1, 1) + paths).reshape(-1, 4)


def at_rest(points, cells):
    """Returns the inverse of each tetrahedron's matrix of edges, and its volume."""
    edges = (points[cells[:, :3]] - points[cells[:, 3:]]).transpose(0, 2, 1)
    return np.linalg.inv(edges), np.abs(np.linalg.det(edges)) / 6


def deformed(points):
    return points + 0.05 * np.sin(4 * points[:, ::-1])
