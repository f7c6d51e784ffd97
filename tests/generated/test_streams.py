"""Generated loops leave their random streams as Python does, wherever they exit."""

from tests.generated import bench, streams
from tests.generated.seeding import check_many


def test_draws_with_an_exit_at_each_point():
    tally = check_many(streams.draws, [bench.check_native], 5, 0)
    assert tally["programs that ran natively"] == tally["programs"]
    assert tally["counting, exit forced"]


def test_hashes_with_an_exit_at_each_point():
    tally = check_many(streams.hashes, [bench.check_native], 10, 0)
    assert tally["counting, exit forced"]
