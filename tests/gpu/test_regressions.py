"""Faults that generated programs or a reading of CUDA's rules have shown."""

import re

import numpy as np
import pytest

from jupyter_jit import explain, jit
from tests.gpu.checking import on_gpu, source
from tests.runtime.harness import native, programs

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
def test_a_value_from_the_iteration_before_is_no_running_total(script, device):
    setup = "x, out, last, n = np.arange(1000.0), np.zeros(1000), 0.5, 0"
    native(f"{setup}\n# %% jit\n{script}", target="gpu")


def test_what_a_team_writes_is_not_restricted(device):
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


def test_an_atomic_sum_keeps_subnormal_numbers(device):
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


def test_a_nest_with_more_iterations_than_64_bits_can_count(device):
    on_gpu(
        """
        a = np.zeros((8, 8))
        # %% jit
        def f(a, m, n):
            for i in range(m):
                for j in range(n):
                    a[i, j] = 1
        # %%
        f(a, 2**32, 2**32)
        """,
        raises=IndexError,
        partly=True,
    )


def squared(a):
    return a @ (a + 1)


@pytest.mark.parametrize(
    ("failing", "error", "status"),
    [
        ("cuda.Device", "CUDARuntimeError", 2),
        ("cuda.Module.load", "CUDADriverError", 2),
        ("matmul", "CUBLASError", 3),
    ],
)
def test_memory_may_be_lacking_outside_the_pool(failing, error, status, emulated, monkeypatch):
    def full(*_, **__):
        raise type(error, (RuntimeError,), {"status": status})

    if failing != "cuda.Device":
        jit(squared, target="gpu")  # The device is opened while there is still room.
    monkeypatch.setattr(f"cupy.{failing}", full)
    compiled, a = jit(squared, target="gpu", quiet=True), np.ones((80, 80))
    assert np.array_equal(compiled(a), squared(a))
    assert [notice.kind for notice in explain(compiled).notices] == ["gpu-memory"]


def test_a_bucket_is_read_in_order_while_other_threads_fill_buckets(device):
    session = on_gpu("""
        import jupyter_jit as jj
        w, = jj.layout().hash(None, None).dense(2, 2).fields(w=float)
        points = np.random.randint(0, 9, (300, 2))
        # %% jit
        for p in range(len(points)):
            w[points[p, 0], points[p, 1]] += 1.0
    """)
    fenced = re.findall(
        r"= jj::published\((\w+)\[.*\n *__threadfence\(\);\n.*= jj::published\(\1\[",
        source(session),
    )
    assert fenced
    assert not re.search(rf"= (JJ_READ\()?{fenced[0]}\[", source(session))
