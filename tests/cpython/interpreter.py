"""A step interpreter on real values: stands in for native code, and stops wherever it is told."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CellType, CodeType, FunctionType
from typing import Any

from jupyter_jit.cpython import (
    FINISHABLE,
    HANDED_OVER,
    UNBOUND,
    UNTOUCHED,
    Entry,
    Point,
    Step,
    nested,
    raising,
    resume_function,
    resumption,
    returning,
    stack_effect,
)

_EXHAUSTED = object()


@cache
def _compiled(template: str, pops: int, pushes: int) -> Callable[..., Any]:
    names = [f"v{n}" for n in range(pops)]
    scope: dict[str, Any] = {"__builtins__": {}}
    exec(f"def run({', '.join(names)}): {'return ' * pushes}{template.format(*names)}", scope)
    return scope["run"]  # type: ignore[no-any-return]


def _binary(symbol: str, left: Any, right: Any) -> Any:
    in_place = symbol.endswith("=") and symbol not in ("==", "!=", "<=", ">=")
    template = f"{{0}} {symbol} {{1}}"
    return _compiled(template + "; return {0}" * in_place, 2, not in_place)(left, right)


def _call(arg: tuple[int, tuple[str, ...]], function: Any, *values: Any) -> Any:
    split = len(values) - len(arg[1])
    return function(*values[:split], **dict(zip(arg[1], values[split:], strict=True)))


def _unpack(count: int, value: Any) -> Any:
    targets = "[" + ", ".join(f"t{n}" for n in range(count)) + "]"
    return _compiled(f"{targets} = {{0}}; return (*{targets},)", 1, 0)(value)


def _python(arg: tuple[str, int, int, type | None], *values: Any) -> Any:
    result = _compiled(*arg[:3])(*values)
    assert arg[3] in (None, type(result))
    return result


_PURE: dict[str, Callable[..., Any]] = {
    "const": lambda value: value,
    "pop": lambda _, value: None,
    "unary": lambda symbol, value: _compiled(symbol + "{0}", 1, 1)(value),
    "truth": lambda _, value: bool(value),
    "not": lambda _, value: {id(True): False, id(False): True}[id(value)],
    "binary": _binary,
    "is": lambda negated, left, right: (left is right) != negated,
    "get_attr": lambda name, owner: getattr(owner, name),
    "set_attr": lambda name, value, owner: setattr(owner, name, value),
    "get_item": lambda _, owner, key: owner[key],
    "set_item": lambda _, value, owner, key: operator.setitem(owner, key, value),
    "slice": lambda _, *bounds: slice(*bounds),
    "tuple": lambda _, *items: items,
    "list": lambda _, *items: list(items),
    "unpack": _unpack,
    "to_tuple": lambda _, items: tuple(items),
    "call": _call,
    "call_unpacked": lambda _, function, args, kwargs={}: function(*args, **kwargs),
    "get_iter": lambda _, value: iter(value),
    "python": _python,
}
_FUNCTION_ATTRIBUTES = ("defaults", "kwdefaults", "annotate")


@dataclass
class Frame:
    """One run of a region. It knows only what the probe was given."""

    entry: Entry
    code: CodeType
    globals: dict[str, Any]
    locals: dict[str, Any]
    cells: tuple[CellType, ...]
    stack: list[Any]
    written: set[str] = field(default_factory=set)

    @classmethod
    def enter(cls, entry: Entry, code: CodeType, values: tuple[Any, ...]) -> Frame:
        rest = iter(values[1:])
        variables = {name: next(rest) for name in entry.locals}
        cells = tuple(next(rest) for _ in entry.program.cells)
        stack = list(rest)
        assert len(stack) == entry.taken
        assert all(type(cell) is CellType for cell in cells)
        return cls(entry, code, values[0], variables, cells, stack)

    def run(self, should_stop: Callable[[Point], bool]) -> tuple[Point, Any]:
        """Runs until told to stop or unable to go on. Returns the point and its `finish`."""
        program, loop, k = self.entry.program, self.entry.loop, self.entry.start
        while True:
            step = program.steps[k]
            left = loop is not None and k in program.blocks and k not in loop.members
            if left or step.kind in HANDED_OVER:
                return Point(k, False), None
            if k in program.blocks and should_stop(Point(k, False)):
                return Point(k, False), None
            pops, pushes = stack_effect(step)
            assert pops <= len(self.stack)
            operands = [self.stack.pop() for _ in range(pops)][::-1]
            try:
                result = self._perform(step, operands)
            except Exception as error:
                if step.kind not in FINISHABLE:
                    raise
                return Point(k, True), raising(_without_our_frames(error))
            if step.kind == "for_next" and result is _EXHAUSTED:
                self.stack.pop()
                k = step.arg
            elif step.kind in FINISHABLE and should_stop(Point(k, True)):
                return Point(k, True), returning(result)
            elif step.kind == "jump":
                k = step.arg
            elif step.kind == "branch":
                assert type(operands[0]) is bool
                k = step.arg[0] if operands[0] is step.arg[1] else k + 1
            else:
                self.stack += result[::-1] if step.kind == "unpack" else [result] * pushes
                k += 1

    def _perform(self, step: Step, operands: list[Any]) -> Any:
        kind, arg, _ = step
        if kind in _PURE:
            return _PURE[kind](arg, *operands)
        match kind:
            case "code":
                return nested(self.code, arg)
            case "load_local":
                assert self.locals[arg] is not UNBOUND
                return self.locals[arg]
            case "store_local" | "delete_local" | "take_local":
                old = self.locals[arg] if kind != "store_local" else None
                self.locals[arg] = operands[0] if operands else UNBOUND
                self.written.add(arg)
                return old
            case "load_global":
                return eval(arg, self.globals)
            case "store_global":
                self.globals[arg] = operands[0]
            case "delete_global":
                del self.globals[arg]
            case "load_cell":
                return self._cell(arg).cell_contents
            case "store_cell":
                self._cell(arg).cell_contents = operands[0]
            case "cell":
                return self._cell(arg)
            case "copy":
                return self.stack[-arg]
            case "swap":
                self.stack[-1], self.stack[-arg] = self.stack[-arg], self.stack[-1]
            case "add_to":
                getattr(self.stack[-arg[1]], arg[0].replace("merge", "update"))(*operands)
            case "function":
                return self._function(operands[-1], dict(zip(arg, operands[:-1], strict=True)))
            case "for_next":
                return next(self.stack[-1], _EXHAUSTED)
            case _:
                assert kind in ("jump", "branch")
        return None

    def _cell(self, name: str) -> CellType:
        return self.cells[self.entry.program.cells.index(name)]

    def _function(self, code: CodeType, extras: dict[str, Any]) -> FunctionType:
        function = FunctionType(code, self.globals, closure=extras.get("closure"))
        for name in extras.keys() & _FUNCTION_ATTRIBUTES:
            setattr(function, f"__{name}__", extras[name])
        if flat := extras.get("annotations"):
            function.__annotations__ = dict(zip(flat[::2], flat[1::2], strict=True))
        return function

    def live(self, point: Point) -> frozenset[str]:
        program = self.entry.program
        return (program.live_after if point.finishing else program.live_at)(point.step)

    def payload(self, point: Point, finish: Any) -> object:
        """Dead locals are left stale, so that wrong liveness shows."""
        assert self.written <= set(self.entry.assigned)
        given = self.written & self.live(point)
        values = tuple(self.locals[n] if n in given else UNTOUCHED for n in self.entry.assigned)
        return resumption(self.entry, point)(tuple(self.stack), values, finish)

    def resumed(self, point: Point, finish: Any, make_probe: Any) -> Callable[[], object]:
        live = {name: self.locals[name] for name in self.live(point) if name in self.locals}
        stack, cells = tuple(self.stack), self.cells
        return resume_function(
            self.code, self.globals, point, stack, live, cells, finish, make_probe
        )


def _without_our_frames(error: Exception) -> Exception:
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_code.co_filename in (__file__, "<string>"):
        traceback = traceback.tb_next
    return error.with_traceback(traceback)


class Probe:
    """Runs its region in the step interpreter."""

    __slots__ = ("entry", "on_entry", "on_repeat", "should_stop")

    def __init__(self, entry: Entry, should_stop: Callable[[Entry, Point], bool]) -> None:
        self.entry, self.should_stop = entry, should_stop
        self.on_entry = self.on_repeat = True

    def hit(self, first: bool, values: tuple[Any, ...]) -> Iterator[object]:
        frame = Frame.enter(self.entry, sys._getframe(1).f_code, values)
        point, finish = frame.run(lambda point: self.should_stop(self.entry, point))
        return iter([frame.payload(point, finish)])
