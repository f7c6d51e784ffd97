"""Where values go and come from, when control flow merges them."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from jupyter_jit.ir import Op, Value


class Flow:
    """The uses and merges among some operations, which must come in `walk` order.

    A merge is a value that is always one of its `sources`: a select, a scope's result, a carried
    value, or a loop's result (whose one source is the carried value). Frame states are not users.
    """

    def __init__(self, ops: Iterable[Op]) -> None:
        self.users: dict[Value, list[tuple[Op, int]]] = defaultdict(list)
        self.sources: dict[Value, list[Value]] = {}
        for op in ops:
            for position, operand in enumerate(op.operands):
                if operand.serial >= 0:
                    self.users[operand].append((op, position))
            if op.name == "select":
                self.sources[op.result] = op.operands[1:]
            elif op.name == "scope":
                self.sources.update((result, []) for result in op.results)
            elif op.is_loop:
                self.sources.update((p, [x]) for p, x in zip(op.carried, op.initial, strict=True))
                self.sources.update((r, [p]) for r, p in zip(op.results, op.carried, strict=False))
            elif op.target:
                for merge, operand in zip(receivers(op.target), op.operands, strict=True):
                    if merge in self.sources:
                        self.sources[merge].append(operand)


def receivers(target: Op) -> list[Value]:
    """Returns the values that a `yield` to this scope or loop sets."""
    return target.carried if target.is_loop else target.results


def closure(start: Iterable[Value], step: Callable[[Value], Iterable[Value]]) -> list[Value]:
    """Returns `start` and all that `step` reaches from it, in a repeatable order."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for value in found:
        for reached in step(value):
            if reached not in seen:
                seen.add(reached)
                found.append(reached)
    return found


def breaks(loop: Op) -> list[Op]:
    """Returns the `yield`s that leave a loop for something around it."""
    within = set(loop.walk())
    return [op for op in loop.walk() if op.target and op.target not in within]
