"""Runs consecutive iterations of a loop in the lanes of vectors.

Branches become masks, and no code runs unless one of its lanes is active. Stores wait for the end
of the iteration. So when any lane would exit, all can be *abandoned*, for scalar code to redo.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jupyter_jit.backends.cpu import arrays, engine, held, reductions, scalars, values, warnings
from jupyter_jit.backends.cpu.lowering import Lowering, Target
from jupyter_jit.backends.cpu.writer import Reg, Variable, i64
from jupyter_jit.ir import Block, Op, Scalar, Value

# While each lane's integer sum is smaller than this, no order of adding them up can overflow.
_SMALL = 1 << 56


def _width(body: Block) -> int:
    """Fills a register with the widest data, or two, to hide the latency of an inner loop."""
    data = [
        value.scalar.bits
        for op in body.walk()
        for value in (op.operands[1:2] if op.name == "store" else op.results)
        if isinstance(value.type, Scalar) and (value.type.is_float or op.name in ("load", "store"))
    ]
    lanes = engine.vector_bits() // max(32, *data, 64 * (not data))
    return min(16, lanes * (2 if any(op.is_loop for op in body.walk()) else 1))


def run(out: Lowering, loop: Op, body: Block, target: Target, index: Variable, end: Reg) -> int:
    """Advances the index and the carried values by whole vectors. Returns the number of lanes."""
    w, lanes, scalar = out.w, _width(body), [variable for (variable,) in target.variables]
    left, skipped = w.name("vectors.done"), w.name("vectors.none")

    def room(first: Reg) -> Reg:
        return w.op(
            "and", w.op("icmp slt", first, end), w.op("icmp uge", w.op("sub", end, first), lanes)
        )

    w.jump_if(w.not_(room(index.get())), skipped)
    current = [variable.get() for variable in scalar]
    pieces = []
    for value, start in zip(current, reductions.starts(loop, current), strict=True):
        text = f"insertelement {w.splat(start, lanes)}, {value}, i32 0"
        pieces.append(
            w.holding(
                w.let(value.element, text, lanes) if start != value else w.splat(value, lanes)
            )
        )

    iteration = _Lanes(out, lanes, left, held.Registers(w, body, lanes))
    iteration.spread_invariants(body, loop.carried)
    head = w.enter("vectors")
    first = index.get()
    after = iteration.iterate(loop, body, first, [piece.get() for piece in pieces])
    for (kind, *_), carried, value in zip(reductions.kinds(loop), loop.carried, after, strict=True):
        if reductions.may_overflow(loop, kind, carried):
            iteration.abandon_if(w.op("icmp uge", w.op("add", value, _SMALL), 2 * _SMALL), None)
    iteration.store_all()
    for piece, value in zip(pieces, after, strict=True):
        piece.set(value)
    out.progress.set(i64(1))
    index.set(following := w.op("add nsw", first, lanes))
    # If the scalar loop looks as hot as this one, its calls push our constants out of registers.
    w.branch(w.op("icmp ult", w.op("sub", end, following), lanes), left, head, rarely=True)

    w.block(left)
    for total in iteration.registers.sums:
        total.finish()
    for variable, value in zip(
        scalar, _fold(out, loop, [p.get() for p in pieces], lanes), strict=True
    ):
        variable.set(value)
    w.jump(skipped)
    w.block(skipped)
    return lanes


def _fold(out: Lowering, loop: Op, pieces: list[Reg], lanes: int) -> list[Reg]:
    """Combines neighbouring lanes until one is left."""
    w = out.w

    def alternate(vector: Reg, start: int) -> Reg:
        picks = ", ".join(f"i32 {lane}" for lane in range(start, lanes, 2))
        text = f"shufflevector {vector}, {vector}, <{lanes // 2} x i32> <{picks}>"
        return w.let(vector.element, text, lanes // 2)

    while lanes > 1 and pieces:
        earlier, later = ([alternate(piece, start) for piece in pieces] for start in (0, 1))
        pieces, _ = reductions.combine(w, loop, earlier, later, checked=False)
        lanes //= 2
    return [w.lane(piece, 0) for piece in pieces]


Mask = Reg | None
"""None means every lane."""


@dataclass
class _Meeting:
    """Collects the lanes that yield to one construct, and their values."""

    mask: Variable
    variables: list[Variable]
    blends: bool


@dataclass
class _Store:
    mask: Variable
    value: Variable
    pointer: Variable


class _Lanes:
    def __init__(self, out: Lowering, lanes: int, abandon: str, registers: held.Registers) -> None:
        self.out = out
        self.w = out.w
        self.lanes = lanes
        self.abandon = abandon
        self.registers = registers
        self.nobody = Reg("i1", "zeroinitializer", lanes)
        self.bound: dict[Value, Reg] = {}
        # For a value that rises by one from lane to lane, that of the first lane.
        self.ramps: dict[Value, Reg] = {}
        self.spread: dict[Value, Reg] = {}
        self.meetings: dict[Op, _Meeting] = {}
        self.store_masks: dict[Op, Variable] = {}
        self.stores: list[_Store] = []

    def spread_invariants(self, body: Block, carried: Sequence[Value]) -> None:
        """Fills a vector with each float from outside, once."""
        for value in dict.fromkeys(value for op in body.walk() for value in op.operands):
            is_float = isinstance(value.type, Scalar) and value.type.is_float
            if is_float and value in self.out.bound and value not in carried:
                self.spread[value] = self.w.splat(self.out.reg(value), self.lanes)

    def iterate(self, loop: Op, body: Block, first: Reg, carried: Sequence[Reg]) -> list[Reg]:
        w = self.w
        steps = Reg(
            "i64", f"<{', '.join(f'i64 {lane}' for lane in range(self.lanes))}>", self.lanes
        )
        self.bound[loop.index] = w.op("add", w.splat(first, self.lanes), steps)
        self.ramps[loop.index] = first
        self.bound.update(zip(loop.carried, carried, strict=True))
        self.store_masks = {op: w.holding(self.nobody) for op in body.walk() if op.name == "store"}
        self.registers.begin()
        meeting = self._meeting(loop, loop.carried, body)
        self.block(body, None)
        return [variable.get() for variable in meeting.variables]

    def store_all(self) -> None:
        for total in self.registers.sums:
            total.commit()
        for element in self.registers.elements:
            if element.is_stored and element.pointer:
                self.stores.append(_Store(element.written, element.value, element.pointer))
        for store in self.stores:
            value, pointer, mask = store.value.get(), store.pointer.get(), store.mask.get()
            verb = "scatter" if pointer.lanes else "store"
            name = f"llvm.masked.{verb}.{value.suffix}.{pointer.suffix}"
            self.w.call("void", name, value, pointer, Reg("i32", "1"), mask)

    def reg(self, value: Value) -> Reg:
        return self.bound.get(value) or self.out.reg(value)

    def vector(self, value: Value) -> Reg:
        return self.w.splat(self.reg(value), self.lanes)

    def explicit(self, mask: Mask) -> Reg:
        return mask or self.nobody.like("true")

    def both(self, mask: Mask, condition: Reg) -> Reg:
        condition = self.w.splat(condition, self.lanes)
        return self.w.op("and", mask, condition) if mask else condition

    def abandon_if(self, condition: Reg, mask: Mask) -> None:
        hit = scalars.any_lane(self.w, self.both(mask, condition)) if condition.lanes else condition
        self.w.jump_if(hit, self.abandon, rarely=True)

    def block(self, block: Block, mask: Mask) -> None:
        w, end, chains = self.w, self.w.name("lanes.end"), warnings.chains(block)
        for op in block.ops:
            if op.attrs.get("rare") and mask:
                self._for_active_lanes(op, mask)
            elif op.name in scalars.RULES:
                self._scalar(op)
            elif op.name == "warn_float":
                if op in chains:
                    self.abandon_if(scalars.not_finite(w, self.reg(op.operands[0])), mask)
            elif (remaining := _RULES[op.name](self, op, mask)) is not None:
                mask = remaining
                w.jump_if(w.not_(scalars.any_lane(w, mask)), end)
        w.jump(end)
        w.block(end)

    def _scalar(self, op: Op) -> None:
        operands = [self.reg(value) for value in op.operands]
        if any(operand.lanes for operand in operands):
            operands = [self.spread.get(*pair) for pair in zip(op.operands, operands, strict=True)]
        results = scalars.lower(self.w, op, operands, fast=self.out.shared.fast)
        self.bound.update(zip(op.results, results, strict=True))
        if op.name in ("add", "sub"):
            (a, b), (x, y) = op.operands, operands
            if a in self.ramps and not y.lanes:
                self.ramps[op.result] = self.w.op(op.name, self.ramps[a], y)
            elif b in self.ramps and not x.lanes and op.name == "add":
                self.ramps[op.result] = self.w.op("add", x, self.ramps[b])

    def _for_active_lanes(self, op: Op, mask: Reg) -> None:
        """Does a dear operation one lane at a time, for the few that want it."""
        w, operands = self.w, [self.vector(value) for value in op.operands]
        result = w.holding(operands[0])
        waiting = w.holding(w.let(f"i{self.lanes}", f"bitcast {mask} to i{self.lanes}"))
        head, done = w.enter("lane"), w.name("lane.done")
        lane = w.intrinsic("cttz", bits := waiting.get(), Reg("i1", "true"))
        picked = [w.let(x.element, f"extractelement {x}, {lane}") for x in operands]
        (answer,) = scalars.lower(w, op, picked, fast=False)
        text = f"insertelement {result.get()}, {answer}, {lane}"
        result.set(w.let(answer.element, text, self.lanes))
        waiting.set(bits := w.op("and", bits, w.op("sub", bits, 1)))
        w.branch(w.op("icmp ne", bits, 0), head, done)
        w.block(done)
        self.bound[op.result] = result.get()

    # Memory

    def _address(self, op: Op, *, apart: bool = False) -> tuple[Reg, bool]:
        """Returns an address for each lane or one for all, and whether lanes lie side by side."""
        view = self.out.view(op.operands[0])
        indices = op.operands[-view.type.rank :]
        regs = [self.reg(index) for index in indices]
        varying = [axis for axis, reg in enumerate(regs) if reg.lanes]
        adjacent = varying == [view.type.unit_axis] and indices[varying[0]] in self.ramps
        adjacent = adjacent and view.type.element.kind != "c" and not apart
        if adjacent:
            regs[varying[0]] = self.ramps[indices[varying[0]]]
        return arrays.address(self.w, view, regs, op.attrs.get("part", 0)), adjacent

    def _destination(self, op: Op, *, apart: bool = False) -> Reg:
        pointer, adjacent = self._address(op, apart=apart)
        return pointer if adjacent else self.w.splat(pointer, self.lanes)

    def _locate(self, op: Op, element: held.Element) -> None:
        is_scattered = bool(element.pointer and element.pointer.like.lanes)
        element.locate(self._destination(op, apart=is_scattered))

    def load(self, op: Op, mask: Mask) -> None:
        holder = self.registers.of(op)
        if isinstance(holder, held.Element):
            with holder.first_touch(self.explicit(mask)) as newcomers:
                self._locate(op, holder)
                holder.hold(newcomers, self._fetch(op, newcomers))
        loaded = holder.value.get() if holder else self._fetch(op, self.explicit(mask))
        self.bound[op.result] = scalars.from_memory(self.w, loaded, op.result.scalar)

    def _fetch(self, op: Op, mask: Reg) -> Reg:
        w, stored = self.w, scalars.stored_element(op.result.scalar)
        pointer, adjacent = self._address(op)
        if not pointer.lanes and not adjacent:
            return w.load(stored, pointer)
        zeros = Reg(stored, "zeroinitializer", self.lanes)
        name = f"llvm.masked.{'load' if adjacent else 'gather'}.{zeros.suffix}.{pointer.suffix}"
        return w.call(stored, name, pointer, Reg("i32", "1"), mask, zeros, lanes=self.lanes)

    def store(self, op: Op, mask: Mask) -> None:
        w, active, holder = self.w, self.explicit(mask), self.registers.of(op)
        value = scalars.in_memory(w, self.vector(op.operands[1]))
        if isinstance(holder, held.Element):
            with holder.first_touch(active):
                self._locate(op, holder)
            holder.write(active, value)
        elif holder:
            holder.write(active, value, self._address(op)[0])
        else:
            self.store_masks[op].set(active)
            pointer = w.holding(self._destination(op))
            self.stores.append(_Store(self.store_masks[op], w.holding(value), pointer))

    def dim(self, op: Op, mask: Mask) -> None:
        self.bound[op.result] = self.out.view(op.operands[0]).shape[op.attrs["axis"]]

    # Control. A rule returns the lanes that go on, if they may be fewer than came.

    def _meeting(
        self, op: Op, receivers: Sequence[Value], body: Block, uneven: bool = False
    ) -> _Meeting:
        blanks = (self.w.splat(values.blank(value.type)[0], self.lanes) for value in receivers)
        blends = uneven or op.name == "scope" or sum(each.target is op for each in body.walk()) > 1
        meeting = _Meeting(self.w.holding(self.nobody), list(map(self.w.holding, blanks)), blends)
        self.meetings[op] = meeting
        return meeting

    @staticmethod
    def _loses_lanes(op: Op) -> bool:
        inside = set(op.walk())
        return any(each.target and each.target not in inside for each in inside)

    def scope(self, op: Op, mask: Mask) -> Mask:
        meeting = self._meeting(op, op.results, op.body)
        self.block(op.body, mask)
        self.bound.update(zip(op.results, (v.get() for v in meeting.variables), strict=True))
        return meeting.mask.get() if self._loses_lanes(op) else None

    def yield_(self, op: Op, mask: Mask) -> None:
        w, meeting = self.w, self.meetings.get(op.target)  # type: ignore[arg-type]
        if meeting is None:
            self.exit(op, mask)
            return
        meeting.mask.set(w.op("or", meeting.mask.get(), self.explicit(mask)))
        for variable, value in zip(meeting.variables, map(self.vector, op.operands), strict=True):
            variable.set(
                w.select(mask, value, variable.get()) if mask and meeting.blends else value
            )

    def if_(self, op: Op, mask: Mask) -> None:
        w, condition = self.w, self.reg(op.operands[0])
        for block, holds in zip(op.blocks, (condition, w.not_(condition)), strict=True):
            taken = self.both(mask, holds) if holds.lanes else mask
            if holds.lanes and all(self._is_trivial(each) for each in block.ops):
                self.block(block, taken)
                continue
            with w.when(scalars.any_lane(w, taken) if holds.lanes and taken else holds):
                self.block(block, taken)

    def _is_trivial(self, op: Op) -> bool:
        """Whether doing this for no lane at all is harmless, and cheaper than a branch."""
        dear = ("libm", "ufunc", "elementary", "div", "sqrt", "mod")
        cheap = op.name in scalars.RULES and op.name not in dear
        return cheap or op.name == "store" or op.target in self.meetings

    def loop(self, op: Op, mask: Mask) -> Mask:
        w, done = self.w, self.w.name("lanes.done")
        lo, hi = map(self.reg, op.operands[:2]) if op.name == "for" else (i64(0), i64(0))
        uneven = bool(lo.lanes or hi.lanes)
        steady = op.name == "for" and not uneven and not self._loses_lanes(op)
        meeting = self._meeting(op, op.carried, op.body, uneven)
        for variable, value in zip(meeting.variables, op.initial, strict=True):
            variable.set(self.vector(value))
        meeting.mask.set(self.explicit(mask))
        counter, finished = w.holding(lo), w.holding(self.nobody)

        head = w.enter("lanes.loop")
        active, index = meeting.mask.get(), counter.get()
        if uneven:
            more = w.op("icmp slt", w.splat(index, self.lanes), w.splat(hi, self.lanes))
            finished.set(w.op("or", finished.get(), w.op("and", active, w.not_(more))))
            active = w.op("and", active, more)
        elif op.name == "for":
            finished.set(active)
            w.jump_if(w.op("icmp sge", index, hi), done)
        if not steady:
            w.jump_if(w.not_(scalars.any_lane(w, active)), done)
        meeting.mask.set(self.nobody)
        self.bound.update(zip(op.carried, (v.get() for v in meeting.variables), strict=True))
        if op.name == "for":
            self.bound[op.index] = index
        self.block(op.body, mask if steady else active)
        counter.set(w.op("add", index, 1))
        w.jump(head)

        w.block(done)
        self.bound.update(zip(op.results, (v.get() for v in meeting.variables), strict=False))
        return finished.get() if op.name == "for" and self._loses_lanes(op) else None

    def exit(self, op: Op, mask: Mask) -> None:
        self.w.jump(self.abandon)
        self.w.block(self.w.name("unreachable"))

    def poll(self, op: Op, mask: Mask) -> None:
        self.out.poll(lambda stop: self.abandon_if(stop, None))


_RULES: dict[str, Callable[[_Lanes, Op, Mask], Mask]] = {
    "dim": _Lanes.dim,
    "load": _Lanes.load,
    "store": _Lanes.store,
    "check": lambda self, op, mask: self.abandon_if(self.w.not_(self.reg(op.operands[0])), mask),
    "warn": lambda self, op, mask: self.abandon_if(self.reg(op.operands[0]), mask),
    "exit": _Lanes.exit,
    "poll": _Lanes.poll,
    "scope": _Lanes.scope,
    "yield": _Lanes.yield_,
    "if": _Lanes.if_,
    "for": _Lanes.loop,
    "while": _Lanes.loop,
}
