"""Copies of IR, and whether two functions are copies of each other."""

from collections.abc import Iterable

from jupyter_jit.ir.nodes import Block, Function, Op, State, Value
from jupyter_jit.ir.text import to_text


def clone(function: Function) -> Function:
    """The copy's values are in the same order of age, by which passes break their ties."""
    copies: dict[Value, Value] = {}
    body = _Cloner(copies, {}).block(function.body, None)
    serials = sorted(copy.serial for copy in copies.values())
    for value, serial in zip(sorted(copies, key=lambda each: each.serial), serials, strict=True):
        copies[value].serial = serial
    return Function(body, function.fast)


def clone_ops(
    ops: Iterable[Op], mapping: dict[Value, Value], targets: dict[Op, Op] | None = None
) -> list[Op]:
    """Returns copies whose uses go through `mapping`, and whose yields through `targets`.

    What is in neither stays as it is. `mapping` gains every copied value, and `targets` every
    copied operation that has blocks. Operations that shared a frame state still share one.
    """
    cloner = _Cloner(mapping, {} if targets is None else targets)
    return [cloner.op(op) for op in ops]


def equal(f: Function, g: Function) -> bool:
    """Whether two functions differ in nothing but spans and value names."""
    return to_text(f, spans=False) == to_text(g, spans=False)


class _Cloner:
    def __init__(self, mapping: dict[Value, Value], targets: dict[Op, Op]) -> None:
        self.mapping = mapping
        self.targets = targets
        self.states: dict[int, State] = {}

    def block(self, block: Block, owner: Op | None) -> Block:
        return Block(self.define(block.params, owner), [self.op(op) for op in block.ops])

    def op(self, op: Op) -> Op:
        copy = Op(op.name, self.use(op.operands), attrs=dict(op.attrs), span=op.span)
        if op.state:
            copy.state = self.state(op.state)
        if op.target:
            copy.target = self.targets.get(op.target, op.target)
        if op.blocks:
            self.targets[op] = copy
            copy.blocks = [self.block(block, copy) for block in op.blocks]
        copy.results = self.define(op.results, copy)
        return copy

    def state(self, state: State) -> State:
        if id(state) not in self.states:
            self.states[id(state)] = State(state.point, tuple(self.use(state.values)))
        return self.states[id(state)]

    def use(self, values: Iterable[Value]) -> list[Value]:
        return [self.mapping.get(value, value) for value in values]

    def define(self, values: list[Value], op: Op | None) -> list[Value]:
        copies = [Value(value.type, op, value.name) for value in values]
        self.mapping.update(zip(values, copies, strict=True))
        return copies
