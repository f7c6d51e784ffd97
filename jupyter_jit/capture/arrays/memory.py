"""Arrays that exist: allocating them, viewing them, and loading and storing their elements."""

from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_jit.capture import reasons
from jupyter_jit.capture.arrays.model import ZERO, Index, Order, Shape, size_of
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Arr
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Array, Scalar, Value, const
from jupyter_jit.ir.operations import halves
from jupyter_jit.ir.types import Layout


@dataclass(frozen=True)
class Axis:
    """One axis of a view. It runs `along` an axis of the array, or is new."""

    along: int | None
    length: Value
    step: int = 1
    whole: bool = False


def allocate(
    tracer: Tracer, shape: Shape, element: Scalar, order: Order = (), *, zeroed: bool = False
) -> Arr:
    """Returns a new array, in C order by default."""
    rank, ranked = len(shape), sorted(order)
    if list(order) not in (ranked, ranked[::-1]):
        axes = [*(axis for axis in range(rank) if axis not in order), *order]
        packed = allocate(tracer, tuple(shape[axis] for axis in axes), element, zeroed=zeroed)
        restored = [Axis(axes.index(axis), shape[axis], whole=True) for axis in range(rank)]
        return view(tracer, packed, [ZERO] * rank, restored)
    type = Array(element, rank, "C" if list(order) == ranked else "F")
    (value,) = tracer.exiting("alloc", reasons.BAD_SHAPE, shape, [type], zeroed=zeroed, shared=True)
    return Arr(value)


def view(tracer: Tracer, array: Arr, starts: Sequence[Value], axes: Sequence[Axis]) -> Arr:
    source = array.value.array
    extents = [value for axis in axes for value in (axis.length, const(axis.step))]
    type = Array(source.element, len(axes), _layout(source, axes))
    along = tuple(axis.along for axis in axes)
    (value,) = tracer.emit("view", [array.value, *starts, *extents], [type], axes=along)
    return Arr(value, array.writable)


def _layout(source: Array, axes: Sequence[Axis]) -> Layout:
    along, packed = [axis.along for axis in axes], list(range(source.rank))
    if source.layout in "CF":
        packed = packed if source.layout == "C" else packed[::-1]
        layouts: tuple[Layout, Layout] = ("C", "F")
        for layout, step in zip(layouts, (1, -1), strict=True):
            first, *inner = axes[::step]
            trailing = along[::step] == packed[-len(axes) :]
            if trailing and first.step == 1 and all(axis.whole for axis in inner):
                return layout
    if along[-1] is None or along[-1] != source.unit_axis or axes[-1].step != 1:
        return "A"
    return "C" if len(axes) == 1 else "R"


def reshape(tracer: Tracer, array: Value, shape: Shape) -> Value:
    type = Array(array.array.element, len(shape), "C")
    return tracer.emit("reshape", [array, *shape], [type])[0]


def _addressed(tracer: Tracer, array: Value, index: Index) -> Value:
    if len(index) == array.array.rank:
        return array
    return reshape(tracer, array, (size_of(tracer, tracer.dims(array)),))


def load(tracer: Tracer, array: Value, index: Index) -> Num:
    element, operands = array.array.element, [_addressed(tracer, array, index), *index]
    parts = (tracer.emit("load", operands, [element.part], **part)[0] for part in halves(element))
    return Num(element.dtype.type, tuple(parts))


def store(tracer: Tracer, array: Value, index: Index, parts: Sequence[Value]) -> None:
    array = _addressed(tracer, array, index)
    for value, part in zip(parts, halves(array.array.element), strict=True):
        tracer.emit("store", [array, value, *index], **part)
