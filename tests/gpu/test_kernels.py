"""Each way of sharing a loop among threads gives Python's answer, and is the one that is chosen."""

import pytest

from tests.gpu.checking import launches, loops_on, on_gpu, source
from tests.runtime.harness import native, partly_native

pytestmark = pytest.mark.usefixtures("device")

DATA = "rng = np.random.default_rng(0)\nx, a = rng.random(5000), rng.random((70, 90))\n"


def run(body, arguments="x, a", setup="", **options):
    lines = "".join(f"    {line}\n" for line in body.strip().split("\n"))
    script = f"{DATA}{setup}\n# %% jit\ndef f({arguments}):\n{lines}# %%\nr = f({arguments})"
    return on_gpu(script, **options)


def test_statements_are_fused_into_one_grid_stride_kernel():
    session = run("y = 2 * x + 1\nreturn np.sqrt(y) * np.exp(-y)")
    assert launches(session) == 1
    for tuning in ("n += jj::teams<1>()", "const f64* JJ_RESTRICT x_", "JJ_READ(x_", "[idx("):
        assert tuning in source(session)


def test_a_nest_is_one_range_whose_neighbours_are_adjacent_in_memory():
    down_columns = "for j in range(90):\n  for i in range(a.shape[0]):\n    a[i, j] *= i - j"
    session = run(down_columns)
    (launch,) = (loop.launch for loop in session.loops() if loop.launch)
    assert launch.blocks > 1  # than would hold the 90 columns
    assert "uidx(90)" not in source(session)  # the rows' index is the quotient
    assert "uidx(i64(90))" in source(session)


def test_a_triangle():
    run("for i in range(70):\n  for j in range(i):\n    a[i, j] = i + j")


def test_a_loop_that_counts_down():
    run("for i in range(69, -1, -1):\n  a[i, 0] = x[i]\n  a[i, 1] += 1")


def test_a_nest_of_three():
    run("return b[:, 1:, ::2] + b[:, :-1, 1::2]", "b", "b = rng.random((14, 15, 40))")


@pytest.mark.parametrize(
    "stencil",
    [
        "a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2] - 4 * a[1:-1, 1:-1]",
        "b[1:, 2:, 1:-1] + b[1:, :-2, 1:-1] + b[1:, 1:-1, 2:] * b[1:, 1:-1, :-2] - b[1:, 2:, 2:]",
    ],
)
def test_a_stencil_is_staged_in_shared_memory(stencil):
    assert "__shared__" in source(run(f"return {stencil}", "a, b", "b = rng.random((14, 20, 70))"))


def test_a_difference_is_not_worth_staging():
    assert "__shared__" not in source(run("return a[1:, 1:] - a[:-1, :-1]"))


def test_whole_reductions():
    session = run("return x.sum(), x.argmin(), (x > 0.5).any(), a.max()")
    assert "jj::gather" in source(session)


def test_a_row_is_reduced_by_a_warp():
    assert "jj::reduce<32>" in source(run("return a.sum(axis=1), a.max(axis=1)"))


def test_tall_columns_are_reduced_in_shares():
    session = run("return b.sum(axis=0), b.argmax(axis=0)", "b", "b = rng.random((3000, 20))")
    assert max(loop.launch.blocks for loop in session.loops() if loop.launch) > 1


def test_a_few_long_rows_get_a_launch_each():
    body = "for i in range(len(b)):\n  s = 0.0\n  for v in b[i]:\n    s += v\n  out[i] = s"
    session = run(body, "b, out", "b, out = rng.random((4, 400_000)), np.zeros(4)", ulp=2000)
    assert launches(session) == 4


def test_steps_that_add_to_a_large_array_are_not_made_atomic(emulated):
    session = run("for t in range(5):\n  b += c", "b, c", "b, c = rng.random((2, 300_000))")
    assert launches(session) == 5
    assert not any("jj::accumulate" in text for text in emulated.sources)


def test_a_long_float32_sum_is_as_accurate_as_numpys():
    run("return b.sum()", "b", "b = rng.random(300_000, np.float32)", ulp=2)


def test_variables_keep_what_the_last_iteration_gave_them():
    session = on_gpu(f"""{DATA}count, s = 0, 0.0
# %% jit
for i in range(70):
    for j in range(i):
        v = a[i, j]
        s += v
        if v > 0.99:
            count += 1
            where = i * 100 + j
""", ulp=100)  # fmt: skip
    assert loops_on(session) == [1, 2]


def test_scatters_add_atomically():
    body = "h = np.zeros(20, np.int32)\nfor v in x:\n  h[int(v * 20)] += 1\nreturn h"
    assert "jj::accumulate" in source(run(body))
    assert "jj::accumulate" in source(
        run("np.subtract.at(a[0], k, x)", "a, k, x", "k = (x * 90).astype(int)", ulp=100)
    )


@pytest.mark.parametrize(
    "body",
    [
        "return np.cumsum(x), np.cumsum(a, axis=1)",
        "return x[x > 0.7], a[a < 0.2]",
        "s = 3\nfor i in range(len(x)):\n  s += int(x[i] * 9)\n  x[i] = s\nreturn s",
    ],
)
def test_scans(body):
    assert "jj::before" in source(run(body, ulp=100))


def test_a_product_of_matrices_is_left_to_cublas(emulated):
    run("return np.tanh(a @ a.T) @ a[:, ::2]")
    assert emulated.calls["matmul"] == 2


def test_a_loop_may_end_at_its_own_time_in_each_thread():
    body = "for i in range(len(k)):\n  n, steps = k[i], 0\n  while n > 1:\n"
    body += "    n = 3 * n + 1 if n % 2 else n // 2\n    steps += 1\n  k[i] = steps"
    assert loops_on(run(body, "k", "k = np.arange(700)")) == [2, 4]


def test_complex_numbers_and_subnormals():
    setup = "z, tiny = x + 1j * x[::-1], np.full(99, 1e-41, np.float32)"
    run("return z * z.conj() + 1j, tiny * 2", "z, tiny", setup)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("x[i] = x[i - 1] * 0.5 + x[i]", "which iteration i - 1 writes"),
        ("x[-i] = x[1 - i] * 2", "which iteration i - 1 writes"),
        ("x[i] = items[i % 2]", "Python object"),
        ("half[i] = x[i]", "float16"),
        ("x[i] = j0(x[i])", "`scipy.special.j0`, which only the CPU has"),
    ],
)
def test_a_loop_that_stays_on_the_cpu_says_why(statement, words):
    setup = "from scipy.special import j0\nitems, half = [1.0, 2.0], x.astype('f2')"
    script = f"{DATA}{setup}\n# %% jit\nfor i in range(1, 5000):\n    {statement}"
    (loop,) = native(script, target="gpu").loops()
    assert not loop.gpu.applied
    assert words in loop.gpu.reason.text


def test_loops_on_both_devices_take_turns():
    session = partly_native(f"""{DATA}
# %% jit
for step in range(3):
    x *= 0.9
    for i in range(1, 5000):
        x[i] = x[i - 1] * 0.5 + x[i]
        if x[i] > 1e9:
            break
""", target="gpu", ulp=16)  # fmt: skip
    assert (loops_on(session), loops_on(session, on_gpu=False)) == ([2], [1, 3])
