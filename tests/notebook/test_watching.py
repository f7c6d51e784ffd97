import gc
import threading
import weakref

import pytest

import jupyter_jit
from jupyter_jit import passes, runtime
from jupyter_jit.notebook import watching

CELL = """\
%%jit --eager
def total(n, each=int):
    s = 0
    for i in range(n):
        for j in range(9):
            s += j % n
        each(i)
    return s
"""


@pytest.fixture
def watcher(notebook):
    return notebook.shell.magics_manager.registry["JitMagics"].watcher


@pytest.fixture
def updates(watcher):
    updates = []
    watcher.subscribe(updates.append)
    return updates


def run(notebook, cell, cell_id):
    notebook.shell.run_cell(cell, store_history=True, cell_id=cell_id).raise_error()


def test_a_cell_that_runs_again_replaces_itself(notebook, watcher, updates):
    run(notebook, CELL, "a")
    run(notebook, CELL, "b")
    first, second = watcher.cells()
    run(notebook, "%%jit\nx = 1", "a")
    assert [(c.cell_id, c.execution) for c in watcher.cells()] == [("b", 2), ("a", 3)]
    assert [each.removed for each in updates if each.started] == [(), (), (first,)]
    run(notebook, "x = 1", "b")
    assert second not in watcher.cells()
    assert updates[-2].removed == (second,)


def test_without_ids_the_text_tells_cells_apart_and_the_list_is_bounded(
    notebook, watcher, monkeypatch
):
    monkeypatch.setattr(watching, "_MOST_CELLS", 3)
    for number in (1, 2, 1):
        notebook.run(f"%%jit\nx = {number}")
    assert [cell.execution for cell in watcher.cells()] == [2, 3]
    for number in (4, 5):
        notebook.run(f"%%jit\nx = {number}")
    assert [cell.execution for cell in watcher.cells()] == [3, 4, 5]


def test_every_cell_ends_with_what_has_changed(notebook, watcher, updates):
    notebook.run(CELL)
    updates.clear()
    assert notebook.run("total(9)").native
    assert updates[-1].final
    assert {cell for each in updates for cell in each.changed} == set(watcher.cells())
    updates.clear()
    notebook.run("get_ipython().run_cell('1'); get_ipython().run_cell('')")
    assert updates == [watching.Update(final=True)]


def test_the_thread_tells_of_a_native_run_and_how_far_it_is(notebook, watcher, monkeypatch):
    monkeypatch.setattr(watching, "_SECONDS_BETWEEN_LOOKS", 0.001)
    seen, told = [], threading.Event()

    def subscriber(update):
        if update.activity and update.activity.done == 40:
            seen.append((update.activity, watcher.cells()[0].report(ir=True, asm=True)))
            told.set()

    watcher.subscribe(subscriber)
    notebook.names["each"] = {40: lambda: told.wait(60)}
    notebook.run(CELL)
    assert notebook.run("total(50, lambda i: eval('each.get(i, int)()'))").native
    activity, report = seen[0]
    assert (activity.stage, activity.name, activity.total) == ("native", "total", 50)
    assert watcher.cells()[0].owns(activity)
    assert report.regions[0].state == "native"
    assert runtime.activity() is None


def test_a_report_can_be_made_in_the_middle_of_a_compilation(notebook, watcher, monkeypatch):
    seen = []

    def look(function):
        seen.append((runtime.activity(), watcher.cells()[0].report()))

    monkeypatch.setattr(passes, "PIPELINE", [("look", look), *passes.PIPELINE])
    notebook.run(CELL + "def other(): pass")
    assert notebook.run("total(9)").native
    activity, report = seen[0]
    assert (activity.stage, activity.name, activity.span.line) == ("passes", "total", 2)
    assert report.regions[0].state == "cold"


def test_the_thread_runs_only_for_subscribers_and_ends_on_unloading(notebook, watcher):
    def threads():
        return [each for each in threading.enumerate() if each.name == "jupyter-jit watcher"]

    notebook.run(CELL)
    assert not threads()
    updates = []
    watcher.subscribe(updates.append)
    notebook.run(CELL)
    notebook.run("pass")
    assert len(threads()) == 1
    cells = tuple(watcher.cells())
    jupyter_jit.unload_ipython_extension(notebook.shell)
    assert (threads(), updates[-1].removed) == ([], cells)


def test_a_failing_subscriber_harms_nobody(notebook, watcher, caplog):
    unsubscribe, updates = watcher.subscribe(lambda update: 1 / 0), []
    watcher.subscribe(updates.append)
    notebook.run(CELL)
    unsubscribe()
    assert updates[0].started
    assert "ZeroDivisionError" in caplog.text


def test_it_keeps_none_of_the_users_data(notebook, updates):
    notebook.run("import numpy as np")
    assert notebook.run("%%jit --eager\na = np.ones(9)\nfor i in range(9):\n    a[i] += i").native
    array = weakref.ref(notebook.names.pop("a"))
    gc.collect()
    assert array() is None
