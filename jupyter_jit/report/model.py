"""The report: plain data that every view draws, and that `%jit_explain --json` prints.

Programs read it, so a field is never removed or given another meaning.
"""

import json
import operator
from dataclasses import asdict, dataclass, field
from typing import Literal

from jupyter_jit.report.comparison import Comparison
from jupyter_jit.report.graph import FlowGraph
from jupyter_jit.report.layouts import FieldUse, LayoutReport, MeshReport
from jupyter_jit.report.reasons import Reason, Span
from jupyter_jit.report.sources import SourceFile

FORMAT_VERSION = 1


@dataclass(frozen=True)
class GuardReport:
    """One assumption, such as `params.dt` "is a float"."""

    source: str
    assumption: str


@dataclass(frozen=True)
class GuardFailure:
    """A guard that did not hold: `x` "holds float64", but `found` was "an array of int32".

    `variant` is the place, from 0, of the region's variant that made the assumption, or None if
    that one has been replaced since.
    """

    source: str
    assumption: str
    found: str
    variant: int | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether a loop got an optimisation, and why or why not."""

    applied: bool
    reason: Reason


@dataclass(frozen=True)
class Launch:
    """How often a loop was launched on the GPU, and its largest grid: `blocks` of `threads`."""

    count: int
    blocks: int
    threads: int


@dataclass(frozen=True)
class Transfers:
    """Copies of arrays to the GPU and back, and their total sizes."""

    uploads: int = 0
    downloads: int = 0
    bytes_up: int = 0
    bytes_down: int = 0


@dataclass(frozen=True)
class Trips:
    """How many iterations a loop makes each time that it starts. Either field may be unknown.

    `expression` is in the user's names, such as `len(x) - 1`. `basis` says what `count` is:

    - "constant": the same in every run;
    - "measured": the length of its range when native code last started it;
    - "capture": what it was for the values that the variant was compiled from;
    - "remaining": what was left of it when native code took over, perhaps in its middle.

    A `break` may end a loop sooner. For whole arrays, the count is over all axes that have loops.
    """

    count: int | None = None
    expression: str | None = None
    basis: Literal["constant", "measured", "capture", "remaining"] = "capture"


@dataclass(frozen=True)
class Reduction:
    """A variable or array that a loop only accumulates into. `name` is empty if it has none."""

    name: str
    operation: Literal["sum", "product", "min", "max", "and", "or", "xor"]


@dataclass(frozen=True)
class LoopReport:
    """One native loop. A variant lists its loops outermost first; `depth` gives the tree.

    One that stands for operations on whole arrays has the lines that it computes in `fused`.
    `gpu` is None unless the GPU was considered. `dependence` is what ties an iteration to earlier
    ones, if that cost the loop its threads or vectors. `fast` is set where `--fast` would pay,
    and says what it would allow.
    """

    span: Span
    depth: int
    vector: Verdict
    parallel: Verdict
    fused: tuple[Span, ...] = ()
    gpu: Verdict | None = None
    launch: Launch | None = None
    trips: Trips | None = None
    reductions: tuple[Reduction, ...] = ()
    dependence: Reason | None = None
    fast: Reason | None = None
    # The lines whose code runs in it, those of inner loops and of inlined calls too.
    lines: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Stop:
    """A line that native code leaves to Python, and how often that has ended a native run."""

    span: Span
    reason: Reason
    count: int = 0


@dataclass(frozen=True)
class Timing:
    """Seconds spent on a variant or a region.

    `native` includes the Python calls made from native code, and the GPU's `kernel` and `transfer`.
    `python` is a region's time in the interpreter: before it was hot, and from where it was
    declined to the end of that call or statement, less what other regions account for. Calls in
    quick succession and statements redone after a side exit are not timed, so it is a lower bound.
    A variant has none.
    """

    capture: float = 0.0
    passes: float = 0.0
    compile: float = 0.0
    native: float = 0.0
    kernel: float = 0.0
    transfer: float = 0.0
    python: float = 0.0

    @property
    def compiling(self) -> float:
        """All three stages of compilation."""
        return self.capture + self.passes + self.compile

    @property
    def total(self) -> float:
        return self.compiling + self.native + self.python

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(*map(operator.add, vars(self).values(), vars(other).values()))

    def __sub__(self, other: "Timing") -> "Timing":
        return Timing(*map(operator.sub, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Period:
    """A region's native `runs` and its time during one execution of any cell, such as `In[7]`.

    `number` rises from one execution to the next, and is the same in every region.
    """

    number: int
    label: str
    runs: int
    timing: Timing


@dataclass(frozen=True)
class PassReport:
    """The IR after a pass, or None if the pass changed nothing. The first is named "capture".

    A value keeps its number from one pass to the next, so the texts can be diffed by line.
    """

    name: str
    ir: str | None


@dataclass(frozen=True)
class VariantReport:
    """A region as captured for one set of assumptions.

    `declined` says why it runs in Python, and is None if it is native. `trigger` is the failed
    guard that led to it. `calls` are the lines that call into Python while the code around them
    stays native, and `stops` those where Python takes over. `transfers` is None unless it runs on
    the GPU. `ir`, `asm` and `cuda` are given on request, and `passes` and `llvm` with `ir`.

    `failure` is `trigger` as data. `hits` counts the entries at which all guards held, of which
    `runs` got some work done. `lines` are those that it compiled, in inlined calls too.
    """

    guards: list[GuardReport]
    declined: Stop | None = None
    trigger: str | None = None
    runs: int = 0
    threads: int = 1
    loops: list[LoopReport] = field(default_factory=list)
    calls: list[Stop] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    timing: Timing = Timing()
    ir: str | None = None
    asm: str | None = None
    transfers: Transfers | None = None
    cuda: str | None = None
    hits: int = 0
    failure: GuardFailure | None = None
    lines: tuple[Span, ...] = ()
    passes: list[PassReport] = field(default_factory=list)
    llvm: str | None = None
    fields: list[FieldUse] = field(default_factory=list)


@dataclass(frozen=True)
class RegionReport:
    """A function, a top-level statement or a loop: a place where native code can start.

    `state` is "cold" until the region has been worth capturing. `problem` is what keeps the whole
    region, or its further variants, in Python.

    `timing` is its total, with variants that have been replaced and earlier runs of a cell with
    the same text. `history` has the latest periods in which it ran, oldest first. `graph` is given
    for a function or a top-level statement, once any part of it has been captured. `lines` are
    those of its file that have its own code. A function's `inlined` lines are those that run
    natively as part of its callers, from any cell.
    """

    name: str
    kind: Literal["function", "statement", "loop"]
    span: Span
    last_line: int
    state: Literal["cold", "native", "python"]
    problem: Stop | None = None
    variants: list[VariantReport] = field(default_factory=list)
    timing: Timing = Timing()
    history: list[Period] = field(default_factory=list)
    graph: FlowGraph | None = None
    lines: tuple[int, ...] = ()
    inlined: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Report:
    """All that is known about one function or cell.

    `sources` has the text that spans refer to, with the cell's or function's own first.
    `comparison` is what `%jit_explain --compare` found. `layouts` are the trees of the sparse
    fields that native code last ran on, and `meshes` are its meshes.
    """

    name: str
    options: dict[str, bool | int | str | None]
    regions: list[RegionReport]
    notices: list[Reason] = field(default_factory=list)
    version: int = FORMAT_VERSION
    sources: list[SourceFile] = field(default_factory=list)
    comparison: Comparison | None = None
    layouts: list[LayoutReport] = field(default_factory=list)
    meshes: list[MeshReport] = field(default_factory=list)

    def text_at(self, span: Span) -> str:
        """Returns a line of source, or "" if the report lacks it."""
        holders = (source for source in self.sources if source.has(span))
        return next((source.lines[span.line - source.first_line] for source in holders), "")

    def label_of(self, file: str) -> str:
        """Returns the name that the reader knows a file by."""
        return next((source.label for source in self.sources if source.file == file), file)

    def to_json(self) -> str:
        """Returns the report as JSON, with the same field names."""
        return json.dumps(asdict(self), indent=2)
