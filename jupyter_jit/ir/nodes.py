"""The IR's grammar.

    function = block
    block    = (params) op* terminator
    op       = results = name^target operands attrs state blocks span

A value is visible from its definition to the end of its block, nested blocks included. Control
leaves a block only through its terminator, or through a side exit to Python. `operations.py` says
what each operation means.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from jupyter_jit.ir.effects import Effect, Operation
from jupyter_jit.ir.operations import OPERATIONS, VIEWS
from jupyter_jit.ir.types import Array, Scalar, Type
from jupyter_jit.report import Span

Number = bool | int | float
NOWHERE = Span("", 0)

_serials = itertools.count()


class Value:
    """The result of an operation, or a block's parameter (whose `op` is the block's owner).

    Serial numbers rise in order of creation. `name` is the user's word for the value, if any.
    """

    __slots__ = ("name", "op", "serial", "type")

    def __init__(self, type: Type, op: Op | None = None, name: str = "") -> None:
        self.type = type
        self.op = op
        self.name = name
        self.serial = next(_serials)

    def __repr__(self) -> str:
        return f"%{self.serial}: {self.type}"

    @property
    def scalar(self) -> Scalar:
        assert isinstance(self.type, Scalar), self
        return self.type

    @property
    def array(self) -> Array:
        assert isinstance(self.type, Array), self
        return self.type

    def made_by(self, name: str) -> Op | None:
        """Returns the defining operation if it has this name."""
        return self.op if self.op is not None and self.op.name == name else None


class Const(Value):
    """A literal, visible everywhere and equal to any other with the same bits.

    An array or object constant is a placeholder for "none here", and is never looked into.
    """

    __slots__ = ("_key", "value")

    def __init__(self, type: Type, value: Number = 0) -> None:
        self.type, self.op, self.name, self.serial = type, None, "", -1
        kind = type.kind if isinstance(type, Scalar) else "i"
        self.value: Any = {"b": bool, "f": float}.get(kind, int)(value)
        self._key = (type, struct.pack("d", value) if kind == "f" else self.value)

    def __repr__(self) -> str:
        return f"{self.value!r}:{self.type}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@dataclass(frozen=True, slots=True)
class State:
    """A frame state: the values from which resume point number `point` rebuilds Python's frames."""

    point: int
    values: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Block:
    """A straight run of operations, of which only the last is a terminator."""

    params: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)

    @property
    def terminator(self) -> Op:
        return self.ops[-1]

    @property
    def is_seldom(self) -> bool:
        return any("seldom" in op.attrs for op in self.ops)

    def walk(self) -> Iterator[Op]:
        """Yields every operation within, each before those nested in it."""
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """One operation. Attributes are Python literals, so the IR holds no addresses."""

    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    state: State | None = None
    target: Op | None = None
    span: Span = NOWHERE

    def __repr__(self) -> str:
        return f"<{self.results} = {self.name} {self.operands} at line {self.span.line}>"

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.name]

    @property
    def result(self) -> Value:
        (result,) = self.results
        return result

    @property
    def is_loop(self) -> bool:
        return self.name in ("for", "while")

    @property
    def body(self) -> Block:
        return self.blocks[0]

    @property
    def index(self) -> Value:
        """A counted loop's induction variable."""
        return self.body.params[0]

    @property
    def carried(self) -> list[Value]:
        """The parameters that a loop's iterations hand on."""
        return self.body.params[1:] if self.name == "for" else self.body.params

    @property
    def initial(self) -> list[Value]:
        """The first values of `carried`."""
        return self.operands[len(self.operands) - len(self.carried) :]

    @property
    def uses(self) -> list[Value]:
        """The operands, and the values that the frame state keeps alive."""
        return [*self.operands, *self.state.values] if self.state else self.operands

    @property
    def effects(self) -> Effect:
        """What this operation, and everything nested in it, may do."""
        effects = Effect.NONE
        for op in self.walk():
            effects |= op.operation.effects
        return effects

    def walk(self) -> Iterator[Op]:
        """Yields this operation, then all nested in it."""
        yield self
        for block in self.blocks:
            yield from block.walk()

    def yields(self) -> list[Op]:
        """Returns the `yield`s that end this scope or continue this loop."""
        return [op for op in self.walk() if op.target is self]

    def defined(self) -> set[Value]:
        """Returns every value that is defined inside this operation's blocks."""
        values: set[Value] = set()
        for op in self.walk():
            if op is not self:
                values.update(op.results)
            for block in op.blocks:
                values.update(block.params)
        return values

    def add_results(self, *types: Type) -> list[Value]:
        added = [Value(type, self) for type in types]
        self.results += added
        return added


@dataclass(eq=False, slots=True)
class Function:
    """A region's code. The body's parameters are its inputs, and every path ends in an exit.

    `fast` lets passes and back ends regroup and fuse float arithmetic.
    """

    body: Block = field(default_factory=Block)
    fast: bool = False

    def walk(self) -> Iterator[Op]:
        return self.body.walk()


def base_of(array: Value, through: Collection[str] = VIEWS) -> Value:
    """Returns the array that this one is a view of, or itself."""
    while array.op and array.op.name in through:
        array = array.op.operands[0]
    return array


def free_values(op: Op) -> list[Value]:
    """Returns what an operation uses, or anything nested in it, that is defined outside it."""
    inside = op.defined()
    used = (value for each in op.walk() for value in each.uses)
    return list(dict.fromkeys(x for x in used if x not in inside and not isinstance(x, Const)))
