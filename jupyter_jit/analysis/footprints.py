"""Which cells a loop over a field touches, measured from the cell in hand."""

from dataclasses import dataclass
from itertools import combinations, pairwise
from math import gcd, prod

from jupyter_jit.analysis.nests import Nest
from jupyter_jit.ir import Const, Effect, Op, Value
from jupyter_jit.ir.fields import cell_of, geometry_of, index_of
from jupyter_jit.ir.operations import CALLS

Offset = tuple[int, ...]

# What a core's cache, and a GPU block's shared memory, have room for.
CACHED_BYTES, SHARED_BYTES = 500_000, 40_000
# The most pieces in a staged row, and the fewest fixed offsets that a GPU gains from staging for.
_MOST_RUNS, _LEAST_READS = 6, 5


def may_deactivate(op: Op) -> bool:
    return (op.name in CALLS and not op.attrs.get("harmless")) or "deactivates" in op.attrs


@dataclass
class Stage:
    """Loads of one plane, each with its `locate`, that stay in a `box` around a block's corner.

    Unless that `is_proved`, it is only what `block_local` said. Along a row, the plane's blocks
    start only at multiples of `grain`.
    """

    loads: dict[Op, Op]
    box: list[range]
    grain: int
    is_proved: bool

    @property
    def runs(self) -> list[range]:
        """The pieces of a row, each of which is in one block."""
        row = self.box[-1]
        cuts = [row.start, *(n for n in row[1:] if n % self.grain == 0), row.stop]
        return [range(*pair) for pair in pairwise(cuts)]


@dataclass
class Footprint:
    """`near` has each `locate` and `activate` at a fixed offset, in blocks like the loop's own.

    `targets` has one of them for each tree that is written at the cell in hand, by the tree's
    flags. `own` is the flags of the loop's tree. `accesses` are the loads and stores of values.
    """

    loop: Op
    listed: Op
    own: Value
    near: dict[Op, Offset]
    targets: dict[Value, Op]
    accesses: list[Op]

    @classmethod
    def of(cls, nest: Nest, listed: Op) -> "Footprint | None":
        """Returns None if the loop may change any tree elsewhere than at the cell in hand."""
        loop, ops, own, forms = nest.loop, nest.ops, index_of(listed).flags, nest.context.forms
        if any(op.name == "call" or may_deactivate(op) for op in ops):
            return None
        inside, block = nest.inside, geometry_of(listed).block
        accesses = [op for op in ops if "field" in op.attrs]
        # Blocks are looked up ahead of the branches, so each field must be there on every path.
        arrays = [op.operands[0] for op in ops if "field" in op.attrs or op.name == "locate"]
        if not inside.isdisjoint(arrays) or nest.context.aliases.may_be_absent(arrays):
            return None
        near, targets = {}, {}
        for op in (op for op in ops if op.name in ("locate", "activate")):
            flags, geometry = index_of(op).flags, geometry_of(op)
            if geometry.block == block and flags not in inside:
                gaps = [
                    forms[a] - forms[b] for a, b in zip(cell_of(op), listed.results, strict=True)
                ]
                if not any(gap.terms or abs(gap.constant) >> 32 for gap in gaps):
                    near[op] = tuple(gap.constant for gap in gaps)
            if op.name == "activate":
                if any(near.get(op, [1])) or (geometry.lists and flags is not own):
                    return None
                targets[flags] = op
        for store in (op for op in accesses if op.name == "store"):
            lookup = store.operands[-2].op
            if lookup in near and not any(near[lookup]):
                targets[index_of(lookup).flags] = lookup
        return cls(loop, listed, own, near, targets, accesses)

    def stages(self, nest: Nest, *, in_teams: bool) -> list[Stage]:
        """Returns what is worth staging among the fields that are only read, at small offsets.

        On the CPU, fixed offsets are better served by the neighbouring blocks themselves.
        """
        written = {op.operands[0] for op in self.accesses if op.name == "store"}
        groups: dict[tuple[Value, ...], dict[Op, Op]] = {}
        for load in self.accesses:
            plane, component, block, *_ = load.operands
            if plane in written or not isinstance(component, Const) or "part" in load.attrs:
                continue
            lookup = block.made_by("locate")
            is_plain = lookup and load.operands[2:] == lookup.results
            is_wanted = in_teams or lookup not in self.near
            if lookup and is_plain and is_wanted and nest.inside.isdisjoint(index_of(lookup)):
                groups.setdefault((plane, component), {})[load] = lookup
        stages, room = [], SHARED_BYTES if in_teams else CACHED_BYTES
        for (plane, _), loads in groups.items():
            offsets = {self.near.get(lookup) for lookup in loads.values()}
            pays = None in offsets or len(offsets) >= _LEAST_READS
            if (pays or any("halo" in x.attrs for x in loads)) and (
                stage := self._stage(loads, nest)
            ):
                size = prod(map(len, stage.box)) * plane.array.element.size
                if size <= room and (in_teams or len(stage.runs) <= _MOST_RUNS):
                    stages.append(stage)
                    room -= size
        return stages

    def _stage(self, loads: dict[Op, Op], nest: Nest) -> Stage | None:
        block, forms = geometry_of(self.listed).block, nest.context.forms
        theirs = geometry_of(next(iter(loads.values()))).block
        if len(theirs) != len(block):
            return None
        cells = zip(*map(cell_of, loads.values()), strict=True)
        gaps = [
            [forms[i] - forms[own] for i in axis]
            for axis, own in zip(cells, self.listed.results, strict=True)
        ]
        ends = [[end(gap) for gap in axis for end in (nest.least, nest.most)] for axis in gaps]
        is_proved = not any(end.terms for axis in ends for end in axis)
        if is_proved:
            reaches = [sorted(end.constant for end in axis) for axis in ends]
        elif halo := max(load.attrs.get("halo", 0) for load in loads):
            reaches = [[-halo, halo]] * len(block)
        else:
            return None
        if max(abs(n) for reach in reaches for n in reach) > CACHED_BYTES:
            return None
        box = [range(reach[0], reach[-1] + n) for reach, n in zip(reaches, block, strict=True)]
        return Stage(loads, box, gcd(block[-1], theirs[-1]), is_proved)

    @property
    def rivals(self) -> list[tuple[Value, Value]]:
        """The pairs of fields, one of them written, that may be the same under two names."""
        written = {op.operands[0] for op in self.accesses if op.name == "store"}
        pairs = combinations(dict.fromkeys(op.operands[0] for op in self.accesses), 2)
        return [(a, b) for a, b in pairs if a.type == b.type and not written.isdisjoint((a, b))]

    @property
    def is_flat(self) -> bool:
        """Whether a block may as well be one row, since only the cell in hand is touched."""
        lookups = [op for op in self.loop.body.walk() if op.name in ("locate", "activate")]
        marks = (op for op in lookups if op.name == "activate" and not geometry_of(op).is_masked)
        others = (op for op in self.loop.body.walk() if op.operation.effects & Effect.WRITES_ARRAYS)
        return (
            not any(any(self.near.get(op, [1])) for op in lookups)
            and all(index_of(op).flags is self.own for op in marks)
            and all(op.name == "activate" or "field" in op.attrs for op in others)
        )
