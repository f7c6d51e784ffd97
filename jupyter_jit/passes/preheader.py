"""Builds the code before a loop that tests its conditions and estimates its work."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_jit.analysis.affine import Affine, Terms
from jupyter_jit.analysis.conditions import Conditions
from jupyter_jit.analysis.costs import Frequency
from jupyter_jit.ir import FALSE, Block, Builder, Op, Value, const

# No factor of an estimate exceeds this, so no product of two overflows.
_MOST_WORK = 1 << 30


@contextmanager
def before(block: Block, op: Op) -> Iterator[Builder]:
    """Gives a builder, and puts what it has built into the block, just before the operation."""
    builder = Builder(Block(), op.span)
    yield builder
    position = block.ops.index(op)
    block.ops[position:position] = builder.block.ops


class Preheader:
    """Computes forms of invariant values, sharing the sums that they have in common."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._sums: dict[Terms, Value] = {(): const(0)}

    def value(self, form: Affine) -> Value:
        return self._builder.op("add", self._sum(form.terms), form.constant)

    def interior(self, conditions: Conditions) -> tuple[Value, Value]:
        """Returns the part of a loop's range in which the conditions hold.

        It is empty if its end is not after its start, and otherwise lies within the loop's range.
        """
        op, nest = self._builder.op, conditions.nest
        start, stop = nest.loop.operands[:2]
        fixed = []
        for form in conditions.inequalities:
            stride, rest = form.factor(nest.index), form.without(nest.index)
            if stride > 0:
                start = op("max", start, op("floordiv", self.value(-rest + stride - 1), stride))
            elif stride < 0:
                stop = op("min", stop, op("floordiv", self.value(rest - stride), -stride))
            else:
                fixed.append(form)
        return start, op("select", self._holds(conditions, fixed), stop, start)

    def throughout(self, conditions: Conditions) -> Value:
        """Returns whether the conditions hold in every iteration."""
        forms = [conditions.nest.least(form, overall=True) for form in conditions.inequalities]
        return self._holds(conditions, forms)

    def work(self, terms: list[Frequency]) -> Value:
        op = self._builder.op
        total: Value = const(1)
        for term in terms:
            product: Value = const(min(math.ceil(term.times), _MOST_WORK))
            for trips in term.trips:
                count = op("min", op("max", self.value(trips), 0), _MOST_WORK)
                product = op("min", op("mul", product, count), _MOST_WORK)
            total = op("add", total, product)
        return op("min", total, _MOST_WORK)

    def _holds(self, conditions: Conditions, inequalities: list[Affine]) -> Value:
        builder, op = self._builder, self._builder.op
        tests = [
            *(op("within", x, -limit, limit + 1) for x, limit in conditions.magnitudes.items()),
            *(flag if holds else op("not", flag) for flag, holds in conditions.flags.items()),
            *(op("not", op("overlap", *dict.fromkeys(pair))) for pair in conditions.apart),
            *map(self._is_natural, inequalities),
        ]
        for choice in conditions.choices:
            passes: Value = FALSE
            for test in choice:
                passes = op("or", passes, builder.all(*map(self._is_natural, test)))
            tests.append(passes)
        return builder.all(*tests)

    def _is_natural(self, form: Affine) -> Value:
        return self._builder.op("le", const(-form.constant), self._sum(form.terms))

    def _sum(self, terms: Terms) -> Value:
        if terms not in self._sums:
            op, (atom, factor) = self._builder.op, terms[-1]
            term = op("mul", atom, abs(factor))
            self._sums[terms] = op("add" if factor > 0 else "sub", self._sum(terms[:-1]), term)
        return self._sums[terms]
