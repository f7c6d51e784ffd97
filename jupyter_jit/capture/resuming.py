"""Writes the function that turns a side exit's values into Python's frames."""

from collections.abc import Callable
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.capture.frames import Frame, Snapshot
from jupyter_jit.capture.knowledge import Captured
from jupyter_jit.capture.rebuilding import Rebuilder
from jupyter_jit.capture.symbols import NONE, UNBOUND, UNTOUCHED, Cell, Sym
from jupyter_jit.cpython import Entry, Point


def exit_function(captured: Captured, entry: Entry, point: int) -> Callable[..., Any]:
    """Returns `leave(s, error, make_probe, values)`, which gives the payload for the probe.

    It may be called again if it is interrupted. The error, if any, is raised where Python resumes.
    """
    snapshot = captured.snapshots[point]
    assert snapshot.state
    build = Rebuilder(captured, snapshot.state.values, snapshot.variables)
    root, *inlined = snapshot.frames
    if snapshot.waits:
        build.lines.append("finish = unwind(s, error, make_probe)")
    else:
        _begin(build, snapshot)
    for frame in reversed(inlined):
        _resume_inlined(build, snapshot, frame)
    variables = build.tuple(_local(snapshot, root, name) for name in entry.assigned)
    build.lines.append(f"variables = {variables}")

    names: dict[str, Any] = {"resume": cpython.resumption(entry, snapshot.point(root))}
    if not inlined and not snapshot.finishing:
        _raise_at_root(build, entry, snapshot, names)
    build.lines.append(f"return resume({build.tuple(root.stack)}, variables, finish)")
    head = f"leave(s, error, make_probe, values):\n [{build.params}] = values"
    return _define(captured, build.function(head), unwind=_Unwinding(captured), **names)


def _define(captured: Captured, text: str, **names: Any) -> Callable[..., Any]:
    return captured.assumptions.define(
        text,
        returning=cpython.returning,
        raising=cpython.raising,
        resume_function=cpython.resume_function,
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
            point = s[end - 1]
            snapshot = self._captured.snapshots[point]
            assert snapshot.state
            start, waits = end - 1 - len(snapshot.state.values), snapshot.waits
            activations.append((point, s[start : end - 1]))
            end = start
        finish = None
        for point, values in reversed(activations):
            resume = self._functions.get(point) or self._function(point)
            finish = resume(s, error, make_probe, finish, *values)
        return finish

    def _function(self, point: int) -> Callable[..., Any]:
        snapshot = self._captured.snapshots[point]
        assert snapshot.state
        build = Rebuilder(self._captured, snapshot.state.values, snapshot.variables)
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


def _resume_inlined(build: Rebuilder, snapshot: Snapshot, frame: Frame) -> None:
    scope, point = frame.scope, snapshot.point(frame)
    variables = ", ".join(
        f"{build.constant(place.key)}: {build(symbol)}"
        for place, symbol in snapshot.variables.items()
        if place.holder is scope and place.kind == "local"
    )
    cells = build.tuple(Cell(scope.cells[name]) for name in scope.program.cells)
    where = build.constant(point)
    if not point.finishing and frame.step in scope.program.loops:
        where = f"{where} if error is None else {build.constant(Point(frame.step, True))}"
    arguments = f"{scope.code}, {scope.globals}, {where}, {build.tuple(frame.stack)}"
    resumed = f"resume_function({arguments}, {{{variables}}}, {cells}, finish, make_probe)"
    if not point.finishing and frame.step not in scope.program.loops:
        # Only an interrupt of this very exit comes here. The call raises it in the callee's stead.
        resumed = f"finish or {resumed}"
    build.lines.append(f"finish = {resumed}")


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
