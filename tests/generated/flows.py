"""Random programs whose control leaves a frame in other ways: recursion, generators, exceptions."""

import re
import textwrap

import pytest

from jupyter_jit.capture import Experience
from jupyter_jit.runtime import regions
from tests.generated import bench
from tests.generated.outcomes import Program

_SETUP = """
xs, kept, a, box, count, total = [3, 1, 4, 1, 5], [], np.arange(6.0), Box(n=0, x=0.5), 0, 0
class Odd(ValueError):
    pass
class Within:
    def __enter__(self):
        kept.append(-1)
        return 2
    def __exit__(self, cls, error, trace):
        kept.append(-2)
        return cls is IndexError
within = Within()
def times(k):
    return lambda n: n * k
"""
# Each reads the int `n`, and may change the number `r`.
_WORK = [
    *("r += n", "r = r * 0.5 + n", "r += xs[n % 5]", "r += a[n % 6]", "count += 1", "box.n += n"),
    *("kept.append(n)", "a[n % 6] += 1", "xs[n % 5] = n", "r += note(n)", "r += box.bump(1)"),
    *("r = (r + 1) * 2**31", "r += 6 // (n - 2)", "r += xs[2 * n]", "r += fail(n == 3)"),
    "if n % 2:\n    WORK",
    "for j in range(n % 3):\n    WORK",
    *("with within as j:\n    r += j\n    WORK", "r += times(n + 2**40)(n % 3 * 2**30)"),
    "match n % 2 or {'a': n}:\n    case int(j):\n        WORK\n    case {'a': 2}:\n        WORK",
    "try:\n    r += xs.index(n) + xs[: n % 2].pop()\nexcept (IndexError, ValueError):\n    WORK",
    "try:\n    r += 6 % (n % 2)\n    WORK\nexcept ZeroDivisionError:\n    WORK",
    "try:\n    WORK\n    r += a[3 * n]\nexcept LookupError as error:\n    WORK\nfinally:\n    WORK",
    "try:\n    if n % 2:\n        raise Odd(n)\n    WORK\nexcept (KeyError, ValueError):\n    WORK",
]
_CATCHING = _WORK[-4:]


class _AllHandlers(set):
    def __contains__(self, wager):
        return bool(wager) and (wager[1] == "raises" or super().__contains__(wager))


def check_evaluated(running):
    """As `bench.check_evaluated`, with every handler compiled from the start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "Experience", lambda: Experience(lost=_AllHandlers()))
        bench.check_evaluated(running)


def filled(rng, text, **holes):
    """Each hole becomes one of its choices, at the indentation of its line."""
    holes = {"WORK": _WORK} | holes

    def fill(found):
        choice = filled(rng, rng.choice(holes[found[2]]), **holes)
        return textwrap.indent(choice, found[1])

    return re.sub(rf"((?:^ +)?)\b({'|'.join(holes)})\b", fill, text, flags=re.MULTILINE)


def _program(rng, cell, **holes):
    return Program(
        _SETUP, filled(rng, textwrap.dedent(cell), **holes), rng.choice([None, None, 0, 0, 1, 2, 4])
    )


_CALLS = [
    *("r += f(n - 1, v)", "r = f(n - 1, v) - f(n - 2, v)", "r += f(n - 1, v[1:])"),
    *("r += other(n - 1, v)", "r += f(v=v, n=n - 1) + len(v)", "r += f(n - 2, v * 2)"),
    "for k in range(1, 3):\n    r += f(n - k, v)\n    WORK",
    "r += sum(f(n - k, v) for k in (1, 2))",
    "r += max([f(n - k, v) for k in (1, 2)])",
    "try:\n    r += f(n - 1, v)\nexcept LookupError:\n    r -= 1",
]


def recursion(rng):
    cell = """
        def f(n, v):
            global count
            r = len(v)
            if n <= 0:
                WORK
                return r
            WORK
            CALL
            WORK
            return r
        def other(n, v):
            return other(n - 1, v) + 1 if n % 2 and n > 0 else f(n, v)
        START
    """
    starts = [
        "result = f(3, a)",
        "for i in range(2, 4):\n    total += f(i, a)",
        "result = f(4, xs)",
    ]
    return _program(rng, cell, CALL=_CALLS, START=starts)


def caches(rng):
    cell = """
        import functools
        @functools.cache
        def f(n, v):
            global count
            r = 1
            WORK
            if n > 0:
                CALL
            return r
        def other(n, v):
            return f(n, v) + 1
        try:
            for i in range(2, 5):
                total += f(i, (i % 2, 2))
        finally:
            info = tuple(f.cache_info())
    """
    return _program(rng, cell, CALL=_CALLS)


def handlers(rng):
    cell = """
        def g(n):
            global count
            r = 1
            WORK
            return r
        def f(r):
            global count
            for n in range(14):
                try:
                    CATCHING
                    r += g(n % 4)
                except ArithmeticError:
                    LEAVING
                r %= 1000
            return r
        result = f(0)
    """
    leaving = ["WORK", "continue", "pass", "if n > 10:\n    break", "if n > 11:\n    raise"]
    return _program(rng, cell, CATCHING=_CATCHING, LEAVING=leaving)


_YIELDING = [
    "for n in range(m):\n    WORK\n    yield n\n    WORK",
    "for n in range(m):\n    if n % 3:\n        yield n\n    else:\n        WORK",
    "for k in range(1, 3):\n    for n in xs[:k]:\n        yield n * k\n    yield k\nWORK",
    "while n < m:\n    n += 1\n    yield n\n    if n == 3:\n        return\n    WORK",
    "yield n\nWORK\nyield n + 1\nfor n in reversed(range(m)):\n    yield n",
    "for n in range(m):\n    try:\n        yield xs[2 * n]\n    except IndexError:\n        WORK",
    "for n in range(m):\n    try:\n        yield n\n    finally:\n        WORK",
    "for n in range(m):\n    yield sum(n * k for k in range(2))",
]
_SOURCES = [
    *("first(4)", "first(4)", "first(m=3)", "second(SOURCE)", "(n + 1 for n in SOURCE if n != 2)"),
    *("map(lambda n: 6 // (n + 1), SOURCE)", "filter(lambda n: n % 2, SOURCE)", "map(abs, xs)"),
    *("itertools.islice(SOURCE, 3)", "itertools.islice(SOURCE, 1, None)", "map(note, SOURCE)"),
    *("itertools.takewhile(lambda n: n < 3, SOURCE)", "itertools.islice(itertools.count(1), 4)"),
    *("(k + n for k, n in enumerate(SOURCE, 1))", "itertools.accumulate(SOURCE)"),
    *("map(abs, {3: 0, -1: 0, 2: 0})", "(k * n for k, n in itertools.combinations(xs[:3], 2))"),
    *("itertools.islice(itertools.cycle(xs), 7)", "itertools.chain(xs, range(2))"),
    *("itertools.dropwhile(lambda n: 6 // (n + 1) > 2, SOURCE)", "map(operator.mul, xs, range(3))"),
    *("itertools.filterfalse(None, SOURCE)", "itertools.starmap(max, enumerate(SOURCE))"),
]
_CONSUMERS = [
    "for n in SOURCE:\n    WORK",
    "for n in SOURCE:\n    if n == 1:\n        continue\n    WORK\n    if n == 3:\n        break",
    "for k, n in enumerate(SOURCE):\n    r += k\n    WORK\nelse:\n    WORK",
    "for m in SOURCE:\n    for n in first(m % 3):\n        WORK",
    "items = SOURCE\nWORK\nfor n in items:\n    WORK",
    *("r += sum(SOURCE)", "r += sum(n * 0.1 for n in SOURCE)", "r += max(SOURCE, default=0)"),
    *("r += any(n > 2 for n in SOURCE)", "r += min(SOURCE)", "kept.append([n for n in SOURCE])"),
    *("r += next(SOURCE, 5)", "r += next(SOURCE)", "r += min(SOURCE, key=lambda n: 6 // (n - 4))"),
    *("kept.append(max((n % 2, -n) for n in SOURCE))", "n, *rest = SOURCE\nr += n + len(rest)"),
    *("kept.append(list(SOURCE))", "kept.append(sorted(SOURCE, key=lambda n: 6 // (n - 4)))"),
    *("kept.append(set(SOURCE))", "kept.append('-'.join(str(n) for n in SOURCE))"),
    *("r += len(tuple(SOURCE))", "r += math.prod(n + 1 for n in SOURCE)", "r += math.fsum(SOURCE)"),
    *("r += functools.reduce(lambda s, n: s * 2**31 + n, SOURCE)", "n, m, k = SOURCE"),
    "r += sum([note(n) for n in SOURCE])",
    "kept.append(collections.Counter((n % 2, 6 // (n - 4)) for n in SOURCE))",
]


def generators(rng):
    cell = """
        import collections, functools, itertools, math, operator
        def first(m):
            global count
            n = r = 0
            YIELDING
        def second(items):
            last = 0
            for item in items:
                yield item + last
                last = item
        def f(r):
            global count
            for n in range(2):
                CONSUMER
            return r
        START
    """
    at_top = ["n = r = 0\nCONSUMER", "r = 0\nfor n in range(2):\n    CONSUMER"]
    starts = ["result = f(0)"] * 3 + at_top
    return _program(
        rng, cell, YIELDING=_YIELDING, SOURCE=_SOURCES, CONSUMER=_CONSUMERS, START=starts
    )
