"""The loops of whole-array code are taken at their word: they need no proof and no undoing."""

import math

import numpy as np
import pytest

from jupyter_jit.ir import F32, F64, State, const
from tests.backends.array_kernels import Kernel

rng = np.random.default_rng(0)


def test_independent_loops_are_not_tested_for_overlap():
    k = Kernel("f64[2C]", "f64[2C]")
    a, b = map(k.flat, k.inputs)
    k.each(k.dims(a), lambda i: k.store(a, k.warned("mul", k.load(a, i), k.load(b, i)), i))
    k.finish()
    assert k.plans == ["vp"]
    assert not any(op.name == "overlap" for op in k.optimised.walk())
    k.agrees(*rng.random((2, 7, 9)))
    a, b = rng.random((2, 700, 901))
    expected = a * b
    k.run(a, b, threads=3)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("type", [F32, F64], ids=str)
def test_a_compensated_sum_is_accurate_and_the_same_at_any_thread_count(type):
    k = Kernel(f"{type}[1C]")
    (a,) = k.inputs
    k.finish(k.sum(*k.dims(a), lambda i: k.load(a, i), type))
    assert k.plans == ["p", "v"]
    for size in (0, 1, 511, 513, 70_001, 3_000_001):
        data = rng.random(size).astype(type.dtype)
        (total,) = {k.run(data, threads=n)[0][0] for n in (1, 2, 3, 2, 7)}
        exact, eps = math.fsum(data.tolist()), float(np.finfo(type.dtype).eps)
        assert total == pytest.approx(exact, rel=2 * eps)


def test_a_sum_along_the_outer_axis():
    k = Kernel("f64[2C]", "f64[1C]")
    (a, out), (n, m) = k.inputs, k.dims(k.inputs[0])

    def row(i):
        k.each([m], lambda j: k.store(out, k.warned("add", k.load(out, j), k.load(a, i, j)), j))

    k.fold(n, (), row, independent=False)
    k.finish()
    assert k.plans[1] == "v"
    data, totals = rng.random((9000, 101)), np.zeros((3, 101))
    for threads, total in enumerate(totals, 1):
        k.run(data, total, threads=threads)
    assert len({total.tobytes() for total in totals}) == 1
    np.testing.assert_allclose(totals[0], data.sum(axis=0), rtol=1e-13)


@pytest.mark.parametrize("shift", [1, -1, 3, 40])
def test_a_roll_along_rows_loads_adjacent_elements(shift):
    k = Kernel("f64[2C]", "f64[2C]")
    (a, out), (n, m) = k.inputs, k.dims(k.inputs[0])
    k.each([n, m], lambda i, j: k.store(out, k.load(a, i, k.rolled(j, shift, m)), i, j))
    k.finish()
    assert k.plans == ["p", "v"]
    assert "gather" not in k.executable.code.llvm()
    for width in (1, 2, 8, 9, 41, 100):
        k.agrees(*rng.random((2, 3, width)))


def test_an_integer_product_wraps():
    k = Kernel("i64[1C]")
    (a,) = k.inputs
    k.finish(*k.fold(*k.dims(a), [const(1)], lambda i, p: [k.op("mul", p, k.load(a, i))]))
    assert k.plans == ["vp"]
    data = 2 * rng.integers(0, 99, 500_001) + 1
    assert k.run(data, threads=2)[0] == [data.prod()]


@pytest.mark.parametrize("shape", [(1, 300_001), (3, 100_001), (5, 0), (700, 301)])
def test_a_nest_is_shared_however_few_its_rows(shape):
    k = Kernel("i64[2C]", "i64[2C]")
    (a, out), (n, m) = k.inputs, k.dims(k.inputs[0])

    def element(i, j, total):
        k.store(out, k.op("add", k.load(out, i, j), k.load(a, i, j)), i, j)
        return [k.op("add", total, k.load(a, i, j))]

    k.finish(*k.fold(n, [const(7)], lambda i, s: k.fold(m, [s], lambda j, t: element(i, j, t))))
    data, sums = rng.integers(0, 99, shape), np.zeros(shape, int)
    # A busy machine may not wake the helper in time for one call.
    for calls in range(1, 5000):
        assert k.run(data, sums, threads=2)[0] == [7 + data.sum()]
        if k.threads == 2 or not data.size:
            break
    assert k.threads == 2 or not data.size
    np.testing.assert_array_equal(sums, calls * data)


@pytest.mark.parametrize("where", [0, 123_456, 399_999, None])
def test_any_thread_may_exit_or_warn(where):
    k = Kernel("f64[1C]", "i64[1C]", "f64")
    (a, index, kept), (n,) = k.inputs, k.dims(k.inputs[0])
    out = k.alloc(F64, n)

    def element(i):
        k.emit("check", [k.op("below", k.load(index, i), n)], state=State(5, (kept,)), cause=2)
        k.store(out, k.warned("div", const(1.0, F64), k.load(a, k.load(index, i))), i)

    k.each([n], element)
    k.finish(out)
    data, order = np.arange(400_000.0), rng.permutation(400_000)
    if where is not None:
        order[where] = -1
    for threads in (1, 2, 2, 5):
        (value,), warnings = k.run(data, order, 2.5, threads=threads)
        if where is None:
            assert warnings == {0: 2}
            np.testing.assert_array_equal(value[order > 0], 1 / order[order > 0])
        else:
            assert (k.point, value) == (5, 2.5)


@pytest.mark.parametrize("size", [0, 15, 1000, 300_003])
def test_copies_and_fills_among_parallel_loops(size):
    k = Kernel("f32[1C]", "f32[1C]", "f32[1C]")
    a, b, c = k.inputs
    k.emit("copy", [b, a])
    k.emit("fill", [a, const(2.5, F32)])
    k.each(k.dims(a), lambda i: k.store(c, k.op("add", k.load(a, i), k.load(b, i)), i))
    arrays = rng.random((3, size + 1), np.float32)
    expected = arrays.copy()
    expected[:, :size] = np.full(size, 2.5), arrays[0, :size], arrays[0, :size] + 2.5
    k.finish().run(*arrays[:, :size], threads=3)
    np.testing.assert_array_equal(arrays, expected)
