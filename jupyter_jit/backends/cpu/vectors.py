"""Vector loops: how many lanes they have, and how they cover a range. `lanes` has one iteration.

Any loop can advance by whole vectors, until scalar code has to take over. A loop of whole-array
code does without that. It advances by several registers at a time while all is finite, and then by
one register under a mask, which also sets the warning flags.
"""

import math
from collections.abc import Sequence

from jupyter_jit.backends.cpu import engine, held, reductions, scalars, warnings
from jupyter_jit.backends.cpu.lanes import Lanes
from jupyter_jit.backends.cpu.lowering import Lowering, Target
from jupyter_jit.backends.cpu.writer import Reg, Variable, i64
from jupyter_jit.ir import Block, Const, Effect, Op, Scalar, Value

# While each lane's integer sum is smaller than this, no order of adding them up can overflow.
_SMALL = 1 << 56
# An iteration with a loop in it is long, so even this few are worth a partly filled vector.
_FEWEST = 4
# The most operations to write for one wide iteration, and how many an `elementary` counts as.
_LONGEST, _ELEMENTARY = 300, 30


def is_masked(loop: Op) -> bool:
    """Whether a loop's vectors may be partly filled, and may warn before they know they succeed."""
    return bool(
        loop.attrs.get("independent")
        and loop.body.terminator.attrs.get("vector")
        and not any(op.name == "poll" or held.is_summed(op) for op in loop.walk())
        and ("last", None) not in reductions.kinds(loop)
        and not reductions.watched(loop)
    )


def is_complete(loop: Op) -> bool:
    """Whether a loop's vectors leave nothing to scalar code."""
    branch = loop.body.terminator
    if not is_masked(loop):
        return False
    within, ops = branch.operands[0].op, set(branch.blocks[0].walk())
    leaves = any(op.state or op.target not in {None, loop, *ops} for op in ops)
    return bool(within and within.operands[1:] == loop.operands[:2]) and not leaves


def _lanes_per_register(body: Block) -> int:
    data = [
        value.scalar.bits
        for op in body.walk()
        for value in (op.operands[1:2] if op.name == "store" else op.results)
        if isinstance(value.type, Scalar) and (value.type.is_float or op.name in ("load", "store"))
    ]
    return engine.vector_bits() // max(32, *data, 64 * (not data))


def _registers(loop: Op, body: Block) -> int:
    """Returns how many to work on at once, so that each hides the others' latency."""
    ops = [op for op in body.walk() if op.results and not op.attrs.get("rolls")]
    if any(op.name in scalars.LANE_BY_LANE for op in ops):
        return 1
    functions = sum(op.name == "elementary" for op in ops)
    size, waits = len(ops) + _ELEMENTARY * functions, functions or loop.carried
    counts = (4, 2) if waits and not any(op.is_loop for op in ops) else (2,)
    return next((count for count in counts if count * size <= _LONGEST), 1)


def run(out: Lowering, loop: Op, body: Block, target: Target, index: Variable, end: Reg) -> int:
    """Advances the index and the carried values as far as it can. Returns the number of lanes."""
    w, lanes, masked = out.w, _lanes_per_register(body), is_masked(loop)
    fewest = 1 if masked else lanes
    if not masked and any(op.is_loop for op in body.walk()):
        fewest = lanes = min(16, 2 * lanes)
        if ("last", None) not in reductions.kinds(loop) and not _streams(loop, body):
            fewest = min(lanes, _FEWEST)
    if not masked and (trips := _trips(loop)):
        # The rows of a field's block may be shorter than a register.
        lanes = min(lanes, 1 << max(trips, 2).bit_length() - 1)
        fewest = min(fewest, lanes)
    skipped, variables = w.name("vectors.none"), [variable for (variable,) in target.variables]
    w.jump_if(w.not_(_has_room(out, index.get(), end, fewest)), skipped)
    vectors = _Vectors(out, loop, body, index, [variable.get() for variable in variables], lanes)
    if masked:
        vectors.cover(end)
    else:
        vectors.advance(vectors.pieces, lanes, end, fewest=fewest)
    for variable, value in zip(variables, vectors.totals(), strict=True):
        variable.set(value)
    w.jump(skipped)
    w.block(skipped)
    return lanes


def _trips(loop: Op) -> int | None:
    lo, hi = loop.operands[:2]
    return hi.value - lo.value if isinstance(lo, Const) and isinstance(hi, Const) else None


def _streams(loop: Op, body: Block) -> bool:
    """Whether an inner loop loads an element for each lane, which a mask would slow down."""
    varying, repeated = {loop.index}, set[Op]()
    for op in body.walk():
        repeated.update(op.walk() if op.is_loop else ())
        if varying.intersection(op.operands):
            if op.name == "load" and op in repeated and "held" not in op.attrs:
                return True
            varying.update(op.results, op.body.params if op.is_loop else ())
    return False


def _has_room(out: Lowering, first: Reg, end: Reg, lanes: int) -> Reg:
    w = out.w
    return w.op(
        "and", w.op("icmp slt", first, end), w.op("icmp uge", w.op("sub", end, first), lanes)
    )


class _Vectors:
    """`pieces` are the carried values, lane by lane."""

    def __init__(
        self, out: Lowering, loop: Op, body: Block, index: Variable, current: list[Reg], lanes: int
    ) -> None:
        self.out, self.w = out, out.w
        self.loop, self.body, self.index, self.lanes = loop, body, index, lanes
        self.starts = reductions.starts(loop, current)
        self.pieces = [self._piece(*pair) for pair in zip(current, self.starts, strict=True)]
        self.rolls: dict[Value, Reg] = {}

    def _piece(self, value: Reg, start: Reg) -> Variable:
        w, vector = self.w, self.w.splat(start, self.lanes)
        if start != value:
            vector = w.let(value.element, f"insertelement {vector}, {value}, i32 0", self.lanes)
        return w.holding(vector)

    def totals(self) -> list[Reg]:
        w = self.w
        pieces = [piece.get() for piece in self.pieces]
        totals = [w.lane(piece, 0) for piece in self._fold(pieces, 1)]
        reductions.warn(self.out, self.loop, totals, pieces)
        return totals

    def _fold(self, pieces: list[Reg], lanes: int) -> list[Reg]:
        """Combines halves until so many lanes are left."""
        while pieces and pieces[0].lanes > lanes:
            earlier, later = zip(*map(self.w.halves, pieces), strict=True)
            pieces, _ = reductions.combine(self.w, self.loop, earlier, later, checked=False)
        return pieces

    def advance(
        self,
        pieces: list[Variable],
        lanes: int,
        end: Reg,
        later: Sequence[Value] = (),
        fewest: int = 0,
    ) -> None:
        """Runs vectors, of which there is room for one, until one is abandoned.

        They are whole, unless `fewest` lanes are enough.
        """
        w, left = self.w, self.w.name("vectors.done")
        iteration = Lanes(self.out, self.loop, lanes, left, self.rolls)
        iteration.tested_later = later
        head = w.enter("vectors")
        first = self.index.get()
        fewest = fewest or lanes
        count = w.intrinsic("umin", w.op("sub", end, first), lanes) if fewest < lanes else None
        after = iteration.iterate(first, [piece.get() for piece in pieces], count)
        for position in reductions.watched(self.loop):
            large = w.op("icmp uge", w.op("add", after[position], _SMALL), 2 * _SMALL)
            iteration.abandon_if(large, None)
        self._commit(iteration, pieces, after)
        self.out.note_progress(self.loop, count or lanes)
        self.index.set(following := w.op("add nsw", first, count or lanes))
        if (_trips(self.loop) or math.inf) < lanes + fewest:
            w.jump(left)
        else:
            # If the next loop looks as hot as this one, its calls push our constants out of
            # registers.
            is_last = w.op("icmp ult", w.op("sub", end, following), fewest)
            w.branch(is_last, left, head, rarely=True)
        w.block(left)
        for total in iteration.registers.sums:
            total.finish()

    def _commit(self, iteration: Lanes, pieces: list[Variable], after: list[Reg]) -> None:
        iteration.memory.store_all()
        for piece, value in zip(pieces, after, strict=True):
            piece.set(value)

    def cover(self, end: Reg) -> None:
        """Runs all iterations up to the end, one stretch at a time, unless one would exit."""
        w, left = self.w, self.w.name("covered")
        iteration = Lanes(self.out, self.loop, self.lanes, left, self.rolls)
        iteration.warns = True
        stretch, stretched = w.enter("stretch"), w.name("stretch.done")
        stop = self._stretch(end)
        lanes, (lo, hi) = self.lanes * _registers(self.loop, self.body), self.loop.operands[:2]
        if not (isinstance(lo, Const) and isinstance(hi, Const) and hi.value - lo.value < lanes):
            with w.when(w.op("icmp uge", w.op("sub", stop, self.index.get()), lanes)):
                self._hurry(lanes, stop)
            w.jump_if(w.op("icmp eq", self.index.get(), stop), stretched)

        head = w.enter("masked")
        first = self.index.get()
        count = w.intrinsic("umin", w.op("sub", stop, first), self.lanes)
        before = [piece.get() for piece in self.pieces]
        self._commit(iteration, self.pieces, iteration.iterate(first, before, count))
        self.out.note_progress(self.loop, count)
        self.index.set(following := w.op("add nsw", first, count))
        w.branch(w.op("icmp ne", following, stop), head, stretched)
        w.block(stretched)
        w.branch(w.op("icmp ne", stop, end), stretch, left)
        w.block(left)

    def _hurry(self, lanes: int, stop: Reg) -> None:
        """Advances by wide vectors, with pieces of their own, while all is finite."""
        w, first = self.w, self.index.get()
        pieces = [w.holding(w.splat(start, lanes)) for start in self.starts]
        # A sum that is not finite stays so. If all this can be redone, one test at the end will do.
        jump, kinds = self.body.terminator, reductions.kinds(self.loop)
        is_straight = [op for op in self.body.walk() if op.target is self.loop] == [jump]
        can_redo = is_straight and not self.loop.effects & Effect.WRITES_ARRAYS
        yielded = jump.operands if can_redo else []
        sums = [
            position
            for position, value in enumerate(yielded)
            if kinds[position][0] == "add" and value.scalar.is_float
        ]
        self.advance(pieces, lanes, stop, [yielded[position] for position in sums])
        before = [piece.get() for piece in self.pieces]
        after = self._fold([piece.get() for piece in pieces], self.lanes)
        combined, _ = reductions.combine(w, self.loop, before, after, checked=False)
        for piece, value in zip(self.pieces, combined, strict=True):
            piece.set(value)
        if sums:
            spoilt = warnings.any_not_finite(w, [after[position] for position in sums], None)
            with w.when(spoilt, rarely=True):
                self.index.set(first)
                for piece, value in zip(self.pieces, before, strict=True):
                    piece.set(value)

    def _stretch(self, end: Reg) -> Reg:
        """Returns how far no index rolls over, and notes by how much each is ahead until then."""
        w, out, first, inside = self.w, self.out, self.index.get(), self.loop.defined()

        def at_first(value: Value) -> Reg:
            if value is self.loop.index:
                return first
            if value in self.rolls:
                return w.op("add", first, self.rolls[value])
            if value.op and value in inside:
                return scalars.lower(w, value.op, [*map(at_first, value.op.operands)], fast=False)[
                    0
                ]
            return out.reg(value)

        length = w.op("sub", end, first)
        for op in (op for op in self.body.walk() if op.attrs.get("rolls")):
            (index, extent), rest = map(at_first, op.operands), at_first(op.result)
            usual = w.op(
                "and",
                w.op("icmp sgt", extent, 0),
                w.op("icmp sle", index, w.op("sub", i64(2**63 - 1), length)),
            )
            length = w.intrinsic("umin", length, w.select(usual, w.op("sub", extent, rest), 1))
            self.rolls[op.result] = w.op("sub", rest, first)
        return w.op("add", first, length) if self.rolls else end
