import pytest
from IPython.core.error import UsageError

from jupyter_jit.runtime import limits

DEFAULTS = {
    "target": "auto",
    "threads": None,
    "fast": False,
    "eager": False,
    "strict": False,
    "quiet": False,
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {}),
        ("# --fast", {}),
        ("--target cpu --threads 1", {"target": "cpu", "threads": 1}),
        ("--target='cpu' --threads=1", {"target": "cpu", "threads": 1}),
        ("--fast --eager", {"fast": True, "eager": True}),
        ("--strict --quiet", {"strict": True, "quiet": True}),
        ("--threads $n", {"threads": 2}),
        ("--threads {n - 1}", {"threads": 1}),
    ],
)
def test_options_reach_the_report(notebook, line, expected):
    notebook.run("n = 2")
    notebook.run(f"%%jit {line}\nx = 1")
    assert notebook.report()["options"] == DEFAULTS | expected


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--nope", "--nope"),
        ("--fas", "--fas"),
        ("fast", "fast"),
        ("--help", "--help"),
        ("--target tpu", "tpu"),
        ("--threads", "--threads"),
        ("--threads many", "many"),
        ("--threads 0", "threads"),
        ("--threads -2", "-2"),
        ("--target 'cpu", "'cpu"),
    ],
)
@pytest.mark.parametrize("body", ["", "\nx = 1"])
def test_bad_option_is_named_and_the_cell_does_not_run(notebook, line, named, body):
    ran = notebook.attempt(f"%%jit {line}{body}")
    assert isinstance(ran.error, UsageError)
    assert named in ran.err.splitlines()[0]
    assert ran.out == ""
    assert "x" not in notebook.names


def test_bad_option_stops_a_cell_that_awaits(notebook):
    ran = notebook.attempt("%%jit --nope\nimport asyncio\nawait asyncio.sleep(0)")
    assert isinstance(ran.error, UsageError)
    assert "asyncio" not in notebook.names


def test_notice_is_printed_once_unless_quiet(notebook):
    assert notebook.run("%%jit --target gpu --quiet\nx = 1").err == ""
    ran = notebook.run("%%jit --target gpu\nx = 1\ny = 2")
    assert ran.out == ""
    assert ran.err.count("%%jit: ") == 1
    assert "GPU" in ran.err
    assert notebook.run("%%jit --target gpu\nz = 3").err == ""
    assert notebook.report()["notices"]


def test_config_gives_defaults_that_the_line_overrides(notebook):
    notebook.run("%config JitMagics.fast = True\n%config JitMagics.threads = 1")
    notebook.run("%%jit\nx = 1")
    assert notebook.report()["options"] == DEFAULTS | {"fast": True, "threads": 1}
    notebook.run("%%jit --threads 2\nx = 1")
    assert notebook.report()["options"]["threads"] == 2


@pytest.mark.parametrize(
    ("name", "value"), [(name, 2 * value) for name, value in vars(limits).items()]
)
def test_config_sets_a_limit_while_the_extension_is_loaded(notebook, name, value):
    before = getattr(limits, name)
    notebook.run(f"%config JitMagics.{name} = {value}")
    assert getattr(limits, name) == value
    notebook.run("%unload_ext jupyter_jit")
    assert getattr(limits, name) == before
    notebook.run("%load_ext jupyter_jit")
    assert getattr(limits, name) == value


def test_config_refuses_a_bad_limit(notebook):
    before = limits.max_variants
    notebook.attempt("%config JitMagics.max_variants = 0")
    assert limits.max_variants == before


@pytest.mark.parametrize(("query", "option"), [("%%jit?", "--eager"), ("%jit_explain?", "--json")])
def test_help(notebook, query, option):
    notebook.shell.display_page = True
    assert option in notebook.run(query).out
