"""Loops, iterators and the statements around them."""

import pytest

from tests.runtime.harness import native, partly_native, programs, same

DATA = "a, m = np.arange(9.0), np.arange(12).reshape(4, 3)\nxs, t = [1.5, 2.5, 4.0], (1, 2.5, 3)\n"
HEADERS = [
    "x in range(7)",
    "x in range(9, -4, -3)",
    "x in range(m[0, 1], m[3, 0], np.int8(2))",
    "x in reversed(range(2, 20, 5))",
    "x in a[::-2]",
    "x in reversed(a)",
    "x in reversed(xs)",
    "x in t",
    "x in [1, 2, 3, 4]",
    "k, x in enumerate(xs, start=5)",
    "k, x, y in zip(a, xs, range(99))",
    "k, (x, y) in enumerate(zip(a, reversed(a), strict=True))",
    "(k, y), x in zip(enumerate(t), a)",
    "k, x, y in m",
]


@pytest.mark.parametrize("header", HEADERS)
def test_a_loop_is_native_from_its_start_and_from_the_middle(header):
    """The exit hands the iterator to Python, which hands it back at the next header."""
    session = native(
        f"""{DATA}
s = n = 0
for {header}:
    n += 1
    s = s * 2 + x
for outer in range(2):
    n = 0
    for {header}:
        n += 1
        s = s * 2 + x + (2**62 * (1 + (n == 2))) % 7
""",
        but=["overflow"],
    )
    assert session.count("side_exits") == 2


NATIVE = """
## while, break, continue and else
def search(n):
    i = found = 0
    while i < n:
        i += 1
        if i % 2:
            continue
        for j in range(2, i):
            if j * j == i:
                break
        else:
            found += 1
        if found > 12:
            break
    else:
        found = -found
    return i, found
r = search(10), search(100)
## conditions
s = 0
for i in range(40):
    if 3 < i <= 20 and not i % 3 or i in (30, 31):
        s += (i and 2) + (0 or i) + (1 if i > 9 else 0.5)
    if (k := i * i) > 900:
        s -= k
## tuples and swaps
a, b, p = 0, 1, (0.0, (1, 2))
for i in range(40):
    a, b = b, a + b
    x, (y, z) = p
    p = x + y, (z, y)
## extremes and rounding
best, worst, s = -math.inf, float("inf"), 0
for i in range(40):
    x = math.sin(i) * 10
    best, worst = max(best, x), min(worst, x, 3)
    s += round(x) + abs(int(x)) + divmod(i, 7)[1] + round(x, 2) + np.exp(x) + complex(x, i).imag
## match on numbers
s = 0
for i in range(20):
    match i % 4:
        case 0 | 1:
            s += 1
        case 2 if i > 9:
            s += 10
        case _:
            s -= 3
## a try block that nothing is raised in
s = t = 0.0
for i in range(1, 30):
    try:
        s += 1 / i
    except ZeroDivisionError:
        s = 0.0
    finally:
        t += 1
## a loop in a with block
import contextlib
s = 0
with contextlib.nullcontext(3) as k:
    for i in range(30):
        s += i * k
## lists of numbers
xs, ns, mixed, s = [0.5] * 20, list(range(20)), [1, 2.5] * 10, 0
for i in range(len(xs)):
    xs[i] += xs[i - 1] * ns[-i] + mixed[i]
## lists of lists, tuples and arrays
# %%
grid, pairs = [[1.0] * 5 for _ in range(5)], [(i, i / 2) for i in range(5)]
arrays, s = [np.arange(n + 1.0) for n in range(5)], 0.0
# %% jit
for i, x in pairs:
    for j in range(len(arrays[i])):
        grid[i][j] += x
        arrays[i][j] *= 2
        s += arrays[i][j] + grid[j][i]
## appending numbers
out, a = [], np.arange(20.0)
for i in range(20):
    out.append(i * 0.5)
    out.append(i)
## a range in a variable
rows, s = range(2, 20, 3), 0
for k in range(3):
    for i in rows:
        s += i * len(rows)
## arrays that may be one
def same_array(a, b):
    n = 0
    for i in range(9):
        n += a is b
    return n
a = np.ones(3)
r = same_array(a, a), same_array(a, a[:])
## a loop that does not run
def last(n):
    x = None
    for x in range(n):
        pass
    return x
r = last(0), last(3)
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_is_native(script):
    native(script)


AROUND_PYTHON = """
## print
s = 0.0
for i in range(50):
    s += i / 3
    if i % 10 == 0:
        print(f"{i:3d} {s:.2f} {s!r}", np.float32(s), "%d" % i, sep="|")
## a generator as the source
def squares(n):
    for i in range(n):
        print("making", i)
        yield i * i
s = 0
for x in squares(10):
    for j in range(x):
        s += j
## a loop inside a generator
def sums(n):
    for i in range(n):
        t = 0
        for j in range(50 * i):
            t += j
        got = yield t
        print(got)
g = sums(5)
r = next(g), g.send("x"), list(g)
## comprehensions
def table(n):
    x = "kept"
    squares = [x * x for x in range(n) if x % 2]
    grid = [[i * j for j in range(3)] for i in range(n)]
    return x, squares, grid, {i: i / 2 for i in range(n)}, sum(i for i in range(n))
r = table(10)
top = [k + 0.5 for k in range(20)]
## a caught error in each few iterations
s = caught = 0
for i in range(40):
    try:
        s += 10 // (i % 8)
    except ZeroDivisionError as error:
        caught += 1
## a with block in the loop
class Scope:
    def __enter__(self):
        print("in")
    def __exit__(self, kind, error, trace):
        print("out", kind)
        return True
s = 0
for i in range(4):
    with Scope():
        for j in range(30):
            s += 100 // (j - 20 * i - 5)
## a loop in an exception handler
def recover(n):
    try:
        raise KeyError(n)
    except KeyError:
        s = 0
        for i in range(n):
            s += i
        return s
    finally:
        for j in range(n):
            n += j
r = recover(30)
## a list that grows while it is read
xs = [1, 2]
for x in xs:
    if x < 20:
        xs.append(x + 2)
## a list that shrinks while it is read
xs, s = list(range(30)), 0
for x in xs:
    s += x
    xs.pop()
## an item of another type
xs, s = [1.0] * 200, 0
xs[77], xs[151] = True, 10**30
for x in xs:
    s += x
## tuples of several lengths in a list
def total():
    s, rows = 0, [(1, 2), (3, 4, 5), (0.5, None), ("a", 1)]
    for k in range(3):
        for row in rows:
            s += len(row) + k
    return s
r = total()
## a shared iterator
it, s = iter(range(30)), 0
for x in it:
    s += x
    if x == 10:
        break
rest = list(it)
## a global that an opaque call changes
# %%
k = 1
def bump():
    exec("k += 1", globals())
# %% jit
s = 0
for i in range(30):
    s += k
    if i % 10 == 9:
        bump()
## random numbers
import random
rng, s = np.random.default_rng(1), 0.0
for i in range(30):
    s += random.random() + rng.normal() + np.random.rand()
## dictionaries, sets and text
counts, seen = {}, set()
for i, letter in enumerate("mississippi"):
    counts[letter] = counts.get(letter, 0) + i
    seen.add(i % 3)
for letter, n in counts.items():
    first, *rest = n, n + 1, n + 2
size = len(seen)
## the variables of a running frame
def peek(n):
    s = 0
    for i in range(n):
        s += i
        if i == 20:
            print(sorted(locals().items()), eval("s + i"))
peek(30)
## super
class Base:
    def rate(self, x):
        return x * 2
class Derived(Base):
    def total(self, n):
        s = 0
        for i in range(n):
            for j in range(50):
                s += j
            s += super().rate(i)
        return s
r = Derived().total(10)
"""


@pytest.mark.parametrize(**programs(AROUND_PYTHON))
def test_stays_native_around_python(script):
    partly_native(script)


BUILT_BY_PYTHON = """
## a list of moves
def count(grid):
    s, moves = 0, [(0, 1), (1, 0), (-1, 0), (0, -1)]
    for i in range(1, 5):
        for dx, dy in moves:
            s += grid[i + dx, i + dy]
    return s
r = count(np.ones((6, 6)))
## slices of a list
xs, s = list(range(9)), 0
for k in range(3):
    for a, b in zip(xs[:-1], xs[1:]):
        s += a * b
## a dictionary of keywords
for i in range(9):
    style = {"sep": "-" * i}
    print(i, i, **style)
"""


@pytest.mark.parametrize(**programs(BUILT_BY_PYTHON))
def test_what_python_builds_is_used_natively(script):
    session = native(script, but=["python-call"])
    assert not any("`+=`" in reason.text for _, reason in session.left_to_python())


def test_what_python_returns_is_learnt_and_the_loop_stays_counted():
    script = "import random\ns = 0.0\nfor i in range(1000):\n    s += random.betavariate(2, 3) * i"
    (variant,) = partly_native(script).variants()
    assert [call.reason.text for call in variant.calls] == [
        "`random.betavariate` is left to Python"
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "k += v in (np.nan, None)",
        "k += v is np.nan",
        "k += values.count(v)",
        "k += names.get(v, 0)",
        "k += names[v]",
        "names[v] = k",
    ],
)
@pytest.mark.parametrize("source", ["values[i]", "np.nan if i % 3 else 1.0"])
def test_a_nan_is_found_by_its_identity(source, statement):
    same(f"""
        values, names, k = [1.0, np.nan, 1.0] * 4, {{np.nan: 5, 1.0: 7}}, 0
        for i in range(12):
            v = {source}
            k += 1
            {statement}
    """)


def test_print_does_not_end_the_native_run():
    session = native("for i in range(30):\n    print(i, i / 2)", but=["python-call"])
    assert session.count("native_runs") == 1


def test_a_loop_in_a_class_body_or_a_coroutine():
    same("""
        import asyncio
        class Table:
            total = 0
            for i in range(30):
                total += i
        async def work(n):
            s = 0
            for i in range(n):
                await asyncio.sleep(0)
                for j in range(n):
                    s += j
            return s
        r = Table.total, Table.i, asyncio.run(work(5))
    """)
