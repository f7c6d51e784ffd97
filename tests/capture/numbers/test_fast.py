"""What --fast may change, and what it may not."""

import math

import numpy as np
import pytest

from jupyter_jit.capture.numbers import binary
from tests.capture.numbers.harness import EXITED, Compiled, bits, in_python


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


def test_a_complex_square_is_one_product():
    assert Compiled(power, complex, 2, fast=True).names().count("mul") == 4
