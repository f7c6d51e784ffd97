"""Loads and stores for all the lanes of a vector, each in the cheapest way that its indices allow.

Gathers and scatters are the last resort. Elements that are evenly spaced are moved one by one, or
if they are close together, as whole vectors that are shuffled.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from jupyter_jit.backends.cpu import arrays, held, scalars
from jupyter_jit.backends.cpu.writer import Reg, Variable, i64
from jupyter_jit.ir import Const, Op, Value

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lanes import Lanes, Mask

# The furthest apart, in elements, that lanes may be for shuffles to pay.
_CLOSE = 4
_UNALIGNED = Reg("i32", "1")


class Ramp(NamedTuple):
    """An integer that changes by the same step from each lane to the next."""

    first: Reg
    step: int = 1


class _Line(NamedTuple):
    """Evenly spaced elements. Lane 0 has the one at `pointer`, and each next is `bytes` further.

    `step` is that distance in elements, if it is known. Then each is in some `column` of a row of
    that length, and accesses with the same `rows` are to the same rows.
    """

    pointer: Reg
    bytes: Reg
    step: int | None
    column: int
    rows: Hashable


@dataclass
class _Store:
    """`line` is set if all lanes always store, but not side by side."""

    mask: Variable
    value: Variable
    pointer: Variable
    line: _Line | None = None


def fixed_stride(array: Value, axis: int) -> int | None:
    """Returns a stride in elements, if it is the same in every run."""
    type, op = array.array, array.op
    if axis == type.unit_axis:
        return 1
    if op and op.name in ("alloc", "reshape"):
        shape = op.operands[-type.rank :]
        inner = shape[:axis] if type.layout == "F" else shape[axis + 1 :]
        sizes = [int(extent.value) for extent in inner if isinstance(extent, Const)]
        return prod(sizes) if len(sizes) == len(inner) else None
    if op and op.name == "view" and (along := op.attrs["axes"][axis]) is not None:
        step, whole = (
            op.operands[-2 * type.rank :][2 * axis + 1],
            fixed_stride(op.operands[0], along),
        )
        return whole * int(step.value) if whole and isinstance(step, Const) else None
    return fixed_stride(op.operands[0], axis) if op and op.name == "relax" else None


class Memory:
    """The accesses of one iteration. Its stores wait until it has succeeded."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._w, self._count = lanes, lanes.w, lanes.lanes
        stores = (op for op in lanes.body.walk() if op.name == "store")
        self._masks = {op: self._w.holding(lanes.nobody) for op in stores}
        # A store for no lane takes hundreds of cycles unless its address is valid.
        self._pointers = {op: self._w.holding(lanes.out.frame) for op in self._masks}
        self._stores: list[_Store] = []
        lanes.registers.begin()

    def _address(self, op: Op, indices: Sequence[Reg] = ()) -> Reg:
        view = self._lanes.out.view(op.operands[0])
        indices = indices or [*map(self._lanes.reg, op.operands[-view.type.rank :])]
        return arrays.address(self._w, view, indices, op.attrs.get("part", 0))

    def _line(self, op: Op) -> _Line | None:
        w, lanes, array = self._w, self._lanes, op.operands[0]
        indices = op.operands[-array.array.rank :]
        moving = {axis: index for axis, index in enumerate(indices) if lanes.reg(index).lanes}
        if not moving or not all(index in lanes.ramps for index in moving.values()):
            return None
        ramps = {axis: lanes.ramps[index] for axis, index in moving.items()}
        firsts = [ramps[n].first if n in ramps else lanes.reg(i) for n, i in enumerate(indices)]
        view, distance = lanes.out.view(array), i64(0)
        for axis, ramp in ramps.items():
            distance = w.op("add", distance, w.op("mul", view.step(axis), ramp.step))
        parts = 1 + (array.array.element.kind == "c")
        steps = [
            (fixed_stride(array, axis) or 0) * ramp.step * parts for axis, ramp in ramps.items()
        ]
        column, others, unit = op.attrs.get("part", 0), [*indices], array.array.unit_axis
        if unit is not None and isinstance(last := indices[unit], Const):
            column += parts * int(last.value)
            del others[unit]
        step = sum(steps) if all(steps) else None
        return _Line(self._address(op, firsts), distance, step, column, (array, *others))

    def _places(self, line: _Line) -> list[Reg]:
        w = self._w
        return [w.offset(line.pointer, w.op("mul", line.bytes, n)) for n in range(self._count)]

    def _destination(self, op: Op, line: _Line | None) -> Reg:
        """Returns an address for each lane, or the first one's if they lie side by side."""
        if line and line.step == 1:
            return line.pointer
        return self._w.splat(self._address(op), self._count)

    def _locate(self, op: Op, element: held.Element) -> None:
        is_scattered = element.pointer and element.pointer.like.lanes
        element.locate(self._destination(op, None if is_scattered else self._line(op)))

    def load(self, op: Op, mask: Mask) -> Reg:
        holder = self._lanes.registers.of(op)
        if isinstance(holder, held.Element):
            with holder.first_touch(self._lanes.explicit(mask)) as newcomers:
                self._locate(op, holder)
                holder.hold(newcomers, self._fetch(op, newcomers))
        loaded = holder.value.get() if holder else self._fetch(op, mask)
        return scalars.from_memory(self._w, loaded, op.result.scalar)

    def _fetch(self, op: Op, mask: Mask) -> Reg:
        w, lanes = self._w, self._lanes
        element, line = scalars.stored_element(op.result.scalar), self._line(op)
        if line and line.step == 1:
            return self._load(element, line.pointer, lanes.explicit(mask))
        if line and not mask and line.step and abs(line.step) <= _CLOSE:
            return self._pick(element, line, line.step)
        if line and not mask:
            return w.from_lanes([w.load(element, place) for place in self._places(line)])
        if (pointer := self._address(op)).lanes:
            return self._load(element, pointer, lanes.explicit(mask))
        return w.load(element, pointer)

    def _load(self, element: str, pointer: Reg, mask: Reg) -> Reg:
        zeros = Reg(element, "zeroinitializer", mask.lanes)
        name = (
            f"llvm.masked.{'gather' if pointer.lanes else 'load'}.{zeros.suffix}.{pointer.suffix}"
        )
        return self._w.call(element, name, pointer, _UNALIGNED, mask, zeros, lanes=mask.lanes)

    def _pick(self, element: str, line: _Line, step: int) -> Reg:
        """Loads all from the lowest element to the highest, and keeps those that are wanted."""
        w, count = self._w, self._count
        places = [step * lane - min(0, step * (count - 1)) for lane in range(count)]
        lowest, span = w.offset(line.pointer, -places[0], element), max(places) + 1
        # The last vector overlaps the one before it, so that nothing beyond the span is read.
        starts = [*range(0, span - count, count), span - count]
        type = Reg(element, "", count).type
        whole = w.joined(
            [
                w.let(element, f"load {type}, {w.offset(lowest, n, element)}, align 1", count)
                for n in starts
            ]
        )
        skipped = whole.lanes - span
        return w.shuffle(whole, [n + skipped * (n >= whole.lanes - count) for n in places])

    def store(self, op: Op, mask: Mask) -> None:
        w, lanes = self._w, self._lanes
        active, holder = lanes.explicit(mask), lanes.registers.of(op)
        value = scalars.in_memory(w, lanes.vector(op.operands[1]))
        if isinstance(holder, held.Element):
            with holder.first_touch(active):
                self._locate(op, holder)
            holder.write(active, value)
        elif holder:
            holder.write(active, value, self._address(op))
        else:
            line, always = self._line(op), not mask and op in lanes.body.ops
            spaced = line if line and always and line.step != 1 else None
            address = spaced.pointer if spaced else self._destination(op, line)
            pointer = w.variable(address) if address.lanes else self._pointers[op]
            pointer.set(address)
            self._masks[op].set(active)
            self._stores.append(_Store(self._masks[op], w.holding(value), pointer, spaced))

    def store_all(self) -> None:
        for total in self._lanes.registers.sums:
            total.commit()
        for element in self._lanes.registers.elements:
            if element.is_stored and element.pointer:
                self._stores.append(_Store(element.written, element.value, element.pointer))
        for _, group in groupby(self._stores, key=lambda store: store.line and store.line.rows):
            stores = list(group)
            if not self._interleave(stores):
                for store in stores:
                    self._store(store)

    def _interleave(self, stores: list[_Store]) -> bool:
        """Stores whole rows at once, if these are all their columns."""
        w, count, lines = self._w, self._count, [store.line for store in stores if store.line]
        width = len(stores)
        wanted = [(column, width) for column in range(width)]
        if width > 2 * _CLOSE or [(line.column, line.step) for line in lines] != wanted:
            return False
        columns = w.joined([store.value.get() for store in stores])
        rows = w.shuffle(columns, [n % width * count + n // width for n in range(columns.lanes)])
        w.do(f"store {rows}, {lines[0].pointer}, align 1")
        return True

    def _store(self, store: _Store) -> None:
        w, value, pointer = self._w, store.value.get(), store.pointer.get()
        if not store.line:
            verb = "scatter" if pointer.lanes else "store"
            name = f"llvm.masked.{verb}.{value.suffix}.{pointer.suffix}"
            w.call("void", name, value, pointer, _UNALIGNED, store.mask.get())
        elif store.line.step == -1:
            lowest = w.offset(pointer, 1 - self._count, value.element)
            w.do(f"store {w.shuffle(value, range(self._count)[::-1])}, {lowest}, align 1")
        else:
            for lane, place in enumerate(self._places(store.line)):
                w.store(w.lane(value, lane), place)
