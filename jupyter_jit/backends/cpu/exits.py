"""Writes the code by which side exits store their frame states."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jupyter_jit.backends.cpu import values
from jupyter_jit.backends.cpu.layout import EXIT_KINDS, WORD
from jupyter_jit.backends.cpu.values import Parts
from jupyter_jit.backends.cpu.writer import Reg, Variable, Writer, i64
from jupyter_jit.ir import State, Type

# The stores that a block which several exits share must save.
_WORTH_SHARING = 48

Stores = dict[tuple[int, tuple[Reg, ...]], Type]
"""Values, each by its first word and its parts."""


@dataclass
class Exit:
    """`causes` are the operands of a phi."""

    label: str
    state: State
    parts: list[Parts]
    causes: list[str] = field(default_factory=list)

    @cached_property
    def stores(self) -> Stores:
        stores, position = {}, len(EXIT_KINDS)
        for value, parts in zip(self.state.values, self.parts, strict=True):
            stores[position, tuple(parts)] = value.type
            position += values.width(value.type)
        return stores


@dataclass
class ExitWriter:
    """Neighbouring exits have most values in common, so they form a tree, whose root is "leave".

    Each block stores what all exits above it agree on. With n exits and as many variables, that
    makes n log n stores.
    """

    w: Writer
    frame: Reg
    words: Reg
    point: Variable

    def write(self, exits: Sequence[Exit], onward: str, left_to_it: Stores) -> None:
        w = self.w
        if len(exits) == 1:
            (exit,) = exits
            w.block(exit.label)
            w.store(w.let("i64", f"phi i64 {', '.join(exit.causes)}"), self.frame, "frame.cause")
            self.point.set(i64(exit.state.point))
            self._store(exit.stores, onward, left_to_it)
        elif exits:
            common = _common(exits)
            if (len(common) - len(left_to_it)) * (len(exits) - 1) >= _WORTH_SHARING:
                w.block(shared := w.name("exits"))
                self._store(common, onward, left_to_it)
                onward, left_to_it = shared, common
            middle = len(exits) // 2
            self.write(exits[:middle], onward, left_to_it)
            self.write(exits[middle:], onward, left_to_it)

    def _store(self, stores: Stores, onward: str, left_to_it: Stores) -> None:
        for (first, parts), type in stores.items():
            if (first, parts) not in left_to_it:
                for position, word in enumerate(values.boxable(self.w, type, parts), first):
                    self.w.store(word, self.words, WORD * position)
        self.w.jump(onward)


def _common(exits: Sequence[Exit]) -> Stores:
    common = exits[0].stores
    for exit in exits[1:]:
        common = {key: type for key, type in common.items() if exit.stores.get(key) == type}
    return common
