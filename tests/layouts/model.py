"""Random layouts and operations, and a dictionary that says what they should do."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

import jupyter_jit as jj

WRITE, ADD, READ, ACTIVATE, DEACTIVATE, TEST, APPEND, LENGTH, CLEAR, SHIFT = range(10)
_WEIGHTS = np.array([12, 6, 6, 2, 4, 3, 3, 1, 0.1, 0.3])
KINDS = ["dense", "pointer", "bitmasked", "hash"]
# Every number that the operations make is a whole one, and fits this many bits.
_BITS = 16


@dataclass
class Plan:
    levels: list
    dtypes: tuple
    packed: bool = False
    interleaved: bool = False

    @classmethod
    def draw(cls, rng, lists=True):
        rank, depth = rng.choice([1, 2, 2, 3, 3, 4]), rng.integers(1, 4)
        sizes = [[1, 2, 3, 4, 8, 16], [1, 2, 3, 4, 8], [1, 2, 3, 4], [1, 2, 3]][rank - 1]
        levels = [(rng.choice(KINDS), rng.choice(sizes, rank).tolist()) for _ in range(depth)]
        if levels[0][0] == "hash" and rng.random() < 0.5:
            levels[0][1][rng.integers(rank)] = None
        if lists and rank < 4 and rng.random() < 0.25:
            levels.append(("dynamic", [int(rng.choice([1, 5, 32, 70]))]))
        dtypes = tuple(rng.choice(["f4", "f8", "i4", "i8"], 2).tolist())
        return cls(levels, dtypes, rng.random() < 0.25, rng.random() < 0.3)

    def layout(self):
        layout = jj.layout()
        for kind, sizes in self.levels:
            layout = getattr(layout, kind)(*sizes)
        layout = layout.quant(bits=_BITS, step=0.5) if self.packed else layout
        return layout.interleaved() if self.interleaved else layout

    def fields(self):
        return self.layout().fields(u=self.dtypes[0], v=self.dtypes[1])

    @property
    def has_lists(self):
        return self.levels[-1][0] == "dynamic"

    def box(self, depth):
        """Returns the cells that the levels from this depth on span."""
        grids = [sizes for kind, sizes in self.levels if kind != "dynamic"]
        columns = ([sizes[axis] for sizes in grids[depth:]] for axis in range(len(grids[0])))
        return tuple(None if None in column else math.prod(column) for column in columns)

    @property
    def shape(self):
        return self.box(0) + tuple(self.levels[-1][1] if self.has_lists else ())

    @property
    def unit(self):
        """The cells that are active together, or None if all always are."""
        sparse = [depth for depth, (kind, _) in enumerate(self.levels) if kind != "dense"]
        return self.box(sparse[-1] + 1) if sparse else None

    def operations(self, rng, count):
        """Returns rows of an operation, a field, a value and an index."""
        weights = _WEIGHTS.copy()
        weights[[APPEND, LENGTH]] *= self.has_lists
        columns = [rng.choice(10, count, p=weights / weights.sum()), rng.integers(0, 2, count)]
        columns.append(rng.integers(-9, 10, count))
        for size in self.shape:
            far = rng.choice([0, 0, -(10**15), 10**12], count)
            columns.append(
                rng.integers(0, size, count) if size else far + rng.integers(-9, 9, count)
            )
        rows = np.stack(columns, axis=1)
        # Half come back to an earlier cell, or few would meet one that is active.
        again = np.flatnonzero(rng.random(count) < 0.5)
        rows[again, 3:] = rows[(again * rng.random(len(again))).astype(int), 3:]
        return rows


def interpreter(plan):
    """Returns the text of `run(u, v, rows, answers)`, which does the operations on fields."""
    names = "ijkl"[: len(plan.shape)]
    index, owner = ", ".join(names), ", ".join(names[:-1])
    on_lists = f"""
        elif kind == {APPEND} and f.length({owner}) < f.shape[-1]:
            answers[n] = f.append({owner}, value)
        elif kind == {LENGTH}:
            answers[n] = f.length({owner})"""
    return f"""
def run(u, v, rows, answers):
    for n in range(len(rows)):
        kind, which, value, {index} = rows[n]
        f = v if which else u
        if kind == {WRITE}:
            f[{index}] = value
        elif kind == {ADD}:
            f[{index}] += value
        elif kind == {READ}:
            answers[n] = f[{index}]
        elif kind == {ACTIVATE}:
            f.activate({index})
        elif kind == {DEACTIVATE}:
            f.deactivate({index})
        elif kind == {TEST}:
            answers[n] = f.is_active({index})
        elif kind == {CLEAR}:
            f.clear()
        elif kind == {SHIFT}:
            for {index} in u:
                v[{index}] = u[{index}] + value{on_lists * plan.has_lists}
"""


class Model:
    """`cells` has the values of both fields, for each active cell."""

    def __init__(self, plan):
        self.plan = plan
        self.unit = plan.unit
        self.cells = {}
        self.clear()

    def clear(self):
        everything = () if self.unit else itertools.product(*map(range, self.plan.shape))
        self.cells = {cell: [0, 0] for cell in everything}

    def length(self, owner):
        return next(k for k in itertools.count() if (*owner, k) not in self.cells)

    def _unit(self, cell):
        return itertools.product(
            *(range(i - i % n, i - i % n + n) for i, n in zip(cell, self.unit))
        )

    def activate(self, cell):
        if cell not in self.cells:
            before = ((*cell[:-1], k) for k in range(cell[-1] + 1))
            for each in before if self.plan.has_lists else self._unit(cell):
                self.cells.setdefault(each, [0, 0])
        return self.cells[cell]

    def deactivate(self, cell):
        if self.unit is None:
            self.cells[cell] = [0, 0]
            return
        after = ((*cell[:-1], k) for k in range(cell[-1], self.plan.shape[-1] or 0))
        for each in after if self.plan.has_lists else self._unit(cell):
            self.cells.pop(each, None)

    def run(self, rows):
        return [
            self._do(kind, which, value, tuple(cell)) or 0 for kind, which, value, *cell in rows
        ]

    def _do(self, kind, which, value, cell):
        if kind in (WRITE, ADD):
            values = self.activate(cell)
            values[which] = value + values[which] * (kind == ADD)
        elif kind == READ:
            return self.cells.get(cell, [0, 0])[which]
        elif kind == ACTIVATE:
            self.activate(cell)
        elif kind == DEACTIVATE:
            self.deactivate(cell)
        elif kind == TEST:
            return cell in self.cells
        elif kind == APPEND and (length := self.length(cell[:-1])) < self.plan.shape[-1]:
            self.activate((*cell[:-1], length))[which] = value
            return length
        elif kind == LENGTH:
            return self.length(cell[:-1])
        elif kind == CLEAR:
            self.clear()
        elif kind == SHIFT:
            for values in self.cells.values():
                values[1] = values[0] + value
        return None

    def in_order(self):
        """Blocks go by their first cells, row by row, and so do the cells in a block."""
        kind, sizes = self.plan.levels[-1]
        if kind not in ("dense", "bitmasked"):
            return sorted(self.cells)
        return sorted(self.cells, key=lambda cell: ([i // n for i, n in zip(cell, sizes)], cell))

    def check(self, *fields):
        cells = self.in_order()
        for which, field in enumerate(fields):
            indices, values = field.to_coordinates()
            assert list(map(tuple, indices.tolist())) == cells
            assert values.tolist() == [self.cells[cell][which] for cell in cells]
