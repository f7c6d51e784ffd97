"""Random loops that draw random numbers, or make their own out of large integers."""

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


_NUMBERS = [0, 1, -1, -7, 31, 2**32, 2**61 - 1, -(2**63), 2**63 - 1, 2**63, 2**64 - 59, 2**64 - 1]
_MASKS = ["& 0xFFFFFFFFFFFFFFFF", "% 2**64", "& mask", "% modulus", "% (2**61 - 1)", "& 0xFFFF"]
_USES = [
    *("a ^= b >> 7", "b = ~a", "a = min(a, b)", "c = a > b or not a", "c = a / 2**64 + b * 0.5"),
    *("kept[i % 2] = a", "b = kept[1]", "words[i] = b", "c = note(a * b)", "b = a >> 20 * i"),
    *(
        "a = pow(a, b, modulus)",
        "c = a * b\nb = c & mask",
        "if i % 2:\n    a = i",
        "c = -a + 1 < b",
    ),
]


def hashes(rng):
    def term(depth):
        if not depth:
            return rng.choice(["a", "a", "b", "b", "i", f"({rng.choice([*_NUMBERS, 2**70])})"])
        if rng.random() < 0.2:
            return f"({term(depth - 1)} {rng.choice(['<< 13', '<< 30 * i', '** 2', '>> 3'])})"
        return f"({term(depth - 1)} {rng.choice('**+-^|')} {term(rng.randrange(depth))})"

    steps = [f"{name} = {term(rng.randint(1, 2))} {rng.choice(_MASKS)}" for name in "ab"]
    steps += rng.sample(_USES, 2)
    rng.shuffle(steps)
    setup = f"a, b, mask, modulus, *kept = {rng.choices(_NUMBERS, k=6)}"
    return Program(f"{setup}\nwords = np.zeros(5, np.uint64)", _loop(steps, "pass"))
