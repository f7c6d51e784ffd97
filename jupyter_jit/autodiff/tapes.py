"""Brings a program's values to the code that reverses it, by computing them again or keeping them.

A *tape* is an array with an axis for each loop around what it keeps. So writing it, and reading it
in any order, is as fit for vectors, threads and GPUs as the loops themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_jit.analysis.flow import breaks, closure
from jupyter_jit.autodiff import cuts, segments
from jupyter_jit.autodiff.extents import Extents
from jupyter_jit.autodiff.places import Places, first_step
from jupyter_jit.autodiff.programs import Program, Refused, Writer, is_array, part_of, written_by
from jupyter_jit.autodiff.segments import Segments
from jupyter_jit.ir import (
    BOOL,
    FALSE,
    I64,
    TRUE,
    Array,
    Block,
    Builder,
    Const,
    Effect,
    Op,
    Rewriter,
    Scalar,
    State,
    Value,
    base_of,
    clone_ops,
    const,
)
from jupyter_jit.report import Reason

# These are calls, and take far longer than a store and a load.
_DEAR = ("libm", "ufunc", "pow_mod")
_LOST_OBJECT = Reason(
    "lost-object",
    "the derivative needs an object here that changes from one iteration to the next",
    "keep the numbers in an array",
)


@dataclass(frozen=True)
class _Tape:
    """It has a slot of this `shape` for each iteration of the `loops`."""

    array: Value
    loops: list[Op]
    shape: list[Value]

    def slot(self, b: Builder) -> list[Value]:
        """The same code serves in both directions, for it speaks of the program's own loops."""
        counters = [b.op("sub", loop.index, loop.operands[0]) for loop in self.loops]
        return counters or [const(0)] * (not self.shape)


class Tapes:
    """`indices` has the index that each loop's reversal is at."""

    def __init__(self, program: Program, long: Sequence[Segments]) -> None:
        function = program.function
        self.places, self.indices = Places(function), dict[Value, Value]()
        self._program, self._rewriter, self._long = program, Rewriter(function), long
        self._extents = Extents(program, self._rewriter, self.places)
        self._extents.of_loops |= {each.inner: each.length for each in long}
        self._tapes: dict[Value, _Tape] = {}
        self._ends: dict[Op, _Tape] = {}
        self._copies: dict[tuple[Value, Op], _Tape] = {}
        self._writes: dict[Value, list[Op]] = {}
        for op in function.walk():
            for array in written_by(op):
                self._writes.setdefault(array, []).append(op)

    def owns(self, array: Value) -> bool:
        return array in self._tapes

    def outermost_loops(self) -> set[Op]:
        return {tape.loops[0] for tape in self._tapes.values() if tape.loops}

    def _new(self, element: Scalar, site: Op, shape: Sequence[Value] = ()) -> _Tape:
        loops = self.places.loops(site)
        if any(each.inner in loops for each in self._long):
            del loops[0]
        bounds = [self._extents.of_length(length, site) for length in shape]
        extents = [*map(self._extents.of_loop, loops), *bounds] or [const(1)]
        with self._program.before(self._rewriter, [*self.places.around(site), site][0]) as w:
            array = w.allocate(Array(element, len(extents), "C"), self._extents.shape(w, extents))
        return self._tapes.setdefault(array, _Tape(array, loops, bounds))

    def _write(self, tape: _Tape, value: Value, before: Op) -> None:
        with self._program.before(self._rewriter, before) as w:
            w.store(tape.array, value, tape.slot(w))

    # The path that a run took.

    def has_ended(self, w: Writer, op: Op) -> Value:
        """Returns whether a scope or loop came to its end, and was not left for one around it."""
        tape = self._new(BOOL, op)
        self._write(tape, FALSE, op)
        self._write(tape, TRUE, self._rewriter.following(op)[0])
        return w.load(tape.array, tape.slot(w))

    def end_of(self, w: Writer, loop: Op) -> Value:
        """Returns the index after that of the last iteration that began."""
        if not breaks(loop):
            return loop.operands[1]
        if loop not in self._ends:
            tape = self._ends[loop] = self._new(I64, loop)
            self._write(tape, loop.operands[0], loop)
            with self._program.before(self._rewriter, first_step(loop)) as start:
                start.store(tape.array, start.op("add", loop.index, 1), tape.slot(start))
        return w.load(self._ends[loop].array, self._ends[loop].slot(w))

    # Arrays.

    def stays(self, array: Value, reader: Op) -> bool:
        """Whether an array is, to the end, as an operation finds it."""
        base, places = base_of(array), self.places
        if not base.made_by("alloc"):
            return True
        first = places.start([*places.loops(reader), reader][0])
        writes = self._writes.get(base, ())
        return places.is_at_top(base) and all(places.start(op) < first for op in writes)

    def contents(self, w: Writer, array: Value, reader: Op) -> Value:
        """Returns an array with the elements that this one had, before an operation."""
        if self.stays(array, reader):
            return array
        if (key := (array, reader := self._unchanged_since(array, reader))) not in self._copies:
            shape = Writer(self._program, Block(), reader.span).dims(array)
            self._copies[key] = self._new(array.array.element, reader, shape)
            with self._program.before(self._rewriter, reader) as forward:
                forward.copy(self._slot_for(forward, *key), array)
        return self._slot_for(w, *key)

    def _slot_for(self, w: Writer, array: Value, reader: Op) -> Value:
        tape, type, shape = self._copies[array, reader], array.array, w.dims(array)
        is_packed = all(self._extents.is_known(length) for length in shape[1:])
        packed = Array(type.element, type.rank, "C" if is_packed else "R")
        axes = dict(enumerate(shape, len(tape.loops)))
        return w.view(tape.array, packed, [*tape.slot(w), *[const(0)] * type.rank], axes)

    def _unchanged_since(self, array: Value, reader: Op) -> Op:
        """Returns the outermost loop around the reader in which an array stays, or the reader."""
        places, writes = self.places, self._writes.get(base_of(array), ())
        for loop in places.loops(reader):
            is_written = any(places.is_within(op, loop) for op in writes)
            if not is_written and not places.is_made_in(array, loop):
                return loop
        return reader

    def _is_reread(self, load: Op) -> bool:
        """Whether a nest goes over an array again and again, so a copy is the least to keep."""
        array, *indices = load.operands
        nest, loops = self._unchanged_since(array, load), self.places.loops(load)
        if nest is load or "segments" in nest.attrs or any(nest is x.inner for x in self._long):
            return False

        def parts(value: Value) -> list[Value]:
            return value.op.operands if value.op and not value.op.blocks else []

        counters = {loop.index for loop in loops[loops.index(nest) :]}
        moving = [
            counters.intersection(closure([x], parts)) for x in indices if not isinstance(x, Const)
        ]
        return bool(moving) and all(moving) and set().union(*moving) != counters

    # Numbers.

    def supply(
        self, ops: Sequence[Op], given: Sequence[Value], reversal: Block, start: int
    ) -> None:
        """Defines, at `start`, what the rest of a block uses of these operations' values."""
        own = dict.fromkeys([*given, *(result for op in ops for result in op.results)])
        users = [each for op in reversal.ops[start:] for each in op.walk()]
        wanted = [x for x in dict.fromkeys(x for op in users for x in op.uses) if x in own]
        known = {x: self.indices[x] for x in given if x in self.indices}
        recipes: dict[Value, Sequence[Value]] = dict.fromkeys(known, ())
        for op in ops:
            if (parts := self._recipe(op)) is not None:
                recipes |= dict.fromkeys(op.results, tuple(x for x in parts if x in own))
        if (kept := cuts.cheapest(wanted, recipes)) is None:
            raise Refused(ops[0].span, _LOST_OBJECT)

        needed = set(closure(wanted, lambda x: () if x in kept else recipes[x]))
        w = Writer(self._program, Block(), ops[0].span if ops else self._program.end.span)
        for value in (x for x in own if x in needed and x not in known):
            if value in kept:
                self._write(tape := self._new(value.scalar, ops[-1]), value, ops[-1])
                known[value] = w.load(tape.array, tape.slot(w))
            elif value.op and value not in known:
                known |= zip(value.op.results, self._again(w, value.op), strict=True)
        reversal.ops[start:start] = w.block.ops
        _substitute([*w.block.ops, *users], known)

    def _recipe(self, op: Op) -> Sequence[Value] | None:
        """Returns what it takes to do an operation again, unless that is dear or impossible."""
        if op.name == "load":
            if self.stays(op.operands[0], op):
                return op.operands
            return op.operands[1:] if self._is_reread(op) else None
        if op.blocks or op.name in _DEAR or op.operation.effects & ~Effect.READS_OBJECTS:
            return None
        bases = (base_of(x) for x in op.operands if is_array(x))
        if any(base.made_by("alloc") and not self.places.is_at_top(base) for base in bases):
            return None
        # Under `fast`, rounding may differ from one copy to the next, but no index or path may.
        return None if self._program.function.fast and _decides(op) else op.operands

    def _again(self, w: Writer, op: Op) -> list[Value]:
        w.span = op.span
        if op.name == "load":
            return [w.load(self.contents(w, op.operands[0], op), op.operands[1:], **part_of(op))]
        w.block.ops += clone_ops([op], {})
        return w.block.ops[-1].results

    def set_length(self, long: Segments) -> None:
        assert long.length.op
        extents = self._extents
        with self._program.before(self._rewriter, long.length.op) as w:

            def size_by(loop: Op) -> Value:
                size: Value = const(0)
                for tape in (x for x in self._tapes.values() if x.loops[:1] == [loop]):
                    bounds = (*map(extents.of_loop, tape.loops[1:]), *tape.shape)
                    factors = extents.shape(w, bounds)
                    size = w.op(
                        "add", size, w.product([const(tape.array.array.element.size), *factors])
                    )
                return size

            counts_steps = extents.is_known(long.total) and not breaks(long.outer)
            bound = extents.early(w, long.total) if counts_steps else extents.of_loop(long.outer)
            sizes = size_by(long.outer), size_by(long.inner)
            long.length.op.operands[0] = segments.length_for(
                w, *sizes, bound, counts_steps=counts_steps
            )


def _decides(op: Op) -> bool:
    """Whether an operation takes a float to one of a few outcomes."""
    types = [x.type for x in (*op.operands[:1], *op.results) if isinstance(x.type, Scalar)]
    is_rounding = op.name in ("floor", "ceil", "trunc", "rint")
    return is_rounding or (len(types) > 1 and types[0].is_float and not types[1].is_float)


def _substitute(ops: Sequence[Op], values: dict[Value, Value]) -> None:
    for op in ops:
        op.operands = [values.get(x, x) for x in op.operands]
        if op.state and op.state.values:
            op.state = State(op.state.point, tuple(values.get(x, x) for x in op.state.values))
