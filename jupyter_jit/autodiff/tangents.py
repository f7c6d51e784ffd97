"""Forward mode: each active float gets a tangent beside it, and each active array one of them."""

from collections.abc import Sequence
from functools import reduce

from jupyter_jit.analysis.flow import receivers
from jupyter_jit.autodiff import products, slopes
from jupyter_jit.autodiff.activity import Activity
from jupyter_jit.autodiff.programs import Program, Writer, is_array, part_of
from jupyter_jit.ir import Block, Const, Op, Value, base_of


def push(
    program: Program,
    activity: Activity,
    inputs: Sequence[Value],
    results: Sequence[Value],
    *,
    careful: bool,
) -> list[Value]:
    """Adds an input for the tangent of each of these, and returns the tangents of the results."""
    body = program.function.body
    sweep = _Sweep(Writer(program, body, program.end.span), activity, careful)
    for value in inputs:
        sweep.tangents[value] = program.add_input(value)
    sweep.block(body)
    end = body.ops.pop()
    tangents = [sweep.tangent(result) for result in results]
    body.ops.append(end)
    return tangents


class _Sweep:
    def __init__(self, w: Writer, activity: Activity, careful: bool) -> None:
        self.w, self.activity, self.careful = w, activity, careful
        self.tangents: dict[Value, Value] = {}
        # The places of the active values among those that each scope or loop merges.
        self.merged: dict[Op, list[int]] = {}

    def tangent(self, value: Value) -> Value:
        if value in self.activity:
            return self.shadow(value) if is_array(value) else self.tangents[value]
        if is_array(value):
            return self.w.allocate(value.array, self.w.dims(value), zeroed=True)
        return Const(value.type)

    def shadow(self, array: Value) -> Value:
        return self.w.rebased(array, self.tangents[base_of(array)])

    def block(self, block: Block) -> None:
        ops, block.ops = block.ops, []
        with self.w.inside(block):
            for op in ops:
                self.w.span = op.span
                if op.blocks or op.target:
                    self.control(op)
                    block.ops.append(op)
                else:
                    block.ops.append(op)
                    self.plain(op)

    def control(self, op: Op) -> None:
        if op.target:
            op.operands += [self.tangent(op.operands[place]) for place in self.merged[op.target]]
        elif op.name != "if":
            places = [n for n, value in enumerate(receivers(op)) if value in self.activity]
            self.merged[op] = places
            if op.is_loop:
                op.operands += [self.tangent(op.initial[place]) for place in places]
                op.body.params += [self.define(op.carried[place], op) for place in places]
            if op.name != "while":
                op.results += [self.define(op.results[place], op) for place in places]
        for block in op.blocks:
            self.block(block)

    def define(self, value: Value, op: Op) -> Value:
        return self.tangents.setdefault(value, Value(value.type, op))

    def plain(self, op: Op) -> None:
        w, activity = self.w, self.activity
        if op.name in ("store", "matmul") and base_of(op.operands[0]) in activity:
            target, *rest = op.operands
            if op.name == "store":
                w.store(self.shadow(target), self.tangent(rest[0]), rest[1:], **part_of(op))
            else:
                self.multiply(op, self.shadow(target), *rest)
        elif len(op.results) == 1 and op.result in activity and base_of(op.result) is op.result:
            self.tangents[op.result] = self.result(op)

    def result(self, op: Op) -> Value:
        w = self.w
        if op.name == "alloc":
            return w.allocate(op.result.array, op.operands, zeroed=True)
        if op.name == "load":
            return w.load(self.shadow(op.operands[0]), op.operands[1:], **part_of(op))
        terms = (
            slopes.scaled(w, op, n, self.tangents[op.operands[n]], careful=self.careful)
            for n in self.activity.positions(op)
        )
        return w.cast(reduce(lambda a, b: w.op("add", a, b), terms), op.result.scalar)

    def multiply(self, op: Op, target: Value, a: Value, b: Value) -> None:
        self.w.fill(target, Const(target.array.element))
        if a in self.activity:
            products.add(self.w, op, target, self.shadow(a), b, changes=0, careful=self.careful)
        if b in self.activity:
            products.add(self.w, op, target, a, self.shadow(b), changes=1, careful=self.careful)
