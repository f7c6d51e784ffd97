"""What turns hot after a region is compiled gets compiled too, or sends it back to Python."""

import pytest

from jupyter_jit.runtime import limits, paying
from tests.runtime.harness import partly_native


@pytest.fixture(autouse=True)
def _soon_hot(monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 20e-6)


def test_a_type_that_is_first_seen_late_is_compiled():
    script = """
data, t = [1] * 500 + [0.5] * 5000, 0
def late(i):
    return data[i] if i > 400 else None
for i in range(len(data)):
    x = late(i)
    if x is not None:
        t += x
"""
    assert partly_native(script, eager=False).count("side_exits") < 50


def test_an_exit_that_stays_hot_sends_the_loop_back_to_python():
    script = """
t = 0
for i in range(20_000):
    t += i
    if i > 2000:
        import math
"""
    session = partly_native(script, eager=False)
    assert "too-brief" in session.kinds()
    assert session.count("side_exits") < 5000


def test_rare_exits_do_not():
    script = """
t = 0
for i in range(100_000):
    t += i
    if i % 1000 == 999:
        import math
"""
    assert "too-brief" not in partly_native(script, eager=False).kinds()


def test_calls_that_turn_hot_get_a_new_trial(monkeypatch):
    monkeypatch.setattr(paying, "_BURST_TIME", float("inf"))
    script = """
import os
t = 0
for i in range(8000):
    t += i
    if i > 3000:
        os.getpid(), os.getpid(), os.getpid()
"""
    assert "unprofitable" in partly_native(script, eager=False).kinds()
