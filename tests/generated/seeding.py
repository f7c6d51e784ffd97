"""Has Hypothesis draw the same programs on every run."""

from collections import Counter

from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from tests.generated import bench


def check_many(generate, checks, count, number):
    """Checks `count` programs of series `number`, and returns the sum of their tallies.

    Hypothesis cannot shrink what comes from a seed. `fuzz.shrink` can.
    """
    tally = Counter()

    @seed(number)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def check_one(rng):
        program = generate(rng)
        note(program)
        found = bench.check(program, checks).tally
        tally.update(
            found, programs=1, **{"programs that ran natively": bool(found["native runs"])}
        )

    check_one()
    return tally
