"""The adjoints of arrays, and the changes to their elements that straight-line code holds back."""

from jupyter_jit.analysis.writes import Element, element_of, may_change
from jupyter_jit.autodiff.programs import Writer, part_of
from jupyter_jit.ir import Const, Op, Value, base_of


class Shadows:
    """Each active array has a *shadow*, which is addressed by the accesses to the array itself.

    Holding changes back makes one of all those to an element. `a[k] += x` comes to none at all.
    """

    def __init__(self, w: Writer) -> None:
        self.w = w
        self.arrays: dict[Value, Value] = {}
        # For each element: an access to it, and its new value or what is to be added to it.
        self._set: dict[Element, tuple[Op, Value | None]] = {}
        self._added: dict[Element, tuple[Op, Value]] = {}
        self._taken: dict[Element, Value] = {}

    def of(self, array: Value) -> Value:
        return self.w.rebased(array, self.arrays[base_of(array)])

    def take(self, store: Op, *, clears: bool) -> Value:
        """Returns the adjoint of what was stored. The element's older value has none."""
        element, base = element_of(store), base_of(store.operands[0])
        held = (each for each in (*self._set, *self._added) if base_of(each.array) is base)
        if any(may_change(store, each) for each in held):
            self.flush()
        value = self.w.load(self.of(element.array), element.indices, **part_of(store))
        if clears:
            self._set[element], self._taken[element] = (store, None), value
        return value

    def add(self, load: Op, value: Value) -> None:
        element = element_of(load)
        _, earlier = self._set.get(element) or self._added.get(element) or (load, None)
        total = self.w.op("add", earlier, value) if earlier else value
        (self._set if element in self._set else self._added)[element] = load, total

    def flush(self) -> None:
        """What is set goes first: any addition that it may meet has come after it."""
        w = self.w
        for element, (op, value) in self._set.items():
            if value is not self._taken[element]:
                new = value or Const(self._taken[element].type)
                w.store(self.of(element.array), new, element.indices, **part_of(op))
        for element, (op, value) in self._added.items():
            w.add_to(self.of(element.array), value, element.indices, **part_of(op))
        self._set, self._added, self._taken = {}, {}, {}
