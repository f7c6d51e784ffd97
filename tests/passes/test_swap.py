"""Time loops that swap buffers, with an exit forced at each point."""

import textwrap

import pytest

from tests.generated import bench
from tests.generated.outcomes import Program

SETUP = "u, v = np.random.default_rng(0).integers(-9, 9, (2, 19, 20)) * {}\nedge = u[:2]"
SWAPPED = {
    "a copy of the old values": "old = u.copy()\nu[1:-1, 2:] = old[2:, :-2] - v[1:-1, 2:]",
    "a stencil in place": "u[1:-1, 1:-1] += u[2:, 1:-1] - u[1:-1, :-2]",
    "two fields": "w = u + v\nu += np.roll(u, 1, 0) - w\nv -= np.roll(v, 1, 1) - w",
    "a call now and then": "u += np.roll(u, 1, 0)\nif step == 1:\n    apply(lambda x: x.sort(), u)",
    "a break": "old = u.copy()\nu[:] = np.roll(old, 1, 0)\nif step == 2:\n    break",
    "an array that overlaps": "u += np.roll(u, 1, 0)\nedge += 1",
}
LEFT = {
    "a call in every step": "u += np.roll(u, 1, 0)\nnote(u)",
    "a small part": "u[:9, :9] += u[1:10, :9]",
    "a copy that is changed first": "old = u.copy()\nold[0] = 0\nu[1:] = old[:-1] + 1",
    "arrays that change places": "u += np.roll(u, 1, 0)\nu, v = v, u",
}


def is_swapped(step, unit=1):
    cell = f"for step in range(4):\n{textwrap.indent(step, '    ')}"
    found = bench.check(Program(SETUP.format(unit), cell), [bench.check_native])
    assert found.tally["native runs"]
    return found.tally["changed by swap"]


@pytest.mark.parametrize("name", SWAPPED)
def test_swapped(name):
    assert is_swapped(SWAPPED[name])


def test_complex_numbers():
    assert is_swapped(SWAPPED["a stencil in place"], 1 + 2j)


@pytest.mark.parametrize("name", LEFT)
def test_left(name):
    assert not is_swapped(LEFT[name])
