"""Faults that generated programs or a reading of CUDA's rules have shown."""

import re

import pytest

from tests.gpu.checking import on_gpu, source
from tests.runtime.harness import native, programs

pytestmark = pytest.mark.usefixtures("device")

HANDED_ON = """
## alone
for i in range(1000):
    out[i] = last
    last = x[i]
## beside a total
for i in range(1000):
    n += 1
    out[i] = last + n
    last = x[i]
"""


@pytest.mark.parametrize(**programs(HANDED_ON))
def test_a_value_from_the_iteration_before_is_no_running_total(script):
    setup = "x, out, last, n = np.arange(1000.0), np.zeros(1000), 0.5, 0"
    native(f"{setup}\n# %% jit\n{script}", target="gpu")


def test_what_a_team_writes_is_not_restricted():
    """NVRTC would use a lane's old `r[i]` after another lane has stored it, barrier or not."""
    session = on_gpu("""
        g, r, x = np.ones((40, 64)), np.ones(40), np.ones(64)
        # %% jit
        for i in range(40):
            r[i] += 1
            for j in range(64):
                g[i, j] *= r[i] * x[j]
    """)
    assert "jj::meet<32>" in source(session)
    assert set(re.findall(r"JJ_RESTRICT (\w+)_", source(session))) == {"x"}


def test_an_atomic_sum_keeps_subnormal_numbers():
    session = on_gpu(
        """
        k, bins = np.arange(600) % 3, np.float32([0, 1e-41, 0])
        x = np.tile(np.float32([1e-42, 0, -1e-44]), 200)
        # %% jit
        for i in range(600):
            bins[k[i]] += x[i]
        """,
        ulp=0,
    )
    assert "jj::accumulate" in source(session)
