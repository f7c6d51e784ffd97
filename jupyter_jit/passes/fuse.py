"""Merges neighbouring loops of whole-array code that go over the same range and share an array.

It starts from the outside, so where only the outer loops can be merged, as in a softmax, each row
is finished while it is in the cache. Where the innermost are, values pass from one statement to the
next in registers, and `dce` drops a temporary array that nothing reads any more.
"""

from jupyter_jit.analysis.affine import Affine, Forms
from jupyter_jit.analysis.memory import Memory, accesses, is_array_loop, nest_of, subscripts
from jupyter_jit.ir import Block, Function, Op, Rewriter, Value, base_of, clone_ops
from jupyter_jit.passes import cse, licm
from jupyter_jit.passes.unflatten import unflatten

# In operations. Beyond this, a loop runs out of registers.
_LARGEST_BODY = 250
# One of these would keep the other loop's work from vectors too.
_SCALAR = ("libm", "ufunc", "pow", "scope", "if")
_MOVABLE_EXITS = ("check", "alloc")

_Place = tuple[Value, int | None, tuple[Affine, ...]]


def run(function: Function) -> None:
    if sum("independent" in op.attrs for op in function.walk()) < 2:
        return
    while True:
        with Rewriter(function) as rewriter:
            _Fuser(rewriter).visit(function.body)
        if not rewriter.edits:
            return
        # Loops that have become neighbours now find that their bounds are the same.
        licm.run(function)
        cse.run(function)


class _Fuser:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.memory = Memory(rewriter.function)

    def visit(self, block: Block) -> None:
        last: Op | None = None
        merged = set()
        for op in list(block.ops):
            if last and is_array_loop(op) and (both := self.attempt(last, op)):
                merged.add(last := both)
            elif op.blocks:
                last = op if is_array_loop(op) else None
        for op in list(block.ops):
            for inner in op.blocks if op not in merged and "minor" not in op.attrs else ():
                self.visit(inner)

    def attempt(self, first: Op, second: Op) -> Op | None:
        """Returns the one loop that takes the place of the two, if there is one."""
        self.rewriter.commit()
        ahead = self.to_move_ahead(first, second)
        if ahead is None or not _share(first, second):
            return None
        a, b = (unflatten(x, nest_of(y)) or x for x, y in ((first, second), (second, first)))
        if a.operands[:2] != b.operands[:2] or not _suit(a, b) or not self.may_merge(a, b):
            return None
        anchor = _last_exit(self.rewriter.block_of(first), first)
        for op in ahead:
            self.rewriter.move(op, first)
            op.state = anchor.state if anchor and op.state else None
        both = _concatenate(a, b)
        self.rewriter.replace_op(first, [both], both.results[: len(first.results)])
        self.rewriter.replace_op(second, (), both.results[len(first.results) :])
        self.pass_in_registers(both.body)
        return both

    def to_move_ahead(self, first: Op, second: Op) -> list[Op] | None:
        """Returns those operations between the loops that the second must follow, if they can.

        An exit can go first, since Python may as well do both statements.
        """
        block = self.rewriter.block_of(first)
        between = block.ops[block.ops.index(first) + 1 : block.ops.index(second)]
        written = [op.operands[0] for op in accesses(first) if op.name == "store"]
        ahead, late = [], set(first.results)
        for op in between:
            is_free = late.isdisjoint(op.operands) and (
                op.operation.speculative
                or (op.name in _MOVABLE_EXITS and _last_exit(block, first))
                or (
                    op.name == "load"
                    and all(self.memory.are_apart(op.operands[0], x) for x in written)
                )
            )
            if is_free:
                ahead.append(op)
            elif op.operation.speculative or op.name in ("warn", "warn_float", "divert"):
                late.update(op.results)
            else:
                return None
        return ahead if all(late.isdisjoint(op.operands) for op in second.walk()) else None

    def may_merge(self, a: Op, b: Op) -> bool:
        """Whether the loops can meet at an element only in iterations of the same number."""
        forms = Forms()
        varying = (a.defined() | b.defined()) - {a.index}
        renamed = {b.index: forms[a.index]}

        def in_step(x: Op, y: Op) -> bool:
            pairs = zip(subscripts(x, forms), subscripts(y, forms), strict=True)
            return any(
                one == other.substitute(renamed)
                and one.factor(a.index)
                and varying.isdisjoint(one.atoms)
                for one, other in pairs
            )

        return all(
            self.memory.are_apart(x.operands[0], y.operands[0])
            or (
                x.operands[0] is y.operands[0]
                and x.operands[0].array.layout in "CF"
                and in_step(x, y)
            )
            for x in accesses(a)
            for y in accesses(b)
            if "store" in (x.name, y.name)
        )

    def pass_in_registers(self, body: Block) -> None:
        """Has the loads reuse what is known, and then the stores come last, as vectors want."""
        if any(op.blocks for op in body.ops):
            return
        forms, known = Forms(), dict[_Place, Value]()
        waiting: dict[_Place, Op] = {}
        for op in [op for op in body.ops if op.name in ("load", "store")]:
            self.rewriter.refresh(op)
            array = op.operands[0]
            place = array, op.attrs.get("part"), tuple(subscripts(op, forms))
            if op.name == "store":
                known = {k: x for k, x in known.items() if self.memory.are_apart(k[0], array)}
                known[place] = op.operands[1]
                if place in waiting:
                    self.rewriter.erase(waiting.pop(place))
                waiting[place] = op
            elif place in known:
                self.rewriter.replace_op(op, (), [known[place]])
            else:
                known[place] = op.result
                if not all(self.memory.are_apart(array, other) for other, *_ in waiting):
                    waiting.clear()
        for op in waiting.values():
            self.rewriter.move(op, body.terminator)


def _last_exit(block: Block, loop: Op) -> Op | None:
    """Returns an operation whose frame state still holds just before the loop."""
    for op in reversed(block.ops[: block.ops.index(loop)]):
        if op.name in ("poll", *_MOVABLE_EXITS):
            return op
        if not op.operation.speculative and op.name not in ("load", "warn", "warn_float"):
            break
    return None


def _share(a: Op, b: Op) -> bool:
    arrays = [{base_of(op.operands[0]) for op in accesses(loop)} for loop in (a, b)]
    return not arrays[0].isdisjoint(arrays[1])


def _suit(a: Op, b: Op) -> bool:
    """Whether each loop would run as well in the other's company."""
    if any(loop.yields() != [loop.body.terminator] for loop in (a, b)):
        return False
    if a.attrs.get("regroup") != b.attrs.get("regroup") or bool(a.carried) != bool(b.carried):
        return False
    is_outer = [any(op.is_loop for op in loop.body.walk()) for loop in (a, b)]
    ops = [*a.body.walk(), *b.body.walk()]
    return all(is_outer) or not (
        any(is_outer) or len(ops) > _LARGEST_BODY or any(op.name in _SCALAR for op in ops)
    )


def _concatenate(a: Op, b: Op) -> Op:
    (both,) = clone_ops([a], {})
    carried = [Value(value.type, both, value.name) for value in b.carried]
    mapping = dict(zip(b.body.params, [both.index, *carried], strict=True))
    *ops, last = clone_ops(b.body.ops, mapping)
    both.body.ops[-1:-1] = ops
    both.body.terminator.operands += last.operands
    both.body.params += carried
    both.operands += b.initial
    both.add_results(*(value.type for value in carried))
    return both
