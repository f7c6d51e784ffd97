import signal
from pathlib import Path

import pytest

import jupyter_jit
from jupyter_jit.layouts import tree
from jupyter_jit.runtime import regions

pytest.register_assert_rewrite("tests.runtime.harness", "tests.capture.arrays.checking")

_BYTECODE_FOLDERS = [Path(__file__).parent / name for name in ("cpython", "capture", "conformance")]


def pytest_sessionstart():
    # A shell starts its background jobs with SIGINT ignored, and tests of interrupts need it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if item.path.parent in _BYTECODE_FOLDERS:
        item.add_marker(pytest.mark.bytecode)


@pytest.fixture(autouse=True)
def no_internal_errors(request):
    """A bug in the compiler gives Python's answer, so only the count can show it."""
    # Tests share program text, but must not share what was compiled or counted for it.
    regions._regions.clear()
    before = jupyter_jit.stats()["internal_errors"]
    yield
    if not request.node.get_closest_marker("internal_error"):
        problems = [each.problem.reason.text for each in regions._regions.values() if each.problem]
        assert jupyter_jit.stats()["internal_errors"] == before, "\n".join(problems)


@pytest.fixture
def little_room(monkeypatch):
    """Has sparse fields start so small that they soon need to grow."""
    monkeypatch.setattr(tree, "_FIRST_PAGES", 4)


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """Turns the disk cache on, for child processes too. The folder does not exist yet."""
    monkeypatch.setenv("JUPYTER_JIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
