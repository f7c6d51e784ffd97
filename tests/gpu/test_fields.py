"""Loops over sparse fields, and scatters that activate them, as kernels."""

import pytest

from tests.gpu.checking import launches, loops_on, on_gpu, source, transfers

pytestmark = pytest.mark.usefixtures("device")

SETUP = """
import jupyter_jit as jj
grid = jj.layout().{}
u, v = grid.fields(u=np.float32, v=np.float32)
cells = np.random.randint(9, 22, (90, u.ndim))
u.from_coordinates(cells, np.random.randint(1, 9, 90))
points = np.random.randint(0, 30, (600, 2))
w, flow = grid.fields(w=np.float32, flow=(float, 2))
# %% jit
"""


def test_a_block_of_threads_shares_a_block_and_stages_its_halo():
    script = """
for i, j, k in u:
    v[i, j, k] = u[i - 1, j, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1] - 4 * u[i, j, k]
"""
    session = on_gpu(SETUP.format("pointer(4, 4, 4).dense(8, 8, 8)") + script, ulp=0)
    assert "jj::team<256>" in source(session)
    assert "__shared__ f32" in source(session)


@pytest.mark.parametrize(
    "layout", ["pointer(8, 4).dense(4, 8)", "hash(None, 8).bitmasked(4, 4).interleaved()"]
)
def test_a_time_loop_activates_another_tree(layout):
    script = """
def run(u, v, w):
    total = 0.0
    for step in range(4):
        w.clear()
        source = jj.block_local(u, 1)
        for i, j in u:
            if u[i, j] > step:
                w[i, j] = source[i - 1, j] + source[i, j + int(u[i, j]) % 3]
        for i, j in w:
            v[i, j] += w[i, j]
            total += float(w[i, j])
    return total
total = run(u, v, w)
"""
    session = on_gpu(SETUP.format(layout) + script)
    assert loops_on(session) == [5, 7, 10]


@pytest.mark.parametrize(
    "layout", ["pointer(2, 2).pointer(4, 4).dense(4, 4)", "hash(None, None).bitmasked(2, 2)"]
)
def test_a_scatter_links_and_activates_on_the_device(layout):
    script = """
for p in range(len(points)):
    i, j = points[p]
    for d in range(2):
        w[i + d, j] += 1.0
        flow[i + d, j] += np.array([1.0, d]) * i
        v[i, j] -= u[i, j + d]
"""
    session = on_gpu(SETUP.format(layout) + script)
    assert launches(session) == 1


@pytest.mark.usefixtures("little_room")
def test_a_scatter_that_finds_no_room_is_undone_and_the_field_grows():
    script = "for p in range(len(points)):\n    w[points[p, 0], points[p, 1]] += 1.0"
    session = on_gpu(SETUP.format("pointer(8, 8).dense(4, 4)") + script, partly=True)
    assert "gpu-undone" in session.kinds()


def test_a_bad_index_leaves_what_python_would():
    script = "for i, j in u:\n    w[i, j] = u[i + 14, j] + 1"
    on_gpu(SETUP.format("pointer(8, 4).dense(4, 8)") + script, partly=True, raises=IndexError)


def test_values_stay_on_the_device_through_a_time_loop():
    script = """
def run(u, v, steps):
    for step in range(steps):
        for i, j in u:
            v[i, j] = u[i - 1, j] / 2
        u, v = v, u
run(u, v, 8)
"""
    session = on_gpu(SETUP.format("pointer(8, 4).dense(4, 8)") + script)
    assert (launches(session), transfers(session)[1]) == (8, 2)
