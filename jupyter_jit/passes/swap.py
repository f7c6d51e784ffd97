"""Swaps buffers where a loop would copy a whole array in every step.

The new values go to new memory, which then stands in for the array until the next step renews it.
They are copied to the array itself only when the loop ends, exits or calls Python. If another of
the loop's arrays turns out to overlap it, the loop runs as it was.
"""

from itertools import chain

from jupyter_jit.analysis import renewals
from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.analysis.renewals import Renewal
from jupyter_jit.ir import TRUE, Array, Block, Builder, Function, Op, Value, base_of
from jupyter_jit.ir.operations import RECURSION
from jupyter_jit.passes import cse, licm, simplify
from jupyter_jit.passes.diversion import ACCESSES, Margins, divert, margins_by_row
from jupyter_jit.passes.versions import version


def run(function: Function, margins: Margins = margins_by_row) -> None:
    if any(op.name == "alloc" for op in function.walk()) and _visit(
        function.body, function, margins
    ):
        for tidy in (simplify, licm, cse):
            tidy.run(function)


def _visit(block: Block, function: Function, margins: Margins) -> bool:
    """Takes each array in the outermost loop that it can be. Returns whether there was any."""
    changed = False
    for op in list(block.ops):
        if "independent" in op.attrs:
            continue
        if op.is_loop:
            changed |= _swap(block, op, function, margins)
        for inner in op.blocks:
            changed |= _visit(inner, function, margins)
    return changed


def _swap(block: Block, loop: Op, function: Function, margins: Margins) -> bool:
    if not (steps := _steps(loop, function)):
        return False
    aliases, b, conditions = Aliases(function), Builder(Block(), loop.span), {}
    for array, its_steps in steps.items():
        if (others := _neighbours(array, loop, aliases)) is not None:
            conditions[array] = _is_safe(b, array, its_steps, others)
    condition, position = b.all(*conditions.values()), block.ops.index(loop)
    block.ops[position:position] = b.block.ops
    if condition != TRUE:
        block, spare = version(block, loop, condition)
        spare.ops[0].attrs["minor"] = True
    for array in conditions:
        divert(block, loop, array, steps[array], margins)
    return bool(conditions)


def _steps(loop: Op, function: Function) -> dict[Value, list[Renewal]]:
    """Returns, by array, the renewals that are worth taking and have no operation in common."""
    blocks = [block for op in loop.walk() for block in op.blocks]
    found = [step for block in blocks for step in renewals.find(block)]
    if not found or any(op.name in RECURSION for op in loop.walk()):
        return {}
    inside, steps = loop.defined(), dict[Value, list[Renewal]]()
    diverted = {x for op in function.walk() if op.name == "divert" for x in op.operands}
    # A call in every step would have the array copied back as often.
    taken = {op for x in blocks if any(op.name == "call" for op in x.ops) for op in x.walk()}
    for step in found:
        ops = {step.alloc, step.copy, *(step.box.loops if step.box else ())}
        is_steady = inside.isdisjoint(chain([step.array], *step.shapes))
        if is_steady and step.array not in diverted and taken.isdisjoint(ops):
            taken |= ops
            steps.setdefault(step.array, []).append(step)
    return steps


def _neighbours(array: Value, loop: Op, aliases: Aliases) -> list[Value] | None:
    """Returns what must not overlap the array for the loop to reach it only by its own name."""
    inside = loop.defined()
    touched = (x for op in loop.walk() if op.name in ACCESSES for x in op.operands)
    others = [x for x in touched if isinstance(x.type, Array) and base_of(x) is not array]
    older = [x for x in aliases.origins(others, inside) if not (x in inside and x.made_by("alloc"))]
    if any(x in inside or base_of(x) is array for x in older):
        return None
    return [x for x in older if aliases.may_alias(array, x)]


def _is_safe(b: Builder, array: Value, steps: list[Renewal], others: list[Value]) -> Value:
    shapes = (shape for step in steps for shape in step.shapes)
    extents = (pair for shape in shapes for pair in zip(shape, b.dims(array), strict=True))
    return b.all(
        *(b.op("not", b.op("overlap", array, other)) for other in others),
        *(b.op("eq", *pair) for pair in extents),
    )
