"""Small traps for a compiler, by kind. A line `# %%` begins a cell, and `jit` compiles it."""

from pathlib import Path

import pytest

from tests.runtime.harness import same

CASES = sorted((Path(__file__).parent / "cases").glob("*.py"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_matches_python(case):
    # Only operations on whole arrays may differ in their last digits.
    ulp = 8 if case.stem.startswith("arrays") else 0
    session = same(case.read_text(encoding="utf-8"), raises=..., ulp=ulp)
    if case.stem.startswith(("guards", "numbers", "parallel")):
        assert session.count("native_runs") or session.count("side_exits")
