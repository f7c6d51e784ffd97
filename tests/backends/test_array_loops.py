"""The loops of whole-array code are taken at their word: they need no proof and no undoing."""

import itertools
import math

import numpy as np
import pytest

from jupyter_jit.ir import F32, F64, FALSE, I64, TRUE, State, const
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


SIZES = (0, 1, 7, 8, 9, 31, 33, 64, 100, 131)


@pytest.mark.parametrize("type", [F32, F64], ids=str)
def test_lanes_warn_as_scalars_do(type):
    k = Kernel(*[f"{type}[1C]"] * 3)
    a, b, out = k.inputs

    def element(i):
        x, y = k.load(a, i), k.load(b, i)
        ratio = k.warned("div", k.warned("sub", x, y), k.warned("mul", x, y))
        k.store(out, k.warned("add", k.op("abs", ratio), k.warned("sqrt", y)), i)

    k.each(k.dims(a), element)
    k.finish()
    assert "jj_replay" not in k.executable.code.llvm(), "no scalar code is needed"
    large = np.finfo(type.dtype).max
    for pair in itertools.product([0, -1, large, -large, np.inf, np.nan], repeat=2):
        for size, where in ((3, 2), (70, 5), (70, 69)):
            data = 1 + rng.random((3, size), type.dtype)
            data[:2, where] = pair
            data[0, 0] = np.nan if size == 70 else 3
            k.agrees(*data)


@pytest.mark.parametrize(("size", "at"), [(5, 3), (100, 41), (100, 32), (300_000, 299_000)])
@pytest.mark.parametrize(("second", "flags"), [(-np.inf, 1), (np.inf, 0), (np.nan, 0)])
def test_infinities_that_meet_in_a_sum_warn(size, at, second, flags):
    k = Kernel("f64[1C]")
    (a,) = k.inputs
    k.finish(k.sum(*k.dims(a), lambda i: k.load(a, i), F64))
    data = np.ones(size)
    data[[0, at]] = np.inf, second
    (total,), warnings = k.run(data, threads=2)
    np.testing.assert_equal(total, np.inf if second > 0 else np.nan)
    assert set(warnings.values()) == {flags} - {0}


@pytest.mark.parametrize("type", ["f32", "f64", "u8"])
@pytest.mark.parametrize("width", [2, 3, 6])
def test_columns(type, width):
    k = Kernel(f"{type}[2C]", f"{type}[2C]", f"{type}[2C]")
    n = k.dims(k.inputs[0])[0]
    a, b, c = (k.emit("reshape", [x, n, const(width)], [x.type])[0] for x in k.inputs)

    def row(i):
        backwards = k.op("sub", k.op("sub", n, 1), i)
        for column in range(width):
            k.store(b, k.op("add", k.load(a, i, column), k.load(a, backwards, 0)), i, column)
        k.store(c, k.load(a, i, 1), backwards, 1)

    k.each([n], row)
    k.finish()
    assert k.plans == ["vp"]
    for size in SIZES:
        k.agrees(*rng.integers(0, 200, (3, size, width)).astype(a.array.element.dtype))


@pytest.mark.parametrize("step", [-1, 2, -3, 9])
def test_indices_with_a_step(step):
    k = Kernel("i64[1C]", "i64[1C]", "i64", "i64")
    a, out, start, n = k.inputs

    def element(i):
        index = k.op("add", k.op("mul", i, step), start)
        k.store(out, k.op("add", k.load(a, index), i), index)

    k.each([n], element)
    k.finish()
    assert k.plans == ["vp"]
    for size in SIZES[1:]:
        span = (size - 1) * abs(step) + 1
        k.agrees(*rng.integers(0, 99, (2, span)), (span - 1) * (step < 0), size)


def test_rolls_by_any_amounts():
    k = Kernel("i64[1C]", "i64[1C]", "i64", "i64", "i64")
    a, out, first, second, period = k.inputs
    (n,) = k.dims(a)

    def element(i):
        once = k.op("mod", k.op("sub", i, first), n)
        twice = k.op("mod", k.op("add", second, once), n)
        phase = k.op("mod", k.op("add", i, first), period)
        k.store(out, k.op("add", k.op("sub", k.load(a, once), k.load(a, twice)), phase), i)

    k.each([n], element)
    k.finish()
    assert "gather" not in k.executable.code.llvm()
    shifts = [(0, 0, 0), (5, -7, 3), (-1000, 50, -4), (2**63 - 20, 2**63 - 9, 50), (-(2**63), 1, 1)]
    for size, numbers in itertools.product(SIZES, shifts):
        k.agrees(*rng.integers(0, 999, (2, size)), *numbers)


def test_extremes_tests_and_counts():
    k = Kernel("f32[1C]", "bool[1C]")
    a, flags = k.inputs

    def step(i, most, some, every, count, first):
        x, flag = k.load(a, i), k.load(flags, i)
        return (
            k.op("select", k.op("lt", most, x), x, most),
            k.op("or", some, k.op("ne", x, x)),
            k.op("and", every, flag),
            k.op("add", count, k.cast(flag, I64)),
            k.op("min", first, k.op("select", flag, i, 999)),
        )

    k.finish(*k.fold(*k.dims(a), [const(-np.inf, F32), FALSE, TRUE, const(3), const(999)], step))
    assert k.plans == ["vp"]
    for size, share in itertools.product(SIZES, (0.05, 1)):
        k.agrees(-1 - rng.random(size, np.float32), rng.random(size) < share)
