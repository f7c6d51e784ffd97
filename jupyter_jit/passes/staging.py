"""Copies a block and its halo to scratch memory, where reads at varying offsets are plain loads.

`blocks` does this for the fields that `Footprint.stages` lists, none of which the loop writes.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from math import prod

from jupyter_jit.analysis.footprints import Stage
from jupyter_jit.ir import Array, Builder, Op, Rewriter, Value, const
from jupyter_jit.ir.fields import Walks, cell_of
from jupyter_jit.ir.terms import Number, Term, value_of
from jupyter_jit.layouts.geometry import unravel


class Scratch:
    """Is made, and filled, at the start of a block. If memory is short it exits as `poll` does."""

    def __init__(
        self, builder: Builder, stage: Stage, corner: Sequence[Term], poll: Op, in_teams: bool
    ) -> None:
        self.stage = stage
        self._first = [(i + axis.start).value for i, axis in zip(corner, stage.box, strict=True)]
        self._shape = tuple(map(len, stage.box))
        model, lookup = next(iter(stage.loads.items()))
        type = Array(model.result.scalar, len(corner), "C")
        attrs = {"state": poll.state, "zeroed": False, "shared": True, "staged": True, **poll.attrs}
        (self._array,) = builder.emit("alloc", [*map(const, self._shape)], [type], **attrs)
        walks = Walks.of(builder, lookup)
        if in_teams:
            self._fill_by_cells(walks, model)
        else:
            self._fill_by_runs(walks, model, corner[-1])

    def _cell(self, walks: Walks, index: Sequence[Term]) -> list[Term]:
        """What stands in for cells outside the field is never read, since checks come first."""
        axes = zip(index, self._first, walks.geometry.bounds, strict=False)
        return [(i + walks.term(x)).at_least(lo).at_most(hi - 1) for i, x, (lo, hi) in axes]

    def _fill_by_cells(self, walks: Walks, model: Op) -> None:
        with walks.loop((), 0, prod(self._shape)) as loop:
            loop.attrs |= {"independent": True, "staged": True}
            index = unravel(walks.term(loop.index), self._shape)
            at = [*model.operands[:2], *map(value_of, walks.locate(self._cell(walks, index)))]
            (value,) = walks.builder.emit("load", at, [model.result.type], **model.attrs)
            walks.store(self._array, value, *index)
            walks.leave(loop)

    def _fill_by_runs(self, walks: Walks, model: Op, corner: Term) -> None:
        stage, (start, stop) = self.stage, walks.geometry.bounds[-1]
        with ExitStack() as loops:
            row = [loops.enter_context(walks.counting(0, size)) for size in self._shape[:-1]]
            outer = self._cell(walks, row)
            for run in stage.runs:
                skipped, last = run.start % stage.grain, stop - 1 - (stop - 1) % stage.grain
                aligned = (corner + run.start - skipped).at_least(start).at_most(last)
                block, place = walks.locate([*outer, aligned])
                source: list[Number] = [model.operands[1], block, place + skipped]
                target: list[Number] = [*row, run.start - stage.box[-1].start]
                ends = (self._array, target), (model.operands[0], source)
                walks.builder.emit("copy", [_run(walks.builder, *end, run) for end in ends])

    def redirect(self, load: Op, lookup: Op, rewriter: Rewriter) -> None:
        with rewriter.before(load) as b:
            walks, cell, types = Walks.of(b, lookup), cell_of(lookup), [load.result.type]
            index = [b.op("sub", *pair) for pair in zip(cell, self._first, strict=True)]
            if self.stage.is_proved:
                results = b.emit("load", [self._array, *index], types)
            else:
                axes = zip(index, self.stage.box, strict=True)
                is_staged = b.all(*(b.op("below", i, len(axis)) for i, axis in axes))
                with walks.scope() as scope:
                    results = scope.add_results(*types)
                    near, far = b.branch(is_staged)
                    with b.inside(near):
                        b.yield_to(scope, b.emit("load", [self._array, *index], types))
                    with b.inside(far):
                        operands = [*load.operands[:2], *map(value_of, walks.locate(cell))]
                        b.yield_to(
                            scope, b.emit("load", operands, types, seldom=True, **load.attrs)
                        )
        rewriter.replace_op(load, (), results)


def _run(builder: Builder, array: Value, start: Sequence[Number], run: range) -> Value:
    """Returns a view of so many elements along the last axis."""
    type = Array(array.array.element, 1, array.array.layout)
    operands = [array, *map(value_of, start), const(len(run)), const(1)]
    return builder.emit("view", operands, [type], axes=(len(start) - 1,))[0]
