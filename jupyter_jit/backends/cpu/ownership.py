"""Which values hold a reference, and after which operation each lets go of it.

An owner keeps its reference in a slot of the frame, so an exit releases all that are held without
knowing which those are.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.ir import DISTURBING, VIEWS, Array, Block, Function, Op, Scalar, Value
from jupyter_jit.ir.objects import LENDING

_BORROWING = (*VIEWS, "select", "arguments")


class _Moment(NamedTuple):
    """In a block: after an operation, or when that, being a loop, starts."""

    position: int
    after: bool = True


def is_reference(value: Value) -> bool:
    return not isinstance(value.type, Scalar)


def _may_free_objects(op: Op) -> bool:
    return any(inner.name in DISTURBING for inner in op.walk())


class Ownership:
    """`dying` has the owners that let go after each operation. Objects have the first slots.

    `handed` has the arrays that a loop needs only to start from, which let go once it has them.
    """

    def __init__(self, function: Function) -> None:
        self.dying: dict[Op, list[Value]] = defaultdict(list)
        self.handed: dict[Op, list[Value]] = defaultdict(list)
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
        last_use: dict[Value, _Moment] = {}

        def let_go(owner: Value, moment: _Moment) -> None:
            (self.dying if moment.after else self.handed)[block.ops[moment.position]].append(owner)

        for position in reversed(range(len(block.ops))):
            op = block.ops[position]
            used = {value for value in op.uses if is_reference(value)}
            starting = set()
            if op.is_loop:
                starting = {value for value in op.initial if isinstance(value.type, Array)}
            for inner in op.blocks:
                within = self._analyse(inner, op.carried if op.is_loop else ())
                used, starting = used | within, starting - within
            if op.is_loop:
                self._owners += filter(is_reference, op.carried)
            if op.name == "for":
                self._aliases.update(zip(op.results, op.carried, strict=True))

            end = here = _Moment(position)
            for result in filter(is_reference, op.results):
                until = last_use.get(result, here)
                # An item that is looked at and forgotten cannot die in the meantime.
                span = block.ops[position + 1 : until.position + 1]
                if op.name in _BORROWING or (
                    op.name in LENDING and not any(map(_may_free_objects, span))
                ):
                    end = max(end, until)
                else:
                    let_go(result, until)
                    if op.name != "for":
                        self._owners.append(result)
            for value in used:
                needed = _Moment(position, after=False) if value in starting else end
                last_use[value] = max(needed, last_use.get(value, needed))
        # Neither an object's finaliser nor an array's memory should wait for the iteration's end.
        for value in carried:
            if value in last_use:
                let_go(value, last_use[value])
        return set(last_use)
