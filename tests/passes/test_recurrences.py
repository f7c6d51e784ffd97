import itertools
import math

import numpy as np
import pytest

from jupyter_jit.ir import clone, equal
from jupyter_jit.ir.evaluator import evaluate
from jupyter_jit.passes import dce, recurrences
from tests.passes.loop_audit import NoHost
from tests.passes.rewrites import parse, rewrites

EDGES = [0.0, -0.0, 1.0, -1.0, math.inf, math.nan]


def table(order, cost, compare="{}, {}"):
    """`a[i] = cost + min(...)`, or `max`, of `a[i - 1]`, which is %left, and of %x and %y."""
    first, second, third = order
    return f"""
        for ^l 1, 2, 0 -> (%i: i64) {{
          %before: i64 = sub %i, 1
          %left: f64 = load %a, %before
          %here: f64 = load %a, %i
          %cost: f64 = {cost} %here
          %1: bool = lt {compare.format(second, first)}
          %2: f64 = select %1, {second}, {first}
          %3: bool = lt {compare.format(third, "%2")}
          %4: f64 = select %3, {third}, %2
          %5: f64 = add %cost, %4
          store %a, %5, %i
          yield ^l
        }}
        return
    """


def test_the_cell_before_is_compared_last():
    before, after = (
        parse(table(["%x", *rest], "abs")) for rest in [("%left", "%y"), ("%y", "%left")]
    )
    recurrences.run(before)
    dce.run(before)
    assert equal(before, after)


def test_a_zero_whose_sign_may_show_keeps_its_place():
    rewrites(table(["%x", "%left", "%y"], "neg"), recurrences)


@pytest.mark.parametrize("compare", ["{}, {}", "{1}, {0}"], ids=["min", "max"])
@pytest.mark.parametrize(
    ("order", "cost"), [(("%left", "%x", "%y"), "neg"), (("%x", "%left", "%y"), "abs")]
)
def test_zeros_and_nans_come_out_the_same(order, cost, compare):
    original = parse(table(order, cost, compare))
    recurrences.run(reordered := clone(original))
    assert not equal(original, reordered)
    for left, x, y in itertools.product(EDGES, repeat=3):
        arrays = np.array([[left, 0.0]] * 2)
        for function, a in zip((original, reordered), arrays):
            evaluate(function, [0, 0, x, y, False, False, 0, a, *[None] * 4], NoHost())
        assert repr(arrays[0].tolist()) == repr(arrays[1].tolist())
