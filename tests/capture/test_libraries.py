"""SciPy and tqdm in and around a loop."""

import pytest

from tests.runtime.harness import native, partly_native

BAR = """
import io
from tqdm import tqdm, trange
quiet = {"file": io.StringIO(), "mininterval": 0, "miniters": 1, "bar_format": "{n}"}
t = 0
# %% jit
"""
SHOWN = "\n# %%\nshown = quiet.pop('file').getvalue()"


@pytest.mark.parametrize("kind", ["csr_matrix", "csc_array"])
def test_sparse_buffers_are_arrays(kind):
    native(f"""
from scipy import sparse
A, x = sparse.{kind}(np.triu(np.arange(25.0).reshape(5, 5))), np.arange(5.0)
y = np.zeros(5)
for i in range(A.shape[0]):
    for k in range(A.indptr[i], A.indptr[i + 1]):
        y[i] += A.data[k] * x[A.indices[k]] / A.nnz + A.shape[1]
        A.data[k] *= 2
after = A.toarray()
""")


def test_scipy_may_replace_a_buffer():
    partly_native("""
from scipy import sparse
A, t = sparse.csr_array(np.eye(5)), 0
for i in range(5):
    t += A.data[0] + A.nnz
    if i == 2:
        A.data[0] = 0
        A.eliminate_zeros()
""")


def test_special_functions_join_a_loop_over_arrays():
    native(
        """
from scipy.special import gammaln, j0
k, t = np.arange(40), 0
for i in range(3):
    t += np.max(gammaln(k + i + 1) - j0(k * 0.1))
"""
    )


def test_remembered_special_functions_follow_their_arguments():
    script = """
from scipy.special import gammaln, j1
k, x, out = np.arange(40), np.zeros(40), np.zeros((6, 40))
def twice(a):
    return gammaln(a + 1)
for i in range(6):
    out[i] = twice(k) - twice(k * (i // 2)) + np.signbit(j1(x))
    kept = gammaln(k + 2)
    k[i] += 3
    x[i] = -0.0
"""
    native(script)


@pytest.mark.parametrize(
    "loop",
    [
        "for i in tqdm(range(9), **quiet):\n    t += i",
        "for j, i in enumerate(tqdm([1.5] * 9, **quiet)):\n    t += i * j",
        "bar = trange(9, **quiet)\nfor i in bar:\n    t += i + bar.n",
        "bar = tqdm(**quiet)\nfor i in range(9):\n    bar.update(2)\n    t += bar.n\nbar.close()",
    ],
)
def test_a_bar_advances_as_it_does_in_python(loop):
    session = native(f"{BAR}{loop}{SHOWN}", but=["python-call"])
    assert "bar.n" in loop or "harmless=True" in session.variants(ir=True)[0].ir


def test_a_loop_with_a_bar_in_a_function_is_compiled_by_itself():
    script = """
def total(n):
    t = 0
    for i in tqdm(range(n), **quiet):
        t += i
    return t
t = total(9)"""
    assert "new-bar" in partly_native(BAR + script + SHOWN).kinds()


def test_what_a_bar_goes_over_may_see_the_variables():
    script = """
def seen():
    for _ in range(9):
        yield t
for i in tqdm(seen(), **quiet):
    t += i + 1"""
    partly_native(BAR + script + SHOWN)


def test_a_callback_with_a_loop_is_native():
    session = partly_native("""
from scipy.integrate import solve_ivp
def slope(t, u):
    d = np.zeros_like(u)
    for i in range(1, len(u) - 1):
        d[i] = u[i - 1] - 2 * u[i] + u[i + 1]
    return d
end = solve_ivp(slope, (0, 1), np.linspace(0, 1, 30) ** 2).y[:, -1].copy()
""")
    assert session.count("native_runs") > 5
    assert not session.count("side_exits")
