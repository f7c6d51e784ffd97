"""Appends operations to a block, folding what needs no operation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from jupyter_jit.ir import arithmetic
from jupyter_jit.ir.folding import fold
from jupyter_jit.ir.nodes import NOWHERE, Block, Const, Number, Op, State, Value
from jupyter_jit.ir.operations import OPERATIONS
from jupyter_jit.ir.types import BOOL, I64, Scalar, Type, parse_type
from jupyter_jit.report import Span

Operand = Value | Number


class Builder:
    """Where an operand is a plain number, it becomes a constant of its neighbours' type."""

    def __init__(self, block: Block, span: Span = NOWHERE) -> None:
        self.block = block
        self.span = span

    def append(self, op: Op) -> None:
        self.block.ops.append(op)

    def emit(
        self,
        name: str,
        operands: Sequence[Value] = (),
        types: Sequence[Type] = (),
        /,
        *,
        state: State | None = None,
        **attrs: Any,
    ) -> list[Value]:
        """Returns the results of an operation without blocks."""
        op = Op(name, list(operands), attrs=attrs, state=state, span=self.span)
        op.add_results(*types)
        if (folded := fold(op)) is not None:
            return folded
        self.append(op)
        return op.results

    def op(self, name: str, /, *operands: Operand, **attrs: Any) -> Value:
        """Returns the result of an operation whose signature decides its type."""
        alike = operands[1:] if name == "select" else operands
        type = next((value.type for value in alike if isinstance(value, Value)), I64)
        values = [value if isinstance(value, Value) else const(value, type) for value in operands]
        result = OPERATIONS[name].signature.rpartition(" ")[2]
        return self.emit(name, values, [type if len(result) == 1 else parse_type(result)], **attrs)[
            0
        ]

    def cast(self, value: Value, type: Scalar) -> Value:
        return self.emit("cast", [value], [type])[0]

    def all(self, *conditions: Value) -> Value:
        result: Value = Const(BOOL, True)
        for condition in conditions:
            result = self.op("and", result, condition)
        return result

    def dims(self, array: Value) -> list[Value]:
        return [self.op("dim", array, axis=axis) for axis in range(array.array.rank)]

    def scope(self) -> Op:
        """Appends a scope. The caller fills its body and adds its results."""
        return self._structure("scope", [], Block())

    def branch(self, condition: Value) -> list[Block]:
        """Ends the block with an `if`, and returns its two empty blocks."""
        return self._structure("if", [condition], Block(), Block()).blocks

    def loop(self, initial: Sequence[Value], bounds: tuple[Value, Value] | None = None) -> Op:
        """Appends a counted loop if there are bounds, else a `while`. The caller fills its body."""
        if bounds is None:
            op = self._structure("while", list(initial), Block())
        else:
            op = self._structure("for", [*bounds, Const(I64), *initial], Block())
            op.body.params.append(Value(I64, op))
            op.add_results(*(value.type for value in initial))
        op.body.params += [Value(value.type, op, value.name) for value in initial]
        return op

    def yield_to(self, target: Op, values: Sequence[Value] = ()) -> None:
        self.append(Op("yield", list(values), target=target, span=self.span))

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer

    def _structure(self, name: str, operands: list[Value], *blocks: Block) -> Op:
        op = Op(name, operands, blocks=list(blocks), span=self.span)
        self.append(op)
        return op


def const(number: Number, type: Type = I64) -> Const:
    """Returns the constant of this type that is nearest to the number, or wraps to it."""
    assert isinstance(type, Scalar)
    return Const(type, arithmetic.fit(number, type))
