"""Runs consecutive iterations of a loop in the lanes of vectors.

Branches become masks, and no code runs unless one of its lanes is active. Stores wait for the end
of the iteration. So when any lane would exit, all can be *abandoned*, for scalar code to redo.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from jupyter_jit.backends.cpu import held, scalars, values, warnings
from jupyter_jit.backends.cpu.accesses import Memory, Ramp
from jupyter_jit.backends.cpu.lowering import Lowering
from jupyter_jit.backends.cpu.writer import Reg, Variable, i64
from jupyter_jit.ir import Block, Const, Op, Scalar, Value

Mask = Reg | None
"""None means every lane."""


@dataclass
class _Meeting:
    """Collects the lanes that yield to one construct, and their values."""

    mask: Variable
    variables: list[Variable]
    blends: bool


class Lanes:
    """One iteration of a vector loop. It is made before the loop, and written with `iterate`.

    Each value in `rolls` is so much ahead of the index. Those in `tested_later` need not be finite.
    If it `warns`, a warning does not abandon the lanes.
    """

    memory: Memory

    def __init__(
        self, out: Lowering, loop: Op, lanes: int, abandon: str, rolls: Mapping[Value, Reg]
    ) -> None:
        self.out = out
        self.w = out.w
        self.loop = loop
        self.body = loop.body.terminator.blocks[0]
        self.lanes = lanes
        self.abandon = abandon
        self.rolls = rolls
        self.tested_later: Sequence[Value] = ()
        self.warns = False
        self.registers = held.Registers(out.w, self.body, lanes)
        self.nobody = Reg("i1", "zeroinitializer", lanes)
        self.bound: dict[Value, Reg] = {}
        self.ramps: dict[Value, Ramp] = {}
        self.meetings: dict[Op, _Meeting] = {}
        used = dict.fromkeys(value for op in self.body.walk() for value in op.operands)
        floats = (x for x in used if isinstance(x.type, Scalar) and x.type.is_float)
        outside = (x for x in floats if x in out.bound and x not in loop.carried)
        self.spread = {value: self.w.splat(out.reg(value), lanes) for value in outside}

    def iterate(self, first: Reg, carried: Sequence[Reg], count: Reg | None = None) -> list[Reg]:
        """With a count, only so many lanes are active."""
        w, loop, mask = self.w, self.loop, None
        if count:
            limit = w.splat(w.convert("trunc", count, "i32"), self.lanes)
            mask = w.op("icmp ult", self._steps("i32"), limit)
        self.memory = Memory(self)
        self._rise(loop.index, first)
        for value, ahead in self.rolls.items():
            self._rise(value, w.op("add", first, ahead))
        self.bound.update(zip(loop.carried, carried, strict=True))
        meeting = self._meeting(loop, loop.carried, self.body, uneven=bool(mask))
        for variable, reg in zip(meeting.variables, carried, strict=True):
            variable.set(reg)
        self.block(self.body, mask)
        return [variable.get() for variable in meeting.variables]

    def _steps(self, element: str) -> Reg:
        numbers = ", ".join(f"{element} {lane}" for lane in range(self.lanes))
        return Reg(element, f"<{numbers}>", self.lanes)

    def _rise(self, value: Value, first: Reg) -> None:
        self.bound[value] = self.w.op("add", self.w.splat(first, self.lanes), self._steps("i64"))
        self.ramps[value] = Ramp(first)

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
        hit = self.w.any_lane(self.both(mask, condition)) if condition.lanes else condition
        self.w.jump_if(hit, self.abandon, rarely=True)

    def block(self, block: Block, mask: Mask) -> None:
        w, end = self.w, self.w.name("lanes.end")
        for ops, last in warnings.runs(block):
            for op in ops:
                self._op(op, mask)
            self._test(ops, mask)
            if (remaining := _RULES[last.name](self, last, mask)) is not None:
                mask = remaining
                w.jump_if(w.not_(w.any_lane(mask)), end)
        w.jump(end)
        w.block(end)

    def _op(self, op: Op, mask: Mask) -> None:
        if op.attrs.get("rare") and mask:
            self._for_active_lanes(op, mask)
        elif op.name not in scalars.RULES:
            _RULES[op.name](self, op, mask)
        elif op.results[0] not in self.rolls:
            self._scalar(op, mask)

    def _test(self, ops: Sequence[Op], mask: Mask) -> None:
        """Does what the `warn_float`s among these ask for, usually at the price of one test."""
        w, sinks = self.w, warnings.sinks(ops, self.tested_later)
        if not sinks:
            return
        spoilt = warnings.any_not_finite(w, [self.vector(value) for value in sinks], mask)
        if not self.warns:
            self.abandon_if(spoilt, None)
            return
        with w.when(spoilt, rarely=True):
            asked = [op for op in ops if op.name == "warn_float"]
            plain = [op for op in asked if warnings.needs_infinity(op)]
            self._raise([op for op in asked if op not in plain], mask)
            # Where data is missing, NaNs only pass through.
            if floats := dict.fromkeys(value for op in plain for value in op.operands):
                with w.when(warnings.any_infinite(w, [*map(self.vector, floats)]), rarely=True):
                    self._raise(plain, mask)

    def _raise(self, asked: Sequence[Op], mask: Mask) -> None:
        for op in asked:
            warnings.in_lanes(self.w, self.out.flag(op), op, self.vector, self.explicit(mask))

    def warn(self, op: Op, mask: Mask) -> None:
        w, condition = self.w, self.reg(op.operands[0])
        if not self.warns:
            self.abandon_if(condition, mask)
            return
        with w.when(w.any_lane(self.both(mask, condition)), rarely=True):
            w.store(Reg("i8", "1"), self.out.flag(op))

    def _scalar(self, op: Op, mask: Mask) -> None:
        w, operands = self.w, [self.reg(value) for value in op.operands]
        if any(operand.lanes for operand in operands):
            operands = [self.spread.get(*pair) for pair in zip(op.operands, operands, strict=True)]
            if op.name == "elementary" and mask:
                # What idle lanes hold could be an unusual case, which takes longer.
                operands = [w.select(mask, x, 0.5) if x.lanes else x for x in operands]
        results = scalars.lower(w, op, operands, fast=self.out.shared.fast)
        self.bound.update(zip(op.results, results, strict=True))
        if op.name in ("add", "sub", "mul") and any(x in self.ramps for x in op.operands):
            self._follow_ramps(op)

    def _follow_ramps(self, op: Op) -> None:
        if any(self.reg(x).lanes and x not in self.ramps for x in op.operands):
            return
        a, b = (self.ramps.get(x, Ramp(self.reg(x), 0)) for x in op.operands)
        factors = [int(x.value) for x in op.operands if isinstance(x, Const)]
        if op.name != "mul":
            step = a.step + b.step if op.name == "add" else a.step - b.step
        else:
            step = (a.step + b.step) * sum(factors)
        if 0 < abs(step) < 1 << 31:
            self.ramps[op.result] = Ramp(self.w.op(op.name, a.first, b.first), step)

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

    def load(self, op: Op, mask: Mask) -> None:
        self.bound[op.result] = self.memory.load(op, mask)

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
            with w.when(w.any_lane(taken) if holds.lanes and taken else holds):
                self.block(block, taken)

    def _is_trivial(self, op: Op) -> bool:
        """Whether doing this for no lane at all is harmless, and cheaper than a branch."""
        dear = ("libm", "ufunc", "elementary", "div", "sqrt", "mod")
        cheap = op.name in scalars.RULES and op.name not in dear
        return cheap or op.name == "store" or op.target in self.meetings

    def inner_loop(self, op: Op, mask: Mask) -> Mask:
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
            w.jump_if(w.not_(w.any_lane(active)), done)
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


_RULES: dict[str, Callable[[Lanes, Op, Mask], Mask]] = {
    "dim": Lanes.dim,
    "load": Lanes.load,
    "store": lambda self, op, mask: self.memory.store(op, mask),
    "check": lambda self, op, mask: self.abandon_if(self.w.not_(self.reg(op.operands[0])), mask),
    "warn": Lanes.warn,
    "warn_float": lambda self, op, mask: None,
    "exit": Lanes.exit,
    "poll": Lanes.poll,
    "scope": Lanes.scope,
    "yield": Lanes.yield_,
    "if": Lanes.if_,
    "for": Lanes.inner_loop,
    "while": Lanes.inner_loop,
}
