import itertools
import math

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


@pytest.mark.parametrize("name", ["lt", "le"])
@pytest.mark.parametrize("radius", [2.0, None])
def test_a_magnitude_is_compared_by_its_square_under_fast(name, radius):
    quick, exact = comparing(name, radius, True), comparing(name, radius, False)
    assert "libm" in unconditional(exact)
    assert "libm" not in unconditional(quick)
    for inputs in itertools.product(EDGES, repeat=3):
        # Capture has Python take a complex number with one infinite part and one NaN.
        if not (math.isnan(sum(inputs[:2])) and math.inf in inputs[:2]):
            answers = [evaluate(each, inputs, Patient()).values for each in (quick, exact)]
            assert answers[0] == answers[1], inputs


def test_a_radius_whose_square_vanishes_keeps_the_magnitude():
    assert "libm" in unconditional(comparing("lt", 1e-200, True))
