"""`with`, `match` and inner functions are native, and exit into the right place."""

import pytest

from tests.runtime.harness import native, partly_native, programs, same

pytestmark = pytest.mark.bytecode

_DEFINED = """
# %%
import contextlib, warnings
from dataclasses import dataclass
log = []
class Depth:
    def __init__(self, swallows=False):
        self.level, self.swallows = 0, swallows
    def __enter__(self):
        self.level += 1
        return self.level
    def __exit__(self, cls, error, trace):
        self.level -= 1
        log.append(cls is None)
        return self.swallows
@dataclass
class Circle:
    r: float
@dataclass
class Box:
    w: float
    h: float
    @property
    def area(self):
        return self.w * self.h
class Cube(Box):
    pass
depth = Depth()
# %% jit
"""

NATIVE = """
## with, left in every way
def f(n):
    total = 0
    for i in range(n):
        with depth as outer, depth as inner:
            if i % 3 == 0:
                continue
            total += i * outer + inner
            if i == 20:
                return total
result = f(30), f(10)

## a manager that is made on the spot
def f(n):
    for i in range(n):
        with Depth() as level:
            log.append(level == i)
f(30)

## patterns of classes
shapes, total = [Circle(1.0), Box(2.0, 3.0), Cube(1.0, 1.0), Box(0.0, 1.0)] * 9, 0
for shape in shapes:
    match shape:
        case Circle(r):
            total += 3 * r * r
        case Box(0.0, h=h):
            total -= h
        case Box(area=area):
            total += area

## patterns of built-in classes
items, total = [1, 2.5, "ab", True] * 9, 0
for item in items:
    match item:
        case bool():
            total += 100
        case int(n) | float(n):
            total += n
        case str(text):
            total += len(text)

## patterns of mappings
events, total = [{"kind": "buy", "n": 1}, {"n": 2}, {"kind": "sell", "n": 5}, {}] * 9, 0
for event in events:
    match event:
        case {"kind": "buy", "n": n}:
            total += n
        case {"n": n}:
            total -= 10 * n

## a function that makes functions
def line(slope):
    def at(x: float, offset: int = 1) -> float:
        return slope * x + offset
    return at
def twice(g):
    return lambda x: g(g(x))
def f(n):
    total, last = 0, line(0.5)
    for i in range(n):
        new = line(i / 2)
        total += sum(map(twice(new), range(3))) + last(1)
        last = new
    return total
result = f(20)
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_native(script):
    native(_DEFINED + script)


EXITS = """
## a big integer and errors within with
x, quiet = 1, Depth(swallows=True)
for i in range(60):
    with depth, quiet:
        x = x * 3 + 1 // (i % 7)

## a library's manager sees the warnings of its block, and no others
zero = np.float64(0)
for i in range(9):
    for j in range(9):
        x = j * 0.5
    with np.errstate(all="ignore"):
        y = x / zero

## an attribute is missing, or a pattern has too many parts
shapes = [Box(1.0, 2.0) for _ in range(30)]
del shapes[20].h
for shape in [*shapes, Circle(1.0)]:
    try:
        match shape:
            case Box(w, h) | Circle(w, h):
                log.append(w + h)
    except TypeError:
        log.append(None)

## a function that was made is seen after an exit
def power(base):
    def of(n: int) -> int:
        return base**n
    return of
def f(n):
    for i in range(n):
        g = power(i)
        if g(15) > 10**20:
            return g(1), g.__annotations__ == {"n": int, "return": int}
result = f(30)

## a function that changes its own cell
def counter(n):
    def bump():
        nonlocal n
        n += 1
        return n
    return bump
def f(n):
    total = 0
    for i in range(n):
        bump = counter(i)
        total += bump() * bump()
    return total
result = f(30)

## an inner function that calls itself
def f(n):
    def ways(k):
        return ways(k - 1) + ways(k - 2) if k > 1 else n
    return ways(n)
result = [f(n) for n in range(12)]
"""


@pytest.mark.parametrize(**programs(EXITS))
def test_python_goes_on(script):
    partly_native(_DEFINED + script)


@pytest.mark.parametrize("method", ["__enter__", "__exit__"])
def test_an_error_in_a_manager_has_its_frames(method):
    script = f"""
class Failing(Depth):
    def {method}(self, *_):
        log.append(1 // (9 - i))
failing = Failing()
for i in range(20):
    with depth, failing:
        log.append(i)
"""
    session = same(_DEFINED + script, raises=ZeroDivisionError)
    assert session.count("side_exits")
