"""Array code without a loop gets hot from the time that it takes: here, far over the limit."""

import pytest

from jupyter_jit.runtime import Options, limits
from tests.runtime.harness import Session


@pytest.fixture
def session(monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 300e-6)
    session = Session(Options())
    session.execute("x = np.linspace(0, 1, 2_000_000)", jit=False)
    return session


def native_regions(session):
    return [region.name for region in session.regions() if region.state == "native"]


def test_a_function_changes_over_at_its_second_call_with_all_that_it_calls(session):
    session.execute("""
        def bump(x):
            return np.exp(-x * x) + 1
        def both(x):
            return bump(x) - bump(x + 1) * bump(x - 1)
    """)
    session.execute("first = both(x)", jit=False)
    assert not native_regions(session)
    session.execute("second = both(x)", jit=False)
    assert native_regions(session) == ["both"]
    assert session.count("native_runs") == 1
    assert abs(session["first"] - session["second"]).max() < 1e-14


def test_a_function_does_not_wait_for_ever_for_a_caller_that_is_called_once(session):
    session.execute("""
        def total(k):
            return (np.exp(-x * k) + 1).sum()
        def main():
            return list(map(total, range(20)))
    """)
    session.execute("totals = main()", jit=False)
    assert native_regions(session) == ["total"]


def test_a_statement_changes_over_when_its_cell_is_run_again(session):
    for runs in 0, 1:
        session.execute("y = np.sin(x) * 2 + x * x")
        assert session.count("native_runs") == runs
