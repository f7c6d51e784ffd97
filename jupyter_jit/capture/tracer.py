"""The symbolic interpreter's state: the path, its frame states, and how paths part."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.frames import Attempt, Frame, Path, Place, Scope, Snapshot
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.knowledge import Captured, Experience, Wager, Warning
from jupyter_jit.capture.ledger import Ledger
from jupyter_jit.capture.meshed import Around
from jupyter_jit.capture.numbers import Emitter
from jupyter_jit.capture.settings import Lessons, Settings
from jupyter_jit.capture.symbols import (
    UNBOUND,
    UNTOUCHED,
    Either,
    Lazy,
    Obj,
    Site,
    Sym,
    lazy_in,
)
from jupyter_jit.cpython import Entry
from jupyter_jit.ir import TRUE, Block, Const, Op, State, Type, Value
from jupyter_jit.limits import Exceeded, limits, too_large
from jupyter_jit.report import Reason, Span

# Operations between two looks at the clock.
_BETWEEN_LOOKS = 64


class Stop(Exception):
    """Capture cannot follow this path any further, so it ends in a side exit.

    With a wager, it could go on, but bets that the path is seldom taken.
    """

    def __init__(self, reason: Reason, wager: Wager | None = None) -> None:
        self.reason, self.wager = reason, wager


class Restart(Exception):
    """Something was learnt that changes what came before. With a site: leave that to Python."""

    def __init__(self, site: Site | None = None) -> None:
        self.site = site


class Declined(Exception):
    """The region is better left to Python."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Afresh(Exception):
    """The region's experience has grown, and no lesson of the passes so far can be trusted."""


class Walk(Protocol):
    """What follows the control flow of one frame. Its stack lacks the bottom `base` values."""

    base: int
    members: Container[int]

    def tree(self, start: int) -> None: ...


def _is_unknown(symbol: Sym) -> bool:
    return isinstance(symbol, Obj) and symbol.cls is None


class Tracer(Emitter):
    """One pass over a region."""

    def __init__(
        self,
        root: Scope,
        entry: Entry,
        lessons: Lessons,
        experience: Experience,
        settings: Settings,
    ) -> None:
        inputs = lessons.inputs
        self.out = Captured(inputs.assumptions, params=inputs.origins, written=inputs.written)
        self.out.function.body.params, self.out.trees = inputs.params, inputs.trees
        self.out.function.fast = self.fast = settings.fast
        self.out.is_for_gpu = settings.for_gpu
        super().__init__(self.out.function.body)
        self.lessons = lessons
        self.inputs = inputs
        self.assumptions = inputs.assumptions
        self.experience = experience
        self.settings = settings
        self.root, self.entry = root, entry
        self.path = Path([Frame(root, entry.start, [])])
        carried = (form for loop in lessons.carried.values() for form in loop.values())
        self.ledger = Ledger(lessons.stored, carried)
        # The scope that warnings come from, while the elements of a lazy array are computed.
        self.author: Scope | None = None
        # For `guesses.py`.
        self.guesses: dict[Value, Any] = {}
        self.meanings: dict[Hashable, Hashable] = {}
        self.first_arrivals: dict[Value, Value] = {}
        # For `longs`: the steps that each int has come through, with their results and causes.
        self.workings: dict[Value, dict[Site, tuple[Value, range]]] = {}
        # For `meshes`: the relation that each slot came out of, and its place in that.
        self.relatives: dict[Value, tuple[Around, Value]] = {}
        # For `objects.py`: what was expected out of containers, the objects that symbols were taken
        # out of, and those that the region has made.
        self.readings: set[tuple[Inside, Sym | None]] = set()
        self.originals: dict[Sym, Value] = {}
        self.made: set[Value] = set()
        self.lists: list[Obj] = []
        # The containers that `objects.hiding` hides, and what each new cursor goes over.
        self.hidden: list[Value] = []
        self.gone_over: dict[Value, list[Value]] = {}
        # For `windows.py`: the loop in whose own body each window was made.
        self.windows: dict[Sym, Site | None] = {}
        # The functions that have made an array out of none.
        self.makers: set[object] = set()
        # What takes each value that a generator yields.
        self.consumers: dict[Scope, Callable[[Sym], None]] = {}
        self.routines: list[Any] = []
        # How many steps have had a side effect.
        self.effects = 0
        self._operations = 0
        self.walks: dict[Scope, Walk] = {}
        self.innermost_loop: Site | None = None
        self.open_loops: list[Span] = []
        self.settled = True
        self.productive = False
        self.move_to(entry.start)

    @property
    def frame(self) -> Frame:
        return self.path.frames[-1]

    @property
    def site(self) -> Site:
        return self.frame.scope.program.key, self.frame.step

    def append(self, op: Op) -> None:
        super().append(op)
        self._operations += 1
        if self._operations > limits.max_operations:
            raise Exceeded(too_large())
        if not self._operations % _BETWEEN_LOOKS:
            self.settings.deadline.check()

    def move_to(self, step: int) -> None:
        frame = self.frame
        frame.step = step
        self.span = Span(frame.scope.file, frame.scope.program.steps[step].line)

    def note_line(self) -> None:
        """Tells the report that the current line is compiled, in all the loops around it."""
        scope = self.frame.scope
        if self.span.line and not scope.is_library:
            self.out.lines[self.span] = scope.program.key
            for loop in self.open_loops:
                self.out.loop_lines.setdefault(loop, set()).add(self.span)

    def push(self, *symbols: Sym) -> None:
        self.frame.stack += symbols

    def pop(self, count: int) -> list[Sym]:
        stack = self.frame.stack
        popped = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return popped

    def value_of(self, place: Place, path: Path) -> Sym:
        """Returns what a place holds on a path, without reading anything new on entry."""
        if place in path.variables:
            return path.variables[place]
        if place.is_outer or place.holder is self.root:
            return self.inputs.places.get(place, UNTOUCHED)
        return UNBOUND

    # Frame states

    def live(self, path: Path, finishing: bool = False) -> dict[Place, Sym]:
        """Returns the variables that still matter.

        An unknown object matters while it is in a variable, since its finaliser may be waiting.
        """
        live = {frame.scope: frame.scope.program.live_after(frame.step) for frame in path.frames}
        running = [(frame.scope, frame.step) for frame in path.frames]
        if not finishing:
            frame = path.frames[-1]
            live[frame.scope] = frame.scope.program.live_at(frame.step)
        return {
            place: symbol
            for place, symbol in path.variables.items()
            if (place.kind == "new" and (place.holder, place.key) in running)
            or place.kind not in ("local", "new")
            or place.key in live.get(place.holder, ())  # type: ignore[arg-type]
            or (place.kind == "local" and any(map(_is_unknown, forms.options_of(symbol))))
        }

    def settle(self, finishing: bool = False) -> None:
        """Leaves no lazy array, since memory may change from here on, or Python take over."""
        if not self.ledger.is_empty:
            path, live = self.path, self.live(self.path, finishing)
            held = path.variables.items()
            path.variables = {p: s for p, s in held if p in live or not lazy_in(s)}
            self.ledger.settle(path)

    def snapshot(self, finishing: bool = False, result: Sym | None = None) -> Snapshot:
        self.settle(finishing)
        result = self.ledger.real(result, Lazy)
        frames = [frame.copy() for frame in self.path.frames]
        return Snapshot(frames, self.live(self.path, finishing), finishing, result)

    def resume_here(self) -> None:
        """From now on, exits resume before the current step, which must start a block."""
        self.path.snapshot = self.snapshot()

    def state(self, snapshot: Snapshot | None = None) -> State:
        attempt = self.path.attempt
        snapshot = attempt.start if attempt else snapshot or self.path.snapshot
        assert snapshot, "a step cannot exit after its side effect"
        if snapshot.state:
            return snapshot.state
        if raised := snapshot.raised:
            raise Restart(raised.handler)
        self.out.snapshots.append(snapshot)
        return snapshot.number(len(self.out.snapshots) - 1)

    def exiting(
        self,
        name: str,
        reason: Reason,
        operands: Sequence[Value] = (),
        types: Sequence[Type] = (),
        **attrs: object,
    ) -> list[Value]:
        """Emits an operation that may exit."""
        cause = self.out.cause(self.span, reason)
        return self.emit(name, operands, types, state=self.state(), cause=cause, **attrs)

    def check(self, holds: Value, reason: Reason) -> None:
        if holds != TRUE and not self.settings.catch(self, holds, reason):
            if isinstance(holds, Const):
                raise Stop(reason)
            self.exiting("check", reason, [holds])
            if self.whole:
                self.out.bets[len(self.out.causes) - 1] = self.on_elements

    @property
    def on_elements(self) -> Wager:
        """The bet that no element of the arrays on this line needs Python."""
        return ((self.author or self.frame.scope).program.key, self.span.line), "elements"

    def finish(self) -> None:
        """Ends the path where the region ends."""
        self.resume_here()
        self.exiting("exit", reasons.FINISHED, finished=True)

    def will_have_effect(self) -> None:
        self.effects += 1
        if self.path.attempt:
            raise Restart(self.path.attempt.site)

    def begin_attempt(self, site: Site) -> None:
        path = self.path
        start = path.attempt.start if path.attempt else path.snapshot
        assert start
        path.attempt = Attempt(start, site, len(path.frames))

    @contextmanager
    def attempting(self, site: Site) -> Iterator[None]:
        """Runs code that Python would do again, or else leaves the call at `site` to Python."""
        outer, start = self.path.attempt, self.path.snapshot
        self.begin_attempt(site)
        yield
        self.path.attempt, self.path.snapshot = outer, start

    def had_effect(self) -> None:
        self.will_have_effect()
        self.path.snapshot = None

    def is_new(self, container: Value) -> bool:
        """Whether Python, if it resumed now, would make this object anew."""
        start = self.path.attempt.start if self.path.attempt else self.path.snapshot
        return bool(start and container in self.made and container.serial > start.serial)

    def changed(self, container: Value) -> None:
        if not self.is_new(container):
            self.had_effect()

    def warn(self, happened: Value, message: str) -> None:
        if not isinstance(happened, Const) or happened.value:
            self.emit("warn", [happened], site=self._warning(message))

    def warn_float(
        self, result: Value, inputs: Sequence[Value], operation: str, *, pole: bool | None = False
    ) -> None:
        from_zero = "overflow" if pole is False else "divide by zero"
        events = ("invalid value", from_zero, "divide by zero" if pole else "overflow")
        site = self._warning(*(f"{event} encountered in {operation}" for event in events))
        self.emit("warn_float", [result, *inputs], site=site)

    def _warning(self, *messages: str) -> int:
        warning = Warning(self.author or self.frame.scope, self.span.line, messages)
        return self.out.warnings.setdefault(warning, len(self.out.warnings))

    # Branching

    @contextmanager
    def arm(self, block: Block, share: float = 1.0) -> Iterator[None]:
        """Follows a copy of the path in another block. A `Stop` ends only that."""
        outer = self.block, self.path, self.span
        self.block, self.path = block, self.path.fork(share)
        try:
            yield
        except Stop as stop:
            stop.__traceback__ = None  # on 3.12 it is in a cycle that holds the user's frame
            self.exiting("exit", stop.reason)
            if stop.reason is not reasons.UNREACHABLE:
                self.out.stops.append(len(self.out.causes) - 1)
            if stop.wager:
                self.out.bets[len(self.out.causes) - 1] = stop.wager
        finally:
            self.block, self.path, self.span = outer

    def cases(self, tests: Sequence[Callable[[], Value]], body: Callable[[int], Sym]) -> Sym:
        """Returns `body(n)` for the first test that holds, or for n = len(tests) if none does."""
        join = Join(self)
        with self.arm(join.scope.body):
            for number in range(len(tests) + 1):
                taken = self.block
                if number < len(tests):
                    taken, self.block = self.branch(tests[number]())
                with self.arm(taken, 1 / (len(tests) + 1)):
                    self.push(body(number))
                    join.arrive()
        join.close()
        return self.pop(1)[0]

    def dispatch(self, operands: Sequence[Sym], rule: Callable[..., Sym]) -> Sym:
        """Returns `rule(*operands)`, with a branch for each option of any `Either` among them."""
        for position, operand in enumerate(operands):
            if isinstance(operand, Either):
                return self._dispatch_on(
                    operand, operands[:position], operands[position + 1 :], rule
                )
        return rule(*operands)

    def _dispatch_on(
        self, either: Either, before: Sequence[Sym], after: Sequence[Sym], rule: Callable[..., Sym]
    ) -> Sym:
        def narrowed(number: int) -> Sym:
            option = either.options[number]
            rest = [option if other == either else other for other in after]
            return self.dispatch([*before, option, *rest], rule)

        def test(number: int) -> Callable[[], Value]:
            return lambda: self.op("eq", either.tag, number)

        return self.cases([test(number) for number in range(len(either.options) - 1)], narrowed)
