"""The Layouts view, as a tab and as a field's own display, in JupyterLab."""

from playwright.sync_api import expect

FIELDS = """\
import jupyter_jit as jj
u, v = jj.layout().pointer(4, 4, 4).dense(8, 8, 8).fields(u=float, v=float)
u[9, 9, 9] = u[9, 9, 17] = u[17, 9, 9] = 1
u"""
CELL = """\
%%jit --eager
for i, j, k in u:
    v[i + 1, j, k] = u[i, j, k]"""


def assert_slides(view):
    shown = view.locator("g:visible")
    expect(shown).to_have_text("axis 0: 8 to 15")
    view.get_by_role("slider", name="Slice").press("ArrowRight")
    expect(shown).to_have_text("axis 0: 16 to 23")


def test_a_field_and_the_tab_show_the_tree_and_its_slices(book):
    own = book.output(book.run_new(FIELDS))
    expect(own.get_by_role("row").nth(2)).to_contain_text("dense(8, 8, 8)1,5364.7%")
    assert_slides(own)

    view = book.output(book.run_new(CELL)).locator(".jit-live")
    view.get_by_role("button").click()
    view.get_by_role("tab", name="Layouts").click()
    page = view.locator(".jit-page:visible")
    loop = page.get_by_role("row").filter(has_text="for i, j, k in u")
    expect(loop.get_by_role("cell")).to_contain_text(["line 2", "visits reads", "writes activates"])
    assert_slides(page)
