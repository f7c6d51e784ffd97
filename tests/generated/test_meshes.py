"""Generated loops over meshes do what they do in Python, wherever they exit and on any threads."""

from tests.generated import bench, meshes
from tests.generated.seeding import check_many


def test_with_an_exit_at_each_point():
    tally = check_many(meshes.program, [bench.check_native], 4, 0)
    assert tally["counting, exit forced"]
    assert tally["changed by patches"]


def test_on_threads():
    tally = check_many(meshes.long_program, [bench.check_threads], 12, 0)
    assert tally["programs with parallel loops"] > 2
