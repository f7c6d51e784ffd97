"""The form of IR that is differentiated, and a builder for it.

A *program* is a function with no effect on anything that its caller holds. So it needs no frame
states: if a run stops early, it is run again or is an error. Each array is a view of an input,
which is only read, or of an allocation. The last operation is the exit that has the results.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from jupyter_jit.analysis.writes import WRITERS
from jupyter_jit.ir import (
    FALSE,
    I64,
    VIEWS,
    Array,
    Block,
    Builder,
    Const,
    Effect,
    Function,
    Op,
    Rewriter,
    State,
    Value,
    base_of,
    const,
)
from jupyter_jit.ir.operations import halves
from jupyter_jit.report import Reason, Span, Stop

STOPPED, FULL, FINISHED = range(3)
"""The points of a program's exits. The second has the size that is wanted, the last the results."""

NO_STATE = State(STOPPED, ())

NO_MEMORY = Reason("memory", "there is no memory for what the derivative has to keep")
NO_ROOM = Reason("room", "a size is greater than any before it")


class Refused(Exception):
    """There is no derivative, whichever way a run would go."""

    def __init__(self, span: Span, reason: Reason) -> None:
        self.stop = Stop(span, reason)


@dataclass
class Program:
    """`rooms` has, by cause, the position of the input that the cause finds too small.

    Such an input bounds a size that only running the code shows, such as a `while` loop's count.
    `unused` has the arguments for which a gradient was asked, and that the result ignores.
    """

    function: Function
    causes: list[Stop]
    rooms: dict[int, int] = field(default_factory=dict)
    unused: list[int] = field(default_factory=list)

    @property
    def end(self) -> Op:
        return self.function.body.terminator

    @property
    def can_finish(self) -> bool:
        return "finished" in self.end.attrs

    @property
    def results(self) -> list[Value]:
        assert self.end.state
        return list(self.end.state.values)

    @results.setter
    def results(self, values: Sequence[Value]) -> None:
        self.end.state = State(FINISHED, tuple(values))

    def cause(self, span: Span, reason: Reason) -> int:
        self.causes.append(Stop(span, reason))
        return len(self.causes) - 1

    def add_input(self, like: Value) -> Value:
        self.function.body.params.append(Value(like.type, name=like.name))
        return self.function.body.params[-1]

    def add_room(self) -> Value:
        return self.add_input(Const(I64))

    @contextmanager
    def before(self, rewriter: Rewriter, anchor: Op) -> Iterator["Writer"]:
        with rewriter.before(anchor) as builder:
            yield Writer(self, builder.block, builder.span)


def is_array(value: Value) -> bool:
    return isinstance(value.type, Array)


def part_of(access: Op) -> dict[str, Any]:
    """Returns the one attribute of a load or store that holds for any array of its type."""
    return {"part": access.attrs["part"]} if "part" in access.attrs else {}


def written_by(op: Op) -> list[Value]:
    """Returns the allocation or input that an operation changes, if there is one."""
    return [base_of(op.operands[0])] if op.name in WRITERS else []


def read_by(op: Op) -> list[Value]:
    if Effect.READS_ARRAYS not in op.operation.effects:
        return []
    operands = op.operands[op.name in ("copy", "matmul") :]
    return [base_of(value) for value in operands if is_array(value)]


class Writer(Builder):
    """Works with whole arrays by loops, so that loads and stores are all that need a derivative."""

    def __init__(self, program: Program, block: Block, span: Span) -> None:
        super().__init__(block, span)
        self.program = program

    def require(self, holds: Value, reason: Reason) -> None:
        self.emit("check", [holds], state=NO_STATE, cause=self.program.cause(self.span, reason))

    def refuse(self, reason: Reason) -> None:
        self.require(FALSE, reason)

    def require_room(self, room: Value, size: Value, spare: Value | None = None) -> None:
        """Exits for a larger room unless that, or the spare, is at least this size."""
        cause = self.program.cause(self.span, NO_ROOM)
        self.program.rooms[cause] = self.program.function.body.params.index(room)
        self.emit(
            "check", [self.op("le", size, spare or room)], state=State(FULL, (size,)), cause=cause
        )

    def dims(self, array: Value) -> list[Value]:
        return super().dims(base_of(array, ("relax", "detach")))

    def product(self, factors: Sequence[Value]) -> Value:
        return reduce(lambda a, b: self.op("mul", a, b), factors)

    def allocate(self, type: Array, shape: Sequence[Value], *, zeroed: bool = False) -> Value:
        """Returns a new array of any type, even one that does not promise to be contiguous."""
        packed = Array(type.element, type.rank, "F" if type.layout == "F" else "C")
        attrs = {
            "zeroed": zeroed,
            "shared": True,
            "cause": self.program.cause(self.span, NO_MEMORY),
        }
        (array,) = self.emit("alloc", shape, [packed], state=NO_STATE, **attrs)
        return self.emit("relax", [array], [type])[0]

    def reshape(self, array: Value, shape: Sequence[Value]) -> Value:
        return self.emit("reshape", [array, *shape], [Array(array.array.element, len(shape), "C")])[
            0
        ]

    def view(
        self, array: Value, type: Array, starts: Sequence[Value], axes: dict[int, Value]
    ) -> Value:
        """`axes` are those of the array that the view runs along, in order, with its lengths."""
        extents = (value for length in axes.values() for value in (length, const(1)))
        return self.emit("view", [array, *starts, *extents], [type], axes=tuple(axes))[0]

    def transposed(self, array: Value) -> Value:
        old = array.array
        type = Array(old.element, old.rank, "F" if old.layout == "C" else "A")
        axes = dict(reversed(list(enumerate(self.dims(array)))))
        return self.view(array, type, [const(0)] * old.rank, axes)

    def rebased(self, array: Value, base: Value) -> Value:
        """Returns the same view of another array, which has the type and shape of its base."""
        if array.op is None or array.op.name not in VIEWS:
            return base
        inner, *rest = array.op.operands
        operands = [self.rebased(inner, base), *rest]
        return self.emit(array.op.name, operands, [array.type], **array.op.attrs)[0]

    def load(self, array: Value, index: Sequence[Value], **part: Any) -> Value:
        return self.emit("load", [array, *index], [array.array.element.part], **part)[0]

    def store(self, array: Value, value: Value, index: Sequence[Value], **part: Any) -> None:
        self.emit("store", [array, value, *index], **part)

    def add_to(self, array: Value, value: Value, index: Sequence[Value], **part: Any) -> None:
        self.store(array, self.op("add", self.load(array, index, **part), value), index, **part)

    def copy(self, target: Value, source: Value) -> None:
        def move(arrays: list[Value], index: list[Value]) -> None:
            parts = halves(target.array.element)
            for part, value in [(part, self.load(arrays[1], index, **part)) for part in parts]:
                self.store(arrays[0], value, index, **part)

        self.each([target, source], move)

    def fill(self, target: Value, *parts: Value) -> None:
        def put(arrays: list[Value], index: list[Value]) -> None:
            for value, part in zip(parts, halves(target.array.element), strict=True):
                self.store(arrays[0], value, index, **part)

        self.each([target], put)

    def duplicate(self, type: Array, source: Value) -> Value:
        self.copy(array := self.allocate(type, self.dims(source)), source)
        return array

    def each(self, arrays: list[Value], body: Callable[[list[Value], list[Value]], None]) -> None:
        """Calls `body(arrays, index)` in a nest over arrays of one shape, flat if they can be."""
        shape = self.dims(arrays[-1])
        if len(shape) > 1 and all(array.array.layout == "C" for array in arrays):
            shape = [self.product(shape)]
            arrays = [self.reshape(array, shape) for array in arrays]
        step = -1 if arrays[0].array.layout == "F" else 1
        with ExitStack() as nest:
            index = [nest.enter_context(self.counting(extent)) for extent in shape[::step]]
            body(arrays, index[::step])

    @contextmanager
    def counting(self, extent: Value) -> Iterator[Value]:
        loop = self.loop([], (const(0), extent))
        loop.attrs |= {"independent": True, "regroup": True}
        with self.inside(loop.body):
            yield loop.index
            self.yield_to(loop)
