"""Ctrl-C stops any loop, and leaves the variables as Python could have left them."""

import contextlib
import signal
import threading
import time
import traceback

import numpy as np
import pytest

from jupyter_jit import passes
from jupyter_jit.backends.cpu import engine
from jupyter_jit.runtime import Options
from tests.runtime.harness import Session

pytestmark = pytest.mark.bytecode


@contextlib.contextmanager
def once(condition, action):
    """Has another thread act as soon as the condition holds."""
    over = threading.Event()

    def watch():
        while not over.is_set():
            if condition():
                return action()
            time.sleep(0.001)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def interrupt():
    signal.raise_signal(signal.SIGINT)


def interrupted(script, setup="a = np.zeros(1, int)", **options):
    """Runs a script that would never end, and interrupts it when it has written to `a`."""
    session = Session(Options(eager=True, **options))
    session.execute(setup, jit=False)
    a = session["a"]
    # The first write may be that of a chunk which is then undone.
    with once(lambda: a.flat[0] > 1, interrupt), pytest.raises(KeyboardInterrupt) as caught:
        session.execute(script)
    assert session.count("native_runs"), session.variants()
    frames = traceback.extract_tb(caught.tb)[2:]
    assert {frame.filename for frame in frames} == {"<cell>"}
    return session, [frame.name for frame in frames]


def test_a_generator_expression():
    script = (
        "for i in range(9):\n    a[0] += 1\n    s = sum(j % 3 == i for j in range(10 ** (18 * i)))"
    )
    session, _ = interrupted(script)
    assert (session["a"][0], session["i"], session["s"]) == (2, 1, 1)


def test_a_for_loop():
    session, _ = interrupted("x = 0\nfor i in range(10**18):\n    x = x ^ 1\n    a[0] += 1")
    assert session["a"][0] == session["i"] + 1
    assert session["x"] == session["a"][0] % 2


def test_a_while_loop():
    session, _ = interrupted("n = 0\nwhile True:\n    n += 1\n    a[0] = n")
    assert session["a"][0] == session["n"]


def test_an_inlined_loop_is_in_the_traceback():
    setup = """
        a = np.zeros(1, int)
        def spin():
            global n
            while True:
                n += 1
                a[0] = n
    """
    session, names = interrupted("n = 0\nfor i in range(3):\n    spin()", setup)
    assert names == ["<module>", "spin"]
    assert (session["i"], session["n"]) == (0, session["a"][0])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_vector_or_parallel_loop_has_done_a_prefix(threads):
    script = """
        for step in range(10**18):
            for i in range(len(a)):
                for j in range(a.shape[1]):
                    a[i, j] += 1.0
    """
    session, _ = interrupted(script, "a = np.zeros((700, 3000))", threads=threads)
    assert any(loop.vector.applied for loop in session.loops())
    flat = session["a"].ravel()
    assert (np.diff(flat) <= 0).all()
    assert flat[0] - flat[-1] <= 1
    assert session["step"] in (flat[0] - 1, flat[0])
    done = np.count_nonzero(flat == flat[0])
    assert done % 3000 == (session["j"] + 1) % 3000
    assert session["i"] in ((done - 1) // 3000, done // 3000 % 700, 699)


def test_a_parallel_loop_whose_iterations_never_end():
    script = """
        def spin(a):
            for i in range(len(a)):
                x = 1.0
                a[i] = 1
                while x != i:
                    x = x * 0.5 + 0.25 if i > 9 else i + 0.0
                a[i] = 2
        spin(a)
    """
    session = Session(Options(eager=True, threads=2))
    session.execute("a = np.zeros(5000, int)")
    # No store need be visible before the interrupt, so there is only the compilation to wait for.
    with (
        once(session.variants, lambda: (time.sleep(0.1), interrupt())),
        pytest.raises(KeyboardInterrupt),
    ):
        session.execute(script)
    assert (np.diff(session["a"]) <= 0).all()
    assert np.count_nonzero(session["a"] == 1) <= 1


@pytest.mark.parametrize("loop", ["while True:", "for i in range(10**18):"])
def test_the_users_own_handler_catches_it(loop):
    session = Session(Options(eager=True))
    session.execute(f"""
        def run(a):
            n = 0
            try:
                {loop}
                    n += 1
                    a[0] = n
            except KeyboardInterrupt:
                return n
    """)
    a = np.zeros(1, int)
    with once(lambda: a[0] > 0, interrupt):
        assert session["run"](a) == a[0]
    assert session.count("native_runs")


@pytest.mark.parametrize(("module", "name"), [(passes, "optimise"), (engine, "MachineCode")])
def test_an_interrupt_during_compilation_leaves_everything_usable(module, name, monkeypatch):
    session, original = Session(Options(eager=True)), getattr(module, name)
    script = f"s = 0\nfor i in range(100):\n    s += i * {len(name)} + 12345"
    engine.support()
    with monkeypatch.context() as patch:
        patch.setattr(module, name, lambda *args: (interrupt(), original(*args))[1])
        with pytest.raises(KeyboardInterrupt):
            session.execute(script)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    session.execute(script)
    assert session["s"] == 4950 * len(name) + 1234500
    assert session.count("native_runs") == 1


@pytest.mark.parametrize(
    ("test", "stop"),
    [
        ("running", "running = False"),
        ("state.on", "state.on = False"),
        ("a[1] == 0", "a[1] = 1"),
        ("not todo", "todo.append(1)"),
        ("not event.is_set()", "event.set()"),
    ],
)
def test_another_thread_can_end_a_while_loop(test, stop):
    session = Session(Options(eager=True))
    session.execute("""
        import threading, types
        a, running, state = np.zeros(2, int), True, types.SimpleNamespace(on=True)
        todo, event = [], threading.Event()
    """)
    with once(lambda: session["a"][0] > 0, lambda: exec(stop, session.names)):
        session.execute(f"n = 0\nwhile {test}:\n    n += 1\n    a[0] = n")
    assert session["a"][0] == session["n"]
    assert session.count("native_runs")
