"""Runs a call that consumes a sequence, a generator expression or a comprehension, as one loop.

The call is one `Attempt`. Its items are folded as they come, so there is never a generator or a
list to hand to Python in mid-flight: after an exit, Python makes the whole call again.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from jupyter_jit.capture import iterators
from jupyter_jit.capture.frames import Attempt, Frame, Place
from jupyter_jit.capture.inlining import leave
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.loops import Carrying
from jupyter_jit.capture.symbols import (
    Counted,
    Generator,
    Lazy,
    Site,
    Sym,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.report import Span

# What Python spends on an item, in nanoseconds.
_PER_ITEM = 30


class _Name(NamedTuple):
    function: str
    site: Site

    def __str__(self) -> str:
        return f"{self.function}(...)"


class Aggregate(ABC):
    """One call, at `site` in the `caller`. Its state is a variable, so that loops carry it."""

    def __init__(self, tracer: Tracer, caller: Frame, site: Site, name: str, state: Sym) -> None:
        self.tracer, self.site = tracer, site
        self._caller, self._place = caller.scope, Place("cell", caller.scope, _Name(name, site))
        path = tracer.path
        assert path.snapshot
        self._outer, self._is_reached = path.attempt, False
        start = path.attempt.start if path.attempt else path.snapshot
        path.attempt = Attempt(start, site, len(path.frames))
        path.variables[self._place] = state

    @abstractmethod
    def step(self, state: Sym, item: Sym) -> Sym: ...

    def result(self, state: Sym) -> Sym:
        return state

    def offer(self, item: Sym, stop: Callable[[], None]) -> None:
        """Takes an item from a source that can `stop` early."""
        self.take(item)

    def take(self, item: Sym) -> None:
        self._is_reached = True
        with self._as_caller():
            state = self.step(self.tracer.path.variables[self._place], item)
        self.tracer.path.variables[self._place] = state

    def finish(self) -> Sym:
        if not self._is_reached and self.tracer.settled:
            # Every item ends in a side exit, so it is better that Python makes only this call.
            raise Restart(self.site)
        result = self.result(self.tracer.path.variables.pop(self._place))
        path = self.tracer.path
        if path.attempt and path.snapshot is not path.attempt.start:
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
        tracer, depth = self.tracer, len(self.tracer.path.frames)
        done = Join(tracer)

        def stop() -> None:
            tracer.path.unwind(depth)
            done.arrive()

        with tracer.arm(done.scope.body):
            if isinstance(source, Generator):
                _generate(tracer, source, partial(self.offer, stop=stop))
            elif isinstance(source, Counted):
                _iterate(tracer, source, partial(self.offer, stop=stop))
            else:
                assert isinstance(source, Sequence)
                for item in source:
                    self.offer(item, stop)
            stop()
        if not done.arrivals and tracer.settled:
            raise Restart(self.site)
        done.close()
        return self.finish()


def _generate(tracer: Tracer, generator: Generator, take: Callable[[Sym], None]) -> None:
    scope, returned = generator.scope, Join(tracer)
    scope.consumer = take
    with tracer.arm(returned.scope.body):
        tracer.path.frames.append(Frame(scope, 0, []))
        tracer.path.variables[scope.local(".0")] = generator.iterator
        tracer.settings.interpret(tracer, partial(leave, tracer, returned))
    returned.close()
    tracer.pop(1)


def _iterate(tracer: Tracer, iterator: Counted, take: Callable[[Sym], None]) -> None:
    tracer.settle()
    stream = tracer.ledger.real(iterator.stream, Lazy)
    carrying = Carrying(tracer, (iterator.index, iterator.end))
    outer_loop, tracer.innermost_loop = tracer.innermost_loop, tracer.site
    tracer.out.savings[tracer.site] += _PER_ITEM
    with tracer.arm(carrying.op.body):
        carrying.begin_iteration()
        take(iterators.item(tracer, stream, carrying.op.index))
        carrying.repeat()
    tracer.innermost_loop = outer_loop
    carrying.end()
