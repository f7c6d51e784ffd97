"""Has each block of threads stage a tile of a stencil's input, with its halo, in shared memory."""

from dataclasses import dataclass, field

from jupyter_jit.analysis.affine import Affine
from jupyter_jit.analysis.dependences import indices
from jupyter_jit.ir import Array, Block, Builder, Op, Value, const
from jupyter_jit.passes.offload.marks import (
    BLOCK,
    NO_STATE,
    area,
    blocks_of,
    spread,
    succeed,
    trips,
)
from jupyter_jit.passes.offload.pairs import Pair, divide
from jupyter_jit.passes.preheader import Preheader, before

_HEIGHT, _WIDTH = 16, 64
# Staging pays if each element is then read so often. A block has 48 KB of shared memory.
_LEAST_READS, _WIDEST_HALO, _MOST_BYTES = 5, 8, 40_000


@dataclass
class Stencil:
    """Loads of `array[*leading, i + y + row, j + x + column]`, by their constant (row, column)."""

    array: Value
    leading: tuple[Affine, ...]
    y: Affine
    x: Affine
    loads: dict[Op, tuple[int, int]] = field(default_factory=dict)

    @property
    def corner(self) -> tuple[int, ...]:
        return tuple(map(min, zip(*self.loads.values(), strict=True)))

    @property
    def halo(self) -> tuple[int, ...]:
        return tuple(max(each) - min(each) for each in zip(*self.loads.values(), strict=True))

    @property
    def shape(self) -> tuple[int, int]:
        return _HEIGHT + self.halo[0], _WIDTH + self.halo[1]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]


def stencils(pair: Pair) -> list[Stencil]:
    """Returns those worth staging, among the arrays that the loops only read."""
    nest, inner = pair.nest, pair.inner
    has_more = any(op.is_loop or op.name == "alloc" for op in inner.body.walk())
    if has_more or not (pair.is_rectangular and pair.is_bare and pair.is_unordered):
        return []
    origins, found = nest.origins, dict[object, Stencil]()
    written = set(origins(op.operands[0] for op in nest.ops if op.name in ("store", "accumulate")))
    for load in (op for op in inner.body.walk() if op.name == "load"):
        array = load.operands[0]
        if array.array.rank < 2 or array.array.layout not in "CR" or "part" in load.attrs:
            continue
        *leading, down, along = (nest.context.forms[index] for index in indices(load))
        y, x = down - nest.context.forms[nest.index], along - nest.context.forms[inner.index]
        atoms = [array, *(atom for form in (*leading, y, x) for atom in form.atoms)]
        if nest.inside.isdisjoint(atoms) and written.isdisjoint(origins([array])):
            key = array, tuple(leading), Affine(0, y.terms), Affine(0, x.terms)
            found.setdefault(key, Stencil(*key)).loads[load] = y.constant, x.constant
    chosen, room = [], _MOST_BYTES
    for stencil in found.values():
        size = stencil.size * stencil.array.array.element.size
        is_dense = len(set(stencil.loads.values())) >= _LEAST_READS
        if is_dense and max(stencil.halo) <= _WIDEST_HALO and size <= room:
            chosen.append(stencil)
            room -= size
    return chosen


def tile(block: Block, pair: Pair, chosen: list[Stencil]) -> None:
    outer = pair.nest.loop
    with before(block, outer) as b:
        height, width = trips(b, outer), trips(b, pair.inner)
        across = blocks_of(b, width, _WIDTH)
        count = area(b, blocks_of(b, height, _HEIGHT), across)
        loop = spread(b, const(0), count, outer.initial, **outer.attrs | {"team": BLOCK})
        with b.inside(loop.body):
            down, along = divide(b, loop.index, across)
            top, left = b.op("mul", down, _HEIGHT), b.op("mul", along, _WIDTH)
            first = b.op("add", outer.operands[0], top), b.op("add", pair.inner.operands[0], left)
            staged = [_stage(b, stencil, *first) for stencil in chosen]
            cells = spread(b, const(0), const(_HEIGHT * _WIDTH), loop.carried, spread="team")
            b.yield_to(loop, cells.results)
        with b.inside(cells.body):
            y, x = divide(b, cells.index, _WIDTH)
            row, column = b.op("add", top, y), b.op("add", left, x)
            redirects = [
                (
                    load,
                    [
                        memory,
                        b.op("add", y, dy - each.corner[0]),
                        b.op("add", x, dx - each.corner[1]),
                    ],
                )
                for each, memory in zip(chosen, staged, strict=True)
                for load, (dy, dx) in each.loads.items()
            ]
            within, beyond = b.branch(b.all(b.op("lt", row, height), b.op("lt", column, width)))

        def redirect(copies: dict[Value, Value]) -> None:
            for load, operands in redirects:
                copy = copies[load.result].op
                assert copy
                copy.operands = operands

        with b.inside(within):
            results = pair.iteration(b, row, column, cells.carried, guarded=False, amend=redirect)
            b.yield_to(cells, results)
        with b.inside(beyond):
            b.yield_to(cells, cells.carried)
    succeed(block, outer, loop)


def _stage(b: Builder, stencil: Stencil, i: Value, j: Value) -> Value:
    """Returns a tile with all that the iterations from (i, j) on may read."""
    element, value = stencil.array.array.element, Preheader(b).value
    shape, kind = list(map(const, stencil.shape)), Array(element, 2, "C")
    (memory,) = b.emit("alloc", shape, [kind], state=NO_STATE, cause=0, zeroed=False, shared=False)
    top = b.op("add", i, value(stencil.y + stencil.corner[0]))
    left = b.op("add", j, value(stencil.x + stencil.corner[1]))
    leading = list(map(value, stencil.leading))
    loop = spread(b, const(0), const(stencil.size), [], spread="team")
    with b.inside(loop.body):
        y, x = divide(b, loop.index, stencil.shape[1])
        index = [*leading, b.op("add", top, y), b.op("add", left, x)]
        bounds = zip(index, b.dims(stencil.array), strict=True)
        arms = b.branch(b.all(*(b.op("below", *pair) for pair in bounds)))
    with b.inside(arms[0]):
        b.emit("store", [memory, *b.emit("load", [stencil.array, *index], [element]), y, x])
    for arm in arms:
        Builder(arm, b.span).yield_to(loop)
    return memory
