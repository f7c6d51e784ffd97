import subprocess
import sys

import pytest
from IPython.core.error import UsageError

import jupyter_jit
from jupyter_jit import runtime

CELL = "%%jit --eager\ndef f(n):\n    s = 0\n    for i in range(n):\n        s += i\n    return s"


def attachments(shell):
    return (
        type(shell.compile).__name__,
        shell.compiler_class.__name__,
        len(type(shell.compile).__mro__),
        len(shell.input_transformer_manager.line_transforms),
        len(shell.input_transformers_post),
        len(shell.events.callbacks["pre_execute"]),
        [c for c in map(str, map(type, shell.configurables)) if "Jit" in c],
    )


def test_loading_twice_and_reloading_add_nothing(notebook):
    before = attachments(notebook.shell)
    jupyter_jit.load_ipython_extension(notebook.shell)
    notebook.run("%load_ext jupyter_jit\n%reload_ext jupyter_jit")
    assert attachments(notebook.shell) == before
    assert notebook.run(f"{CELL}\nf(100)").native


def test_unloading_removes_everything_and_functions_keep_working(notebook):
    notebook.run(CELL)
    notebook.run("%unload_ext jupyter_jit")
    shell = notebook.shell
    assert attachments(shell) == attachments(type(shell)(config=shell.config))
    assert notebook.names["f"](5) == 10
    for cell in (CELL, "%jit_explain"):
        assert isinstance(notebook.attempt(cell).error, UsageError)


def test_reloading_under_another_extensions_compiler(notebook):
    compiler = notebook.shell.compile
    compiler.__class__ = other = type("Other", (type(compiler),), {})
    notebook.run("%reload_ext jupyter_jit")
    assert isinstance(compiler, other)
    assert notebook.run(f"{CELL}\nf(100)").native


def test_probes_are_reopened_before_every_cell(notebook, monkeypatch):
    calls = []
    monkeypatch.setattr(runtime, "reopen", lambda: calls.append(1))
    notebook.run("%reload_ext jupyter_jit")
    notebook.run("x = 1")
    notebook.run("%%jit\nx = 1")
    assert len(calls) == 2


def test_public_names():
    assert dir(jupyter_jit) == sorted(jupyter_jit.__all__)
    assert all(callable(getattr(jupyter_jit, name)) for name in jupyter_jit.__all__)
    assert not hasattr(jupyter_jit, "Unit")


@pytest.mark.usefixtures("child_environment")
def test_the_decorator_needs_no_ipython():
    program = "import sys; from jupyter_jit import *; sys.exit('IPython' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
