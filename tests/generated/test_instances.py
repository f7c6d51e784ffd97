"""Instances do what they do in Python, under any of their names and wherever native code exits."""

import pytest

from tests.generated import bench, flows, instances
from tests.generated.seeding import check_many


@pytest.mark.bytecode
def test_in_every_mode():
    tally = check_many(instances.program, [flows.check_evaluated, bench.check_native], 3, 0)
    assert tally["programs that ran natively"] > tally["programs"] / 2
    assert tally["counting, exit forced"] > tally["programs"]
