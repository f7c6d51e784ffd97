"""`--target auto`, which stays on the CPU until it is switched on."""

import pytest

from jupyter_jit.runtime import scouting
from tests.gpu.checking import launches, source
from tests.runtime.harness import native

pytestmark = pytest.mark.usefixtures("device")

SCRIPT = """
x = np.random.default_rng(0).random(3000)
# %% jit
def f(x):
    {}
# %%
results = [f(x.copy()) for _ in range(3)]
{}
"""
EXACT = "for i in range(len(x)):\n        x[i] = x[i] * 0.1 + x[i] / 3\n    return x"


@pytest.fixture
def worthwhile(monkeypatch):
    for name in ("_REPAID", "_MARGIN"):
        monkeypatch.setattr(scouting, name, 0)


@pytest.fixture
def switched_on(monkeypatch):
    monkeypatch.setattr(scouting, "IS_ON", True)


def test_it_is_off(worthwhile):
    assert not launches(native(SCRIPT.format(EXACT, "")))


def test_little_work_stays_on_the_cpu(switched_on, monkeypatch):
    monkeypatch.setattr(scouting, "_REPAID", float("inf"))
    assert not launches(native(SCRIPT.format(EXACT, "")))


def test_work_that_pays_moves_and_keeps_pythons_bits(switched_on, worthwhile):
    session = native(SCRIPT.format(EXACT, "small = f(x[:100])"), but={"interrupted"})
    assert launches(session) == 2
    assert "jj::product" in source(session)


@pytest.mark.parametrize("statement", ["s += x[i]", "x[i] = math.exp(x[i])"])
def test_what_would_change_a_digit_moves_only_under_fast(statement, switched_on, worthwhile):
    script = SCRIPT.format(
        f"s = 0.0\n    for i in range(len(x)):\n        {statement}\n    return s, x", ""
    )
    assert not launches(native(script))
    assert launches(native(script, fast=True, ulp=100))


def test_the_cpu_is_kept_if_asked_for(switched_on, worthwhile):
    assert not launches(native(SCRIPT.format(EXACT, ""), target="cpu"))
