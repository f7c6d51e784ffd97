"""A cell under `%%jit` behaves as any cell does."""

import ast
import copy
import inspect
import textwrap
import traceback

import pytest

LOOP = "total = 0\nfor i in range(1000):\n    total += i * i\n"
TOTAL = sum(i * i for i in range(1000))
FUNCTION = 'def f(n: int = 3):\n    """Doc."""\n    return n + 1\n'


def line_of(error):
    return traceback.extract_tb(error.__traceback__)[-1].lineno


def test_top_level_loop_runs_natively_and_displays_the_last_value(notebook):
    ran = notebook.run(f"%%jit --eager\n{LOOP}total")
    assert ran.native
    assert (ran.value, notebook.names["i"], notebook.names["_"]) == (TOTAL, 999, TOTAL)
    assert (ran.out, ran.err) == (f"Out[1]: {TOTAL}\n", "")


def test_function_runs_natively_from_a_later_cell(notebook):
    notebook.run(f"%%jit --eager\ndef f():\n{textwrap.indent(LOOP, '    ')}    return total")
    ran = notebook.run("f()")
    assert ran.native
    assert ran.value == TOTAL


@pytest.mark.parametrize(
    "body",
    [
        "",
        "\n\n",
        "# only a comment",
        "1 + 1",
        "1 + 1;",
        "1 + 1;  # silenced",
        "1\n2",
        "x = 5",
        "print('a')\nprint('b')",
        "pwd",
        "here = %pwd\nhere",
        "words = !echo one\nwords",
        "import asyncio\nawait asyncio.sleep(0, 7)",
        "from math import *\nfloor(pi)",
        "größe = 2\ngröße",
        "x = 1\n[x + k for k in range(3)]",
        "locals() is globals()",
        "s = '''\n  a\n%%jit\n'''\ns",
        "%%writefile note.txt\n  text",
    ],
)
def test_same_as_without_the_magic(notebook, body, tmp_path, monkeypatch):
    results = []
    monkeypatch.chdir(tmp_path)
    for magic in ("", "%%jit --eager\n"):
        ran = notebook.run(magic + body)
        files = {path: path.read_text() for path in tmp_path.glob("*.txt")}
        results.append((ran.value, ran.out.replace("Out[2]", "Out[1]"), ran.err, files))
        notebook.shell.execution_count = 2
        for path in files:
            path.unlink()
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "cell",
    [
        f"%%jit --eager\n{LOOP}".replace("\n", "\r\n"),
        f"\n  \n%%jit --eager\n{LOOP}",
        f"%%jit --eager\n\n\n{LOOP}\n\n",
        f"%%jit --eager\n{LOOP}".rstrip(),
        f"%%jit\t--eager  \n{LOOP}".replace("    ", "\t"),
        f"%%jit --eager  # it's --slow, {{1 / 0}}\n{LOOP}",
        f"%%jit\N{NO-BREAK SPACE}--eager\n{LOOP}",
        f"# Squares\n\n# %%\n%%jit --eager\n# of i\n{LOOP}",
        f"# Squares\n%%time\n%%jit --eager\n{LOOP}",
        f"%%jit --eager\nfrom numpy import *\n{LOOP}total = sum(array([total]))",
        f"%%jit --eager\n{LOOP}total = größe".replace("total ", "größe ", 2),
        "%%jit --eager\n" + textwrap.indent(LOOP, "    "),
        textwrap.indent(f"%%jit --eager\n{LOOP}", "  "),
        "%%jit --eager\n>>> total = 0\n>>> for i in range(1000):\n...     total += i * i\n",
        "In [1]: %%jit --eager\n" + textwrap.indent(LOOP, "   ...: "),
        "%%jit --eager\n\nIn [1]: total = 0\nIn [2]: for i in range(1000): total += i * i",
    ],
)
def test_cells_as_people_paste_them(notebook, cell):
    assert notebook.run(cell).native
    assert notebook.names["total"] == TOTAL


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("%%jit\n1 / 0", 2),
        ("# why\n\n%%jit\n1 / 0", 4),
        ("%%jit\n\n\n    x = 0\n    1 / x", 5),
        ("%%jit --eager\nfor i in range(9):\n    x = 1 / (5 - i)", 3),
        ("%%jit\n%%time\n1 / 0", 3),
        ("%%time\n%%jit\n\n1 / 0", 4),
    ],
)
def test_errors_have_the_editors_line_numbers(notebook, cell, line):
    ran = notebook.attempt(cell)
    assert isinstance(ran.error, ZeroDivisionError)
    assert line_of(ran.error) == line
    assert f"-> {line} " in ran.out


@pytest.mark.parametrize(
    "body",
    ["def f():\n    return 1 / 0\nf()", "x = (1,\ny = 2", "if x:\npass", "print(1)\nreturn 3"],
)
def test_errors_look_as_without_the_magic(notebook, body):
    plain = notebook.attempt(f"#> magic\n{body}")
    marked = notebook.attempt(f"%%jit\n{body}")
    assert type(marked.error) is type(plain.error) is not type(None)
    assert marked.out.replace("In[2]", "In[1]").replace("%%jit", "magic") == plain.out


def test_functions_keep_their_source_and_signature(notebook):
    notebook.run(f"%%jit\n{FUNCTION}")
    f = notebook.names["f"]
    assert notebook.is_marked("f")
    assert inspect.getsource(f) == FUNCTION
    assert (str(inspect.signature(f)), f.__doc__) == ("(n: int = 3)", "Doc.")
    assert f.__code__.co_firstlineno == 2


def test_future_imports_carry_over_in_both_directions(notebook):
    notebook.run("%%jit\nfrom __future__ import annotations")
    for magic in ("", "%%jit\n"):
        assert notebook.run(f"{magic}def f(x: Unknown): pass\nf.__annotations__").value == {
            "x": "Unknown"
        }


def test_line_magics_work(notebook):
    ran = notebook.run(f"%%jit\n{FUNCTION}%time y = f(4)")
    assert "Wall time" in ran.out
    assert notebook.names["y"] == 5


@pytest.mark.parametrize("header", ["%%time\n%%jit --eager", "%%jit --eager\n%%time"])
def test_timed_cell_runs_natively(notebook, header):
    ran = notebook.run(f"{header}\n{FUNCTION}{LOOP}total")
    assert ran.native
    assert ran.value == TOTAL
    assert ran.out.count("Wall time") == 1
    assert inspect.getsource(notebook.names["f"]) == FUNCTION


def test_timed_expression(notebook):
    assert notebook.run("%%time\n%%jit --eager\nsum(i for i in range(5))").value == 10
    assert notebook.report()["options"]["eager"]


@pytest.mark.parametrize("wrapper", ["%%timeit -n1 -r1", "%%capture"])
@pytest.mark.parametrize("header", ["{}\n%%jit --eager", "%%jit --eager\n{}"])
def test_other_wrappers_run_natively(notebook, wrapper, header):
    ran = notebook.run(f"{header.format(wrapper)}\n{LOOP}assert total == {TOTAL}")
    assert ran.native


def test_run_cell_magic_returns_the_value_and_raises(notebook):
    call = "get_ipython().run_cell_magic('jit', '--eager', {!r})".format
    ran = notebook.run(call(f"{FUNCTION}{LOOP}total"))
    assert ran.native
    assert ran.value == TOTAL
    assert inspect.getsource(notebook.names["f"]) == FUNCTION
    assert notebook.run(call("total;")).value is None
    assert notebook.run(call("\n")).value is None
    assert line_of(notebook.attempt(call("x = 1\n1 / 0")).error) == 3


def test_run_of_a_script_with_the_magic(notebook, tmp_path):
    script = tmp_path / "script.ipy"
    script.write_text(f"%%jit --eager\n{LOOP}")
    assert notebook.run(f"get_ipython().safe_execfile_ipy({str(script)!r})").native


@pytest.mark.parametrize(
    "cell", ["%%jit\nx = 1", "%%jit\n1 / 0", "%%jit\n(", "%%jit --bad", "%%jit"]
)
def test_next_cell_is_not_affected(notebook, cell):
    notebook.attempt(cell)
    notebook.run(FUNCTION)
    assert not notebook.is_marked("f")


def test_commented_out_magic_is_off(notebook):
    notebook.run(f"# %%jit\n{FUNCTION}")
    assert not notebook.is_marked("f")


def test_nested_cells_keep_their_own_mode(notebook):
    nested = "get_ipython().run_cell({!r})\ndef outer(): pass".format
    notebook.run("%%jit\n" + nested("def inner(): pass"))
    assert (notebook.is_marked("outer"), notebook.is_marked("inner")) == (True, False)
    notebook.run(nested("%%jit\ndef inner(): pass"))
    assert (notebook.is_marked("outer"), notebook.is_marked("inner")) == (False, True)


def test_transforming_a_cell_has_no_effect(notebook, capsys):
    notebook.shell.transform_cell("%%jit --target gpu --threads {print(1)}\nx = 1")
    notebook.shell.check_complete("%%jit --bad\nx = 1\n\n")
    assert capsys.readouterr() == ("", "")
    notebook.run(FUNCTION)
    assert not notebook.is_marked("f")
    assert "No %%jit cell" in notebook.attempt("%jit_explain").err


@pytest.mark.parametrize(
    ("cell", "status"),
    [("%%jit", "incomplete"), ("%%jit\nx = 1", "incomplete"), ("%%jit\nx = 1\n\n", "complete")],
)
def test_terminal_waits_for_a_blank_line(notebook, cell, status):
    assert notebook.shell.check_complete(cell)[0] == status


def test_ast_transformers_still_apply(notebook):
    class Double(ast.NodeTransformer):
        def visit_FunctionDef(self, node):
            return self.generic_visit(copy.copy(node))

        def visit_Constant(self, node):
            return ast.Constant(node.value * 2)

    notebook.shell.ast_transformers.append(Double())
    assert notebook.run("%%jit\ndef f(): return 21\nf()").value == 42
    assert notebook.is_marked("f")


def test_locals_that_are_not_the_globals(notebook):
    notebook.shell.user_ns = local_names = dict(notebook.names)
    notebook.run(f"%%jit --eager\n{LOOP}")
    assert local_names["total"] == TOTAL
    assert "total" not in notebook.shell.user_global_ns
