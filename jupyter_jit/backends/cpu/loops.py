"""Loops on one thread."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from jupyter_jit.analysis.nests import is_tight
from jupyter_jit.backends.cpu import arrays, recurrences, scalars, vectors, warnings
from jupyter_jit.backends.cpu.lowering import RULES, Lowering, Target
from jupyter_jit.backends.cpu.writer import Reg, Variable
from jupyter_jit.ir import Block, Const, Effect, Op, Value

_STRIP = 1 << 12
"""How many light iterations run between two looks at the budget."""
_SHORT_ROW = 32


def lower_while(out: Lowering, op: Op) -> None:
    w, target = out.w, out.start(op, "again")
    head = w.enter("while")
    out.receive(target, op.carried)
    out.block(op.body, op.carried)
    w.block(target.label)
    out.note_progress(op)
    w.jump(head)


def lower_for(out: Lowering, op: Op, bounds: Sequence[Reg]) -> None:
    target = out.start(op, "next")
    run(out, op, target, *bounds)
    out.receive(target, op.results)


def run(out: Lowering, op: Op, target: Target, lo: Reg, hi: Reg) -> None:
    """Runs iterations from lo up to hi, on the carried values that the target holds."""
    loop = _Counted(out, op, target, lo)
    branch = op.body.terminator
    if vectors.is_complete(op):
        out.spend(out.w.intrinsic("smax", out.w.op("sub", hi, lo), 0))
        vectors.run(out, op, branch.blocks[0], target, loop.index, hi)
        return
    if branch.attrs.get("vector") and _is_short_row(op):
        loop.row(branch, lo, hi)
        return
    is_light = not op.effects & Effect.ALLOCATES
    is_innermost = not any(inner.is_loop for inner in op.body.walk())
    is_brief = op.body.ops[0].name != "poll" and is_tight(op)
    if is_brief and not branch.attrs.get("split"):
        out.spend(out.w.op("sub", hi, lo))
        if witnesses := warnings.witnesses(op):
            loop.quietly(hi, witnesses)
            return
    if not branch.attrs.get("split") and (is_brief or not (is_light and is_innermost)):
        loop.up_to(hi, op.body)
        return

    w, done = out.w, out.w.name("done")
    head = w.enter("strip")
    first = loop.index.get()
    w.jump_if(w.op("icmp sge", first, hi), done)
    loop.bind(first)
    poll, *others = op.body.ops
    body = Block(ops=others) if poll.name == "poll" else op.body
    if poll.name == "poll":
        RULES["poll"](out, poll)
    length = w.intrinsic("umin", w.op("sub", hi, first), _STRIP if is_light else 1)
    out.spend(length)
    end = w.op("add", first, length)
    if branch.attrs.get("split"):
        loop.split(branch, first, end)
    else:
        loop.up_to(end, body)
    w.jump(head)
    w.block(done)


def _is_short_row(op: Op) -> bool:
    """Whether this goes along a row of a field's block that fills only a vector or two."""
    hi = op.operands[1]
    return "unlisted" in op.attrs and isinstance(hi, Const) and hi.value <= _SHORT_ROW


class _Counted:
    def __init__(self, out: Lowering, op: Op, target: Target, lo: Reg) -> None:
        self.out = out
        self.op = op
        self.target = target
        self.index = out.w.holding(lo)

    def bind(self, index: Reg) -> None:
        self.out.bound[self.op.index] = [index]
        self.out.receive(self.target, self.op.carried)

    def up_to(self, end: Reg, body: Block) -> None:
        out, w = self.out, self.out.w
        latch, done = w.name("next"), w.name("done")
        out.targets[self.op] = replace(self.target, label=latch)
        w.jump_if(w.op("icmp sge", self.index.get(), end), done)
        recurrence = recurrences.find(self.op, body)
        previous = recurrence and self._first_load(recurrence)
        head = w.enter("for")
        self.bind(index := self.index.get())
        if recurrence and previous:
            out.bound[recurrence.load.result] = [previous.get()]
            body = Block(ops=[op for op in body.ops if op is not recurrence.load])
        out.block(body, self.op.carried)
        w.block(latch)
        if recurrence and previous:
            previous.set(out.reg(recurrence.stored))
        out.note_progress(self.op)
        self.index.set(following := w.op("add nsw", index, 1))
        w.branch(w.op("icmp slt", following, end), head, done)
        w.block(done)

    def quietly(self, end: Reg, witnesses: list[Value]) -> None:
        """Runs with no warnings, and again with them if the witnesses say that there may be any."""
        body, variables = self.op.body, [self.index, *chain(*self.target.variables)]
        initial = [variable.get() for variable in variables]
        self.up_to(end, Block(ops=[op for op in body.ops if op.name != "warn_float"]))
        self.out.receive(self.target, self.op.carried)
        with self.out.w.when(warnings.is_spoilt(self.out.w, self.out.regs(witnesses)), rarely=True):
            for variable, value in zip(variables, initial, strict=True):
                variable.set(value)
            self.up_to(end, body)

    def _first_load(self, recurrence: recurrences.Recurrence) -> Variable:
        out, w, load = self.out, self.out.w, recurrence.load
        array, *indices = load.operands
        first = w.op("add", self.index.get(), recurrence.offset)
        regs = [first if axis == recurrence.axis else out.reg(i) for axis, i in enumerate(indices)]
        pointer = arrays.address(w, out.view(array), regs, load.attrs.get("part", 0))
        return w.holding(scalars.load(w, load.result.scalar, pointer))

    def row(self, branch: Op, lo: Reg, hi: Reg) -> None:
        """Runs vectors only if they may take all of it. Then their lanes' indices are constants."""
        w, (fast, general) = self.out.w, branch.blocks
        within = branch.operands[0].op
        assert within
        start, stop = self.out.regs(within.operands[1:])
        self.out.spend(w.op("sub", hi, lo))
        with w.when(w.op("and", w.op("icmp sle", start, lo), w.op("icmp sge", stop, hi))):
            vectors.run(self.out, self.op, fast, self.target, self.index, hi)
        with w.when(w.op("icmp slt", self.index.get(), hi), rarely=True):
            self.up_to(hi, general)

    def split(self, branch: Op, first: Reg, end: Reg) -> None:
        """Runs the fast block as far as it may go, and then the general one as far as it must."""
        w, (fast, general) = self.out.w, branch.blocks
        within = branch.operands[0].op
        assert within
        lo, hi = self.out.regs(within.operands[1:])
        is_early = w.op("icmp slt", first, lo)
        fast_end = w.select(is_early, first, w.intrinsic("smin", hi, end))
        general_end = w.select(is_early, w.intrinsic("smin", lo, end), end)
        if branch.attrs.get("vector"):
            lanes = vectors.run(self.out, self.op, fast, self.target, self.index, fast_end)
            # These are the lanes that were abandoned, or too few to fill a vector.
            reached = self.index.get()
            redone = w.op("add", reached, w.intrinsic("umin", w.op("sub", end, reached), lanes))
            general_end = w.select(w.op("icmp slt", reached, fast_end), redone, general_end)
        else:
            self.up_to(fast_end, fast)
        self.up_to(general_end, general)
