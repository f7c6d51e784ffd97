"""Generated programs do what they do in Python: after each pass, natively, and from every exit."""

import random

import pytest

from tests.generated import bench, idioms, programs
from tests.generated.seeding import check_many

BOTH = (bench.check_evaluated, bench.check_native)


@pytest.mark.parametrize("series", [pytest.param(0, marks=pytest.mark.bytecode), 1, 2, 3])
def test_programs_in_every_mode(series):
    tally = check_many(programs.program, BOTH, 6, series)
    assert tally["programs that ran natively"] > tally["programs"] / 2
    assert tally["counting, exit forced"] > tally["programs"]


@pytest.mark.bytecode
def test_programs_in_the_evaluator():
    tally = check_many(programs.program, [bench.check_evaluated], 8, 4)
    assert tally["evaluated, exit forced"] > tally["programs"]


@pytest.mark.bytecode
@pytest.mark.parametrize("number", range(len(idioms.ALL)))
def test_each_idiom_in_the_evaluator(number):
    program = programs.program(random.Random(number), idioms.ALL[number])
    print(program)
    bench.check(program, [bench.check_evaluated])


def test_idioms_in_every_mode():
    tally = check_many(programs.idiom_program, BOTH, 30, 5)
    assert tally["programs that ran natively"] > tally["programs"] / 2
