import pytest
from IPython.core.error import UsageError

CELL = """\
%%jit --eager
def total(n, step=1):
    s = 0
    for i in range(0, n, step):
        s += i
    return s

class Base:
    def inherited(self):
        return 0

class Model(Base):
    def step(self, n):
        return total(n)
    again = step
    @staticmethod
    def static():
        return 1
    @classmethod
    def make(cls):
        return cls()
    @property
    def size(self):
        return 2
    def __call__(self):
        return 3
"""


@pytest.fixture
def notebook(notebook):
    notebook.run(CELL)
    notebook.run("import functools\nmodel = Model()\nnumber = 3\ndef plain(log): log.append(1)")
    return notebook


def functions(report):
    return sorted(r["name"].split(".")[-1] for r in report["regions"] if r["kind"] == "function")


def test_without_an_argument_it_explains_the_last_jit_cell(notebook):
    report = notebook.report()
    assert (report["name"], report["version"]) == ("In[1]", 1)
    assert "total" in functions(report)


def test_text_shows_the_source_of_what_ran_natively(notebook):
    assert notebook.run("total(1000)").native
    ran = notebook.run("%jit_explain total")
    assert "total, lines 2-6: native" in ran.out
    assert "4 |     for i in range(0, n, step):" in ran.out
    assert ran.value is None


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("total", ["total"]),
        ("Model.step", ["step"]),
        ("model.step", ["step"]),
        ("Model.make", ["make"]),
        ("Model.size", ["size"]),
        ("model", ["__call__"]),
        ("functools.partial(total, 5)()", ["total"]),
        ("functools.cache(total)(5)", ["total"]),
        ("Model", ["__call__", "inherited", "make", "size", "static", "step"]),
        ("total(len('# --ir'), *[], **{'step': 2})", ["total"]),
    ],
)
def test_subjects(notebook, subject, expected):
    assert functions(notebook.report(subject)) == expected
    assert expected[0] in notebook.run(f"%jit_explain {subject}  # it's a --comment").out


def test_call_is_evaluated_once(notebook):
    notebook.run("log = []\ndef note(value):\n    log.append(value)\n    return value")
    notebook.run("%%jit\ndef f(x):\n    log.append('called')")
    notebook.run("%jit_explain note(f)(note(1))")
    assert notebook.names["log"] == [notebook.names["f"], 1, "called"]


def test_call_sees_local_names(notebook):
    notebook.run("def inside(k):\n    %jit_explain total(k)")
    assert "native" in notebook.run("inside(100)").out


def test_exception_in_the_call_is_the_users(notebook):
    assert isinstance(notebook.attempt("%jit_explain total(5, 0)").error, ValueError)


def test_ir_and_assembly_come_on_request(notebook):
    [variant] = notebook.report("total(1000)")["regions"][0]["variants"]
    assert (variant["ir"], variant["asm"]) == (None, None)
    [variant] = notebook.report("--ir total --asm")["regions"][0]["variants"]
    assert variant["ir"]
    assert variant["asm"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing", "cannot find missing"),
        ("Model.missing", "cannot find Model.missing"),
        ("missing(1)", "cannot find missing"),
        ("totl", "Did you mean total? These are under the JIT: Base, Base.inherited, Model, "),
        ("--compare", "--compare needs a call"),
        ("total --compare", "as in: %jit_explain total(...) --compare"),
        ("total(i for i in []) --compare", "`n` cannot be copied"),
        ("number", "number is of type int"),
        ("plain", "plain is not under the JIT"),
        ("len", "len is not under the JIT"),
        ("dict", "dict is not under the JIT"),
        ("total --jsno", "no option --jsno"),
        ("-j total", "no option -j"),
        ("total(", "is neither"),
        ("total Model", "is neither"),
        ("1 + 2", "is neither"),
    ],
)
def test_usage_errors(notebook, line, message):
    ran = notebook.attempt(f"%jit_explain {line}")
    assert isinstance(ran.error, UsageError)
    assert message in ran.err


def test_a_class_has_the_source_of_all_its_methods(notebook):
    [source] = notebook.report("Model")["sources"]
    assert source["label"] == "In[1]"
    assert {"    def inherited(self):", "        return 3"} <= set(source["lines"])


def test_compare_says_that_it_runs_the_call_again(notebook):
    out = notebook.run("%jit_explain --compare model.step(1000)").out
    assert out.startswith("Running model.step(1000) again")
    assert "model.step(1000), both ways: the results agree exactly" in out
    assert notebook.report("total(1000) --compare")["comparison"]["ran_natively"]


def test_call_that_cannot_be_explained_is_not_made(notebook):
    notebook.run("log = []")
    assert isinstance(notebook.attempt("%jit_explain plain(log)").error, UsageError)
    assert notebook.names["log"] == []


def test_a_function_whose_loop_is_native_is_not_listed_as_not_compiled(notebook, monkeypatch):
    monkeypatch.setattr("jupyter_jit.runtime.limits.hot_seconds", 1e-3)
    notebook.run("%%jit\ndef busy(n):\n    while n:\n        n -= 1\ndef idle():\n    pass")
    assert notebook.run("busy(1_000_000)").native
    assert notebook.run("%jit_explain").out.endswith("Not compiled on their own so far: idle\n")
