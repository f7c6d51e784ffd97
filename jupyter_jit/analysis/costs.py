"""Rough cycle counts, good only for telling a little work from a lot."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from jupyter_jit.analysis.affine import Affine
from jupyter_jit.analysis.flow import breaks
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.ir import OPERATIONS, Block, Const, Op

LANES = 4
_GUESSED_TRIPS = 100

_CYCLES = {
    **dict.fromkeys(("poll", "scope", "yield", "exit", "dim", "relax", "not", "warn_float"), 0),
    **dict.fromkeys(("div", "sqrt"), 5),
    **dict.fromkeys(("floordiv", "mod", "pow", "pow_overflows"), 10),
    **dict.fromkeys(("libm", "elementary", "ufunc", "draw"), 25),
    **{name: 25 for name, operation in OPERATIONS.items() if operation.solitary},
    "mul_mod": 30,
    "pow_mod": 1000,
    **dict.fromkeys(("alloc", "copy", "fill"), 100),
    **dict.fromkeys(("call", "matmul"), 300),
}


def cycles(op: Op) -> int:
    if op.name in ("floordiv", "mod") and isinstance(op.operands[1], Const):
        return 3
    if "terms" in op.attrs:
        return int(op.attrs["terms"]) // LANES
    return _CYCLES.get(op.name, 1)


@dataclass(frozen=True)
class Frequency:
    """How often something runs in one iteration: `times` the product of these trip counts."""

    times: float = 1.0
    trips: tuple[Affine, ...] = ()

    def __mul__(self, times: float) -> "Frequency":
        return Frequency(self.times * times, self.trips)

    @property
    def guess(self) -> float:
        return float(self.times * _GUESSED_TRIPS ** len(self.trips))


def frequencies(nest: Nest, vectorised: Collection[Op] = ()) -> dict[Op, Frequency]:
    """Returns each operation's frequency, counting a vector operation once for all its lanes."""

    def visit(block: Block, frequency: Frequency) -> Iterator[tuple[Op, Frequency]]:
        for op in block.ops:
            yield op, frequency
            for inner in op.blocks:
                yield from visit(inner, enter(op, inner, frequency))

    def enter(op: Op, block: Block, frequency: Frequency) -> Frequency:
        if op.name == "if":
            (other,) = (each for each in op.blocks if each is not block)
            return frequency * (0.0 if is_rare(block) else 1.0 if is_rare(other) else 0.5)
        if op in vectorised:
            frequency *= 1 / LANES
        if not op.is_loop:
            return frequency
        trips = nest.trips(op)
        if trips and not trips.terms:
            most = _GUESSED_TRIPS if breaks(op) else 1 << 30
            return frequency * max(0, min(trips.constant, most))
        if trips is None or breaks(op):
            return frequency * _GUESSED_TRIPS
        return Frequency(frequency.times, (*frequency.trips, trips))

    def is_rare(block: Block) -> bool:
        leaves = block.terminator.name == "exit" or block.terminator in leaving
        return leaves or block.is_seldom or any(op.attrs.get("rare") for op in block.ops)

    leaving = {jump for loop in (nest.loop, *nest.inner) for jump in breaks(loop)}
    return dict(visit(nest.loop.body, Frequency(1 / LANES if nest.loop in vectorised else 1.0)))


def work(frequency_of: dict[Op, Frequency]) -> list[Frequency]:
    """Returns the cycles that one iteration takes, as a sum of terms."""
    terms: dict[tuple[Affine, ...], float] = {}
    for op, frequency in frequency_of.items():
        terms[frequency.trips] = terms.get(frequency.trips, 0) + frequency.times * cycles(op)
    return [Frequency(times, trips) for trips, times in terms.items()]
