"""Goes over an iterator by having it hand each item to what consumes it.

A generator is inlined, and its consumer is written out at each `yield`. So the generator's loops
stay loops, and it is as lazy as ever. The iterator stays on top of the consumer's stack meanwhile,
in a form from which an exit can make the real one: `RUNNING` while the generator's frame is on the
path, and `Suspended` while the consumer has an item.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from jupyter_jit.capture import iterators, objects, reasons
from jupyter_jit.capture.closures import keep_cells_in
from jupyter_jit.capture.containers import cursors
from jupyter_jit.capture.frames import RUNNING, Frame, Place
from jupyter_jit.capture.loops import Carrying
from jupyter_jit.capture.symbols import (
    NONE,
    Counted,
    Cursor,
    Generator,
    Keywords,
    Lazy,
    Piped,
    Site,
    Suspended,
    Sym,
    Tup,
    walk,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.ir import FALSE, Value

# What Python spends on handing an item on, in nanoseconds.
_PER_ITEM = 30

Take = Callable[[Sym], None]
"""Consumes an item. The path goes on to the next one from wherever this leaves it."""
End = Callable[[], None]
"""Follows the path on which there are no more items, to its end."""


class Hidden(NamedTuple):
    """The name of a variable that holds the state of a call."""

    function: str
    site: Site

    def __str__(self) -> str:
        return f"{self.function}(...)"


@dataclass(frozen=True)
class Pipe:
    """A kind of `Piped`. Python makes one with `build(inner, given, state)`."""

    name: str
    build: Callable[[Any, Any, Any], Any]
    step: Callable[[Stage, Sym], None]
    begin: Callable[[Stage], None] = lambda stage: None


@dataclass
class Stage:
    """A pipe at work, which hands items to `take`."""

    tracer: Tracer
    piped: Piped
    take: Take
    end: End

    @property
    def state(self) -> Sym:
        assert self.piped.place
        return self.tracer.path.variables[self.piped.place]

    @state.setter
    def state(self, symbol: Sym) -> None:
        assert self.piped.place
        self.tracer.path.variables[self.piped.place] = symbol

    def pass_on(self, item: Sym) -> None:
        self.take(item)

    def end_if(self, condition: Value) -> None:
        if condition != FALSE:
            ended, self.tracer.block = self.tracer.branch(condition)
            with self.tracer.arm(ended, 0.0):
                self.end()


# A cursor that has to give its last item again.
_PUT_BACK = Pipe("chain", lambda inner, item, _: itertools.chain([item], inner), Stage.pass_on)


def go_over(tracer: Tracer, source: Sym, take: Take, end: End) -> None:
    """Ends the current block. `source` is `Counted`, a `Cursor` or `Pushing`."""
    height, stages = len(tracer.frame.stack), list[Stage]()

    def finish() -> None:
        drop(tracer, height)
        end()

    while isinstance(source, Piped):
        own = Place(
            "cell", tracer.frame.scope, Hidden(source.pipe.name, (tracer.site, len(stages)))
        )
        if not source.place:
            tracer.path.variables[own] = source.state
        started = replace(source, inner=NONE, state=NONE, place=source.place or own)
        stages.append(Stage(tracer, started, take, finish))
        source, take = source.inner, partial(started.pipe.step, stages[-1])

    def place(base: Sym) -> None:
        for stage in reversed(stages):
            base = replace(stage.piped, inner=base)
        tracer.frame.stack[height:] = [base]

    place(source)
    for stage in stages:
        stage.piped.pipe.begin(stage)
    if isinstance(source, Counted):
        _count(tracer, source, place, take, finish)
    elif isinstance(source, Cursor):
        _ask(tracer, source, place, take, finish)
    else:
        assert isinstance(source, Generator | Suspended)
        _generate(tracer, source, place, take, finish)


def drop(tracer: Tracer, height: int) -> None:
    """Takes off the stack what `go_over` has put there, if anything, and forgets its state."""
    for source in tracer.pop(len(tracer.frame.stack) - height):
        for node in walk(source):
            # A call that consumes the items has its state from before, and needs it still.
            if isinstance(node, Piped) and node.place and node.place.key.site != node.site:
                tracer.path.variables.pop(node.place, None)


def _count(tracer: Tracer, iterator: Counted, place: Take, take: Take, end: End) -> None:
    iterator = tracer.ledger.real(iterator, Lazy)
    place(iterator)
    tracer.settle()
    carrying = Carrying(tracer, (iterator.index, iterator.end))
    outer_loop, tracer.innermost_loop = tracer.innermost_loop, tracer.site
    tracer.out.savings[tracer.site] += _PER_ITEM
    with tracer.arm(carrying.op.body):
        index = carrying.op.index
        place(replace(iterator, index=index))
        carrying.begin_iteration()
        item = iterators.item(tracer, iterator.stream, index)
        place(replace(iterator, index=tracer.op("add", index, 1)))
        take(item)
        carrying.repeat()
    tracer.innermost_loop = outer_loop
    carrying.end()
    check_lengths(tracer, iterator, place)
    end()


def _ask(tracer: Tracer, cursor: Cursor, place: Take, take: Take, end: End) -> None:
    tracer.settle()
    carrying = Carrying(tracer, None)
    outer_loop, tracer.innermost_loop = tracer.innermost_loop, tracer.site
    with tracer.arm(carrying.op.body):
        carrying.begin_iteration()
        before, found = tracer.path.snapshot, cursors.advance(tracer, cursor)
        ended, tracer.block = tracer.branch(cursors.is_end(tracer, found))
        with tracer.arm(ended, 0.0):
            tracer.path.snapshot = before
            end()
        if tracer.path.snapshot is None:
            place(Piped(_PUT_BACK, tracer.site, cursor, found, NONE))
            tracer.resume_here()
            place(cursor)
        take(cursors.item(tracer, cursor, found))
        carrying.repeat()
    tracer.innermost_loop = outer_loop


def check_lengths(tracer: Tracer, iterator: Counted, place: Take) -> None:
    """After a counted loop: Python goes on with it, if a list has grown in the meantime."""
    for items, length in iterators.lists_in(iterator):
        place(replace(iterator, index=tracer.op("max", iterator.index, iterator.end)))
        if not tracer.path.attempt:
            tracer.resume_here()
        same = tracer.op("eq", objects.length(tracer, items), length)
        tracer.check(same, reasons.LIST_RESIZED)


def _generate(
    tracer: Tracer, generator: Generator | Suspended, place: Take, take: Take, end: End
) -> None:
    scope, has_yielded = generator.scope, False

    def enter(step: int, variables: Keywords, stack: tuple[Sym, ...]) -> None:
        place(RUNNING)
        tracer.path.frames.append(Frame(scope, step, list(stack)))
        for name, symbol in zip(variables.names, variables.items, strict=True):
            tracer.path.variables[scope.cells.get(name) or scope.local(name)] = symbol

    def consume(item: Sym) -> None:
        nonlocal has_yielded
        has_yielded, span = True, tracer.span
        keep_cells_in(scope, (item,))
        place(_suspend(tracer))
        tracer.out.savings[tracer.innermost_loop] += round(2 * _PER_ITEM * tracer.path.weight)
        take(item)
        waiting = tracer.frame.stack[-1]
        while isinstance(waiting, Piped):
            waiting = waiting.inner
        assert isinstance(waiting, Suspended)
        enter(waiting.step, waiting.variables, waiting.stack.items)
        tracer.span = span

    def returned() -> None:
        tracer.path.unwind(len(tracer.path.frames) - 1)
        keep_cells_in(scope, tuple(tracer.path.variables.values()))
        end()

    tracer.consumers[scope] = consume
    # A loop that broke off may have left the cells of an earlier generator.
    tracer.path.variables = {
        p: s for p, s in tracer.path.variables.items() if p.holder is not scope
    }
    with tracer.arm(tracer.block):
        if isinstance(generator, Generator):
            enter(0, generator.arguments, ())
        else:
            enter(generator.step + 1, generator.variables, (*generator.stack.items, NONE))
        tracer.settings.interpret(tracer, returned)
    if not has_yielded and tracer.settled:
        raise Restart(scope.site)


def _suspend(tracer: Tracer) -> Suspended:
    """Takes the innermost frame off the path, at a `yield`. Its cells stay."""
    path, frame = tracer.path, tracer.frame
    own = [p for p in path.variables if p.holder is frame.scope and p.kind == "local"]
    live = tracer.live(path, finishing=True)
    kept = {place.key: live[place] for place in own if place in live}
    for place in own:
        del path.variables[place]
    path.frames.pop()
    variables = Keywords(tuple(kept), tuple(kept.values()))
    return Suspended(frame.scope, frame.step, variables, Tup(tuple(frame.stack)))
