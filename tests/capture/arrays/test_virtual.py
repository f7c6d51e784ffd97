"""Arrays that need not exist: that they behave as if they did, and that they then do not."""

import pytest

from jupyter_jit import passes
from jupyter_jit.runtime import bindings
from tests.capture.arrays.checking import engine
from tests.runtime.harness import partly_native, programs, same

# `a` and `b` are vectors, and `m` is a square matrix. `f` is called twice.
SCRIPT = """
class Box:
    pass
def look(*values, **_):
    del _
    seen.append(repr(values))
def ramp(size, by):
    return np.arange(1, size + 1) % 5 * by + 1
a, b = ramp({n}, 0.5), ramp({n}, 0.25)[::-1].copy()
m = ramp({n} * {n}, 2.0).reshape({n}, {n}).copy()
box, seen, kept = Box(), [], []
box.t = box.v = a * 0
# %% jit
{source}
# %%
results = [f(a, b, m), f(b, a, m)]
"""

BEHAVIOUR = """
## an alias sees a change in place
def f(a, b, m):
    t = a * 2
    u = t
    u += 1
    t[0] = -1
    return t + u, t, u
## an alias does not see a new binding
def f(a, b, m):
    t = u = a * 2
    for i in range(3):
        u = u + 1
    return t, u
## an alias that only some iterations make
def f(a, b, m):
    t, u = a * 2, b * 2
    for i in range(4):
        if i == 2:
            u = t
        u += 1
    return t, u
## a result does not see a later change to its operand
def f(a, b, m):
    t = a + b
    a[0] += 100
    b *= 2
    return t * 2
## nor one that a called function makes
def bump(x):
    x += 1
    return x
def f(a, b, m):
    t = a * 2
    return (t - 1) * bump(t) + a * 3 + bump(a)
## a view of a temporary writes through
def f(a, b, m):
    t = m + 1
    row, column, turned = t[1], t[:, 0], t.T
    row *= 2
    turned[0, 2] = -5
    return t.sum(), column.copy(), row + column
## a view of a temporary sees a change to it
def f(a, b, m):
    t = a * 2
    tail = t[1:]
    t -= b
    return tail.copy()
## a slice of an axis of length 1 may be empty
def f(a, b, m):
    t = (a * 2)[None]
    return t[1:] + 1, a[None][1:] * b
## a loop over a temporary that changes meanwhile
def f(a, b, m):
    t, total = a * 2, 0.0
    for x in t:
        t[-1] += x
        total += x
    return total
## a view at a loop's header of an array that is made further down
def f(a, b, m):
    t = m
    for i in range(4):
        row = t[0]
        for x in row[:2]:
            look(row, x)
        if i > 1:
            t = np.sqrt(m)
## a choice by index among arrays that exist on only some paths
def f(a, b, m):
    for i in range(9):
        a = (a, b)[i % 2]
        if i > 1:
            b = (a, np.sqrt(b).astype(np.float32))[i % 2]
            b *= 2
        kept.append(a + 1)
## buffers that swap
def f(a, b, m):
    old, new = a * 1, b * 1
    for i in range(5):
        new[:] = np.roll(old, 1) - new
        old, new = new, old
    return old, new
## a global temporary holds its last value
def f(a, b, m):
    global t, u
    for i in range(3):
        t = a * i
        u = t
        a += t
## each array that a list is given is a new one
def f(a, b, m):
    t = a * 1
    for i in range(3):
        kept.append(t)
        t = t + b
        t[0] = i
## a list sees a later change in place
def f(a, b, m):
    t = a * 1
    for i in range(3):
        kept.append(t)
        t += b
## an attribute and a variable hold one array
def f(a, b, m):
    for i in range(3):
        t = box.t = a * i
        t += 1
        box.t *= 2
    return t
## Python sees a temporary, and changes it
def spoil(x, **_):
    del _
    x[0] = -1
def f(a, b, m):
    for i in range(3):
        t = a * i
        look(t)
        spoil(t)
        b += t
## an exit in the middle of a chain
def f(a, b, m):
    big = 1
    for i in range(4):
        t = a * i
        u = t
        big *= 2**40
        u += b
        a += t
    return big, t, u
## results that nothing uses still warn
def f(a, b, m):
    for i in range(2):
        a / (b - b)
        unused = np.sqrt(-m)
        n = len(np.log(a * 0))
        x = (1e308 * m)[0, 0] + np.zeros_like((a - a) % 0)[0]
## the arm that `where` does not take still warns
def f(a, b, m):
    return np.where(a > 0, a, np.log(-a))
## a result that only one branch uses warns on the other
def f(a, b, m):
    t = a / (b - b)
    if a[0] > 99:
        return t
    return 0
## a stretch to no elements still warns
def f(a, b, m):
    return np.sqrt(-a) + m[:0]
## an operation that NumPy refuses does not warn
def f(a, b, m):
    try:
        np.sqrt(-a, out=b.astype(int))
    except TypeError:
        return 0
## a row is copied from a column as NumPy does it
def f(a, b, m):
    t = m * 2
    for i in range(3):
        m[i] = m[:, -1]
        t[i] = t[:, -1]
    return t
## complex products of infinities
def f(a, b, m):
    z = np.where(a > 2, np.inf, a).astype(complex)
    return (100 + 0j) * z, z * (z + 1j)
"""


@pytest.mark.parametrize("n", [3, 20], ids=["small", "lazy"])
@pytest.mark.parametrize(**programs(BEHAVIOUR))
def test_behaves_as_if_it_existed(script, n):
    session = same(SCRIPT.format(source=script, n=n))
    assert session.count("native_runs") or session.count("side_exits")


@pytest.mark.parametrize("n", [3, 20], ids=["small", "lazy"])
@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("a + b[: len(b) - i // 3]", ValueError),
        ("t = a.astype(int) ** (2 - i)", ValueError),
        ("t = 2 ** (a.astype(int) - i)", ValueError),
        ("t = a[: 3 - i].max()", ValueError),
        ("t = a[a.astype(int) * 0 + i // 3 * 99]", IndexError),
        ("t = (a * 2)[i // 3 * 99]", IndexError),
        ("t = a.astype(np.int8) + i * 50", OverflowError),
    ],
)
def test_an_unused_result_still_raises_with_the_earlier_changes_made(statement, error, n):
    source = f"def f(a, b, m):\n  for i in range(60):\n    b += 1\n    {statement}\n    m += 1"
    partly_native(SCRIPT.format(source=source, n=n), raises=error)


LOST_BETS = """
## a short extent changes
for i in range(300):
    total += (a[: 3 + i // 9 % 2] * 2).sum()
## an extent stops stretching
for i in range(300):
    total += (a * b[: 1 if i < 9 else 20]).sum()
## an extent starts to stretch
for i in range(300):
    total += (a * b[: 20 if i < 9 else 1]).sum()
## slices come to overlap
for i in range(300):
    k = 10 if i < 9 else 1
    a[k : k + 10] += a[:10]
    a %= 64
## arrays come to overlap
for i in range(300):
    c = b if i < 9 else a[::-1]
    a[:] = c + 1
## an exponent changes
for i in range(300):
    b = a ** (2.0 if i < 9 else 1.0 - i % 2)
    total += b[3]
## a window runs off the end
for i in range(300):
    total += a[i : i + 3].sum()
## a carried array changes its length
x = np.ones(3)
for i in range(300):
    x = x + 1 if i < 9 else a[: 2 + i % 3] * 2
    total += x.sum()
"""


@pytest.mark.parametrize(**programs(LOST_BETS))
def test_native_code_goes_on_after_a_lost_bet(script, monkeypatch):
    monkeypatch.setattr(bindings, "_STILL_NATIVE", 1e9)
    setup = "a, b, total = np.arange(20.0), np.ones(20), 0.0\n# %% jit\n"
    assert partly_native(setup + script).count("side_exits") < 50


def optimised(source, n=20):
    """Returns the one function that is compiled."""
    functions, optimise = [], passes.optimise
    with pytest.MonkeyPatch.context() as patch, engine(native=False):
        patch.setattr(passes, "optimise", lambda f: (functions.append(f), optimise(f)))
        session = same(SCRIPT.format(source=source, n=n), ulp=16)
    assert not session.left_to_python()
    (function,) = functions
    return function


def count(block, name):
    """An operation that `split` has copied into both arms of a branch counts once."""
    total = 0
    for op in block.ops:
        arms = op.blocks[:1] if op.attrs.get("split") else op.blocks
        total += (name in (op.name, op.attrs.get("name"))) + sum(count(b, name) for b in arms)
    return total


def function_of(body):
    return "def f(a, b, m):\n    " + body.replace("; ", "\n    ")


@pytest.mark.parametrize(
    ("body", "allocations", "loops"),
    [
        ("return 2 * a + b * b - 1", 1, 1),
        ("t = a - b; u = t * t; return np.sqrt(u + t * t)", 1, 1),
        ("g = lambda x: x * x + 1; return g(g(a) - b)", 1, 1),
        ("t = a * 2; t += b; t *= t; return t", 1, 1),
        ("a += 2 * b", 0, 1),
        ("np.multiply(a + 1, b, out=a)", 0, 1),
        ("return np.abs(a - b).max()", 0, 1),
        ("return ((a > 1) & (b < 2)).any()", 0, 1),
        ("return (m * m + 1).T", 1, 1),
        ("return a[2:] - 2 * a[1:-1] + a[:-2]", 1, 1),
        ("return np.roll(a, 1) + np.roll(a, -1) - 2 * a", 1, 1),
        ("return np.where(m > 2, m * a, b[:, None])", 1, 2),
        ("return ((a[:, None] - b) ** 2).min(axis=1)", 1, 2),
    ],
)
def test_a_chain_is_fused(body, allocations, loops):
    function = optimised(function_of(body))
    assert count(function.body, "alloc") == allocations
    assert count(function.body, "for") == loops


@pytest.mark.parametrize(
    "body",
    [
        "t = np.exp(a); return t * t + t",
        "t = np.exp(a); return t / t.sum()",
        "t = np.exp(a); return t + 1, t - 1",
        "t = np.exp(a); return t[1:] - t[:-1]",
        "t = np.exp(a); return np.roll(t, 1) + t",
        "return np.exp(m).argmax()",
        "return np.exp(m).std()",
    ],
)
def test_dear_work_is_done_once(body):
    assert count(optimised(function_of(body)).body, "exp") == 1


@pytest.mark.parametrize("body", ["return m * np.exp(a)", "return m @ np.exp(a)"])
def test_dear_work_is_not_done_for_each_row(body):
    nests = [op.body for op in optimised(function_of(body)).walk() if op.is_loop]
    assert [count(nest, "for") for nest in nests if count(nest, "exp")] == [0]


SMALL_LOOPS = """
## a carried state
def f(a, b, m):
    x, v = a * 1, b * 1
    for i in range(60):
        v += -x / np.linalg.norm(x) ** 3 * 0.01
        x = x + 0.01 * v
    return x, v
## a step through an inlined function
def slope(s):
    x, y, z = s
    return np.array([y - x, x * (2 - z) - y, x * y - z])
def f(a, b, m):
    s = a
    for i in range(60):
        k1 = slope(s)
        s = s + 0.01 * (k1 + slope(s + 0.01 * k1))
    return s
## rows of a table
def f(a, b, m):
    for i in range(60):
        for j in range(i % 3):
            d = m[i % 3] - m[j]
            a += np.cross(d, b) * (d @ d)
## a choice between two
def f(a, b, m):
    best = a * 1
    for i in range(60):
        trial = np.sin(m @ best - b * i)
        if trial.sum() > best.sum():
            best = trial
    return best
## a global and an attribute
def f(a, b, m):
    global x
    x, box.v = a * 1, b * 1
    for i in range(60):
        box.v = box.v - 0.5 * x
        x = x + box.v
## a matrix that is written out
def f(a, b, m):
    x = a[:2] * 1
    for i in range(60):
        c, s = math.cos(i), math.sin(i)
        x = np.array([[c, -s], [s, c]]) @ x
    return x
"""


@pytest.mark.parametrize(**programs(SMALL_LOOPS))
def test_a_loop_over_small_arrays_allocates_nothing(script):
    loops = [op for op in optimised(script, n=3).walk() if op.is_loop]
    assert loops
    assert not any(count(loop.body, "alloc") for loop in loops)
