"""The routines that draw random numbers, and the trial that each must pass."""

import threading

import numpy as np
import pytest

from jupyter_jit.backends import cpu
from jupyter_jit.backends.cpu.draws import numpys
from jupyter_jit.ir.draws import DRAWS, Draw
from jupyter_jit.runtime import Options
from tests.runtime.harness import Session, partly_native


@pytest.mark.parametrize(
    "name",
    [pytest.param(x, marks=[pytest.mark.bytecode] * x.startswith("Random.")) for x in DRAWS],
)
def test_each_routine_passes_its_trial(name):
    is_offered = name != "RandomState.binomial" or numpys._SHARES_BINOMIALS
    assert cpu.is_faithful(DRAWS[name]) == is_offered


def test_a_library_that_draws_otherwise_makes_the_call(monkeypatch):
    monkeypatch.setattr(Draw, "by_library", lambda *_: 0.5)
    monkeypatch.setattr(cpu, "is_faithful", cpu.is_faithful.__wrapped__)
    session = partly_native("s = 0.0\nfor i in range(50):\n    s += np.random.rand()")
    assert "python-call" in session.kinds()


def test_nothing_is_drawn_while_another_thread_has_the_generator():
    session, rng = Session(Options(eager=True)), np.random.default_rng(0)
    taken, wanted = threading.Event(), threading.Event()
    session.names.update(rng=rng)
    session.execute("def fill(out):\n    for i in range(len(out)):\n        out[i] = rng.random()")
    session["fill"](np.zeros(5))
    out, seen = np.zeros(5), []

    def hold():
        with rng.bit_generator.lock:
            taken.set()
            while not session.count("side_exits") and not wanted.wait(0.001):
                pass
            seen.append(out.copy())

    holder = threading.Thread(target=hold)
    holder.start()
    taken.wait()
    session["fill"](out)
    wanted.set()
    holder.join()
    assert not seen[0].any()
    assert out.tolist() == np.random.default_rng(0).random(10)[5:].tolist()
    assert "generator-busy" in session.kinds()
