"""The reference evaluator: what the IR means, as plainly as it can be said.

Scalars are Python numbers, arrays are NumPy's, and objects are themselves.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from jupyter_jit.ir import arithmetic, meanings, objects
from jupyter_jit.ir.draws import DRAWS
from jupyter_jit.ir.nodes import Block, Const, Function, Op, Value
from jupyter_jit.ir.operations import CALLS
from jupyter_jit.ir.types import Scalar
from jupyter_jit.layouts.geometry import Geometry, ravel, unravel
from jupyter_jit.layouts.index import Index

# The evaluator's own frames take the machine's stack, whatever the limit on recursion is. The spare
# ones get it from one activation of a routine to the next.
_MOST_FRAMES, _SPARE_FRAMES = 1000, 300


class Host(Protocol):
    """The Python side of a run."""

    def call(self, site: int, *arguments: Any) -> Any:
        """Runs the opaque call with this number."""

    def changed(self) -> bool:
        """Whether something that was assumed on entry no longer holds."""

    def interrupts(self, op: Op) -> bool:
        """Whether to exit at this operation, which has a frame state, before it does anything."""


@dataclass
class Outcome(Exception):
    """The exit that ended a run. The routines that it left have added `unwound` to the sources."""

    point: int
    cause: int
    values: list[Any]
    error: BaseException | None = None
    warnings: dict[int, int] = field(default_factory=dict)
    unwound: list[Any] = field(default_factory=list)


def evaluate(function: Function, inputs: Sequence[Any], host: Host) -> Outcome:
    """Runs a function to its exit."""
    try:
        Evaluator(host).run(function.body, list(inputs))
    except Outcome as outcome:
        return outcome.with_traceback(None)
    raise AssertionError("a function ends in an exit")


Jump = tuple[Op, list[Any]]


class Evaluator:
    """One run. A subclass may `perform` some operations in its own way."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.values: dict[Value, Any] = {}
        self.dying: dict[Block, dict[Op, dict[Value, None]]] = {}
        self.objects = meanings.Objects()
        self.warnings: dict[int, int] = {}
        self.diverted: dict[Value, tuple[Any, Any]] = {}
        self.geometry: list[tuple[Any, tuple[Any, ...]]] = []
        # The routines by their numbers, and the arguments of the one that has just begun.
        self.routines: dict[int, Op] = {}
        self.arguments: list[Any] = []

    def get(self, value: Value) -> Any:
        if isinstance(value, Const):
            return value.value if isinstance(value.type, Scalar) else None
        return self.values[value]

    def run(self, block: Block, arguments: list[Any]) -> Jump:
        """Runs a block, and returns the `yield` that left it as its target and operands.

        It lets go of an object or an array after the last use, as a finaliser may be waiting.
        """
        values = self.values
        values.update(zip(block.params, arguments, strict=True))
        arguments.clear()
        if (dying := self.dying.get(block)) is None:
            dying = self.dying[block] = _dying(block)
        for op in block.ops:
            target, results = self.perform(op)
            if target is not op:
                for references in dying.values():
                    values.update(references)
                return target, results
            if results:
                values.update(zip(op.results, results, strict=True))
                results = []
            if op in dying:
                values.update(dying[op])
        raise AssertionError("a block ends in a terminator")

    def perform(self, op: Op) -> Jump:
        """Returns the operation and its results, unless a `yield` has left it."""
        operands = [self.get(value) for value in op.operands]
        if op.name in CONTROL:
            return CONTROL[op.name](self, op, *operands)
        if op.name in arithmetic.COMPUTABLE:
            source, types = op.operands[0].scalar, [result.type for result in op.results]
            return op, arithmetic.compute(op.name, op.attrs, source, operands, types)
        # A call's frame state is the one after it, so it cannot exit beforehand.
        if op.state and op.name not in CALLS and self.host.interrupts(op):
            self.exit(op)
        return op, RULES[op.name](self, op, *operands) or []

    def exit(self, op: Op, error: BaseException | None = None) -> None:
        assert op.state
        for array in list(self.diverted):
            self.settle(array)
        values = [self.get(value) for value in op.state.values]
        raise Outcome(op.state.point, op.attrs["cause"], values, error, self.warnings)

    def settle(self, array: Value) -> None:
        if array in self.diverted:
            np.copyto(*self.diverted.pop(array))

    def while_(self, op: Op, *carried: Any) -> Jump:
        target, values = op, list(carried)
        while target is op:
            target, values = self.run(op.body, values)
        return target, values

    def for_(self, op: Op, lo: int, hi: int, work: int, *rest: Any) -> Jump:
        target, values = op, list(rest[len(rest) - len(op.carried) :])
        for index in range(lo, hi):
            values.insert(0, index)
            target, values = self.run(op.body, values)
            if target is not op:
                break
        return target, values

    def yield_(self, op: Op, *values: Any) -> Jump:
        assert op.target
        return op.target, list(values)

    def routine(self, op: Op, *arguments: Any) -> list[Any]:
        number, outer, routines = op.attrs["routine"], self.values, self.routines
        if op.blocks:
            self.routines = routines | {number: op}
        self.values, self.arguments = outer.copy(), list(arguments)
        try:
            return self.run(self.routines[number].body, [])[1]
        except Outcome as outcome:
            assert op.state
            self.values = outer
            outcome.unwound += [*outcome.values, outcome.point]
            outcome.point, outcome.values = op.state.point, list(map(self.get, op.state.values))
            raise
        finally:
            self.values, self.routines = outer, routines

    def alloc(self, op: Op, *shape: int) -> list[Any]:
        array = op.result.array
        make = np.zeros if op.attrs["zeroed"] else np.empty
        try:
            return [make(shape, array.element.dtype, "F" if array.layout == "F" else "C")]
        except (ValueError, MemoryError):
            self.exit(op)
            raise

    def call(self, op: Op, *arguments: Any) -> list[Any]:
        arrays = [value for value in self.values.values() if type(value) is np.ndarray]
        self.geometry = [(array, _geometry(array)) for array in arrays]
        try:
            return [self.host.call(op.attrs["site"], *arguments)]
        except BaseException as error:
            self.exit(op, error)
            raise

    def on_objects(self, op: Op, *operands: Any) -> Sequence[Any]:
        try:
            return self.objects.perform(op.name, op.attrs, operands, len(op.results))
        except meanings.Declined as declined:
            error = declined.error
        self.exit(op, error)
        return []

    def recheck(self, op: Op) -> None:
        if self.host.changed() or any(_geometry(array) != was for array, was in self.geometry):
            self.exit(op)

    def warn(self, op: Op, flags: int) -> None:
        if flags:
            site = op.attrs["site"]
            self.warnings[site] = self.warnings.get(site, 0) | flags


def _dying(block: Block) -> dict[Op, dict[Value, None]]:
    """Returns the objects and arrays that a block defines, by the last operation to need them."""
    last = {value: block.ops[0] for value in block.params if not isinstance(value.type, Scalar)}
    for op in block.ops:
        if last:
            last.update({v: op for inner in op.walk() for v in inner.uses if v in last})
        last.update({value: op for value in op.results if not isinstance(value.type, Scalar)})
    dying: dict[Op, dict[Value, None]] = {}
    for value, op in last.items():
        dying.setdefault(op, {})[value] = None
    return dying


def _has_stack() -> bool:
    try:
        sys._getframe(min(sys.getrecursionlimit(), _MOST_FRAMES) - _SPARE_FRAMES)
    except ValueError:
        return True
    return False


def _geometry(array: Any) -> tuple[Any, ...]:
    return array.shape, array.strides, array.dtype, array.flags.writeable


def _part(op: Op, array: Any) -> Any:
    return (array.real, array.imag)[op.attrs["part"]] if "part" in op.attrs else array


def _element(array: Any, index: tuple[int, ...]) -> tuple[int, ...]:
    assert all(0 <= i < n for i, n in zip(index, array.shape, strict=True)), "a check is missing"
    return index


def _accumulate(op: Op, array: Any, x: Any, index: tuple[int, ...]) -> Any:
    old = _part(op, array).item(_element(array, index))
    _part(op, array)[index] = arithmetic.fit(old + x, op.result.scalar)
    return old


def _overlap(a: Any, *other: Any) -> bool:
    if other or a is None:
        return bool(np.may_share_memory(a, *other or [a]))
    # Each axis must step over all that the axes with smaller strides span.
    span = a.itemsize
    for stride, extent in sorted(zip(map(abs, a.strides), a.shape, strict=True)):
        if extent > 1 and stride < span:
            return True
        span += stride * max(extent - 1, 0)
    return False


def _view(op: Op, array: Any, *operands: int) -> Any:
    starts, extents = operands[: array.ndim], operands[array.ndim :]
    key: list[Any] = list(starts)
    for axis, length, step in zip(op.attrs["axes"], extents[::2], extents[1::2], strict=True):
        if axis is not None:
            stop = starts[axis] + length * step
            key[axis] = slice(starts[axis], stop if stop >= 0 else None, step or 1)
            if length <= 0:
                key[axis] = slice(0, 0)
    kept = [axis for axis in op.attrs["axes"] if axis is not None]
    try:
        view = array[(*key, ...)].transpose([sorted(kept).index(axis) for axis in kept])
    except (IndexError, AttributeError):
        return array  # computed ahead of its checks, so nothing will look at it
    return view[tuple(None if axis is None else slice(None) for axis in op.attrs["axes"])]


def _reshape(array: Any, extents: tuple[int, ...]) -> Any:
    try:
        return array.reshape(extents)
    except (ValueError, AttributeError):
        return array  # computed ahead of its checks, so nothing will look at it


def _matmul(target: Any, a: Any, b: Any) -> None:
    with np.errstate(all="ignore"):
        np.matmul(a, b, out=target)


def _sort_rows(table: Any, count: int) -> None:
    table[:count] = table[np.lexsort(table[:count].T[::-1])]


def _on_field(op: Op, operands: Sequence[Any]) -> tuple[Geometry, Index, Sequence[Any]]:
    count = len(Index._fields)
    return Geometry(*op.attrs["geometry"]), Index(*operands[:count]), operands[count:]


def _listed(self: Evaluator, op: Op, *operands: Any) -> list[int]:
    geometry, _, (corners, position) = _on_field(op, operands)
    return list((corners[position // geometry.cells] + unravel(position, geometry.block)).tolist())


def _locate(self: Evaluator, op: Op, *operands: Any) -> list[int]:
    geometry, index, cell = _on_field(op, operands)
    return [index.locate(geometry, cell), ravel(cell, geometry.block)]


def _activate(self: Evaluator, op: Op, *operands: Any) -> list[int | None]:
    geometry, index, (_, _, *cell) = _on_field(op, operands)
    if (block := index.activate(geometry, cell)) is None:
        self.exit(op)
    return [block]


CONTROL: dict[str, Callable[..., Jump]] = {
    "scope": lambda self, op: self.run(op.body, []),
    "if": lambda self, op, condition: self.run(op.blocks[not condition], []),
    "while": Evaluator.while_,
    "for": Evaluator.for_,
    "yield": Evaluator.yield_,
    # No block ends at its own terminator, so this leaves them all, up to the routine's.
    "return": lambda self, op, *results: (Op("return"), list(results)),
}

RULES: dict[str, Callable[..., Any]] = {
    "dim": lambda self, op, a: [0 if a is None else a.shape[op.attrs["axis"]]],
    "load": lambda self, op, a, *index: [_part(op, a).item(_element(a, index))],
    "store": lambda self, op, a, x, *index: _part(op, a).__setitem__(_element(a, index), x),
    "accumulate": lambda self, op, a, x, *index: [_accumulate(op, a, x, index)],
    "view": lambda self, op, a, *operands: [None if a is None else _view(op, a, *operands)],
    "reshape": lambda self, op, a, *extents: [_reshape(a, extents)],
    "relax": lambda self, op, a: [a],
    "detach": lambda self, op, x: [x],
    "overlap": lambda self, op, *arrays: [_overlap(*arrays)],
    "alloc": Evaluator.alloc,
    "copy": lambda self, op, target, source: np.copyto(target, source),
    "divert": lambda self, op, a, new, old: self.diverted.update({op.operands[0]: (a, new)}),
    "settle": lambda self, op, a, new: self.settle(op.operands[0]),
    "fill": lambda self, op, a, *parts: a.fill(complex(*parts) if parts[1:] else parts[0]),
    "matmul": lambda self, op, target, a, b: _matmul(target, a, b),
    "sort_rows": lambda self, op, table, count: _sort_rows(table, count),
    "listed": _listed,
    "locate": _locate,
    "activate": _activate,
    "patch_of": lambda self, op, owned, *rest: [int(owned[:, 0, 1].searchsorted(rest[-1] + 1))],
    **dict.fromkeys(("in_patch", "member"), lambda self, op, *operands: operands[-1:]),
    **dict.fromkeys(objects.OPERATIONS, Evaluator.on_objects),
    "draw": lambda self, op, source, *rest: DRAWS[op.attrs["name"]].perform(source, rest),
    "can_draw": lambda self, op, source: [DRAWS[op.attrs["name"]].is_possible(source)],
    "call": Evaluator.call,
    "routine": Evaluator.routine,
    "recurse": Evaluator.routine,
    "arguments": lambda self, op: self.arguments,
    "has_stack": lambda self, op, size: [_has_stack()],
    "recheck": Evaluator.recheck,
    "warn": Evaluator.warn,
    "warn_float": lambda self, op, x, *inputs: self.warn(op, arithmetic.float_flags(x, inputs)),
    "check": lambda self, op, holds: None if holds else self.exit(op),
    "exit": lambda self, op: self.exit(op),
    "poll": lambda self, op: None,
    "admit": lambda self, op, wanted, *arrays: [wanted],
    "checkpoint": lambda self, op: None,
}
