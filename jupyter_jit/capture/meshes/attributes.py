"""Reading and writing attributes, as `layouts/meshes/attribute.py` does."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from jupyter_jit.capture import numbers, reasons
from jupyter_jit.capture.arrays import elementwise, memory, nests, virtual
from jupyter_jit.capture.arrays.indexing import entries_of
from jupyter_jit.capture.arrays.model import Index, c_order, position_of, rank_of, shape_of, size_of
from jupyter_jit.capture.meshed import Attr, OneOf
from jupyter_jit.capture.meshes.elements import credit, index_in, numbered, staged
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Lst, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value, const
from jupyter_jit.ir.fields import with_width
from jupyter_jit.report.layouts import FieldUse, Verb

Parts = Sequence[Value]


class _Window:
    """The numbers that a key names: those from `first` on in a slot's row, under a `shape`."""

    def __init__(
        self, tracer: Tracer, attribute: Attr, slot: Value, place: Sequence[Value]
    ) -> None:
        self.tracer, self.slot = tracer, slot
        self.values, self.shape = _values(tracer, attribute), attribute.shape[len(place) :]
        corner = (*place, *[const(0)] * len(self.shape))
        self.first = (
            position_of(tracer, corner, tuple(map(const, attribute.shape))) if corner else None
        )

    def index(self, position: Value) -> Index:
        if self.first is None:
            return (self.slot,)
        return self.slot, self.tracer.op("add", self.first, position)


def _values(tracer: Tracer, attribute: Attr) -> Value:
    values = attribute.values
    return with_width(tracer, values, prod(attribute.shape)) if attribute.shape else values


def _window(tracer: Tracer, attribute: Attr, key: Sym) -> _Window | None:
    if not (entries := entries_of(key)) or len(entries) > 1 + len(attribute.shape):
        return None
    element, *rest = entries
    place = [index for entry in rest if (index := index_in(tracer, entry))]
    is_own = isinstance(element, OneOf) and (element.topology, element.kind) == (
        attribute.topology,
        attribute.kind,
    )
    slot = (
        element.slot
        if isinstance(element, OneOf) and is_own
        else numbered(tracer, attribute, element)
    )
    if slot is None or len(place) < len(rest):
        return None
    for index, extent in zip(place, attribute.shape, strict=False):
        tracer.check(tracer.op("below", index, extent), reasons.OUT_OF_BOUNDS)
    credit(tracer)
    return _Window(tracer, attribute, slot, place)


def _note(tracer: Tracer, attribute: Attr, verb: Verb) -> None:
    """For the report."""
    tracer.out.field_uses[FieldUse(attribute.values.name or "an attribute", verb, tracer.span)] = (
        None
    )


def get_item(tracer: Tracer, attribute: Attr, key: Sym) -> Sym | None:
    if (window := _window(tracer, attribute, key)) is None:
        return None
    _note(tracer, attribute, "reads")
    shape = tuple(map(const, window.shape))
    if attribute.is_local:
        window.slot = staged(tracer, window.slot)

    def load(index: Index) -> Num:
        position = position_of(tracer, index, shape) if shape else const(0)
        return memory.load(tracer, window.values, window.index(position))

    return virtual.define(tracer, shape, load) if shape else load(())


def set_item(tracer: Tracer, attribute: Attr, key: Sym, value: Sym) -> Sym | None:
    tracer.will_have_effect()
    window = _window(tracer, attribute, key)
    converted = window and _converted(tracer, attribute, value, window.shape)
    if not window or not converted:
        return None
    _note(tracer, attribute, "writes")
    for position, parts in enumerate(converted):
        memory.store(tracer, window.values, window.index(const(position)), parts)
    tracer.had_effect()
    return NONE


def fill(tracer: Tracer, attribute: Attr, value: Sym, /) -> Sym | None:
    tracer.will_have_effect()
    if not (converted := _converted(tracer, attribute, value, attribute.shape)):
        return None
    _note(tracer, attribute, "writes")
    values = _values(tracer, attribute)
    whole = tuple(tracer.dims(values))
    shape = (size_of(tracer, whole),) if isinstance(value, Num) else whole

    def store(index: Index) -> None:
        # A row is short, so its numbers get no loop.
        position = getattr(index[-1], "value", 0) if index[1:] else 0
        memory.store(tracer, values, index, converted[position])

    virtual.credit(tracer, shape)
    nests.each(tracer, shape, c_order(shape), store)
    tracer.had_effect()
    return NONE


def _converted(
    tracer: Tracer, attribute: Attr, value: Sym, shape: tuple[int, ...]
) -> list[Parts] | None:
    """Returns what each number is assigned. All that can fail comes before any is stored."""
    given = [value] * prod(shape) if isinstance(value, Num) else _items(tracer, value, shape)
    element = attribute.values.array.element
    converted = [numbers.element(tracer, each, element) for each in given if isinstance(each, Num)]
    kept: list[Parts] = [parts for parts in converted if parts]
    return kept if len(kept) == prod(shape) else None


def _items(tracer: Tracer, value: Sym, shape: tuple[int, ...]) -> Sequence[Sym]:
    """Returns the numbers of something that has this shape, or nothing if only NumPy can tell."""
    if not shape:
        return [value]
    if isinstance(value, Tup | Lst) and len(value.items) == shape[0]:
        return [each for item in value.items for each in _items(tracer, item, shape[1:])]
    if not isinstance(value, AnyArray) or rank_of(value) != len(shape):
        return ()
    pairs = zip(shape_of(tracer, value), map(const, shape), strict=True)
    return (
        virtual.elements(tracer, value, shape)
        if all(elementwise.match(tracer, *pair) for pair in pairs)
        else ()
    )


def local(tracer: Tracer, attribute: Sym) -> Sym | None:
    return replace(attribute, is_local=True) if isinstance(attribute, Attr) else None
