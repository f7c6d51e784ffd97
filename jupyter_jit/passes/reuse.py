"""Computes a new array into a temporary one that the same loop reads for the last time.

In `e = np.exp(x); e / e.sum()`, the quotient takes the memory of `e`.
"""

from collections import defaultdict

from jupyter_jit.analysis.memory import LOCAL_USES, accesses, is_array_loop
from jupyter_jit.analysis.writes import element_of
from jupyter_jit.ir import Array, Function, Op, Rewriter, Value, base_of


def run(function: Function) -> None:
    if not any("independent" in op.attrs for op in function.walk()):
        return
    with Rewriter(function) as rewriter:
        users: defaultdict[Value, list[Op]] = defaultdict(list)
        for op in function.walk():
            for array in {base_of(x) for x in op.uses if isinstance(x.type, Array)}:
                users[array].append(op)
        for new in [op for op in function.walk() if op.name == "alloc" and not op.attrs["zeroed"]]:
            if old := _spent(new, users, rewriter):
                users[old] = [op for op in users[old] if op is not new] + users[new.result]
                rewriter.replace_op(new, (), [old])
                rewriter.commit()


def _spent(new: Op, users: dict[Value, list[Op]], rewriter: Rewriter) -> Value | None:
    """Returns an array like the new one, which is dead once the next loop has filled that."""
    following = rewriter.following(new)
    loop = next((op for op in following if not op.operation.speculative), None)
    if loop is None or not is_array_loop(loop):
        return None
    ops = accesses(loop)
    stores = [op for op in ops if base_of(op.operands[0]) is new.result]
    if (
        len(stores) != 1
        or stores[0].name != "store"
        or not _is_once_each(stores[0], loop, rewriter)
    ):
        return None
    later = {op for each in following[following.index(loop) + 1 :] for op in each.walk()}
    for old in dict.fromkeys(base_of(op.operands[0]) for op in ops if op is not stores[0]):
        alloc = old.made_by("alloc")
        if not alloc or alloc is new or rewriter.block_of(alloc) is not rewriter.block_of(new):
            continue
        reads = [op for op in ops if base_of(op.operands[0]) is old]
        if (
            (old.type, alloc.operands) == (new.result.type, new.operands)
            and later.isdisjoint(users[old])
            and all(op.name in LOCAL_USES for op in users[old])
            and all(op.name == "load" and _is_alike(op, stores[0]) for op in reads)
            and ops.index(reads[-1]) < ops.index(stores[0])
        ):
            return old
    return None


def _is_once_each(store: Op, loop: Op, rewriter: Rewriter) -> bool:
    """Whether no two executions of the store are at the same element."""
    around = [*rewriter.enclosing(store)]
    loops = [op for op in around[: around.index(loop) + 1] if op.is_loop]
    return all(op.attrs.get("independent") for op in loops)


def _is_alike(a: Op, b: Op) -> bool:
    """Whether two accesses of arrays of one shape are at the same place in each."""
    (x, *here), (y, *there) = element_of(a), element_of(b)
    if x.op and y.op and x.op.name == y.op.name == "reshape":
        if x.op.operands[1:] != y.op.operands[1:]:
            return False
        x, y = x.op.operands[0], y.op.operands[0]
    return here == there and all(array.made_by("alloc") for array in (x, y))
