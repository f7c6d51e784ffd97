"""What probes are told, and what must stay as it was."""

import _thread
import ast
import dis
import inspect
import operator
import signal
import sys
import traceback
from types import CellType, FunctionType, coroutine

import pytest

from jupyter_jit.cpython import (
    UNBOUND,
    UNTOUCHED,
    Point,
    decode,
    patch,
    raising,
    resume_function,
    resumption,
    returning,
)
from tests.cpython.corpus import PRELUDE, PROGRAMS


class Recorder:
    def __init__(self, entry, on_entry=True, on_repeat=True, answer=lambda entry, values: None):
        self.entry, self.on_entry, self.on_repeat, self.answer = entry, on_entry, on_repeat, answer
        self.hits = []

    def hit(self, first, values):
        self.hits.append((first, *values[1:]))
        return self.answer(self.entry, values)


def probed(function, loops_only=True, **options):
    """A patched copy of `function`, and its probes."""
    probes = []

    def make_probe(entry):
        if entry.loop or not loops_only:
            probes.append(Recorder(entry, **options))
            return probes[-1]

    code = patch(function.__code__, make_probe)
    return FunctionType(code, function.__globals__, closure=function.__closure__), probes


def triangle(n, unused=None):
    """Adds up."""
    total = 0
    for i in range(n):
        total += i
    return total


@pytest.mark.parametrize("on_entry", [False, True])
@pytest.mark.parametrize("on_repeat", [False, True])
@pytest.mark.parametrize("answer", [None, [None]])
def test_gates(on_entry, on_repeat, answer):
    function, [probe] = probed(
        triangle, on_entry=on_entry, on_repeat=on_repeat, answer=lambda *_: answer
    )
    assert function(3, None) == 3
    expected = [(True, 0)] * on_entry + [(False, 0), (False, 1), (False, 3)] * on_repeat
    assert [hit[:2] for hit in probe.hits] == expected


def test_entries():
    _, probes = probed(triangle, loops_only=False)
    assert [(p.entry.locals, p.entry.assigned, p.entry.taken) for p in probes] == [
        (("n",), ("total", "i"), 0),
        (("total",), ("total", "i"), 1),
    ]


def test_values_hold_unbound_locals_cells_and_the_stack():
    def f(items, shared):
        for item in items:
            last = item
        return last, lambda: shared

    function, [probe] = probed(f)
    items = iter("a")
    function(items, 5)
    assert probe.hits == [(True, UNBOUND, CellType(5), items), (False, "a", CellType(5), items)]


def test_a_comprehension_takes_its_list():
    function, [probe] = probed(lambda: [x for x in "ab"])
    assert function() == ["a", "b"]
    assert probe.entry.taken == 2
    assert probe.hits[0][-2] == ["a", "b"]


def test_suspending_machinery_and_class_bodies_have_no_entries():
    source = "async def f(a):\n async for x in a: await x\nclass C:\n for i in (): pass"
    entries = []
    patch(compile(source, "<cell>", "exec"), entries.append)
    assert [(entry.program.code.co_name, entry.loop) for entry in entries] == [("<module>", None)]


def test_module_code_that_awaits():
    source = "for i in range(2): await pause()\ndone = i"
    code = compile(source, "<cell>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    scope = {"pause": coroutine(lambda: (yield))}
    assert len(list(eval(patch(code, Recorder), scope).__await__())) == 2
    assert scope["done"] == 1


def test_code_without_probes_is_returned_as_it_is():
    assert patch(triangle.__code__, lambda entry: None) is triangle.__code__


def test_introspection_is_unchanged():
    function, _ = probed(triangle, loops_only=False)
    function.__defaults__ = triangle.__defaults__
    for view in (inspect.signature, inspect.getsource, inspect.getdoc):
        assert view(function) == view(triangle)
    assert decode(function.__code__).code is triangle.__code__
    assert dis.Bytecode(function).dis()


def test_patching_again_starts_from_the_original():
    once, [stale] = probed(triangle)
    twice, [fresh] = probed(once)
    twice(1, None)
    assert (len(stale.hits), len(fresh.hits)) == (0, 2)


def test_code_with_the_same_key_keeps_its_own_filename():
    for filename in ("<one>", "<two>"):
        code = patch(compile("for i in (): f = lambda: 1", filename, "exec"), Recorder)
        inner = next(each for each in code.co_consts if inspect.iscode(each))
        assert code.co_filename == inner.co_filename == decode(inner).code.co_filename == filename


def test_an_error_in_a_probe_belongs_to_the_loop_header():
    def f():
        try:
            for _ in range(1):
                pass
        except ZeroDivisionError as error:
            return error.__traceback__.tb_lineno - f.__code__.co_firstlineno

    assert probed(f, answer=lambda *_: 1 / 0)[0]() == 2


def traced(tracer, function, *args):
    previous = sys.gettrace()
    sys.settrace(tracer)
    try:
        return function(*args)
    finally:
        sys.settrace(previous)


@pytest.mark.parametrize("name", ["nested loops", "while loops", "try", "comprehensions"])
def test_closed_gates_visit_the_same_lines(name):
    def lines(code):
        seen, scope = [], {}

        def tracer(frame, event, arg):
            if event == "line" and seen[-1:] != [frame.f_lineno]:
                seen.append(frame.f_lineno)
            return tracer if frame.f_code.co_filename == "<cell>" else None

        exec(PRELUDE, scope)
        exec(code, scope)
        traced(tracer, scope["f"])
        return seen

    code = compile(PROGRAMS[name], "<cell>", "exec")
    assert lines(patch(code, lambda entry: Recorder(entry, False, False))) == lines(code)


@pytest.mark.filterwarnings("ignore:assigning None:RuntimeWarning")
@pytest.mark.parametrize("origin", range(1, 6))
@pytest.mark.parametrize("target", range(1, 6))
def test_a_debuggers_jump_works_or_is_refused(origin, target):
    def f(log):
        log.append(1)
        for _ in range(2):
            log.append(abs(3))
            log.append(4)
        return log

    def run(function):
        first, jumps = f.__code__.co_firstlineno, [target]

        def tracer(frame, event, arg):
            if event == "line" and frame.f_lineno == first + origin and jumps:
                frame.f_lineno = first + jumps.pop()
            return tracer

        try:
            return traced(tracer, function, [])
        except ValueError:
            return "refused"

    result = run(probed(f, False, on_entry=False, on_repeat=False)[0])
    # From inside the loop, the `for` line may mean the next iteration rather than a fresh start.
    assert result in (run(f), "refused") or target == 2 < origin


def with_pending_interrupt(item):
    """An iterable of one item, made of C code only, during which a signal arrives."""
    return map(operator.itemgetter(1), zip(map(_thread.interrupt_main, [signal.SIGINT]), [item]))


@pytest.fixture
def interruptible():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def count_until_interrupted(a, b):
    try:
        for _ in range(1000):
            a += 1
            b += 1
            abs(a)
    except KeyboardInterrupt:
        return a, b


@pytest.mark.usefixtures("interruptible")
def test_an_interrupt_waits_until_the_state_is_restored():
    def answer(entry, values):
        resume = resumption(entry, Point(entry.start, False))
        return with_pending_interrupt(resume(values[-1:], (100, 200, UNTOUCHED), None))

    function, _ = probed(count_until_interrupted, answer=answer)
    assert function(0, 0) == (101, 201)


@pytest.mark.usefixtures("interruptible")
def test_an_interrupt_waits_until_a_resume_function_is_inside_its_try():
    code = count_until_interrupted.__code__
    point, state = Point(*decode(code).loops, False), {"a": 100, "b": 200}
    resume = resume_function(code, {}, point, (iter("xy"),), state, (), None, no_probe)
    [result] = map(operator.call, with_pending_interrupt(resume))
    assert result == (101, 201)


def no_probe(entry):
    return None


def test_a_wrong_state_is_refused():
    _, [probe] = probed(triangle)
    with pytest.raises(ValueError, match="cannot resume"):
        resumption(probe.entry, Point(0, False))
    with pytest.raises(ValueError, match="needs 1 stack values"):
        resumption(probe.entry, Point(probe.entry.start, False))((), (0, 0), None)


def test_a_resume_function_is_one_ordinary_frame():
    def f(a, *, shared):
        frame = sys._getframe()
        return frame, dict(frame.f_locals), lambda: shared

    cell = CellType("cell")
    code = probed(f, loops_only=False)[0].__code__
    resume = resume_function(
        code, globals(), Point(0, False), (), {"a": 1}, (cell,), None, no_probe
    )
    frame, variables, closure = resume()
    assert frame.f_back is sys._getframe()
    assert variables == {"a": 1, "shared": "cell", "frame": frame}
    assert decode(frame.f_code).code is f.__code__
    assert closure.__closure__[0] is cell
    assert closure.__code__ is not decode(closure.__code__).code


def test_resuming_leaks_no_references():
    def answer(entry, values):
        point = max(point for point in entry.points if point.finishing)
        return [resumption(entry, point)((iter(()),), (value, value), returning(value))]

    value = object()
    function, [probe] = probed(triangle, answer=answer, on_repeat=False)
    before = sys.getrefcount(value)
    for _ in range(100):
        assert function(1, None) is value
    assert sys.getrefcount(value) == before


@pytest.mark.parametrize("kind", [ValueError, StopIteration, GeneratorExit, KeyboardInterrupt])
def test_raising_adds_no_frame_and_keeps_the_context(kind):
    def original():
        try:
            raise KeyError
        except KeyError:
            raise kind(1)  # noqa: B904

    try:
        original()
    except kind as caught:
        error, context = caught, caught.__context__
    error.__traceback__ = error.__traceback__.tb_next
    try:
        raise OSError
    except OSError:
        with pytest.raises(kind) as raised:
            raising(error)()
    assert raised.value is error
    assert error.__context__ is context
    assert [each.name for each in traceback.extract_tb(error.__traceback__)][1:] == ["original"]
