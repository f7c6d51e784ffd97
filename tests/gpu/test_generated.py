"""Generated programs do on the GPU what they do in Python, whatever goes wrong on the way."""

from collections import Counter

import pytest

from tests.gpu import fuzz, generated

pytestmark = pytest.mark.usefixtures("emulated")


@pytest.mark.parametrize(
    ("kind", "count", "with_kernels", "mishaps"),
    [
        ("nests", 14, 4, generated.MISHAPS),
        ("loops", 8, 2, ["failure", "lack of memory"]),
        ("simulations", 3, 2, ["lack of memory", "interrupt"]),
        ("long-arrays", 1, 1, ["lack of memory"]),
        ("programs", 5, 1, []),
        ("fields", 6, 2, ["failure", "lack of memory"]),
        ("rules", 20, 8, ["lack of memory"]),
    ],
)
def test_programs(kind, count, with_kernels, mishaps):
    tally = Counter()
    for seed in range(count):
        fuzz.check(kind, seed, tally)
    assert tally["programs with kernels"] >= with_kernels, tally
    assert all(tally[mishap] for mishap in mishaps), tally
