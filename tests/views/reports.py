"""Reports built by hand, with something in every field."""

from html.parser import HTMLParser

from jupyter_jit.report import (
    Comparison,
    Difference,
    FlowBlock,
    FlowEdge,
    FlowGraph,
    GuardFailure,
    GuardReport,
    Launch,
    LoopReport,
    PassReport,
    Period,
    Reason,
    Reduction,
    RegionReport,
    Report,
    SourceFile,
    Span,
    Stop,
    Timing,
    Transfers,
    Trips,
    VariantReport,
    Verdict,
)

SOURCE = """\
#> %%jit
def smooth(a, dt):
    for i in range(1, len(a)):
        for j in range(9):
            total += dt * a[i - 1, j]
            b = a * 2
        log(i)
    return total
"""
GRAPH = FlowGraph(
    (
        FlowBlock((3,), "header", 1),
        FlowBlock((4,), "header", 2),
        FlowBlock((5, 6), depth=2),
        FlowBlock((7,), depth=1),
        FlowBlock((), "end"),
    ),
    (
        FlowEdge(0, 1),
        FlowEdge(1, 2),
        FlowEdge(2, 1, "back"),
        FlowEdge(1, 3, "exit"),
        FlowEdge(3, 0, "back"),
        FlowEdge(0, 4, "exit"),
    ),
)


def at(line):
    return Span("<cell>", line)


def sample(extra="", gpu=False, compared=False):
    """`extra` is added to every text that could have come from the user."""

    def reason(text, remedy=""):
        return Reason("kind", text + extra, remedy and remedy + extra)

    carried = reason("iteration i reads `a[i - 1]`", "write to a new array")
    outer = LoopReport(
        at(3),
        0,
        Verdict(False, Reason("inner-loop", "line 4 is vectorised instead")),
        Verdict(False, carried),
        trips=Trips(1999, f"len(a) - 1{extra}", "measured"),
        dependence=carried,
        gpu=Verdict(False, reason("line 7 calls into Python")) if gpu else None,
    )
    inner = LoopReport(
        at(4),
        1,
        Verdict(True, reason("several iterations run at once")),
        Verdict(False, Reason("short", "it is short")),
        fused=(at(4), at(5), at(6)),
        trips=Trips(9, "9", "constant"),
        reductions=(Reduction(f"total{extra}", "sum"),),
        fast=reason("the sum stays in order", "--fast regroups it"),
        gpu=Verdict(True, reason("each element has a thread")) if gpu else None,
        launch=Launch(12, 640, 256) if gpu else None,
    )
    timing = Timing(0.01, 0.02, 0.07, native=0.5, kernel=0.25 * gpu, transfer=0.125 * gpu)
    first = VariantReport(
        [GuardReport(f"dt{extra}", f"is a float{extra}"), GuardReport("a", "holds float64")],
        runs=1200,
        hits=1203,
        loops=[outer, inner],
        calls=[Stop(at(7), reason("`log` is left to Python", "call it after the loop"))],
        timing=timing,
        lines=tuple(map(at, range(3, 8))),
        transfers=Transfers(2, 1, 16_000_000, 8000) if gpu else None,
    )
    second = VariantReport(
        [GuardReport("dt", "is a Fraction")],
        declined=Stop(at(5), reason("fractions are Python's")),
        trigger=f"dt was a Fraction{extra}",
        failure=GuardFailure(f"dt{extra}", f"is a float{extra}", f"Fraction(1, 3){extra}", 0),
    )
    history = [Period(1, f"In[3]{extra}", 200, timing), Period(2, "In[4]", 1000, Timing(native=1))]
    region = RegionReport(
        f"smooth{extra}",
        "function",
        at(2),
        8,
        "native",
        variants=[first, second],
        timing=timing + Timing(python=0.04),
        history=history,
        graph=GRAPH,
        lines=tuple(range(3, 9)),
    )
    lines = tuple(f"{extra}{line}" if extra else line for line in SOURCE.splitlines())
    differences = (Difference(f"`a`{extra}", "rounding", f"differs by 1e-16{extra}"),)
    comparison = Comparison(
        f"smooth(a, 1){extra}", "rounding", differences, 2.0, 0.05, 0.1, True, 40.0, 1, 5,
        (reason("the call was run again"),),
    )  # fmt: skip
    return Report(
        f"In[2]{extra}",
        {"fast": False},
        [region],
        [reason("a notice")] if extra else [],
        sources=[SourceFile("<cell>", f"In[2]{extra}", 1, lines)],
        comparison=comparison if compared else None,
    )


def with_listings(report, extra=""):
    """Changes the report's first variant."""
    variants = report.regions[0].variants
    listings = {
        "passes": [
            PassReport("capture", f"keep\nold{extra}\n"),
            PassReport("licm", None),
            PassReport("simplify", f"keep\nnew{extra}\n"),
        ],
        "ir": f"final{extra}",
        "llvm": f"define void{extra}",
        "asm": f"vmulpd{extra}",
        "cuda": f"__global__ void kernel(){extra}",
    }
    variants[0] = VariantReport(**vars(variants[0]) | listings)
    return report


class Parsed(HTMLParser):
    """A page's `tags`, its attributes' `names`, and its `text` with spaces collapsed."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.names, self._texts, self._open = [], set(), [], []
        self.feed(html)
        assert not self._open
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._open.append(tag)
        self.names |= dict(attributes).keys()

    def handle_endtag(self, tag):
        assert self._open.pop() == tag
        if tag in ("p", "div", "li", "td", "th", "text", "summary"):
            self._texts.append(" ")

    def handle_data(self, data):
        if self._open[-1] != "style":
            self._texts.append(data)
