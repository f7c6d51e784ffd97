"""Reading and writing attributes, as `layouts/meshes/attribute.py` does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from math import prod
from typing import NamedTuple

from jupyter_jit.capture import numbers, reasons
from jupyter_jit.capture.arrays import elementwise, memory, nests, virtual
from jupyter_jit.capture.arrays.indexing import entries_of
from jupyter_jit.capture.arrays.model import Index, rank_of, shape_of, size_of
from jupyter_jit.capture.meshed import Attr
from jupyter_jit.capture.meshes.elements import credit, index_in, slot_for, staged
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Lst, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value, const
from jupyter_jit.ir.fields import with_width
from jupyter_jit.report.layouts import FieldUse, Verb

Parts = Sequence[Value]


class _Window(NamedTuple):
    """The numbers that a key names: an array of this `shape`, from `first` on in a slot's row."""

    values: Value
    slot: Value
    first: Value
    shape: tuple[int, ...]

    def at(self, tracer: Tracer, position: Value) -> Index:
        return (self.slot, tracer.op("add", self.first, position))[: self.values.array.rank]


def _position(tracer: Tracer, index: Sequence[Value], shape: tuple[int, ...]) -> Value:
    """Returns where in a row the numbers at an index begin."""
    position: Value = const(0)
    for i, extent in zip_longest(index, shape, fillvalue=0):
        position = tracer.op("add", tracer.op("mul", position, extent), i)
    return position


def _values(tracer: Tracer, attribute: Attr) -> Value:
    values = attribute.values
    return with_width(tracer, values, prod(attribute.shape)) if attribute.shape else values


def _window(tracer: Tracer, attribute: Attr, key: Sym) -> _Window | None:
    if not (entries := entries_of(key)) or len(entries) > 1 + len(attribute.shape):
        return None
    element, *rest = entries
    place = [index for entry in rest if (index := index_in(tracer, entry))]
    slot = slot_for(tracer, attribute, element)
    if slot is None or len(place) < len(rest):
        return None
    for index, extent in zip(place, attribute.shape, strict=False):
        tracer.check(tracer.op("below", index, extent), reasons.OUT_OF_BOUNDS)
    credit(tracer)
    first = _position(tracer, place, attribute.shape)
    return _Window(_values(tracer, attribute), slot, first, attribute.shape[len(place) :])


def _note(tracer: Tracer, attribute: Attr, verb: Verb) -> None:
    """For the report."""
    name = attribute.values.name or "an attribute"
    tracer.out.field_uses[FieldUse(name, verb, tracer.span)] = None


def get_item(tracer: Tracer, attribute: Attr, key: Sym) -> Sym | None:
    if (window := _window(tracer, attribute, key)) is None:
        return None
    _note(tracer, attribute, "reads")
    source = window._replace(slot=staged(tracer, window.slot)) if attribute.is_local else window

    def load(index: Index) -> Num:
        position = _position(tracer, index, source.shape)
        return memory.load(tracer, source.values, source.at(tracer, position))

    shape = tuple(map(const, source.shape))
    return virtual.define(tracer, shape, load) if shape else load(())


def set_item(tracer: Tracer, attribute: Attr, key: Sym, value: Sym) -> Sym | None:
    tracer.will_have_effect()
    window = _window(tracer, attribute, key)
    converted = window and _converted(tracer, attribute, value, window.shape)
    if not window or not converted:
        return None
    _note(tracer, attribute, "writes")
    for position, parts in enumerate(converted):
        memory.store(tracer, window.values, window.at(tracer, const(position)), parts)
    tracer.had_effect()
    return NONE


def fill(tracer: Tracer, attribute: Attr, value: Sym, /) -> Sym | None:
    tracer.will_have_effect()
    if not (converted := _converted(tracer, attribute, value, attribute.shape)):
        return None
    _note(tracer, attribute, "writes")
    values = _values(tracer, attribute)
    shape = tuple(tracer.dims(values))

    def store(index: Index) -> None:
        if isinstance(value, Num):
            memory.store(tracer, values, index, converted[0])
            return
        for position, parts in enumerate(converted):
            memory.store(tracer, values, (*index, const(position)), parts)

    virtual.credit(tracer, shape)
    nests.each(
        tracer, (size_of(tracer, shape) if isinstance(value, Num) else shape[0],), (0,), store
    )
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
