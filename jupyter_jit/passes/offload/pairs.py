"""Two loops of a perfect nest, whose iterations are about to be taken in another order."""

from collections.abc import Callable
from dataclasses import dataclass

from jupyter_jit.analysis import reductions
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.ir import Builder, Op, Value, clone_ops


@dataclass
class Pair:
    """`spreads.only_inner` has accepted `inner`."""

    nest: Nest
    inner: Op

    @property
    def is_rectangular(self) -> bool:
        return self.nest.inside.isdisjoint(self.inner.operands[:2])

    @property
    def is_bare(self) -> bool:
        """Whether an outer iteration does nothing if the inner loop is empty."""
        *ops, jump = self.nest.loop.body.ops
        others = (op for op in ops if op is not self.inner)
        quiet = all(op.operation.speculative or op.name == "load" for op in others)
        return quiet and set(jump.operands) <= set(self.inner.results)

    @property
    def is_unordered(self) -> bool:
        """Whether no variable is left with what the last iteration gave it."""
        carried = reductions.classify(self.nest.loop, self.nest.flow)
        return all(each.kind != "last" for each in carried)

    def iteration(
        self,
        b: Builder,
        row: Value,
        column: Value,
        carried: list[Value],
        *,
        guarded: bool,
        amend: Callable[[dict[Value, Value]], None] | None = None,
    ) -> list[Value]:
        """Builds the iteration that is so far into each loop, and returns what it carries on.

        If `guarded`, the column may be beyond its row's end. `amend` is given each value's copy.
        """
        outer, inner = self.nest.loop, self.inner
        *ops, jump = outer.body.ops
        position = ops.index(inner)
        copies = dict(zip(outer.carried, carried, strict=True))
        copies[outer.index] = b.op("add", outer.operands[0], row)
        b.block.ops += clone_ops(ops[:position], copies)

        lo, hi, _, *initial = (copies.get(value, value) for value in inner.operands)
        copies |= zip(inner.body.params, [b.op("add", lo, column), *initial], strict=True)
        scope = b.scope()
        body = scope.body
        if guarded:
            with b.inside(scope.body):
                body, skipped = b.branch(b.op("lt", copies[inner.index], hi))
            with b.inside(skipped):
                b.yield_to(scope, initial)
        body.ops += clone_ops(inner.body.ops, copies, {inner: scope})
        copies |= zip(inner.results, scope.add_results(*(x.type for x in initial)), strict=True)
        b.block.ops += clone_ops(ops[position + 1 :], copies)
        if amend:
            amend(copies)
        return [copies.get(value, value) for value in jump.operands]


def divide(b: Builder, count: Value, width: Value | int) -> tuple[Value, Value]:
    """Returns a quotient and a remainder. `counts` says that both are within a grid's range."""
    quotient = b.op("floordiv", count, width, counts=True)
    return quotient, b.op("sub", count, b.op("mul", quotient, width))
