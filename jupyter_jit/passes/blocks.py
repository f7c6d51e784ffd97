"""Turns a loop over a field's cells into a loop over its blocks, around a nest of constant size.

    for p { i, j = listed(p); body }

becomes

    for b { rows[b] = the block that each written tree has there, which is linked if need be }
    for b { look up the neighbours; for di { for dj { body } } }

Iterations keep their order and their exits. The loop as it was stays too, for the cells that the
nest cannot take: those of a block that has been begun, those from the first block that finds no
room, and all of them if two of its fields prove to be one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_jit.analysis.footprints import Footprint, Stage
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.ir import I64, Array, Builder, Function, Op, Rewriter, Value, clone_ops, const
from jupyter_jit.ir.fields import Walks, corner_at, geometry_of
from jupyter_jit.ir.terms import Term, Terms
from jupyter_jit.layouts.geometry import unravel
from jupyter_jit.passes.neighbours import Neighbourhood
from jupyter_jit.passes.staging import Scratch


def run(function: Function, *, in_teams: bool = False) -> None:
    """`in_teams` is for a GPU, whose threads share a block's cells as one loop."""
    listings = [op for op in function.walk() if op.name == "listed"]
    for listed in reversed(listings):  # inner ones first
        position = listed.operands[-1]
        loop = position.made_by("for")
        if not loop or position is not loop.index:
            continue
        loop.attrs["cells"] = True
        nest = Nest(loop, Context(function))
        if footprint := Footprint.of(nest, listed):
            stages = footprint.stages(nest, in_teams=in_teams)
            with Rewriter(function) as rewriter:
                with rewriter.before(loop) as builder:
                    tiling = _Tiling(builder, footprint, stages, in_teams)
                    results = tiling.write()
                rewriter.replace_op(loop, (), results)
                tiling.rewrite(rewriter)


@dataclass
class _Tiling:
    builder: Builder
    footprint: Footprint
    stages: list[Stage]
    in_teams: bool

    def __post_init__(self) -> None:
        self.terms, self.loop = Terms(self.builder), self.footprint.loop
        self.geometry = geometry_of(self.footprint.listed)
        self._is_flat = self.in_teams or self.footprint.is_flat

    def write(self) -> list[Value]:
        """Each round runs the old loop up to a block's start, or to the end, and then the new."""
        b, t, size = self.builder, self.terms, self.geometry.cells
        lo, hi = map(t.term, self.loop.operands[:2])
        start = self.terms.select(
            self._are_distinct(), ((lo + size - 1) // size * size).at_most(hi), hi
        )
        done = b.scope()
        done.results = [Value(result.type, done, result.name) for result in self.loop.results]
        with b.inside(done.body):
            rounds = b.loop([lo.value, start.value, *self.loop.initial])
        rounds.attrs["unlisted"] = True
        with b.inside(rounds.body):
            position, start_value, *carried = rounds.carried
            (old,) = clone_ops([self.loop], {})
            old.operands = [position, start_value, const(0), *carried]
            old.attrs |= {"spare": True, "minor": True, "place": "cpu"}
            start = t.term(start_value)
            # Even with nothing to do, it would fetch its fields from a GPU.
            with t.scope() as caught_up:
                caught_up.results = [Value(x.type, caught_up, x.name) for x in old.results]
                t.leave_if(start <= t.term(position), caught_up, *carried)
                b.block.ops.append(old)
                t.leave(caught_up, *old.results)
            t.leave_if(hi <= start, done, *caught_up.results)
            rows, stop = self._find_targets(start // size, hi // size, caught_up.results)
            results = self._blocks(start // size, stop, rows, caught_up.results)
            t.leave(rounds, stop * size, hi, *results)
        return done.results

    def rewrite(self, rewriter: Rewriter) -> None:
        """Resolves the accesses in the nest, once that is in its function."""
        copy = self.neighbourhood.copy_of
        for scratch in self.scratches:
            for load, lookup in scratch.stage.loads.items():
                scratch.redirect(copy(load), copy(lookup), rewriter)
        staged = {load for stage in self.stages for load in stage.loads}
        blended = [] if self.in_teams else [x for x in self.footprint.accesses if x not in staged]
        self.neighbourhood.rewrite(rewriter, blended)

    def _are_distinct(self) -> Term:
        b, one = self.builder, [const(0), const(0), const(0), const(1), const(1)]

        def first_number(plane: Value) -> Value:
            return b.emit("view", [plane, *one], [Array(plane.array.element, 1, "A")], axes=(2,))[0]

        same = (b.op("overlap", *map(first_number, pair)) for pair in self.footprint.rivals)
        return self.terms.term(b.all(*(b.op("not", each) for each in same)))

    def _name(self, loop: Op) -> None:
        for new, old in zip(loop.carried[::-1], self.loop.carried[::-1], strict=False):
            new.name = old.name

    def _poll(self, position: Term, carried: Sequence[Value]) -> Op:
        params = zip(self.loop.body.params, [position.value, *carried], strict=True)
        return clone_ops(self.loop.body.ops[:1], dict(params))[0]

    def _corner(self, row: Term) -> list[Term]:
        return corner_at(self.terms, self.geometry, self.footprint.listed.operands[-2], row)

    def _find_targets(
        self, first: Term, stop: Term, carried: Sequence[Value]
    ) -> tuple[dict[Value, Value], Term]:
        """Returns the blocks of each written tree, by its flags, and how far they can be had."""
        b, t, targets = self.builder, self.terms, self.footprint.targets
        if not targets:
            return {}, stop
        poll = self._poll(first * self.geometry.cells, carried)
        attrs = {"state": poll.state, "zeroed": False, "shared": True, **poll.attrs}
        rows = {x: b.emit("alloc", [stop.value], [Array(I64, 1, "C")], **attrs)[0] for x in targets}
        with t.scope(1) as found:
            with t.counting(first, stop) as row:
                corner = self._corner(row)
                for flags, op in targets.items():
                    walks = Walks.of(b, op)
                    # The cells of the loop's own tree are active, unless Python has been at them.
                    if flags is self.footprint.own and not walks.geometry.is_masked:
                        block = walks.find(corner)
                        is_ready = walks.is_active(block, t.term(0))
                    else:
                        is_ready = walks.is_linked(block := walks.link(corner))
                    t.leave_if(~is_ready, found, row)
                    t.store(rows[flags], block, row)
            t.leave(found, stop)
        return rows, t.term(found.result)

    def _blocks(
        self, first: Term, stop: Term, rows: dict[Value, Value], initial: Sequence[Value]
    ) -> list[Value]:
        b, t, size = self.builder, self.terms, self.geometry.cells
        # Only the poll reads the position, and nothing can be computed before a poll.
        loop = b.loop([(first * size).value, *initial], (first.value, stop.value))
        loop.attrs |= {"cells": True, "apart": True}
        self._name(loop)
        with b.inside(loop.body):
            row, (position, *carried) = t.term(loop.index), loop.carried
            b.block.ops.append(poll := self._poll(t.term(position), carried))
            targets = {
                flags: t.term(b.emit("load", [array, row.value], [I64], distinct=True)[0])
                for flags, array in rows.items()
            }
            corner = self._corner(row)
            self.neighbourhood = Neighbourhood(b, self.footprint, corner, targets)
            self.scratches = [
                Scratch(b, stage, corner, poll, self.in_teams) for stage in self.stages
            ]
            extents = [size] if self._is_flat else self.geometry.block
            results = self._nest(row, extents, [], carried)
            t.leave(loop, t.term(position) + size, *results)
        return loop.results[1:]

    def _nest(
        self, row: Term, extents: Sequence[int], outer: list[Term], initial: Sequence[Value]
    ) -> Sequence[Value]:
        b, t, (extent, *inner) = self.builder, self.terms, extents
        if inner and extent == 1:
            return self._nest(row, inner, [*outer, t.term(0)], initial)
        if not inner and not self.in_teams:
            self.neighbourhood.begin_row()
        loop = b.loop(initial, (const(0), const(extent)))
        loop.attrs |= {"unlisted": True, "apart": True}
        self._name(loop)
        local = [*outer, t.term(loop.index)]
        with b.inside(loop.body):
            if inner:
                t.leave(loop, *self._nest(row, inner, local, loop.carried))
                return loop.results
            place = self.neighbourhood.place(local) if len(local) > 1 else local[0]
            if self._is_flat:
                local = unravel(place, self.geometry.block)
            params = [(row * self.geometry.cells + place).value, *loop.carried]
            copies = dict(zip(self.loop.body.params, params, strict=True))
            b.block.ops += clone_ops(self.loop.body.ops[1:], copies, {self.loop: loop})
            self.neighbourhood.enter(local, place, copies)
        return loop.results
