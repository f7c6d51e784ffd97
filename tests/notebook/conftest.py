import atexit
import contextlib
import io
import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import jupyter_jit


@dataclass
class Ran:
    """What a cell did."""

    value: object
    error: BaseException | None
    out: str
    err: str
    native: bool


class Notebook:
    """A shell in this process, with the extension loaded."""

    def __init__(self, shell):
        self.shell = shell
        self.names = shell.user_ns

    def attempt(self, cell):
        before = jupyter_jit.stats()["native_runs"]
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as err,
        ):
            result = self.shell.run_cell(cell, store_history=True)
        return Ran(
            value=result.result,
            error=result.error_before_exec or result.error_in_exec,
            out=re.sub(r"\x1b\[[\d;]*m", "", out.getvalue()),
            err=err.getvalue(),
            native=jupyter_jit.stats()["native_runs"] > before,
        )

    def run(self, cell):
        ran = self.attempt(cell)
        assert ran.error is None, ran.out + ran.err
        return ran

    def report(self, subject=""):
        return json.loads(self.run(f"%jit_explain {subject} --json").out)

    def is_marked(self, name):
        try:
            jupyter_jit.explain(self.names[name])
        except ValueError:
            return False
        return True


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell replaces it
    config = Config(HistoryManager={"enabled": False})
    InteractiveShell.clear_instance()
    shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))
    shell.run_line_magic("load_ext", "jupyter_jit")
    yield Notebook(shell)
    jupyter_jit.unload_ipython_extension(shell)
    # At exit each shell would collect all garbage, more than once, which adds up to minutes.
    atexit.unregister(shell.atexit_operations)
    InteractiveShell.clear_instance()


@pytest.fixture
def child_environment(tmp_path, monkeypatch):
    """Lets child processes import this checkout, and keeps the user's settings from them."""
    root = Path(jupyter_jit.__file__).parents[1]
    monkeypatch.setenv("PYTHONPATH", str(root), prepend=os.pathsep)
    for variable in ("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable.lower()))
