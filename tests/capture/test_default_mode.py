"""The same programs without `eager`: entered in mid-loop, and tried in the evaluator first."""

import pytest

from jupyter_jit.runtime import limits
from tests.capture import test_arrays, test_calls, test_loops
from tests.runtime.harness import programs, same

TABLES = (
    test_arrays.NATIVE,
    test_calls.INLINED,
    test_calls.FAILING,
    test_loops.NATIVE,
    test_loops.AROUND_PYTHON,
    test_loops.BUILT_BY_PYTHON,
)


@pytest.mark.parametrize(**programs("".join(TABLES)))
def test_matches_python(script, monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e-9)
    same(script, eager=False, raises=...)
