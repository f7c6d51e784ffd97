"""The ways of computing that only large arrays get, also run on the shapes that come after."""

import pytest

from jupyter_jit.capture.arrays import assignment
from tests.runtime.harness import native, partly_native

SCRIPT = """
rng = np.random.default_rng(0)
# %% jit
def f(a):
    {}
# %%
arrays = [np.asarray({}, order="{}") for shape in {}]
results = [f(a) for a in arrays]
"""


def run(body, shapes, make="rng.random(shape)", order="C", **options):
    session = native(SCRIPT.format(body, make, order, shapes), **options)
    assert session.count("native_runs") == len(shapes)
    assert session.count("compilations") <= 1
    return session.variants(ir=True)[0].ir


PLANES = [(300, 70), (9, 9), (10, 700), (13, 513), (77, 600), (4000, 11)]


@pytest.mark.parametrize(
    ("statement", "shapes", "order"),
    [
        ("a[1:-1] += a[2:] - a[:-2]", [(50_000,), (9,), (514,), (515,), (6147,), (400_000,)], "C"),
        ("a[700:] = a[:-700] + 1", [(50_000,), (9,), (701,), (1500,), (9900,)], "C"),
        ("a[1:-1, 1:-1] = a[2:, 1:-1] + a[:-2, 2:] + a[1:-1, :-2]", PLANES, "C"),
        ("a[1:-1, 1:-1] = a[2:, 1:-1] + a[:-2, 2:] + a[1:-1, :-2]", PLANES, "F"),
        ("a[3:-4] *= a[7:] - a[:-7]", PLANES, "C"),
        ("a[:, 1:] -= a[:, :-1]", PLANES, "C"),
        ("a[1:, :, :-1] += a[:-1, :, 1:]", [(40, 30, 20), (9, 9, 9), (100, 9, 10)], "C"),
    ],
)
def test_a_stencil_overwrites_its_array_a_band_at_a_time(statement, shapes, order, monkeypatch):
    monkeypatch.setattr(assignment, "_BEYOND_THE_CACHE", 8000)
    assert "independent=False" in run(statement, shapes, order=order, threads=2)


@pytest.mark.parametrize(
    "statement",
    ["a[:, :] = a.T + 1", "a[::-1] += a", "a[1:] = a[:-1] + a[50]", "a[:-1] += a[:0:-1]"],
)
def test_reads_at_no_fixed_distance_see_the_old_values(statement):
    run(statement, [(200, 200), (60, 60)], threads=2)


@pytest.mark.parametrize("name", ["sum", "mean", "var", "min", "argmin", "argmax", "prod", "any"])
@pytest.mark.parametrize("first", [(2000, 40), (20, 30)])
def test_columns_are_reduced_in_shares_or_in_registers(name, first):
    shapes = [first, (9, 9), (17, 1000), (515, 33)]
    make = "np.where(rng.random(shape) < 1e-3, np.nan, rng.integers(0, 3, shape))"
    run(f"return a.{name}(axis=0)", shapes, make, ulp=500, threads=2)


def test_a_tall_product_is_made_of_blocks():
    shapes = [(5000, 20), (9, 20), (1000, 300), (657, 20)]
    assert "matmul" in run("return a @ (a.T @ a)", shapes, ulp=16, threads=2)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("square", ["z * z", "z**2"])
def test_complex_arrays_overflow_natively(dtype, square):
    body = f"z = a * 0\n    for _ in range(30): z = {square} + a\n    return z, abs(z) < 2"
    run(body, [(50, 50)], f"(rng.random(shape) + 1j * rng.random(shape)).astype('{dtype}')")


def test_a_line_whose_elements_keep_needing_python_is_left_to_numpy():
    session = partly_native("""
        a, total = np.full(100, np.inf), np.zeros(100)
        # %% jit
        for _ in range(50):
            whole = a.astype(int)
            total += 1
    """)
    assert session.count("side_exits") < 10
    assert session.kinds() == {"whole-array"}


@pytest.mark.parametrize(
    "statement",
    [
        "a[b] = a[: b.sum()]",
        "a[a < 2] = a[::-1]",
        "a[a < 2] = np.flip(a)",
        "b[b[::-1]] = False",
        "c[c.T] = c[0, :1] & False",
    ],
)
def test_assigning_through_a_mask_reads_what_it_has_written_as_numpy_does(statement):
    partly_native(f"""
        a = np.random.rand(3000)
        b, c = a < 0.5, np.random.rand(50, 50) < 0.5
        # %% jit
        for _ in range(1):
            {statement}
    """)


@pytest.mark.parametrize("body", ["(a > 3).any(0)", "(a > 3).sum(0)", "a.max(0)", "a.sum(0)"])
def test_vectors_go_along_the_rows_when_columns_of_integers_are_reduced(body):
    ir = run(f"return {body}", [(600, 500), (9, 9), (515, 33)], "rng.integers(0, 5, shape)")
    assert "at once through the loop within" in ir


@pytest.mark.parametrize("shape", [(300, 3), (500, 30), (901, 11)])
def test_the_product_of_a_matrix_and_its_transpose_stays_exactly_symmetric(shape):
    body = "c = a @ a.T\n    return (c == c.T).all()"
    run(body, [shape], threads=2)


def test_a_target_whose_elements_share_memory_is_left_to_numpy():
    partly_native("""
        b = np.zeros(100)
        t = np.lib.stride_tricks.sliding_window_view(b, 5, writeable=True)
        # %% jit
        for _ in range(30):
            t = t[1:]
            t += 1
    """)


LINES = [(300_000,), (13,), (256,), (4096,), (4097,), (32_769,), (262_145,)]


@pytest.mark.parametrize("chance", [0, 0.002, 0.5, 1])
def test_a_long_mask_is_searched_in_blocks(chance):
    make = f"rng.random(shape) * (rng.random(shape) < {chance})"
    run("return a[a > 0], len(np.flatnonzero(a))", LINES, make, threads=2)


@pytest.mark.parametrize("place", ["0", "shape[0] // 2", "shape[0] - 1", "-1"])
@pytest.mark.parametrize("test", ["==", "!="])
def test_one_element_anywhere_decides_any_and_all(place, test):
    make = f"np.arange(*shape) {test} {place}"
    run("return a.any(), a.all(), a.max(), a.min()", LINES, make, threads=2)


def test_the_blocks_of_a_tall_product_run_on_our_threads():
    script = SCRIPT.format("return a @ np.ones((40, 30))", "rng.random(shape)", "C", [(9000, 40)])
    assert native(script, ulp=16, threads=2).loops()[0].parallel.applied
