"""Follows one frame's control flow, and writes it as scopes, branches and loops."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial

from jupyter_jit import cpython
from jupyter_jit.capture import (
    aggregates,
    fields,
    iterators,
    opaque,
    raising,
    reasons,
    steps,
    yielding,
)
from jupyter_jit.capture.containers import cursors
from jupyter_jit.capture.frames import Raised
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.loops import Carrying
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.structure import followers
from jupyter_jit.capture.symbols import (
    NONE,
    UNBOUND,
    Counted,
    Keywords,
    Lst,
    Pushing,
    Sym,
    Visiting,
)
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import TRUE, Const, Value

Returned = Callable[[], None]


def interpret(
    tracer: Tracer, returned: Returned | None, within: cpython.Loop | None = None
) -> None:
    """Runs the innermost frame from its current step, until it returns or leaves `within`."""
    walk, start = _Walk(tracer, returned, within), tracer.frame.step
    chain = [start]
    while not within and (dominator := walk.program.blocks[chain[0]].dominator) is not None:
        chain.insert(0, dominator)
    walk.descend(chain)


class _Walk:
    def __init__(
        self, tracer: Tracer, returned: Returned | None, within: cpython.Loop | None
    ) -> None:
        self.tracer = tracer
        self.program = tracer.frame.scope.program
        self.followers = followers(self.program)
        self.base = self.program.height(tracer.frame.step) - len(tracer.frame.stack)
        tracer.walks[tracer.frame.scope] = self
        self.members: Container[int] = within.members if within else self.program.blocks.keys()
        self.returned = returned
        self.joins: dict[int, Join] = {}
        # What takes a back edge to the header of each open loop.
        self.loops: dict[int, Callable[[], None]] = {}

    def tree(self, start: int) -> None:
        """Writes a block and all that it dominates."""
        block: int | None = start
        while block is not None:
            self.tracer.move_to(block)
            if block in self.program.loops and block not in self.loops:
                block = self.followed(self.followers.of_loop[block], self.loop)
            else:
                block = self.followed(self.followers.of_block[block], self.block)

    def descend(self, chain: Sequence[int]) -> None:
        """Writes the code from the last of these blocks on. The others are its dominators.

        They are passed over, but the scopes around them are opened. What is left of an iteration
        comes before its loop.
        """
        block, *rest = chain
        if not rest:
            return self.tree(block)

        def within() -> int | None:
            return self.followed(self.followers.of_block[block], lambda: self.descend(rest))

        def before_loop() -> int | None:
            if rest[-1] not in self.program.loops[block].members:
                return within()
            self.until_back_edge(block, within)
            return self.loop()

        is_loop = block in self.program.loops
        return self.go_on(
            self.followed(self.followers.of_loop[block], before_loop) if is_loop else within()
        )

    def until_back_edge(self, header: int, write: Callable[[], int | None]) -> None:
        """Writes one iteration of a loop, or the rest of one, and goes on at the loop's header."""
        tracer = self.tracer
        join = Join(tracer)

        def arrive() -> None:
            tracer.path.variables = tracer.live(tracer.path)
            join.arrive()

        self.loops[header] = arrive
        with tracer.arm(join.scope.body):
            self.go_on(write())
        del self.loops[header]
        join.close()
        tracer.move_to(header)
        if tracer.path.snapshot is None:
            tracer.resume_here()

    def followed(self, blocks: Sequence[int], write: Callable[[], int | None]) -> int | None:
        """Calls `write` inside a scope for each follower. Returns the block to go on with."""
        blocks = [block for block in blocks if block in self.members]
        if not blocks:
            return write()
        tracer, last = self.tracer, blocks[-1]
        join = self.joins[last] = Join(tracer)
        with tracer.arm(join.scope.body):
            self.go_on(self.followed(blocks[:-1], write))
        join.close()
        if tracer.path.snapshot is None:
            tracer.resume_here()
        return last

    def go_on(self, block: int | None) -> None:
        if block is not None:
            self.tree(block)

    def edge(self, target: int) -> int | None:
        """Takes an edge. Returns its target if that is still to be written, right here."""
        tracer = self.tracer
        span = tracer.span
        tracer.move_to(target)
        tracer.span = span
        if tracer.path.snapshot is None or tracer.path.snapshot.raised:
            tracer.resume_here()
        if target not in self.members:
            if raised := Raised.among(tracer.path.symbols()):
                raise Stop(raised.reason)
            tracer.finish()
        elif target in self.loops:
            self.loops[target]()
        elif target in self.joins and not self.leaves_with_exception(target):
            tracer.path.variables = tracer.live(tracer.path)
            self.joins[target].arrive()
        else:
            return target
        return None

    def leaves_with_exception(self, target: int) -> bool:
        """Each copy of a handler has its own exception, so they cannot meet after the loop."""
        is_after_loop = any(target in blocks for blocks in self.followers.of_loop.values())
        return is_after_loop and Raised.among(self.tracer.path.symbols()) is not None

    def block(self) -> int | None:
        tracer = self.tracer
        block = self.program.blocks[tracer.frame.step]
        last = self.program.steps[block.stop - 1]
        for index in range(block.start, block.stop):
            tracer.move_to(index)
            step = self.program.steps[index]
            if index == block.start or step.line != self.program.steps[index - 1].line:
                tracer.note_line()
                if last.kind == "raise" and last.arg and step.line >= last.line:
                    raising.begin_statement(tracer)
            if jump := _JUMPS.get(step.kind):
                return jump(self, step.arg)
            steps.execute(tracer, step)
        return self.edge(block.stop)

    def yield_(self, _: None) -> int | None:
        tracer = self.tracer
        if not (consumer := tracer.consumers.get(tracer.frame.scope)):
            is_unwritten = self.program.is_generator_expression
            raise Stop(reasons.HANDS_OVER_ITEMS if is_unwritten else reasons.unsupported("`yield`"))
        consumer(*tracer.pop(1))
        tracer.push(NONE)
        return self.edge(tracer.frame.step + 1)

    def branch(self, arg: tuple[int, bool]) -> int | None:
        tracer, (target, when) = self.tracer, arg
        (condition,) = tracer.pop(1)
        assert isinstance(condition, Num)
        targets = (target, tracer.frame.step + 1) if when else (tracer.frame.step + 1, target)
        if isinstance(condition.value, Const):
            return self.edge(targets[not condition.value.value])
        for block, taken in zip(tracer.branch(condition.value), targets, strict=True):
            with tracer.arm(block, 0.5):
                self.go_on(self.edge(taken))
        return None

    def return_(self, _: None) -> None:
        if self.returned:
            self.returned()
        else:
            self.tracer.productive = True
            self.tracer.finish()

    def loop(self) -> int | None:
        tracer = self.tracer
        tracer.settle()
        fields.require_layouts(tracer.live(tracer.path).values())
        header = tracer.frame.step
        step, stack = self.program.steps[header], tracer.frame.stack
        aggregates.take_over_comprehension(tracer)
        for depth, symbol in enumerate(stack):
            if type(symbol) in (Lst, Keywords):
                stack[depth] = opaque.create(tracer, symbol)
        tracer.span = replace(tracer.span, line=self.program.loops[header].line)
        iterator = stack[-1] if step.kind == "for_next" else None
        if isinstance(iterator, Pushing):
            self.fed_loop(header, step.arg)
            return None
        bounds = (iterator.index, iterator.end) if isinstance(iterator, Counted) else None

        carrying = Carrying(tracer, bounds)
        self.loops[header] = carrying.repeat
        outer_loop, tracer.innermost_loop = tracer.innermost_loop, tracer.site
        tracer.open_loops.append(tracer.span)
        with tracer.arm(carrying.op.body):
            if isinstance(iterator, Counted):
                tracer.frame.stack[-1] = replace(iterator, index=carrying.op.index)
            carrying.begin_iteration()
            self.tree(header)
        tracer.innermost_loop = outer_loop
        tracer.open_loops.pop()
        del self.loops[header]
        if not isinstance(iterator, Counted):
            return None

        carrying.end()
        yielding.check_lengths(tracer, iterator, partial(stack.__setitem__, -1))
        return self.exhausted(step.arg)

    def fed_loop(self, header: int, onward: int) -> None:
        """Writes the loop's body wherever its iterator has an item."""
        tracer, span = self.tracer, self.tracer.span

        def body() -> int | None:
            return self.followed(self.followers.of_block[header], lambda: self.edge(header + 1))

        def take(item: Sym) -> None:
            tracer.move_to(header)
            tracer.note_line()
            tracer.push(item)
            self.until_back_edge(header, body)

        def end() -> None:
            tracer.path.snapshot, tracer.span = None, span
            self.go_on(self.edge(onward))

        tracer.open_loops.append(span)
        yielding.go_over(tracer, tracer.pop(1)[0], take, end)
        tracer.open_loops.pop()

    def exhausted(self, target: int) -> int | None:
        self.tracer.pop(1)
        self.tracer.path.snapshot = None
        return self.edge(target)

    def skip_unless(self, condition: Value) -> None:
        """At a loop's header: goes on with the iteration only if the condition holds."""
        tracer = self.tracer
        if condition != TRUE:
            tracer.block, skipped = tracer.branch(condition)
            with tracer.arm(skipped, 0.5):
                self.edge(tracer.frame.step)

    def for_next(self, target: int) -> int | None:
        tracer = self.tracer
        iterator, body = tracer.frame.stack[-1], tracer.frame.step + 1
        if isinstance(iterator, Counted):
            item = iterators.item(tracer, iterator.stream, iterator.index)
            tracer.frame.stack[-1] = replace(iterator, index=tracer.op("add", iterator.index, 1))
            if isinstance(iterator.stream, Visiting):
                self.skip_unless(fields.is_visited(tracer, iterator.stream, iterator.index))
            tracer.push(item)
            tracer.out.savings[tracer.innermost_loop] += 15
            return self.edge(body)
        if cursor := cursors.as_cursor(tracer, iterator):
            found = cursors.advance(tracer, cursor)
            done, tracer.block = tracer.branch(cursors.is_end(tracer, found))
            with tracer.arm(done, 0.0):
                self.go_on(self.exhausted(target))
            tracer.push(cursors.item(tracer, cursor, found))
            return self.edge(body)

        if isinstance(iterator, Pushing):  # A loop that never repeats has no header.
            iterator = tracer.frame.stack[-1] = opaque.create(tracer, iterator)
        constant, expected = tracer.assumptions.constant, tracer.experience.results.get(tracer.site)
        template = f"{constant(next)}({{0}}, {constant(UNBOUND.value)})"
        reason = reasons.python_call("getting the loop's next item")
        quiet = iterators.is_quiet(tracer, iterator)
        found = opaque.begin(tracer, template, [iterator], reason, quiet, learns=expected is None)
        done, more = tracer.branch(cursors.is_end(tracer, found))
        with tracer.arm(more):
            item = opaque.conclude(tracer, found, quiet, expected)
            tracer.push(item)
            self.go_on(self.edge(body))
        with tracer.arm(done, 0.0):
            tracer.pop(1)
            tracer.move_to(target)
            tracer.resume_here()
            tracer.exiting("recheck", reasons.CHANGED)
            self.go_on(self.edge(target))
        return None


_JUMPS: dict[str, Callable[..., int | None]] = {
    "jump": _Walk.edge,
    "branch": _Walk.branch,
    "for_next": _Walk.for_next,
    "return": _Walk.return_,
    "yield": _Walk.yield_,
    "raise": lambda walk, count: raising.raise_(walk.tracer, count),
    "reraise": lambda walk, _: raising.reraise(walk.tracer),
}
