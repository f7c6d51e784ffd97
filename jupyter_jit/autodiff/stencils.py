"""Turns the reversal of a stencil, which scatters to neighbours, into a stencil that gathers.

    for i { a[i - 1] += f(i); a[i + 1] += g(i) }   becomes   for j { a[j] += f(j + 1) + g(j - 1) }

where each term is left out if its iteration does not exist.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise, takewhile

from jupyter_jit.analysis import dependences, reductions
from jupyter_jit.analysis.affine import Forms
from jupyter_jit.autodiff.programs import part_of
from jupyter_jit.ir import Builder, Const, Op, Value, clone_ops


@dataclass(frozen=True)
class Stencil:
    """`offsets` has, for each store, how many iterations of each loop it is ahead of the first."""

    loops: list[Op]
    loads: dict[Op, Op]
    offsets: dict[Op, list[int]]

    @classmethod
    def of(cls, nest: Op, updates: dict[Op, Op]) -> "Stencil | None":
        """`updates` has the load for each store, all of which add to one array."""
        loops, forms, inside = [op for op in nest.walk() if op.is_loop], Forms(), nest.defined()
        first = next(iter(updates))
        is_perfect = all(inner in outer.body.ops for outer, inner in pairwise(loops)) and all(
            inside.isdisjoint(loop.operands[:2]) and loop.yields() == [loop.body.terminator]
            for loop in loops
        )
        is_alike = all(
            store in loops[-1].body.ops
            and (store.operands[0], part_of(store)) == (first.operands[0], part_of(first))
            for store in updates
        )
        is_straight = all(op.is_loop or not op.blocks for op in nest.walk())
        only_sums = all(len([*reductions.accumulators(x)]) == len(x.carried) for x in loops)
        if not (is_perfect and is_alike and is_straight and only_sums):
            return None
        if first.operands[0] in inside:
            return None
        subscripts = [forms[index] for index in dependences.indices(first)]
        moving = [tuple(term for term in each.terms if term[0] in inside) for each in subscripts]
        if Counter(filter(None, moving)) != Counter(((loop.index, 1),) for loop in loops):
            return None
        axes, offsets = [moving.index(((loop.index, 1),)) for loop in loops], {}
        for store in updates:
            gaps = [
                forms[x] - y for x, y in zip(dependences.indices(store), subscripts, strict=True)
            ]
            if any(gap.terms or (gap.constant and n not in axes) for n, gap in enumerate(gaps)):
                return None
            offsets[store] = [gaps[axis].constant for axis in axes]
        return cls(loops, updates, offsets)

    def gather(self, b: Builder) -> None:
        """Appends a nest that does all the updates. Its indices count as those of the first do."""
        is_empty = b.op("not", b.all(*(b.op("lt", *loop.operands[:2]) for loop in self.loops)))
        scope = b.scope()
        with b.inside(scope.body):
            skipping, running = b.branch(is_empty)
        with b.inside(running), ExitStack() as nest:
            index = [nest.enter_context(self._counting(b, n)) for n in range(len(self.loops))]
            first = next(iter(self.offsets))
            # Only the subscripts are used, so no load of an iteration that does not exist stays.
            copies = self._iteration(b, index, {})
            array, _, *place = (copies.get(x, x) for x in first.operands)
            (total,) = b.emit("load", [array, *place], [array.array.element.part], **part_of(first))
            for store in self.offsets:
                total = self._add_term(b, store, index, total)
            b.emit("store", [array, total, *place], **part_of(first))
        for block in skipping, running:
            with b.inside(block):
                b.yield_to(scope)

    @contextmanager
    def _counting(self, b: Builder, depth: int) -> Iterator[Value]:
        offsets, (lo, hi) = (
            [x[depth] for x in self.offsets.values()],
            self.loops[depth].operands[:2],
        )
        loop = b.loop([], (b.op("add", lo, min(offsets)), b.op("add", hi, max(offsets))))
        loop.attrs |= {"independent": True, "regroup": True}
        with b.inside(loop.body):
            yield loop.index
            b.yield_to(loop)

    def _add_term(self, b: Builder, store: Op, index: Sequence[Value], total: Value) -> Value:
        source = [b.op("sub", i, n) for i, n in zip(index, self.offsets[store], strict=True)]
        exists = b.all(
            *(b.op("le", x.operands[0], i) for x, i in zip(self.loops, source, strict=True)),
            *(b.op("lt", i, x.operands[1]) for x, i in zip(self.loops, source, strict=True)),
        )
        scope = b.scope()
        with b.inside(scope.body):
            adding, skipping = b.branch(exists)
        with b.inside(adding):
            copies = self._iteration(b, source, {self.loads[store]: total})
            b.yield_to(scope, [copies[store.operands[1]]])
        with b.inside(skipping):
            b.yield_to(scope, [total])
        return scope.add_results(total.type)[0]

    def _iteration(
        self, b: Builder, index: Sequence[Value], given: dict[Op, Value]
    ) -> dict[Value, Value]:
        """Appends what one iteration computes, but none of its stores. Returns the copies."""
        copies = {load.result: value for load, value in given.items()}
        for loop, i in zip(self.loops, index, strict=True):
            copies |= zip(
                loop.body.params, [i, *(Const(x.type) for x in loop.carried)], strict=True
            )
            ops = takewhile(lambda op: op not in self.loops, loop.body.ops[:-1])
            kept = (op for op in ops if op.name not in ("store", "poll") and op not in given)
            b.block.ops += clone_ops(kept, copies)
        return copies
