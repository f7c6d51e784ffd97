"""Loops use vectors and threads by themselves, and nothing shows it but the report."""

import os
import platform
import re

import numpy as np
import pytest

from jupyter_jit.runtime import Options
from tests.runtime.harness import Session, native, partly_native, programs

STENCIL = """
def step(u, v):
    for i in range(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            v[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
"""


def compiled(script, **options):
    session = Session(Options(eager=True, **options))
    np.random.seed(0)
    session.execute(script)
    return session


def test_a_stencil_has_vector_instructions():
    session = native(STENCIL + "u, v = np.random.rand(2, 20, 70)\nstep(u, v)")
    (variant,) = session.variants(asm=True)
    assert [loop.vector.applied for loop in variant.loops] == [False, True]
    assert all(loop.vector.reason.text and loop.parallel.reason.text for loop in variant.loops)
    packed = r"fadd\S*\s.*\.2d|fadd\.2d" if platform.machine() in ("arm64", "aarch64") else "addpd"
    assert re.search(packed, variant.asm)


def test_work_is_done_on_more_than_one_thread():
    session = compiled(STENCIL + "u, v = np.ones((2, 1500, 1500))", threads=2)
    # A busy machine may not wake the helper in time for one call.
    for _ in range(500):
        session.execute("step(u, v)", jit=False)
        if session.variants()[0].threads == 2:
            return
    pytest.fail(f"no helper took part, on {os.cpu_count()} cores")


@pytest.mark.parametrize(("threads", "size"), [(1, 1500), (4, 10)])
def test_one_thread_if_asked_or_if_the_work_is_small(threads, size):
    session = compiled(STENCIL + f"step(*np.ones((2, {size}, {size})))", threads=threads)
    assert {variant.threads for variant in session.variants()} == {1}


REDUCTIONS = """
def reduce(a, bins):
    total, largest, count = 0.0, -1.0, 0
    for i in range(len(a)):
        total += a[i] * a[i]
        largest = max(largest, a[i])
        count += a[i] > 0.5
    for i in range(len(a)):
        bins[int(a[i] * 16)] += a[i]
    return total, largest, count
a, bins = np.random.rand(3_000_001), np.zeros(16)
r = np.array([*reduce(a, bins), *bins])
"""


@pytest.mark.parametrize("fast", [False, True])
def test_the_same_bits_at_any_thread_count(fast):
    sessions = [compiled(REDUCTIONS, threads=n, fast=fast) for n in (1, 2, 2, 3, 7)]
    assert len({session["r"].tobytes() for session in sessions}) == 1
    a = sessions[0]["a"]
    in_order = [np.cumsum(a * a)[-1], a.max(), (a > 0.5).sum()]
    in_order += [*np.bincount((a * 16).astype(int), a)]
    np.testing.assert_allclose(sessions[0]["r"], in_order, rtol=1e-10 * fast)
    if fast:
        assert all(loop.parallel.applied for loop in sessions[0].loops())


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    "update", ["m = max(m, abs(a[i, j]))", "m = min(m, a[i, j])", "if a[i, j] > m: m = a[i, j]"]
)
def test_an_extreme_that_starts_as_a_python_float_is_a_reduction(update, fast):
    script = f"""
        def extreme(a, m):
            for i in range(a.shape[0]):
                for j in range(a.shape[1]):
                    {update}
            return m
        a, b = np.random.rand(2, 300, 401)
        a[9, 9], a[200, 7], b[77, 5] = 1.5, 0.0, np.nan
        r = [extreme(a, 0.5), extreme(a, 2.0), extreme(a, -1.0), extreme(a, math.nan)]
        t = [extreme(b, 0.5), extreme(a, 1.5), extreme(a, 0.0)]
    """
    outer, inner = native(script, fast=fast, threads=3).loops()
    assert outer.parallel.applied
    assert inner.vector.applied == fast


def test_an_extreme_that_is_reset_keeps_its_class():
    native("""
        a, m, out = np.random.rand(999), 0.0, []
        for i in range(999):
            m = max(m, a[i])
            if a[i] < 0.01:
                m = 0.999
        low = 0.5
        for x in a:
            low = min(max(low, x), 0.7)
    """)


def test_the_report_says_where_fast_would_pay():
    session = native("a, s = np.ones(99), 0.0\nfor i in range(99):\n    s += a[i]")
    (loop,) = session.loops()
    assert "--fast" in loop.vector.reason.remedy


def test_nothing_is_fused_without_fast():
    native("""
        a, b, c = np.random.rand(3, 999)
        for i in range(999):
            c[i] = a[i] * b[i] - c[i] / 3 + a[i] ** 2
    """)


def test_fast_keeps_nans_and_infinities():
    script = """
        def total(a):
            s = 0.0
            for x in a:
                s += x * 2
            return s
        a, b = np.ones((2, 999))
        a[500], b[77] = np.nan, np.inf
        r = total(a), total(b)
    """
    native(script, fast=True)


FAILURES = """
## an index
index[K] = n
for i in range(n):
    out[i] = a[index[i]] + 1
## a division
index[K] = 0
for i in range(n):
    out[i] += 1
    out[i] += 1.0 / (int(index[i]) + (i != K))
## a domain
a[K] = -1
for i in range(n):
    y = out[i] = a[i] * 2
    a[i] = math.sqrt(a[i])
## a conversion
a[K] = np.nan
s = 0
for i in range(n):
    out[i] = 1
    s += int(a[i])
## a scatter
index[K] = -n - 1
counts = np.zeros(8, int)
for i in range(n):
    counts[index[i]] += 1
## a row
grid = np.ones((n // 100 + 1, 100))
grid.flat[K] = -1
for i in range(len(grid)):
    for j in range(100):
        grid[i, j] += math.sqrt(grid[i, j])
"""


@pytest.mark.parametrize("k", [37, 150_001])
@pytest.mark.parametrize(**programs(FAILURES))
def test_a_failure_at_iteration_k_leaves_what_python_does(script, k):
    setup = f"n, K = 200_000, {k}\na, out, index = np.ones(n), np.zeros(n), np.arange(n) % 7\n"
    assert partly_native(setup + script, threads=3, raises=...).error


def test_an_integer_sum_that_overflows_in_the_middle():
    script = """
        a, s = np.full(200_000, 2**46), 0
        for i in range(len(a)):
            s += int(a[i])
    """
    partly_native(script, threads=3)


@pytest.mark.parametrize("arguments", ["u, u", "u[1:], u[:-1]", "u[:-1], u[1:]", "u, u.T"])
def test_arguments_that_overlap(arguments):
    native(STENCIL + f"u = np.random.rand(200, 200)\nstep({arguments})", threads=3)


@pytest.mark.parametrize("rows", [300, 200])
def test_a_loop_is_swept_only_if_it_cannot_fail(rows):
    script = STENCIL + f"u, v = np.random.rand(300, 300), np.zeros(({rows}, 300))\nstep(u, v)"
    session = partly_native(script, threads=3, raises=...)
    assert bool(session.error) == (rows < 300)
    assert all("'sure': None" not in variant.ir for variant in session.variants(ir=True))
