"""Which arrays, lists and instances have to exist.

An array starts out *virtual*, as a `Lazy` or a `Small`, and only later code shows whether it needs
memory. When it does, this pass goes on with a stand-in, and the next stores it where it is born.
A `Row` is the same for a list, and a `Virtual` for an instance.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

from jupyter_jit.capture import forms
from jupyter_jit.capture.frames import Frame, Path
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    Arr,
    Birth,
    Either,
    Instance,
    Lazy,
    Obj,
    Row,
    Small,
    Sym,
    Virtual,
    transform,
    walk,
)
from jupyter_jit.ir import OBJECT, Array, Op, Value, const

T = TypeVar("T")

_SCATTERED = Small | Row | Virtual


class Ledger:
    """One pass's account. `stored` has the births that earlier passes required.

    A loop's header may hold what is born further down, in the forms that are `carried`.
    """

    def __init__(self, stored: set[Birth], carried: Iterable[Sym]) -> None:
        self._inherits = any(isinstance(node, _SCATTERED) for node in walk(tuple(carried)))
        self.stored = stored
        self.required: set[Birth] = set()
        # The ways in which each lazy array is computed, and its elements in the current loop body.
        self.routes: dict[Lazy, set[Hashable]] = defaultdict(set)
        self.elements: dict[tuple[Lazy, tuple[Value, ...]], Num] = {}
        # Arrays that are read from a copy, because the current loop overwrites them.
        self.copies: dict[Value, Value] = {}
        # Where the true elements of masks were found, by the mask and by the place in the code.
        self.selections: dict[Hashable, tuple[Arr, ...] | None] = {}
        self.rehearsing = False
        self._births: Counter[Hashable] = Counter()
        self._stand_ins: dict[Lazy | Small, Arr] = {}

    @property
    def is_empty(self) -> bool:
        return not self._births and not self._inherits

    @property
    def is_settled(self) -> bool:
        return not self._stand_ins and not self.required

    def birth(self, frame: Frame) -> Birth:
        self._births[frame.scope, frame.step] += 1
        return frame.scope, frame.step, self._births[frame.scope, frame.step]

    def claim_if_stored(self, frame: Frame) -> bool:
        """Takes the next birth if it needs memory, for a rule that has its own way to store it."""
        number = self._births[frame.scope, frame.step] + 1
        return (frame.scope, frame.step, number) in self.stored and bool(self.birth(frame))

    def is_required(self, array: Lazy | Small) -> bool:
        return not self.required.isdisjoint(array.births)

    def require(self, array: Lazy | Small) -> Arr:
        """Returns a stand-in, which is good for nothing but finishing this pass."""
        self.required |= array.births
        if array not in self._stand_ins:
            shape = array.shape if isinstance(array, Lazy) else map(const, array.shape)
            alloc = Op("alloc", list(shape))
            is_c = isinstance(array, Small) or list(array.order) == sorted(array.order)
            type = Array(array.element, len(alloc.operands), "C" if is_c else "F")
            self._stand_ins[array] = Arr(alloc.add_results(type)[0])
        return self._stand_ins[array]

    def _stand_in(self, symbol: Lazy | _SCATTERED) -> Sym:
        if isinstance(symbol, Lazy | Small):
            return self.require(symbol)
        self.required |= symbol.births
        value = Op("call").add_results(OBJECT)[0]
        return Obj(value, list) if isinstance(symbol, Row) else Instance(value, breed=symbol.breed)

    def real(self, tree: T, kinds: Any = Lazy | _SCATTERED) -> T:
        """Returns a symbol, or a tuple of them, in which nothing is of these kinds."""
        if self.is_empty or not any(isinstance(node, kinds) for node in walk(tree)):
            return tree

        def stand_in(node: Any) -> Sym | None:
            if not isinstance(node, Either):
                return self._stand_in(node) if isinstance(node, kinds) else None
            # Its options would no longer be of different families, so one of them has to do.
            options = [transform(option, stand_in) for option in node.options]
            changed = [new for new, old in zip(options, node.options, strict=True) if new != old]
            return changed[0] if changed else node

        return transform(tree, stand_in)

    def settle(self, path: Path) -> None:
        """Requires every lazy array that a path holds or owes."""
        for array in path.owed:
            self.require(array)
        path.owed = frozenset()
        path.rewrite(lambda symbol: self.real(symbol, Lazy))

    def mergeable(self, symbol: Sym, path: Path, homes: int = 1) -> Sym:
        """Returns a symbol that a merge can take apart, for so many places at once.

        What has an identity comes out with a new one, so nothing else may refer to it.
        """
        if self.is_empty:
            return symbol
        for node in walk(symbol):
            if isinstance(node, _SCATTERED) and references(node, path.symbols()) > homes:
                self._stand_in(node)
            elif isinstance(node, Either) and forms.is_ambiguous(node):
                return self.real(symbol)
        return self.real(symbol, Lazy)


def references(array: Lazy | _SCATTERED, symbols: Iterable[Sym]) -> int:
    """Counts the places that hold it, or a view of it."""
    nodes = walk(tuple(symbols))
    return sum(node == array or is_view_of(node, array) for node in nodes)


def is_view_of(node: object, array: Lazy | _SCATTERED) -> bool:
    return isinstance(node, Lazy) and node.base == array
