"""What a kernel sends to its front end."""

import contextlib
import gc
import io
import itertools
import json
import weakref

import ipywidgets
import nbformat
import pytest
from IPython.core.displaypub import DisplayPublisher
from nbclient import NotebookClient
from nbconvert import HTMLExporter

import jupyter_jit
from jupyter_jit.notebook import displaying
from tests.views.reports import Parsed

WIDGET = "application/vnd.jupyter.widget-view+json"
FUNCTION = "def f(n):\n    s = 0\n    for i in range(n):\n        s += i\n    return s\n"
CELL = f"%%jit --eager\n{FUNCTION}"


class FrontEnd(DisplayPublisher):
    """Makes a shell in this process a kernel, and keeps each cell's outputs."""

    def __init__(self, notebook):
        super().__init__()
        self.notebook, self.outputs, self._displays = notebook, {}, {}
        self._numbers = itertools.count()
        shell = notebook.shell
        jupyter_jit.unload_ipython_extension(shell)
        shell.kernel, shell.display_pub, shell.get_parent = object(), self, lambda: self._request
        jupyter_jit.load_ipython_extension(shell)

    def run(self, code, cell="cell", deleted=()):
        """Returns the cell's outputs. A `cell` of None is from a front end that sends no ids."""
        metadata = {"cellId": cell, "deletedCells": deleted} if cell else {}
        number = next(self._numbers)
        self._request = {"msg_id": number, "metadata": metadata, "content": {"code": code}}
        self._current = self.outputs[cell] = []
        self.notebook.shell.run_cell(code, store_history=True, cell_id=cell).raise_error()
        return self._current

    def publish(self, data, metadata=None, *, transient=None, update=False):
        if update:
            self._displays[transient["display_id"]].update(data)
            return
        self._current.append(dict(data))
        if transient:
            self._displays[transient["display_id"]] = self._current[-1]


class View:
    def __init__(self, outputs):
        self.static, live = outputs
        self.root = open_widgets()[live[WIDGET]["model_id"]]
        self.toggle = self.root.children[0]

    @property
    def status(self):
        return Parsed(self.root.children[1].value).text

    @property
    def tabs(self):
        tabs = self.root.children[3]
        return {title: page.value for title, page in zip(tabs.titles, tabs.children)}

    def select(self, title):
        self.root.children[3].selected_index = list(self.tabs).index(title)


def open_widgets():
    return ipywidgets.widgets.widget._instances


@pytest.fixture
def front(notebook):
    yield FrontEnd(notebook)
    jupyter_jit.unload_ipython_extension(notebook.shell)
    assert not open_widgets()


def test_both_views_follow_calls_from_other_cells(front):
    view = View(front.run(CELL))
    assert "ready to compile f" in view.status
    assert front.run("f(100); f(100)", "other") == []
    assert "native" in view.status
    assert "2 runs in" in view.status
    assert "2 runs in" in view.static["text/plain"]
    assert "n is an int" in Parsed(view.static["text/html"]).text


def test_a_tab_is_drawn_when_it_is_opened_and_kept_current(front):
    view = View(front.run(CELL))
    front.run("f(100)", "other")
    assert len(view.root.children) == 3
    view.toggle.value = True
    assert [title for title, html in view.tabs.items() if html] == ["Source"]
    view.select("IR")
    assert "Assembly" in view.tabs["IR"]
    view.select("Guards")
    front.run("import numpy; f(numpy.int32(5))", "other")
    assert "recompiled" in view.tabs["Guards"]
    view.select("IR")
    assert "variant 2" in view.tabs["IR"]


@pytest.mark.parametrize("cell", ["cell", None])
@pytest.mark.parametrize("code", [CELL, "%jit_explain f\n%jit_explain f"])
def test_running_a_cell_again_closes_and_frees_its_widgets(front, code, cell):
    front.run(CELL, "first")
    old = weakref.ref(View(front.run(code, cell)[:2]).root)
    count = len(open_widgets())
    for _ in range(3):
        front.run(code, cell)
    gc.collect()
    assert len(open_widgets()) == count
    assert old() is None


def test_widgets_close_when_their_cell_is_changed_or_deleted(front):
    front.run(CELL, "changed")
    front.run("%jit_explain", "deleted")
    front.run("pass", "changed", deleted=["deleted"])
    assert not any(isinstance(each, ipywidgets.DOMWidget) for each in open_widgets().values())


def test_only_so_many_explanations_stay_live(front, monkeypatch):
    monkeypatch.setattr(displaying, "_MOST_EXPLANATIONS", 2)
    front.run("%%jit --quiet\npass")
    views = [View(front.run("%jit_explain", f"cell {n}")) for n in range(3)]
    assert [view.root.comm is not None for view in views] == [False, True, True]


def test_the_user_may_close_all_widgets(front, caplog):
    view = View(front.run(CELL))
    view.toggle.value = True
    ipywidgets.Widget.close_all()
    front.run("f(100)", "other")
    assert "1 run in" in view.static["text/plain"]
    assert "native" in View(front.run(CELL)).status
    assert not caplog.records


def test_quiet_and_capture_get_nothing_of_ours(front):
    assert front.run("%%jit --quiet\n1") == []
    assert front.run(f"%%capture got\n{CELL}") == []
    assert front.notebook.names["got"].outputs == []
    view = View(front.run(CELL))
    front.run("%%capture got\nf(100)\n%jit_explain f", "other")
    assert front.notebook.names["got"].outputs == []
    assert "for i in range(n)" in front.notebook.names["got"].stdout
    assert "1 run in" in view.static["text/plain"]


def test_explain_opens_at_what_was_asked_for(front, capsys):
    front.run(CELL, "first")
    for flag, title in {"": "Source", "--asm": "IR", "--compare": "Compare"}.items():
        view = View(front.run(f"%jit_explain f(1000) {flag}"))
        assert [name for name, html in view.tabs.items() if html] == [title]
        assert "for i in range(n)" in view.static["text/plain"]
        assert f"<strong>{title}</strong>" in view.static["text/html"]
    capsys.readouterr()
    assert front.run("%jit_explain f --json") == []
    assert json.loads(capsys.readouterr().out)["name"] == "f"


def test_the_text_of_a_vast_explanation_is_cut_short(front, monkeypatch):
    monkeypatch.setattr("jupyter_jit.views.text.render", lambda _: "é\ud800 line\n" * 100_000)
    front.run(CELL, "first")
    static, _ = front.run("%jit_explain f(9) --ir --asm")
    assert static["text/plain"].endswith("--json prints it all.")
    cell = nbformat.v4.new_code_cell(outputs=[nbformat.v4.new_output("display_data", static)])
    assert len(nbformat.writes(nbformat.v4.new_notebook(cells=[cell])).encode()) < 200_000


def test_a_program_that_redirects_stdout_gets_the_text(front):
    front.run(CELL, "first")
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert front.run("%jit_explain f(9)") == []
    assert "for i in range(n)" in out.getvalue()


def test_a_comparison_shows_nothing_that_the_call_displays(front):
    front.run("%%jit --quiet\ndef g():\n    display('a picture')", "first")
    outputs = front.run("%jit_explain g() --compare")
    assert ["text/html" in output for output in outputs] == [True, False]


@pytest.mark.usefixtures("child_environment")
def test_a_notebook_that_is_executed_and_exported(tmp_path):
    cells = [
        "%load_ext jupyter_jit",
        f"{CELL}print('own')\n7",
        "assert _ == 7",
        "%%jit\nfrom IPython.display import clear_output\nprint('last'); clear_output(wait=True)",
        "%%jit\nclear_output(); print('after')",
        "%jit_explain f(10)\nimport sys; assert 'matplotlib' not in sys.modules",
        "f(100);",
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.validate(book)
    static, live, printed, result = book.cells[1].outputs
    assert "2 runs in" in static.data["text/html"]
    assert static.metadata == {"jupyter_jit": {"view_format": 1}}
    assert WIDGET in live.data
    assert (printed.text, result.data["text/plain"]) == ("own\n", "7")
    assert book.cells[3].outputs[-1].text == "last\n"
    assert [output.text for output in book.cells[4].outputs] == ["after\n"]
    page, _ = HTMLExporter().from_notebook_node(book)
    assert "2 runs in" in page
