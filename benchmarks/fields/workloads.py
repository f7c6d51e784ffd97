"""The layouts and the data, which both sides share."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "sparse.ipynb"
STEPS = 10


class Workload(NamedTuple):
    """Its layout is `pointer(*root).dense(*block)`."""

    root: tuple
    block: tuple
    tolerance: float = 1e-5

    @property
    def shape(self):
        return tuple(np.multiply(self.root, self.block).tolist())

    def shell(self):
        """Returns an array that is zero but for a thin sphere, or circle."""
        axes = np.ix_(*(np.linspace(-1, 1, n, dtype=np.float32) for n in self.shape))
        radius = np.sqrt(sum(axis**2 for axis in axes))
        return np.where(abs(radius - 0.7) < 0.03, radius + axes[0] / 2, 0)

    def points(self, count=200_000):
        """Returns particles on a sphere, ring by ring as a mesher would give them."""
        rng = np.random.default_rng(0)
        height, angle = np.sort(rng.uniform(-1, 1, count)), rng.uniform(0, 2 * np.pi, count)
        ring = np.sqrt(1 - height**2)
        unit = np.stack([height, ring * np.cos(angle), ring * np.sin(angle)], axis=1)
        return ((0.5 + 0.3 * unit) * self.shape).astype(np.float32)


WORKLOADS = {
    "fields_blur": Workload((32, 32, 32), (8, 8, 8)),
    "fields_heat_2d": Workload((256, 256), (16, 16)),
    "fields_box_3d": Workload((32, 32, 32), (8, 8, 8)),
    "fields_scatter": Workload((64, 64, 64), (4, 4, 4)),
    # A float32 sum of a million terms, in whatever order.
    "fields_energy": Workload((32, 32, 32), (8, 8, 8), 1e-2),
    "fields_drops": Workload((128, 128), (8, 8), 1e-9),
}
NAMES = list(WORKLOADS)


def notebook_cells():
    """Returns the notebook's cell that makes its particles, and the one that moves them."""
    cells = json.loads(NOTEBOOK.read_text())["cells"]
    return ["".join(c["source"]) for c in cells if "benchmark" in c["metadata"].get("tags", ())]


def drops():
    names = {"np": np}
    exec(notebook_cells()[0], names)
    return names["drops"](radius=60)
