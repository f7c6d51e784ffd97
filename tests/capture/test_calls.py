"""Calls are inlined, whoever defined the callee and however the arguments get to it."""

import sys

import pytest

from tests.runtime.harness import native, partly_native, programs, same

INLINED = """
## defaults, keywords and star arguments
# %%
def weigh(x, w=0.5, *rest, bias=1, **options):
    return x * w + bias + len(rest)
def total(*xs):
    t = 0.0
    for x in xs:
        t += x
    return t
# %% jit
s, pair = 0.0, (1.5, 2.5)
for i in range(50):
    s += weigh(i) + weigh(i, 2.0, 7, 8) + weigh(w=3, x=s % 3, bias=0.25)
    s += total(i, 1.0, 2) + total(*pair) + total(i, *pair) + total()
## keywords from a dictionary
def force(x, k=1.0, damping=0.0):
    return -k * x - damping
def run(n, **settings):
    s = 0.0
    for i in range(n):
        s += force(i, **settings)
    return s
r = run(20, k=2.0), run(20, k=3.0), run(20, damping=2.0, k=0.5)
## closures and function arguments
def make(k):
    return lambda x: k * x
def integrate(f, a, b, n):
    def at(i):
        return a + (b - a) * i / n
    s = 0.0
    for i in range(n):
        s += f(at(i))
    return s
a, b = make(2.0), lambda x: x * x
r = integrate(a, 0.0, 1.0, 50), integrate(b, 0.0, 1.0, 50), integrate(math.sin, 0.0, 1.0, 50)
## nonlocal
def count(n):
    calls = 0
    def bump(by):
        nonlocal calls
        calls += by
    for i in range(n):
        bump(i)
    return calls
r = count(30)
## keywords that are passed on
# %%
def inner(x, /, a=1, b=2, **ignored):
    return x * a - b
def outer(x, **rest):
    return inner(x, b=3, x=0, **rest) + inner(x, **rest, **{"c": 1})
# %% jit
s = 0
for i in range(30):
    s += outer(i) + outer(i, a=s % 5)
## a value that is None at first
best = None
for i in range(30):
    x = math.sin(i)
    best = x if best is None else max(best, x)
    if best is not None:
        y = -best + math.exp(best)
## methods and attributes
# %%
class Ball:
    g = 9.81
    def __init__(self):
        self.x, self.v, self.trace = 1.0, 0.0, np.zeros(40)
    @staticmethod
    def half(x):
        return x / 2
    @classmethod
    def pull(cls):
        return -cls.g
    def step(self, dt):
        self.v += self.pull() * dt
        self.x += self.half(self.v) * dt
ball = Ball()
# %% jit
def fly(self, n):
    for i in range(n):
        self.step(0.01)
        self.trace[i] = self.x
Ball.fly = fly
# %%
ball.fly(40)
## properties and callable objects
# %%
class Spring:
    def __init__(self, k):
        self.k = k
    @property
    def omega(self):
        return math.sqrt(self.k)
    def __call__(self, x):
        return -self.k * x
spring = Spring(2.0)
# %% jit
s = 0.0
for i in range(30):
    s += spring.omega + spring(i)
## parameters in any kind of record
# %%
import collections, dataclasses, types
@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    dt: float
a, b = Frozen(0.1), types.SimpleNamespace(dt=0.2, inner=Frozen(0.3))
c, d = collections.namedtuple("P", "dt n")(0.4, 3), {"dt": 0.5}
# %% jit
s = 0.0
for i in range(30):
    s += a.dt + b.dt + b.inner.dt + c.dt + d["dt"]
## a named tuple unpacked and indexed
# %%
import collections
p = collections.namedtuple("P", "a b")(0.4, 3)
# %% jit
s = 0.0
for i in range(30):
    a, b = p
    s += a * b + p[0]
## an unmarked function with a loop
# %%
def triangle(n):
    t = 0
    for i in range(n):
        t += i
    return t
# %% jit
r = triangle(1000)
## a decorated function
# %%
import functools
def doubled(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs):
        return 2 * f(*args, **kwargs)
    return wrapper
@doubled
def cube(x, by=1):
    return x**3 * by
# %% jit
s = 0
for i in range(30):
    s += cube(i) + cube(i, by=2)
## a partial function
# %%
import functools
def line(a, x, b=0.0):
    return a * x + b
f = functools.partial(line, 2.0, b=1.0)
# %% jit
s = 0.0
for i in range(30):
    s += f(i)
## several results and early returns
def classify(x):
    if x < 3:
        return None
    for d in range(2, x):
        if x % d == 0:
            return d, x // d
    return 1, x
s = 0
for i in range(40):
    found = classify(i)
    if found is not None:
        a, b = found
        s += a * b
## a mode given as text
def apply(x, mode):
    if mode == "square":
        return x * x
    if mode in ("neg", "minus"):
        return -x
    raise ValueError(f"no such mode: {mode}")
s = 0
for i in range(30):
    s += apply(i, "square") + apply(i, "minus")
"""


@pytest.mark.parametrize(**programs(INLINED))
def test_is_inlined(script):
    native(script)


@pytest.fixture
def physics(tmp_path, monkeypatch):
    source = "G = 2.0\ndef pull(r, m=1.0):\n    return G * m / r**2\n"
    (tmp_path / "physics.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    del sys.modules["physics"]


def test_a_function_from_a_module_sees_its_own_globals(physics):
    native("""
        import physics
        G, s = 100.0, 0.0
        for physics.G in (2.0, 3.0):
            for i in range(1, 30):
                s += physics.pull(i) + physics.pull(m=G, r=2.0)
    """)


def test_an_error_in_another_module_has_its_frame(physics):
    script = "from physics import pull\nfor i in range(-20, 20):\n    s = pull(i)"
    partly_native(script, raises=ZeroDivisionError)


FAILING = """
## two calls deep
def inner(a, i):
    return a[i]
def outer(a, i):
    a[0] += 1
    return 1 + inner(a, i)
a = np.ones(20)
for i in range(30):
    s = outer(a, i)
## wrong arguments
def f(x):
    return x
for i in range(30):
    s = f(i) if i < 20 else f(i, y=2)
## a keyword given twice
def f(x, **rest):
    return x
extra = {"x": 1}
for i in range(30):
    s = f(i) if i < 20 else f(i, **extra)
## raised by the callee
def check(x):
    assert x < 25, "too large"
    if x == 20:
        raise ValueError(x)
for i in range(30):
    check(i)
## in a property
class Cell:
    n = 20
    @property
    def share(self):
        return 1 / self.n
c = Cell()
c.n = 20
for i in range(30):
    c.n -= 1
    s = c.share
## in an opaque call in a callee
def parse(i):
    return int("12x"[: 1 + i // 10])
s = 0
for i in range(30):
    for j in range(200):
        s += j
    s += parse(i)
"""


@pytest.mark.parametrize(**programs(FAILING))
def test_fails_as_python_does(script):
    assert partly_native(script, raises=...).error


def test_a_callee_that_overflows_is_finished_by_python():
    session = partly_native("""
        def add(x, unused):
            return x + unused
        def grow(a, x, **rest):
            a[0] += 1
            y = x * 1000
            a[1] += 1
            return y + add(1, **rest)
        a, x = np.zeros(2), 1
        for i in range(12):
            x = grow(a, x, unused=i)
    """)
    assert session.count("side_exits")


def test_an_annotated_inner_function_is_made_by_python_and_then_inlined():
    session = partly_native("""
        def outer(n: int) -> float:
            def square(x: float, *, by: float = 1.0) -> float:
                return x * x * by
            s: float = 0.0
            for i in range(n):
                s += square(i)
            return s
        r = outer(30)
    """)
    assert all(line == 3 for line, _ in session.left_to_python())


def test_keywords_that_the_callee_keeps_are_a_real_dictionary():
    partly_native("""
        def keep(**rest):
            rest["seen"] = rest.pop("x")
            return rest
        def relay(**rest):
            return keep(**rest)
        kept, settings = [], {"y": 1}
        for i in range(9):
            shared = {"z": i}
            kept.append((relay(x=i, **settings), shared, shared, {k: i for k in "ab"}))
            if i == 4:
                settings.update(w=2)
    """)


def test_recursion_is_as_deep_as_in_python():
    same("""
        def depth(n):
            return 0 if n == 0 else 1 + depth(n - 1)
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)
        r = depth(700), fib(12)
        def forever(n):
            for i in range(3):
                n += i
            return forever(n)
        try:
            forever(0)
        except RecursionError:
            caught = True
    """)


def test_calls_past_the_inlining_depth_still_run():
    chain = "".join(f"def f{n + 1}(x):\n    return f{n}(x) + 1\n" for n in range(30))
    loop = "s = 0\nfor i in range(20):\n    s += f30(i)\n"
    partly_native(f"# %%\ndef f0(x):\n    return x\n{chain}# %% jit\n{loop}")


def test_a_string_that_varies_is_still_compared_natively():
    session = native("""
        # %% jit
        def step(method, n):
            y = 1.0
            for i in range(n):
                if method == "euler":
                    y += 0.5 * y
                elif "it's" != method and method in ("rk2", "rk4"):
                    y -= i
                elif method != "":
                    y *= 3
            return y
        # %%
        results = [step(m, 9) for m in ("euler", "rk4", "it's", "euler", "", "rk2", "other")]
        """)
    assert len(session.variants()) == 2
