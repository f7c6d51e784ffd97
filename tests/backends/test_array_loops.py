"""The loops of whole-array code are taken at their word: they need no proof and no undoing."""

import math

import numpy as np
import pytest

from jupyter_jit.ir import F32, F64, const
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
