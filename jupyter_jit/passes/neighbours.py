"""Resolves the accesses in a block's nest, which `blocks` makes, with lookups made once a block.

Along each axis, a cell at a fixed offset is in one of two blocks. Those along the outer axes are
chosen once a row. Along the last, each side has a load of its own, so that both are of adjacent
elements and a vector loop can blend them.
"""

from collections.abc import Sequence
from itertools import product

from jupyter_jit.analysis.footprints import Footprint, Offset
from jupyter_jit.ir import Builder, Op, Rewriter, Value
from jupyter_jit.ir.fields import Walks, geometry_of, index_of
from jupyter_jit.ir.terms import Term, Terms, value_of


class Neighbourhood:
    """Is made at the start of a block. `targets` has the block of each tree that is written."""

    def __init__(
        self, builder: Builder, footprint: Footprint, corner: list[Term], targets: dict[Value, Term]
    ) -> None:
        self._builder = builder
        self._footprint = footprint
        self._block = geometry_of(footprint.listed).block
        self._corner = [each.value for each in corner]
        centre = (0,) * len(corner)
        self._blocks = {(flags, centre): block.value for flags, block in targets.items()}
        self._marked: dict[Value, Value] = {}
        for op, offset in footprint.near.items():
            walks = Walks.of(builder, op)
            sides = ({d // n, -(-d // n)} for d, n in zip(offset, self._block, strict=True))
            for step in product(*map(sorted, sides)):
                if (key := (walks.index.flags, step)) not in self._blocks:
                    # No access gets past its check to what a block outside the field stands for.
                    axes = zip(corner, step, self._block, walks.geometry.bounds, strict=True)
                    cell = [(i + s * n).at_least(lo).at_most(hi - 1) for i, s, n, (lo, hi) in axes]
                    self._blocks[key] = walks.locate(cell)[0].value

    def begin_row(self) -> None:
        """Once a block is active, the rest of its rows need not see to that."""
        for flags, op in self._footprint.targets.items():
            if not geometry_of(op).is_masked and flags is not self._footprint.own:
                walks = Walks.of(self._builder, op)
                block = walks.term(self._blocks[flags, (0,) * len(self._block)])
                self._marked[flags] = walks.is_active(block, walks.term(0)).value

    def place(self, local: Sequence[Term]) -> Term:
        place, *rest = local
        for i, size in zip(rest, self._block[1:], strict=True):
            place = place * size + i
        return place

    def enter(self, local: Sequence[Term], place: Term, copies: dict[Value, Value]) -> None:
        """Is told of the cell in hand, and of the copies of the old loop's values."""
        self._local = [each.value for each in local]
        self._place = place.value
        self._copies = copies

    def rewrite(self, rewriter: Rewriter, blended: Sequence[Op]) -> None:
        """The loads among `blended` get one copy for each side of a row's end."""
        footprint = self._footprint
        listed = self.copy_of(footprint.listed)
        with rewriter.before(listed) as b:
            cell = [b.op("add", *pair) for pair in zip(self._corner, self._local, strict=True)]
        rewriter.replace_op(listed, (), cell)
        for load in (op for op in blended if op.name == "load"):
            lookup = load.operands[2].op
            if lookup in footprint.near and load.operands[2:] == lookup.results:
                self._load_either_side(self.copy_of(load), lookup, rewriter)
        for op, offset in footprint.near.items():
            copy = self.copy_of(op)
            with rewriter.before(copy) as b:
                walks = Walks.of(b, op)
                block, place = self._resolve(walks, offset)
                if op.name == "activate":
                    self._activate(walks, copy, block, place)
            rewriter.replace_op(copy, (), [block.value, place.value][: len(op.results)])

    def copy_of(self, op: Op) -> Op:
        copy = self._copies[op.results[0]].op
        assert copy
        return copy

    def _stays(self, terms: Terms, axis: int, offset: Offset) -> Term:
        """Returns whether a cell is in the first of its two blocks along an axis."""
        size = self._block[axis]
        return terms.term(self._local[axis]).below(size - offset[axis] % size)

    def _resolve(self, walks: Walks, offset: Offset, side: int | None = None) -> tuple[Term, Term]:
        """Returns a cell's block and place. `side` says which block it is along the last axis."""
        if not any(offset):
            return walks.term(self._blocks[walks.index.flags, offset]), walks.term(self._place)
        crossings: list[Term | int] = [
            walks.select(self._stays(walks, axis, offset), 0, 1) if d % n else 0
            for axis, (d, n) in enumerate(zip(offset, self._block, strict=True))
        ]
        crossings[-1] = crossings[-1] if side is None else side

        def choose(step: Offset) -> Term:
            """From the last axis out, so that the choices within do not change along a row."""
            if (axis := len(offset) - len(step) - 1) < 0:
                return walks.term(self._blocks[walks.index.flags, step])
            first, crossing = offset[axis] // self._block[axis], crossings[axis]
            if isinstance(crossing, int):
                return choose((first + crossing, *step))
            both = choose((first, *step)), choose((first + 1, *step))
            return walks.select(self._stays(walks, axis, offset), *both)

        axes = zip(self._local, offset, self._block, map(walks.term, crossings), strict=True)
        return choose(()), self.place([walks.term(i) + d % n - x * n for i, d, n, x in axes])

    def _load_either_side(self, load: Op, lookup: Op, rewriter: Rewriter) -> None:
        offset = self._footprint.near[lookup]
        if not offset[-1] % self._block[-1]:
            return
        with rewriter.before(load) as b:
            walks = Walks.of(b, lookup)
            sides = [self._resolve(walks, offset, side) for side in (0, 1)]
            stays = self._stays(walks, -1, offset)
            with walks.scope() as scope:
                scope.add_results(load.result.type)
                for arm, at in zip(b.branch(stays.value), sides, strict=True):
                    with b.inside(arm):
                        operands = [*load.operands[:2], *map(value_of, at)]
                        b.yield_to(
                            scope, b.emit("load", operands, [load.result.type], **load.attrs)
                        )
        rewriter.replace_op(load, (), scope.results)

    def _activate(self, walks: Walks, op: Op, block: Term, place: Term) -> None:
        """The block is linked, so only its flag is left to set."""
        flags = index_of(op).flags
        if flags in self._marked:
            with walks.unless(walks.term(self._marked[flags])):
                walks.mark(block, place, seldom=True)
        elif flags is not self._footprint.own:
            walks.mark(block, place)
        elif walks.geometry.is_masked:
            is_active = walks.is_active(block, place).value
            walks.builder.emit("check", [is_active], state=op.state, cause=op.attrs["cause"])
