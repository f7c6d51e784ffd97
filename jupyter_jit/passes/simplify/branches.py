"""Rules for `check` and `if`.

An `if` that only exits never becomes a `check`: a check's frame state must be right whether or not
its condition holds, and an exit's need not be.
"""

from jupyter_jit.ir import (
    FALSE,
    TRUE,
    Block,
    Builder,
    Const,
    Op,
    Rewriter,
    Rule,
    Scalar,
    Value,
    clone_ops,
    fold,
)

# What a diamond may hold and still be cheaper without its branch.
_DIAMOND_OPS = 6
_DIAMOND_SELECTS = 4
_COSTLY = {
    "libm",
    "elementary",
    "ufunc",
    "div",
    "sqrt",
    "floordiv",
    "mod",
    "pow",
    "pow_overflows",
    "overlap",
}

# How many operations may lie between a scope and the `if` that tests its results.
_THREADED_OPS = 3


def _constant_check(op: Op, rewriter: Rewriter) -> list[Value] | None:
    (condition,) = op.operands
    if not isinstance(condition, Const):
        return None
    if not condition.value:
        rewriter.erase(*rewriter.following(op))
        rewriter.replace_op(op, [Op("exit", attrs=op.attrs, state=op.state, span=op.span)])
        return None
    return []


def _constant_if(op: Op, rewriter: Rewriter) -> None:
    if isinstance(condition := op.operands[0], Const):
        rewriter.replace_op(op, op.blocks[not condition.value].ops)


def _if_not(op: Op, rewriter: Rewriter) -> None:
    if negation := op.operands[0].made_by("not"):
        op.blocks.reverse()
        rewriter.set_operands(op, negation.operands)


def _diamond(op: Op, rewriter: Rewriter) -> None:
    """Two cheap arms that yield to the same place both run, and `select` picks the values."""
    first, second = (block.terminator for block in op.blocks)
    if first.target is None or first.target is not second.target or op.attrs.get("split"):
        return
    work = [inner for block in op.blocks for inner in block.ops[:-1]]
    if len(work) > _DIAMOND_OPS or not all(map(_is_cheap, work)):
        return
    rewriter.refresh(first)
    rewriter.refresh(second)
    pairs = list(zip(first.operands, second.operands, strict=True))
    choices = [x for x, y in pairs if x != y]
    if len(choices) > _DIAMOND_SELECTS or not all(isinstance(x.type, Scalar) for x in choices):
        return
    b = Builder(Block(ops=work), op.span)
    b.yield_to(first.target, [b.op("select", op.operands[0], x, y) for x, y in pairs])
    rewriter.replace_op(op, b.block.ops)


def _is_cheap(op: Op) -> bool:
    return op.operation.speculative and op.name not in _COSTLY


def _thread(op: Op, rewriter: Rewriter) -> None:
    """Where a scope's yields already know how the `if` after it will go, they go there directly.

    `r = scope {...}; if r {A} else {B}` becomes `scope { scope {...}; A }; B`.
    """
    before = rewriter.block_of(op).ops[-_THREADED_OPS - 2 : -1]
    tests: list[Op] = []
    while before and before[-1].operation.speculative:
        tests.insert(0, before.pop())
    if not before or before[-1].name != "scope" or not before[-1].results:
        return
    scope = before[-1]
    jumps = rewriter.yields(scope)
    decided = sum(_decides(jump, tests, op.operands[0], rewriter) for jump in jumps)
    if decided < max(len(jumps) - 1, 1):
        return

    rewriter.commit()
    taken, skipped = (Op("scope", blocks=[Block()], span=scope.span) for _ in range(2))
    for jump in jumps:
        b = Builder(Block(), op.span)
        mapping = dict(zip(scope.results, jump.operands, strict=True))
        b.block.ops += clone_ops(tests, mapping)
        arms = b.branch(mapping[op.operands[0]])
        for arm, target in zip(arms, (taken, skipped), strict=True):
            Builder(arm, jump.span).yield_to(target, jump.operands)
        rewriter.replace_op(jump, b.block.ops)
    taken.body.ops += scope.body.ops
    skipped.body.ops += [taken, *_arm(op, True, scope, tests, taken)]
    rewriter.replace_op(op, [skipped, *_arm(op, False, scope, tests, skipped)])
    rewriter.erase(scope, *tests)


def _decides(jump: Op, tests: list[Op], condition: Value, rewriter: Rewriter) -> bool:
    assert jump.target
    known = dict(zip(jump.target.results, map(rewriter.resolve, jump.operands), strict=True))
    for test in tests:
        operands = [known.get(value, value) for value in test.operands]
        if folded := fold(Op(test.name, operands, test.results, test.attrs)):
            known.update(zip(test.results, folded, strict=True))
    return isinstance(known.get(condition), Const)


def _arm(branch: Op, truth: bool, scope: Op, tests: list[Op], entry: Op) -> list[Op]:
    """Gives `entry` results like the scope's, and returns one arm of the branch in their terms."""
    entry.results = [Value(result.type, entry, result.name) for result in scope.results]
    mapping = dict(zip(scope.results, entry.results, strict=True))
    ops = clone_ops(tests, mapping)
    mapping[branch.operands[0]] = TRUE if truth else FALSE
    return ops + clone_ops(branch.blocks[not truth].ops, mapping)


RULES: dict[str, list[Rule]] = {
    "check": [_constant_check],
    "if": [_constant_if, _if_not, _diamond, _thread],
}
