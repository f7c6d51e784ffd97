import os

import pytest

from tests.browser.lab import find_chromium, running_lab


@pytest.fixture(scope="package")
def shared_lab():
    if find_chromium() is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The browser tests need chromium on PATH.")
    with running_lab() as lab:
        yield lab


@pytest.fixture
def lab(shared_lab):
    """JupyterLab, with no notebook open. An exception in our scripts fails the test."""
    shared_lab.errors.clear()
    yield shared_lab
    errors = [error.stack for error in shared_lab.errors if "/jupyter-jit/" in error.stack]
    shared_lab.close_notebooks()
    assert not errors


@pytest.fixture
def book(lab):
    """A notebook whose first and only cell has loaded the extension."""
    book = lab.new_notebook("%load_ext jupyter_jit")
    book.run(0)
    return book
