"""Loops that accumulate into array elements run in vectors, and leave memory as Python does."""

import numpy as np
import pytest

from jupyter_jit import explain, jit
from tests.generated import bench
from tests.generated.outcomes import Program

SETUP = """
random = np.random.default_rng(0)
n, m = 70, 11
a, b, c = random.normal(size=(3, n, n))
x, y, z = random.normal(size=(3, n))
k = np.arange(n)
"""
AROUND = "for i in range(n):\n    for j in range(m):\n        "
HELD = {
    "a product": AROUND + "x[i] += a[j, i] * y[j]",
    "columns of one row": AROUND + "c[i, 0] += a[i, 0] * y[j]; c[i, 1] -= y[j] / a[i, 1]",
    "several arrays": AROUND + "x[i] += y[j]; z[i] *= x[i]; k[i] += j",
    "some lanes": AROUND + "if y[j] > x[i]: x[i] = y[j] - 1",
    "uneven trips": "for i in range(n):\n    for j in range(i % 7):\n        x[i] += j * y[i]",
    "read back": "for i in range(n):\n    if y[i] > 0: x[i] = 1\n    z[i] = x[i]",
    "an exit midway": AROUND + "x[i] += 1 / float(i * m + j - 500)",
    "a warning midway": AROUND + "x[i] += y[j] / (i * m + j - 500)",
    "overlapping arrays": "y = x[3:]\n" + AROUND + "x[i] += y[j]",
}
NOT_HELD = {
    "a neighbour": AROUND + "x[i] += x[i - 1] * y[j]",
    "the same element under another index": AROUND + "c[i, 2] += y[j]; c[i, j] += 1",
    "a sum in order": "for i in range(n):\n    x[0] += y[i]",
}


def holds(source):
    found = bench.check(Program(SETUP, source), [bench.check_threads])
    assert found.tally["native runs"]
    return any("held" in op.attrs for each in found.switches for op in each.function.walk())


@pytest.mark.parametrize("name", HELD)
def test_held(name):
    assert holds(HELD[name])


@pytest.mark.parametrize("name", NOT_HELD)
def test_not_held(name):
    assert not holds(NOT_HELD[name])


def solve(lower, x):
    for i in range(len(x)):
        for j in range(i):
            x[i] -= lower[i, j] * x[j]


def add_up(totals, values, limit):
    for i in range(len(values)):
        if values[i] < limit:
            totals[1] += 60 / int(values[i])


def convolve(out, signal, taps):
    for i in range(len(out)):
        for j in range(len(taps)):
            out[i] += signal[i + j] * taps[j]


def vector_loops(function):
    return str(explain(function).to_json()).count("several iterations run at once")


def test_a_sum_into_an_element_is_regrouped_under_fast():
    rng, quick = np.random.default_rng(0), jit(fast=True, eager=True)(solve)
    lower, x = rng.normal(size=(90, 90)) / 20, rng.normal(size=90)
    expected = x.copy()
    solve(lower, expected)
    quick(lower, x)
    assert vector_loops(quick) == 1
    np.testing.assert_allclose(x, expected, rtol=1e-9)


@pytest.mark.parametrize("limit", [-1, 7, 99])
def test_a_regrouped_sum_is_right_at_an_exit(limit):
    values, quick = np.arange(200.0) % 6 + 1, jit(fast=True, eager=True)(add_up)
    values[150] = 0
    results = []
    for function in (add_up, quick):
        results.append(totals := np.array([5.0, -0.0]))
        try:
            function(totals, values, limit)
        except ZeroDivisionError:
            totals[0] = 0
    assert results[0].tobytes() == results[1].tobytes()
    assert vector_loops(quick) == 1


@pytest.mark.parametrize(("outputs", "taps"), [(100, 5), (5, 100), (37, 37)])
def test_either_loop_around_a_sum_may_be_the_long_one(outputs, taps):
    quick = jit(fast=True, eager=True)(convolve)
    signal, weights, out = np.arange(outputs + taps - 1.0), np.arange(taps) % 3.0, np.ones(outputs)
    quick(out, signal, weights)
    np.testing.assert_array_equal(out, 1 + np.correlate(signal, weights))
    assert vector_loops(quick) == 2
