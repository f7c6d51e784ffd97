"""Gives each variable that may hold one of several arrays memory of its own, and copies them in.

In `u = step(u)` or `u, v = v, u`, which array a name stands for depends on the path taken. After
this, only the shape does. A copy differs from the array itself only if one of the two is written
while the other is still in use, and that is refused.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_jit.analysis.flow import breaks, closure, receivers
from jupyter_jit.autodiff.places import first_step
from jupyter_jit.autodiff.programs import Program, Refused, Writer, is_array, read_by, written_by
from jupyter_jit.ir import I64, Array, Block, Const, Function, Op, Rewriter, Value, base_of, const
from jupyter_jit.report import Reason


def remove(program: Program) -> None:
    function = program.function
    _branch_for_selects(function)
    merges = [op for op in function.walk() if op.blocks and any(map(is_array, receivers(op)))]
    if merges:
        _Sharing(function).admit(function.body)
        with Rewriter(function) as rewriter:
            for merge in merges:
                _rewrite(program, merge, rewriter)


def _branch_for_selects(function: Function) -> None:
    with Rewriter(function) as rewriter:
        for op in [op for op in function.walk() if op.name == "select" and is_array(op.result)]:
            with rewriter.before(op) as b:
                scope = b.scope()
                with b.inside(scope.body):
                    arms = b.branch(op.operands[0])
                for arm, array in zip(arms, op.operands[1:], strict=True):
                    with b.inside(arm):
                        b.yield_to(scope, [array])
            rewriter.replace_op(op, (), scope.add_results(op.result.type))


def _passed(op: Op) -> list[tuple[Value, Value]]:
    """Returns the arrays that a yield, or the start of a loop, hands on, and what takes each."""
    target, values = (op, op.initial) if op.is_loop else (op.target, op.operands)
    pairs = zip(values, receivers(target), strict=True) if target else ()
    return [(base_of(x), to) for x, to in pairs if is_array(x) and not isinstance(x, Const)]


_Use = tuple[Value, bool]
"""An array, and whether it is written, there or under a name that it is handed on to."""


class _Sharing:
    """Goes backwards, knowing what is still to be done with each array."""

    def __init__(self, function: Function) -> None:
        sources: dict[Value, list[Value]] = defaultdict(list)
        for op in function.walk():
            for array, receiver in _passed(op):
                sources[receiver].append(array)
            for carried, result in zip(op.carried if op.is_loop else (), op.results, strict=False):
                sources[result].append(carried)
        written = (array for op in function.walk() for array in written_by(op))
        self.changing = set(closure(written, sources.__getitem__))
        # What follows a yield to each scope and loop.
        self.ahead: dict[Op, set[_Use]] = {}

    def admit(self, block: Block) -> set[_Use]:
        """Returns what is done from the start of a block on."""
        ahead: set[_Use] = set()
        for op in reversed(block.ops):
            ahead = {use for use in ahead if use[0] not in op.results}
            if op.is_loop:
                inside = op.defined()
                ahead |= {
                    use for x in op.body.walk() for use in self.uses(x) if use[0] not in inside
                }
                ahead.update(*(self.ahead[jump.target] for jump in breaks(op) if jump.target))
            self.ahead[op] = ahead
            within = [self.admit(inner) for inner in op.blocks]
            if not op.is_loop and (op.blocks or op.target):
                ahead = self.ahead[op.target] if op.target else set().union(*within)
            self.admit_edge(op, ahead)
            ahead = ahead | self.uses(op)
        return ahead

    def uses(self, op: Op) -> set[_Use]:
        returned = map(base_of, op.state.values if op.state else ())
        return {
            *((array, False) for array in (*read_by(op), *returned)),
            *((array, True) for array in written_by(op)),
            *((array, receiver in self.changing) for array, receiver in _passed(op)),
        }

    def admit_edge(self, op: Op, ahead: set[_Use]) -> None:
        passed = _passed(op)
        for array, receiver in passed:
            is_shared = (array, False) in ahead or sum(other is array for other, _ in passed) > 1
            if (array, True) in ahead or (is_shared and receiver in self.changing):
                raise Refused(op.span, _two_names(receiver))


def _two_names(receiver: Value) -> Reason:
    name = f"`{receiver.name}`" if receiver.name else "a variable"
    text = f"{name} may be an array that is also in use under another name, and is written to"
    return Reason("two-names", text, "give it a `.copy()`")


@dataclass(frozen=True)
class _Buffer:
    memory: Value
    room: Value

    def shaped(self, w: Writer, type: Array, shape: Sequence[Value]) -> Value:
        flat = w.view(self.memory, self.memory.array, [const(0)], {0: w.product(shape)})
        if type.layout == "F":
            return w.transposed(w.reshape(flat, shape[::-1]))
        return w.emit("relax", [w.reshape(flat, shape) if type.rank > 1 else flat], [type])[0]


def _shape(w: Writer, array: Value) -> list[Value]:
    return [const(0)] * array.array.rank if isinstance(array, Const) else w.dims(array)


def _rewrite(program: Program, merge: Op, rewriter: Rewriter) -> None:
    """Shapes are merged in the place of the arrays."""
    taken = {place: x for place, x in enumerate(receivers(merge)) if is_array(x)}
    buffers = {}
    with program.before(rewriter, merge) as w:
        for place, array in taken.items():
            room = program.add_room()
            first = w.product(_shape(w, merge.initial[place])) if merge.is_loop else const(0)
            memory = w.allocate(Array(array.array.element, 1, "C"), [w.op("max", room, first)])
            memory.name, buffers[place] = array.name, _Buffer(memory, room)

    initial = merge.initial if merge.is_loop else []
    for edge in [merge] * merge.is_loop + merge.yields():
        sources = initial if edge is merge else edge.operands
        with program.before(rewriter, edge) as w:
            shapes = {place: _shape(w, sources[place]) for place in taken}
            moves = {
                n: sources[n] for n, x in taken.items() if sources[n] not in (x, Const(x.type))
            }
            _move(w, moves, shapes, buffers, taken)
        edge.operands += [extent for shape in shapes.values() for extent in shape]

    def receive(arrays: list[Value], shapes: list[Value], anchor: Op) -> None:
        shapes += [Value(I64, merge) for array in taken.values() for _ in range(array.array.rank)]
        extents = iter(shapes[len(shapes) - sum(x.array.rank for x in taken.values()) :])
        with program.before(rewriter, anchor) as w:
            for place, buffer in buffers.items():
                shape = [next(extents) for _ in range(arrays[place].array.rank)]
                rewriter.replace(arrays[place], buffer.shaped(w, arrays[place].array, shape))

    if merge.is_loop:
        receive(merge.carried, merge.body.params, first_step(merge))
    if merge.name != "while":
        receive(merge.results, merge.results, rewriter.following(merge)[0])
    (rewriter.remove_carried if merge.is_loop else rewriter.remove_results)(merge, taken)


def _move(
    w: Writer,
    moves: dict[int, Value],
    shapes: dict[int, list[Value]],
    buffers: dict[int, _Buffer],
    taken: dict[int, Value],
) -> None:
    """Copies all at once: a buffer is overwritten only when no copy still has to read it."""
    while moves:
        read = {base_of(source) for source in moves.values()}
        place = next((place for place in moves if taken[place] not in read), None)
        if place is None:
            place = next(n for n, source in moves.items() if base_of(source) in taken.values())
            moves[place] = w.duplicate(moves[place].array, moves[place])
            continue
        buffer, source = buffers[place], moves.pop(place)
        w.require_room(buffer.room, w.product(shapes[place]), *w.dims(buffer.memory))
        w.copy(buffer.shaped(w, source.array, shapes[place]), source)
