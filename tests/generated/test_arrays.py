"""Generated programs on whole arrays do what they do in NumPy, also from every exit."""

import pytest

from tests.generated import arrays, bench
from tests.generated.seeding import check_many


def check_optimised(bench_):
    bench_.run(bench.STAGES[-1])


@pytest.mark.parametrize("series", [pytest.param(0, marks=pytest.mark.bytecode), 1])
def test_programs_in_every_mode(series):
    tally = check_many(arrays.program, [bench.check_evaluated, bench.check_native], 6, series)
    assert tally["programs that ran natively"] > tally["programs"] / 2
    assert tally["counting, exit forced"] > tally["programs"]


def test_many_more_programs_in_the_evaluator():
    tally = check_many(arrays.program, [check_optimised], 40, 2)
    assert tally["evaluated"] == tally["programs"]


def test_long_arrays_on_threads():
    tally = check_many(arrays.long_program, [bench.check_threads], 10, 3)
    assert tally["programs with vectors"] > tally["programs"] / 2
    assert tally["programs on threads"]
