"""Drives a real JupyterLab, which serves this checkout, in Chromium.

Tests get it from the `lab` and `book` fixtures. A script can take screenshots with it:

    with running_lab() as lab:
        book = lab.new_notebook("%load_ext jupyter_jit", "%%jit\\nx = 1")
        book.run(0, 1)
        lab.set_theme("dark")
        book.cell(1).screenshot(path="cell.png")
"""

import itertools
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
EXTENSIONS = ROOT / "labextension" / "dist"

# Only a failing test waits this long.
PATIENCE_MS = 120_000

_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
]
_SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"checkForUpdates": False, "fetchNews": "false"},
    "@jupyterlab/completer-extension:manager": {"providerTimeout": PATIENCE_MS},
    # Otherwise cells outside the viewport are not in the page.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def running_lab(width=1400, height=900, scale=1, installed=None):
    """Starts a server and a browser, and stops both afterwards. `scale` is the pixel ratio.

    `installed` is the Python of an environment whose own jupyter-jit replaces the checkout.
    """
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = home / "notebooks"
        url = stack.enter_context(_server(home, folder, installed))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_CHROMIUM_FLAGS)
        stack.callback(browser.close)
        page = browser.new_page(
            viewport={"width": width, "height": height}, device_scale_factor=scale
        )
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        lab = Lab(page, folder)
        page.goto(url)
        lab.wait_until_restored()
        yield lab


@contextmanager
def _server(home, folder, installed):
    folder.mkdir()
    for plugin, values in _SETTINGS.items():
        package, name = plugin.split(":")
        file = home / "config/lab/user-settings" / package / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    config = {
        "ServerApp": {
            "ip": "127.0.0.1",
            "port": 0,
            "allow_root": True,
            "root_dir": str(folder),
        },
        "LabApp": {
            "open_browser": False,
            "expose_app_in_browser": True,
            "extension_manager": "readonly",
            "extra_labextensions_path": [] if installed else [str(EXTENSIONS)],
            "news_url": None,
        },
    }
    (home / "config/jupyter_server_config.json").write_text(json.dumps(config))
    environment = os.environ | {
        "PYTHONPATH": "" if installed else str(ROOT),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTER_TOKEN": secrets.token_hex(24),
    }
    command = [installed or sys.executable, "-m", "jupyterlab", "--log-level=INFO"]
    with subprocess.Popen(
        command, env=environment, cwd=folder, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            log = ""
            while not (url := re.search(r"http://127\.0\.0\.1:[1-9]\d*/lab", log)):
                line = server.stderr.readline()
                assert line, f"JupyterLab did not start:\n{log}"
                log += line
            # A full pipe would block the server.
            threading.Thread(
                target=sys.stderr.writelines, args=[server.stderr], daemon=True
            ).start()
            yield f"{url[0]}?token={environment['JUPYTER_TOKEN']}"
        finally:
            server.terminate()
            server.wait()


class Lab:
    """The page. `folder` is where the notebooks are, and where their kernels run."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.errors = []  # exceptions that the page's scripts did not catch
        self._numbers = itertools.count(1)
        page.on("pageerror", self.errors.append)
        page.on("dialog", lambda dialog: dialog.accept())  # "Leave site?"

    def wait_until(self, condition, argument=None):
        """Waits until a JavaScript expression, or function of `argument`, is true."""
        self.page.wait_for_function(condition, arg=argument, polling=50)

    def wait_until_restored(self):
        self.wait_until("window.jupyterapp !== undefined")
        self.page.evaluate("async () => { await jupyterapp.restored }")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, command, **arguments):
        """Executes one of Lab's commands, and waits for it."""
        script = "async ([id, args]) => { await jupyterapp.commands.execute(id, args) }"
        self.page.evaluate(script, [command, arguments])

    def new_notebook(self, *sources, kernel=True, name=None):
        """Opens a notebook with these code cells, none of which has run."""
        name = name or f"notebook-{next(self._numbers)}.ipynb"
        cells = [nbformat.v4.new_code_cell(source) for source in sources or [""]]
        metadata = {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        }
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), self.folder / name)
        return self.open(name, kernel=kernel)

    def open(self, name, kernel=True):
        """Opens a notebook that is in `folder`, with a kernel or without."""
        preference = {} if kernel else {"shouldStart": False, "canStart": True}
        self.command("docmanager:open", path=name, kernelPreference=preference)
        book = Book(self, name)
        book.evaluate("await panel.context.ready; await panel.revealed")
        if kernel:
            book.wait_until_idle()
        return book

    def close_notebooks(self):
        """Closes all documents without saving them, and shuts down their kernels."""
        self.page.evaluate(
            """async () => {
                for (const widget of [...jupyterapp.shell.widgets('main')]) {
                    if (widget.context) widget.dispose();
                }
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )

    def reload(self):
        """Loads the page again. Kernels live on, and `open` brings their notebooks back."""
        self.page.reload()
        self.wait_until_restored()

    def set_theme(self, theme):
        """`theme` is "light" or "dark"."""
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", theme=name)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def resize(self, width, height=900):
        self.page.set_viewport_size({"width": width, "height": height})


class Book:
    """An open notebook. Cells are given by their positions."""

    def __init__(self, lab, name):
        self.lab = lab
        self.name = name
        self._panel = (
            "[...jupyterapp.shell.widgets('main')]"
            f".find(widget => widget.context?.path === {json.dumps(name)})"
        )

    def evaluate(self, statements, argument=None):
        """Runs JavaScript that can use `panel` (the NotebookPanel), `arg`, `await` and `return`."""
        script = f"async arg => {{ const panel = {self._panel}; {statements} }}"
        return self.lab.page.evaluate(script, argument)

    def wait_until(self, condition):
        """Waits until a JavaScript expression, which can use `panel`, is true."""
        self.lab.wait_until(f"() => {{ const panel = {self._panel}; return {condition} }}")

    def wait_until_idle(self):
        self.wait_until("panel.sessionContext.kernelDisplayStatus === 'idle'")

    @property
    def node(self):
        return self.lab.page.locator(f'[id="{self.evaluate("return panel.id")}"].jp-NotebookPanel')

    def cell(self, index):
        return self.node.locator(".jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-Cell-outputArea")

    def source(self, index):
        return self.evaluate("return panel.model.cells.get(arg).sharedModel.getSource()", index)

    def set_source(self, index, source):
        script = "panel.model.cells.get(arg[0]).sharedModel.setSource(arg[1])"
        self.evaluate(script, [index, source])

    def add(self, source):
        """Appends a code cell, and returns its position."""
        return self.evaluate(
            """panel.model.sharedModel.addCell(
                { cell_type: 'code', source: arg, metadata: { trusted: true } });
            return panel.model.cells.length - 1""",
            source,
        )

    def activate(self):
        self.evaluate("jupyterapp.shell.activateById(panel.id)")
        self.wait_until("jupyterapp.shell.currentWidget === panel")

    def select(self, index):
        self.activate()
        self.evaluate("panel.content.deselectAll(); panel.content.activeCellIndex = arg", index)

    def start(self, index):
        """Starts to run a cell. `finish` waits for it."""
        self.select(index)
        self.evaluate("panel.running = jupyterapp.commands.execute('notebook:run-cell')")

    def finish(self):
        """Waits for the cell that was started last, and returns whether it raised nothing."""
        self.evaluate("panel.ran = undefined; panel.running.then(ok => { panel.ran = { ok } })")
        self.wait_until("panel.ran")
        return self.evaluate("return panel.ran.ok")

    def run(self, *indexes):
        """Runs cells to their ends. None may raise."""
        for index in indexes:
            self.start(index)
            assert self.finish(), self.output(index).inner_text()

    def run_new(self, source):
        """Appends a cell, runs it, and returns its position."""
        index = self.add(source)
        self.run(index)
        return index

    def interrupt(self):
        self.evaluate("await panel.sessionContext.session.kernel.interrupt()")

    def restart(self):
        self.evaluate("await panel.sessionContext.restartKernel()")
        self.wait_until_idle()

    def save(self):
        """Returns the file's path."""
        self.evaluate("await panel.context.save()")
        return self.lab.folder / self.name

    def close(self):
        """Shuts down the kernel, and closes the notebook without saving it."""
        self.evaluate("await panel.sessionContext.shutdown(); panel.dispose()")
