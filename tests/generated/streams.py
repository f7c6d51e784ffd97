"""Random loops that draw random numbers."""

import textwrap

from tests.generated.outcomes import Program

_SETUP = """
import random
own, old, rng = random.Random(1), np.random.RandomState(2), np.random.default_rng(3)
deck, table, total = [1, 2.5, 3, 4], np.arange(5.0), 0
"""
_DRAWS = [
    *("own.random()", "own.gauss(i, 2)", "own.randint(0, 3 - i)", "own.choice(deck)"),
    *("own.expovariate(i - 2)", "own.getrandbits(21 * i)", "own.choice(range(i, 9))"),
    *("old.randn()", "old.randint(4 - i)", "old.choice([1, 5])", "old.rand(2).sum()"),
    *("rng.integers(-i, 5)", "rng.normal(0, 3 - i)", "rng.choice(table)", "rng.poisson(i)"),
]
_STEPS = [
    "total += DRAW",
    "total += DRAW * DRAW",
    "table[i] = DRAW + 6 // (i - 3)",
    "if DRAW > 1:\n    total -= note(DRAW)",
    "own.shuffle(deck)\ntotal += deck[0]",
    "if i == 2:\n    own.seed(5)\n    old.seed(5)",
    "try:\n    total += DRAW + fail(i == 1)\nexcept (KeyError, ValueError):\n    total += DRAW",
    "total += sum([DRAW for _ in range(2)])",
]
_STATES = "states = own.getstate(), str(old.get_state()[2:]), str(rng.bit_generator.state)"


def _loop(steps, ending):
    body = textwrap.indent("\n".join(steps), " " * 8)
    return f"try:\n    for i in range(5):\n{body}\nfinally:\n    {ending}"


def draws(rng):
    def filled(step):
        first, *others = step.split("DRAW")
        return first + "".join(rng.choice(_DRAWS) + other for other in others)

    return Program(_SETUP, _loop(map(filled, rng.sample(_STEPS, 3)), _STATES))
