"""Generators are folded into what goes over them, and are real again after an exit."""

import pytest

from jupyter_jit.runtime import limits
from tests.runtime.harness import native, partly_native, programs, same

_DEFINED = """
# %%
import itertools, operator, random
from functools import reduce
from itertools import count, islice, takewhile
log = []
def multiples(n, *, of=3):
    for i in range(n):
        log.append(i)
        if i % of == 0:
            yield i
    log.append(-1)
def fibonacci():
    a, b = 0, 1
    while True:
        yield a
        a, b = b, (a + b) % 1000
def pairs(n):
    for i in range(n):
        for j in range(i):
            yield i, j
        yield i, -1
def smoothed(values, weight):
    level = None
    for value in values:
        level = value if level is None else weight * value + (1 - weight) * level
        yield level
def inverses(n):
    for i in range(n):
        try:
            yield 1 / (i + 1)
        except ZeroDivisionError:
            continue
# %% jit
"""

LOOPS = """
## side effects keep their order
for x in multiples(N):
    log.append(x * 0.5)
else:
    log.append(-2)

## a break leaves the rest undone
total = 0
for k, x in enumerate(fibonacci(), 1):
    total += x
    if k == N:
        break

## nested loops, with two yields
total = 0
for i, j in pairs(N // 10 + 3):
    if j % 2:
        continue
    total += i * j

## a pipeline
warm = 0
for level in smoothed((x * x for x in multiples(N, of=2)), 0.1):
    warm += level > 23

## a slice asks for no item beyond its last
total = 0
for x in islice(multiples(10 * N), 2, N):
    total += x

## map, filter and takewhile
total, small = 0, lambda x: x < N
for x in map(lambda x: x * x, filter(lambda x: x % 2, takewhile(small, multiples(9 * N)))):
    total += x

## a yield inside try
total = 0.0
for x in inverses(N):
    total += x
"""


@pytest.mark.parametrize(**programs(LOOPS))
def test_a_loop_takes_over_its_generator_before_the_first_item(script):
    session = native(_DEFINED + script.replace("N", "40"), but={"runs-once"})
    assert session.count("native_runs") == 1


@pytest.mark.parametrize(**programs(LOOPS))
def test_a_loop_takes_over_a_running_generator(script, monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e-4)
    session = partly_native(_DEFINED + script.replace("N", "2000"), eager=False)
    assert "python-call" not in session.kinds()


CONSUMERS = """
## sums, with side effects
def f(n):
    return sum(multiples(n)), sum(0.1 * x for x in multiples(n)), sum(map(abs, range(-n, n)))

## draws
def f(n):
    return sum(1 for _ in range(n) if random.random() ** 2 + random.random() ** 2 < 1)

## a search stops the generator
def f(n):
    return any(x > 10 for x in multiples(n)), all(x < 999 for x in islice(fibonacci(), n))

## extremes
def f(n):
    return max(smoothed(multiples(n), 0.5)), min(multiples(0), default=-1)

## calls that want every item, with side effects
def f(n):
    word = "".join(random.choice("ACGT") for _ in range(n))
    days = set(random.randrange(365) for _ in range(n))
    return word, days, list(multiples(n)), sorted(multiples(n), key=lambda x: x % 7, reverse=True)

## a list comprehension that draws
def f(n):
    return sum([random.random() for _ in range(n)])

## products, exact sums and reductions
def f(n):
    mixed = reduce(lambda a, b: (a * 31 + b) % 1009, multiples(n))
    return mixed, math.prod(1 + 1 / (x + 1) for x in multiples(n)), math.fsum(inverses(n))

## several sequences, and more of itertools
def f(n):
    late = itertools.dropwhile(lambda x: x % 4 < 3, multiples(n))
    even = itertools.filterfalse(lambda x: x % 2, late)
    return sum(even), sum(map(operator.mul, range(n), range(5, n)))

## a counter takes its items as they come
from collections import Counter
def f(n):
    near = Counter((k % 4 + d, k % 3) for k in range(n) for d in (-1, 0, 1))
    return near, Counter(k % 3 * (1.0 if k % 2 else 1) for k in range(n))

## permutations of unknown length, with a key
def length(tour):
    return sum(abs(tour[i] - tour[i - 1]) for i in range(len(tour)))
def f(n):
    return min(itertools.permutations([k * k % 7 * 0.5 for k in range(n // 10)]), key=length)

## unpacking
def f(n):
    for i in range(n):
        a, b, c = (i * k for k in range(3))
    return a, b, c

## two loops in one call
def f(n):
    items = islice(itertools.cycle([3, 1, n]), 7)
    return sorted(items, key=lambda x: -x), list(itertools.product(islice(count(), 2), "ab"))
## by way of a variable
def f(n):
    odd = (x for x in count(1, 2))
    squares = map(lambda x: x * x, odd)
    return sum(takewhile(lambda x: x < n, squares))
"""


def test_a_handler_in_a_generator_is_compiled_before_it_is_needed():
    native("""
        def readings(lines):
            for line in lines:
                try:
                    yield float(line)
                except ValueError:
                    continue
        def warm(lines):
            return sum(1 for level in readings(lines) if level > 2)
        result = warm(["n/a", "1.5", "2.5", "3"] * 5)
    """)


@pytest.mark.parametrize(**programs(CONSUMERS))
def test_a_call_consumes_a_generator(script):
    native(f"{_DEFINED}{script}\nresult = f(40)\n")


EXITS = """
## a big integer in the generator, and in the sum
def powers(n):
    x = 1
    for _ in range(n):
        log.append(x)
        yield x
        x *= 3
def f(n):
    return sum(powers(n)), max(powers(n)), sum(x * 0.1 for x in powers(n))
result = f(50)

## a big integer among the items that are gathered
def f(n):
    return sorted(x**13 for x in multiples(n)), reduce(operator.mul, multiples(n), 1.5)
result = f(50)

## an item that stops the call stops the generator
def f(n):
    try:
        return set(x if x < 9 else [x] for x in multiples(n))
    except TypeError:
        return math.fsum(x * 1e290 for x in multiples(n))
result = f(50)

## too many items to unpack
def f(n):
    for i in range(n):
        try:
            a, b = (x for x in (count() if i == 7 else range(2)))
        except ValueError:
            log.append(i)
f(9)

## a big integer among the items that are counted
from collections import Counter
for n in range(4):
    counts = Counter(k % 3 << 25 * n for k in range(8))

## a big integer in the loop
x = 1
for k, y in enumerate(islice(multiples(300), 70)):
    x = x * 3 % 10**20 + y + k

## a generator that something else holds
shared, total = multiples(50), 0
for x in shared:
    total += x + next(shared, 0)

## finally runs when the loop breaks off
def tidy():
    try:
        yield from range(3)
        for i in range(9):
            yield i
    finally:
        log.append("closed")
for _ in range(3):
    for x in tidy():
        if x == 5:
            break
    log.append("after")

## a list that grows while it is gone over
queue = [1]
for x in filter(None, (x for x in queue)):
    if x < 30:
        queue.append(x + 1)

## a generator that is never started
def f(n):
    kept = []
    for i in range(n):
        kept.append(multiples(i, of=2))
    return [list(each) for each in kept]
result = f(5)
"""


@pytest.mark.parametrize(**programs(EXITS))
def test_python_goes_on_with_a_generator(script):
    partly_native(_DEFINED + script)


def test_an_error_in_a_generator_has_its_frames():
    script = """
def f(n):
    return sum(1 // (x - 9) for x in multiples(n))
f(20)
"""
    session = same(_DEFINED + script, raises=ZeroDivisionError)
    assert [name for _, name, _ in session.error[2]] == ["<module>", "f", "<genexpr>"]
    assert session.count("side_exits")
