"""Lists, tuples, dictionaries, sets, deques and heaps, each against plain Python."""

import pytest

from tests.runtime.harness import native, partly_native, programs, same

pytestmark = pytest.mark.bytecode

IMPORTS = """
import bisect, heapq
from collections import Counter, defaultdict, deque, namedtuple
"""

LISTS = """
## rows that the loop makes and reads
rows = []
total = 0
for i in range(40):
    rows.append([i, i * 0.5, (i, None)])
    total += rows[i // 2][0]
## a list that changes type
xs = [0] * 8
for i in range(40):
    xs[i % 8] += 0.5 if i > 9 else 300
## numbers are overwritten only where nothing else holds them
xs = [1000.5, 5000, 7.0]
ys = []
for i in range(40):
    if i % 7 == 0:
        ys.append(xs[0])
        ys.append(xs[1])
        zs = xs[:]
    xs[0] += 1.0
    xs[1] -= 130
    xs[2] = xs[0]
## swapping and slicing
xs = [(i * 37) % 19 + 0.5 for i in range(20)]
for i in range(19):
    xs[i], xs[i + 1] = xs[i + 1], xs[i]
    front, back = xs[:i], xs[::-2]
    xs[2:4] = [xs[3], xs[2]]
## the methods of a list
xs, seen = [3, 1, 2], []
for i in range(30):
    xs.insert(i % 3, i)
    xs.extend((i, i + 1))
    xs += [7]
    xs.remove(i)
    seen.append((xs.pop(), xs.pop(0), xs.index(i + 1), xs.count(3), 5 in xs))
    xs.reverse()
    del xs[0]
    ys = xs.copy() + [1] * 2
    if i % 11 == 10:
        xs.clear()
## extending from iterators over other containers
xs, queue, members, table = [], deque(), set(), {1: 2, 3: 4}
for i in range(20):
    xs.extend(i * v for v in table.values() if v not in members)
    queue.extend(zip(xs, range(2)))
    members.update(x + 1 for x in xs[-2:])
## a stack that grows and empties
stack, total = list(range(300)), 0
while stack:
    top = stack.pop()
    total += top
    if top % 5 == 0 and top:
        stack.append(top // 5)
## aliases
a = [0, 0]
grid = [a, a, [0, 0]]
for i in range(30):
    grid[i % 3][i % 2] += i
    fresh = [[0] * 2] * 2
    fresh[0][1] = i
## comprehensions
def f(n):
    grid = [[i * j for j in range(n)] for i in range(n)]
    return [row[::-1] for row in grid if row[1] % 2], list(zip(range(3), grid)), tuple(grid[2])
out = [f(n) for n in range(3, 7)]
## ints of every size
xs = [0, -1, 255, 2**30, -2**30, 2**60, -2**60 - 5, 2**63 - 1, -2**63]
ys = [2**64 - 1, 2**63, 5, -7]
out = []
for i in range(36):
    out.append((xs[i % 9] // 3, ys[i % 4] >> 1, ys[i % 4]))
## NumPy's numbers
a = np.arange(12) * 1.5
xs, ks = [], []
for i in range(12):
    xs.append(a[i])
    xs[0] = a[i] * 2
    ks.append(np.int64(i))
## tuples of any length
path, paths = (), []
for i in range(25):
    paths.append((i,) * (i % 4))
    n = len(paths[i // 2]) + (3 in paths[i // 2])
## columns and distances
rows, points, out = [[1, 2.5, 3], [4, 5.5, 6]], [(0, 0.5), (3.0, 4)], []
for i in range(8):
    rows.append([i, i * 0.5, -i])
    out.append([sum(column) for column in zip(*rows)])
    xs, ys = list(zip(*points))
    out.append(math.dist(points[i % 2], (i, 0.1)))
## comparing sequences
pairs = [(i % 3, i * 0.5 % 2) for i in range(20)]
best, rows, count = (9, 9.0), [[1, 2], [1, 2], [1], [2, 0]], 0
for i, pair in enumerate(pairs):
    if pair < best:
        best = pair
    if rows[i % 4] <= rows[i // 5] or rows[i % 4] != [1, 2]:
        count += pair == (1, 0.5)
"""

TABLES = """
## merging and ranking
words, counts, totals, table = "a b c a d b a".split(), Counter(), Counter(), {0: 0.5}
for i in range(20):
    counts.update(word for word in words[i % 7 :])
    totals.update(counts)
    table.update({i % 3: 1.5, i: 0.5})
    best, ranked, found = counts.most_common(i % 6), totals.most_common(), 1.5 in table.values()
## factories of the user's
nested, tallies, pairs = map(defaultdict, (lambda: defaultdict(int), Counter, lambda: [0, 1]))
# %% jit
for i in range(30):
    nested[i % 7][i % 3] += 1
    tallies[i % 9]["abc"[i % 3]] += 1
    pairs[i % 11][0] += i
## looking through a deque
recent = deque(maxlen=3)
for i in range(30):
    if (i * i % 7, "a") not in recent:
        recent.append((i * i % 7, "a"))
## a tree of dictionaries, whose leaves are no containers
words = ["abc", "abd", "b", "ba", "cab", "abcd"] * 3
# %% jit
root = {}
for word in words:
    node = root
    for letter in word:
        if letter not in node:
            node[letter] = {}
        node = node[letter]
    node["$"] = len(word)
## counting with get
counts = {}
for i in range(3000):
    key = i * i % 701 - 350
    counts[key] = counts.get(key, 0) + 1
## counting with in
counts = {}
for word in "a b a c b a d".split() * 9:
    if word in counts:
        counts[word] += 1.5
    else:
        counts[word] = 1
## keys that are equal across types
table, found = {1: "a", 2.0: "b", (1, 2.0): "c", np.int64(4): "d", 2**61: "e", -1: "f", -2: "g"}, []
for i in range(-3, 6):
    found.append((table.get(i), table.get(i * 1.0), table.get((True, i)), table.get(2**61 + i)))
    table[i > 0] = "h"
## tuples as keys
grid = {}
for i in range(400):
    x, y = i % 7 - 3, i % 11
    grid[x, y] = grid.get((x - 1, y), 0.5) + 1
    grid[x, (y, "deep")] = i
## removing keys
table = {i: i for i in range(500)}
total = 0
for i in range(0, 700, 3):
    total += table.pop(i, -1)
    if i + 1 in table.keys():
        del table[i + 1]
    table[i + 1000] = len(table)
## defaults
lists, sums, sets, nested = defaultdict(list), defaultdict(float), defaultdict(set), {}
for i in range(60):
    lists[i % 5].append(i)
    sums[i % 3] += i
    sets[i % 4].add(i % 6)
    nested.setdefault(i % 2, []).append(len(lists[9]))
## a Counter
counts = Counter()
for i in range(60):
    counts[i % 7] += 1
    absent = counts[100]
    letters = Counter([i % 2, 1, 1])
## records
rows = [{"name": "a" if i % 2 else "b", "mass": i * 0.5, "count": i} for i in range(20)]
out = []
for row in rows:
    row["count"] += 1
    out.append({"name": row["name"], "weight": row["mass"] * row["count"]})
## going over a dictionary
table = {i: i * 0.5 for i in range(30)}
del table[4]
total = 0
for repeat in range(3):
    for key in table:
        table[key] += 1
    for n, (key, value) in enumerate(table.items()):
        total += n * key * value
    for value, n in zip(table.values(), range(5)):
        total += value
    total += sum(table.values()) + max(table) + len(table.keys())
## a loop that is taken over in a dictionary
table = {(i, i): i * 0.5 for i in range(30)}
total = 0
for n, ((x, y), value) in enumerate(table.items()):
    total += n + x * y * value
## making dictionaries
def f(n):
    squares = {i: i * i for i in range(n)}
    squares[-1] = dict.fromkeys(squares, 0.5)
    return squares.copy(), dict(zip(range(n), range(5, 9))), dict(squares), list(squares.items())
out = [f(n) for n in range(6)]
## sets
seen, order = set(), []
for i in range(900):
    cell = (i * 7 % 31, i % 3)
    if cell not in seen:
        seen.add(cell)
    elif i % 5 == 0:
        seen.remove(cell)
    seen.discard((i, 0))
for repeat in range(2):
    for x, y in seen:
        order.append(x - y)
## the algebra of sets
a, out = {1, 2, 3}, []
for i in range(30):
    b = {i % 5, i % 7} | set(range(i % 3))
    out.append((list(a & b), list(a - b), list(a ^ b), a <= b, a == b, a.isdisjoint(b)))
    a |= {i}
    a -= b
    a.update([i * 8, i * 16])
    out.append((list(a.union(b)), sorted({j % 4 for j in range(i)}), len(frozenset(b))))
## breadth first
graph = {u: [(u * 3 + 1) % 50, (u + 7) % 50] for u in range(50)}
def search(start):
    depth, queue = {start: 0}, deque([start])
    while queue:
        u = queue.popleft()
        for v in graph[u]:
            if v not in depth:
                depth[v] = depth[u] + 1
                queue.append(v)
    return depth
out = search(0), search(5)
## a sliding window
window, out = deque(maxlen=4), []
for i in range(30):
    window.append(i * 0.5)
    window.rotate(i % 2)
    window[0] += 1
    out.append(sum(window) / len(window) + window[-1])
"""

ORDER = """
## replacing the top of a heap
heap, taken = [], []
for i in range(40):
    taken.append(heapq.heappushpop(heap, (i * 7 % 11, "ab"[i % 2])))
    heap.append((i * 5 % 13, "a"))
    heapq.heapify(heap)
    taken.append(heapq.heapreplace(heap, (i % 9, "c")))
## built-in functions as keys
from operator import itemgetter
rows = [(name, n * 5 % 3) for n, name in enumerate(["b", "A", "a", "C", "B"])]
for i in range(9):
    ordered = sorted(rows, key=itemgetter(1, 0)), max(rows[i % 4 :], key=itemgetter(1))
    names = sorted(map(itemgetter(0), rows), key=str.lower)
## sorting
xs = [(i * 7919) % 101 for i in range(150)]
out = []
for n in range(0, 150, 7):
    out.append(sorted(xs[:n]))
    out.append(sorted([x * 0.5 for x in xs[:n]], reverse=n % 2 == 0))
## sorting is stable
xs = [1, 1.0, True, 0.0, 0, -0.0, 2] * 4
words = [("b", 2), ("a", 2), ("c", 1), ("a", 1)] * 5
for i in range(3):
    up, down = sorted(xs), sorted(xs, reverse=True)
    by_count = sorted(words, key=lambda pair: pair[1], reverse=True)
    words.sort(key=lambda pair: (-pair[1], pair[0]))
    xs.sort()
## a heap
heap, out = [], []
for i in range(300):
    heapq.heappush(heap, ((i * 7919) % 13 * 0.5, i % 3))
    if i % 3 == 0:
        out.append(heapq.heappop(heap))
snapshot = heap[:]
while heap:
    out.append(heapq.heappop(heap)[0])
## ties in a heap
heap, out = [], []
for i in range(200):
    heapq.heappush(heap, i % 4 if i % 3 else float(i % 4))
    if i % 5 == 0:
        out.append(heapq.heappop(heap))
## bisection
edges, kept, out = [0.0, 1, 1, 2.5, 4], [], []
for i in range(40):
    x = i % 10 * 0.5
    out.append((bisect.bisect_left(edges, x), bisect.bisect(edges, x, 1, 4)))
    bisect.insort(kept, (i * 7 % 5, i))
## strings in order
words, count = "pear fig apple fig élan".split() * 4, 0
for i in range(1, 20):
    count += (words[i] < words[i - 1]) + (words[i] == "fig") + len(words[i])
"""


@pytest.mark.parametrize(**programs(LISTS + TABLES + ORDER))
def test_is_native(script):
    native(IMPORTS + script)


HAZARDS = """
## a list of mixed classes waits on the stack for a comprehension
out = []
for i in range(6):
    x = None if i % 2 else 1.5
    out.append([x] + [j for j in range(i)])
## merging does not hash a key again
class Key:
    def __hash__(self):
        asked.append(1)
        return 99
asked, merged = [], {}
tables = [{i: i} for i in range(500)] + [{Key(): 2}] + [{i: i} for i in range(500)]
for table in tables:
    merged.update(table)
## a generator sees what it has added so far
xs, queue, members, rows = [1], deque([0]), set(), [[0]]
for i in range(20):
    xs.extend(x for x in (i % 7, i % 7, 3) if x not in xs)
for i in range(20):
    queue.extend(queue[-1] + k for k in range(3))
for i in range(20):
    members.update(map(lambda k: 2 * len(members) + k, range(3)))
for i in range(20):
    row = [i]
    rows[0] = row
    rows[0].extend(len(row) for _ in range(2))
    xs.append(row)
## a factory that has effects, or is replaced
ids = defaultdict(lambda: len(ids))
log = defaultdict(lambda: print("new"))
# %% jit
for i in range(30):
    last = ids[i % 20], log[i % 9]
    if i == 12:
        ids.default_factory = lambda: -1
## an iterator goes on over what it has added
import itertools
rows, table = [], dict.fromkeys(range(5))
for i in range(20):
    rows.append([i, 1])
    rows[i].extend(itertools.islice(rows[i], 5))
for i in range(20):
    rows[i] = [i]
    rows[i].extend(b for _, b in zip(table, rows[i]))
## a key of the user's class
class Key:
    def __init__(self, n): self.n = n
    def __hash__(self): calls.append(i); return self.n
    def __eq__(self, other): calls.append(-i); return self.n == getattr(other, "n", other)
    def __lt__(self, other): calls.append(i); return self.n < other.n
calls, keys, table, heap = [], [Key(n) for n in range(4)], {}, []
for i in range(40):
    table[keys[i % 4]] = i
    heapq.heappush(heap, keys[i % 3])
## a stored key of the user's class
class Key:
    def __hash__(self): return 3
    def __eq__(self, other): calls.append(i); return False
calls, i, hits = [], 0, 0
table = {Key(): 1, 5: 2}
for i in range(40):
    hits += i % 6 in table
## one dictionary under literal keys and others
params, names = {"a": 1.0, "b": 2.0}, ["a", "b"]
for i in range(30):
    params["a"] += 1
    params[names[i % 2]] *= 1.5
## the same through an alias in a list
params, total = {"a": 1.0}, 0
tables = [{"a": 2.0}, params]
for i in range(30):
    params["a"] += 1
    total += tables[i % 2]["a"]
    tables[i % 2]["a"] *= 1.5
## the globals as a dictionary
x, total, _spaces = 0, 0, [globals()]
for i in range(30):
    x += 1
    total += _spaces[0]["x"]
## a namespace as a dictionary
import types
space, total = types.SimpleNamespace(x=0), 0
homes = [vars(space)]
for i in range(30):
    space.x += 1
    total += homes[0]["x"]
## an instance's own dictionary
class Thing: pass
thing = Thing()
thing.x = total = 0
homes = [vars(thing)]
for i in range(30):
    homes[0]["x"] += 1
    total += thing.x
## a key function sees the list empty
xs = [3, 1, 3, 2, 1, 3]
for i in range(8):
    xs.sort(key=lambda x: -xs.count(x))
    xs.reverse()
## a NaN is found by its identity
nan = float("nan")
xs, seen, found = [1.0, nan, 2.0, nan], set(), 0
for i in range(20):
    x = xs[i % 4] if i % 5 else xs[0] * math.inf - math.inf
    found += x in xs
    seen.add(x)
    found += x in seen
seen = len(seen)
## a NaN among the items to sort
xs = [3.0, 1.0, math.nan, 2.0, 0.5] * 3
for i in range(15):
    out = sorted(xs[:i])
## a default from a function
table = defaultdict(lambda: len(table))
for i in range(60):
    table[i % 40] += 1
## a rare item of another type
xs = [1.5] * 600
for i in range(3, 600, 7):
    xs[i] = i
xs[301] = np.float32(2)
total = 0
for repeat in range(3):
    for x in xs:
        total += x
## named tuples as keys
Point = namedtuple("Point", "x y")
table, total = {Point(i, 0): i for i in range(9)}, 0
for i in range(20):
    total += table.get((i, 0), 0)
## a missing key that is caught
table, misses = {i: i for i in range(0, 90, 3)}, 0
for i in range(90):
    try:
        misses -= table[i]
    except KeyError:
        misses += 1
## NumPy's bool from comparing tuples
a, out = np.arange(9.0), []
for i in range(9):
    out.append((a[i], 1) < (4.0, 2))
"""


@pytest.mark.parametrize(**programs(HAZARDS))
def test_keeps_the_answer(script):
    same(IMPORTS + script)


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("table[i]", KeyError),
        ("del table[i]", KeyError),
        ("table.pop(i)", KeyError),
        ("members.remove(i)", KeyError),
        ("members.pop()", KeyError),
        ("xs.pop()", IndexError),
        ("xs.pop(0)", IndexError),
        ("xs.index(i)", ValueError),
        ("xs[:: 20 - i]", ValueError),
        ("queue.popleft()", IndexError),
        ("heapq.heappop(xs)", IndexError),
        ("heapq.heappush(xs, mixed[i])", TypeError),
        ("sorted(mixed[: i + 1])", TypeError),
        ("ys = mixed[i::-1]; ys.sort()", TypeError),
        ("table[(i, lists[i])] = 0", TypeError),
        ("found = 1 in [xs, 0][i == 20]", TypeError),
        ("found = [xs, 0.5][i == 20][0]", TypeError),
        ("for key in table: table[key if i < 20 else -1] = i", RuntimeError),
        ("for key in members: members.add(key if i < 20 else -1)", RuntimeError),
        ("heapq.heapify(mixed[::-1] if i == 20 else xs)", TypeError),
        ("heapq.heapreplace(xs, i if i < 20 else None)", TypeError),
        ("for key in queue: i < 20 or queue.append(1)", RuntimeError),
    ],
)
def test_raises_as_python_does(statement, error):
    script = f"""
xs = list(range(20))
table, members, queue = dict.fromkeys(xs, 0), set(xs), deque(xs)
mixed, lists = xs + ["a"], xs + [[]]
# %% jit
for i in range(21):
    {statement}
"""
    partly_native(IMPORTS + script, raises=error)


PRIVATE = """
## dice
import random
wins = 0
for i in range(60):
    ours = sorted([random.randint(1, 6) for _ in range(i % 4)], reverse=True)
    for a, b in zip(ours, sorted([3, i % 7])):
        wins += a > b
## a heap of pairs, which two variables hold at the end
for start in range(4):
    heap = also = [(0.0, start)]
    for i in range(200):
        heapq.heappush(heap, (i * 7 % 13 * -0.5 * (i % 3), i % 2))
        if i % 3 == 0:
            cost, node = heapq.heappop(also)
## the largest few
for start in range(4):
    heap, total = [0.5] * 9, 0.0
    for i in range(60):
        total += heapq.heappushpop(heap, i * 7 % 13 * 1.0) * i - heapq.heapreplace(heap, i / 9)
## a table that is handed over in mid-loop
for n in range(1, 9):
    row = [1] * 30
    flags = [False, True] * n
    for i in range(1, 30):
        row[i] = row[i - 1] * n + flags.pop() * 0 if flags else row[i - 1] * n
## NumPy's numbers
a = np.arange(20.0)
for n in range(5):
    stack = []
    for x in a:
        stack.append(x * n)
"""


def is_unboxed(session):
    return any("record=" in str(variant.ir) for variant in session.variants(ir=True))


@pytest.mark.parametrize(**programs(PRIVATE))
def test_a_private_list_holds_no_objects(script):
    assert is_unboxed(partly_native(IMPORTS + script))


@pytest.mark.parametrize(
    "use", ["kept.append(row)", "print(row)", "kept = row[1:]", "row[0] = 0.5"]
)
def test_any_other_list_is_real(use):
    script = f"kept = []\nfor n in range(5):\n    row = [n] * 3\n    row[1] += 1\n    {use}"
    assert not is_unboxed(partly_native(script))
