"""Arrays of every dtype and layout, and NumPy's functions on their elements, bit for bit."""

import pytest

from tests.runtime.harness import native, same

UPDATE = """
def update(a, out):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            out[i, j] = a[i, j] * a[i, -1 - j] + out[i, j]
    return out[1, 2], a[2][1]
"""


@pytest.mark.parametrize("dtype", "? i1 i2 i4 i8 u1 u2 u4 u8 e f d F D".split())
def test_every_dtype(dtype):
    data = f"a = (np.random.rand(3, 100) * 11 // 1 * 0.7).astype('{dtype}')\nout = a[::-1].copy()"
    native(f"{UPDATE}{data}\nr = update(a, out)")


@pytest.mark.parametrize("dtype", ["q", "g", ">f8", "O"])
def test_rare_dtypes_give_numpys_answer(dtype):
    same(f"{UPDATE}a = np.arange(12).reshape(3, 4).astype('{dtype}')\nr = update(a, a.copy())")


@pytest.mark.parametrize(
    "view", ["np.asfortranarray(a)", "a[:, 1:-1]", "a[::-1, ::-1]", "a[:, ::2]", "a.T[::3]"]
)
def test_every_layout(view):
    data = f"a = np.arange(1500.0).reshape(30, 50)\nx = {view}\na = a / 7\ny = {view}"
    native(f"{UPDATE}{data}\nr = update(x, y), update(y, y)")


UNARY = "exp expm1 log log1p log2 sin cos tan arctan sinh tanh sqrt absolute sign rint"
REAL = "square cbrt floor arcsinh degrees isnan signbit"
BINARY = "power divide"
REAL_BINARY = "arctan2 hypot minimum fmax remainder floor_divide logaddexp copysign"


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c16", "i4"])
def test_ufuncs_give_numpys_bits(dtype):
    is_real = dtype != "c16"
    calls = [f"np.{name}(x)" for name in f"{UNARY} {REAL * is_real}".split()]
    calls += [f"np.{name}(x, y)" for name in f"{BINARY} {REAL_BINARY * is_real}".split()]
    stores = "".join(f"    out[{n}, i] = {call}\n" for n, call in enumerate(calls))
    native(f"""
a = (np.random.uniform(1, 7, 200) + {0 if is_real else 0.3j}).astype("{dtype}")
out = np.zeros(({len(calls)}, 200), {"float" if is_real else "complex"})
for i in range(200):
    x, y = a[i], a[-i] // 2 + 1 if {is_real} else a[-i]
{stores}""")
