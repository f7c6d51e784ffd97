"""The walks through a field's index, level by level. `layouts/index.py` describes its arrays."""

from collections.abc import Sequence

from jupyter_jit.ir.builder import Builder, const
from jupyter_jit.ir.nodes import Op, Value
from jupyter_jit.ir.terms import Number, Term, Terms, value_of
from jupyter_jit.ir.types import BOOL, I32, I64, Array
from jupyter_jit.layouts.geometry import Geometry, corner, ravel, scramble, unravel
from jupyter_jit.layouts.index import LINKS, PAGES, ROWS, WANTED, Index

INDEX_TYPES = Index(
    counts=Array(I64, 1, "C"),
    links=Array(I32, 1, "C"),
    buckets=Array(I64, 2, "C"),
    directory=Array(I64, 2, "C"),
    in_order=Array(I64, 2, "C"),
    flags=Array(BOOL, 2, "C"),
    lengths=Array(I64, 1, "C"),
)

Cell = Sequence[Term]


def geometry_of(op: Op) -> Geometry:
    return Geometry(*op.attrs["geometry"])


def index_of(op: Op) -> Index:
    return Index(*op.operands[: len(INDEX_TYPES)])


def cell_of(op: Op) -> list[Value]:
    """Returns the indices that a `locate` or an `activate` is given."""
    return op.operands[-geometry_of(op).rank :]


def corner_at(terms: Terms, geometry: Geometry, corners: Value, row: Number) -> list[Term]:
    """Returns a listed block's first cell, clamped so that range analysis knows what we do."""
    axes = enumerate(zip(geometry.bounds, geometry.block, strict=True))
    return [
        terms.load(corners, row, axis).at_least(start).at_most(stop - 1 - (stop - 1) % size)
        for axis, ((start, stop), size) in axes
    ]


def with_width(builder: Builder, array: Value, width: int) -> Value:
    """Returns the same contiguous array, with the length of its rows as a constant."""
    (known,) = builder.emit(
        "reshape", [array, *builder.dims(array)[:-1], const(width)], [array.type]
    )
    known.name = array.name
    return known


class Walks(Terms):
    """Writes code on one index. Every cell that it is given is in bounds."""

    def __init__(self, builder: Builder, geometry: Geometry, index: Index) -> None:
        super().__init__(builder)
        self.geometry = geometry
        self.index = index

    @classmethod
    def of(cls, builder: Builder, op: Op) -> "Walks":
        return cls(builder, geometry_of(op), index_of(op))

    def locate(self, cell: Sequence[Number]) -> list[Term]:
        """Emits a `locate`, and returns the block and the place in it."""
        operands, geometry = [*self.index, *map(value_of, cell)], self.geometry.literal
        return [
            *map(self.term, self.builder.emit("locate", operands, [I64] * 2, geometry=geometry))
        ]

    def is_active(self, block: Term, place: Term) -> Term:
        return self.load(self._flags(), *self.geometry.flag_of(block, place), activity=True)

    def has_active_cell(self, block: Term) -> Term:
        if not self.geometry.is_masked:
            return self.is_active(block, self.term(0))
        with self.scope(1) as found:
            with self.counting(0, self.geometry.cells) as place:
                self.leave_if(self.is_active(block, place), found, 1)
            self.leave(found, 0)
        return self.term(found.result) > 0

    def is_linked(self, block: Term) -> Term:
        return block > self.geometry.blocks_per_page * self.geometry.is_paged - 1

    def mark(self, block: Term, place: Term, **attrs: bool) -> None:
        self.store(self._flags(), 1, *self.geometry.flag_of(block, place), idempotent=True, **attrs)

    def length(self, owner: Cell) -> Term:
        return self.load(self.index.lengths, self.locate([*owner, 0])[0])

    def find(self, cell: Cell) -> Term:
        """Returns a cell's block, by loads alone."""
        g, node = self.geometry, self.term(self.geometry.root)
        if g.hashed:
            _, node = self._probe(cell)
        for outer, inner, _ in g.tables:
            node = self.load(self.index.links, node + ravel(cell, outer, inner))
        block: Term = g.block_of(node, cell)
        return block

    def link(self, cell: Cell) -> Term:
        """Returns a cell's block, which gets memory if there is room, and else stays unlinked."""
        g, counts, block = self.geometry, self.index.counts, self.find(cell)
        if not g.is_paged:
            return block
        with self.scope(1) as done:
            self.leave_if(self.is_linked(block), done, block)
            rows = self.load(counts, ROWS)
            fits = rows < self.extent(self.index.directory)
            if more := sum(g.added_tables):
                fits &= self.load(counts, LINKS) + more <= self.extent(self.index.links)
            self.builder.block, full = self.builder.branch(fits.value)
            with self.builder.inside(full):
                self.store(counts, self.load(counts, WANTED) + 1, WANTED)
                self.leave(done, block)
            page = self._new_page(cell)
            self._list(page, corner(cell, g.boxes[-1]), rows)
            self.leave(done, g.block_of(page, cell))
        return self.term(done.result)

    def _flags(self) -> Value:
        g = self.geometry
        return with_width(self.builder, self.index.flags, g.cells if g.is_masked else 1)

    def _new_page(self, cell: Cell) -> Term:
        g, index, node = self.geometry, self.index, self.term(self.geometry.root)
        if g.hashed:
            bucket, _ = self._probe(cell)
            for axis, key in enumerate(self._key(cell)):
                self.store(index.buckets, key, bucket, axis)
            node = self._follow(0, index.buckets, bucket, g.rank)
        for depth, (outer, inner, _) in enumerate(g.tables, 1):
            node = self._follow(depth, index.links, node + ravel(cell, outer, inner))
        return node

    def _follow(self, depth: int, array: Value, *place: Number) -> Term:
        """Returns an entry, which is first given the next free table, or page, if it is empty."""
        tables, counts = self.geometry.tables, self.index.counts
        count, size = (LINKS, tables[depth][2]) if tables[depth:] else (PAGES, 1)
        entry, free = self.load(array, *place), self.load(counts, count)
        self.store(counts, self.select(entry > 0, free, free + size), count)
        self.store(array, entry := self.select(entry > 0, entry, free), *place, links=True)
        return entry

    def _list(self, page: Term, first: Cell, rows: Term) -> None:
        g = self.geometry
        with self.counting(0, g.blocks_per_page) as n:
            cell = [a + b for a, b in zip(first, unravel(n, g.boxes[-1], g.block), strict=True)]
            for column, entry in enumerate([*cell, g.block_of(page, cell)]):
                self.store(self.index.directory, entry, rows + n, column)
        self.store(self.index.counts, rows + g.blocks_per_page, ROWS)

    def _key(self, cell: Cell) -> list[Term]:
        return [i // size for i, size in zip(cell, self.geometry.boxes[0], strict=True)]

    def _probe(self, cell: Cell) -> tuple[Term, Term]:
        """Returns the bucket that has a cell's key, or the empty one that would, and its entry."""
        buckets, key = self.index.buckets, self._key(cell)
        mask = self.extent(buckets) - 1
        with self.scope(2) as found, self.loop([scramble(key) & mask]) as probing:
            bucket = self.term(probing.carried[0])
            entry = self.load(buckets, bucket, len(key), acquires=True)
            same = [self.load(buckets, bucket, n).equals(i).value for n, i in enumerate(key)]
            self.leave_if(
                entry.equals(0) | self.term(self.builder.all(*same)), found, bucket, entry
            )
            self.leave(probing, bucket + 1 & mask)
        return self.term(found.results[0]), self.term(found.results[1])
