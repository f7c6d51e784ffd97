import ast
import gc
import importlib
import random
import sys

import numpy as np
import pytest

import jupyter_jit
from jupyter_jit.runtime import Options, UncopyableError, compare
from jupyter_jit.runtime.comparing.agreement import Judge
from tests.runtime.harness import Session, describe

SHIFT = """
def shift(x, y):
    for i in range(1, len(x)):
        y[i] = x[i - 1] + 1
    return y[-1]
"""


def compared(script, call, **options):
    """Also asserts that the comparison leaves the user's data and random streams as they were."""
    session = Session(Options(**{"eager": True} | options))
    session.execute(script)
    before = session.observe("pass")
    node = ast.parse(call, mode="eval").body
    function, *args = (eval(ast.unparse(part), session.names) for part in (node.func, *node.args))
    given = describe(args, {})
    found = compare(call, function, tuple(args), {})
    assert session.observe("pass").variables == before.variables
    assert describe(args, {}) == given
    return found, session


def subjects(found):
    return {each.subject: each.agreement for each in found.differences}


def notes(found):
    return {note.kind for note in found.notes}


def test_a_mutated_argument_is_compared_and_the_times_are_given():
    found, _ = compared(SHIFT, "shift(np.arange(50.0), np.zeros(50))")
    assert subjects(found) == {"the result": "exact", "`y`": "exact"}
    assert (found.agreement, found.ran_natively, notes(found)) == ("exact", True, {"ran-again"})
    assert found.speedup == found.python / found.compiled
    assert found.compiling > 0


@pytest.mark.parametrize(
    "views", ["a, a", "a[:-1], a[1:]", "a[::-2], a[::2]", "m[:, 1], m.T[1]", "m[0], m[:, 0]"]
)
def test_copies_overlap_and_stride_as_the_originals_do(views):
    script = f"""
a = np.arange(36.0)
m = a.reshape(6, 6)
x, y = {views}
def facts(x, y):
    return x.strides, y.strides, y.ctypes.data - x.ctypes.data, x is y, x.tolist()
expected = facts(x, y)
def check(p, q):
    assert facts(p, q) == expected and np.shares_memory(p, a)
    q[...] = -1
"""
    found, _ = compared(script, "check(x, y)")
    assert subjects(found)["the result"] == "exact"
    assert "`a`" in subjects(found)


def test_python_runs_the_original_code_of_callees_too():
    script = SHIFT + "def outer(x):\n    return shift(x, x), len(shift.__code__.co_code)"
    found, session = compared(script, "outer(np.ones(9))")
    assert "mixed" not in notes(found)
    assert subjects(found)["the result"] == "different"  # only Python's run saw no probes
    assert jupyter_jit.explain(session["shift"]).regions


def test_all_that_the_call_can_reach_is_copied():
    script = """
count, log = 0, []
calls = {"add": log.append}
class Model:
    made = 0
    def __init__(self): self.t = 0.0
    def __iadd__(self, n):
        global fresh
        fresh = n
        return self
    def run(self, n, memory=[]):
        global count
        for i in range(n):
            self.t += 1
            count += 1
        self += n
        Model.made += 1
        memory.append(n)
        calls["add"](tick())
        return len(memory), Model.made
def counter():
    n = 0
    def tick():
        nonlocal n
        n += 1
        return n
    return tick
tick, model = counter(), Model()
"""
    found, session = compared(script, "model.run(20)")
    changed = ["self", "count", "fresh", "n", "Model.made", "Model.run.__defaults__", "calls"]
    assert subjects(found) == {"the result": "exact"} | {f"`{name}`": "exact" for name in changed}
    assert (session["tick"](), session["model"].run(1)) == (1, (1, 1))


def test_both_runs_draw_the_same_random_numbers():
    script = """
from random import gauss
rng = np.random.default_rng(1)
def draw(n):
    s = 0.0
    for i in range(n):
        s += i
    return s + gauss(0, 1) + np.random.rand() + rng.random()
"""
    state = random.getstate()
    found, _ = compared(script, "draw(9)")
    assert subjects(found) == dict.fromkeys(["the result", "`rng`", "the random state"], "exact")
    assert random.getstate() == state


def test_output_is_compared_and_not_shown(capsys):
    found, _ = compared("def loud(n):\n    for i in range(n):\n        print(i / 3)", "loud(3)")
    assert subjects(found)["the printed output"] == "exact"
    assert capsys.readouterr() == ("", "")


def test_an_exception_is_compared_with_what_was_done_before_it():
    found, _ = compared(SHIFT, "shift(np.ones(9), np.zeros(5))")
    assert subjects(found) == {"the exception": "exact", "`y`": "exact"}
    assert "IndexError" in found.differences[0].text
    assert found.speedup is None


def test_regrouped_floats_agree_but_for_rounding():
    script = "def total(x):\n    s = 0.0\n    for v in x:\n        s += v\n    return s"
    found, _ = compared(script, "total(1 / np.arange(1.0, 5000))", fast=True)
    assert found.agreement == "rounding"
    assert 0 < found.differences[0].error < 1e-13


def test_results_that_differ_have_no_speed_up():
    script = "def f(n):\n    for i in range(n):\n        n += i\n    return len(f.__code__.co_code)"
    found, _ = compared(script, "f(9)")
    assert (found.agreement, found.ran_natively, found.speedup) == ("different", True, None)


def test_what_python_does_not_repeat_is_not_said_to_differ():
    script = """
import os
def f(n):
    for i in range(n):
        n += i
    print("took", os.urandom(9))
    return n
"""
    found, _ = compared(script, "f(9)")
    assert subjects(found) == {"the result": "exact", "the printed output": "unknown"}
    assert (found.agreement, "unrepeatable" in notes(found)) == ("unknown", True)
    assert found.speedup == found.python / found.compiled


def test_data_that_is_reached_by_a_string_or_an_import_is_copied(tmp_path, monkeypatch):
    (tmp_path / "tables.py").write_text("rows = []")
    monkeypatch.syspath_prepend(tmp_path)
    tables = importlib.import_module("tables")
    monkeypatch.setitem(sys.modules, "tables", sys.modules.pop("tables"))
    script = """
log = []
class Model: pass
def f():
    import tables
    tables.rows.append(1)
    globals()["log"].append(1)
    Model.last = 1
"""
    found, session = compared(script, "f()")
    assert {"`log`", "`rows`"} <= subjects(found).keys()
    assert (tables.rows, hasattr(session["Model"], "last")) == ([], False)


def test_a_call_that_plots_leaves_the_figures_as_they_were():
    from matplotlib import pyplot as plt

    figure = plt.figure()
    try:
        compared("from matplotlib.pyplot import figure\ndef f(): figure(1).text(0, 0, 'x')", "f()")
        assert (plt.get_fignums(), plt.gcf(), figure.texts) == ([figure.number], figure, [])
    finally:
        plt.close("all")


def test_no_speed_up_without_native_code():
    found, _ = compared("def f(x):\n    return x + 1", "f(1)", eager=False)
    assert (found.ran_natively, found.speedup) == (False, None)
    assert "not-native" in notes(found)


def test_a_call_is_repeated_until_it_is_hot():
    found, _ = compared(SHIFT, "shift(np.ones(2000), np.ones(2000))", eager=False)
    assert found.ran_natively


def test_a_cache_makes_the_times_meaningless():
    script = "import functools\n@functools.cache\ndef g(n): return n\n"
    found, _ = compared(script + "def f(n):\n    for i in range(n): g(i)", "f(9)")
    assert ("cached" in notes(found), found.speedup) == (True, None)


def test_what_cannot_be_copied():
    script = "import threading\nlock = [threading.Lock()]\ndef f(x):\n    return len(lock)"
    found, session = compared(script, "f(1)")
    assert "a lock in `lock` cannot be copied" in found.notes[1].text
    with pytest.raises(UncopyableError, match="`x` cannot be copied"):
        compare("f(lock)", session["f"], (session["lock"],), {})


def test_only_the_part_that_cannot_be_copied_is_shared():
    script = """
import threading
class Model:
    def __init__(self): self.lock, self.state = threading.Lock(), {"u": np.zeros(3)}
model = Model()
def f():
    with model.lock:
        model.state["u"] += 1
"""
    found, _ = compared(script, "f()")
    assert subjects(found) == {"the result": "exact", "`model`": "exact"}


def test_an_object_with_a_finaliser_is_not_copied():
    script = "log = []\nclass Owner:\n    def __del__(self): log.append(1)\nowner = Owner()"
    found, session = compared(script + "\ndef f(): return owner", "f()")
    del session.names["owner"]
    gc.collect()
    assert ("shared" in notes(found), session["log"]) == (True, [1])


def test_a_figure_is_not_copied():
    script = "from matplotlib.figure import Figure\nax = Figure().gca()\ndef f(): return ax.name"
    found, _ = compared(script, "f()")
    assert (found.agreement, "shared" in notes(found)) == ("exact", True)


def test_an_interrupt_puts_everything_back():
    session = Session(Options(eager=True))
    session.execute("log = []\ndef f():\n    log.append(1)\n    raise KeyboardInterrupt")
    log, code = session["log"], session["f"].__code__
    with pytest.raises(KeyboardInterrupt):
        compare("f()", session["f"], (), {})
    assert (session["log"] is log, log, session["f"].__code__ is code) == (True, [], True)


@pytest.mark.parametrize(
    ("plain", "compiled", "expected"),
    [
        ({"a": [np.nan, 1]}, {"a": [-np.nan, 1]}, "exact"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), np.ma.array([1.0, 2.0], mask=[0, 1]), "exact"),
        (np.array(["NaT"], "M8[s]"), np.array(["NaT"], "M8[s]"), "exact"),
        (0.0, -0.0, "rounding"),
        (np.array([1e-20j, 1.0]), np.array([0j, 1.0]), "rounding"),
        (np.float32(1), np.float32(1.000001), "rounding"),
        (1.0, 1.000001, "different"),
        (1e308, -1e308, "different"),
        (1.0, np.inf, "different"),
        (1.0, np.float64(1), "different"),
        (1, True, "different"),
        pytest.param(10**5000, 10**5001, "different", id="vast"),
        ([1], [1, 2], "different"),
        ({1}, {2}, "different"),
        (np.zeros(2, "i4"), np.zeros(2, "i8"), "different"),
        (np.arange(3), np.zeros(3, int), "different"),
        (iter(x for x in ()), iter(x for x in ()), "unknown"),
    ],
)
def test_agreement(plain, compiled, expected):
    assert Judge(may_round=True).compare("it", plain, compiled).agreement == expected
    strictly = expected.replace("rounding", "different")
    assert Judge().compare("it", plain, compiled).agreement == strictly
