"""Random draws give the libraries' streams, and leave their generators as the libraries do."""

import pytest

from tests.runtime.harness import native, partly_native

SETUP = """
import random
own, old, rng = random.Random(1), np.random.RandomState(2), np.random.default_rng(3)
deck, table, out = [1, 2.5, 3, 4, 5], np.arange(7.0), np.zeros(41)
"""
LISTS = "ints, chances = [4, 5, 6], [0.2, 0.3, 0.5]"
STATES = "\nstates = own.getstate(), repr(old.get_state(legacy=False))"


def loop(body, setup=""):
    return f"{SETUP}{setup}\nfor i in range(41):\n    {body}{STATES}"


@pytest.mark.parametrize(
    "body",
    [
        "x = random.random(), own.gauss(i, sigma=2), own.randint(-i, 6), own.randrange(1, 99, 7)",
        "own.shuffle(deck); x = own.choice(deck), own.choice('HT'), own.uniform(table[1], i)",
        "x = own.getrandbits(64), own.getrandbits(i), own.expovariate(2)",
        "x = np.random.randint(i + 1), old.randn(), old.choice([-1, 1]), old.rand(2, 2)",
        "x = old.gamma(i / 8, 2), old.beta(0.2 + i / 20, 0.7), old.chisquare(i + 1)",
        "x = rng.integers(6), rng.normal(size=3), rng.choice(table), rng.poisson(i)",
    ],
)
def test_draws_are_native(body):
    session = native(loop(body))
    assert "draws random numbers, which have to come in order" in repr(session.loops())


@pytest.mark.parametrize(
    "body",
    [
        "x = rng.choice(3, p=[0.5, 0, 0.5]), old.choice(table, p=table / 21), old.choice(ints)",
        "x = rng.choice(range(2, 9, 3), i % 3 + 1), old.choice(ints, 2, p=chances)",
        "x = -rng.choice(9, 3, False), -rng.choice(table, 7, False), -old.choice(9, 2, False)",
        "rng.shuffle(table); x = old.permutation(i + 1), rng.permutation(ints)",
        "(x,), (y, z) = own.choices(ints, chances), own.sample(range(i + 2), 2)",
        "x = own.triangular(0, 2), own.lognormvariate(0, 1), own.vonmisesvariate(1, i)",
    ],
)
def test_draws_that_are_made_of_others_are_native(body):
    native(loop(body, LISTS))


@pytest.mark.parametrize(
    "draw",
    [
        "rng.choice(2, p=[0.5, 0.5 + (i > 20)])",
        "old.choice(2, p=[i / 20, 1 - i / 20])",
        "-rng.choice(30 - i, 5, replace=False)",
        "own.sample(range(30 - i), 2)[0]",
        "own.choices([1, 2], [20 - i, 0])[0]",
    ],
)
def test_bad_weights_and_sizes_are_the_librarys_errors(draw):
    partly_native(loop(f"x = {draw}"), raises=ValueError)


def test_numpy_chooses_its_own_strings_from_the_list_as_it_is():
    body = """seen.append((old.choice(words, p=[0.3, 0.7]), rng.choice(["H", "T"])))
    if i == 30: words[1] = 'fog'"""
    session = partly_native(loop(body, "words, seen = ['sun', 'rain'], []"))
    assert not any("choice" in call.reason.text for call in session.variants()[0].calls)


def test_numpy_makes_one_array_of_a_mixed_list():
    partly_native(loop("x = rng.choice(deck), old.choice([1, 2.5]), rng.choice([True, False])"))


@pytest.mark.parametrize(
    "draw", ["own.randint(i, 20)", "old.normal(0, 20 - i)", "rng.choice(20 - i)"]
)
def test_a_bad_argument_is_the_librarys_error(draw):
    partly_native(loop(f"x = {draw}"), raises=ValueError)


def test_python_may_reseed_and_restore_in_between():
    body = """out[i] = own.gauss(0, 1) + old.randn() + (own.gauss_next or 0)
    if i % 7 == 2: own.seed(i); old.seed(i)
    if i % 11 == 4: own.setstate(saved)"""
    partly_native(loop(body, "own.gauss(0, 1); saved = own.getstate()"))


def test_a_method_that_is_replaced_is_called():
    setup = """
calls = 0
def loaded():
    global calls
    calls += 1
    return 0.5
class Loaded(random.Random):
    def random(self): return loaded()
other = Loaded()"""
    body = """out[i] = own.uniform(0, 4) + calls + other.uniform(0, 2)
    if i == 9: own.random = loaded"""
    partly_native(loop(body, setup))
