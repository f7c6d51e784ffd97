"""`itertools`, `next`, keys of `min` and `max`, starred names and patterns."""

import pytest

from jupyter_jit.runtime import limits
from tests.runtime.harness import native, partly_native, programs, same

_SETUP = """
# %%
from itertools import *
xs, words, table = [3, 1, 4, 1, 5], ["be", "a", "sea"], {"b": 2, "a": 7, "c": 7}
# %% jit
def f(n):
    out = []
    for k in range(n):
BODY
    return out
result = f(3)
"""

NATIVE = """
## products
for a, b, c in product(range(2), xs, (0.5, 1.5)):
    out.append(a + b * c)
for p in product((0, 1), repeat=n):
    out.append(sum(p))

## combinations and permutations
for a, b in combinations(xs, 2):
    out.append(a - b)
for p in permutations(range(4), n):
    out.append(p[k])
out.append(sum(a * b for a, b in combinations_with_replacement(range(k), 2)))

## chains, cycles and pairs
for x, y in zip(chain(xs, range(k), (7, 8)), cycle([1, -1])):
    out.append(x * y)
for a, b in pairwise(xs):
    out.append(b - a)
for x in repeat(k, 2):
    out.append(x)

## running totals
out.append(list(accumulate(xs)))
for x in accumulate(islice(count(k, 0.5), 4), lambda a, b: a * b):
    out.append(x)

## pipes over a dictionary
for value in map(lambda v: v + k, table.values()):
    out.append(value)
out.append(sum(filter(lambda v: v > 2, table.values())))

## next
out.append(next(x for x in count(k + 10) if x % 7 == 0))
out.append(next((x for x in xs if x > k + 3), None))
items = iter(xs)
out.append((next(items), next(items), next(iter(xs[:0]), k)))

## keys, where the first of equals wins
out.append(min(range(5), key=lambda i: abs(xs[i] - k)))
out.append((max(table, key=table.get), max(words, key=len), min(k, -2, key=abs)))
out.append(max(xs[:k], key=lambda x: (x % 2, -x), default=None))

## tuples and strings
out.append((max((x % 3, i) for i, x in enumerate(xs)), min(words), max((k, 1), (1, k))))

## starred names
first, *rest = k, 1, 2
*most, last = xs
head, *middle, tail = tuple(xs)
out.append((first, rest, most, last, head, middle, tail))

## patterns
match (xs, (k, 1), (1, k))[k]:
    case (1, other):
        out.append(other)
    case [first, *_, last] if first < last:
        out.append(last)
    case _:
        out.append(None)
match k:
    case [*_] | {}:
        out.append(0)
"""


def _cell(script):
    return _SETUP.replace("BODY", "".join(f"        {line}\n" for line in script.splitlines()))


@pytest.mark.parametrize(**programs(NATIVE))
def test_native(script):
    native(_cell(script))


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("next(x for x in xs if x > k + 3)", StopIteration),
        ("next(iter(xs[: 2 - k]))", StopIteration),
        ("a, b, *c = xs[: 3 - k]", ValueError),
        ("list(islice(xs, 1 - k))", ValueError),
        ("list(combinations(xs, 1 - k))", ValueError),
        ("min(xs[: 2 - k], key=abs)", ValueError),
    ],
)
def test_errors_are_pythons(statement, error):
    partly_native(_cell(statement), raises=error)


def test_an_iterator_that_was_running_is_taken_over(monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e-4)
    session = partly_native(
        """
        import itertools
        total = 0
        for p in itertools.permutations(range(7)):
            total += p[0] * p[total % 7]
        for a, b in itertools.pairwise(itertools.chain(range(3000), [1, 2])):
            total += a * b
        """,
        eager=False,
    )
    assert not session.left_to_python()


def test_an_iterator_that_can_run_the_users_code_is_pythons():
    same("""
        import itertools
        def noisy():
            global total
            for i in range(5):
                total *= 2
                yield i
        total = 1
        for x in itertools.chain(range(3), noisy()):
            total += x
        for x in itertools.chain.from_iterable([[1], noisy()]):
            total += x
        for x in itertools.cycle(noisy()):
            if (total := total + x) > 10**6:
                break
            total += total // 4
    """)


def test_a_statement_that_runs_once_is_compiled_for_a_long_generator():
    session = same("n = 600_000\ntotal = sum(i % 7 for i in range(n))", eager=False)
    assert session.count("native_runs") == 1
    assert not same("total = sum(i for i in range(60))", eager=False).count("compilations")
