"""Writes the loops over waves, over patches, and over the elements of one."""

from collections.abc import Sequence

from jupyter_jit.analysis.dependences import indices
from jupyter_jit.ir import I64, Builder, Op, Value, clone_ops, const
from jupyter_jit.ir.terms import Term, Terms
from jupyter_jit.passes.patches import scratch
from jupyter_jit.passes.patches.scratch import is_in_hand


class Division:
    """Stands in for a loop, given a `patch_of` its element. Each way returns the loop's results."""

    def __init__(self, builder: Builder, loop: Op, patch: Op, in_teams: bool) -> None:
        self.builder, self.terms, self.loop, self.in_teams = builder, Terms(builder), loop, in_teams
        self.owned, self.waves, self.largest, _ = patch.operands
        self.lo, self.hi = map(self.terms.term, loop.operands[:2])

    def at_once(self) -> list[Value]:
        ends = self.terms.term(0), self.terms.extent(self.owned)
        return self._patches(*ends, self.loop.initial, marks_parts=False)

    def in_waves(self) -> list[Value]:
        """The waves are a `while`, which no planner shares out."""
        b, t = self.builder, self.terms
        done = b.scope()
        done.results = [Value(result.type, done, result.name) for result in self.loop.results]
        with b.inside(done.body):
            rounds = b.loop([const(1), *self.loop.initial])
        rounds.attrs["unlisted"] = True
        self._name(rounds)
        with b.inside(rounds.body):
            wave, carried = t.term(rounds.carried[0]), rounds.carried[1:]
            t.leave_if(t.extent(self.waves) <= wave, done, *carried)
            ends = t.load(self.waves, wave - 1), t.load(self.waves, wave)
            t.leave(rounds, wave + 1, *self._patches(*ends, carried, marks_parts=True))
        return done.results

    def _name(self, outer: Op) -> None:
        for new, old in zip(outer.carried[::-1], self.loop.carried[::-1], strict=False):
            new.name = old.name

    def _edge(self, patch: Term, end: int) -> Term:
        """A loop that native code has taken over begins in the middle of some patch."""
        return self.terms.load(self.owned, patch, 0, end).at_least(self.lo).at_most(self.hi)

    def _patches(
        self, first: Term, stop: Term, initial: Sequence[Value], *, marks_parts: bool
    ) -> list[Value]:
        b, t = self.builder, self.terms
        apart = {
            array: scratch.is_apart(b, array, self.loop) for array, _ in scratch.stages(self.loop)
        }
        # Only the poll reads the position, and nothing can be computed before a poll.
        patches = b.loop([self._edge(first, 0).value, *initial], (first.value, stop.value))
        patches.attrs["patches"] = True
        self._name(patches)
        with b.inside(patches.body):
            params = dict(zip(self.loop.body.params, patches.carried, strict=True))
            b.block.ops += (poll := clone_ops(self.loop.body.ops[:1], params))
            start, end = (self._edge(t.term(patches.index), side) for side in (0, 1))
            bound = b.op("min", (start + t.term(self.largest)).value, end.value, tight=True)
            (inner,) = clone_ops([self.loop], {})
            inner.operands = [start.value, bound, const(0), *patches.carried[1:]]
            inner.attrs["unlisted"] = True
            scratch.stage(b, inner, patches.index, poll[0], apart, self.in_teams)
            self._mark(inner, patches.index, marks_parts)
            b.block.ops.append(inner)
            t.leave(patches, end, *inner.results)
        return patches.results[1:]

    def _mark(self, inner: Op, patch: Value, marks_parts: bool) -> None:
        """Says of the loop's element, and within a wave of its parts, that they are the patch's."""
        own = Op("in_patch", [self.owned, patch, inner.index], span=inner.span)
        own.add_results(I64)[0].name = inner.index.name
        for op in inner.body.walk():
            if op.name == "in_patch" and marks_parts and is_in_hand(op.operands[1], inner):
                op.operands[1] = patch
            elif op.name in ("load", "store") and indices(op)[0] is inner.index:
                op.operands[-op.operands[0].array.rank] = own.result
        inner.body.ops.insert(1, own)
