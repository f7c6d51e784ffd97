import numpy as np
import pytest

from jupyter_jit.ir.cloning import equal
from jupyter_jit.ir.text import from_text, to_text
from tests.passes.loop_audit import compare, transformed
from tests.passes.loop_kernels import kernel

HEADER = """\
def f(x: "f64[1C]", y: "f64[1C]", p: "i64[1C]", q: "i64[1C]", A: "f64[2C]", B: "f64[2C]",
      C: "f64[2C]", n: "i64", k: "i64"):
    total = best = 0.0
    count = seen = 0
"""


def program(body, fast=False):
    return kernel(HEADER + "\n".join(f"    {line}" for line in body.split("\n")), fast=fast)


def loops(function):
    return [op for op in function.walk() if op.is_loop and not op.attrs["plan"].get("copy")]


def plans(body, fast=False):
    return [loop.attrs["plan"] for loop in loops(transformed(program(body, fast)))]


def outline(plan):
    return tuple("yes" if plan[way][0] else plan[way][1] for way in ("vector", "parallel"))


def inputs(n=8, k=0, **changes):
    arrays = {name: np.arange(20.0) * 3 % 7 for name in "xy"}
    arrays |= {name: np.arange(20) * 3 % 7 for name in "pq"}
    arrays |= {name: np.arange(144.0).reshape(12, 12) % 5 for name in "ABC"}
    return [*(arrays | changes).values(), n, k]


EACH = "for i in range(n): "
STENCIL = """\
for step in range(n):
    for i in range(1, n - 1):
        for j in range(1, n - 1):
            A[i, j] = B[i + 1, j] + B[i - 1, j] + B[i, j + 1] + B[i, j - 1] - 4.0 * B[i, j]"""
ESCAPE = """\
for row in range(n):
    for col in range(n):
        z = 0.0
        steps = 50
        for step in range(50):
            if z * z > 4.0:
                steps = step
                break
            z = z * z + x[col] * y[row]
        A[row, col] = float(steps)"""
PRODUCT = """\
for i in range(n):
    for j in range(n):
        s = 0.0
        for m in range(n):
            s += A[i, m] * B[m, j]
        C[i, j] = s"""
ROW_PRODUCT = """\
for i in range(n):
    for m in range(n):
        for j in range(n):
            C[i, j] += A[i, m] * B[m, j]"""
WARPING = """\
for i in range(n):
    for j in range(i + 1, n):
        D = zeros(n, n)
        for r in range(1, n):
            for c in range(1, n):
                D[r, c] = abs(A[i, r] - A[j, c]) + min(D[r - 1, c], D[r, c - 1])
        C[i, j] = C[j, i] = D[n - 1, n - 1]"""
FORCES = """\
for i in range(n):
    force = 0.0
    for j in range(n):
        if i != j:
            force += 1.0 / sqrt(abs(x[j] - x[i]) + 1.0)
    y[i] = force"""
ELIMINATION = """\
for m in range(n):
    for i in range(m + 1, n):
        for j in range(m + 1, n):
            A[i, j] -= A[i, m] * A[m, j]"""
SUBSTITUTION = """\
for i in range(n):
    s = y[i]
    for j in range(i):
        s -= A[i, j] * x[j]
    x[i] = s"""
RECURRENCE = """\
for i in range(k, n):
    s = 0.0
    for j in range(1, k):
        s += y[j] * x[i - j]
    x[i] = s"""
COMPACTION = """\
for i in range(n):
    if p[i] > 3:
        q[count] = i
        count += 1"""
EITHER = """\
for i in range(n):
    if x[i] > 3.0: y[i] = 0.0
    else: y[i] = y[i] * 2.0"""
COLLATZ = """\
for i in range(1, n):
    v = i
    steps = 0
    while True:
        if v == 1: break
        v = v // 2 if v % 2 == 0 else 3 * v + 1
        steps += 1
    p[i] = steps"""

BOTH = ("yes", "yes")
NEITHER = ("dependence", "dependence")
ROWS = ("inner-loop", "yes")
COLUMNS = ("yes", "outer-loop")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (STENCIL, [("inner-loop", "dependence"), ROWS, COLUMNS]),
        (ESCAPE, [ROWS, COLUMNS, ("carried-value", "outer-loop")]),
        (PRODUCT, [ROWS, COLUMNS, ("no-gain", "outer-loop")]),
        (ROW_PRODUCT, [ROWS, ("inner-loop", "outer-loop"), COLUMNS]),
        (FORCES, [BOTH, ("float-order", "outer-loop")]),
        (ELIMINATION, [("inner-loop", "dependence"), ROWS, COLUMNS]),
        (SUBSTITUTION, [NEITHER, ("float-order", "float-order")]),
        (RECURRENCE, [NEITHER, ("no-gain", "float-order")]),
        (COLLATZ, [BOTH, ("not-counted", "outer-loop")]),
        (COMPACTION, [("carried-value", "carried-value")]),
        (EITHER, [BOTH]),
        (EACH + "y[i] = x[i] + 1.0", [BOTH]),
        (EACH + "y[i] = y[i + 1]", [("yes", "dependence")]),
        (EACH + "y[i] = y[i - 1]", [NEITHER]),
        (EACH + "y[i] = y[0]", [NEITHER]),
        (EACH + "y[i] = y[n - 1 - i]", [NEITHER]),
        (EACH + "y[i + n] = y[i]", [BOTH]),
        (EACH + "y[2 * i] = y[2 * i - 1]", [("no-gain", "yes")]),
        (EACH + "y[-1 - i] = x[i]", [("no-gain", "backwards")]),
        (EACH + "y[i] = x[(i + 1) % n] + x[max(i - 1, 0)]", [BOTH]),
        (EACH + "y[i] = sin(x[i])", [("no-gain", "yes")]),
        (EACH + "q[p[i]] += 1", [("dependence", "yes")]),
        (EACH + "q[p[i]] = i", [NEITHER]),
        (EACH + "y[p[i]] += x[i]", [("dependence", "float-order")]),
        (EACH + "count += p[i]", [BOTH]),
        (EACH + "count = p[i] - count", [("carried-value", "carried-value")]),
        (EACH + "best = max(best, x[i])", [("float-order", "yes")]),
        (EACH + "\n    if p[i] == k: break", [("yes", "early-end")]),
        ("for i in range(3): y[i] = 0.0", [("short", "short")]),
    ],
)
def test_loops_get_these_plans(body, expected):
    assert list(map(outline, plans(body))) == expected
    compare(program(body), inputs)


@pytest.mark.parametrize(
    ("body", "text", "remedy"),
    [
        (
            "y[i] = y[i - 1]",
            "iteration i reads y[i - 1], which iteration i - 1 writes",
            "if it should see the old values, write to a second array",
        ),
        ("q[p[i]] = i", "iteration i writes q[p[i]], which another iteration may also write", ""),
        (
            "total += x[i]",
            "adding floats in another order would change the last digits of `total`",
            "--fast allows it",
        ),
        (
            "total = total * 0.5 + x[i]",
            "each iteration needs the value of `total` from the one before",
            "",
        ),
    ],
)
def test_reasons_are_in_the_users_words(body, text, remedy):
    (plan,) = plans(EACH + body)
    assert plan["vector"][2:] == plan["parallel"][2:] == (text, remedy)


def test_fast_is_not_offered_where_it_would_not_help():
    (plan,) = plans(EACH + "total += x[i]; y[i] = y[i - 1]")
    assert "--fast" not in plan["vector"][3] + plan["parallel"][3]


def test_fast_regroups_sums_and_scatters():
    (plan,) = plans(EACH + "total += x[i]; best = min(best, y[i])", fast=True)
    assert outline(plan) == BOTH
    assert plan["carried"] == (("add",), ("min",))
    (plan,) = plans(EACH + "y[p[i]] += x[i]; y[q[i]] -= 1.0", fast=True)
    assert (plan["owned"], plan["summed"], plan["deferred"]) == ((), (0,), ())


@pytest.mark.parametrize(
    "body",
    [
        "y[p[i]] = x[i] - y[p[i]]",
        "y[p[i]] += y[q[i]]",
        "y[p[i]] = y[q[i]] + 1.0",
        "old = y[p[i]]; y[q[i]] += 1.0; y[p[i]] = old + 1.0",
        "old = y[p[i]]; y[p[i]] = old + 1.0; x[i] = old",
    ],
)
def test_other_updates_are_not_sums(body):
    (plan,) = plans(EACH + body, fast=True)
    assert outline(plan) == NEITHER


def test_rare_stores_are_deferred():
    outer, *_, innermost = plans(WARPING)
    assert (outer["owned"], outer["deferred"]) == ((), (0,))
    assert innermost["vector"][2] == "iteration c reads D[r, c - 1], which iteration c - 1 writes"
    assert compare(program(WARPING), inputs)["parallel"] == 8


def test_a_slab_covers_an_inner_loop():
    outer, _ = plans("for i in range(n):\n    for j in range(2): y[3 * i + j + k] = 1.0")
    assert outer["owned"] == ((0, 0, 1, 3, 2),)


def test_variables_assigned_together_share_a_stamp():
    body = EACH + "\n    count = i\n    if p[i] > 3:\n        seen = i\n        best = x[i]"
    (plan,) = plans(body)
    assert plan["carried"] == (("last", 3), ("last", None), ("last", 3), ("stamp",))
    assert compare(program(body), inputs)["vector"] == 8


def test_no_stamp_is_mistaken_for_never():
    function = program("for i in range(k, n):\n    if p[0] == 0: seen = i")
    assert not +compare(function, lambda: inputs(n=5 - 2**63, k=-(2**63)))


def test_a_stamp_passes_through_an_inner_loop():
    body = "for i in range(n):\n    for j in range(i):\n        if A[i, j] > 3.0: seen = j"
    outer, inner = plans(body)
    assert outer["carried"] == (("last", 1), ("stamp",))
    assert inner["carried"] == (("last", 2), ("last", 2), ("stamp",))
    compare(program(body), inputs)


@pytest.mark.parametrize(
    ("k", "vector", "parallel"), [(0, 8, 8), (3, 0, 0), (-3, 8, 0), (-8, 8, 8)]
)
def test_an_offset_is_tested_at_run_time(k, vector, parallel):
    counts = compare(program(EACH + "y[i] = y[i - k] + 1.0"), lambda: inputs(k=k))
    assert (counts["vector"], counts["parallel"]) == (vector, parallel)


def test_overlap_is_tested_at_run_time():
    def shifted():
        memory = np.zeros(21)
        return inputs(x=memory[:-1], y=memory[1:])

    function = program(EACH + "y[i] = x[i] + 1.0")
    assert +compare(function, inputs) == {"fast": 8, "vector": 8, "parallel": 8}
    assert not +compare(function, shifted)


def test_loops_in_a_general_block_are_copies():
    every = [op.attrs["plan"] for op in transformed(program(PRODUCT)).walk() if op.is_loop]
    assert [plan.get("copy", False) for plan in every] == [False, False, False, True]


def test_plans_are_literals():
    function = transformed(program(WARPING))
    assert equal(from_text(to_text(function)), function)


LIST_LOOP = """
function (%items: object, %out: f64[1C], %n: i64) {{
  for ^loop 0, %n, 0 -> (%i: i64) {{
    poll[cause=0] state 0()
    %1: object = item %items, %i
    %row: f64[1C] = unbox %1
    %2: f64 = load %row, 0
    {}
    yield ^loop
  }}
  exit[cause=0] state 1()
}}
"""


@pytest.mark.parametrize(
    ("line", "parallel"),
    [
        ("store %out, %2, %i", "yes"),
        ("store %row, %2, 1", "dependence"),
        ("fill %out, %2", "dependence"),
        ("%3: f64[1C] = view[axes=(0,)] %out, %i, 2, 1\n store %3, %2, 1", "dependence"),
        ("append[cause=0, shapes=('float',)] %items, %2 state 0()", "objects"),
        ("%3: object = call[site=0, cause=0] %2 state 0()", "python-call"),
        ("%3: f64[1C] = alloc[zeroed=False, cause=0] 3 state 0()\n copy %3, %out", "yes"),
    ],
)
def test_threads_may_read_objects_but_not_change_them(line, parallel):
    (loop,) = loops(transformed(from_text(LIST_LOOP.format(line))))
    assert outline(loop.attrs["plan"]) == ("objects", parallel)
