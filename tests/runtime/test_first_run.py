"""In the first cell that runs it, code is compiled only if that repays, and beside Python."""

import contextlib
import gc
import threading
from weakref import WeakValueDictionary

import pytest

from jupyter_jit import runtime
from jupyter_jit.backends.cpu import engine
from jupyter_jit.runtime import Options, limits, linking, outlooks, resting
from jupyter_jit.runtime.workshops import workshop
from tests.runtime.harness import Session

LOOP = "total = 0\nfor i in range({}):\n    total += i % 7"


@contextlib.contextmanager
def a_cell():
    runtime.begin_period("In[1]")
    try:
        yield
    finally:
        runtime.end_period()


def verdicts(readings, laps=0):
    """Each reading is the milliseconds so far, the laps made since the last, and one lap's time."""
    outlook, iterator = outlooks.Outlook(), iter(range(laps))
    found = []
    with a_cell():
        outlook.begin()
        for milliseconds, made, lap in readings:
            for _ in range(made):
                next(iterator)
            found.append(outlook.repays(milliseconds / 1e3, lap / 1e3, laps and iterator))
        return found, outlook.can_overlap


def test_a_counted_loop_is_judged_by_what_it_has_left():
    readings = [(0, 0, 0), (20, 100, 0.2)]
    assert verdicts(readings, laps=1500) == ([False, True], True)
    assert verdicts(readings, laps=1000) == ([False, False], False)


def test_other_code_is_taken_to_be_half_way_through():
    assert verdicts([(0, 0, 0), (110, 0, 1), (130, 0, 1)]) == ([False, False, True], True)


def test_a_long_lap_is_not_left_to_python_again():
    assert verdicts([(0, 0, 60)]) == ([True], False)
    assert verdicts([(0, 1, 60)], laps=9) == ([True], False)


def test_the_last_few_long_laps_are():
    assert verdicts([(0, 1, 60)], laps=4) == ([False], False)


@pytest.fixture
def session(monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e-4)
    monkeypatch.setattr(linking, "_executables", WeakValueDictionary())
    yield Session(Options())
    workshop.catch_up()


def test_a_cheap_cell_compiles_nothing_until_it_is_run_again(session, monkeypatch):
    monkeypatch.setattr(outlooks, "_REPAYING", 1e9)
    monkeypatch.setattr(outlooks, "_LONG_LAP", 1e9)
    for compilations in 0, 1:
        with a_cell():
            session.execute(LOOP.format(70_000))
        assert session.count("compilations") == session.count("native_runs") == compilations
        assert session["total"] == 210_000
    assert not resting.is_lull()


@pytest.fixture
def in_llvm(monkeypatch):
    """Has LLVM call what is put in the list, before it optimises."""
    steps, parsed = [], engine._parsed

    @contextlib.contextmanager
    def hooked(source):
        with parsed(source) as (module, optimise):
            yield module, lambda: [step() for step in (*steps, optimise)]

    engine.support()
    monkeypatch.setattr(engine, "_parsed", hooked)
    monkeypatch.setattr(outlooks, "_LONG_LAP", 1e9)
    return steps


def test_python_carries_on_while_llvm_works_and_the_next_cell_has_the_code(session, in_llvm):
    go = threading.Event()
    in_llvm.append(lambda: go.wait(60))
    with a_cell():
        session.execute(LOOP.format(2_800_000))
    assert session["total"] == 8_400_000
    assert runtime.activity().stage == "compile"
    assert not session.count("native_runs")
    go.set()
    with a_cell():
        session.execute(LOOP.format(2_800_000))
    assert session["total"] == 8_400_000
    assert session.count("compilations") == session.count("native_runs") == 1


@pytest.mark.parametrize(
    "script",
    [
        LOOP.format(70_000_000),
        "total = 0\nfor row in range(100_000):\n    for i in range(700):\n        total += i % 7",
        "total = i = 0\nwhile i < 70_000_000:\n    total += i % 7\n    i += 1",
    ],
    ids=["for", "nest", "while"],
)
def test_a_running_loop_is_entered_when_its_code_is_ready(session, in_llvm, script):
    threads = []
    in_llvm.append(lambda: threads.append(threading.current_thread()))
    with a_cell():
        session.execute(script)
    assert session["total"] == 210_000_000
    assert session.count("native_runs")
    assert threads
    assert threading.main_thread() not in threads


@pytest.mark.internal_error
def test_a_bug_on_the_other_thread_leaves_the_loop_to_python(session, in_llvm):
    in_llvm.append(lambda: 1 / 0)
    with a_cell():
        session.execute(LOOP.format(2_800_000))
    workshop.catch_up()
    assert session["total"] == 8_400_000
    assert session.kinds() == {"internal-error"}


@pytest.mark.parametrize("is_on", [True, False])
def test_the_collector_rests_while_compiling_and_is_left_as_it_was(is_on):
    try:
        (gc.enable if is_on else gc.disable)()
        with workshop.holding_up():
            with workshop.holding_up():
                pass
            assert not gc.isenabled()
        assert gc.isenabled() == is_on
    finally:
        gc.enable()
