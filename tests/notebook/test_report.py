"""What the report records. It is made in a shell, since some of it comes from the cells' text."""

import difflib
import gc
import sys

import pytest

import jupyter_jit
from jupyter_jit.ir.text import from_text, to_text
from jupyter_jit.report import GuardFailure, Reduction, Trips
from jupyter_jit.runtime import clocks
from jupyter_jit.views.marks import line_marks


@pytest.fixture
def explained(notebook):
    """Runs a cell that defines `f` on its line 2, and then a call. Returns the report on `f`."""
    notebook.run("import math, numpy as np\nx = np.arange(50.0)")

    def explained(source, call="f(x, 7)", options="--eager", **details):
        notebook.run(f"%%jit {options}\n{source}")
        assert notebook.run(call).native
        return jupyter_jit.explain(notebook.names["f"], **details)

    return explained


def loops(report):
    return [loop for region in report.regions for each in region.variants for loop in each.loops]


def kinds(report, label):
    marks = line_marks(report).items()
    return {span.line: mark.kinds for span, mark in marks if report.label_of(span.file) == label}


def last_cell(notebook):
    return notebook.shell.magics_manager.registry["JitMagics"].watcher.cells()[-1].report()


def test_a_cell_is_whole_and_a_callee_is_just_its_function(notebook):
    notebook.run("a = 1\ndef double(v):\n    return 2 * v\nb = 2")
    notebook.run("%%jit --eager\ns = 0\nfor i in range(9):\n    s += double(i)\n# the end")
    own, other = last_cell(notebook).sources
    assert (own.label, own.first_line, own.lines[-1]) == ("In[2]", 1, "# the end")
    assert (other.label, other.first_line) == ("In[1]", 2)
    assert other.lines == ("def double(v):", "    return 2 * v")


def test_a_cell_that_ran_again_refers_only_to_its_latest_text(explained, notebook):
    source = "def f(x, n):\n    for i in range(n):\n        x[i] += 1"
    notebook.run(f"%%jit --eager\n{source}")
    explained(source)
    assert [each.label for each in explained(source).sources] == ["In[5]"]


def test_marks(explained, notebook):
    notebook.run("%%jit\ndef square(v):\n    return v * v")
    report = explained("""\
def f(x, n):
    "Not code."
    for i in range(len(x)):
        x[i] = square(x[i])
    for i in range(n):
        print(i)
    return n
""")
    fast = ("parallel", "vector")
    assert kinds(report, "In[3]") == {
        2: ("native",),
        4: fast,
        5: fast,
        6: ("native",),
        7: ("python", "native"),
        8: ("native",),
    }
    assert kinds(report, "In[2]") == {3: fast}
    [note] = next(m.notes for span, m in line_marks(report).items() if span.line == 7)
    assert (note.tone, bool(note.reason.remedy)) == ("problem", True)
    callee = jupyter_jit.explain(notebook.names["square"])
    assert kinds(callee, "In[2]") == {2: ("native",), 3: ("native",)}


def test_code_that_has_not_run_is_marked_so(notebook):
    notebook.run("%%jit\ndef f(n):\n    # nothing\n    return n")
    assert kinds(last_cell(notebook), "In[1]") == {2: ("cold",), 4: ("cold",)}


def test_hits_and_the_guard_that_failed(explained, notebook):
    notebook.run("class Loud(float):\n    def __repr__(self): raise SystemExit")
    source = "def f(x, n):\n    for i in range(len(x)):\n        x[i] = n"
    report = explained(source, "f(x, 1); f(x, 2); f(x, 0.5); f(x.astype('f4'), 1); f(x, Loud())")
    first, second, third, fourth = report.regions[0].variants
    assert [each.hits for each in (first, second, third)] == [2, 1, 1]
    assert first.failure is None
    assert second.failure == GuardFailure("n", "is an int", "0.5, a float", 0)
    assert (third.failure.source, third.failure.assumption) == ("x", "holds float64")
    assert fourth.failure.found == "a Loud"


def test_a_long_string_is_cut_short(explained):
    source = "def f(x, s):\n    for i in range(9):\n        x[i] = s == 'a'"
    _, second = explained(source, "f(x, 'b'); f(x, 'c' * 99)").regions[0].variants
    assert second.failure == GuardFailure("s", "is 'b'", f"'{'c' * 40}...'", 0)


def test_trips_say_where_they_come_from(explained):
    source = """\
def f(x, n):
    s = 0
    for i in range(1, len(x) - 1):
        for j in range(n):
            s += x[j]
        for j in range(i):
            s += x[j]
        for j in range(2, 42):
            s += x[j]
    for k, v in enumerate(x):
        n += v
    while n > 1:
        n /= 2
    return s, n
"""
    assert [loop.trips for loop in loops(explained(source, "f(x, 7); f(x[:45], 9)"))] == [
        Trips(43, "len(x) - 2", "measured"),
        Trips(7, "n", "capture"),
        Trips(None, "i"),
        Trips(40, None, "constant"),
        Trips(45, "len(x)", "measured"),
        None,
    ]


@pytest.mark.parametrize(
    ("iterable", "expected"),
    [
        ("range(n)", Trips(30, "n", "measured")),
        ("range(3, n + 1)", Trips(28, "n - 2", "measured")),
        ("range(n // 2, n)", Trips(15, "n - n // 2", "remaining")),
        ("range(0, n, 2)", Trips(15, "len(range(0, n, 2))", "remaining")),
    ],
)
def test_trips_of_a_loop_that_is_taken_over(notebook, iterable, expected):
    notebook.run(f"%%jit --eager\nn, s = 30, 0\nfor i in {iterable}:\n    s += i")
    assert [loop.trips for loop in loops(last_cell(notebook))] == [expected]


def test_reductions_dependences_and_where_fast_would_pay(explained):
    source = """\
def f(x, n):
    total, top = 0.0, 0
    for i in range(len(x)):
        total += x[i]
        top = max(top, i * n % 5)
    for i in range(1, len(x)):
        x[i] -= x[i - 1]
    for i in range(len(x)):
        x[i] = math.sin(x[i])
    for i in range(len(x)):
        if x[i] > 9: break
    return total, top, i
"""
    sums, scan, sines, search = loops(explained(source))
    assert set(sums.reductions) == {Reduction("total", "sum"), Reduction("top", "max")}
    assert (sums.dependence, sums.fast.kind) == (None, "float-order")
    assert scan.dependence.text == "iteration i reads x[i - 1], which iteration i - 1 writes"
    assert (scan.reductions, scan.fast) == ((), None)
    assert "`sin`" in sines.fast.text
    assert search.parallel.reason.text == "line 12 may end the iterations early"

    sums, _, sines, _ = fast = loops(explained(source, options="--eager --fast"))
    assert (sums.parallel.applied, sines.vector.applied) == (True, True)
    assert not any(loop.fast for loop in fast)


def test_graph(explained):
    source = """\
def f(x, n):
    s = 0
    for i in range(n):
        if x[i] > 3:
            break
        for j in range(n):
            s += j
            s += 1
    return s * n + s * s
"""
    graph = explained(source).regions[0].graph
    names = [block.lines for block in graph.blocks]
    assert {b.lines: b.depth for b in graph.blocks if b.kind == "header"} == {(4,): 1, (7,): 2}
    assert {(names[e.source], names[e.target], e.kind) for e in graph.edges} == {
        ((3,), (4,), "forward"),
        ((4,), (5,), "forward"),
        ((4,), (10,), "exit"),
        ((5,), (6,), "exit"),
        ((6,), (10,), "forward"),
        ((5,), (7,), "forward"),
        ((7,), (8, 9), "forward"),
        ((8, 9), (7,), "back"),
        ((7,), (4,), "back"),
        ((10,), (), "forward"),
    }


def test_a_large_graph_is_condensed(explained):
    branches = "".join(f"        if i % {k} == 0:\n            n += {k}\n" for k in range(2, 20))
    graph = explained(f"def f(x, n):\n    for i in range(n):\n{branches}").regions[0].graph
    assert graph.condensed
    assert len(graph.blocks) < 6
    assert {line for block in graph.blocks for line in block.lines} == set(range(3, 40))
    assert {"back", "exit"} <= {edge.kind for edge in graph.edges}


def test_passes_can_be_diffed_and_end_in_what_was_compiled(explained):
    source = "def f(x, n):\n    for i in range(1, len(x)):\n        x[i] = x[i] * n + n * 2"
    assert not explained(source).regions[0].variants[0].passes
    [variant] = explained(source, ir=True).regions[0].variants
    texts = [each.ir for each in variant.passes if each.ir]
    assert (variant.passes[0].name, len(texts) < len(variant.passes)) == ("capture", True)
    assert to_text(from_text(texts[-1])) == variant.ir
    assert difflib.SequenceMatcher(None, *map(str.splitlines, texts[:2])).ratio() > 0.6
    assert "define" in variant.llvm


def test_history_is_by_execution_and_bounded(explained, notebook):
    explained("def f(x, n):\n    for i in range(n):\n        x[i] += 1")
    notebook.run("pass")
    notebook.run("f(x, 7); f(x, 7)")
    region = jupyter_jit.explain(notebook.names["f"]).regions[0]
    first, second = region.history
    assert [(each.label, each.runs) for each in region.history] == [("In[3]", 1), ("In[5]", 2)]
    assert (first.timing.compile > 0, second.timing.compile) == (True, 0)
    assert (first.timing + second.timing).total == pytest.approx(region.timing.total)
    for _ in range(25):
        notebook.run("f(x, 7)")
    assert len(jupyter_jit.explain(notebook.names["f"]).regions[0].history) == 20


def test_each_second_in_python_goes_to_one_region(notebook, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clocks, "perf_counter", lambda: now[0])
    monkeypatch.setattr(clocks, "_calls", [])
    monkeypatch.setattr("jupyter_jit.runtime.limits.hot_seconds", 1e9)
    notebook.names["now"] = now
    notebook.run("""%%jit
def inner():
    now[0] += 1000
def outer():
    now[0] += 100
    for i in range(3):
        now[0] += 10
        for j in range(2):
            now[0] += 1
    inner()
outer()""")
    spent = {each.span.line: each.timing.python for each in last_cell(notebook).regions}
    assert spent == pytest.approx({2: 1000, 4: 100, 6: 30, 8: 6, 11: 0}, abs=1e-3)


def test_a_declined_loop_is_timed_to_its_end(notebook, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clocks, "perf_counter", lambda: now[0])
    monkeypatch.setattr(clocks, "_calls", [])
    notebook.names["now"] = now
    notebook.attempt(
        "%%jit --eager\nfor i in range(500):\n    locals()\n    now[0] += 100 + 0 / (499 - i)"
    )
    now[0] += 1e6  # the traceback still has the frame
    del sys.last_traceback
    sys.last_value.__traceback__ = None
    gc.collect()
    [region] = last_cell(notebook).regions
    assert (region.state, region.timing.python) == ("python", pytest.approx(49_900, abs=50))


def test_guards_leave_out_how_a_loop_is_taken_over(notebook):
    notebook.run("""%%jit --eager
def f(items):
    locals()
    for i in items:
        print(i, end="")
f([1, 2]); f(range(3))
squares = [a * b for a, b in zip(range(9), range(9))]""")
    variants = [each for region in last_cell(notebook).regions for each in region.variants]
    assert {guard.source for each in variants for guard in each.guards} <= {"items", "f", "zip"}


def test_the_iterator_that_failed_is_not_called_a_tuple(notebook):
    notebook.run("%%jit --eager\nclass A:\n    pass\ndef f(xs):\n    for x in xs:\n        yield x")
    notebook.run("list(f([1, 2])); list(f(range(3)))")
    [failure] = (v.failure for r in last_cell(notebook).regions for v in r.variants if v.failure)
    assert (failure.source, failure.found) == ("the loop's iterator", "one of another kind")


def test_only_numpys_own_calls_are_left_to_numpy(explained):
    source = """\
def f(x, n):
    rows = []
    for i in range(n):
        rows.append(x + i)
        print(x)
        np.unwrap(x)
        x.tobytes()"""
    calls = explained(source).regions[0].variants[0].calls
    whole = {call.span.line for call in calls if call.reason.kind == "whole-array"}
    assert (whole, {call.span.line for call in calls}) == ({7, 8}, {5, 6, 7, 8})


def test_a_loop_that_is_left_in_every_iteration_is_neither_vector_nor_parallel(notebook):
    notebook.run("def g(n):\n    s = 0\n    while n > s:\n        s += 3\n    return s")
    assert notebook.run("%%jit --eager\nprint(*(g(i) for i in range(99)))").native
    report = last_cell(notebook)
    outer, _ = loops(report)
    assert (outer.vector.reason.kind, outer.parallel.reason.kind) == ("never-repeats",) * 2
    notes = line_marks(report)[outer.span].notes
    assert any("generator expression" in note.reason.text for note in notes)


def test_a_short_function_has_a_remedy_only_if_its_caller_is_not_marked(notebook, monkeypatch):
    def declined(name):
        return jupyter_jit.explain(notebook.names[name]).regions[0].variants[0].declined.reason

    monkeypatch.setattr("jupyter_jit.runtime.limits.hot_seconds", 1e-4)
    for _ in range(2):
        notebook.run("""%%jit
def tiny(v):
    return v + 7
for i in range(200):
    locals(), tiny(i)""")
    assert (declined("tiny").kind, declined("tiny").remedy) == ("too-short", "")
    notebook.run("for i in range(200):\n    tiny(i)")
    assert "`%%jit`" in declined("tiny").remedy


def test_an_index_that_was_a_float_is_quoted_with_its_int(explained):
    [loop] = loops(explained("def f(x, n):\n    for i in range(n):\n        x[int(i * 0.5)] = i"))
    assert "writes x[int(i * 0.5)]," in loop.dependence.text
