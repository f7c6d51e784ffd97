"""The sidebar, as a user works it."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.lab import EXTENSIONS

FUNCTIONS = """\
%%jit --eager
def unused(x):
    return x + 1

def scale(x, y):
    for i in range(len(x)):
        y[i] = 2 * x[i]
"""
CALL = "import numpy as np\nscale(np.ones(99, '{}'), np.zeros(99))"
CHATTY = "%%jit --eager\nfor i in range(3):\n    print(i, '<img src=x onerror=alert(1)>')"
# It ends when the test says so. Its thread prints only then, which is after the panel has asked.
LONG = """\
%%jit --eager
import threading
def spin():
    x = 0.3
    for i in range(10**15):
        x = 3.9 * x * (1 - x)
    return x
try:
    spin()
except KeyboardInterrupt:
    thread = threading.Thread(target=print, args=["from a thread"])
    thread.start()
    thread.join()
"""


class Panel:
    def __init__(self, lab):
        self.lab = lab
        self.node = lab.page.get_by_role("region", name="JIT Compiler", exact=True)
        self.tree = self.node.get_by_role("tree")
        self.rows = self.node.get_by_role("treeitem")
        self.selected = self.node.get_by_role("treeitem", selected=True)
        self.details = self.node.get_by_role("group", name="Details")
        self.status = self.node.get_by_role("status")

    def open(self):
        self.lab.command("jupyter-jit:open")

    def hide(self):
        self.lab.page.evaluate("jupyterapp.shell.collapseRight()")

    def row(self, name):
        return self.node.get_by_role("treeitem", name=name)

    def expect_names(self, *names):
        expect(self.rows.locator(".jp-Jit-name")).to_have_text(list(names))


@pytest.fixture
def panel(lab):
    assert EXTENSIONS.exists(), "The sidebar has not been built: `make test` does that."
    panel = Panel(lab)
    panel.open()
    yield panel
    panel.hide()


def expect_cursor(book, cell, line, column):
    book.wait_until(
        f"""panel.content.activeCellIndex === {cell}
        && panel.content.activeCell.editor.hasFocus()
        && panel.content.activeCell.editor.getCursorPosition().line === {line - 1}
        && panel.content.activeCell.editor.getCursorPosition().column === {column}"""
    )


def watch_messages(book):
    """From now on, `panel.seen` has the direction and type of each message."""
    book.evaluate(
        """panel.seen = [];
        panel.sessionContext.session.kernel.anyMessage.connect((_, { direction, msg }) => {
            const isOurs = JSON.stringify(msg).includes('jupyter_jit.sidebar');
            if (isOurs || direction === 'send') panel.seen.push([direction, msg.header.msg_type]);
        })"""
    )


def test_it_leads_a_newcomer_to_a_compiled_cell_and_through_a_restart(lab, panel):
    expect(panel.status).to_contain_text("No Notebook")
    book = lab.new_notebook("total = 0\nfor i in range(10**8):\n    total += i")
    expect(panel.status).to_contain_text("%load_ext jupyter_jit")
    panel.status.get_by_role("button").click()
    expect(panel.status).to_contain_text("Nothing Compiled Yet")
    assert book.source(0) == "%load_ext jupyter_jit"
    book.select(1)
    panel.status.get_by_role("button").click()
    book.run(1)
    panel.expect_names("In[2]", "for i in range(10**8):")
    expect(panel.rows.last).to_contain_text(re.compile(r"\d ms\s*native"))

    book.evaluate("void panel.sessionContext.restartKernel()")
    expect(panel.status).to_contain_text("Kernel Restarting")
    expect(panel.status).to_contain_text("Not Loaded")
    panel.status.get_by_role("button").click()
    expect(panel.status).to_contain_text("Nothing Compiled Yet")
    assert book.evaluate("return panel.model.cells.length") == 2
    book.run(1)
    panel.expect_names("In[2]", "for i in range(10**8):")

    book.run_new("%reload_ext jupyter_jit")
    expect(panel.status).to_contain_text("Nothing Compiled Yet")
    book.run_new("import jupyter_jit.notebook.sidebar as s; s.PROTOCOL_VERSION += 1")
    panel.hide()
    panel.open()
    expect(panel.status).to_contain_text("Upgrade jupyter-jit in the environment of JupyterLab")
    book.run_new("%unload_ext jupyter_jit")
    expect(panel.status).to_contain_text("Not Loaded")
    book.evaluate("await panel.sessionContext.shutdown()")
    expect(panel.status).to_contain_text("No Kernel")
    book.close()
    expect(panel.status).to_contain_text("No Notebook")


def test_it_explains_and_jumps(lab, book, panel):
    functions = book.run_new(FUNCTIONS)
    panel.expect_names("In[2]", "unused", "scale")
    book.run_new(CALL.format("float64"))
    panel.expect_names("In[2]", "scale", "unused")
    expect(panel.row("unused")).to_contain_text("not compiled yet")

    book.run_new(CALL.format("int32"))
    expect(panel.row("scale")).to_contain_text("2 variants")
    panel.row("scale").click()
    expect_cursor(book, functions, line=5, column=0)
    expect(panel.details).to_contain_text(re.compile("A guard failed.*float64.*int32"))
    variant = panel.details.locator("details[open]")
    expect(variant).to_contain_text("x is an array, holds int32")
    expect(variant).to_contain_text("Vector")

    # The line is found by its text, in a cell that has been edited and moved.
    book.set_source(functions, FUNCTIONS.replace("def scale", "\n\ndef scale"))
    book.evaluate("panel.content.moveCell(arg, 0)", functions)
    variant.get_by_role("button", name="for i in range").click()
    expect_cursor(book, 0, line=8, column=4)

    panel.tree.focus()
    for key, name in [("End", "unused"), ("ArrowUp", "scale"), ("ArrowLeft", "In[2]")]:
        lab.page.keyboard.press(key)
        expect(panel.selected).to_contain_text(name)
    lab.page.keyboard.press("ArrowLeft")
    panel.expect_names("In[2]")
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        lab.page.keyboard.press(key)
    expect_cursor(book, 0, line=2, column=0)

    chatty = book.run_new(CHATTY)
    expect(panel.row("for i in range(3)")).to_contain_text("1 problem")
    panel.row("for i in range(3)").click()
    problem = panel.details.get_by_role("button", name="print(i")
    expect(problem).to_contain_text("'<img src=x onerror=alert(1)>'")
    expect(panel.details).to_contain_text("print is left to Python")
    expect(panel.node.locator("img")).to_have_count(0)
    problem.click()
    expect_cursor(book, chatty, line=3, column=4)

    # A cell that has lost its id is known by its prompt.
    book.evaluate(
        """const { id, ...rest } = panel.model.cells.get(0).toJSON();
        panel.model.sharedModel.deleteCell(0);
        panel.model.sharedModel.insertCell(0, rest)"""
    )
    panel.row("scale").click()
    expect_cursor(book, 0, line=7, column=0)

    book.evaluate("panel.model.sharedModel.deleteCell(0)")
    expect(panel.row("In[2]")).to_contain_text("not in this notebook")
    panel.expect_names("In[5]", "for i in range(3):", "In[2]", "scale", "unused")


def test_it_is_silent_while_hidden_and_live_during_a_long_cell(lab, book, panel):
    expect(panel.status).to_contain_text("Nothing Compiled Yet")
    watch_messages(book)
    panel.hide()
    book.wait_until("panel.seen.some(([, type]) => type === 'comm_info_request')")
    book.run_new("pass")
    book.evaluate("panel.seen = []")
    book.run_new("%%jit --eager --quiet\nfor i in range(9): pass")
    long = book.add(LONG.replace("--eager", "--eager --quiet"))
    book.start(long)
    book.wait_until("panel.sessionContext.kernelDisplayStatus === 'busy'")
    assert book.evaluate("return panel.seen") == [["send", "execute_request"]] * 2

    panel.open()
    spin = panel.row("spin")
    expect(spin).to_contain_text("running")
    expect(spin.get_by_role("progressbar")).to_be_visible()
    time = spin.locator(".jp-Jit-time")
    expect(time).not_to_have_text(time.inner_text())
    spin.click()
    expect_cursor(book, long, line=3, column=0)
    expect(panel.details).to_contain_text("for i in range(10**15):")
    assert book.evaluate("return panel.sessionContext.kernelDisplayStatus") == "busy"
    assert book.evaluate("return panel.seen").count(["send", "execute_request"]) == 2

    book.interrupt()
    assert book.finish()
    expect(book.output(long)).to_contain_text("from a thread")
    expect(panel.node.get_by_role("progressbar")).to_have_count(0)

    book.start(long)
    expect(spin).to_contain_text("running")
    book.save()
    lab.reload()
    lab.command("docmanager:open", path=book.name)
    panel.open()
    expect(spin).to_contain_text("running")
    book.interrupt()
    expect(panel.node.get_by_role("progressbar")).to_have_count(0)


def test_it_follows_notebooks_and_kernels(lab, book, panel):
    book.run_new("%%jit\ndef first(): pass")
    panel.expect_names("In[2]", "first")
    other = lab.new_notebook("%%jit\ndef second(): pass", kernel=False)
    expect(panel.status).to_contain_text("No Kernel")
    expect(panel.node.get_by_role("heading", level=2)).to_have_text(other.name)

    kernel = book.evaluate("return panel.sessionContext.session.kernel.id")
    other.evaluate("await panel.sessionContext.changeKernel({ id: arg })", kernel)
    expect(panel.row("In[2]")).to_contain_text("not in this notebook")
    other.run(0)
    panel.expect_names("In[3]", "second", "In[2]", "first")
    book.activate()
    panel.expect_names("In[2]", "first", "In[3]", "second")

    # After a crash the control channel is only sometimes lost, so the test makes sure of it.
    book.evaluate(
        """panel.sessionContext.session.kernel.sendControlMessage =
            () => ({ done: new Promise(() => {}) })"""
    )
    book.start(book.add("import os; os._exit(1)"))
    for _ in (book, other):
        dialog = lab.page.locator(".jp-Dialog").element_handle()
        dialog.query_selector(".jp-mod-accept").click()
        dialog.wait_for_element_state("hidden")
    expect(panel.status).to_contain_text("Not Loaded")
    book.run(0)
    expect(panel.status).to_contain_text("Nothing Compiled Yet")

    spec = lab.folder.parent / "data/kernels/fortran/kernel.json"
    spec.parent.mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": command, "display_name": "F", "language": "Fortran"}))
    lab.page.evaluate("jupyterapp.serviceManager.kernelspecs.refreshSpecs()")
    book.evaluate("await panel.sessionContext.changeKernel({ name: 'fortran' })")
    expect(panel.status).to_contain_text("This kernel runs Fortran")
