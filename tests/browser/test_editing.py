"""Writing a `%%jit` cell in JupyterLab."""

from playwright.sync_api import expect

TOGGLE = "jupyter-jit:toggle"


def type_at_end(book, index, *keys):
    book.cell(index).locator(".cm-content").click()
    for key in ("Control+End", *keys):
        book.lab.page.keyboard.press(key)


def expect_source(book, index, source):
    book.lab.wait_until(
        "([index, source]) => jupyterapp.shell.currentWidget.model.cells.get(index)"
        ".sharedModel.getSource() === source",
        [index, source],
    )


def test_toggle(lab):
    toggled = {
        "x = 1": "%%jit\nx = 1",
        "": "%%jit\n",
        "%%jit --fast  # why\nx = 1": "x = 1",
        "%%time\nx = 1": "%%jit\n%%time\nx = 1",
        "%%bash\nls": "%%bash\nls",
    }
    book = lab.new_notebook(*toggled, "%%time\n%%jit --eager\nx = 1", kernel=False)
    for index, (before, after) in enumerate(toggled.items()):
        book.select(index)
        lab.command(TOGGLE)
        assert book.source(index) == after
        lab.command(TOGGLE)
        assert book.source(index) == before

    last = len(toggled)
    type_at_end(book, last, "0")
    lab.command("apputils:activate-command-palette")
    lab.page.keyboard.type("toggle %%jit")
    lab.page.get_by_role("menuitemcheckbox", name="Toggle %%jit on This Cell").click()
    expect_source(book, last, "%%time\nx = 10")
    type_at_end(book, last, "Control+z")
    expect_source(book, last, "%%time\n%%jit --eager\nx = 10")


def test_highlighting_completion_and_help(lab, book):
    code = "def area(radius):\n    return math.pi * radius**2  # of a circle"
    book.run_new("import math")
    plain, marked = book.add(code), book.add(f"%%jit --fast\n{code}")
    book.select(marked)
    plain_line, marked_line = (book.cell(i).locator(".cm-line").last for i in (plain, marked))
    for line in (plain_line, marked_line):
        expect(line.locator("span", has_text="return")).to_have_css("font-weight", "700")
    assert marked_line.inner_html() == plain_line.inner_html()

    for typed, rest in [("%%jit\ndef f(x):\n    math.fact", "orial"), ("%%jit --fast --ea", "ger")]:
        book.set_source(marked, typed)
        type_at_end(book, marked, "Tab")
        lab.page.locator(".jp-Completer-item", has_text=rest).click()
        expect_source(book, marked, typed + rest)

    book.set_source(marked, "%%jit\nmath.hypot(")
    type_at_end(book, marked, "Shift+Tab")
    expect(lab.page.locator(".jp-Tooltip")).to_contain_text("Euclidean distance")
    lab.page.keyboard.press("Escape")
