"""Which values hold a reference, and after which operation each lets go of it.

An owner keeps its reference in a slot of the frame, so an exit releases all that are held without
knowing which those are.
"""

from collections import defaultdict
from collections.abc import Sequence

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.ir import OBJECT, VIEWS, Array, Block, Effect, Function, Op, Scalar, Value

_BORROWING = (*VIEWS, "select")


def is_reference(value: Value) -> bool:
    return not isinstance(value.type, Scalar)


def _may_free_objects(op: Op) -> bool:
    return (
        any(o.name in ("poll", "recheck") for o in op.walk()) or Effect.WRITES_OBJECTS in op.effects
    )


class Ownership:
    """`dying` has the owners that let go after each operation. Objects have the first slots."""

    def __init__(self, function: Function) -> None:
        self.dying: dict[Op, list[Value]] = defaultdict(list)
        self._owners = [value for value in function.body.params if isinstance(value.type, Array)]
        self._aliases: dict[Value, Value] = {}
        self._analyse(function.body)
        self._owners.sort(key=lambda value: isinstance(value.type, Array))
        self._slots = {value: position for position, value in enumerate(self._owners)}
        self.handles = sum(isinstance(value.type, Array) for value in self._owners)
        self.objects = len(self._owners) - self.handles

    def owns(self, value: Value) -> bool:
        return self._aliases.get(value, value) in self._slots

    def slot(self, value: Value) -> int:
        """Returns the offset in the frame of an owner's slot."""
        return CONSTANTS["frame.size"] + WORD * self._slots[self._aliases.get(value, value)]

    @property
    def flags(self) -> int:
        """The offset in the frame of the warning flags."""
        return CONSTANTS["frame.size"] + WORD * len(self._owners)

    def _analyse(self, block: Block, carried: Sequence[Value] = ()) -> set[Value]:
        """Returns the references that the block uses."""
        last_use: dict[Value, int] = {}
        for position in reversed(range(len(block.ops))):
            op = block.ops[position]
            used = {value for value in op.uses if is_reference(value)}
            for inner in op.blocks:
                used |= self._analyse(inner, op.carried if op.is_loop else ())
            if op.is_loop:
                self._owners += filter(is_reference, op.carried)
            if op.name == "for":
                self._aliases.update(zip(op.results, op.carried, strict=True))

            end = position
            for result in filter(is_reference, op.results):
                until = last_use.get(result, position)
                # An item that is looked at and forgotten cannot die in the meantime.
                span = block.ops[position + 1 : until + 1]
                if op.name in _BORROWING or (
                    op.name == "item" and not any(map(_may_free_objects, span))
                ):
                    end = max(end, until)
                else:
                    self.dying[block.ops[until]].append(result)
                    if op.name != "for":
                        self._owners.append(result)
            for value in used:
                last_use[value] = max(end, last_use.get(value, end))
        # An object may have a finaliser, which should not wait for the end of the iteration.
        for value in carried:
            if value.type == OBJECT and value in last_use:
                self.dying[block.ops[last_use[value]]].append(value)
        return set(last_use)
