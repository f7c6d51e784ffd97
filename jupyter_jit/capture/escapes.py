"""Finds the lists that nothing but their own region sees. `unboxed.py` keeps those as raw numbers.

Lists that meet in a variable, that come from one step, or of which one is made from another, form
a *family*. It is *private* if the region makes all of its lists, and only indexes, grows, shrinks
or sorts them. A frame state may hold one, since an exit can make the real list.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from jupyter_jit.capture.symbols import Obj
from jupyter_jit.ir import OBJECT, Const, Function, Op, Value

# These take the list first.
_PRIVATE_USES = (
    "length",
    "item",
    "fetch",
    "set_item",
    "append",
    "pop",
    "heap_push",
    "heap_pop",
    "heap_replace",
)
_SEEN = "seen"


def _derives(op: Op) -> bool:
    """Whether it makes a list from its first operand, and from no other."""
    if op.name == "sorted":
        return op.operands[0] is op.operands[1]
    return op.name == "compute" and op.attrs["function"] == "operator:mul"


def _links(op: Op) -> Iterator[tuple[Hashable, Hashable]]:
    """Yields the pairs of objects that an operation puts in one family."""
    results, operands = op.results, op.operands
    if op.target:
        yield from zip(
            operands, op.target.carried if op.target.is_loop else op.target.results, strict=True
        )
    elif op.is_loop:
        yield from zip(op.initial, op.carried, strict=True)
        yield from zip(results, op.carried, strict=False)
    elif op.name == "select":
        yield from ((operand, op.result) for operand in operands[1:])
    elif _derives(op):
        yield operands[0], op.result
    elif op.name != "scope":
        is_display = op.name == "box" and op.attrs["shapes"][0][0] == "list"
        foreign = [*operands[op.name in _PRIVATE_USES :], *([] if is_display else results)]
        inner = [param for block in op.blocks for param in block.params]
        yield from ((value, _SEEN) for value in foreign + inner)


def private_families(function: Function, lists: Iterable[Obj]) -> list[set[Hashable]]:
    """Returns the values and the origins of each private family among these lists."""
    neighbours: dict[Hashable, set[Hashable]] = defaultdict(set)
    links = [link for op in function.walk() for link in _links(op)]
    links += [(param, _SEEN) for param in function.body.params]
    named = [(each.value, origin) for each in lists for origin in each.origins or [_SEEN]]
    for a, b in links + named:
        if isinstance(a, Value) and a.type == OBJECT and not isinstance(a, Const):
            neighbours[a].add(b)
            neighbours[b].add(a)

    families = []
    for first, _ in named:
        family: set[Hashable] = set()
        pending: set[Hashable] = {first} if first in neighbours else set()
        while pending:
            family |= pending
            pending = {other for node in pending for other in neighbours.pop(node)} - family
        families += [family] if family and _SEEN not in family else []
    return families
