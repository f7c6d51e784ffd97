"""Symbolic frames: what the interpreter would hold at some point on some path."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from jupyter_jit.capture.symbols import Known, Lazy, Site, Sym, computed_in, walk
from jupyter_jit.cpython import Point, Program
from jupyter_jit.guards import Source
from jupyter_jit.ir import OBJECT, State, Value
from jupyter_jit.report import Reason


class _Hole:
    """Marks the place, within a symbol on top of a stack, of what the next frame stands for."""


RUNNING, CALLED = Known(_Hole, "a generator"), Known(_Hole, "a call")


@dataclass(frozen=True, slots=True)
class Place:
    """Something that can be assigned to.

    A scope holds its locals and the cells that it makes. The rest are *outer* places, which other
    code can see: items of dictionaries (globals too), attributes, and cells that were there on
    entry. Their stores are kept back until Python could notice. A "new" place has the instance
    that a step of a scope is making, while `__init__` runs.
    """

    kind: Literal["local", "item", "attribute", "cell", "new"]
    holder: Scope | Source
    key: Any

    @property
    def is_outer(self) -> bool:
        return isinstance(self.holder, Source)


@dataclass(eq=False)
class Scope:
    """The region's own code, or one call inlined into it at `site`."""

    program: Program
    code: Source
    globals: Source
    file: str
    site: Site | None = None
    is_library: bool = False
    cells: dict[str, Place] = field(default_factory=dict)
    # Where the function comes from, unless the region defines it, and whether it calls itself.
    function: Source | None = None
    is_recursive: bool = False

    def local(self, name: str) -> Place:
        return Place("local", self, name)


@dataclass(frozen=True, slots=True)
class Raised:
    """An exception that is never made. `cls` is an expression for its class.

    No frame state can hold it. If one has to, the `handler` that it went to first is Python's.
    """

    cls: str
    reason: Reason
    handler: Site | None = None

    @staticmethod
    def behind(symbol: Sym | None) -> Raised | None:
        return symbol.value if isinstance(symbol, Known) and symbol.cls is Raised else None

    @staticmethod
    def among(symbols: Iterable[Sym]) -> Raised | None:
        return next(filter(None, map(Raised.behind, symbols)), None)


@dataclass(slots=True)
class Frame:
    """One activation, before or in `step`. Its variables are in the path."""

    scope: Scope
    step: int
    stack: list[Sym]

    def copy(self) -> Frame:
        return Frame(self.scope, self.step, self.stack.copy())

    @property
    def is_fed(self) -> bool:
        """Whether what comes from the next frame goes through the symbol on top of the stack."""
        return any(node in (RUNNING, CALLED) for node in walk(tuple(self.stack[-1:])))


@dataclass(eq=False)
class Snapshot:
    """Where Python resumes if native code gives up: the frames as they last were consistent.

    Everything since then had no side effect, so Python can do it again. The callers of inlined
    frames are in mid-call. If `finishing`, so is the innermost frame, and `result` completes it,
    unless it `waits` for the frames of a routine, which have a snapshot of their own.
    """

    frames: list[Frame]
    variables: dict[Place, Sym]
    finishing: bool = False
    result: Sym | None = None
    state: State | None = None
    waits: bool = False
    # Whether the region's own frame is the outermost activation of that routine.
    is_routine: bool = False
    # What was made later has a higher serial number.
    serial: int = field(default_factory=lambda: Value(OBJECT).serial)

    def point(self, frame: Frame) -> Point:
        """A loop whose generator is running asks it for the item again."""
        if frame is self.frames[-1]:
            return Point(frame.step, self.finishing)
        is_loop = frame.scope.program.steps[frame.step].kind == "for_next"
        return Point(frame.step, not (is_loop and frame.is_fed))

    @property
    def raised(self) -> Raised | None:
        """The exception that is being handled."""
        stacked = (symbol for frame in self.frames for symbol in frame.stack)
        return Raised.among([*stacked, *self.variables.values()])

    def number(self, point: int) -> State:
        stacks = tuple(tuple(frame.stack) for frame in self.frames)
        self.state = State(point, computed_in((stacks, (*self.variables.values(),), self.result)))
        return self.state


@dataclass(frozen=True, slots=True)
class Attempt:
    """Code without side effects, all of which Python does again from `start` if it exits anywhere.

    If it proves to have one, the call at `site` is left to Python. It began with `depth` frames.
    """

    start: Snapshot
    site: Site
    depth: int


@dataclass(slots=True)
class Path:
    """The state along one path through the region.

    `variables` has what was assigned on the way. `snapshot` is None from a side effect until the
    end of the step that had it. `weight` guesses how often the path is taken, per iteration.
    `owed` has the lazy arrays that may warn or raise, and that nothing has computed yet.
    """

    frames: list[Frame]
    variables: dict[Place, Sym] = field(default_factory=dict)
    snapshot: Snapshot | None = None
    weight: float = 1.0
    owed: frozenset[Lazy] = frozenset()
    attempt: Attempt | None = None

    def fork(self, share: float = 1.0) -> Path:
        frames = [frame.copy() for frame in self.frames]
        return replace(
            self, frames=frames, variables=self.variables.copy(), weight=self.weight * share
        )

    def become(self, other: Path) -> None:
        """Takes on another's state in place, since callers may hold this path or its stacks."""
        frames = other.frames.copy()
        for depth, (own, new) in enumerate(zip(self.frames, other.frames, strict=False)):
            if own.scope is new.scope:
                own.step, own.stack[:] = new.step, new.stack
                frames[depth] = own
        self.frames[:] = frames
        self.variables, self.snapshot, self.attempt = other.variables, other.snapshot, other.attempt
        self.weight, self.owed = other.weight, other.owed

    def unwind(self, depth: int) -> None:
        """Drops all but so many frames, and the variables of those that go."""
        left = [frame.scope for frame in self.frames[depth:]]
        del self.frames[depth:]
        self.variables = {p: s for p, s in self.variables.items() if p.holder not in left}

    def stacked(self) -> tuple[Sym, ...]:
        return tuple(symbol for frame in self.frames for symbol in frame.stack)

    def symbols(self) -> tuple[Sym, ...]:
        return (*self.variables.values(), *self.stacked())

    def rewrite(self, change: Callable[[Sym], Sym]) -> None:
        self.variables = {place: change(symbol) for place, symbol in self.variables.items()}
        for frame in self.frames:
            frame.stack[:] = map(change, frame.stack)
