"""Lowers blocks to one LLVM function: values, references, scopes, branches and side exits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from jupyter_jit.backends.cpu import arrays, draws, objects, scalars, sorting, values, warnings
from jupyter_jit.backends.cpu.exits import Exit, ExitWriter
from jupyter_jit.backends.cpu.gauge import GaugeWriter, outermost
from jupyter_jit.backends.cpu.layout import CONSTANTS, EXIT_KINDS, WORD
from jupyter_jit.backends.cpu.ownership import Ownership, is_reference
from jupyter_jit.backends.cpu.values import Parts, View
from jupyter_jit.backends.cpu.writer import NULL, Module, Reg, Variable, Writer, i64
from jupyter_jit.ir import Array, Block, Const, Function, Op, Value

LoopRule = Callable[["Lowering", Op], None]


class Shared:
    """What all the functions of a module agree on."""

    def __init__(self, function: Function, loops: Mapping[str, LoopRule]) -> None:
        self.module = Module()
        self.fast = function.fast
        self.loops = loops
        self.ownership = Ownership(function)
        sites = [op.attrs["site"] for op in function.walk() if op.name.startswith("warn")]
        self.flags = 1 + max(sites, default=-1)
        self.frame_bytes = self.ownership.flags + self.flags + -self.flags % WORD
        self.diverted = dict.fromkeys(
            op.operands[0] for op in function.walk() if op.name in ("divert", "settle")
        )
        self.calls_python = any(op.name == "recheck" for op in function.walk())
        plans = (op.attrs.get("plan", {}) for op in function.walk())
        self.has_sweeps = any(p.get("unordered") or p.get("sure") is not None for p in plans)
        states = [op.state for op in function.walk() if op.state]
        self.letters = {state.point: values.letters(state.values) for state in states}
        widths = (sum(values.width(v.type) for v in state.values) for state in states)
        self.counted = {op for op in outermost(function.body) if "independent" not in op.attrs}
        self.exit_words = len(EXIT_KINDS) + max(widths)

    def described(self, w: Writer, point: Reg) -> tuple[Reg, Reg]:
        """Returns the letters of the words that an exit has stored, and their number."""
        letters = [EXIT_KINDS + self.letters.get(n, "") for n in range(1 + max(self.letters))]
        rows = (f"{{ptr, i64}} {{{w.module.letters(text)}, {i64(len(text))}}}" for text in letters)
        table = w.module.data(f"[{len(letters)} x {{ptr, i64}}] [{', '.join(rows)}]")
        row = w.offset(table, point, "{ptr, i64}")
        return w.load("ptr", row), w.load("i64", row, WORD)

    def open_frame(self, w: Writer, run: Reg, role: Reg) -> Reg:
        frame = w.stack(f"[{self.frame_bytes // WORD} x i64]")
        counts = (self.ownership.objects, self.ownership.handles, self.flags)
        w.call("void", "jj_open_frame", frame, i64(self.frame_bytes), run, role, *map(i64, counts))
        return frame


@dataclass
class Target:
    """Where a `yield` goes, and how many blocks stay open there."""

    label: str
    receivers: Sequence[Value]
    variables: list[list[Variable]]
    depth: int


class Lowering:
    """An exit stores its values in `words`, sets `point`, and jumps to the label "leave"."""

    def __init__(self, shared: Shared, w: Writer, frame: Reg, words: Reg) -> None:
        self.shared = shared
        self.ownership = shared.ownership
        self.w = w
        self.frame = frame
        self.words = words
        # A copy on threads would only scatter the data of loops that run on one.
        self.may_sweep = shared.has_sweeps
        self.point = w.variable(i64(0))
        self.budget = w.holding(w.load("i64", frame, "frame.budget"))
        self.progress = w.holding(w.load("i64", frame, "frame.progress"))
        # For each array whose elements may be elsewhere, the copy that would bring them back.
        self.diverted = {x: [*map(w.holding, (NULL, NULL, i64(0)))] for x in shared.diverted}
        self.bound: dict[Value, Parts] = {}
        self.targets: dict[Op, Target] = {}
        # The owners that are alive in each open block.
        self.alive: list[list[Value]] = []
        self.gauge: GaugeWriter | None = None
        self._exits: dict[object, Exit] = {}

    # Values

    def parts(self, value: Value) -> Parts:
        return values.parts_of(value) if isinstance(value, Const) else self.bound[value]

    def reg(self, value: Value) -> Reg:
        return self.parts(value)[0]

    def regs(self, of: Iterable[Value]) -> list[Reg]:
        return [self.reg(value) for value in of]

    def view(self, value: Value) -> View:
        return View.of(value.array, self.parts(value))

    def boxable(self, of: Iterable[Value]) -> list[Reg]:
        return [
            word for value in of for word in values.boxable(self.w, value.type, self.parts(value))
        ]

    def store(self, op: Op, value: Reg, pointer: Reg) -> None:
        self.w.store(value, pointer)

    def flag(self, warning: Op) -> Reg:
        """Returns the address of a warning's flags."""
        return self.w.offset(self.frame, self.ownership.flags + warning.attrs["site"])

    def opened(self, array: Value, view: View) -> None:
        """Is told of each array that comes out of an object."""

    # Blocks

    def block(self, block: Block, owners: Iterable[Value] = ()) -> None:
        alive = list(filter(is_reference, owners))
        self.alive.append(alive)
        tests = warnings.grouped(block)
        for op in block.ops:
            if op in tests:
                warnings.test(self.w, self.frame, tests[op], self.reg)
            elif op.name != "warn_float":
                self._op(op)
            alive += filter(self.ownership.owns, op.results)
            if not op.operation.terminates:
                self._let_go(self.ownership.dying.get(op, ()))
        self.alive.pop()

    def _let_go(self, owners: Iterable[Value]) -> None:
        for owner in owners:
            self.release(owner)
            self.alive[-1].remove(owner)

    def _op(self, op: Op) -> None:
        if op.name == "select" and is_reference(op.result):
            condition, (a, b) = self.reg(op.operands[0]), map(self.parts, op.operands[1:])
            self.bound[op.result] = [
                self.w.select(condition, *pair) for pair in zip(a, b, strict=True)
            ]
        elif op.name in scalars.RULES:
            results = scalars.lower(self.w, op, self.regs(op.operands), fast=self.shared.fast)
            self.bound.update(
                (value, [reg]) for value, reg in zip(op.results, results, strict=True)
            )
        elif op.name in self.shared.loops:
            if self.gauge and op.is_loop:
                self.gauge.begin(op, self.regs(op.operands[: 2 * (op.name == "for")]))
            self.shared.loops[op.name](self, op)
        elif parts := RULES[op.name](self, op):
            split = [parts] if len(op.results) == 1 else [[part] for part in parts]
            self.bound.update(zip(op.results, split, strict=True))
            if self.ownership.owns(op.results[0]):
                self.hold(op.result, parts[0])

    def hold(self, owner: Value, reference: Reg) -> None:
        self.w.store(reference, self.frame, self.ownership.slot(owner))

    def release(self, owner: Value) -> None:
        slot = self.w.offset(self.frame, self.ownership.slot(owner))
        if isinstance(owner.type, Array):
            self.w.call("void", "jj_release_array", self.frame, slot)
        else:
            objects.release(self, slot)

    def target(self, op: Op, receivers: Sequence[Value], hint: str) -> Target:
        variables = [list(map(self.w.variable, values.blank(value.type))) for value in receivers]
        target = self.targets[op] = Target(self.w.name(hint), receivers, variables, len(self.alive))
        return target

    def send(self, target: Target, operands: Sequence[Value]) -> None:
        """Hands values to a target, and lets go of all that the blocks in between own."""
        references = [
            pair for pair in zip(target.receivers, operands, strict=True) if is_reference(pair[0])
        ]
        for _, value in references:
            if isinstance(value.type, Array):
                self.w.call("void", "jj_retain_array", self.frame, self.reg(value))
            elif not isinstance(value, Const):
                objects.retain(self, self.reg(value))
        for alive in self.alive[target.depth :]:
            for owner in alive:
                self.release(owner)
        for receiver, value in references:
            self.hold(receiver, self.reg(value))
        for variables, value in zip(target.variables, operands, strict=True):
            for variable, part in zip(variables, self.parts(value), strict=True):
                variable.set(part)

    def start(self, loop: Op, hint: str) -> Target:
        """Gives a loop its first carried values."""
        target = self.target(loop, loop.carried, hint)
        self.send(target, loop.initial)
        self._let_go(self.ownership.handed.get(loop, ()))
        return target

    def receive(self, target: Target, receivers: Sequence[Value]) -> None:
        for value, variables in zip(receivers, target.variables, strict=True):
            self.bound[value] = [variable.get() for variable in variables]

    # Side exits

    def exit_label(self, op: Op, cause: Reg | None = None) -> str:
        """Returns the label to jump to, from the current block, to take an operation's exit."""
        assert op.state
        parts = [self.parts(value) for value in op.state.values]
        key = (op.state.point, *(part for each in parts for part in each))
        if key not in self._exits:
            self._exits[key] = Exit(self.w.name("exit"), op.state, parts)
        number = cause.name if cause else op.attrs["cause"]
        self._exits[key].causes.append(f"[{number}, %{self.w.label}]")
        return self._exits[key].label

    def exit_if(self, condition: Reg, op: Op) -> None:
        self.w.jump_if(condition, self.exit_label(op), rarely=True)

    def spend(self, iterations: Reg) -> None:
        self.budget.set(self.w.op("sub", self.budget.get(), iterations))

    def poll(self, stop: Callable[[Reg], None]) -> None:
        self.spend(i64(1))
        with self.w.when(self.w.op("icmp slt", self.budget.get(), 0), rarely=True):
            stop(self.w.call("i1", "jj_poll", self.frame))
            self.budget.set(i64(CONSTANTS["BUDGET"]))

    def save_counters(self) -> None:
        self.w.store(self.budget.get(), self.frame, "frame.budget")
        self.w.store(self.progress.get(), self.frame, "frame.progress")

    def load_counters(self) -> None:
        self.budget.set(self.w.load("i64", self.frame, "frame.budget"))
        self.progress.set(self.w.load("i64", self.frame, "frame.progress"))

    def note_progress(self, loop: Op, iterations: Reg | int = 1) -> None:
        """An even `progress` is twice the iterations of the user's outermost loops.

        An odd one says only: some.
        """
        if loop in self.shared.counted:
            step = i64(iterations) if isinstance(iterations, int) else iterations
            self.progress.set(self.w.op("add", self.progress.get(), self.w.op("mul", step, 2)))
        else:
            self.progress.set(i64(1))

    def close(self) -> Reg:
        """Writes the exits, and begins "leave". Returns the point at which to resume."""
        w = self.w
        exits = list(self._exits.values())
        ExitWriter(w, self.frame, self.words, self.point).write(exits, "leave", {})
        w.block("leave")
        for array in self.diverted:
            arrays.settle(self, array)
        self.save_counters()
        return self.point.get()


def _scope(out: Lowering, op: Op) -> None:
    target = out.target(op, op.results, "join")
    out.block(op.body)
    out.w.block(target.label)
    out.receive(target, op.results)


def _yield(out: Lowering, op: Op) -> None:
    assert op.target
    target = out.targets[op.target]
    out.send(target, op.operands)
    out.w.jump(target.label)


def _if(out: Lowering, op: Op) -> None:
    labels = out.w.name("then"), out.w.name("else")
    condition, (first, second) = out.reg(op.operands[0]), (x.is_seldom for x in op.blocks)
    if second:
        out.w.branch(out.w.not_(condition), *labels[::-1], rarely=True)
    else:
        out.w.branch(condition, *labels, rarely=first)
    for label, block in zip(labels, op.blocks, strict=True):
        out.w.block(label)
        out.block(block)


def _warn(out: Lowering, op: Op) -> None:
    with out.w.when(out.reg(op.operands[0]), rarely=True):
        out.w.store(Reg("i8", "1"), out.flag(op))


def _poll(out: Lowering, op: Op) -> None:
    if out.gauge and (loop := out.gauge.polled(op)):
        out.gauge.reach(loop, out.reg(loop.index))
    out.poll(lambda stop: out.exit_if(stop, op))


RULES: dict[str, Callable[[Lowering, Op], Parts | None]] = {
    **arrays.RULES,
    **objects.RULES,
    **draws.RULES,
    "sort_rows": sorting.sort_rows,
    "scope": _scope,
    "yield": _yield,
    "if": _if,
    "warn": _warn,
    "check": lambda out, op: out.exit_if(out.w.not_(out.reg(op.operands[0])), op),
    "exit": lambda out, op: out.w.jump(out.exit_label(op)),
    "poll": _poll,
}
