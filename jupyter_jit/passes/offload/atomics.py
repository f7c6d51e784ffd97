"""Turns `array[k] += x` into one atomic operation."""

from collections.abc import Mapping

from jupyter_jit.analysis.reductions import updates
from jupyter_jit.ir import Block, Builder, Op


def use_atomics(accesses: list[Op], homes: Mapping[Op, Block]) -> None:
    """`accesses` are pairs of a load and a store, which `reductions.is_summed` has accepted."""
    for load, store in updates(accesses):
        ops, old, step = homes[load].ops, load.result, store.operands[1].op
        assert step
        (term,) = (value for value in step.operands if value is not old)
        # The old value is left only to the tests for warnings, each of which needs the term too.
        first_use = next(op for op in ops[ops.index(load) + 1 :] if old in op.operands)
        ops.remove(load)
        ops.remove(store)
        b = Builder(Block(), store.span)
        load.name = "accumulate"
        load.operands.insert(1, b.op("neg", term) if step.name == "sub" else term)
        position = ops.index(first_use)
        ops[position:position] = [*b.block.ops, load]
