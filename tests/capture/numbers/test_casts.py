"""Truth, indices and stores into arrays."""

import operator

import numpy as np
import pytest

from jupyter_jit.capture.numbers import Num, element, index, truth
from jupyter_jit.ir.types import SCALARS
from tests.capture.numbers.harness import CLASSES, Compiled, agree


def test_truth():
    agree(lambda emit, a: Num(bool, (truth(emit, a),)), bool, zip(CLASSES))


def test_index():
    def rule(emit, a):
        value = index(emit, a)
        return value and Num(int, (value,))

    agree(rule, lambda a: int(operator.index(a)), zip(CLASSES))
    assert Compiled(rule, bool).result is not None


@pytest.mark.parametrize("scalar", SCALARS.values(), ids=str)
def test_element(scalar):
    def rule(emit, a):
        parts = element(emit, a, scalar)
        return parts and Num(scalar.dtype.type, parts)

    def store(a):
        array = np.zeros(1, scalar.dtype)
        array[0] = a
        return array[0]

    agree(rule, store, zip(CLASSES))
