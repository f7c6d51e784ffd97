"""What capture is told, and what it gives back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from jupyter_jit.capture.contents import Contents, Inside
from jupyter_jit.capture.frames import Place, Scope, Snapshot
from jupyter_jit.capture.symbols import ANYTHING, Obj, Site, Sym
from jupyter_jit.guards import Assumptions, Source
from jupyter_jit.ir import Function, Value, kinds
from jupyter_jit.ir.objects import Shape
from jupyter_jit.report import FieldUse, Reason, Span, Stop

Wager = tuple[Site, str]
"""The step or the line at which a bet is made, and the kind of reason for which it fails."""


@dataclass
class Experience:
    """What earlier runs of a region have shown. It holds none of the user's objects."""

    # The forms that came out of Python at each site, those that containers hold, and those that a
    # step expected of a container in vain.
    results: dict[Site, Sym] = field(default_factory=dict)
    contents: Contents = field(default_factory=Contents)
    doubted: set[tuple[Site, Sym]] = field(default_factory=set)
    # The paths of the dictionaries that are used under other keys than literal ones.
    tables: set[str] = field(default_factory=set)
    # For `windows.py`: the variables whose slice of a string is an object throughout a loop.
    copied: set[tuple[Site, object]] = field(default_factory=set)
    # The paths whose value changed after it was assumed.
    varying: set[str] = field(default_factory=set)
    # The class of each number when the loop began, since `total = 0` is soon a float.
    first_classes: dict[str, type] = field(default_factory=dict)
    # Whether a float is looked for in a container, or tested with `is`. A NaN is found only by
    # its identity, which a native float does not have, so NaNs then stay Python's objects.
    compares_identity: bool = False
    # The short extents that were taken for fixed, and the bets that have failed too often.
    extents: dict[str, int] = field(default_factory=dict)
    lost: set[Wager] = field(default_factory=set)
    # For `longs`: the steps whose ints may overflow, and the paths that have held 64 bits.
    unchecked: set[Site] = field(default_factory=set)
    long: set[str] = field(default_factory=set)
    has_been_tried: bool = False
    # If the region has been found to pay for the GPU, the size of the arrays from which it does.
    bytes_for_gpu: int | None = None

    def saw(self, site: Site | Inside, result: object) -> None:
        if isinstance(site, Inside):
            self.contents.saw(site, result)
        else:
            self.contents.sampled.clear()
            form = self.contents.sample(result, site)
            self.results[site] = self.contents.join(self.results.get(site, form), form, site)

    def saw_at_exit(self, snapshot: Snapshot, values: Sequence[object]) -> None:
        """Learns from the result that an exit carries, if it comes straight out of Python."""
        frame, result, state = snapshot.frames[-1], snapshot.result, snapshot.state
        site = frame.scope.program.key, frame.step
        if (
            isinstance(result, Obj)
            and state
            and result.value in state.values
            and site in self.results
        ):
            self.saw(site, values[state.values.index(result.value)])

    def knows(self, site: Site | Inside) -> bool:
        """Whether what comes out of a site, or a part of a container, is of use to native code."""
        return isinstance(site, Inside) or self.results.get(site, ANYTHING) != ANYTHING

    def began_with(self, classes: dict[str, type]) -> None:
        self.first_classes = {name: cls for name, cls in classes.items() if cls in kinds.NUMBERS}


@dataclass(frozen=True)
class Call:
    """An opaque call: the text of `def site(s, ...)`, which runs as if on the user's line.

    If it has a `lesson`, what it returns should be shown to `Experience.saw`. `cost` is a guess, in
    nanoseconds, of how much longer it takes than the same step in Python.
    """

    text: str
    scope: Scope
    site: Site
    stop: Stop
    lesson: Site | Inside | None
    cost: float


@dataclass(frozen=True)
class Warning:
    """Where a NumPy warning comes from, and its message for each of the flags 1, 2 and 4."""

    scope: Scope
    line: int
    messages: tuple[str, ...]


@dataclass(frozen=True)
class Extent:
    """The range of a loop's index, for the example values or for any."""

    first: int
    end: int
    is_constant: bool


@dataclass
class Captured:
    """A region's IR, and the tables that the numbers in its attributes and states refer to."""

    assumptions: Assumptions
    function: Function = field(default_factory=Function)
    snapshots: list[Snapshot] = field(default_factory=list)
    causes: list[Stop] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    warnings: dict[Warning, int] = field(default_factory=dict)  # with their numbers
    # Where each parameter comes from, and how to read each outer place that is assigned to.
    params: dict[Value, Source] = field(default_factory=dict)
    written: dict[Place, Source] = field(default_factory=dict)
    # The nanoseconds that Python would spend on one iteration of each loop, less inner loops and
    # opaque calls; the key None is for code outside any loop. And the loop that a poll belongs to.
    savings: Counter[Site | None] = field(default_factory=Counter)
    polls: dict[int, Site] = field(default_factory=dict)
    # The causes at which capture could go no further.
    stops: list[int] = field(default_factory=list)
    # The causes that are lost bets. See `guesses.py`.
    bets: dict[int, Wager] = field(default_factory=dict)
    # The causes at which something of another form came out of a container.
    surprises: dict[int, tuple[Site, Sym]] = field(default_factory=dict)
    # The lists that are unboxed, with the shape of their items.
    unboxed: dict[Value, Shape] = field(default_factory=dict)
    # The steps that NumPy would have performed, and whether any of them takes a loop.
    array_sites: set[Site] = field(default_factory=set)
    has_array_loops: bool = False
    declined: Stop | None = None
    # What capture took of the time that a compilation is allowed.
    seconds: float = 0.0
    is_for_gpu: bool = False
    # For `cupys.py`: whether its arrays are CuPy's, the numbers that come from them, and CuPy's
    # functions by the identity of those of NumPy's that stand for them.
    is_cupys: bool = False
    elements: set[Value] = field(default_factory=set)
    spellings: dict[int, object] = field(default_factory=dict)
    # For the report: the user's lines that were compiled, each with the key of its program; those
    # within each loop; and the extents of loops, by their line and whether they are over arrays.
    lines: dict[Span, str] = field(default_factory=dict)
    loop_lines: dict[Span, set[Span]] = field(default_factory=dict)
    extents: dict[tuple[Span, bool], Extent] = field(default_factory=dict)
    # And what each line does to sparse fields, and where their trees come from.
    field_uses: dict[FieldUse, None] = field(default_factory=dict)
    trees: list[Source] = field(default_factory=list)

    def cause(self, span: Span, reason: Reason) -> int:
        self.causes.append(Stop(span, reason))
        return len(self.causes) - 1
