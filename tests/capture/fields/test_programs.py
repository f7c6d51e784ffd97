"""Programs on fields, which must do in native code just what they do in Python."""

import pytest

from tests.runtime.harness import native, partly_native, programs

SETUP = """
import jupyter_jit as jj
grid = jj.layout().pointer(6, 5).dense(4, 8)
a = np.zeros((24, 40), np.float32)
a[5:14, 9:30] = np.random.rand(9, 21)
a[18, 12] = 2
u, v = grid.fields(u=np.float32, v=np.float32)
u.from_numpy(a)
"""


def whole(script):
    """A script's own set-up ends at its `# %% jit`, if it has any."""
    return SETUP + "# %% jit\n" * ("# %% jit" not in script) + script


NATIVE = """
## a stencil at the top level
for i, j in u:
    v[i, j] = u[i - 1, j] + u[i + 1, j - 1] + u[i, j + 2] - 3 * u[i, j]
## in place, in order
for i, j in u:
    u[i, j] = u[i - 1, j] + u[i, j - 1] + u[i, j + 1]
## one field under two names
def blur(u, v):
    for i, j in u:
        v[i, j] = u[i, j - 1] + 1
blur(u, v)
blur(u, u)
blur(jj.read_only(u), u)
## swapped fields and trees
(w,), (x,) = grid.fields(w=np.float32), grid.fields(x=np.float32)
w.from_numpy(a)
# %% jit
def run(u, v, w, x):
    for step in range(3):
        x.clear()
        for i, j in w:
            if u[i, j] > 0.2:
                x[i, j] = w[i, j - 1] + u[i, j]
            v[i, j] = u[i + 1, j]
        u, v, w, x = v, u, x, w
    return u, w
result = run(u, v, w, x)
## a field that is there only on some paths
(w,), (x,) = grid.fields(w=np.float32), jj.layout().hash(6, 5).dense(4, 8).fields(x=float)
# %% jit
def f(u, w, x):
    extra = None
    for step in range(3):
        for i, j in u:
            x[i, j] += i
            if extra is not None:
                u[i, j] = extra[i - 1, j]
        w, x, extra = x, w, x
f(u, w, x)
## a loop does not see what it activates
for step in range(2):
    for i, j in u:
        if j < 35 and u[i, j] > 0.5:
            u[i, j + 5] += 1
## a loop still visits what it deactivates
seen = 0
for i, j in u:
    seen += u.is_active(i, j) + 2 * ((i, j - 8) not in u)
    if u[i, j] > 0.99:
        u.deactivate((i, j))
        u.deactivate(i + 4, j)
## reductions, generators and break
def f(u):
    total, count = 0, 0
    for i, j in u:
        total += u[i, j]
        count += u[i, j] > 0.5
    for i, j in u:
        if u[i, j] > 0.9:
            break
    return total, count, i, j, max(u[i, j] for i, j in u), u.shape, u.ndim, u.dtype
result = f(u)
## a scatter that outgrows its field
(m,) = jj.layout().hash(None, None).pointer(2, 3).dense(2, 2).fields(m=float)
points = np.random.randn(150, 2) * 40
# %% jit
for p in range(len(points)):
    i, j = int(points[p, 0] // 1), int(points[p, 1] // 1)
    for di in range(2):
        m[i + di, j] += points[p, 0]
## a loop that outgrows another tree
(w,) = jj.layout().pointer(100).bitmasked(4).fields(w=int)
(x,) = jj.layout().hash(100).bitmasked(2).dense(1).dense(4).fields(x=int)
(y,) = jj.layout().pointer(100).bitmasked(4).fields(y=int)
w.from_numpy(np.arange(400) % 7)
# %% jit
for i in w:
    if w[i] > 2:
        x[i] = y[i] = w[i - 1]
## vectors
p, q = grid.fields(p=(np.float32, 2), q=(np.float64, 3))
r, s = grid.interleaved().fields(r=(np.float32, 2), s=np.complex64)
# %% jit
for i, j in u:
    p[i, j] = u[i, j - 1], i
    p[i, j] += np.array([1.0, 0.5]) * u[i, j]
    r[i, j] = p[i, j] * p[i, j][1]
    q[i, j] = 1
    q[i, j, j % 3] = r[i, j, 0]
    s[i, j] = r[i, j, 1] * 1j + s[i - 1, j]
    last = q[i, j]
for n in range(2):
    r.deactivate(5, 9 + 8 * n)
## packed numbers
n, x, on = grid.quant(bits=10, step=1 / 64).fields(n=np.int16, x=np.float32, on=bool)
# %% jit
for i, j in u:
    n[i, j] = j - 20
    x[i, j] = u[i, j] - x[i, j - 1] / 2
    on[i, j] = n[i - 1, j] > 0
## a dense array beside a field
b = np.zeros((24, 40))
for i, j in u:
    b[i, j] = u[i, j] * a[i, j - 1]
    v[i, j] = b[i - 1, j]
## trees with other blocks
(w,) = jj.layout().dense(24, 40).fields(w=np.float32)
w.from_numpy(a[::-1])
# %% jit
for i, j in u:
    v[i, j] = w[i, j + 1]
    w[i, j] = 7
## a window that is staged
(w,) = jj.layout().hash(6, 10).dense(4, 4).interleaved().fields(w=(np.float32, 2))
w.from_numpy(np.random.rand(24, 40, 2))
# %% jit
for i, j in u:
    total = np.float32(0)
    for di in range(-4, 5):
        for dj in range(-8, 2):
            total += u[i + di, j + dj] * w[i - di, j, 1]
    v[i, j] = total
## a halo that is too narrow
def f(u, v, reach):
    for i, j in u:
        for d in range(-reach, reach + 1):
            v[i, j] += u[i + d, j - d] + u[i, j + int(4 * u[i, j])]
f(jj.block_local(u, 2), v, 2)
f(jj.block_local(u, 2), v, 4)
## warnings
u[6, 11] = 3e38
for i, j in u:
    v[i, j] = u[i, j] * 4 / u[i, j - 1]
## flags made in native code
def f(u, v):
    for step in range(2):
        source = jj.block_local(jj.read_only(u), 2)
        for i, j in source:
            v[i, j] += source[i + step, j - 2]
    return source
source = f(u, v)
"""

RAISING = """
## an index past the end
for i, j in u:
    v[i, j] = u[i, j] + 1
    v[i, j] += u[i + 7, j + 11]
## a negative index
u[0, 0] = 1
for i, j in u:
    v[i, j] = 5 if j < 3 else u[i - 1, j]
## half of another tree's block
(w,) = grid.fields(w=np.int8)
for i, j in u:
    w[i, j] = 16 * i
## too few bits
(w,) = grid.quant(bits=4).fields(w=np.uint8)
for i, j in u:
    w[i, j] = i
## a full list
(w,) = jj.layout().dense(24).dynamic(20).fields(w=int)
for i, j in u:
    w.append(i, j)
## too few indices
for i, j in u:
    if i > 9:
        u.is_active(i)
## a read-only field
frozen = jj.read_only(v)
for i, j in u:
    if i > 9:
        frozen[i, j] = 1
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_native(script):
    native(whole(script), but={"field-grew"})


@pytest.mark.parametrize(**programs(RAISING))
def test_an_exception_leaves_what_python_would(script):
    assert partly_native(whole(script), raises=...).error


def test_python_may_move_a_field_in_the_middle_of_a_loop():
    script = """
(w,) = jj.layout().pointer(24, 40).dense(2, 2).fields(w=float)
for i, j in u:
    w[i, j] += u[i, j]
    if j == 9:
        w.from_numpy(np.roll(w.to_numpy(), 5, 1))
        u.from_numpy(u.to_numpy() + 1)
"""
    partly_native(whole(script))


def test_a_loop_is_compiled_by_itself_where_the_layout_is_not_known_beforehand():
    script = """
(w,) = jj.layout().hash(24, 40).fields(w=np.float32)
both = [u, w]
# %% jit
def f(both, u, w):
    for field in both:
        for i, j in field:
            field[i, j] += 1
    for step in range(2):
        for i, j in u:
            w[i, j] = u[i, j]
        u, w = w, u
f(both, u, w)
"""
    assert "field-layout" in native(whole(script), but={"field-layout", "field-grew"}).kinds()


def test_the_layout_is_guarded_and_the_occupancy_is_not():
    session = native(f"""{SETUP}# %% jit
def total(u):
    s = 0.0
    for i, j in u:
        s += float(u[i, j])
    return s
# %%
sums = [total(u), total(v)]
u.from_numpy(np.ones((24, 40)))
sums += [total(u), total(grid.fields(u="f4", v="f4")[0])]
(w,) = jj.layout().hash(9, 9).fields(w=np.float32)
w[3, 3] = 1
sums.append(total(w))
""")
    first, second = session.variants()
    assert first.trigger is None
    assert second.trigger == (
        "assumed that `u` holds float32 in pointer(6, 5).dense(4, 8), "
        "but it is a field of float32 in hash(9, 9)"
    )


def test_the_report_has_one_loop_and_says_why_it_stays_in_order():
    session = native(whole("for i, j in u:\n    u[i, j] = u[i - 1, j]"))
    (loop,) = session.loops()
    assert (loop.depth, loop.vector.applied, loop.parallel.applied) == (0, True, False)
    assert "reads u[i - 1, j], which another iteration may write" in loop.parallel.reason.text
