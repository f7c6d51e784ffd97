"""Rules as loops use them together."""

import pytest

from tests.runtime.harness import native, programs, same

SMALL = """
## an ODE state that is split and joined
def rhs(y):
    x, v = np.split(y, 2)
    return np.concatenate((v, -x * np.hstack((1.0, x[1:] ** 2))))
def f(y):
    y = y.copy()
    for _ in range(50):
        y = y + 0.01 * rhs(y) + np.gradient(np.cumsum(y)) * 1e-3 + np.pad(np.diff(y), (1, 0)) / 99
    return y[0]
r = f(np.arange(6.0) / 7)
## a window's median, and a table of rates
def f(a):
    total = 0.0
    for i in range(len(a) - 5):
        window = sorted(a[i:i + 5])
        rates = np.array([window[2], 1.0, np.median(a[i:i + 4])])
        total += np.searchsorted(np.cumsum(rates), 1.3) + np.polyval(window, 0.5)
    return total
r = f(np.random.random(40))
"""

LARGE = """
## tables that are sorted or not
rng = np.random.default_rng(0)
tables, lengths = rng.random((900, 40)), rng.integers(2, 41, 900)
tables[::2].sort(1)
tables[1::4] = tables[1::4] * 0.3 + np.arange(40) / 50
keys, out = rng.random(900) * 1.2 - 0.1, np.zeros((900, 3))
keys[::7] = tables[::7, 1]
# %% jit
for i in range(900):
    x, t = keys[i], tables[i, :lengths[i]]
    out[i, 0] = np.interp(x, t, tables[0, :lengths[i]])
    out[i, 1], out[i, 2] = np.searchsorted(t, x), np.searchsorted(t, x, "right")
## finite volumes
u = np.random.random(300)
# %% jit
for _ in range(20):
    edge = np.pad(u, 1, mode="wrap")
    flux = 0.5 * (edge[1:] + edge[:-1]) - 0.1 * np.diff(edge)
    new = u - 0.01 * np.diff(flux) + np.linspace(0, 1e-3, len(u))
    if np.allclose(new, u):
        break
    u = new
    running = np.concatenate(([0], np.cumsum(u)))
## a field on a grid
def f(n):
    x, y = np.meshgrid(np.linspace(-1, 1, n), np.arange(n + 3) / n)
    z = x + 1j * y
    for _ in range(5):
        z = z * 0.5 + np.flipud(z.real) - np.triu(z.imag)
        dy, dx = np.gradient(np.round(z.real, 2), 0.1)
    return dx + dy
r = f(30)
"""

VIEWS = """
## of memory
def f(z):
    for i in range(9):
        re, d = z.real, np.diag(z)
        z[0, 0] += 1
        z.imag[1] = re[0] + d.real
    return re, d
r = f(np.ones((20, 20)) * (1 + 2j))
## of arrays that have none yet
def f(a):
    for i in range(9):
        z = a * 1j
        im = z.imag
        z += 1j
        re = z.real
        re += i
        a = a + im + z.real
    return a
r = f(np.ones(3)), f(np.ones(50))
"""


@pytest.mark.parametrize(**programs(SMALL))
def test_short_arrays_need_no_memory(script):
    (variant,) = [each for each in native(script).variants(ir=True) if each.loops]
    assert "alloc" not in variant.ir


@pytest.mark.parametrize(**programs(LARGE))
def test_long_arrays(script):
    native(script)


def test_a_loop_of_very_many_strided_stores_is_not_vectorised():
    (loop, *_) = native("a = np.ones((99, 5, 8))\n# %% jit\nr = a.repeat(3, 1) * 1").loops()
    assert loop.vector.reason.kind == "no-gain"


@pytest.mark.parametrize(**programs(VIEWS))
def test_parts_and_diagonals_stay_views(script):
    assert same(script).count("native_runs")
