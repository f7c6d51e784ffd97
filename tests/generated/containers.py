"""Random programs over containers, text and instances, which share their parts in many ways."""

import textwrap

from tests.generated.flows import filled
from tests.generated.outcomes import Program

_SETUP = """
import bisect, heapq
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass
Pair = namedtuple("Pair", "a b")
class Point:
    def __init__(self, x, y=0.5):
        self.x, self.y = x, y
    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)
    def shift(self, by):
        self.x += by
        return self
@dataclass(slots=True)
class Node:
    value: float
    next: object = None
xs, ys, heap, words = [3, 1000, 4, 1, 5], [0.5, 2.5], [], "a bb A ccc é".split()
grid, table, counts = [xs, [7, 8], xs], {0: 1, 1: 2.5, "a": 3}, Counter("abca")
groups, members, queue = defaultdict(list), {1, 2, (0, 1)}, deque([1, 2], 5)
point, node = Point(1), Node(1.5)
points, tables, kept = [point, Point(2.5), point], [table, {0: 5}], []
"""
# Statements read the int `n`, and may change the number `r` and the variables `u` and `p`.
_HOLES = {
    "NUMBER": [
        *("n", "n", "n % 3", "r", "n * 0.5", "n * 300", "SEQ[INDEX]", "len(SEQ)", "POINT.x"),
        *("TABLE.get(KEY, 0)", "counts[WORD]", "sum(SEQ)", "node.value", "(KEY in members)"),
        *("queue[-1]", "len(WORD)", "SEQ.count(1)", "Pair(n, r).b", "2**62 * (n % 3)"),
    ],
    "INDEX": ["0", "1", "-1", "n % 2", "n % 2"],
    "SEQ": ["xs", "ys", "u", "u", "grid[INDEX]", "[n, 1]", "sorted(xs)", "xs[1:] + [n, n]"],
    "KEY": ["0", "n", "n % 2", "n * 0.5", '"a"', "WORD", "(n % 2, 1)", "Pair(0, n)", "n > 1"],
    "WORD": ['"a"', "words[n % 5]", "words[n % 5].lower()", "words[INDEX][0]", 'f"{n % 2}"'],
    "TABLE": ["table", "table", "tables[INDEX]", "counts"],
    "POINT": ["point", "p", "p", "points[INDEX]", "Point(n)", "(p + point)", "p.shift(1)"],
    "DO": [
        *("r += NUMBER", "r = NUMBER - r", "SEQ[INDEX] = NUMBER", "SEQ[INDEX] += NUMBER"),
        *("SEQ.append(NUMBER)", "u = SEQ", "u = [NUMBER] * 2", "u += [n]", "grid[INDEX] = SEQ"),
        *("xs[0], xs[-1] = xs[-1], xs[0]", "u.insert(1, n); r += u.pop(INDEX)", "u.sort()"),
        *("u = [x + 1 for x in SEQ]", "u = sorted(SEQ, key=lambda x: -x)", "kept.append(SEQ)"),
        *("TABLE[KEY] = NUMBER", "table[0] += 1", "r += TABLE.setdefault(KEY, n)"),
        *("r += TABLE.pop(n + 1, 2)", "counts[WORD] += 1", "groups[KEY].append(NUMBER)"),
        *("kept.append({k: v for k, v in TABLE.items()})", "r += sum(TABLE.values())"),
        *("members.add(KEY)", "members.discard(KEY)", "kept.append(members & {KEY, 2})"),
        *("queue.append(NUMBER); r += queue.popleft()", "heapq.heappush(heap, (NUMBER, n))"),
        *("r += heap and heapq.heappop(heap)[0] or 0", "bisect.insort(ys, NUMBER)"),
        *("p = POINT", "POINT.x += NUMBER", "POINT.y = NUMBER", "points[INDEX] = POINT"),
        *("node = Node(NUMBER, node)", "node.next = POINT", "kept.append((POINT, WORD))"),
        *("r += p is POINT", "r += u is xs", "note(SEQ, TABLE)", "r += fail(n == 4)"),
        *("note(POINT)", "words[INDEX] += WORD[:1]", 'kept.append("-".join(words).upper())'),
        "if NUMBER > 2:\n    DO\nelse:\n    DO",
        "for x in SEQ[:3]:\n    r += x\n    DO",
        "for key in list(TABLE)[:2]:\n    DO",
        "for value in tables[1].values():\n    r += value\n    u[0] = value",
        "try:\n    r += TABLE[KEY]\n    DO\nexcept KeyError:\n    DO",
    ],
}
_FRAMES = [
    "r, u, p = 0, ys, point\nfor n in range(6):\n    DO\n    DO\n    DO",
    """
    def f(r, u, p):
        global node
        for n in range(6):
            DO
            DO
            DO
        return r, u, p
    result = f(0, [1, 2], Point(0))
    """,
]


def program(rng):
    cell = filled(rng, textwrap.dedent(rng.choice(_FRAMES)), **_HOLES)
    return Program(_SETUP, cell, rng.choice([None, None, 0, 2]))


_ITEMS = [
    "k * 7 % 5 - n",
    "(k - n) * 0.0",
    "k > n",
    "(k % 2, k * 0.5 - n)",
    "a[k % 6]",
    "a[k % 6] * z",
]
_PRIVATE = {
    "MAKE": ["[]", "[ITEM]", "[ITEM] * (n + 8)", "[ITEM for k in range(3 * n)]", "sorted(u)", "u"],
    "DO": [
        *("k += 1; u.append(ITEM)", "k += 2; heapq.heappush(v, ITEM)", "u = MAKE", "v = MAKE"),
        *("u, v = v, u", "v = sorted(u, reverse=n > 2)", "kept.append(len(u) // (n - 5))"),
        *("if u: kept.append(u.pop())", "if v: kept.append(heapq.heappop(v))", "note(n)"),
        *("if u: u[-1] = ITEM", "if u and v: u[0], v[0] = v[0], u[0]", "if n == 4: note(v)"),
        "for x, y in zip(u, reversed(v)):\n    kept.append((x, y))",
        "for k in range(n + 4):\n    heapq.heappush(u, ITEM)",
        "if n % 2:\n    DO",
    ],
}


def private(rng):
    """Lists of one kind of item, which nothing outside the loop needs."""
    cell = "for n in range(6):\n    k = n\n    u = [ITEM]\n    v = MAKE" + "\n    DO" * 4
    setup = f"import heapq\nkept, a, z = [], np.arange(6.0), {rng.choice(['-1', 'math.inf'])}"
    text = filled(rng, cell, ITEM=[rng.choice(_ITEMS)], **_PRIVATE)
    return Program(setup, text, rng.choice([None, 1]))
