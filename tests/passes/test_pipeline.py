"""No pass changes an outcome, an array, an object or a warning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_jit.ir import to_text, verify
from jupyter_jit.passes import (
    PIPELINE,
    checks,
    cse,
    dce,
    forward,
    licm,
    optimise,
    peel,
    simplify,
    unroll,
)
from tests.passes.random_ir import observe, random_function

SEEDS = st.integers(0, 2**32)
PASSES = [checks, cse, dce, forward, licm, peel, simplify, unroll]


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def watcher(function, seed):
    """Returns an observer that fails at the first pass to change what three runs show."""
    expected = [observe(function, seed + run) for run in range(3)]

    def watch(name, function):
        verify(function)
        seen = [observe(function, seed + run) for run in range(3)]
        assert seen == expected, f"after {name}:\n{to_text(function)}"

    return watch


@pytest.mark.parametrize("module", PASSES, ids=lambda module: module.__name__.split(".")[-1])
@examples(25)
@given(SEEDS)
def test_a_pass_alone(module, seed):
    function = random_function(seed)
    watch = watcher(function, seed)
    module.run(function)
    watch(module.__name__, function)


@examples(60)
@given(SEEDS, st.permutations(PASSES))
def test_passes_in_any_order(seed, order):
    function = random_function(seed)
    watch = watcher(function, seed)
    for module in order:
        module.run(function)
        watch(module.__name__, function)


@examples(60)
@given(SEEDS)
def test_the_pipeline(seed):
    function = random_function(seed)
    optimise(function, watcher(function, seed))


@examples(40)
@given(SEEDS)
def test_simplify_leaves_nothing_to_do(seed):
    function = random_function(seed)
    simplify.run(function)
    once = to_text(function)
    simplify.run(function)
    assert to_text(function) == once


def test_the_observer_sees_every_pass():
    names = []
    optimise(random_function(0), lambda name, function: names.append(name))
    assert names == [name for name, _ in PIPELINE]
