"""Array elements that a vector loop keeps in registers. `analysis/held.py` picks them."""

from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_jit.backends.cpu import scalars
from jupyter_jit.backends.cpu.writer import NULL, Reg, Variable, Writer
from jupyter_jit.ir import Block, Op


class Element:
    """Each lane's own element. Where it lies is worked out only when a lane first touches it."""

    def __init__(self, w: Writer, blank: Reg) -> None:
        self.w = w
        self.nobody = Reg("i1", "zeroinitializer", blank.lanes)
        self.value = w.holding(blank)
        self.touched, self.written = w.variable(self.nobody), w.variable(self.nobody)
        # One address for each lane, or that of the first if they lie side by side.
        self.pointer: Variable | None = None
        self.is_stored = False

    def begin(self) -> None:
        self.touched.set(self.nobody)
        self.written.set(self.nobody)

    @contextmanager
    def first_touch(self, mask: Reg) -> Iterator[Reg]:
        """Encloses code that runs only if some lanes are new to the element, and gives those."""
        w, touched = self.w, self.touched.get()
        newcomers = w.op("and", mask, w.not_(touched))
        with w.when(w.any_lane(newcomers), rarely=True):
            yield newcomers
        self.touched.set(w.op("or", touched, mask))

    def locate(self, pointer: Reg) -> None:
        self.pointer = self.pointer or self.w.variable(pointer)
        self.pointer.set(pointer if self.pointer.like.lanes else self.w.lane(pointer, 0))

    def hold(self, mask: Reg, value: Reg) -> None:
        self.value.set(self.w.select(mask, self.w.splat(value, mask.lanes), self.value.get()))

    def write(self, mask: Reg, value: Reg) -> None:
        self.hold(mask, value)
        self.written.set(self.w.op("or", self.written.get(), mask))
        self.is_stored = True


class Sum:
    """One element that all lanes add to. Each has a share of its own until the loop is left."""

    def __init__(self, w: Writer, blank: Reg) -> None:
        self.w = w
        self.pointer = w.holding(NULL)
        self.shares, self.value = w.holding(blank.like(-0.0)), w.variable(blank)

    def begin(self) -> None:
        self.value.set(self.shares.get())

    def write(self, mask: Reg, value: Reg, pointer: Reg) -> None:
        self.value.set(self.w.select(mask, value, self.value.get()))
        self.pointer.set(self.w.lane(pointer, 0))

    def commit(self) -> None:
        """The lanes were not abandoned."""
        self.shares.set(self.value.get())

    def finish(self) -> None:
        w, total, pointer = self.w, self.shares.get(), self.pointer.get()
        with w.when(w.op("icmp ne", pointer, NULL)):
            while total.lanes > 1:
                total = w.op("fadd", *w.halves(total))
            w.store(w.op("fadd", w.load(total.element, pointer), w.lane(total, 0)), pointer)


def is_summed(access: Op) -> bool:
    return bool(access.attrs.get("held", (0, False))[1])


class Registers:
    """The held elements of one loop. It is made before the loop."""

    def __init__(self, w: Writer, body: Block, lanes: int) -> None:
        self._held: dict[tuple[int, bool], Element | Sum] = {}
        for op in body.walk():
            if (key := op.attrs.get("held")) and key not in self._held:
                stored = scalars.stored_element(op.operands[0].array.element.part)
                self._held[key] = (Sum if is_summed(op) else Element)(
                    w, Reg(stored, "zeroinitializer", lanes)
                )
        self.sums = [each for each in self._held.values() if isinstance(each, Sum)]
        self.elements = [each for each in self._held.values() if isinstance(each, Element)]

    def begin(self) -> None:
        for each in self._held.values():
            each.begin()

    def of(self, access: Op) -> Element | Sum | None:
        return self._held.get(access.attrs.get("held", ()))
