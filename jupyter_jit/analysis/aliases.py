"""Which arrays may share memory, and which memory Python gets to see."""

from collections.abc import Collection, Iterable

from jupyter_jit.analysis.flow import Flow, closure
from jupyter_jit.ir import VIEWS, Array, Const, Function, Op, Value

_RECEIVE = ("unbox", "routine", "recurse", "arguments")
_HAND_OVER = ("routine", "recurse", "return", "call")


class Aliases:
    """Traces arrays back, through views and merges, to where their memory came from."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._merges = Flow(function.walk()).sources

    def origins(
        self, arrays: Iterable[Value], within: Collection[Value] | None = None
    ) -> list[Value]:
        """Returns the inputs, allocations and unboxed arrays whose memory these may be.

        With `within`, the search also stops at any array that is not among those values.
        """

        def step(array: Value) -> list[Value]:
            return self._sources(array) if within is None or array in within else []

        return [a for a in closure(arrays, step) if not step(a) and not isinstance(a, Const)]

    def may_alias(self, a: Value, b: Value) -> bool:
        others = self.origins([b])
        return any(_may_meet(x, y) for x in self.origins([a]) for y in others)

    def may_be_absent(self, arrays: Iterable[Value]) -> bool:
        """Whether one may be the placeholder that a variable has while it holds something else."""
        return any(isinstance(array, Const) for array in closure(arrays, self._sources))

    def escaping(self) -> set[Op]:
        """Returns the allocations whose own memory, and not a copy, may reach Python."""
        handed: list[Value] = []
        for op in self._function.walk():
            if op.name in _HAND_OVER:
                handed += op.operands
            elif op.name == "exit" and op.attrs.get("finished"):
                handed += op.uses
        origins = self.origins(value for value in handed if isinstance(value.type, Array))
        return {alloc for origin in origins if (alloc := origin.made_by("alloc"))}

    def _sources(self, array: Value) -> list[Value]:
        if array.op and array.op.name in VIEWS:
            return array.op.operands[:1]
        return self._merges.get(array, [])


def is_shared(alloc: Op) -> bool:
    """Whether Python may see an allocation, which it may until the `share` pass says otherwise."""
    return bool(alloc.attrs.get("shared", True))


def _may_meet(a: Value, b: Value) -> bool:
    for one, other in ((a, b), (b, a)):
        if alloc := one.made_by("alloc"):
            # New memory comes back under another name only by way of an object or a routine.
            return one is other or (is_shared(alloc) and any(map(other.made_by, _RECEIVE)))
    return True
