"""Random programs, in machine code."""

import pytest

from jupyter_jit.autodiff import segments
from tests.autodiff import generating


@pytest.mark.filterwarnings("ignore:the result")
@pytest.mark.parametrize("seed", range(10))
def test_a_generated_program_agrees_with_finite_differences_in_both_modes(seed, monkeypatch):
    monkeypatch.setattr(segments, "WORTH_KEEPING", seed % 2 * 10**6)
    assert generating.check(seed)
