"""Random programs over instances that are made, shared, compared and changed under many names."""

import textwrap

from tests.generated.flows import filled
from tests.generated.outcomes import Program

_SETUP = """
import heapq
from collections import namedtuple
from dataclasses import dataclass, field
Pair = namedtuple("Pair", "a b")
class Vec:
    SLOTS
    made = 0
    def __init__(self, x, y=0.5):
        self.x, self.y = x, y
        INIT
    def __add__(self, other):
        ADD
    def __radd__(self, k):
        return Vec(self.x + k, self.y)
    def __lt__(self, other):
        return self.x < other.x
    def shift(self, by):
        self.x += by
        return self
    @property
    def size(self):
        return self.x * self.y
    @size.setter
    def size(self, value):
        self.y = value - self.x
    MORE
class Heavy(Vec):
    def shift(self, by):
        self.y = by
        return super().shift(2 * by)
@dataclass(order=True, slots=FLAG)
class Node:
    value: float
    item: object = field(default=None, compare=False)
    after: object = field(default=None, compare=False)
    def last(self):
        return self.after.last() if self.after else self
origin = Vec(1.0)
vecs, heap, kept = [origin, Vec(2.5), Heavy(300), origin], [Node(2), Node(3.5)], []
nodes = [Node(1.5, Vec(0.25)), Node(1000, vecs[1], Node(0, origin))]
named = {"a": Vec(4.0), "b": vecs[1]}
"""
_CLASS_HOLES = {
    "SLOTS": ["pass", "pass", '__slots__ = ("x", "y", "extra")'],
    "FLAG": ["False", "True"],
    "INIT": ["pass", "pass", "Vec.made += 1", "if x > 3: self.extra = x"],
    "ADD": [
        "return Vec(self.x + other.x, self.y + other.y)",
        "new = Vec(self.x)\nother.y = new.y = self.y + other.x\nreturn new",
        "return type(self)(self.x + other.x) if isinstance(other, Vec) else NotImplemented",
    ],
    "MORE": [
        "pass",
        "def __eq__(self, other):\n    return self.x <= other.x",
        "def __iadd__(self, other):\n    self.x += other.x\n    return self",
        "def __bool__(self):\n    return self.x > 2",
    ],
}
# Statements read the int `n`, and may change the number `r`, the vectors `p` and `q`, and `node`.
_HOLES = {
    "NUMBER": [
        *("n", "n * 0.5", "n * 0.5", "r", "VEC.x", "VEC.x", "VEC.y", "VEC.size", "NODE.value"),
        *("Vec.made", "VEC.made", 'getattr(VEC, "extra", 1)', "Pair(VEC, n).a.x", "n * 300"),
    ],
    "TRUTH": [
        *("n % 2", "VEC is VEC", "VEC < VEC", "VEC == VEC", "VEC in vecs", "NODE < NODE", "VEC"),
        *("isinstance(VEC, Heavy)", 'hasattr(VEC, "extra")', "(n % 2, VEC) < (1, VEC)"),
    ],
    "VEC": [
        *("p", "p", "p", "q", "q", "origin", "vecs[n % 4]", "vecs[1]", "NODE.item", 'named["a"]'),
        *("Vec(n)", "Vec(NUMBER)", "Heavy(n * 0.5, r)", "(VEC + q)", "VEC.shift(1)"),
        *("(p if n % 2 else q)", "min(vecs)", "sum(vecs[:2])"),
    ],
    "NODE": ["node", "node", "nodes[n % 2]", "Node(n, p)", "node.last()"],
    "DO": [
        *("r += NUMBER", "p = VEC", "q = VEC", "p = q = VEC", "p, q = q, p", "p += VEC"),
        *("VEC.x += NUMBER", "VEC.y = NUMBER", "VEC.size = NUMBER", "VEC.extra = VEC.x"),
        *("vecs[n % 4] = VEC", "NODE.item = VEC", "node.item = node.item + VEC", "node = NODE"),
        *("node = Node(NUMBER, VEC, node)", "node = node.after or node", 'named["a"] = VEC'),
        *("kept.append(VEC)", "kept.append((VEC, NODE))", "kept.append(Pair(VEC, NUMBER))"),
        *("kept.append(NUMBER)", "Vec.made += 2", "note(VEC)", 'poke(VEC, "x", n)'),
        *("heapq.heappush(heap, Node(NUMBER, VEC)); q = heapq.heappop(heap).item or q",),
        *("kept.append(9 ** (5 * n))", "r += fail(n == 4)", "kept.append(bool(TRUTH))"),
        "if TRUTH:\n    DO\nelse:\n    DO",
        "if TRUTH:\n    DO",
        "for q in vecs[:2]:\n    DO",
        "for k in range(n % 3):\n    DO",
        "try:\n    r += VEC.extra\nexcept AttributeError:\n    DO",
    ],
}
_FRAMES = [
    "r, p, q, node = 0.0, origin, Vec(3.0), nodes[1]\nfor n in range(6):\n    DO\n    DO\n    DO",
    """
    def f(r, p, node):
        for n in range(6):
            q = Vec(n * 1.0)
            DO
            DO
            DO
        return r, p, node
    result = f(0.0, Vec(0.0), nodes[0]), Vec.made
    """,
]


def program(rng):
    setup = filled(rng, _SETUP, **_CLASS_HOLES)
    cell = filled(rng, textwrap.dedent(rng.choice(_FRAMES)), **_HOLES)
    return Program(setup, cell, rng.choice([None, None, 0, 2]))
