import json
from dataclasses import replace

import pytest

from jupyter_jit.report import Activity, GuardReport, Reason, Report, SourceFile, Stop, Timing
from jupyter_jit.views import pages
from jupyter_jit.views.status import summarise
from jupyter_jit.views.tabs import TABS, tabs_for
from tests.views.reports import Parsed, at, sample, with_listings

HOSTILE = """<img src=x onerror=alert(1)> '"></pre> $\\x$ &amp;"""


def tab(title, report, figures=False):
    [found] = (each for each in TABS if each.title == title)
    return Parsed(pages.tab_html(found, report, figures=figures))


def static(report):
    return pages.static_html("key", summarise(report), report)


def changed(report, **fields):
    return replace(report, regions=[replace(report.regions[0], **fields)])


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        (
            "Source",
            "3 native for i in range(1, len(a)): ^ not parallel: iteration i reads a[i - 1]",
        ),
        ("Source", "6 vector b = a * 2"),
        (
            "Source",
            "7 partly Python log(i) ^ calls Python: log is left to Python Try: call it after",
        ),
        ("Guards", "Variant 1 native 1,203 hits dt is a float (failed) a holds float64"),
        ("Guards", "recompiled: variant 1 assumed that dt is a float, but found Fraction(1, 3)"),
        ("Guards", "line 5: fractions are Python's"),
        ("Loops", "line 3 · 1,999 iterations (len(a) - 1) not parallel: iteration i reads"),
        ("Loops", "not vector: line 4 is vectorised instead"),
        ("Loops", "line 4 · 9 elements · fused with lines 5-6 · sum reduction into total"),
        ("Loops", "--fast would pay: the sum stays in order Try: --fast regroups it"),
        ("Timing", "Runs Python Capture Passes Compile Native smooth, lines 2-8 1,200 40 ms 10 ms"),
        ("Timing", "In[3] 200 10 ms 20 ms 70 ms 500 ms In[4] 1,000 - - - 1 s"),
        ("IR", "simplify +1 -1 ⋯ keep -old +new Final IR 1 line final LLVM IR 1 line define void"),
        ("IR", "These passes changed nothing: licm."),
        ("Compare", "The results agree to rounding · 40 times as fast"),
        ("Compare", "Python 2 s (one run) · compiled 50 ms (best of 5) · 100 ms to compile"),
        ("Compare", "a differs by 1e-16 Note: the call was run again"),
    ],
)
def test_tab_says(title, expected):
    assert expected in tab(title, with_listings(sample(compared=True))).text


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Source", "4 GPU for j"),
        ("Loops", "not on the GPU: line 7 calls into Python"),
        ("Loops", "for j in range(9): GPU line"),
        ("Loops", "12 launches of up to 640 blocks of 256 threads"),
        ("Loops", "16 MB to the GPU in 2 transfers · 8 kB back in 1 transfer"),
        ("Timing", "Native GPU kernels Transfer"),
        ("Timing", "70 ms 125 ms 250 ms 125 ms"),
        ("IR", "CUDA source 1 line __global__ void kernel()"),
    ],
)
def test_tab_says_of_the_gpu(title, expected):
    assert expected in tab(title, with_listings(sample(gpu=True))).text


@pytest.mark.parametrize("figures", [False, True])
@pytest.mark.parametrize(
    "title", [each.title for each in TABS if each.applies(sample(compared=True))]
)
def test_the_users_text_stays_text(title, figures):
    report = with_listings(sample(HOSTILE, gpu=True, compared=True), HOSTILE)
    page = tab(title, report, figures)
    assert HOSTILE in page.text
    assert "img" not in page.tags
    assert "onerror" not in page.names


def test_every_tab_has_something_to_say_of_an_empty_report():
    report = Report("In[1]", {}, [])
    for each in tabs_for(report):
        assert "compiled" in tab(each.title, report, figures=True).text


def test_no_speedup_is_shown_that_was_not_measured():
    report = sample(compared=True)
    found = replace(report.comparison, speedup=None, agreement="different")
    text = tab("Compare", replace(report, comparison=found), figures=True).text
    assert "The results differ" in text
    assert "times as" not in text + Parsed(static(sample())).text


def test_a_remedy_is_given_once_and_like_notes_are_merged():
    report = sample()
    calls = [
        Stop(at(line), Reason("python-call", f"`{name}` is left to Python", "hoist it"))
        for line, name in [(6, "f"), (6, "g"), (7, "h")]
    ]
    report = changed(report, variants=[replace(report.regions[0].variants[0], calls=calls)])
    text = tab("Source", report).text
    assert "f and g are left to Python Try: hoist it" in text
    assert text.count("hoist it") == 1


def test_static_view_has_every_section_and_needs_no_code():
    html = static(sample())
    page = Parsed(html)
    for expected in ("Source 2 native def smooth", "Guards A variant", "Loops smooth", "By region"):
        assert expected in page.text
    assert not {"script", "link", "img", "svg"} & set(page.tags)
    assert f"jit-v{pages.FORMAT_VERSION} " in html
    assert f"div.jit-view.jit-v{pages.FORMAT_VERSION}{{" in html


@pytest.mark.parametrize("filler", ["x", "漢", '"\\'])
def test_static_view_of_a_vast_cell_is_small(filler):
    report = sample(filler * 3000, gpu=True)
    region, variant = report.regions[0], report.regions[0].variants[0]
    variant = replace(variant, guards=[GuardReport(f"v{n}", "is an int") for n in range(500)])
    regions = [replace(region, span=at(n), variants=[variant], lines=(n,)) for n in range(1, 20)]
    source = SourceFile("<cell>", "In[2]", 1, (f"a = '{filler * 500}'",) * 200)
    html = static(replace(report, regions=regions, sources=[source]))
    assert len(json.dumps(html)) < 130_000
    assert "By region" in Parsed(html).text


def test_a_long_cell_keeps_the_lines_that_matter():
    report = sample()
    [source] = report.sources
    source = replace(source, first_line=-999, lines=("pass",) * 1000 + source.lines)
    text = tab("Source", replace(report, sources=[source])).text
    assert text.startswith("⋯ 999 lines")
    assert "log is left to Python" in text


def test_status_of_native_code():
    assert summarise(sample(gpu=True), named=True).text() == (
        "jit · native · GPU · 2 lines in Python · In[2] · 1,200 runs in 500 ms"
        " · compiled in 100 ms · 1 recompile · --fast would pay"
    )


def test_status_of_code_that_is_not_native():
    report = sample()
    declined = changed(report, state="python", variants=report.regions[0].variants[1:])
    assert summarise(declined).text() == "jit · Python · line 5: fractions are Python's"
    cold = changed(report, state="cold", variants=[])
    assert summarise(cold).text() == "jit · ready to compile `smooth` once it pays"
    inlined = changed(cold, inlined=(at(3),))
    assert summarise(inlined).text() == "jit · native · compiled into its callers"


@pytest.mark.parametrize(
    ("activity", "expected"),
    [
        (Activity("passes", "f", at(2), 1.25), "jit · compiling f · optimising · 1.2 s"),
        (Activity("native", "top level", at(3), 2), "jit · running line 3 natively · 2.0 s"),
        (
            Activity("native", "f", at(2), 2, 0, 4000),
            "jit · running f natively · 0 of 4,000 iterations",
        ),
    ],
)
def test_progress(activity, expected):
    page = Parsed(summarise(sample()).draw(activity).html)
    assert page.text.startswith(expected)
    assert ("value" in page.names) == (activity.total is not None)


def test_the_status_line_and_the_table_count_the_same_regions():
    report = sample()
    slow = replace(report.regions[0], name="waits", state="cold", variants=[], history=[])
    slow = replace(slow, timing=Timing(python=900.0))
    report = replace(report, regions=[*report.regions, slow])
    assert "900 s in Python" in summarise(report).text()
    assert "waits" in tab("Timing", report).text


def test_a_hint_is_given_once_for_all_variants():
    report = sample()
    first = report.regions[0].variants[0]
    loop = first.loops[0]
    reworded = replace(loop.parallel, reason=replace(loop.parallel.reason, text="in other words"))
    second = replace(first, loops=[replace(loop, parallel=reworded)])
    text = tab("Source", changed(report, variants=[first, second])).text
    assert "iteration i reads" in text
    assert "in other words" not in text
