"""What --fast may change, and what it may not."""

import itertools
import math

import numpy as np
import pytest

from jupyter_jit.capture.numbers import binary, call
from tests.capture.numbers.harness import EXITED, Compiled, bits, edges, in_python


def power(emit, a, b):
    return binary(emit, "**", a, b)


def test_a_square_calls_the_c_library_unless_fast():
    assert "pow" in Compiled(power, float, 2).names()


@pytest.mark.parametrize("cls", [float, np.float64, np.float32])
@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 6, 12, -1, -2, 0.5, 1.5, -0.5, -1.5])
def test_small_powers_multiply_and_keep_their_errors(cls, exponent):
    native = Compiled(power, cls, exponent, fast=True)
    assert "pow" not in native.names()
    for x in map(cls, [0.0, -0.0, 0.3, -2.5, 7.0, math.inf, -math.inf, math.nan]):
        actual, expected = native(x, exponent), in_python(pow, x, exponent)
        if isinstance(expected, Exception) or type(expected[0]) is complex:
            assert actual is EXITED
        elif expected[0] and math.isfinite(expected[0]):
            assert type(actual[0]) is cls
            assert actual == (pytest.approx(expected[0], rel=16 * float(np.finfo(cls).eps)), set())
        else:
            assert bits(actual) == bits(expected), x


@pytest.mark.parametrize("cls", [complex, np.complex64, np.complex128])
@pytest.mark.parametrize("symbol", ["<", "<=", ">", ">="])
@pytest.mark.parametrize("radius", [2, float])
def test_a_magnitude_is_compared_by_its_square(cls, symbol, radius):
    def rule(emit, z, r):
        return binary(emit, symbol, call(emit, abs, [z]), r)

    native = Compiled(rule, cls, radius, fast=True)
    assert "hypot" not in native.names()
    assert native(cls(1 + 2j), 2) is not EXITED
    radii = [2] if radius == 2 else [0.0, 1e-30, 2.5, -1.0, math.inf, math.nan]
    for z, r in itertools.product(edges(cls), radii):
        if (actual := native(z, r)) is not EXITED:
            expected = in_python(eval(f"lambda z, r: abs(z) {symbol} r"), z, r)
            assert bits(actual) == bits(expected), (z, r)


def test_a_complex_square_is_one_product():
    assert Compiled(power, complex, 2, fast=True).names().count("mul") == 4
