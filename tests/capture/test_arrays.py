"""Making arrays, copies and views. The harness compares strides, `.base` and identity too."""

import pytest

from tests.runtime.harness import native, partly_native, programs

NATIVE = """
## creation
def make(n):
    for i in range(2):
        made = (
            np.zeros(n), np.ones((n, 2), np.int32), np.full((2, n), 2.5), np.zeros([n, 1], int),
            np.zeros(n, dtype=bool), np.ones(n, "f4"), np.full(n, 7), np.zeros(0, complex),
            np.array([i, 0.5]), np.empty(shape=(n, 0)), np.full(n, np.nan), np.full(n, 3, np.uint8),
        )
    return made
r = make(3)
## creation from a model
def make(a):
    for i in range(2):
        made = np.zeros_like(a), np.ones_like(a, dtype=float), np.full_like(a, 3)
        made += (np.zeros(a.shape, a.dtype),)
    return made
c = np.ones((2, 3), np.int16)
r = make(c), make(c.T), make(c[0, ::2])
## written-out rows
def make(n):
    for i in range(2):
        made = np.array([1, n], dtype=float), np.array((True, i)), np.array([0.1, 2], np.float32)
    return made
r = make(5)
## a row whose type depends on its order
def make(a, b, c):
    for i in range(2):
        made = np.array([a, b, c]), np.array([c, b, a])
    return made
r = make(np.int8(1), np.uint8(2), np.float16(3))
## copies
def duplicate(a):
    for i in range(2):
        made = a.copy(), a.T.copy(), np.asarray(a), np.copy(a[1]), np.array(a[:, 1])
    return made
c = np.arange(12.0).reshape(3, 4).copy()
r = duplicate(c), duplicate(c.T), duplicate(c[::-1, ::2])
## views
def look(a):
    for i in range(2):
        made = a[i], a[:, i], a[1:, ::-2], a.T, a[..., None], a[5:2], a[-99:99], a[i][1:][::2], a[:]
    return made
c = np.arange(12.0).reshape(3, 4)
r = look(c), look(c.copy(order="F"))
## views of a new array
def rows(n):
    a = np.zeros((n, n))
    for i in range(n):
        row = a[i]
        row[i] = 1
    return row, a, a.T, row
r = rows(4)
## swapping buffers
def smooth(u, steps):
    v = u.copy()
    for _ in range(steps):
        for i in range(1, len(u) - 1):
            v[i] = (u[i - 1] + u[i + 1]) / 2
        u, v = v, u
    return u
u = np.arange(20.0) ** 2
r = smooth(u, 4), smooth(u, 3)
## attributes
a, s = np.ones((3, 4), np.float32), 0
for i in range(5):
    n, m = a.shape
    s += n * m + a.size + a.ndim + len(a) + len(a[0]) + a.shape[-1]
## a read-only and a broadcast array
a, s = np.broadcast_to(np.arange(4.0), (3, 4)), 0.0
for i in range(3):
    for j in range(4):
        s += a[i, j]
    row = a[i]
## an index that is a tuple or an element
a, order = np.zeros((4, 4)), np.array([2, 0, 3, 1], np.uint8)
for i in range(4):
    at = i, order[i]
    a[at] += a[order[-i]][i] + 1
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_is_native(script):
    native(script)


@pytest.mark.parametrize(
    "call", ["np.arange(i)", "np.array([[i, 1], [2, 3.5]])", "np.copy(a)", "np.ones_like(a)"]
)
def test_other_ways_to_make_an_array_cost_only_their_call(call):
    script = f"a = np.ones((4, 6)).T[::2]\nfor i in range(9):\n    made = {call}"
    native(script, but=["python-call", "whole-array"])


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("a[i] = i", IndexError),
        ("x = a[-i]", IndexError),
        ("x = np.zeros(9 - i)", ValueError),
        ("x = np.zeros((2 ** (i // 9 * 62), 4))", ValueError),
        ("x, y = a[: 2 + i // 9]", ValueError),
        ("small[0] = i * 20", OverflowError),
        ("small[0] = 1.0 if i < 9 else math.nan", ValueError),
        ("x = a[i if i < 9 else 1.0]", IndexError),
        ("(a if i < 9 else frozen)[0] = i", ValueError),
        ("x = np.full(2, i * 20, np.int8)", ...),
        ("x = np.array([1, i * 20], np.int8)", OverflowError),
    ],
)
def test_fails_as_numpy_does(statement, error):
    setup = "a, small, frozen = np.ones(9), np.ones(1, np.int8), np.frombuffer(bytes(8))\n"
    partly_native(f"{setup}for i in range(20):\n    {statement}", raises=error)


@pytest.mark.parametrize(
    "change",
    [
        "a.resize(100_000, refcheck=False)",
        "a.resize(3, refcheck=False)",
        "np.ndarray.resize(a, 3, refcheck=False)",
        "shrink(a)",
        "resize(3, refcheck=False)",
        "a.setflags(write=False)",
        "a.flags.writeable = False",
        "a.__setstate__(np.ones(2).__reduce__()[2])",
    ],
)
def test_an_array_that_python_changes_in_place(change):
    script = f"""
        def shrink(x):
            exec("x.resize(3, refcheck=False)")
        def run(a):
            resize = a.resize
            for i in range(40):
                a[i] += i
                if i == 20:
                    {change}
        a = np.ones(40)
        try:
            run(a)
        finally:
            a = a[:40].copy()
    """
    partly_native(script, raises=...)
