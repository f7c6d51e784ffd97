"""Finds loops that use a running total, such as `np.cumsum` and the packing of a mask.

Such a loop can run in two rounds. The first finds what each iteration adds, and the second, given
the total so far, does the rest.
"""

from jupyter_jit.analysis import reductions
from jupyter_jit.analysis.flow import Flow, closure
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.analysis.plan import Declined
from jupyter_jit.ir import Op, Value, clone_ops

_KINDS = ("add", "mul", "min", "max")


def totals(nest: Nest) -> list[reductions.Carried] | None:
    """Returns how the first round carries each value, if the loop is a scan."""
    if nest.inner or any(op.name == "alloc" for op in nest.ops):
        return None
    second, origins, written = late(nest.loop), nest.origins, set[Value]()
    for op in nest.ops:
        if op.name == "store":
            written.update(origins(op.operands[:1]))
        elif op.name == "load" and op not in second and written & set(origins(op.operands[:1])):
            return None
    first = first_round(nest.loop)
    try:
        carried = reductions.classify(first, Flow(first.body.walk()))
    except Declined:
        return None
    # The second round is given totals, but not what the iteration before left in a variable.
    # Nor is it given a product of floats, which in pieces may overflow where the whole does not.
    is_plain = (
        (x.kind in _KINDS and not (x.kind == "mul" and value.scalar.is_float))
        or (x.kind == "last" and not nest.flow.users[value])
        for x, value in zip(carried, nest.loop.carried, strict=True)
    )
    return carried if all(is_plain) and not any(x.residues for x in carried) else None


def late(loop: Op) -> set[Op]:
    """Returns the operations that the first round leaves out."""
    ops = list(loop.body.walk())
    flow, inside = Flow(ops), set(ops)

    def made_from(value: Value) -> list[Value]:
        return flow.sources.get(value, []) + (value.op.operands if value.op in inside else [])

    carried = set(loop.carried)
    checks = (op for op in ops if op.name == "check")
    early = {op for op in checks if carried.isdisjoint(closure(op.operands, made_from))}
    early |= {op for op in ops if op.blocks or op.operation.terminates}
    needed = closure((value for op in early for value in op.operands), made_from)
    return inside - early - {value.op for value in needed}


def first_round(loop: Op) -> Op:
    """Returns a copy of the loop that only works out its totals."""
    (copy,) = clone_ops([loop], {})
    dropped = late(copy)
    for block in [block for op in copy.walk() for block in op.blocks]:
        block.ops = [op for op in block.ops if op not in dropped]
    return copy
