"""What the report says of sparse fields and meshes."""

from dataclasses import dataclass
from typing import Literal

from jupyter_jit.report.reasons import Span

Verb = Literal["visits", "reads", "writes", "activates", "deactivates"]


@dataclass(frozen=True)
class FieldUse:
    """What a line may do to a field, and the loop that it does so in. A loop `visits` its field."""

    field: str
    verb: Verb
    span: Span
    loop: Span | None = None


@dataclass(frozen=True)
class LevelReport:
    """Of a level's `cells`, which are None if unbounded, so many are `active`."""

    level: str
    active: int
    cells: int | None
    nbytes: int


@dataclass(frozen=True)
class BlockMap:
    """Where the active blocks are, along the first three axes.

    From `start` on, each axis has `counts` pixels of `pixel` cells. `bits` is hexadecimal, with a
    bit for each pixel in C order, the highest first, that is set if a block in it is active.
    """

    start: tuple[int, ...]
    pixel: tuple[int, ...]
    counts: tuple[int, ...]
    bits: str


@dataclass(frozen=True)
class LayoutReport:
    """Fields that were made together: their names and what they hold, and their tree as it is now.

    `dense_bytes` is what they would take as NumPy arrays, or None if they are unbounded.
    """

    layout: str
    shape: tuple[int | None, ...]
    fields: dict[str, str]
    levels: tuple[LevelReport, ...]
    dense_bytes: int | None
    blocks: BlockMap | None


@dataclass(frozen=True)
class PatchMap:
    """A mesh as it is seen along an `axis`, with a letter for each pixel's wave, or else a dot."""

    rows: tuple[str, ...]
    axis: int


@dataclass(frozen=True)
class MeshReport:
    """A mesh of "triangles" or "tetrahedra", with what it has built so far.

    `counts` has its elements by kind, and `relations` the pairs in each relation.
    """

    cell_type: str
    counts: dict[str, int]
    relations: dict[str, int]
    patches: int
    waves: int
    picture: PatchMap | None
