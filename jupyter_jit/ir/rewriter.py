"""The one way that passes edit a function.

Edits to structure happen at once. Replacing a value's uses is deferred, since values do not know
their users: `commit` applies all replacements in one sweep, and `refresh` brings one operation's
operands up to date ahead of it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from jupyter_jit.ir.builder import Builder
from jupyter_jit.ir.nodes import Block, Function, Op, State, Value


class Rewriter:
    """Knows where each operation is. As a context manager, it commits on the way out."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.edits = 0
        self._blocks: dict[Op, Block] = {}
        self._owners: dict[Block, Op] = {}
        self._yields: dict[Op, dict[Op, None]] = {}
        self._last_edits: dict[Block, int] = {}
        # By serial number, because looking up a constant by its hash is slow.
        self._replacements: dict[int, Value] = {}
        self._adopt(function.body, function.body.ops)

    def __enter__(self) -> Rewriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.commit()

    # Where things are.

    def __contains__(self, op: Op) -> bool:
        return op in self._blocks

    def block_of(self, op: Op) -> Block:
        return self._blocks[op]

    def parent(self, op: Op) -> Op | None:
        """Returns the operation that directly encloses this one."""
        return self._owners.get(self._blocks[op])

    def enclosing(self, op: Op) -> Iterator[Op]:
        """Yields the operations that enclose this one, innermost first."""
        while parent := self.parent(op):
            yield (op := parent)

    def yields(self, target: Op) -> list[Op]:
        """Like `Op.yields`, without a walk and in no particular order."""
        return list(self._yields.get(target, ()))

    def following(self, op: Op) -> list[Op]:
        """Returns the rest of the operation's block."""
        return self._blocks[op].ops[self._position(op) + 1 :]

    def _position(self, op: Op) -> int:
        """Looks on from the block's last edit first, since passes work their way down."""
        block = self._blocks[op]
        try:
            position = block.ops.index(op, self._last_edits.get(block, 0))
        except ValueError:
            position = block.ops.index(op)
        self._last_edits[block] = position
        return position

    # Immediate edits.

    def insert_before(self, anchor: Op, ops: Iterable[Op]) -> None:
        """Inserts operations that are new, or were erased."""
        block, ops = self._blocks[anchor], list(ops)
        position = self._position(anchor)
        block.ops[position:position] = ops
        self._adopt(block, ops)
        self.edits += len(ops)

    @contextmanager
    def before(self, anchor: Op) -> Iterator[Builder]:
        """Gives a builder with the anchor's span. What it builds is inserted at the end."""
        block = Block()
        yield Builder(block, anchor.span)
        self.insert_before(anchor, block.ops)

    def erase(self, *ops: Op) -> None:
        """Takes operations out. Their results must be unused, or replaced, by the next commit."""
        for op in ops:
            del self._blocks[op].ops[self._position(op)]
            self._forget(self._blocks[op], [op])
        self.edits += len(ops)

    def move(self, op: Op, anchor: Op) -> None:
        """Moves an operation to just before the anchor."""
        del self._blocks[op].ops[self._position(op)]
        self.insert_before(anchor, [op])

    def replace_op(self, op: Op, ops: Iterable[Op] = (), values: Sequence[Value] = ()) -> None:
        """Puts `ops`, new or out of its own blocks, in its place, and `values` for its results."""
        block, ops = self._blocks[op], list(ops)
        position = self._position(op)
        block.ops[position : position + 1] = ops
        self._adopt(block, ops)
        self._forget(block, [op])
        self.replace_all(op.results, values)
        self.edits += 1

    def set_operands(self, op: Op, operands: Iterable[Value]) -> None:
        op.operands = list(operands)
        self.edits += 1

    def remove_carried(self, loop: Op, positions: Collection[int]) -> None:
        """Drops carried values, by their places in `loop.carried`, and the results they become."""
        _remove(loop.operands, positions, len(loop.operands) - len(loop.carried))
        _remove(loop.body.params, positions, len(loop.body.params) - len(loop.carried))
        self.remove_results(loop, positions)

    def remove_results(self, scope: Op, positions: Collection[int]) -> None:
        _remove(scope.results, positions)
        for jump in self.yields(scope):
            _remove(jump.operands, positions)
        self.edits += len(positions)

    # Deferred edits.

    def replace(self, old: Value, new: Value) -> None:
        """Makes every use of `old`, frame states included, a use of `new`."""
        assert old.serial >= 0, "a constant cannot be replaced"
        if (new := self.resolve(new)) is not old:
            self._replacements[old.serial] = new
            if new.op and not new.name:
                new.name = old.name
            self.edits += 1

    def replace_all(self, old: Sequence[Value], new: Sequence[Value]) -> None:
        for pair in zip(old, new, strict=True):
            self.replace(*pair)

    def resolve(self, value: Value) -> Value:
        """Returns what the value will be after the next commit."""
        while value.serial in self._replacements:
            value = self._replacements[value.serial]
        return value

    def refresh(self, op: Op) -> None:
        """Applies the replacements so far to the operands, though not to the frame state."""
        for position, value in enumerate(op.operands):
            if value.serial in self._replacements:
                op.operands[position] = self.resolve(value)

    def commit(self) -> None:
        """Applies all replacements. Operations that shared a frame state still share one."""
        if not self._replacements:
            return
        sharing: dict[int, list[Op]] = {}
        for op in self._blocks:
            self.refresh(op)
            if op.state:
                sharing.setdefault(id(op.state), []).append(op)
        for ops in sharing.values():
            state = ops[0].state
            if state and any(value.serial in self._replacements for value in state.values):
                state = State(state.point, tuple(map(self.resolve, state.values)))
                for op in ops:
                    op.state = state
        self._replacements.clear()

    def _adopt(self, block: Block, ops: list[Op]) -> None:
        for op in ops:
            has_only_moved = op in self._blocks
            self._blocks[op] = block
            if has_only_moved:
                continue
            if op.target:
                self._yields.setdefault(op.target, {})[op] = None
            for inner in op.blocks:
                self._owners[inner] = op
                self._adopt(inner, inner.ops)

    def _forget(self, block: Block, ops: list[Op]) -> None:
        for op in ops:
            if self._blocks[op] is not block:
                continue  # it has moved out
            del self._blocks[op]
            if op.target:
                del self._yields[op.target][op]
            for inner in op.blocks:
                self._forget(inner, inner.ops)


def _remove(values: list[Value], positions: Collection[int], offset: int = 0) -> None:
    values[:] = [value for i, value in enumerate(values, -offset) if i not in positions]


# A rule returns the values that replace an operation's results, which erases it, or None. It may
# also make other edits through the rewriter.
Rule = Callable[[Op, Rewriter], Sequence[Value] | None]


def apply_rules(function: Function, rules: Mapping[str, Sequence[Rule]]) -> None:
    """Tries each operation's rules, listed under its name, until none changes anything."""
    rewriter = Rewriter(function)
    edits = -1
    while edits != rewriter.edits:
        edits = rewriter.edits
        _sweep(function.body, rules, rewriter)
    rewriter.commit()


def _sweep(block: Block, rules: Mapping[str, Sequence[Rule]], rewriter: Rewriter) -> None:
    """Visits in program order, and comes back at once to whatever a rule left in a place."""
    position = 0
    while position < len(block.ops):
        op = block.ops[position]
        rewriter.refresh(op)
        if op.name in rules and _rewrite(op, rules[op.name], rewriter):
            continue
        if op.blocks:
            edits = rewriter.edits
            for inner in op.blocks:
                _sweep(inner, rules, rewriter)
            # A change inside often lets the construct itself go, and what follows gains from that.
            if edits != rewriter.edits and _rewrite(op, rules.get(op.name, ()), rewriter):
                continue
        position += 1


def _rewrite(op: Op, rules: Sequence[Rule], rewriter: Rewriter) -> bool:
    edits = rewriter.edits
    for rule in rules:
        if (values := rule(op, rewriter)) is not None:
            rewriter.replace_op(op, (), values)
        if edits != rewriter.edits:
            return True
    return False
