import pytest

from jupyter_jit.autodiff import closing, running, segments, variants
from jupyter_jit.ir import verify
from jupyter_jit.runtime.trials import Evaluated

pytest.register_assert_rewrite("tests.autodiff.checking")


@pytest.fixture(autouse=True)
def fresh_and_verified(monkeypatch):
    """Nothing has been compiled before, and each transform's result is held to the IR's rules."""
    running._family.cache_clear()
    tidy = closing.tidy
    monkeypatch.setattr(closing, "tidy", lambda function: (verify(function), tidy(function)))


@pytest.fixture
def short_segments(monkeypatch):
    """Has even short loops keep checkpoints, and run their steps again."""
    from tests.autodiff.checking import two_steps

    monkeypatch.setattr(segments, "length_for", two_steps)


@pytest.fixture
def evaluated(monkeypatch):
    """Has the reference evaluator run each derivative as it is, which saves compiling it."""
    monkeypatch.setattr(variants, "build", lambda function: verify(function) or Evaluated(function))
