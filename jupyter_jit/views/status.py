"""The one line that sums up a report, or says what the compiler is busy with."""

from collections.abc import Iterator
from dataclasses import dataclass

from jupyter_jit.report import Activity, Report, Timing
from jupyter_jit.views import parts, wording
from jupyter_jit.views.highlighting import shortened
from jupyter_jit.views.marks import WORDS, Kind, line_marks
from jupyter_jit.views.markup import Content, Element, joined

_NAMED = 3
# Any code runs in Python for a moment before it is compiled.
_NOTABLE_SECONDS = 0.2
_STAGES = {"capture": "reading the code", "passes": "optimising", "compile": "writing machine code"}


@dataclass(frozen=True)
class Status:
    """`badges` are the kinds of code that there are, and `advice` what could be faster."""

    badges: tuple[tuple[Kind, str], ...] = ()
    facts: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()

    def text(self) -> str:
        return " · ".join(["jit", *(word for _, word in self.badges), *self.facts, *self.advice])

    def draw(self, activity: Activity | None = None) -> Element:
        content: Content
        if activity:
            content = _progress(activity)
        else:
            advice = (Element("span.jit-advice", parts.prose(text)) for text in self.advice)
            content = [
                *(parts.badge(*badge) for badge in self.badges),
                parts.facts(list(parts.prose(fact)) for fact in self.facts),
                *advice,
            ]
        return Element(
            "span.jit-status", joined([Element("b", "jit"), *content], parts.unstyled(" · "))
        )


STARTING = Status(facts=("watching for code that is worth compiling",))


def summarise(report: Report, *, named: bool = False) -> Status:
    """With `named`, it starts by saying which cell or function it is about."""
    name = (" ".join([report.name, *wording.flags(report)]),) if named else ()
    regions = sorted(parts.captured(report), key=lambda region: -region.timing.total)
    is_inlined = any(region.inlined for region in report.regions)
    if not (regions or is_inlined):
        return Status(facts=(*name, _why_cold(report)))
    marks = line_marks(report)
    present = {kind for mark in marks.values() for kind in mark.kinds}
    variants = parts.variants(report)
    advice = ("--fast would pay",) if any(loop.fast for v in variants for loop in v.loops) else ()
    if not is_inlined and all(region.state == "python" for region in regions):
        stops = (stop for r in regions for stop in (r.problem, *(v.declined for v in r.variants)))
        why = [f"{parts.place(report, s.span)}: {s.reason.text}" for s in stops if s]
        return Status((("python", "Python"),), (*name, *(shortened(text, 160) for text in why[:1])))

    ways: tuple[Kind, ...] = ("vector", "parallel", "gpu")
    badges: list[tuple[Kind, str]] = [("native", WORDS["native"])]
    badges += [(kind, WORDS[kind]) for kind in ways if kind in present]
    if left := sum("python" in mark.kinds for mark in marks.values()):
        badges.append(("python", f"{wording.count(left, 'line')} in Python"))
    return Status(tuple(badges), (*name, *_costs(report)), advice)


def _why_cold(report: Report) -> str:
    if report.notices and not report.regions:
        return report.notices[0].text
    names = [r.name for r in report.regions if r.kind == "function" and "<" not in r.name]
    if not names:
        return "nothing has been worth compiling so far"
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    when = "at the first call" if report.options.get("eager") else "once it pays"
    listed = ", ".join(f"`{shortened(name, 50)}`" for name in names[:_NAMED])
    return f"ready to compile {listed}{more} {when}"


def _costs(report: Report) -> Iterator[str]:
    if not any(region.state == "native" for region in report.regions):
        yield "compiled into its callers"
        return
    timing = sum((region.timing for region in parts.timed(report)), Timing())
    if runs := sum(variant.runs for variant in parts.variants(report)):
        yield f"{wording.count(runs, 'run')} in {wording.duration(timing.native)}"
    if timing.python > max(timing.native, _NOTABLE_SECONDS):
        yield f"{wording.duration(timing.python)} in Python"
    yield f"compiled in {wording.duration(timing.compiling)}"
    if again := sum(variant.trigger is not None for variant in parts.variants(report)):
        yield wording.count(again, "recompile")


def _progress(activity: Activity) -> list[Content]:
    name = f"line {activity.span.line}" if activity.name == "top level" else activity.name
    seconds = f"{activity.seconds:.1f} s"
    if activity.stage != "native":
        return [
            [Element("progress", aria_label="Compiling"), Element("span", f"compiling {name}")],
            parts.facts([_STAGES[activity.stage], seconds]),
        ]
    done, total = activity.done, activity.total
    is_known = done is not None and bool(total)
    bar = Element("progress", aria_label="Running", value=done if is_known else None, max=total)
    return [
        [bar, Element("span", f"running {name} natively")],
        parts.facts([f"{done:,} of {total:,} iterations" if is_known else None, seconds]),
    ]
