"""Generated time loops leave their arrays as Python does, wherever they exit."""

import functools

from tests.generated import bench, simulations
from tests.generated.seeding import check_many


def test_simulations_with_an_exit_at_each_point():
    tally = check_many(simulations.program, [bench.check_native], 14, 0)
    assert min(tally[f"changed by {name}"] for name in ("swap", "fuse", "reuse")) > 0


def test_short_simulations_after_each_pass():
    generate = functools.partial(simulations.program, shapes=[(23,), (23,), (19, 19)])
    check_many(generate, [bench.Bench.run_stages], 7, 1)
