import itertools
import math

import numpy as np
import pytest

from jupyter_jit.passes import reciprocals
from tests.backends.array_kernels import Kernel
from tests.passes.rewrites import rewrites

CASES = {
    "a constant": """
        for ^l 0, %n, 0 -> (%i: i64) {
          %1: f64 = load %a, %i
        - %2: f64 = div %1, 5.0
        - warn_float %2, %1, 5.0
        + %2: f64 = mul %1, 0.2
        + warn_float[of='div', site=0] %2, %1, 5.0
          store %a, %2, %i
          yield ^l
        }
        return
    """,
    "a divisor that changes, and one outside any loop": """
        for ^l 0, %n, 0 -> (%i: i64) {
          %1: f64 = load %a, %i
          %2: f64 = div %x, %1
          store %a, %2, %i
          yield ^l
        }
        %3: f64 = div %x, %y
        return %3
    """,
    "a bin's number": """
        for ^l 0, %n, 0 -> (%i: i64) {
          %1: f64 = load %a, %i
          %2: f64 = div %1, %x
          %3: f64 = mul %2, 10.0
          %4: i64 = cast %3
          store %b, %1, %4
          yield ^l
        }
        return
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_reciprocals(name):
    rewrites(CASES[name], reciprocals, fast=True)


def test_only_under_fast():
    lines = (x for x in CASES["a constant"].splitlines() if not x.lstrip().startswith("+"))
    rewrites("\n".join(line.replace("- ", "") for line in lines), reciprocals)


def test_extreme_numbers_give_the_same_results_and_warnings():
    k = Kernel("f64[1C]", "f64")
    (a, divisor), k.function.fast = k.inputs, True
    k.each(k.dims(a), lambda i: k.store(a, k.warned("div", k.load(a, i), divisor), i))
    k.finish()
    assert [op.name for op in k.optimised.walk()].count("div") == 1
    edges = [0.0, -0.0, 3.0, -5e-324, 1e-310, 1e-300, 1e300, math.inf, -math.inf, math.nan]
    for x, y in itertools.product(edges, repeat=2):
        k.agrees(np.full(19, x), y, rtol=1e-15)
