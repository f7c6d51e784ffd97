"""Stops at every point that a run passes, resumes in Python, and expects nothing to change."""

import ast
import sys
import traceback
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

import pytest

from jupyter_jit.cpython import Entry, Point, patch
from tests.cpython.corpus import PRELUDE, PROGRAMS
from tests.cpython.interpreter import Frame, Probe

FILENAME = "<cell>"
Place = tuple[str, int]

every_program = pytest.mark.parametrize("name", PROGRAMS)


def describe(error: BaseException | None) -> object:
    if error is None:
        return None
    frames = [
        (each.name, each.lineno, each.end_lineno, each.colno, each.end_colno)
        for each in traceback.extract_tb(error.__traceback__)
        if each.filename in (FILENAME, PRELUDE.co_filename)
    ]
    return repr(error), frames, describe(error.__context__)


def outcome(code: CodeType) -> object:
    scope: dict[str, Any] = {"inlined": inlined}
    exec(PRELUDE, scope)
    try:
        exec(code, scope)
        return repr(scope["f"]()), repr(scope["log"])
    except Exception as error:
        return describe(error), repr(scope["log"])


def place(entry: Entry) -> Place:
    return entry.program.key, entry.start


def places(code: CodeType) -> dict[Place, Entry]:
    found: dict[Place, Entry] = {}
    patch(code, lambda entry: found.update({place(entry): entry}))
    return found


class Stopper:
    """Notes the points that a run passes, and stops at one of them."""

    def __init__(self) -> None:
        self.passed: set[Point] = set()
        self.stop_at: Point | None = None

    def __call__(self, entry: Entry, point: Point) -> bool:
        self.passed.add(point)
        return point == self.stop_at

    def check_every_point(self, code: CodeType, expected: object) -> None:
        assert outcome(code) == expected
        for point in sorted(self.passed):
            self.stop_at = point
            assert outcome(code) == expected, point


@every_program
def test_each_entry_resumes_at_every_point(name: str) -> None:
    code = compile(PROGRAMS[name], FILENAME, "exec")
    expected = outcome(code)
    for chosen in places(code):
        stopper = Stopper()

        def make_probe(entry: Entry, chosen: Place = chosen, stop: Stopper = stopper) -> object:
            return Probe(entry, stop) if place(entry) == chosen else None

        stopper.check_every_point(patch(code, make_probe), expected)


@every_program
@pytest.mark.parametrize("period", [1, 2, 3, 7, 1000])
def test_all_entries_together(name: str, period: int) -> None:
    code = compile(PROGRAMS[name], FILENAME, "exec")
    ticks = iter(range(1, sys.maxsize))
    patched = patch(code, lambda entry: Probe(entry, lambda *_: next(ticks) % period == 0))
    expected = outcome(code)
    for _ in range(12):  # Often enough for CPython to specialise the stubs.
        assert outcome(patched) == expected


class InliningProbe(Probe):
    """Finishes the call in a resume function, as after an exit from an inlined call."""

    __slots__ = ()

    def hit(self, first: bool, values: tuple[Any, ...]) -> Any:
        frame = Frame.enter(self.entry, sys._getframe(1).f_code, values)
        point, finish = frame.run(lambda point: self.should_stop(self.entry, point))
        raise Inlined(frame.resumed(point, finish, probe_loops))


class Inlined(BaseException):
    """Abandons the patched frame, carrying the function that stands in for it."""


def probe_loops(entry: Entry) -> Probe:
    assert entry.loop is not None
    return Probe(entry, lambda _, point: point.step % 5 == 0)


def inlined(function: Callable[..., object]) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        try:
            return function(*args, **kwargs)
        except Inlined as signal:
            resume = signal.args[0]
        return resume()

    return call


@every_program
def test_resume_functions_at_every_point(name: str) -> None:
    tree = ast.parse(PROGRAMS[name])
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in functions:
        node.decorator_list.append(ast.Name("inlined", ast.Load()))
    code = compile(ast.fix_missing_locations(tree), FILENAME, "exec")
    expected = outcome(code)
    for chosen, entry in places(code).items():
        if entry.loop or entry.program.code.co_name not in {node.name for node in functions}:
            continue
        stopper = Stopper()

        def make_probe(entry: Entry, chosen: Place = chosen, stop: Stopper = stopper) -> object:
            return InliningProbe(entry, stop) if place(entry) == chosen else None

        stopper.check_every_point(patch(code, make_probe), expected)


@every_program
def test_under_a_tracer(name: str) -> None:
    def tracer(frame: FrameType, event: str, arg: object) -> Any:
        return tracer if frame.f_code.co_filename == FILENAME else None

    code = compile(PROGRAMS[name], FILENAME, "exec")
    patched = patch(code, lambda entry: Probe(entry, lambda _, point: point.step % 3 == 0))
    previous = sys.gettrace()
    sys.settrace(tracer)
    try:
        outcomes = outcome(patched), outcome(code)
    finally:
        sys.settrace(previous)
    assert outcomes[0] == outcomes[1]
