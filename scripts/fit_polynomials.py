"""Derives the polynomials of jupyter_jit/backends/cpu/elementary, and rewrites their file.

Each is a least-squares fit at Chebyshev nodes, which is close to the best possible. The error is
weighted by its effect on the final result, and terms are added until it is within the tolerance.
Coefficients are rounded one at a time, so that the later ones make up for the earlier.
"""

import itertools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mpmath import mp

TARGET = Path(__file__).parents[1] / "jupyter_jit/backends/cpu/elementary/polynomials.json"
NODES = 200
mp.dps = 120


class Problem(NamedTuple):
    """`sample(x)` is the variable, the wanted value, and the result's relative change per unit."""

    name: str
    low: float
    high: float
    sample: Callable[[Any], tuple[Any, Any, Any]]
    tolerance: float
    precision: int


def odd(function: Callable[[Any], Any], *leading: Any) -> Callable[[Any], tuple[Any, Any, Any]]:
    """For a series in odd powers of x, after the terms with these coefficients."""

    def sample(x: Any) -> tuple[Any, Any, Any]:
        known = sum(c * x ** (2 * n + 1) for n, c in enumerate(leading))
        power = x ** (2 * len(leading) + 1)
        return x * x, (function(x) - known) / power, power / function(x)

    return sample


def exp(r: Any) -> tuple[Any, Any, Any]:
    return r, (mp.expm1(r) - r) / r**2, r**2 / mp.expm1(r)


def cos(r: Any) -> tuple[Any, Any, Any]:
    return r * r, (mp.cos(r) - 1 + r * r / 2) / r**4, r**4 / mp.cos(r)


def erfc(u: Any) -> tuple[Any, Any, Any]:
    a = 4 * u / (1 - u)
    factor = mp.erfc(a) * mp.exp(a * a) * (1 + 2 * a)
    return u - 0.375, (factor - 1) / u, u / factor


def log_ratio(s: Any) -> Any:
    return 2 * mp.atanh(s)


def problems(bits: int) -> Iterator[Problem]:
    precision = {32: 24, 64: 53}[bits]
    unit = 2.0**-precision

    def erf(a: Any) -> tuple[Any, Any, Any]:
        # The floor keeps the fit from straying where erf is all but 1.
        weight = a * a * max(mp.erfc(a), 16 * unit) / mp.erf(a)
        return a, (mp.log(mp.erfc(a)) + 2 * a / mp.sqrt(mp.pi)) / a**2, weight

    def exp2(r: Any) -> tuple[Any, Any, Any]:
        slope = mp.fadd(mp.ln2, 0, prec=precision)
        return r, (2**r - 1 - slope * r) / r**2, r**2 / 2**r

    def problem(name: str, low: float, high: float, sample: Any, units: float) -> Problem:
        return Problem(name, low, high, sample, units * unit, precision)

    yield problem("exp", -0.3467, 0.3467, exp, 0.4)
    yield problem("exp2", -0.5, 0.5, exp2, 0.4)
    yield problem("log", 0, 0.1716, odd(log_ratio, 2), 0.2)
    yield problem("sin", 0, 0.795, odd(mp.sin, 1), 0.2)
    yield problem("cos", 0, 0.795, cos, 0.2)
    yield problem("asin", 0, 0.5, odd(mp.asin, 1), 0.3)
    yield problem("atan", 0, 0.5, odd(mp.atan, 1), 0.4)
    yield problem("erf", 0, 4 if bits == 32 else 6, erf, 0.5)
    yield problem("erfc", 0, 10.5 / 14.5 if bits == 32 else 27.5 / 31.5, erfc, 0.4)
    spare = 9 if bits == 32 else 12
    yield problem("pow", 0, 0.1716, odd(mp.atanh, 1, mp.mpf(1) / 3), 2.0**-spare)


def fit(problem: Problem) -> list[float]:
    middle, half = (problem.high + problem.low) / 2, (problem.high - problem.low) / 2
    nodes = [middle + half * mp.cospi(mp.mpf(2 * n + 1) / (2 * NODES)) for n in range(NODES)]
    samples = [problem.sample(x) for x in nodes]
    moments, wanted = [], []
    for count in itertools.count(1):
        for power in range(len(moments), 2 * count):
            moments.append(sum(w * w * x**power for x, _, w in samples))
            wanted.append(sum(w * w * x**power * y for x, y, w in samples))
        found: list[Any] = []
        for first in range(count):
            free = range(first, count)
            matrix = mp.matrix([[moments[i + j] for j in free] for i in free])
            rest = [wanted[i] - sum(c * moments[i + j] for j, c in enumerate(found)) for i in free]
            found.append(mp.fadd(mp.lu_solve(matrix, rest)[0], 0, prec=problem.precision))
        error = max(abs(w * (mp.polyval(found[::-1], x) - y)) for x, y, w in samples)
        if error <= problem.tolerance:
            print(f"{problem.name}: {count} terms, at {float(error / problem.tolerance):.0%}")
            return [float(c) for c in found]
        assert count < 30, problem.name
    raise AssertionError


if __name__ == "__main__":
    lines = [
        f'  "{problem.name} {bits}": {json.dumps(fit(problem))}'
        for bits in (32, 64)
        for problem in problems(bits)
    ]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
