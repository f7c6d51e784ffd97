import math

import numpy as np
import pytest

from jupyter_jit.passes import powers
from tests.backends.array_kernels import Kernel
from tests.passes.rewrites import rewrites

pytestmark = pytest.mark.skipif(not powers._IS_BOUNDED, reason="this C library is always called")

EDGES = [0.0, -0.0, 1.0, -1.0, 2.0, 5e-324, 1e-160, 1e160, 1e308, math.inf, -math.inf, math.nan]


def c_pow(x, exponent):
    with np.errstate(all="ignore"):
        return np.float64(x) ** exponent


@pytest.mark.parametrize("exponent", [2, 3, 12, 0.5, 1.5, -1, -2, -1.5, -16])
def test_a_small_power_has_the_bits_of_pow(exponent):
    k = Kernel("f64[1C]", "f64[1C]")
    a, out = k.inputs
    k.each(k.dims(a), lambda i: k.store(out, k.op("libm", k.load(a, i), exponent, name="pow"), i))
    k.finish()
    assert k.plans == ["vp"]
    assert all(op.attrs["rare"] for op in k.optimised.walk() if op.name == "libm")

    rng = np.random.default_rng(0)
    scales = 2.0 ** np.concatenate([np.zeros(20_000), rng.uniform(-130, 130, 20_000) / exponent])
    # Halfway cases are common among short numbers, and a power of two has uneven neighbours.
    short, beside = rng.integers(2**26, 2**27, 999), 1 + np.arange(-99, 99) * 2.0**-53
    data = np.concatenate([EDGES, rng.normal(size=40_000) * scales, short, beside, EDGES])
    actual, expected = np.empty_like(data), np.array([c_pow(x, exponent) for x in data])
    k.run(data, actual)
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("exponent", ["%y", "0.3", "17.0", "0.0", "1.0"])
def test_other_powers_are_left(exponent):
    case = f"""
        for ^l 0, %n, 0 -> (%i: i64) {{
          %1: f64 = load %a, %i
          %2: f64 = libm[name='pow'] %1, {exponent}
          store %a, %2, %i
          yield ^l
        }}
        %3: f64 = libm[name='pow'] %x, 2.0
        return %3
    """
    rewrites(case, powers)
