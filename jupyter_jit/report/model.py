"""The report: plain data that every view draws, and that `%jit_explain --json` prints.

Programs read it, so a field is never removed or given another meaning.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from jupyter_jit.report.reasons import Reason, Span

FORMAT_VERSION = 1


@dataclass(frozen=True)
class GuardReport:
    """One assumption, such as `params.dt` "is a float"."""

    source: str
    assumption: str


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
class LoopReport:
    """One native loop. A variant lists its loops outermost first; `depth` gives the tree.

    One that stands for operations on whole arrays has the lines that it computes in `fused`.
    `gpu` is None unless the GPU was considered.
    """

    span: Span
    depth: int
    vector: Verdict
    parallel: Verdict
    fused: tuple[Span, ...] = ()
    gpu: Verdict | None = None
    launch: Launch | None = None


@dataclass(frozen=True)
class Stop:
    """A line that native code leaves to Python, and how often that has ended a native run."""

    span: Span
    reason: Reason
    count: int = 0


@dataclass(frozen=True)
class Timing:
    """Seconds spent on a variant.

    `native` includes the Python calls made from native code, and the GPU's `kernel` and `transfer`.
    """

    capture: float = 0.0
    passes: float = 0.0
    compile: float = 0.0
    native: float = 0.0
    kernel: float = 0.0
    transfer: float = 0.0


@dataclass(frozen=True)
class VariantReport:
    """A region as captured for one set of assumptions.

    `declined` says why it runs in Python, and is None if it is native. `trigger` is the failed
    guard that led to it. `calls` are the lines that call into Python while the code around them
    stays native, and `stops` those where Python takes over. `transfers` is None unless it runs on
    the GPU. `ir`, `asm` and `cuda` are given on request.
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


@dataclass(frozen=True)
class RegionReport:
    """A function, a top-level statement or a loop: a place where native code can start.

    `state` is "cold" until the region has been worth capturing. `problem` is what keeps the whole
    region, or its further variants, in Python.
    """

    name: str
    kind: Literal["function", "statement", "loop"]
    span: Span
    last_line: int
    state: Literal["cold", "native", "python"]
    problem: Stop | None = None
    variants: list[VariantReport] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """All that is known about one function or cell."""

    name: str
    options: dict[str, bool | int | str | None]
    regions: list[RegionReport]
    notices: list[Reason] = field(default_factory=list)
    version: int = FORMAT_VERSION

    def to_json(self) -> str:
        """Returns the report as JSON, with the same field names."""
        return json.dumps(asdict(self), indent=2)
