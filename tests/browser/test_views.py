"""The status line, the full view and the static view, in JupyterLab."""

import re

import nbformat
from nbconvert import HTMLExporter
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=hacked=1> $a$ $b$"
CELL = f"""\
%%jit --eager
def smooth(a, label):
    if label == "{HOSTILE}":
        for i in range(1, len(a)):
            a[i] += a[i - 1]
print("the cell's own")"""
CALL = f'import numpy as np\nsmooth(np.ones(100), "{HOSTILE}")'


def live(book, index):
    return book.output(index).locator(".jit-live")


def open_tab(view, title):
    view.get_by_role("tab", name=title).click()
    return view.locator(".jit-page:visible")


def assert_stays_text(lab, view):
    expect(view).to_contain_text(HOSTILE)
    expect(view.locator("img, mjx-container")).to_have_count(0)
    assert lab.page.evaluate("window.hacked") is None


def test_each_tab_and_a_failed_guard(lab, book):
    cell = book.run_new(CELL)
    view = live(book, cell)
    expect(view).to_contain_text("ready to compile smooth")
    expect(book.output(cell).locator(".jit-static")).to_be_hidden()
    book.run_new(CALL)
    expect(view).to_contain_text("1 run in")

    view.get_by_role("button").click()
    page = open_tab(view, "Source")
    line = page.locator(".jit-line", has_text="for i in range")
    expect(line).to_contain_text(re.compile("native.*not parallel: iteration i reads", re.S))
    assert_stays_text(lab, page)

    expect(open_tab(view, "Guards")).to_contain_text("holds float64")
    book.run_new(CALL.replace("(100)", "(100, dtype=np.int32)"))
    expect(page).to_contain_text(re.compile("assumed that a holds float64, but found .*int32"))
    assert_stays_text(lab, page)

    expect(open_tab(view, "Loops")).to_contain_text("99 iterations")
    expect(page.get_by_role("img", name="Control flow")).to_be_visible()
    expect(page.locator("svg")).to_contain_text("<img src=x")
    expect(open_tab(view, "Timing").get_by_role("img", name="In[3]")).to_be_visible()
    open_tab(view, "IR").get_by_text("LLVM IR").first.click()
    expect(page.locator("pre:visible")).to_contain_text("define")

    view.get_by_role("button").click()
    expect(page).to_have_count(0)

    compared = live(book, book.run_new("%jit_explain smooth(np.ones(100), '') --compare"))
    expect(compared).to_contain_text("The results are identical")
    expect(compared.get_by_role("img", name="Time for one call")).to_be_visible()

    book.run(cell)
    expect(view.get_by_role("tab")).to_have_count(0)
    expect(book.output(cell).locator(".jit-view")).to_have_count(2)


def test_keyboard(lab, book):
    cell = book.run_new(f"{CELL}\n{CALL}")
    view, keyboard = live(book, cell), lab.page.keyboard
    expect(view).to_contain_text("1 run in")
    view.get_by_role("button").focus()
    keyboard.press("Enter")
    expect(view.locator(".jit-source")).to_be_visible()
    for key in ("Tab", "ArrowRight"):
        keyboard.press(key)
    guards = view.get_by_role("tab", name="Guards")
    expect(guards).to_be_focused()
    expect(guards).to_have_css("outline-style", "solid")
    keyboard.press("Enter")
    expect(view.locator(".jit-card")).to_be_visible()
    for key in ("End", "Space"):
        keyboard.press(key)
    expect(view.get_by_text("Assembly")).to_be_visible()
    for key in ("Tab", "Tab", "Enter"):
        keyboard.press(key)
    expect(view.locator(".jit-fold pre:visible")).to_contain_text("function (")


def test_progress_and_tabs_during_a_long_run(book):
    cell = book.add("%%jit\nx = 0.5\nfor i in range(10**12):\n    x = 3.9 * x * (1 - x)")
    book.start(cell)
    view = live(book, cell)
    expect(view).to_contain_text(re.compile(r"natively · [\d,]+ of [\d,]+ iterations"))
    expect(view.get_by_role("progressbar")).to_be_visible()
    view.get_by_role("button").click()
    expect(open_tab(view, "Guards")).to_contain_text("x is a float")
    book.interrupt()
    book.finish()
    expect(view.get_by_role("progressbar")).to_have_count(0)
    expect(view).to_contain_text("compiled in")


def test_cleared_outputs_stay_as_python_leaves_them(book):
    start = "%%jit\nfrom IPython.display import clear_output\n"
    waiting = book.run_new(f"{start}print('last frame'); clear_output(wait=True)")
    cleared = book.run_new(f"{start}clear_output(); print('after')")
    expect(book.output(waiting)).to_contain_text("last frame")
    expect(book.output(cleared)).to_have_text("after")


def assert_static_view_reads(lab, output):
    view = output.locator(".jit-static")
    view.locator("summary").first.click()
    for text in ("for i in range", "holds float64", "99 iterations", "By region"):
        expect(view.get_by_text(text).first).to_be_visible()
    assert_stays_text(lab, view)
    expect(output.get_by_text("the cell's own").last).to_be_visible()
    expect(output.get_by_text(re.compile("Loading widget|model not found"))).to_be_hidden()


def test_without_a_kernel(lab, book):
    cell = book.run_new(CELL)
    book.run_new(CALL)
    expect(live(book, cell)).to_contain_text("1 run in")
    path = book.save()
    book.restart()
    assert_static_view_reads(lab, book.output(cell))
    book.close()

    for name, is_trusted in [(path.name, True), ("copy.ipynb", False)]:
        saved = nbformat.read(path, as_version=4)
        if not is_trusted:
            saved.metadata.title = "The signature is for other content"
            nbformat.write(saved, lab.folder / name)
        reopened = lab.open(name, kernel=False)
        output = reopened.output(cell)
        assert_static_view_reads(lab, output)
        expect(output.locator("style")).to_have_count(int(is_trusted))
        reopened.close()

    page = lab.page.context.browser.new_page()
    page.route("**", lambda route: route.abort())
    page.set_content(HTMLExporter().from_notebook_node(saved)[0])
    assert_static_view_reads(lab, page.locator(".jp-Cell-outputArea").first)
    page.close()
