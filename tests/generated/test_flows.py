"""Recursion, generators and handlers do what they do in Python, wherever native code exits."""

import pytest

from tests.generated import bench, flows
from tests.generated.seeding import check_many

_KINDS = [flows.recursion, flows.caches, flows.generators, flows.handlers]


@pytest.mark.bytecode
@pytest.mark.parametrize("kind", _KINDS)
def test_in_the_evaluator(kind):
    tally = check_many(kind, [flows.check_evaluated], 4, 0)
    assert tally["evaluated, exit forced"] > tally["programs"]


@pytest.mark.parametrize("kind", _KINDS)
def test_in_every_mode(kind):
    tally = check_many(kind, [flows.check_evaluated, bench.check_native], 4, 1)
    assert tally["programs that ran natively"] > tally["programs"] / 2
    assert tally["counting, exit forced"] > tally["programs"]
