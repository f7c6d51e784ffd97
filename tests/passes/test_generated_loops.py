"""Seeded loops, run before and after the loop passes, with every plan audited by brute force."""

import random
from collections import Counter

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from tests.passes.loop_audit import compare, transformed
from tests.passes.loop_kernels import kernel

HEADER = """\
def f(a: "i64[1C]", b: "i64[1A]", c: "i64[1C]", g: "i64[2C]", lo: "i64", n: "i64", k: "i64"):
    s = t = u = 1
"""
SIZE = 24
HUGE = (2**63 - 1, 2**63 - 5, -(2**63), -(2**63) + 3, 2**62, 2**32)


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.indices = []
        self.lines = []
        self.loop(1)
        self.source = HEADER + "\n".join(self.lines)

    def pick(self, *choices):
        return self.random.choice(choices)

    def index(self):
        i, j = self.pick(*self.indices, self.indices[0]), self.indices[-1]
        if self.random.random() < 0.55:
            return i
        return self.pick(
            *(f"{i} + 1", f"{i} - 1", f"{i} + k", f"{i} - k", f"2 * {i}", f"2 * {i} + 1", "k", "0"),
            *(f"n - {i}", f"-1 - {i}", f"{i} + {j}", f"{i} - {j}", f"({i} + 1) % n", f"c[{i}]"),
            *(f"min({i} + 1, n - 1)", f"max({i} - 1, 0)", f"{i} * k", f"{i} + n", f"3 * {i} + {j}"),
        )

    def element(self, *arrays):
        array = self.pick(*arrays)
        return f"g[{self.index()}, {self.index()}]" if array == "g" else f"{array}[{self.index()}]"

    def value(self):
        read = self.element(*"abccg")
        return self.pick(read, read, f"{read} + {self.element(*'abc')}", self.index(), "3")

    def condition(self):
        i, relation = self.pick(*self.indices), self.pick("<", "<=", ">", ">=", "==", "!=")
        edge = f"{i} {relation} {self.pick('lo', 'lo + 1', 'n - 1', 'n - 2', '0', '1', 'k')}"
        data = f"{self.element('c')} {relation} 3"
        return self.pick(edge, edge, data, data, f"{edge} or {data}", f"{edge} and {data}")

    def loop(self, depth):
        name, outer = "ijl"[len(self.indices)], self.indices[-1:]
        bounds = ("0, 3", "0, 5", "lo, n", *(f"0, {i}" for i in outer), *(f"{i}, n" for i in outer))
        self.emit(depth, f"for {name} in range({self.pick(*bounds) if outer else self.bounds()}):")
        self.indices.append(name)
        self.block(depth + 1)
        self.indices.pop()

    def bounds(self):
        return self.pick("lo, n", "lo, n", "0, n", "1, n - 1", "0, 8")

    def block(self, depth):
        for _ in range(self.pick(1, 1, 2, 3)):
            self.statement(depth)

    def statement(self, depth):
        kind = self.pick(*["store"] * 4, *["scalar"] * 3, "update", "if", "if", "loop", "leave")
        if kind == "if" and depth < 4:
            for line in (f"if {self.condition()}:", "else:")[: self.pick(1, 2)]:
                self.emit(depth, line)
                self.block(depth + 1)
        elif kind == "loop" and len(self.indices) < 2:
            self.loop(depth)
        elif kind == "leave":
            self.emit(depth, self.pick("if {}: break", "assert {}").format(self.condition()))
        elif kind == "store":
            self.emit(depth, f"{self.element(*'aabg')} = {self.value()}")
        elif kind == "update":
            self.emit(depth, f"{self.element(*'abg')} {self.pick('+=', '-=')} {self.value()}")
        else:
            x = self.value()
            usual = (f"s += {x}", f"s -= {x}", f"t = {x}", f"u = max(u, {x})")
            chosen = f"t = {x} if {self.condition()} else t"
            odd = self.pick(f"s = {x} - s", "t = s", "s = 0", "u ^= s", "t = u", "s += s", "u = t")
            self.emit(depth, self.pick(*usual, *usual, chosen, chosen, odd))

    def emit(self, depth, line):
        self.lines.append("    " * depth + line)


def inputs(seed, far):
    chance = random.Random(seed)
    memory = np.arange(4 * SIZE) * 7 % 11
    a = memory[SIZE : 2 * SIZE]
    apart = memory[3 * SIZE :]
    others = [a, a[::-1], memory[SIZE - 1 :], memory[SIZE + 2 :], as_strided(apart, (SIZE,), (0,))]
    b = chance.choice([apart] * 8 + others)
    c = np.arange(SIZE) * 5 % 7
    g = np.arange(SIZE * SIZE).reshape(SIZE, SIZE) % 13
    lo = chance.choice([0, 0, 1, 2, -3])
    n = chance.choice([7, 7, 7, 9, 0, 13])
    k = chance.choice([0, 0, 1, -1, 2, 10, -9, chance.choice(HUGE)])
    if far and chance.random() < 0.1:
        lo, n = chance.choice([(2**63 - 6, 2**63 - 1), (-(2**63), 5 - 2**63), (SIZE - 6, SIZE + 2)])
    return [a, b, c, g, lo, n, k]


def run_seed(seed):
    source = Program(seed).source
    before = kernel(source)
    after = transformed(before)
    counts = Counter()
    # A loop from zero to a far bound would never end.
    far = source.count("range(") == source.count("range(lo, n)")
    for case in range(4 * seed, 4 * seed + 4):
        try:
            counts += compare(before, lambda: inputs(case, far), after)
        except AssertionError as error:
            error.add_note(f"seed {seed}, inputs {case}:\n{source}")
            raise
    return counts


@pytest.mark.parametrize("batch", range(4))
def test_plans_hold_and_answers_stay(batch):
    counts = sum(map(run_seed, range(100 * batch, 100 * batch + 100)), Counter())
    assert min(counts[way] for way in ("fast", "vector", "parallel")) > 100
