"""Writes the function that turns a side exit's values into Python's frames."""

import operator
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.capture.frames import CALLED, RUNNING, Frame, Place, Scope, Snapshot
from jupyter_jit.capture.knowledge import Captured
from jupyter_jit.capture.rebuilding import Rebuilder
from jupyter_jit.capture.symbols import NONE, UNBOUND, UNTOUCHED, Cell, Suspended, Sym
from jupyter_jit.cpython import Entry, Point


def exit_function(captured: Captured, entry: Entry, point: int) -> Callable[..., Any]:
    """Returns `leave(s, error, make_probe, values)`, which gives the payload for the probe.

    It may be called again if it is interrupted. The error, if any, is raised where Python resumes.
    """
    snapshot = captured.snapshots[point]
    assert snapshot.state
    if snapshot.is_routine:
        return partial(_leave_routine, captured, cache(partial(exit_function, captured, entry)))
    build = _Builder(captured, snapshot.state.values, snapshot.variables)
    root, *inlined = snapshot.frames
    if snapshot.waits:
        build.lines.append("finish = unwind(s, error, make_probe)")
    else:
        _begin(build, snapshot)
    for frame in reversed(inlined):
        _resume_inlined(build, snapshot, frame)
    variables = build.tuple(_local(snapshot, root, name) for name in entry.assigned)
    build.lines.append(f"variables = {variables}")

    stack = _stack(build, snapshot, root)
    names: dict[str, Any] = {"resume": cpython.resumption(entry, snapshot.point(root))}
    if not inlined and not snapshot.finishing:
        _raise_at_root(build, entry, snapshot, names)
    build.lines.append(f"return resume({stack}, variables, finish)")
    head = f"leave(s, error, make_probe, values):\n [{build.params}] = values"
    return _define(captured, build.function(head), unwind=_Unwinding(captured), **names)


def _last_activation(captured: Captured, s: list[Any], end: int) -> tuple[int, list[Any], int]:
    """Returns the point and the values that an exit has put before `s[end]`, and their start."""
    state = captured.snapshots[s[end - 1]].state
    assert state
    start = end - 1 - len(state.values)
    return state.point, s[start : end - 1], start


def _leave_routine(
    captured: Captured,
    leaves: Callable[[int], Callable[..., Any]],
    s: list[Any],
    error: BaseException | None,
    make_probe: object,
    _: object,
) -> Any:
    point, values, start = _last_activation(captured, s, len(s))
    return leaves(point)(s[:start], error, make_probe, values)


def _define(captured: Captured, text: str, **names: Any) -> Callable[..., Any]:
    return captured.assumptions.define(
        text,
        returning=cpython.returning,
        giving=cpython.giving,
        raising=cpython.raising,
        resume_function=cpython.resume_function,
        suspend=_suspend,
        failing=_failing,
        **names,
    )


def _begin(build: Rebuilder, snapshot: Snapshot) -> None:
    """Writes what comes before the frames of the snapshot at which native code gave up."""
    build.store_outer_places()
    result = f"returning({build(snapshot.result or NONE)})" if snapshot.finishing else "None"
    build.lines.append(f"finish = {result} if error is None else raising(error)")


class _Unwinding:
    """Makes one call of the activations that an exit has left, which are at the end of `s`.

    Those within the first that does not wait are dropped: Python will make that call again.
    """

    def __init__(self, captured: Captured) -> None:
        self._captured = captured
        self._functions: dict[int, Callable[..., Any]] = {}

    def __call__(self, s: list[Any], error: BaseException | None, make_probe: object) -> Any:
        activations, end, waits = [], len(s), True
        while waits:
            point, values, end = _last_activation(self._captured, s, end)
            activations.append((point, values))
            waits = self._captured.snapshots[point].waits
        finish = None
        for point, values in reversed(activations):
            resume = self._functions.get(point) or self._function(point)
            finish = resume(s, error, make_probe, finish, *values)
        return finish

    def _function(self, point: int) -> Callable[..., Any]:
        snapshot = self._captured.snapshots[point]
        assert snapshot.state
        build = _Builder(self._captured, snapshot.state.values, snapshot.variables)
        if not snapshot.waits:
            _begin(build, snapshot)
        for frame in reversed(snapshot.frames):
            _resume_inlined(build, snapshot, frame)
        build.lines.append("return finish")
        text = build.function(f"resume(s, error, make_probe, finish, {build.params}):")
        return self._functions.setdefault(point, _define(self._captured, text))


def _local(snapshot: Snapshot, frame: Frame, name: str) -> Sym:
    """A dead variable is unbound, so that a debugger shows no value rather than a stale one."""
    program, point = frame.scope.program, snapshot.point(frame)
    live = program.live_after(frame.step) if point.finishing else program.live_at(frame.step)
    return snapshot.variables.get(frame.scope.local(name), UNTOUCHED if name in live else UNBOUND)


class _Builder(Rebuilder):
    """Also makes the generators that have started. `fed` is the one that was running."""

    def __call__(self, symbol: Sym) -> str:
        if isinstance(symbol, Suspended):
            variables = zip(symbol.variables.names, symbol.variables.items, strict=True)
            where, stack = self.constant(Point(symbol.step, False)), (*symbol.stack.items, NONE)
            return f"suspend({self.resumed(symbol.scope, where, self.tuple(stack), variables)})"
        if symbol in (RUNNING, CALLED):
            return "fed" if symbol == RUNNING else "finish"
        return super().__call__(symbol)

    def resumed(
        self, scope: Scope, where: str, stack: str, variables: Iterable[tuple[str, Sym]]
    ) -> str:
        """Returns an expression for a function that goes on with a frame."""
        named = ", ".join(f"{self.constant(name)}: {self(symbol)}" for name, symbol in variables)
        cells = self.tuple(Cell(scope.cells[name]) for name in scope.program.cells)
        frame = f"{scope.code}, {scope.globals}, {where}, {stack}, {{{named}}}, {cells}"
        return f"resume_function({frame}, finish, make_probe)"


def _suspend(resumed: Callable[[], Any]) -> Any:
    """Returns a generator that has made the `yield` at which it was resumed."""
    generator = resumed()
    next(generator)
    return generator


def _failing(finish: Callable[[], Any]) -> Any:
    """Returns an iterator that raises in a generator's stead."""
    return map(operator.call, [finish])


def _stack(build: _Builder, snapshot: Snapshot, frame: Frame) -> str:
    """A call that is fed has what finishes it on top of the stack."""
    if instance := snapshot.variables.get(Place("new", frame.scope, frame.step)):
        build.lines.append(f"finish = giving(finish, {build(instance)})")
    if frame.is_fed and snapshot.point(frame).finishing:
        build.lines.append(f"finish = {build(frame.stack[-1])}")
        return build.tuple(frame.stack[:-1])
    return build.tuple(frame.stack)


def _resume_inlined(build: _Builder, snapshot: Snapshot, frame: Frame) -> None:
    scope, point = frame.scope, snapshot.point(frame)
    held = snapshot.variables.items()
    variables = [(p.key, symbol) for p, symbol in held if p.holder is scope and p.kind == "local"]
    where, has_error = build.constant(point), not point.finishing and frame is snapshot.frames[-1]
    if has_error and frame.step in scope.program.loops:
        where = f"{where} if error is None else {build.constant(Point(frame.step, True))}"
        has_error = False
    resumed = build.resumed(scope, where, _stack(build, snapshot, frame), variables)
    # Between other steps there is no raising, so the call raises in the callee's stead.
    if scope.program.suspends:
        line = f"fed = {'failing(finish) if finish else ' * has_error}{resumed}()"
    else:
        line = f"finish = {'finish or ' * has_error}{resumed}"
    build.lines.append(line)


def _raise_at_root(
    build: Rebuilder, entry: Entry, snapshot: Snapshot, names: dict[str, Any]
) -> None:
    """Between two steps an error can be raised only at a loop's header, or the region's start."""
    (root,) = snapshot.frames
    at_header = root.step in root.scope.program.loops and Point(root.step, True) in entry.points
    step, stack = (root.step, root.stack) if at_header else (entry.start, [NONE] * entry.taken)
    names["fail"] = cpython.resumption(entry, Point(step, True))
    build.lines.append(
        f"if error is not None: return fail({build.tuple(stack)}, variables, finish)"
    )
