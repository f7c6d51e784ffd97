"""Runs a call that consumes a sequence, a generator or a comprehension, as one loop.

Its items are folded as they come. The call is one `Attempt`, which Python makes again after an
exit, unless it goes over a generator and can tell Python how to go on from its state.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from jupyter_jit.capture import yielding
from jupyter_jit.capture.frames import Frame, Place
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.symbols import NONE, Generator, Piped, Site, Sym
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.capture.yielding import Hidden, Pipe, Stage
from jupyter_jit.report import Span

Finisher = Callable[[Any, Any, Any], Callable[[], Any]]
"""From an iterator with the remaining items, what the call was `given`, and its state, makes a
built-in function that finishes the call."""


def comes_from_generator(source: Sym) -> bool:
    while isinstance(source, Piped):
        source = source.inner
    return isinstance(source, Generator)


class Aggregate(ABC):
    """One call, at `site` in the `caller`. Its state is a variable, so that loops carry it."""

    finisher: Finisher | None = None
    given: Sym = NONE

    def __init__(self, tracer: Tracer, caller: Frame, site: Site, name: str, state: Sym) -> None:
        self.tracer, self.site = tracer, site
        self._caller, self._place = caller.scope, Place("cell", caller.scope, Hidden(name, site))
        self._outer, self._is_reached = tracer.path.attempt, False
        tracer.begin_attempt(site)
        tracer.path.variables[self._place] = state

    @property
    def state(self) -> Sym:
        return self.tracer.path.variables[self._place]

    @abstractmethod
    def step(self, state: Sym, item: Sym) -> Sym: ...

    def result(self, state: Sym) -> Sym:
        return state

    def receive(self, stop: Callable[[], None], item: Sym) -> None:
        """An exit on the way to the new state goes back to before the item."""
        with self.tracer.attempting(self.site):
            self.offer(item, stop)

    def offer(self, item: Sym, stop: Callable[[], None]) -> None:
        """Takes an item from a source that can `stop` early."""
        self.take(item)

    def take(self, item: Sym) -> None:
        self._is_reached = True
        with self._as_caller():
            state = self.step(self.state, item)
        self.tracer.path.variables[self._place] = state

    def finish(self) -> Sym:
        self._require_items()
        return self._conclude()

    def _require_items(self) -> None:
        if not self._is_reached and self.tracer.settled:
            # Every item ends in a side exit, so it is better that Python makes only this call.
            raise Restart(self.site)

    def _conclude(self) -> Sym:
        result = self.result(self.tracer.path.variables.pop(self._place))
        path = self.tracer.path
        if not path.attempt or path.snapshot is not path.attempt.start:
            path.snapshot = None
        path.attempt = self._outer
        return result

    @contextmanager
    def _as_caller(self) -> Iterator[None]:
        """Warnings belong to the line of the call, not to the comprehension's."""
        tracer = self.tracer
        outer = tracer.author, tracer.span
        line = self._caller.program.steps[self.site[1]].line
        tracer.author, tracer.span = self._caller, Span(self._caller.file, line)
        try:
            yield
        finally:
            tracer.author, tracer.span = outer

    def over(self, source: Sym | Sequence[Sym]) -> Sym:
        tracer, done, height = self.tracer, Join(self.tracer), len(self.tracer.frame.stack)
        span = tracer.span

        def stop() -> None:
            yielding.drop(tracer, height)
            tracer.push(self._conclude())
            done.arrive()

        with tracer.arm(done.scope.body):
            if isinstance(source, Sequence):
                for item in source:
                    self.offer(item, stop)
                stop()
            else:
                yielding.go_over(tracer, self._resumable(source), partial(self.receive, stop), stop)
        self._require_items()
        if not done.arrivals and tracer.settled:
            raise Restart(self.site)
        done.close()
        tracer.span = span
        return tracer.pop(1)[0]

    def _resumable(self, source: Sym) -> Sym:
        """Ends the attempt if it can, by making the call the last pipe that items go through."""
        if self._outer or not self.finisher or not comes_from_generator(source):
            return source
        self.tracer.path.attempt = None
        pipe = Pipe(str(self._place.key), self.finisher, Stage.pass_on)
        return Piped(pipe, self.site, source, self.given, NONE, self._place)
