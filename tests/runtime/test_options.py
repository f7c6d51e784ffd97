"""The decorator, its options, and what happens where the compiler cannot help."""

import inspect
import json

import pytest

import jupyter_jit
from jupyter_jit import StrictError, cpython, explain, jit, passes
from jupyter_jit.runtime import Options, limits, notices
from tests.runtime.harness import Session, native, same


def triangle(n: int, start=0, *, step=1) -> int:
    """Adds up."""
    total = 0
    for i in range(start, n, step):
        total += i
    return total


def test_a_decorated_function_looks_as_it_did():
    compiled = jit(eager=True)(triangle)
    assert compiled(100, step=3) == triangle(100, step=3)
    assert inspect.signature(compiled) == inspect.signature(triangle)
    assert inspect.getsource(compiled) == inspect.getsource(triangle)
    assert (compiled.__doc__, compiled.__qualname__) == (triangle.__doc__, "triangle")
    report = json.loads(explain(compiled, ir=True, asm=True).to_json())
    (variant,) = report["regions"][0]["variants"]
    assert variant["runs"] == 1
    assert variant["ir"]
    assert variant["asm"]
    assert variant["timing"]["compile"] > 0


@pytest.mark.parametrize("options", [{"target": "tpu"}, {"threads": 0}, {"threads": 1.5}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        jit(**options)


def test_only_functions_are_accepted():
    with pytest.raises(TypeError, match="written in Python"):
        jit(len)
    with pytest.raises(ValueError, match="neither"):
        explain(triangle)


def test_cold_code_is_not_compiled(monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e9)
    session = same("s = 0\nfor i in range(1000):\n    s += i", eager=False)
    assert [region.state for region in session.regions()] == ["cold"]


@pytest.mark.bytecode
@pytest.mark.parametrize(
    "header",
    [
        "x in range(n)",
        "x in reversed(range(0, 3 * n, 3))",
        "i, x in enumerate(a, 1)",
        "x, y in zip(reversed(xs), a)",
    ],
)
def test_a_hot_loop_is_entered_in_the_middle(header, monkeypatch):
    monkeypatch.setattr(limits, "hot_seconds", 1e-9)
    script = f"n, s = 999, 0\na, xs = np.arange(n), [0.5] * n\nfor {header}:\n    s = s / 2 + x"
    assert native(script, eager=False).count("native_runs") == 1


def test_an_unmarked_function_with_a_loop_is_hot_at_once():
    script = """
        # %%
        def slow(n):
            s = 0
            for i in range(n):
                s += i * i % 7
            return s
        # %% jit
        r = slow(100_000)
    """
    native(script, eager=False)


def test_an_unmarked_loop_is_compiled_among_other_calls():
    script = """
        # %%
        def slow(n):
            s = 0
            for i in range(n):
                s += i * i % 7
            return s
        # %% jit
        print("result", slow(int(np.sqrt(1e10))))
    """
    session = native(script, eager=False, but=["python-call"])
    assert session.loops()


@pytest.mark.parametrize(
    "body", ["print(locals())", "with np.errstate():\n            pass", "yield i"]
)
def test_strict_raises_where_a_loop_would_stay_in_python(body):
    session = Session(Options(strict=True))
    session.execute(f"def f():\n    for i in range(9):\n        {body}")
    with pytest.raises(StrictError, match="loop on line 2"):
        list(session["f"]() or ())


def test_strict_accepts_a_native_loop_and_keeps_its_errors():
    native("s = 0\nfor i in range(9):\n    s += i", strict=True)
    same("for i in range(9):\n    s = missing", strict=True, raises=NameError)


def test_an_unsupported_python_runs_the_code_with_one_notice(monkeypatch, capsys):
    for module in (cpython, cpython.versions, cpython.patching):
        monkeypatch.setattr(module, "SUPPORTED", False, raising=False)
    monkeypatch.setattr(notices.announce, "_told", set())
    before = jupyter_jit.stats()
    functions = [jit(triangle, eager=True) for _ in range(2)]
    assert [function(10) for function in functions] == [45, 45]
    assert capsys.readouterr().err.count("is not supported") == 1
    assert [notice.kind for notice in explain(functions[0]).notices] == ["python-version"]
    assert jupyter_jit.stats() == before


@pytest.mark.internal_error
def test_a_bug_in_the_compiler_falls_back_and_is_reported(monkeypatch):
    monkeypatch.setattr(passes, "optimise", lambda function: 1 / 0)
    session = same("s = 0\nfor i in range(9):\n    s += i")
    assert session.count("internal_errors") == 1
    assert session.kinds() == {"internal-error"}


@pytest.mark.parametrize(
    "body",
    [
        "".join(f"    v{n} = x * {n} + i\n    x = v{n} % 7\n" for n in range(200)),
        "".join(f"    if i == {n}:\n        x += {n}\n" for n in range(150)),
        "    if i < 0:\n        pass\n"
        + "".join(f"    elif i == {n}:\n        x += {n}\n" for n in range(300)),
        "".join(f"{'    ' * n}for j{n} in range(1):\n" for n in range(1, 18)) + " " * 80 + "x += 1",
        "    x += " + " + ".join(["i"] * 400),
    ],
    ids=["variables", "branches", "chain", "nest", "expression"],
)
def test_huge_code(body):
    same(f"x = 1\nfor i in range(20):\n{body}")
