"""Generated loops give Python's bits in vectors, and on any number of threads."""

import functools

import pytest

from tests.generated import bench, loops
from tests.generated.seeding import check_many


@pytest.mark.parametrize("series", range(2))
def test_loops_on_one_two_and_three_threads(series):
    tally = check_many(loops.program, [bench.check_threads], 40, series)
    assert tally["programs that ran natively"] > 0.75 * tally["programs"]
    assert tally["programs with vectors"] > 0.15 * tally["programs"]
    assert tally["programs with parallel loops"] > 0.15 * tally["programs"]


def test_short_loops_after_each_pass():
    generate = functools.partial(loops.program, sizes=[120])
    check_many(generate, [bench.Bench.run_stages], 15, 2)
