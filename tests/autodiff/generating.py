"""Random programs with mutation and control flow, whose numbers stay of the order of one.

`python -m tests.autodiff.generating FIRST COUNT` checks more of them than the tests do.
"""

import random
import sys
from contextlib import nullcontext
from unittest import mock

import numpy as np

from jupyter_jit.autodiff import segments
from tests.autodiff import checking

NUMBERS, VECTORS, LENGTH = "abc", "uvw", 18
PRELUDE = """
def bump(z, k, amount):
    if z[k] > 0.5:
        z[k] -= amount * 0.3
        return z[k] * amount
    z[k - 1] += math.sin(amount)
    return 0.25
"""


class Generator:
    def __init__(self, seed):
        self.rng, self.counters, self.loops = random.Random(seed), [], 0

    def pick(self, *options):
        """An option may be a function, which is called only if it is chosen."""
        chosen = self.rng.choice(options)
        return chosen() if callable(chosen) else chosen

    def fill(self, template, depth=2):
        """Replaces N by a number, V by a whole vector, I by an index, and n and x by variables."""
        holes = {
            "N": lambda: self.number(depth - 1),
            "V": lambda: self.vector(depth - 1),
            "I": self.index,
            "n": lambda: self.pick(*NUMBERS),
            "x": lambda: self.pick(*VECTORS),
        }
        first, *parts = template.split("$")
        return first + "".join(holes[part[0]]() + part[1:] for part in parts)

    def index(self):
        i = self.pick(*self.counters, *self.counters[-1:] * 3, "3")
        return self.pick(i, i, i, f"{i} - 1", f"{i} + 1", f"order[{i}]", "0", "-2")

    def number(self, depth):
        leaves = ["$n", "$n", "$x[$I]", "$x[$I]", "0.7", "grid[$I, $I]", "fixed[$I]"]
        nodes = ["($N * $N)", "($N - $N)", "($N + $N) / 2", "math.sin($N)", "np.tanh($N)"]
        nodes += ["$N / (2 + $n**2)", "max($N, $N)", "abs($N)", "($V).mean()", "$x @ $x / 18"]
        return self.fill(self.pick(*leaves, *nodes * (depth > 0)), depth)

    def vector(self, depth):
        leaves = ["$x", "$x", "$x", "$x[::-1]", "grid[$I]", "grid[:, $I]", "fixed", "$x[order]"]
        nodes = ["($V * $V)", "($V - $V)", "($N * $V)", "np.cos($V)", "np.roll($V, 1)"]
        nodes += ["np.where($V > 0.3, $V, $N)", "(grid @ $x / 18)", "np.cumsum($V) / 9"]
        return self.fill(self.pick(*leaves, *nodes * (depth > 0)), depth)

    def simple(self):
        return self.fill(
            self.pick(
                *("$n = np.tanh($N)", "$n += 0.1 * math.sin($N)", "$n, $n = $n, np.tanh($N)"),
                *("$x[$I] = np.tanh($N)", "$x[$I] += 0.1 * math.cos($N)", "$x[$I] *= math.cos($N)"),
                *("$x[$I], $x[$I] = $x[$I], $n", "grid[$I, $I] -= 0.1 * np.tanh($N)"),
                *("$x = np.tanh($V)", "$x += 0.1 * np.sin($V)", "$x[:] = np.tanh($V)"),
                *("$x[1:-1] = np.tanh($x[2:] + $x[:-2] * $n)", "grid[$I] = np.sin($V)"),
                *("$x[$x > 0.4] *= 0.9", "u, v = v, u", "u, v, w = v, w, np.sin(u)"),
                *("grid[1:] = np.sin(grid[:-1] + $x)", "grid = np.tanh(grid @ grid.T / 9)"),
                *("$n = np.tanh(bump($x, $I, $N))", "$x.fill(np.tanh($N))", "$x = $x.copy()"),
            ),
            3,
        )

    def block(self, depth, may_leave=False):
        lines = [line for _ in range(self.pick(1, 1, 2, 2, 3)) for line in self.statement(depth)]
        if may_leave and self.rng.random() < 0.4:
            in_loops = ["break", "continue"] * 2 * bool(self.counters)
            lines.append(self.pick("return total(a, b, c, u, v, w, grid)", *in_loops, "pass"))
        return [f"    {line}" for line in lines]

    def statement(self, depth, *kinds):
        kinds = kinds or ("simple", "simple", "simple", "if", "if", "for", "while")
        kind = self.pick(*kinds) if depth else "simple"
        if kind == "simple":
            return [self.simple()]
        if kind == "if":
            test = self.fill(self.pick("$N > 0.31", "$n < 0.53", "$I > 2", "$n > 0.2 and $I != 4"))
            other = ["else:", *self.block(depth - 1, True)] * (self.rng.random() < 0.5)
            return [f"if {test}:", *self.block(depth - 1, True), *other]
        self.loops += 1
        name, outer = f"i{self.loops}", self.pick(*self.counters, "0")
        if kind == "for":
            ends = self.pick("count", "2", "1, len(u) - 11", f"{outer}, count", "count, 0, -2")
            head = [f"for {name} in range({ends}):"]
        else:
            test = self.fill(f"{name} < 4 + 2 * math.sin($n)")
            head = [f"{name} = 0", f"while {test}:", f"    {name} += 1"]
        self.counters.append(name)
        body = self.block(depth - 1)
        self.counters.pop()
        return head + body

    def source(self, depth):
        total = "a - b * c + u @ fixed + v @ w + (grid * grid).mean()"
        return "\n".join(
            [
                PRELUDE,
                f"def total(a, b, c, u, v, w, grid): return {total}",
                "def f(a, b, u, v, grid):",
                "    c, w = 0.5, u * b",
                *(f"    {line}" for line in self.statement(depth, "for", "for", "while")),
                "    return total(a, b, c, u, v, w, grid)",
            ]
        )


class Nests(Generator):
    """Loops and slices at offsets from one another, whose reversals may be reordered or split."""

    def offset(self):
        return self.pick(0, 0, 0, 1, -1, 2)

    def element(self, written=False):
        i, j = (f"{name} + {self.offset()}" for name in (self.counters * 2)[:2])
        regular = [f"$x[{i}]", f"$x[{j}]", f"grid[{i}, {j}]", f"grid[{i}, {j}]", f"other[{i}, {j}]"]
        odd = [f"grid[{j}, {i}]", f"other[2, {j}]", "$x[3]", f"$x[order[{j}]]", f"$x[17 - ({j})]"]
        return self.fill(self.pick(*regular * 3, *odd, *["$n"] * (not written)))

    def piece(self, rank, written=False):
        i, j = (f"{2 + n}:{15 + n}" for n in (self.offset(), self.offset()))
        if rank == 1:
            others = [f"grid[{i}, 4]", f"other[5, {i}]", *[f"np.roll($x[{i}], 2)"] * (not written)]
            return self.fill(self.pick(*[f"$x[{i}]"] * 4, *others))
        spread = [
            f"$x[{i}]",
            f"$x[{i}, None]",
            f"grid[{i}, {j}].T",
            f"np.roll(grid[{i}, {j}], 1, 1)",
        ]
        whole = [f"grid[{i}, {j}]", f"other[{i}, {j}]"]
        return self.fill(self.pick(*whole * 3, *spread * (not written)))

    def update(self, part, *targets):
        a, b, c, d = (part() for _ in range(4))
        value = self.pick(f"{a} * {b} - {c}", f"{a} + {b} - {c} * {d}", f"np.sin({a}) * {b}")
        target = self.pick(part(written=True), part(written=True), *targets)
        return f"{target} {self.pick('=', '+=', '+=', '-=')} 0.1 * ({value})"

    def statement(self, depth, *kinds):
        if self.rng.random() < 0.4:
            rank = self.pick(1, 2)
            return [self.update(lambda written=False: self.piece(rank, written))]
        self.counters = self.pick(["i"], ["i", "j"])
        body = [self.update(self.element, "c") for _ in range(self.pick(1, 1, 2))]
        if self.rng.random() < 0.2:
            body = [f"if {self.element()} > 0.1:", *(f"    {line}" for line in body)]
        for name in reversed(self.counters):
            ends = self.pick("1, len(u) - 2", "2, count + 8", *["i, 15"] * (name == "j"))
            body = [f"for {name} in range({ends}):", *(f"    {line}" for line in body)]
        return body

    def source(self, depth):
        lines = [line for _ in range(depth) for line in self.statement(0)]
        if self.rng.random() < 0.3:
            lines = ["for _ in range(count - 3):", *(f"    {line}" for line in lines)]
        total = "return a * c + u @ fixed + v @ w + (grid * other).mean()"
        start = "c, w, other = 0.5, u * b, np.cos(grid)"
        return "\n    ".join(["\ndef f(a, b, u, v, grid):", start, *lines, total])


def check(kind, seed, depth=2):
    """Returns whether the program could be checked, which takes it to be smooth where it is."""
    rng, source = np.random.default_rng(seed), kind(seed).source(depth)
    fixed, u, v, *rows = rng.uniform(-1, 1, (3 + LENGTH, LENGTH))
    f = checking.function_of(source, fixed=fixed, order=rng.integers(0, LENGTH, LENGTH), count=6)
    args = rng.random(), rng.random(), u.copy(), v.copy(), np.array(rows)
    direction = checking.mapped(args, lambda x: checking.direction_for(x, rng))
    slopes = [checking.difference(f, args, direction, step) for step in (1e-4, 1e-6)]
    if not np.isclose(*slopes, rtol=1e-6):
        return False
    try:
        # Half of the programs have their loops cut into segments of two steps.
        with (
            mock.patch.object(segments, "length_for", checking.two_steps)
            if seed % 2
            else nullcontext()
        ):
            checking.agrees(f, *args)
    except BaseException as error:
        error.add_note(f"seed {seed}:{source}")
        raise
    return True


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(seed, [check(kind, seed, 1 + seed % 3) for kind in (Generator, Nests)], flush=True)
