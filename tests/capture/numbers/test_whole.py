"""Elements of whole arrays: NumPy's values to the last digits, its warnings, and no way out."""

import itertools
import math
import random

import numpy as np
import pytest
from scipy import special

from jupyter_jit.capture import numbers
from tests.capture.numbers.harness import EXITED, Compiled, bits, edges, in_python, ordinary

NAMES = """exp exp2 expm1 log log2 log10 log1p power float_power sin cos tan arcsin arccos arctan
arctan2 sinh cosh tanh arcsinh arccosh arctanh hypot cbrt fmin fmax signbit deg2rad radians rad2deg
degrees logaddexp logaddexp2 heaviside fmod remainder floor_divide"""
COMPLEX_NAMES = "exp absolute square sqrt reciprocal sin cos sinh cosh isnan isinf isfinite"
UFUNCS = [getattr(np, name) for name in NAMES.split()]
UFUNCS += [special.erf, special.erfc, special.expit, special.ndtr]
UFUNCS += [special.log_expit, special.entr, special.xlogy, special.xlog1py]


def element(ufunc, *operands):
    return Compiled(lambda emit, *args: numbers.call(emit, ufunc, args), *operands, whole=True)


def assert_close(found, expected, row):
    assert found.dtype == expected.dtype
    if found.dtype == bool:
        assert found == expected, row
    else:
        info = np.finfo(found.dtype)
        np.testing.assert_allclose(found, expected, 8 * info.eps, info.tiny, err_msg=str(row))


@pytest.mark.parametrize("cls", [np.float32, np.float64])
@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_real_ufuncs_need_neither_numpy_nor_a_check(ufunc, cls):
    native = element(ufunc, *[cls] * ufunc.nin)
    assert not {op.name for op in native.emit.block.ops} & {"check", "ufunc", "libm"}
    for row in itertools.product(edges(cls), repeat=ufunc.nin):
        expected, messages = in_python(ufunc, *(np.full(2, x) for x in row))
        found, warned = native(*row)
        assert_close(found, expected[0], row)
        # Whether an infinite exponent warns depends on the CPU.
        assert warned == messages or ("power" in ufunc.__name__ and math.isinf(row[1])), row


@pytest.mark.parametrize("cls", [np.float32, np.float64])
@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, 0.5, 1.5, 2.5, -0.5, -1, -1.5, -2])
def test_small_constant_powers_are_arithmetic(exponent, cls):
    native = element(np.power, cls, exponent)
    assert "pow" not in native.names()
    for x in edges(cls):
        expected, messages = in_python(np.power, np.full(2, x), exponent)
        found, warned = native(x, exponent)
        assert_close(found, expected[0], x)
        assert warned == messages, x
        assert np.isnan(found) or np.signbit(found) == np.signbit(expected[0]), x


@pytest.mark.parametrize("cls", [np.complex64, np.complex128])
@pytest.mark.parametrize("name", COMPLEX_NAMES.split())
def test_complex_ufuncs_exit_only_for_extremes(name, cls):
    ufunc, info = getattr(np, name), np.finfo(cls)
    native = element(ufunc, cls)
    assert not {op.name for op in native.emit.block.ops} & {"ufunc", "libm"}
    for z in edges(cls):
        expected, messages = in_python(ufunc, np.full(2, z))
        if (outcome := native(z)) is EXITED:
            assert not (np.isfinite(expected[0]) and 1e-20 < abs(z) < info.max), z
        else:
            assert_close(outcome[0], expected[0], z)
            assert outcome[1] == messages, z


@pytest.mark.parametrize("cls", [np.complex64, np.complex128, np.int8, np.int64])
@pytest.mark.parametrize("exponent", [2, 3, 4, 13])
def test_whole_powers_have_numpys_bits(exponent, cls):
    native, rng = element(np.power, cls, exponent), random.Random(0)
    assert "numpy.power" not in native.names()
    for x in [*edges(cls), *(ordinary(cls, rng) for _ in range(20))]:
        expected, messages = in_python(np.power, np.full(2, x), exponent)
        outcome = native(x, exponent)
        if outcome is not EXITED or np.isfinite([x, expected[0]]).all():
            assert bits(outcome) == bits((expected[0], messages)), x
