"""IPython's other magics, debuggers and Numba, beside `%%jit`."""

import bdb
import gc
import io
import os
import pstats
import signal
import sys
import weakref

import pytest
from IPython.core import debugger

from benchmarks import sessions
from jupyter_jit import cache
from jupyter_jit.backends.cpu import engine
from jupyter_jit.notebook import watching
from jupyter_jit.runtime import probes, regions

SQUARES = """\
%%jit --eager
def squares(n):
    total = 0
    for i in range(n):
        total += i * i
    return total
"""
MODULE = """\
import jupyter_jit
def scale(x):
    return x * {0}
class Shift:
    def apply(self, x):
        return x + {0}
@jupyter_jit.jit(eager=True)
def own(n):
    return sum(i * {0} for i in range(n))
"""


@pytest.fixture
def type_in(monkeypatch):
    """Gives the next debugger its commands."""
    before, handler = sys.gettrace(), signal.getsignal(signal.SIGINT)
    yield lambda *lines: monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines) + "\n"))
    sys.settrace(before)
    signal.signal(signal.SIGINT, handler)
    bdb.Breakpoint.clearBreakpoints()


def test_autoreload(notebook, tmp_path, monkeypatch):
    def save(number):
        (tmp_path / "edited.py").write_text(MODULE.format(number))
        os.utime(tmp_path / "edited.py", (2e9 + number, 2e9 + number))

    save(1)
    monkeypatch.syspath_prepend(tmp_path)
    notebook.run("%load_ext autoreload\n%aimport edited\n%autoreload 1")
    notebook.run("from edited import *\nshift = Shift()")
    notebook.run(
        "%%jit --eager\ndef f(n):\n    return sum(shift.apply(scale(i)) for i in range(n))"
    )
    for number in 1, 5, 7:
        save(number)
        for call, expected in ("f(10)", 55 * number), ("own(10)", 45 * number):
            ran = notebook.run(call)
            assert (ran.value, ran.native) == (expected, True)
    del sys.modules["edited"]


def test_timeit_and_prun_measure_native_code(notebook):
    notebook.run(SQUARES)
    timed = notebook.run("%timeit -q -o -n2 -r2 squares(100)")
    assert (timed.value.loops, timed.native) == (2, True)
    profiled = notebook.run("%prun -q -r result = squares(100)")
    assert profiled.native
    assert "squares" in pstats.Stats.get_stats_profile(profiled.value).func_profiles
    assert notebook.names["result"] == 328350


@pytest.mark.parametrize("header", ["%%prun -q\n%%jit", "%%jit\n%%prun -q"])
def test_a_profiled_cell_has_its_effect(notebook, header):
    notebook.run(f"{header}\ntotal = 0\nfor i in range(5):\n    total += i")
    assert notebook.names["total"] == 10


@pytest.mark.bytecode
def test_debug_finds_the_frames_of_an_error_in_inlined_code(notebook, type_in):
    failed = notebook.attempt("""%%jit --eager
def at(a, k):
    return a[k]
def walk(a):
    total = 0
    for i in range(20):
        total += at(a, i)
walk([1, 2, 3])""")
    assert isinstance(failed.error, IndexError)
    assert failed.native
    type_in("p 'at', k", "up", "p 'walk', i, total", "continue")
    out = notebook.run("%debug").out
    assert "('at', 3)" in out
    assert "('walk', 3, 6)" in out


@pytest.mark.bytecode
def test_a_breakpoint_stops_in_code_that_has_been_compiled(notebook, type_in):
    assert notebook.run(f"{SQUARES}squares(10)").native
    type_in("step", "break 5, i == 4", "continue", "p 'total', total", "clear 1", "continue")
    ran = notebook.run("%debug result = squares(10)")
    assert "('total', 14)" in ran.out
    assert "a debugger is attached" in ran.err
    assert notebook.names["result"] == 285
    assert notebook.run("squares(10)").native


@pytest.mark.bytecode
def test_a_call_of_breakpoint_can_step_and_change_a_variable(notebook, type_in, monkeypatch):
    monkeypatch.setattr(sys, "breakpointhook", debugger.set_trace)
    cell = SQUARES.replace("    return", "        if i == 5:\n            breakpoint()\n    return")
    type_in("p 'stopped', total", "tbreak 5", "continue", "p 'next', i", "!total = 0", "continue")
    ran = notebook.run(f"{cell}squares(8)")
    assert "('stopped', 55)" in ran.out
    assert "('next', 6)" in ran.out
    assert (ran.value, ran.native) == (36 + 49, True)


def test_a_tracer_that_is_no_debugger_leaves_native_code_on(notebook, type_in):
    notebook.run(SQUARES)
    assert notebook.run("import sys\nsys.settrace(lambda *event: None)\nsquares(10)").native


@pytest.mark.bytecode
def test_numba_compiles_a_marked_function_and_native_code_calls_it(notebook):
    notebook.run(SQUARES)
    ran = notebook.run("""%%jit --eager
import numba
theirs = numba.njit(squares)
total = 0
for n in range(5):
    total += theirs(n) - 2 * squares(n)
total""")
    assert (ran.value, ran.native) == (-20, True)
    assert notebook.names["theirs"].nopython_signatures


def test_reset_frees_the_arrays_and_leaves_the_magic(notebook):
    cell = (
        "%%jit --eager\ndef f():\n    return sum(x for x in a)\nfor i in range(3):\n    a[i] = f()"
    )
    for _ in range(2):
        notebook.run("import numpy as np\na = np.ones(3)")
        assert notebook.run(cell).native
        assert list(notebook.names["a"]) == [3, 5, 9]
        array = weakref.ref(notebook.names["a"])
        notebook.run("%reset -f")
        assert array() is None


def test_the_caches_size_is_a_setting_until_unloading(notebook):
    before = cache.room.megabytes
    notebook.run("%config JitMagics.cache_megabytes = 3")
    assert cache.room.megabytes == 3
    notebook.run("%unload_ext jupyter_jit")
    assert cache.room.megabytes == before


def test_editing_a_cell_all_day_keeps_no_arrays_and_only_the_latest_code(notebook, monkeypatch):
    """With less remembered, a few edits stand for `python -m benchmarks editing`."""

    def alive(edits):
        assert sessions.edit(notebook.shell, edits) == 0
        gc.collect()
        kinds = engine.MachineCode, regions.Region, probes.Probe
        objects = [type(each) for each in gc.get_objects()]
        return [objects.count(kind) for kind in kinds]

    monkeypatch.setattr(regions, "_REMEMBERED", 8)
    monkeypatch.setattr(probes, "_MOST_BOUND", 4)
    monkeypatch.setattr(watching, "_MOST_CELLS", 2)
    notebook.run("import numpy as np")
    settled, later = alive(range(2, 8)), alive(range(8, 14))
    assert all(after <= before for before, after in zip(settled, later))
