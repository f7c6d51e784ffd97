"""What is assumed, what happens when it stops being so, and what does not count as a change."""

import pytest

from jupyter_jit.runtime import Options, limits
from tests.runtime.harness import Session, native, partly_native, programs

MODEL = """
class Params:
    def __init__(self, dt, n):
        self.dt, self.n = dt, n
    def rate(self, x):
        return -k * x
def decay(params, x, weights, scale=lambda x: x):
    for i in range(params.n):
        x += params.dt * params.rate(scale(x)) * weights[i % 2] + table[i % 4]
    return x
"""


def model(call, setup="k, table = 0.5, np.zeros(4)"):
    return f"{MODEL}{setup}\nr = {call}\n"


def test_guards_name_their_source():
    session = native(model("decay(Params(0.1, 9), 1.0, (1.0, 2.0))"), but=["python-call"])
    guards = {(g.source, g.assumption) for variant in session.variants() for g in variant.guards}
    assert guards >= {
        ("params.dt", "is a float"),
        ("params.n", "is an int"),
        ("params.rate", "has the same code"),
        ("k", "is a float"),
        ("weights", "has 2 items"),
        ("weights[1]", "is a float"),
        ("table", "is contiguous"),
        ("table", "holds float64"),
    }


@pytest.mark.parametrize(
    ("change", "trigger"),
    [
        ("p.dt = 1", "`p.dt` is a float, but it is 1, an int"),
        ("w = (1.0, 2.0, 3.0)", "`w` has 2 items, but it is a tuple of 3 items"),
        ("table = np.zeros(8)[::2]", "`table` is contiguous"),
        ("table = np.zeros(4, np.float32)", "`table` holds float64"),
        ("Params.rate = lambda self, x: x", "`p.rate` has the same code"),
    ],
)
def test_a_failed_guard_is_named_and_leads_to_a_variant(change, trigger):
    session = native(
        f"""# %%{MODEL}k, table, p, w = 0.5, np.zeros(4), Params(0.1, 9), (1.0, 2.0)
# %% jit
def run():
    return decay(p, 1.0, w)
# %%
before = run()
{change}
after = run()
"""
    )
    first, second = session.variants()
    assert first.trigger is None
    assert trigger in second.trigger


@pytest.mark.parametrize("eager", [True, False])
def test_new_numbers_and_new_runs_of_the_cell_compile_nothing(eager, monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e-9)
    session = Session(Options(eager=eager))
    cell = MODEL + "r = decay(Params(dt, n), 1.0, (w, 2.0))\ns = 0\nfor j in range(n):\n    s += dt"
    session.execute("k, table, dt, n, w = 0.5, np.zeros(4), 0.1, 900, 1.0", jit=False)
    session.execute(cell)
    compilations = session.count("compilations")
    for number in range(2, 6):
        change = f"k, table, dt, n, w = {number}.0, np.ones({4 * number}), 0.01, {number}000, 0.0"
        session.execute(change, jit=False)
        runs = session.count("native_runs")
        session.execute(cell)
        assert session.count("native_runs") >= runs + 2
    assert session.count("compilations") == compilations


def test_past_the_limit_python_runs_and_the_report_says_so(monkeypatch):
    monkeypatch.setattr(limits, "max_variants", 2)
    session = partly_native("""
        def total(a):
            s = 0
            for x in a:
                s += x
            return s
        r = list(map(total, map(np.ones, [9] * 6, "dfhHiI")))
    """)
    assert all(len(region.variants) <= 2 for region in session.regions())
    assert "variant-limit" in session.kinds()
    runs = session.count("native_runs")
    session.execute("total(np.ones(9))", jit=False)
    assert session.count("native_runs") == runs + 1


CHANGES = """
## a default
f.__defaults__ = (5,)
## a keyword default
f.__kwdefaults__["c"] = 0.5
## the code
f.__code__ = (lambda x, b=0, *, c=0: x - b).__code__
## the function
f = abs
## a builtin, shadowed
max = min
## a module's function
import types
math = types.SimpleNamespace(sqrt=math.cos)
## an instance's attribute over its class's
o.k = 7
## a class's attribute
Thing.k = 2**70
## a property over an attribute
Thing.k = property(lambda self: print("read") or 3)
## attribute hooks
del Thing.k
Thing.__getattr__ = lambda self, name: 11
## a hook on assignment
Thing.__setattr__ = lambda self, name, value: print(name, value)
## the class
o.__class__ = type("Other", (), {"k": 9.5})
## a subclass of float
x = type("Loud", (float,), {"__mul__": lambda a, b: 42})(1.0)
## a subclass of ndarray
a = np.ma.masked_array(a, a > 3)
## byte order
a = a.astype(">f8")
## an unaligned array
a = np.frombuffer(bytes(81), float, offset=1)
## a deleted global
del x
## two names for one object
p = o
"""


@pytest.mark.parametrize(**programs(CHANGES))
def test_a_change_is_noticed(script):
    partly_native(
        f"""# %%
class Thing:
    k = 2
def f(x, b=1, *, c=2):
    return x * b + c
o, p, x, a = Thing(), Thing(), 1.5, np.arange(10.0)
o.n = p.n = 0
# %% jit
def run():
    s = 0
    for i in range(10):
        o.n += 1
        s += f(i) + max(i, 4) + math.sqrt(i) + o.k + x * i + a[i] + p.n
    return s
# %%
before = run()
{script}
after = run()
""",
        raises=NameError if "del x" in script else None,
    )


@pytest.mark.parametrize("order", ["{'x': 1.0}, vars(p)", "vars(p), {'x': 1.0}"])
def test_an_attribute_that_is_also_an_entry_of_a_dictionary(order):
    session = partly_native(f"""
        class Point:
            pass
        def f(p, d):
            for i in range(9):
                p.x += 1
                d["x"] *= 0.5
        p = Point()
        p.x = 1.0
        first, second = {order}
        f(p, first)
        f(p, second)
    """)
    assert "two-names" in session.kinds()
