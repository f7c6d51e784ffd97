import pytest

from jupyter_jit.passes import dce, interchange
from tests.generated import bench
from tests.generated.outcomes import Program
from tests.passes.rewrites import parse

SETUP = """
random = np.random.default_rng(0)
n, m = 7, 20
a, b = random.normal(size=(2, n, m))
cube, y = random.normal(size=(3, 4, m)), random.normal(size=m)
"""
COLUMNS = "for j in range(1, m - 1):\n    for i in range(1, n - 1):\n        "
REORDERED = {
    "a stencil": COLUMNS + "b[i, j] = a[i - 1, j] + a[i, j + 1]",
    "a stencil in place": COLUMNS + "a[i, j] = (a[i - 1, j] + a[i, j - 1] + a[i + 1, j]) / 3",
    "variables that outlive it": """
for j in range(m):
    w = y[j]
    for i in range(n):
        s = a[i, j] if a[i, j] > 0 else 0
        b[i, j] = w * s
""",
    "sums on the side": COLUMNS + "b[i, j] = 1; y[j] += a[i, j]",
    "a warning": COLUMNS + "b[i, j] = a[i, j] / (i - 3)",
    "three loops": """
for k in range(m):
    for j in range(cube.shape[1]):
        for i in range(len(cube)):
            cube[i, j, k] += i * j - k
""",
    "Fortran's order": "a = np.asfortranarray(a.T)\nfor i in range(m):\n  for j in range(n):\n"
    "    a[i, j] = i * j",
    # These fail the test before the nest, and run as written.
    "an index out of range": COLUMNS + "b[i, j] = a[i, j + 2]",
    "arrays that overlap": "a = b[::-1]\n" + COLUMNS + "b[i, j] = a[i, j - 1] + 1",
    "an empty inner loop": "n = 2\n" + COLUMNS + "b[i, j] = 1",
}
LEFT = {
    "along rows already": "for i in range(n):\n    for j in range(m):\n        b[i, j] = a[i, j]",
    "a diagonal neighbour": COLUMNS + "a[i, j] = a[i - 1, j + 1] + 1",
    "one total": COLUMNS + "b[i, j] = 1; y[0] += a[i, j]",
    "a running value": "s = 0.0\n" + COLUMNS + "s += a[i, j]; b[i, j] = s",
    "a check that may fail": COLUMNS + "b[i, j] = math.sqrt(a[i, j] + 2)",
    "a break": COLUMNS + "b[i, j] = 1\n        if a[i, j] > 1: break",
    "a triangle": "for j in range(m):\n    for i in range(j % n):\n        b[i, j] = 1",
    "a value read before the column is written": """
for j in range(m):
    top = a[0, j]
    for i in range(n):
        a[i, j] -= top
""",
    "a value used after the column": """
for j in range(m):
    for i in range(n):
        b[i, j] = s = a[i, j] * (i - 2)
    t = 1 / s
""",
}


def is_reordered(source):
    found = bench.check(Program(SETUP, source), [bench.Bench.run_stages, bench.check_threads])
    assert found.tally["native runs"]
    return any("spare" in op.attrs for each in found.switches for op in each.function.walk())


@pytest.mark.parametrize("name", REORDERED)
def test_reordered(name):
    assert is_reordered(REORDERED[name])


@pytest.mark.parametrize("name", LEFT)
def test_left(name):
    assert not is_reordered(LEFT[name])


def test_the_new_nest_has_no_way_out():
    function = parse("""
        %rows: i64 = dim[axis=0] %grid
        for ^j 0, %m, 0 -> (%j: i64) {
          poll
          for ^i 0, %n, 0 -> (%i: i64) {
            poll
            %1: bool = below %i, %rows
            check %1
            store %grid, %x, %i, %j
            yield ^i
          }
          yield ^j
        }
        return
    """)
    interchange.run(function)
    dce.run(function)
    outer, inner, spare, _ = (op for op in function.walk() if op.is_loop)
    assert [op.name for op in outer.walk()] == ["for", "for", "store", "yield", "yield"]
    assert inner.body.ops[0].operands[2:] == [outer.index, inner.index]
    assert spare.attrs == {"spare": True}
