"""What `%jit_explain --compare` found: whether the results agree, and the two times."""

from collections.abc import Iterator

from jupyter_jit.report import Comparison, Report
from jupyter_jit.views import parts, wording
from jupyter_jit.views.markup import Content, Element, joined

_VERDICTS = {
    "exact": ("good", "The results are identical"),
    "rounding": ("good", "The results agree to rounding"),
    "different": ("problem", "The results differ"),
    "unknown": ("hint", "The results could not all be compared"),
}


def draw(report: Report) -> Iterator[Content]:
    assert report.comparison is not None
    return _comparison(report.comparison, None)


def plot(report: Report) -> Iterator[Content]:
    from jupyter_jit.views.figures import times

    assert report.comparison is not None
    return _comparison(report.comparison, times.side_by_side(report.comparison))


def _comparison(found: Comparison, figure: Content) -> Iterator[Content]:
    tone, verdict = _VERDICTS[found.agreement]
    headline = [verdict, _speed(found)]
    yield Element(f"p.jit-verdict.jit-{tone}", Element("strong", joined(headline, " · ")))
    yield figure
    yield Element(
        "p",
        parts.facts(
            [
                Element("code", found.call),
                f"Python {_best(found.python, found.python_runs)}",
                f"compiled {_best(found.compiled, found.compiled_runs)}",
                f"{wording.duration(found.compiling)} to compile, which is in neither"
                if found.compiling
                else None,
            ]
        ),
    )
    for each in found.differences:
        tone = _VERDICTS[each.agreement][0]
        yield Element(f"div.jit-note.jit-{tone}", parts.prose(f"{each.subject} {each.text}"))
    yield (Element("div", parts.note("aside", "Note", note)) for note in found.notes)


def _speed(found: Comparison) -> str | None:
    if found.speedup is None:
        return None if found.ran_natively else "no native code ran"
    factor = max(found.speedup, 1 / found.speedup)
    times = f"{factor:,.0f}" if factor >= 10 else f"{factor:.1f}"
    return f"{times} times as {'fast' if found.speedup >= 1 else 'slow'}"


def _best(seconds: float, runs: int) -> str:
    return f"{wording.duration(seconds)} ({f'best of {runs:,}' if runs > 1 else 'one run'})"
