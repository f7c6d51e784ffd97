import json

from hypothesis import given
from hypothesis import strategies as st

from jupyter_jit.views.highlighting import highlight
from jupyter_jit.views.markup import Element, clipped, joined
from tests.views.reports import Parsed


def test_classes_attributes_and_nested_content():
    element = Element("td.a.b", "x", None, [Element("i"), ("y",)], aria_label=2, open=True, id=None)
    assert element.html == "<td aria-label='2' open class='a b'>x<i></i>y</td>"


@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn", "Z"])))
def test_any_text_stays_text(text):
    html = Element("p", text, title=text).html
    page = Parsed(html)
    assert (page.tags, page.names, page.text) == (["p"], {"title"}, text)
    assert json.dumps(html) == f'"{html}"'


def test_characters_that_cannot_be_sent_are_spelled_out():
    assert Parsed(Element("p", "\x00\x1b\ud800").html).text == r"\x00\x1b\ud800"


def test_clipping_keeps_a_well_formed_start():
    element = Element("ul", (Element("li", Element("b", str(n)), " & ") for n in range(100)))
    assert list(clipped(element, len(element.html), "cut")) == [element]
    for limit in range(0, 200, 7):
        html = Element("div", clipped(element, limit, "cut")).html
        assert len(html) <= limit + len("<div>cut</div>")
        assert Parsed(element.html).text.startswith(Parsed(html).text.removesuffix("cut").strip())
    assert "5 &" in Parsed(html).text


def test_joined_skips_what_is_empty():
    assert Element("p", joined([None, "a", "", "b"], ", ")).html == "<p>a, b</p>"


def test_highlighting_keeps_each_lines_text():
    lines = ("", "def f(x):  # note", '    s = """a', "", '    b"""', "\x0c", "\ty = '\r' ?", "")
    drawn = [Element("p", line).html for line in highlight(lines)]
    texts = [Parsed(html).text for html in drawn]
    assert texts == ["", "def f(x): # note", 's = """a', "", 'b"""', "", r"y = '\r' ?", ""]
    assert "<span class='jit-k'>def</span>" in drawn[1]
    assert "jit-s" in drawn[4]


def test_a_very_long_line_is_cut_short():
    [line] = highlight(("x = [" + "12, " * 5000 + "]",))
    text = Parsed(Element("p", line).html).text
    assert len(text) < 410
    assert text.endswith("…")
