import itertools
import math
import operator

import numpy as np
import pytest

from jupyter_jit import passes
from jupyter_jit.ir import F64, Builder, Const, Function, State, Value
from jupyter_jit.ir.evaluator import evaluate
from jupyter_jit.ir.verifier import verify

EDGES = [0.0, -0.0, 1e-200, 1.5, -2.0, 3.0, 1e200, math.inf, math.nan]


class Patient:
    def interrupts(self, op):
        return False


def comparing(name, radius, fast):
    """`radius < hypot(x, y)`, or with `le`. Without a radius, it is a third input."""
    function = Function(fast=fast)
    x, y, r = function.body.params = [Value(F64) for _ in range(3)]
    builder = Builder(function.body)
    size = builder.op("libm", x, y, name="hypot")
    answer = builder.op(name, r if radius is None else Const(F64, radius), size)
    builder.emit("exit", state=State(0, (answer,)), cause=0)
    passes.optimise(function)
    verify(function)
    return function


def unconditional(function):
    return [op.name for op in function.body.ops]


def by_hypot(name, radius, x, y):
    with np.errstate(all="ignore"):
        return bool(getattr(operator, name)(radius, np.hypot(x, y)))


@pytest.mark.parametrize("name", ["lt", "le"])
@pytest.mark.parametrize("radius", [2.0, None])
@pytest.mark.parametrize("fast", [False, True])
def test_a_magnitude_is_compared_by_its_square(name, radius, fast):
    function = comparing(name, radius, fast)
    assert "libm" not in unconditional(function)
    for x, y, r in itertools.product(EDGES, repeat=3):
        # Capture has Python take a complex number with one infinite part and one NaN.
        if not (fast and math.isnan(x + y) and math.inf in (x, y)):
            (answer,) = evaluate(function, (x, y, r), Patient()).values
            assert answer == by_hypot(name, radius or r, x, y), (x, y, r)


@pytest.mark.parametrize("name", ["lt", "le"])
@pytest.mark.parametrize("radius", [2.0, 0.3, 1e-160, 1.3e154])
def test_points_on_the_circle_fall_as_hypot_has_them(name, radius):
    functions = comparing(name, radius, False), comparing(name, None, False)
    for angle, function in itertools.product(range(100), functions):
        x, y = radius * math.cos(angle), radius * math.sin(angle)
        (answer,) = evaluate(function, (x, y, radius), Patient()).values
        assert answer == by_hypot(name, radius, x, y), (x, y)


def test_a_radius_whose_square_vanishes_keeps_the_magnitude():
    assert "libm" in unconditional(comparing("lt", 1e-200, True))
