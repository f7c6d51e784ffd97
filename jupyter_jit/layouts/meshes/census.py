"""What a mesh has built so far, and a picture of its patches."""

from string import ascii_lowercase
from weakref import WeakKeyDictionary

import numpy as np

from jupyter_jit.layouts.meshes.elements import noun
from jupyter_jit.layouts.meshes.topology import Topology
from jupyter_jit.layouts.planes import Array
from jupyter_jit.report import MeshReport, PatchMap

_PIXELS = 80
# Cells that lie all across the picture would each try every pixel.
_MOST_TRIES = 300_000
_SHADES = np.array([*ascii_lowercase, "."])

_maps: WeakKeyDictionary[Topology, PatchMap | None] = WeakKeyDictionary()


def describe(topology: Topology) -> MeshReport:
    """Any thread may call this. The picture has the points as they were when it was first drawn."""
    made, rank = topology.made.copy(), topology.rank
    names = [noun(topology, kind, plural=True) for kind in range(rank + 1)]
    kinds = [kind for kind in range(rank + 1) if kind in (0, rank) or ("numbering", kind) in made]
    relations = {
        f"{names[key[1]]} to {names[key[2]]}": len(each.targets)
        if key[0] == "relation"
        else each.size
        for key, each in made.items()
        if key[0] in ("parts", "relation")
    }
    if topology not in _maps:
        _maps[topology] = _map(topology)
    counts = {names[kind]: topology.count(kind) for kind in kinds}
    waves = len(topology.waves()) - 1
    return MeshReport(
        topology.cell_type, counts, relations, len(topology.sizes), waves, _maps[topology]
    )


def _map(topology: Topology) -> PatchMap | None:
    """Looks along the shortest axis: down on triangles, and at a cut through tetrahedra."""
    if topology.points is None or not len(topology.cells):
        return None
    with np.errstate(all="ignore"):
        points = topology.points.astype(float)
        points = np.pad(points - points.min(axis=0), [(0, 0), (0, 3 - points.shape[1])])
        extents = points.max(axis=0)
        depth = 2 - int(extents[::-1].argmin())
        axes = [*sorted({0, 1, 2} - {depth}), depth]
        points = (points[:, axes] * (_PIXELS / extents.max())).astype(np.float32)
    if not np.isfinite(points).all():
        return None
    width, height = (max(round(float(n)), 1) for n in points.max(axis=0)[:2])
    # Pixels have their centres at whole numbers, and so has the cut.
    points -= [0.5, 0.5, 0.499 * points[:, 2].max()]
    cells, (across, up, *_) = _covered(points, topology.parts(topology.rank, 0), (width, height))
    patches = np.searchsorted(np.cumsum(topology.sizes), cells, "right")
    pixels = np.full((height, width), -1)
    pixels[up, across] = (np.searchsorted(topology.waves(), patches, "right") - 1) % (
        len(_SHADES) - 1
    )
    return PatchMap(tuple(map("".join, _SHADES[pixels[::-1]])), depth)


def _covered(points: Array, corners: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """Returns cells and the pixels that they cover, the highest cells last."""
    rank = corners.shape[1] - 1
    spans = [np.take(axis, corners.T) for axis in points.T[:rank]]
    low = np.array([np.ceil(span.min(axis=0)) for span in spans], int).clip(0)
    stops = np.array([*size, 1][:rank])[:, None]
    boxes = (
        np.minimum(np.array([np.floor(span.max(axis=0)) for span in spans], int) + 1, stops) - low
    )
    tries = boxes.clip(0).prod(axis=0)
    cells = np.flatnonzero(tries)[:: tries.sum() // _MOST_TRIES + 1]
    cells = cells[np.argsort(points[corners[cells], 2].sum(axis=1), kind="stable")]
    origins, *others = points[corners[cells].T, :rank].astype(float)
    edges = np.stack([each - origins for each in others], axis=-1)
    is_flat = np.abs(np.linalg.det(edges)) < 1e-9
    edges[is_flat], counts = np.eye(rank), tries[cells] * ~is_flat

    which = np.repeat(np.arange(len(cells)), counts)
    nth = np.arange(len(which)) - np.repeat(counts.cumsum() - counts, counts)
    pixels = low[:, cells[which]]
    pixels[:2] += np.divmod(nth, boxes[1, cells[which]])
    weights = np.einsum("nij,nj->ni", np.linalg.inv(edges)[which], pixels.T - origins[which])
    inside = (weights.min(axis=1) > -1e-6) & (weights.sum(axis=1) < 1 + 1e-6)
    return cells[which[inside]], pixels[:, inside]
