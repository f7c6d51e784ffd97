"""Random nests of control flow, for the block shapes that nobody would think to write."""

import random
import re
import textwrap
import warnings

import pytest

from jupyter_jit.cpython import patch
from tests.cpython.interpreter import Probe
from tests.cpython.test_stop_and_resume import FILENAME, outcome

# `E` is an expression, `V` a variable, `B` a block, and `L` a block inside a loop.
# `tick()` turns false for good after a while, which ends every `while`.
EXPRESSIONS = [
    *["(E + E) % 5", "(E and E)", "(E or E)", "(not E)", "(E < E <= E)", "(E if E else E)"],
    *["6 // E", "(E is None)", "show(E, k=E)[0][0]", "Box(E).add(E).value", "local(*[E], E)[0][1]"],
    *["len([E for V in range(2) if E])", "sum(E for V in (1, 2))", "any(E for V in (0, 1))"],
    *["(lambda: E)()", "[E, E][E > 1:][0]", "len({E: E})"],
]
SIMPLE = ["V = E", "V += E", "V, V = E, E", "log.append(E)", "pass", "if E: return E"]
JUMPS = ["break", "continue", "if E: break", "if E: continue"]
COMPOUND = [
    *["if E:\nB", "if E:\nB\nelse:\nB", "with Box():\nB"],
    *["for V in range(3):\nL", "for V in (E, E):\nL\nelse:\nB"],
    *["while tick() and E:\nL", "while tick():\nL\nelse:\nB"],
    "while True:\n    if not tick(): break\nL",
    *["try:\nB\nexcept ZeroDivisionError:\nB", "try:\nB\nfinally:\nB"],
    "match E:\n  case 0 | 1:\nB\n  case V if E:\nB",
]
SETUP = "tick, local = __import__('functools').partial(next, iter([1] * 9), 0), show; a = b = c = 1"


def generate(chance):
    def expand(template, depth, in_loop):
        parts = {
            "V": lambda: chance.choice("abc"),
            "E": lambda: expression(depth - 1),
            "B": lambda: block(depth - 1, in_loop),
            "L": lambda: block(depth - 1, True),
        }
        return re.sub(r"\b[VEBL]\b", lambda found: parts[found[0]](), template)

    def expression(depth):
        if depth <= 0 or chance.random() < 0.4:
            return chance.choice("abc012")
        return expand(chance.choice(EXPRESSIONS), min(depth, 2), False)

    def block(depth, in_loop):
        forms = SIMPLE + JUMPS * in_loop + COMPOUND * (depth > 1)
        lines = [expand(chance.choice(forms), depth, in_loop) for _ in range(chance.randint(1, 3))]
        return textwrap.indent("\n".join(lines), "    ")

    return f"def f():\n    {SETUP}\n{block(4, False)}\n    return a, b, c"


@pytest.mark.parametrize("seed", range(40))
def test_random_program(seed):
    chance = random.Random(seed)
    source = generate(chance)
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        code = compile(source, FILENAME, "exec")
    expected = outcome(code)
    patched = patch(code, lambda entry: Probe(entry, lambda *_: chance.random() < rate))
    for rate in (0, 0.02, 0.1, 0.1, 0.3, 0.3, 1):
        assert outcome(patched) == expected, f"at rate {rate}:\n{source}"
