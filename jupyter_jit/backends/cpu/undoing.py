"""How a thread keeps its writes to an array retractable until its chunk is committed."""

from jupyter_jit.backends.cpu import arrays, scalars
from jupyter_jit.backends.cpu.values import View
from jupyter_jit.backends.cpu.writer import NO, NULL, YES, Reg, Writer, i64


class Slab:
    """An array of which each iteration owns `scale` indices along an axis. They are saved first."""

    def __init__(self, w: Writer, view: View, axis: int, offset: Reg, scale: int) -> None:
        self._w, self._view, self._axis, self._offset, self._scale = w, view, axis, offset, scale
        self._buffer = NULL

    def _shaped(self, extent: Reg) -> View:
        shape = list(self._view.shape)
        shape[self._axis] = extent
        return self._view._replace(shape=shape)

    def elements_per_iteration(self) -> Reg:
        return arrays.count(self._w, self._shaped(i64(self._scale)))

    def allocate(self, chunk: Reg) -> Reg:
        w = self._w
        size = arrays.size_in_bytes(w, self._shaped(w.op("mul", chunk, self._scale)))
        self._buffer = w.call("ptr", "malloc", w.op("add", size, 1))
        return self._buffer

    def save(self, start: Reg, stop: Reg) -> None:
        self._pack(start, stop, NO)

    def restore(self, start: Reg, stop: Reg) -> None:
        self._pack(start, stop, YES)

    def _pack(self, start: Reg, stop: Reg, back: Reg) -> None:
        w, view = self._w, self._view

        def edge(iteration: Reg) -> Reg:
            index = w.op("add", w.op("mul", iteration, self._scale), self._offset)
            return w.intrinsic("smin", w.intrinsic("smax", index, 0), view.shape[self._axis])

        first = edge(start)
        self._move(
            self._buffer, first, w.intrinsic("smax", w.op("sub", edge(stop), first), 0), back
        )

    def _move(self, buffer: Reg, first: Reg, count: Reg, back: Reg) -> Reg:
        """Returns where in the buffer these indices end."""
        w, view, shape = self._w, self._view, self._shaped(count).shape
        data = w.offset(view.data, w.op("mul", first, view.step(self._axis)))
        order = -1 if view.type.layout == "F" else 1
        strides = [view.step(axis) for axis in range(view.type.rank)]
        if view.type.layout == "C" and self._axis == 0:  # all in one piece
            shape, strides = [arrays.count(w, self._shaped(count))], strides[-1:]
        geometry = (i64(len(shape)), w.words(shape[::order]), w.words(strides[::order]))
        return w.call("ptr", "jj_pack", buffer, data, *geometry, i64(view.type.element.size), back)


class Rows(Slab):
    """The same, where a list says which one index each iteration owns."""

    def __init__(self, w: Writer, view: View, axis: int, rows: View) -> None:
        super().__init__(w, view, axis, i64(0), 1)
        self._rows = rows

    def _pack(self, start: Reg, stop: Reg, back: Reg) -> None:
        w = self._w
        buffer = w.holding(self._buffer)
        with w.counting(w.op("sub", stop, start)) as n:
            row = w.load("i64", arrays.address(w, self._rows, [w.op("add", start, n)]))
            buffer.set(self._move(buffer.get(), row, i64(1), back))


class Runs(Rows):
    """The same, where a table has the starts and stops of each iteration's runs of indices."""

    def allocate(self, chunk: Reg) -> Reg:
        """No chunk has more than the whole array, and pages that are not touched cost nothing."""
        return super().allocate(self._view.shape[self._axis])

    def _pack(self, start: Reg, stop: Reg, back: Reg) -> None:
        w = self._w
        buffer = w.holding(self._buffer)
        with w.counting(w.op("sub", stop, start)) as n, w.counting(self._rows.shape[1]) as run:
            places = ([w.op("add", start, n), run, i64(end)] for end in (0, 1))
            first, end = (w.load("i64", arrays.address(w, self._rows, at)) for at in places)
            end = w.intrinsic("smin", end, self._view.shape[self._axis])
            with w.when(w.op("icmp slt", first, end)):
                buffer.set(self._move(buffer.get(), first, w.op("sub", end, first), back))


class Sum:
    """A contiguous array that is only added to. A chunk adds into zeros of its own."""

    def __init__(self, w: Writer, view: View) -> None:
        self._w, self._view = w, view
        self.private = view
        self.elements = arrays.count(w, view)

    def allocate(self) -> Reg:
        size = self._w.op("add", arrays.size_in_bytes(self._w, self._view), 1)
        self.private = self._view._replace(data=self._w.call("ptr", "malloc", size))
        return self.private.data

    def clear(self) -> None:
        size = arrays.size_in_bytes(self._w, self._view)
        self._w.call("void", "llvm.memset.p0.i64", self.private.data, Reg("i8", "0"), size, NO)

    def merge(self) -> None:
        w, scalar = self._w, self._view.type.element.part
        element, lanes = scalars.stored_element(scalar), 8
        count = w.op("udiv", arrays.size_in_bytes(w, self._view), scalar.size)

        def add(index: Reg, lanes: int) -> None:
            type = Reg(element, "", lanes).type
            total, piece = (
                w.offset(view.data, index, element) for view in (self._view, self.private)
            )
            a, b = (w.let(element, f"load {type}, {at}, align 1", lanes) for at in (total, piece))
            w.do(f"store {w.op('fadd' if scalar.is_float else 'add', a, b)}, {total}, align 1")

        with w.counting(w.op("udiv", count, lanes)) as block:
            add(w.op("mul", block, lanes), lanes)
        with w.counting(w.op("urem", count, lanes)) as rest:
            add(w.op("add", w.op("and", count, -lanes), rest), 0)
