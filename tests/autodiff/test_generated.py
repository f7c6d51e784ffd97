"""Random programs, against finite differences and in both modes."""

import pytest

from tests.autodiff.generating import Generator, Nests, check

pytestmark = pytest.mark.filterwarnings("ignore:the result")


@pytest.mark.parametrize("seed", range(7, 11))
@pytest.mark.parametrize("kind", [Generator, Nests])
def test_in_machine_code(kind, seed):
    assert check(kind, seed)


@pytest.mark.parametrize("seed", range(1000, 1010))
@pytest.mark.parametrize("kind", [Generator, Nests])
def test_in_the_evaluator(kind, seed, evaluated):
    assert check(kind, seed)
