"""Random programs whose control leaves a frame in other ways: recursion, generators, exceptions."""

import re
import textwrap

import pytest

from jupyter_jit.capture import Experience
from jupyter_jit.runtime import regions
from tests.generated import bench
from tests.generated.outcomes import Program

_SETUP = """
xs, kept, a, box, count, total = [3, 1, 4, 1, 5], [], np.arange(6.0), Box(n=0, x=0.5), 0, 0
class Odd(ValueError):
    pass
"""
# Each reads the int `n`, and may change the number `r`.
_WORK = [
    *("r += n", "r = r * 0.5 + n", "r += xs[n % 5]", "r += a[n % 6]", "count += 1", "box.n += n"),
    *("kept.append(n)", "a[n % 6] += 1", "xs[n % 5] = n", "r += note(n)", "r += box.bump(1)"),
    *("r = (r + 1) * 2**31", "r += 6 // (n - 2)", "r += xs[2 * n]", "r += fail(n == 3)"),
    "if n % 2:\n    WORK",
    "for j in range(n % 3):\n    WORK",
    "try:\n    r += 6 % (n % 2)\n    WORK\nexcept ZeroDivisionError:\n    WORK",
    "try:\n    WORK\n    r += a[3 * n]\nexcept LookupError as error:\n    WORK\nfinally:\n    WORK",
    "try:\n    if n % 2:\n        raise Odd(n)\n    WORK\nexcept (KeyError, ValueError):\n    WORK",
]
_CATCHING = _WORK[-3:]


class _AllHandlers(set):
    def __contains__(self, wager):
        return bool(wager) and (wager[1] == "raises" or super().__contains__(wager))


def check_evaluated(running):
    """As `bench.check_evaluated`, with every handler compiled from the start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "Experience", lambda: Experience(lost=_AllHandlers()))
        bench.check_evaluated(running)


def _filled(rng, text, **holes):
    """Each hole becomes one of its choices, at the indentation of its line."""
    holes = {"WORK": _WORK} | holes

    def fill(found):
        choice = _filled(rng, rng.choice(holes[found[2]]), **holes)
        return textwrap.indent(choice, found[1])

    return re.sub(rf"((?:^ +)?)\b({'|'.join(holes)})\b", fill, text, flags=re.MULTILINE)


def _program(rng, cell, **holes):
    return Program(
        _SETUP, _filled(rng, textwrap.dedent(cell), **holes), rng.choice([None, 0, 2, 4])
    )


_CALLS = [
    *("r += f(n - 1, v)", "r = f(n - 1, v) - f(n - 2, v)", "r += f(n - 1, v[1:])"),
    *("r += other(n - 1, v)", "r += f(v=v, n=n - 1) + len(v)", "r += f(n - 2, v * 2)"),
    "for k in range(1, 3):\n    r += f(n - k, v)\n    WORK",
    "r += sum(f(n - k, v) for k in (1, 2))",
    "r += max([f(n - k, v) for k in (1, 2)])",
    "try:\n    r += f(n - 1, v)\nexcept LookupError:\n    r -= 1",
]


def recursion(rng):
    cell = """
        def f(n, v):
            global count
            r = len(v)
            if n <= 0:
                WORK
                return r
            WORK
            CALL
            WORK
            return r
        def other(n, v):
            return other(n - 1, v) + 1 if n % 2 and n > 0 else f(n, v)
        START
    """
    starts = [
        "result = f(3, a)",
        "for i in range(2, 4):\n    total += f(i, a)",
        "result = f(4, xs)",
    ]
    return _program(rng, cell, CALL=_CALLS, START=starts)


def handlers(rng):
    cell = """
        def g(n):
            global count
            r = 1
            WORK
            return r
        def f(r):
            global count
            for n in range(14):
                try:
                    CATCHING
                    r += g(n % 4)
                except ArithmeticError:
                    LEAVING
                r %= 1000
            return r
        result = f(0)
    """
    leaving = ["WORK", "continue", "pass", "if n > 10:\n    break", "if n > 11:\n    raise"]
    return _program(rng, cell, CATCHING=_CATCHING, LEAVING=leaving)
