"""Containers and instances do what they do in Python, wherever native code exits."""

import pytest

from tests.generated import bench, containers, flows
from tests.generated.seeding import check_many

_KINDS = [containers.program, containers.private]


@pytest.mark.bytecode
@pytest.mark.parametrize("kind", _KINDS)
def test_in_every_mode(kind):
    tally = check_many(kind, [flows.check_evaluated, bench.check_native], 5, 0)
    assert tally["programs that ran natively"] > tally["programs"] / 2
    assert tally["counting, exit forced"] > tally["programs"]
