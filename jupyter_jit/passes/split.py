"""Gives a counted loop a second body, free of checks, for the iterations that cannot fail them.

    for i { poll; body }   becomes   for i { poll; if within(i, start, stop) { fast } { body } }

This pass splits the innermost loops that gain from it. It follows `schedule`, which splits those
that it vectorises.
"""

from collections.abc import Iterator, Sequence

from jupyter_jit.analysis.costs import cycles
from jupyter_jit.analysis.interior import Interior
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.analysis.plan import MIN_TRIPS
from jupyter_jit.ir import FALSE, OPERATIONS, TRUE, Block, Builder, Const, Function, Op, Value, fold
from jupyter_jit.ir.cloning import clone_ops
from jupyter_jit.ir.rewriter import Rewriter, Rule, apply_rules
from jupyter_jit.passes.preheader import Preheader, before

# A second body takes time to compile, so it must save this share of an iteration.
_WORTHWHILE = 0.04


def run(function: Function) -> None:
    context = Context(function)
    candidates = [(block, Nest(loop, context)) for block, loop in _innermost(function.body)]
    interiors = [(b, Interior.of(nest)) for b, nest in candidates if not nest.runs_under(MIN_TRIPS)]
    for block, interior in interiors:
        if _gains(interior):
            split(block, interior)


def split(block: Block, interior: Interior) -> Op:
    """Splits the interior's loop, which is in `block`, and returns the new `if`."""
    loop = interior.nest.loop
    with before(block, loop) as builder:
        start, stop = Preheader(builder).interior(interior.conditions)

    polls = loop.body.ops[0].name == "poll"
    general = Block(ops=loop.body.ops[polls:])
    del loop.body.ops[polls:]
    builder = Builder(loop.body, loop.span)
    builder.branch(builder.op("within", loop.index, start, stop))
    branch = loop.body.terminator
    branch.attrs["split"] = True
    branch.blocks = [specialise(general, interior), general]
    return branch


def _innermost(block: Block) -> Iterator[tuple[Block, Op]]:
    """Yields the counted loops that hold no other and are no part of a split, with their blocks."""
    for op in block.ops:
        if op.attrs.get("split") or "minor" in op.attrs:
            continue
        nested = (each for inner in op.blocks for each in inner.walk())
        if op.name == "for" and not any(x.is_loop or x.attrs.get("split") for x in nested):
            yield block, op
        else:
            for inner in op.blocks:
                yield from _innermost(inner)


def _gains(interior: Interior) -> bool:
    saved = sum(cycles(op) for op in interior.ops if interior.is_idle(op)) + len(interior.wrapped)
    return saved > _WORTHWHILE * sum(map(cycles, interior.ops))


def specialise(general: Block, interior: Interior) -> Block:
    """Returns a copy that is valid only in the interior."""
    inside = interior.nest.inside
    copies = {old: new for old, new in interior.same.items() if old not in inside}
    fast = Function(Block(ops=clone_ops(general.ops, copies)))
    for wrapped in interior.wrapped:
        if wrap := copies[wrapped].op:
            wrap.name = "add"
    for rolled in interior.rolled:
        if mod := copies[rolled].op:
            mod.attrs["rolls"] = True
    with Rewriter(fast) as rewriter:
        for old, new in interior.same.items():
            if old in inside:
                rewriter.replace(copies[old], copies.get(new, new))
    apply_rules(fast, _RULES)
    _drop_unused(fast.body, set())
    return fast.body


def _take_branch(op: Op, rewriter: Rewriter) -> None:
    if isinstance(condition := op.operands[0], Const):
        rewriter.replace_op(op, op.blocks[not condition.value].ops)


def _drop_if(outcome: Const) -> Rule:
    return lambda op, rewriter: [] if op.operands[0] == outcome else None


def _fold(op: Op, rewriter: Rewriter) -> Sequence[Value] | None:
    return fold(op)


_RULES: dict[str, list[Rule]] = {
    **{name: [_fold] for name, operation in OPERATIONS.items() if operation.speculative},
    "check": [_drop_if(TRUE)],
    "warn": [_drop_if(FALSE)],
    "if": [_take_branch],
}


def _drop_unused(block: Block, used: set[Value]) -> None:
    """Removes what only the checks needed. Unlike `dce`, it keeps stamps, which nothing reads."""
    kept = []
    for op in reversed(block.ops):
        if not op.operation.speculative or used.intersection(op.results):
            kept.append(op)
            used.update(op.uses)
            for inner in op.blocks:
                _drop_unused(inner, used)
    block.ops = kept[::-1]
