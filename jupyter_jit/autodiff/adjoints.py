"""Reverse mode: appends code that goes back through a program, with an adjoint for what is active.

That code is written as if every value of the program were still at hand. `tapes` then makes it so.
It needs nothing but the branches' conditions to follow a run's path backwards, since each `yield`
finds the adjoints of what it sets in the reversal of its target, which encloses its own.
"""

from collections import defaultdict
from collections.abc import Sequence

from jupyter_jit.analysis.flow import breaks
from jupyter_jit.analysis.writes import element_of, may_change
from jupyter_jit.autodiff import order, products, replays, segments, slopes
from jupyter_jit.autodiff.activity import Activity
from jupyter_jit.autodiff.programs import NO_STATE, Program, Writer, is_array, read_by, written_by
from jupyter_jit.autodiff.segments import Segments
from jupyter_jit.autodiff.shadows import Shadows
from jupyter_jit.autodiff.tapes import Tapes
from jupyter_jit.ir import Block, Const, Function, Op, Value, base_of, clone_ops
from jupyter_jit.ir.nodes import free_values


def pull(
    program: Program, activity: Activity, inputs: Sequence[Value], result: Value, *, careful: bool
) -> list[Value]:
    """Returns the derivatives of a float by these inputs."""
    body = program.function.body
    segments.count_iterations(program, activity)
    long = [segments.divide(program, loop) for loop in _taping(program, inputs, result, careful)]
    sweep = _Sweep(program, Activity(program, inputs, [result]), long, careful)
    gradients = sweep.run(inputs, result)
    for each in long:
        sweep.tapes.set_length(each)
    body.ops[-1:-1] = sweep.w.block.ops
    return gradients


def _taping(program: Program, inputs: Sequence[Value], result: Value, careful: bool) -> list[Op]:
    """Returns the outermost loops that have something to keep, as a rehearsal on a copy shows."""
    body, copies = program.function.body, dict[Op, Op]()
    values: dict[Value, Value] = {}
    copy = Function(Block(body.params.copy(), clone_ops(body.ops, values, copies)))
    rehearsal, result = Program(copy, []), values.get(result, result)
    sweep = _Sweep(rehearsal, Activity(rehearsal, inputs, [result]), [], careful)
    sweep.run(inputs, result)
    taping = sweep.tapes.outermost_loops()
    return [op for op in body.walk() if copies.get(op) in taping and "independent" not in op.attrs]


def _leads_on(ops: Sequence[Op]) -> bool:
    """Whether a run that finishes can have come this way."""
    within = {each for op in ops for each in op.walk()}
    return any(op.target and op.target not in within for op in within)


class _Sweep:
    def __init__(
        self, program: Program, activity: Activity, long: Sequence[Segments], careful: bool
    ) -> None:
        self.program, self.activity, self.careful = program, activity, careful
        self.w = Writer(program, Block(), program.end.span)
        self.tapes, self.shadows = Tapes(program, long), Shadows(self.w)
        self.long = {each.inner: each for each in long}
        # What the code so far has added up for each float, where that is not zero.
        self.adjoints: dict[Value, Value] = {}
        # For each scope and loop that is being reversed, the adjoints of what a yield to it sets.
        self.incoming: dict[Op, dict[int, Value]] = {}
        self.writes: dict[Value, list[Op]] = defaultdict(list)
        for op in program.function.walk():
            for array in written_by(op):
                self.writes[array].append(op)

    def run(self, inputs: Sequence[Value], result: Value) -> list[Value]:
        w = self.w
        for array in filter(is_array, inputs):
            self.shadows.arrays[array] = w.allocate(array.array, w.dims(array), zeroed=True)
        self.add(result, Const(result.type, 1))
        self.reverse(self.program.function.body.ops[:-1])
        return [self.shadows.arrays[x] if is_array(x) else self.take(x) for x in inputs]

    def add(self, value: Value, amount: Value) -> None:
        if value in self.activity:
            earlier = self.adjoints.get(value)
            self.adjoints[value] = self.w.op("add", earlier, amount) if earlier else amount

    def take(self, value: Value) -> Value:
        return self.adjoints.pop(value, Const(value.type))

    def block(self, ops: Sequence[Op], given: Sequence[Value] = ()) -> None:
        """Reverses a block's operations. `given` are the values that they start with."""
        start = len(self.w.block.ops)
        escaping = (n for n, op in enumerate(ops[:-1]) if op.blocks and breaks(op))
        count = next(escaping, len(ops)) + 1
        own, rest = ops[:count], ops[count:]
        if self.activity.touches(rest) and _leads_on(rest):
            self.shadow_allocations(own, rest)
            self.branch(self.tapes.has_ended(self.w, own[-1]), [rest, []], own[-1].results)
        self.reverse(own)
        self.tapes.supply(own, given, self.w.block, start)

    def reverse(self, ops: Sequence[Op]) -> None:
        for op in reversed(ops):
            self.w.span = op.span
            if op.target or op.blocks or op.name == "matmul":
                self.shadows.flush()
            if op.target:
                for place, adjoint in self.incoming.get(op.target, {}).items():
                    self.add(op.operands[place], adjoint)
            elif self.activity.touches([op]):
                self.shadow_allocations(ops, [op])
                getattr(self, f"reverse_{op.name}", self.reverse_scalar)(op)
        self.shadows.flush()

    def shadow_allocations(self, ops: Sequence[Op], users: Sequence[Op]) -> None:
        """Makes the shadows of the arrays that are made among `ops`, when first they are needed."""
        within = (each for op in users for each in op.walk())
        for array in (array for op in within for array in written_by(op) + read_by(op)):
            if array in self.activity and array not in self.shadows.arrays and array.op in ops:
                shape = self.w.dims(array)
                self.shadows.arrays[array] = self.w.allocate(array.array, shape, zeroed=True)

    def reverse_scalar(self, op: Op) -> None:
        if len(op.results) == 1 and (adjoint := self.adjoints.pop(op.result, None)):
            for position in self.activity.positions(op):
                operand = op.operands[position]
                amount = slopes.scaled(self.w, op, position, adjoint, careful=self.careful)
                self.add(operand, self.w.cast(amount, operand.scalar))

    def reverse_load(self, op: Op) -> None:
        if adjoint := self.adjoints.pop(op.result, None):
            self.shadows.add(op, adjoint)

    def reverse_store(self, op: Op) -> None:
        if base_of(op.operands[0]) in self.activity:
            self.add(op.operands[1], self.shadows.take(op, clears=self.may_overwrite(op)))

    def may_overwrite(self, write: Op) -> bool:
        """Whether what a store or product replaces may have an adjoint of its own."""
        array, places = base_of(write.operands[0]), self.tapes.places
        loops = [loop for loop in places.loops(write) if not places.is_made_in(array, loop)]
        writes = self.writes[array]
        if write.name == "matmul":
            return writes != [write] or not all(loop.attrs.get("independent") for loop in loops)
        # Iterations that never meet leave only the order within each.
        nest = [op for op in writes if loops and places.is_within(op, loops[0])]
        if not all(loop.attrs.get("independent") for loop in loops):
            return True
        earlier = writes[: writes.index(write)]
        return any(op not in nest or may_change(op, element_of(write)) for op in earlier)

    def reverse_matmul(self, op: Op) -> None:
        w, (target, a, b) = self.w, op.operands
        if base_of(target) not in self.activity:
            return
        adjoint = self.shadows.of(target)
        if a in self.activity:
            other = w.transposed(self.tapes.contents(w, b, op))
            products.add(w, op, self.shadows.of(a), adjoint, other, changes=0, careful=self.careful)
        if b in self.activity:
            other = w.transposed(self.tapes.contents(w, a, op))
            products.add(w, op, self.shadows.of(b), other, adjoint, changes=1, careful=self.careful)
        if self.may_overwrite(op):
            w.fill(adjoint, Const(target.array.element))

    def reverse_scope(self, op: Op) -> None:
        results = enumerate(op.results)
        self.incoming[op] = {n: self.take(x) for n, x in results if x in self.adjoints}
        self.block(op.body.ops.copy())

    def reverse_if(self, op: Op) -> None:
        arms = [block.ops.copy() for block in op.blocks if _leads_on(block.ops)]
        if len(arms) == 2:
            self.branch(op.operands[0], arms)
        elif arms:
            self.block(arms[0])

    def branch(
        self, condition: Value, arms: Sequence[Sequence[Op]], given: Sequence[Value] = ()
    ) -> None:
        w, before, ends = self.w, self.adjoints, []
        scope = w.scope()
        with w.inside(scope.body):
            blocks = w.branch(condition)
        for block, ops in zip(blocks, arms, strict=True):
            self.adjoints = before.copy()
            with w.inside(block):
                self.block(ops, given if ops else ())
            ends.append(self.adjoints)
        changed = [x for x in ends[0] | ends[1] if any(end.get(x) != before.get(x) for end in ends)]
        for block, end in zip(blocks, ends, strict=True):
            with w.inside(block):
                w.yield_to(scope, [end.get(value, Const(value.type)) for value in changed])
        results = scope.add_results(*(value.type for value in changed))
        self.adjoints = before | dict(zip(changed, results, strict=True))

    def reverse_for(self, op: Op) -> None:
        w, body, long = self.w, op.body.ops.copy(), self.long.get(op)
        is_free = "segments" not in op.attrs and order.is_free(op, self.activity)
        places = [place for place, value in enumerate(op.carried) if value in self.activity]
        used = {value for each in op.body.walk() for value in each.operands}
        outer = [x for x in free_values(op) if x in used and x in self.activity and not is_array(x)]
        lo, end = op.operands[0], self.tapes.end_of(w, op)
        initial = [self.take(x) for x in (*(op.results[place] for place in places), *outer)]
        loop = w.loop(initial, (lo, end))
        loop.attrs |= {"regroup": True} | ({"free": "independent" in op.attrs} if is_free else {})
        self.incoming[op] = dict(zip(places, loop.carried, strict=False))
        waiting, self.adjoints = (
            self.adjoints,
            dict(zip(outer, loop.carried[len(places) :], strict=True)),
        )
        with w.inside(loop.body):
            if body[0].name == "poll":
                w.emit("poll", state=NO_STATE, **body[0].attrs)
            last = w.op("sub", w.op("add", lo, end), 1)
            self.tapes.indices[op.index] = loop.index if is_free else w.op("sub", last, loop.index)
            self.block(body, op.body.params)
            w.yield_to(loop, [self.take(x) for x in (*(op.carried[n] for n in places), *outer)])
        if long:
            w.block.ops[-1:-1] = replays.replay(self.program, self.tapes, long)
        self.adjoints = waiting | dict(zip(outer, loop.results[len(places) :], strict=True))
        for place, adjoint in zip(places, loop.results, strict=False):
            self.add(op.initial[place], adjoint)
