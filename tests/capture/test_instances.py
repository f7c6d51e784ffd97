"""Classes and their instances, each against plain Python."""

import contextlib
import gc
import sys

import pytest

from jupyter_jit.runtime import Options, paying
from tests.runtime.harness import Session, native, partly_native, programs

pytestmark = pytest.mark.bytecode

CLASSES = """
import abc, copy, enum, heapq, random, typing, weakref
from collections import namedtuple
from dataclasses import dataclass, field
class Vec:
    def __init__(self, x, y=0.0):
        self.x = x
        self.y = y
    def __add__(self, other):
        if not isinstance(other, Vec):
            return NotImplemented
        return Vec(self.x + other.x, self.y + other.y)
    def __mul__(self, k):
        return Vec(self.x * k, self.y * k)
    __rmul__ = __mul__
    def __neg__(self):
        return self * -1
    def __abs__(self):
        return math.hypot(self.x, self.y)
    def clamp(self, most):
        if self.x > most:
            self.x = most
    @property
    def total(self):
        return self.x + self.y
    @total.setter
    def total(self, value):
        self.x = value - self.y
class Node:
    def __init__(self, value, after=None):
        self.value = value
        self.after = after
"""

VIRTUAL = """
## operators
p, v = Vec(1.0), Vec(0.0, 1.1)
for i in range(30):
    v = v + -p * (0.1 / abs(p))
    p += 0.1 * v
    p.clamp(0.9)
    v.total = v.total * 0.99
## inheritance
class Shape(abc.ABC):
    sides = 0
    def __init__(self, size):
        super().__init__()
        self.size = size if size > 3 else 3
    @abc.abstractmethod
    def area(self): ...
    @staticmethod
    def twice(x):
        return 2 * x
    @classmethod
    def unit(cls):
        return cls(1)
class Square(Shape):
    sides = 4
    def __init__(self, size):
        super().__init__(size + 1)
    def area(self):
        return self.size**2
class Box(Square):
    def area(self):
        return super(Box, self).area() * 6
total = 0
for i in range(30):
    shape = Square(i) if i % 3 else Box.unit()
    total += shape.twice(shape.area()) + shape.sides + isinstance(shape, Box)
    total += isinstance(i, Shape) + (type(shape) is Square) + isinstance(shape, (int, Shape))
## dataclasses
@dataclass(frozen=True, slots=True, order=True)
class Cell:
    row: int
    column: int = 2
    def __post_init__(self):
        object.__setattr__(self, "row", self.row % 7)
# %% jit
hits, goal = 0, Cell(3)
for i in range(30):
    here = Cell(i, column=i % 3)
    hits += (here == goal) + 2 * (here != Cell(3, 0)) + (here == i)
## named tuples
Point = namedtuple("Point", "x y", defaults=[1])
class Step(typing.NamedTuple):
    dx: float
    dy: int = 0
    def moved(self, point):
        return Point(point.x + self.dx, y=point[1] + self.dy)
here, total = Point(0.0), 0
for i in range(30):
    here = Step(0.5, i).moved(here)
    x, y = here
    total += x * y + len(here) + (Point(i, 2) == (4, 2))
## special methods
class Span:
    def __init__(self, start, stop):
        self.start, self.stop = start, stop
    def __len__(self):
        return self.stop - self.start
    def __getitem__(self, i):
        return self.start + i
    def __setitem__(self, i, value):
        self.start = value - i
    def __contains__(self, x):
        return self.start <= x < self.stop
    def __call__(self, k, by=1):
        return k * by + self.start
    def __lt__(self, other):
        return self.start < other
    def __iadd__(self, k):
        self.stop += k
        return self
    def __iter__(self):
        yield from range(self.start, self.stop)
class Flag:
    def __bool__(self):
        return False
class Wide(Span):
    def __gt__(self, other):
        return 100
total = 0
for i in range(30):
    span = Span(i, i + i % 3)
    total += len(span) + span[2] + (7 in span) + (9 not in span) + span(2, by=3) + (20 > span)
    span += 1
    span[1] = i
    total += (not Span(i, i + i % 2)) + bool(Flag()) + (span < Wide(0, 1)) + (span == span)
"""

IN_PLACE = """
## particles
@dataclass
class Ball:
    pos: Vec
    vel: Vec
    bounces: int = 0
    seen: list = field(default_factory=list)
    def step(self, gravity):
        self.vel = self.vel + gravity * 0.1
        self.pos = self.pos + self.vel * 0.1
        if self.pos.y < 0:
            self.vel.y *= -0.9
            self.bounces += 1
            self.seen.append(self.pos)
def run(n):
    balls = []
    gravity = Vec(0.0, -9.8)
    for i in range(n):
        balls.append(Ball(Vec(i * 1.0, 1.0), Vec(0.5, 0.0)))
    for _ in range(12):
        for ball in balls:
            ball.step(gravity)
    return balls
balls = run(5)
## shared instances are not reused
shared = Vec(1.0, 2.0)
nodes = [Node(shared), Node(shared), Node(Vec(3.0, 4.0))]
kept = []
for i in range(30):
    node = nodes[i % 3]
    if i % 7 == 0:
        kept.append(node.value)
        kept.append(nodes[0].value.x)
    old = node.value if i % 5 == 0 else shared
    node.value = node.value * 1.5
    shared.y += old.x
## linked lists
head = None
for i in range(20):
    head = Node(i, head)
def reverse(node):
    before = None
    while node is not None:
        after = node.after
        node.after = before
        before, node = node, after
    return before
head = reverse(head)
total, node = 0, head
while node:
    total += node.value
    node = node.after
## trees
class Tree:
    __slots__ = ("key", "left", "right")
    def __init__(self, key):
        self.key = key
        self.left = self.right = None
    def insert(self, key):
        if key < self.key:
            if self.left is None:
                self.left = Tree(key)
            else:
                self.left.insert(key)
        elif self.right is None:
            self.right = Tree(key)
        else:
            self.right.insert(key)
# %% jit
root = Tree(50)
for i in range(40):
    root.insert(i * 37 % 101)
## agents of several classes
class Agent:
    rate = 2
    def __init__(self):
        self.energy = random.random()
    def act(self, other):
        other.energy += self.rate * self.energy
class Greedy(Agent):
    rate = -1
    def act(self, other):
        if other is not self:
            super().act(other)
agents = {i: Greedy() if i % 2 else Agent() for i in range(6)}
agents[2].rate = 0.5
first = agents[0]
for i in range(30):
    agents[i % 6].act(agents[i * i % 6])
    first.energy *= 0.5
    if i % 10 == 9:
        agents[i % 6] = Agent()
## named tuples in lists
Edge = namedtuple("Edge", "to weight")
edges, total = [Edge(0, 0.5)], 0
for i in range(30):
    to, weight = edges[i // 2]
    edges.append(Edge(to + i, weight + edges[-1].weight))
    total += edges[i][0]
index = {edge: 1 for edge in edges}
found = Edge(0, 0.5) in index
## identity
pairs, last = [], Vec(0.0)
for i in range(20):
    a = b = Vec(i * 1.0)
    c = a if i % 2 else last
    b.x += 1
    loop = Node(c)
    loop.after = loop
    pairs.append((a, b, c is a, loop, [last, last]))
    last = a
## dictionaries of their own
vecs = [Vec(1.0), copy.deepcopy(Vec(2.0)), Vec(3.0), Vec(4.0)]
seen = vars(vecs[2])
vecs[3].extra = 1
del vecs[3].x
vecs[3].x = 5.0
for i in range(30):
    vecs[i % 4].x += vecs[(i + 1) % 4].total
    vecs[i % 4].late = i
    if i > 24:
        vecs[i % 4] = Vec(1.0 * i)
## slots and a dictionary
class Base:
    __slots__ = ("a", "b")
class Mixed(Base):
    def __init__(self, a):
        self.a = self.c = a
# %% jit
things = [Mixed(0.5), Mixed(1.5)]
things[0].b = 1
for i in range(20):
    things[i % 2] = Mixed(things[1 - i % 2].a + things[i % 2].c)
# %%
has = [hasattr(thing, "b") for thing in things], [thing.c for thing in things]
## heaps and searches
@dataclass(order=True)
class Event:
    time: float
    name: str
    payload: object = field(default=None, compare=False)
class Task(Node):
    def __lt__(self, other):
        return self.value % 7 < other.value % 7
    def __eq__(self, other):
        return self.value <= other.value
# %% jit
events, tasks, done = [Event(9.5, "z")], [(0, Task(3))], []
for i in range(40):
    heapq.heappush(events, Event(i * 7 % 5 * 0.5, "abc"[i % 3], i))
    heapq.heappush(tasks, (i % 2, Task(i * 5 % 11)))
    if i % 3 == 0:
        done.append((heapq.heappop(events), heapq.heappop(tasks)))
few = [Task(5), Task(9), Task(3)]
for i in range(20):
    task = Task(i % 6)
    done.append((task in few, task in few and few.index(task), min(few), max(task, few[0])))
while events:
    done.append(heapq.heappop(events))
## sums and iterators
class Bag:
    def __init__(self, items):
        self.items = items
    def __iter__(self):
        return iter(self.items)
# %% jit
bags, total = [Bag([1, 2]), Bag([3, 4, 5])], 0
vecs = [Vec(1.0, 2.0), Vec(3.0)]
for i in range(20):
    total += sum(bags[i % 2]) + sum(vecs, Vec(i * 1.0)).x
    for item in bags[0]:
        total += item
## numbers that a class keeps, and attributes that come and go
class Ticket:
    count = 0
    def __init__(self):
        Ticket.count += 1
        self.number = Ticket.count
# %% jit
tickets, first, total = [Ticket()], Ticket(), 0
for i in range(20):
    ticket = tickets[i // 2]
    total += hasattr(ticket, "used") + getattr(ticket, "used", 7) + ticket.count
    ticket.used = first.latest = i
    tickets.append(Ticket())
## an operator that fills its result
class Row:
    def __init__(self, n):
        self.cells = [1] * n
    def __matmul__(self, other):
        product = Row(3)
        for k in range(3):
            product.cells[k] = self.cells[k] * 3 + other.cells[k - 1]
        return product
# %% jit
row = Row(3)
for i in range(20):
    row = row @ Row(3)
## a tree that is rebuilt on the way back
class Tree:
    def __init__(self):
        self.root = None
    def put(self, node, key):
        if node is None:
            return Node(key)
        node.after = self.put(node.after, key)
        return node
tree = Tree()
tree.root = Node(0, Node(1, Node(2, Node(3, Node(4, Node(5, Node(6)))))))
# %% jit
for i in range(20):
    tree.root = tree.put(tree.root, i)
"""

HAZARDS = """
## an attribute of a virtual instance is given a list on some paths
def count_lists():
    total = 0
    for i in range(6):
        node = Node(0)
        node.value = [i, 2] if i % 2 else 1.5
        total += isinstance(node.value, list) + 10 * isinstance(node.value, float)
    return total
total = count_lists()
## a number of a class that its heirs read
class Heavy(Vec):
    pass
Vec.count, heavy, seen = 0, Heavy(1.0), []
for i in range(20):
    Vec.count += 1
    for j in range(2):
        seen.append((Heavy.count, heavy.count, Heavy(i).count))
## a comparison with a side effect, or an error
class Task(Node):
    def __lt__(self, other):
        log.append((self.value, other.value))
        return self.value < other.value
class Odd(Node):
    def __lt__(self, other):
        return 1 / self.value < other.value
log, tasks, odds = [], [], [Odd(1)]
for i in range(20):
    heapq.heappush(tasks, Task(i * 7 % 5))
    try:
        heapq.heappush(odds, Odd(15 - i))
    except ZeroDivisionError:
        log.append(len(odds))
## an exit in the middle of __init__
class Big:
    def __init__(self, n, log):
        self.first = n
        log.append(n)
        self.power = 7**n
        for k in range(3):
            self.first += 5**n
log, made = [], []
for i in range(30):
    big = Big(i, log)
    total = big.first + big.power
for i in range(30):
    made.append(Big(i, log))
## an exit with virtual instances that refer to each other
def f():
    for i in range(30):
        inner = Vec(i)
        outer, same = Node(inner, inner), inner
        big = 9**i
        same.x += 1
        out = outer.value.x + outer.after.x + big
    return out, outer, inner
result = f()
## weak references
nodes = [Node(Vec(1.0)), Node(Vec(2.0))]
watch = weakref.ref(nodes[0].value)
for i in range(20):
    nodes[i % 2].value = nodes[i % 2].value * 2.0
is_gone = watch() is None
del watch
## finalisers
log = []
class Mortal:
    def __init__(self, n):
        self.n = n
    def __del__(self):
        log.append(self.n)
for i in range(10):
    for j in range(3):
        total = i * j
    Mortal(i)
    log.append(-i)
## __getattr__ and descriptors
class Positive:
    def __set_name__(self, owner, name):
        self.name = "_" + name
    def __get__(self, instance, owner):
        return getattr(instance, self.name)
    def __set__(self, instance, value):
        setattr(instance, self.name, abs(value))
class Lazy:
    size = Positive()
    def __getattr__(self, name):
        return len(name)
    def __setattr__(self, name, value):
        super().__setattr__(name, value * 2)
things, total = [Lazy(), Lazy()], 0
for i in range(20):
    thing = things[i % 2]
    total += thing.colour + thing.size
    thing.size = -i
    if i == 9:
        thing.colour = 100
## classes and instances are patched
def patch(i):
    if i == 8:
        Vec.clamp = lambda self, most: setattr(self, "x", -most)
    if i == 12:
        vecs[0].clamp = lambda most: None
    if i == 16:
        vecs[1].__class__ = Other
    if i == 20:
        Vec.__init__ = lambda self, x, y=0.0: Node.__init__(self, x)
class Other:
    def clamp(self, most):
        self.y = most
vecs, made = [Vec(5.0), Vec(6.0)], []
for i in range(26):
    patch(i) if eval is None else sorted([i], key=patch)
    vecs[i % 2].clamp(i * 0.25)
    made.append(Vec(vecs[i % 2].x))
## an attribute under two names
vecs = [Vec(1.0), Vec(2.0)]
entries = vars(vecs[0])
for i in range(20):
    entries["x"] += 1.0
    vecs[i % 2].x *= 1.5
    for j in range(2):
        total = i + j
## operators with side effects, or without an answer
class Counted:
    calls = 0
    def __init__(self, n):
        self.n = n
    def __add__(self, other):
        log.append(self.n)
        return NotImplemented if self.n % 3 else Counted(2**self.n)
    def __radd__(self, other):
        return Counted(-self.n)
    def __eq__(self, other):
        Counted.calls += 1
        return NotImplemented
class Child(Counted):
    def __radd__(self, other):
        return Counted(1000)
log, total = [], 0
for i in range(70):
    total += (i + Counted(i)).n + (Counted(i) + Child(1)).n + (Counted(i) != Counted(i))
    total += (Counted(3 * i) + Counted(1)).n
calls = Counted.calls
## a virtual instance that changes under another name
def bump(v, i):
    if i % 2:
        v.x += 1
    return v.x
def first(v, x):
    return v.x * 100 + x
total = 0
for i in range(20):
    v = Vec(i)
    total += first(v, bump(v, i))
    w = Vec(i)
    for each in (w, w):
        each.x += 1
    total += w.x + sum((w, w), Vec(0)).x
## members of an enumeration
class State(enum.Enum):
    WELL, ILL = 1, 2
people, ill = [Node(State.WELL), Node(State.ILL), Node(State.WELL)], 0
for i in range(20):
    if people[i % 3].value == State.ILL:
        people[(i + 1) % 3].value, people[i % 3].value = State.ILL, State.WELL
        ill += 1
people = [person.value.name for person in people]
"""

FAILING = """
## a missing attribute
vecs = [Vec(1.0) for _ in range(20)]
del vecs[15].y
for v in vecs:
    v.x += v.y
## a frozen instance
@dataclass(frozen=True)
class Fixed:
    n: int
for i in range(20):
    fixed = Fixed(i)
    if i == 15:
        fixed.n = 0
## an error in __init__
class Inverse(Node):
    def __init__(self, n):
        log.append(n)
        super().__init__(1 / n)
log = []
for i in range(-15, 5):
    made = Inverse(i)
## no operator
for i in range(20):
    v = Vec(1.0) + (Vec(2.0) if i < 15 else i)
## a negative length
class Odd(Node):
    def __len__(self):
        return self.value
for i in range(20):
    n = len(Odd(15 - i))
## no slot
class Small:
    __slots__ = ("a",)
for i in range(20):
    small = Small()
    small.a = i
    if i == 15:
        small.b = i
"""


def cells(script):
    return CLASSES + script if "# %%" in script else f"{CLASSES}# %% jit\n{script}"


@pytest.mark.parametrize(**programs(VIRTUAL))
def test_short_lived_instances_are_never_made(script):
    session = native(cells(script))
    for variant in session.variants(ir=True):
        assert "box" not in variant.ir
        assert "attribute" not in variant.ir


@pytest.mark.parametrize(**programs(IN_PLACE))
def test_instances_that_exist_are_used_in_place(script):
    native(cells(script))


def test_defining_a_class_again_compiles_nothing():
    script = cells(programs(IN_PLACE)["argvalues"][0]).replace("# %% jit\n", "")
    session = Session(Options(eager=True))
    session.execute(script)
    compilations, runs = session.count("compilations"), session.count("native_runs")
    session.execute(script)
    assert session.count("compilations") == compilations
    assert session.count("native_runs") > runs


CHURN = """
@dataclass(order=True, slots=True)
class Event:
    time: float
    tag: object = field(compare=False)
Pair = namedtuple("Pair", "a b")
def churn(nodes, tag, how):
    heap = [Event(0.5, tag)]
    for i, node in enumerate(nodes):
        node.value = node.value * 0.5 + Vec(1.0 / (how * i - 1))
        node.after = Event(i * 1.5, Pair(tag, Event(0.5, i * 1000)))
        heapq.heappush(heap, Event(node.value.x, node))
        node.late = heapq.heappop(heap).tag if how * i != 3 else node.missing
"""


def test_instances_stay_flat_over_many_calls(monkeypatch):
    """The calls take turns to end well, and to fail on a division and a missing attribute."""
    monkeypatch.setattr(paying.Account, "is_overdrawn_by", lambda *_: False)
    session = Session(Options(eager=True))
    session.execute(CLASSES, jit=False)
    session.execute(CHURN)
    tag, nodes = ["tag"], [session["Node"](session["Vec"](1.0)) for _ in range(2)]
    vars(nodes[1])

    def after(calls):
        for call in range(calls):
            with contextlib.suppress(ZeroDivisionError, AttributeError):
                session["churn"](nodes, tag, call % 4)
        gc.collect()
        watched = (tag, nodes, *nodes, *(session[x] for x in ("Vec", "Node", "Event", "Pair")))
        return [sys.getrefcount(each) for each in watched], sys.getallocatedblocks()

    after(400)
    (counts, blocks), runs = after(12), session.count("native_runs")
    later_counts, later_blocks = after(4000)
    assert session.count("native_runs") - runs >= 4000
    assert later_counts == counts
    assert later_blocks - blocks < 200


@pytest.mark.parametrize(**programs(HAZARDS))
def test_hazards(script):
    partly_native(cells(script))


@pytest.mark.parametrize(**programs(FAILING))
def test_errors_are_pythons(script):
    session = partly_native(cells(script), raises=...)
    assert session.error
