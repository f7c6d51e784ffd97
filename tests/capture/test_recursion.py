"""Functions that call themselves run natively, and exit into as many of Python's frames."""

import sys
import threading

import pytest

from tests.runtime.harness import Options, Session, native, partly_native, programs, same

NATIVE = """
## two calls
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
result = fib(15)

## from a loop, in a function that is not marked
# %%
def gcd(a, b):
    return gcd(b, a % b) if b else a
# %% jit
coprime = 0
for a in range(1, 200):
    coprime += gcd(a, 36) == 1

## mutual, with a recursion within the recursion
def expression(n):
    return term(n - 1) + 1 if n > 0 else 0
def term(n):
    return term(n - 2) * 2 if n % 3 == 0 and n > 0 else expression(n - 1) + 0.5
result = expression(17)

## backtracking, with a list and a global
def solve(board, row):
    global found
    if row == len(board):
        found += 1
        return
    for column in range(len(board)):
        if all(board[r] != column and abs(board[r] - column) != row - r for r in range(row)):
            board[row] = column
            solve(board, row + 1)
found, board = 0, [0] * 6
solve(board, 0)

## a closure with nonlocal, and words as arguments
# %%
def make():
    moves = 0
    def hanoi(n, source="A", spare="B", target="C"):
        nonlocal moves
        if n:
            hanoi(n - 1, source, target, spare)
            moves += 1 + (target == "C")
            hanoi(n - 1, spare, source, target)
        return moves
    return hanoi
hanoi = make()
# %% jit
for n in range(3, 7):
    result = hanoi(n)

## views, new arrays and a tuple as the result
def halves(a):
    if len(a) == 1:
        return a * 2, 1
    left, n = halves(a[: len(a) // 2])
    right, m = halves(a[len(a) // 2 :])
    return np.concatenate((right, left)), n + m
result = halves(np.arange(64.0))

## a method, and a function as an argument
# %%
class Area:
    def __init__(self):
        self.calls = 0
    def under(self, f, a, b):
        self.calls += 1
        if b - a < 0.01:
            return (b - a) * f((a + b) / 2)
        return self.under(f, a, (a + b) / 2) + self.under(f, (a + b) / 2, b)
area = Area()
# %% jit
for end in range(1, 4):
    result = area.under(math.sin, 0.0, end / 2)
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_recursion_is_native(script):
    session = native(script, but={"extent", "too-short"})
    assert session.count("native_runs") < 12


def test_a_caller_keeps_its_variables_when_results_of_several_shapes_are_boxed():
    partly_native("""
        def shape(value, depth):
            if isinstance(value, int):
                return "int", value
            if isinstance(value, float):
                return "float", (value, depth)
            if isinstance(value, tuple):
                return tuple(shape(item, depth + 1) for item in value)
            return [shape(item, depth + 1) for item in value]
        # %% jit
        log = []
        for n in range(6):
            log.append(shape(([(n, n * 0.5)] * 3, n << 15 * n), 0))
    """)


def test_an_overflow_deep_down_is_finished_by_python():
    partly_native("""
        def factorial(n):
            seen.append(n)
            return n * factorial(n - 1) if n else 1
        seen = []
        result = factorial(30)
    """)


def test_an_error_has_every_frame_in_its_traceback():
    session = same(
        """
        def down(n):
            a[n % 2] += n
            return 1 // n + down(n - 1) if n >= 0 else 0
        a = np.zeros(2)
        down(9)
        """,
        raises=ZeroDivisionError,
    )
    assert len(session.error[2]) == 11
    assert session.count("side_exits") == 1


def test_the_limit_is_pythons():
    session = partly_native("""
        def down(n):
            for k in range(2):
                n -= k
            return 1 + down(n) if n else 0
        shallow = down(700)
        try:
            down(-1)
        except RecursionError:
            caught = True
    """)
    assert session["caught"]


@pytest.fixture
def no_limit():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**7)
    yield
    sys.setrecursionlimit(limit)


@pytest.mark.usefixtures("no_limit")
def test_a_threads_stack_does_not_overflow():
    session = Session(Options(eager=True))
    script = "def down(n):\n    return (down(n - 1) * 3 + n) % 1009 if n else 1\nr = down(30_000)"
    size = threading.stack_size(1 << 19)
    thread = threading.Thread(target=session.execute, args=(script,))
    thread.start()
    threading.stack_size(size)
    thread.join()
    expected = 1
    for n in range(1, 30_001):
        expected = (expected * 3 + n) % 1009
    assert session["r"] == expected
    assert "recursion" in session.kinds()


@pytest.mark.parametrize("depth", [3, 70])
def test_no_reference_is_kept_on_the_way_back_or_in_an_exit(depth):
    session = Session(Options(eager=True))
    session.execute("""
        rows = [[1, 2], [2, 3]]
        def down(row, n):
            other = rows[n % 2]
            return down(other, n - 1) * other[1] + row[0] if n else 1
    """)
    first, down = session["rows"][0], session["down"]
    down(first, depth)
    before = sys.getrefcount(first)
    for _ in range(20):
        down(first, depth)
    assert sys.getrefcount(first) == before
    assert session.count("native_runs")


CACHED = """
## one int
@functools.cache
def f(n):
    return 0 if n == 1 else 1 + f(3 * n + 1 if n % 2 else n // 2)
total = 0
for n in range(1, 60):
    total += f(n)

## several arguments, in a generator
@functools.lru_cache(maxsize=None)
def f(amount, rate):
    if amount == 0:
        return 0.0
    return min(f(amount - coin, rate) + rate for coin in (1, 4, 5) if coin <= amount)
total = f(40, 0.5)

## no recursion, and a float as the key
@functools.cache
def f(x):
    return math.sqrt(x)
total = 0.0
for n in range(60):
    total += f(n % 7 * 0.5)
"""
_COUNTS = "info = tuple(f.cache_info())\n"


@pytest.mark.parametrize(**programs(CACHED))
def test_a_cached_function_keeps_its_results_and_counts(script):
    session = partly_native(f"import functools\n{script}{_COUNTS}")
    assert session.count("native_runs") < 5
    assert not any("`f`" in reason.text for _, reason in session.left_to_python())


def test_a_cached_function_goes_as_deep_as_in_python():
    same(f"""
import functools
@functools.cache
def f(n):
    return f(n - 1) + f(n - 2) if n > 1 else n
large = f(380)
try:
    f(10**5)
except RecursionError:
    caught = True
f.cache_clear()
again = f(200)
{_COUNTS}""")
