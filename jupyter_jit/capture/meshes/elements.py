"""Elements and their relations, as `layouts/meshes/elements.py` has them."""

from jupyter_jit.capture import numbers, objects, reasons
from jupyter_jit.capture.meshed import AllOf, Around, Meshed, OneOf
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Array, Type, Value, const
from jupyter_jit.ir.terms import Terms
from jupyter_jit.ir.types import I32
from jupyter_jit.layouts.meshes.elements import RELATIONS, kind_named
from jupyter_jit.layouts.meshes.topology import width

SLOTS, OFFSETS, RUNS = Array(I32, 1, "C"), Array(I64, 1, "C"), Array(I64, 3, "C")
_MEMBERS = Array(I32, 2, "C")
_ZERO = const(0)
# A guess, in nanoseconds, of what Python spends on an element or an attribute's value.
_PER_STEP = 700


def table(tracer: Tracer, symbol: Meshed, expression: str, type: Type) -> Value:
    """Returns something of the topology, which makes it when the region is first entered."""
    return tracer.inputs.param(f"{symbol.topology}.{expression}", type)


def credit(tracer: Tracer) -> None:
    tracer.out.savings[tracer.innermost_loop] += round(_PER_STEP * tracer.path.weight)


def index_in(tracer: Tracer, key: Sym) -> Value | None:
    is_index = isinstance(key, Num) and (key.type.is_integer or key.cls is bool)
    return numbers.index(tracer, key) if isinstance(key, Num) and is_index else None


def numbered(tracer: Tracer, symbol: Meshed, key: Sym) -> Value | None:
    """Returns the slot of the element that has this number, or exits if none has."""
    if (number := index_in(tracer, key)) is None:
        return None
    slots = table(tracer, symbol, f"numbering({symbol.kind}).slots", SLOTS)
    tracer.check(tracer.op("below", number, *tracer.dims(slots)), reasons.OUT_OF_BOUNDS)
    return Terms(tracer).load(slots, number).value


def slot_for(tracer: Tracer, symbol: Meshed, key: Sym) -> Value | None:
    """The same, where the key may also be one of the symbol's own elements."""
    if isinstance(key, OneOf) and (key.topology, key.kind) == (symbol.topology, symbol.kind):
        return key.slot
    return numbered(tracer, symbol, key)


def attribute(tracer: Tracer, element: OneOf, name: str) -> Sym | None:
    terms, source, slot = Terms(tracer), element.kind, element.slot
    if name == "index":
        credit(tracer)
        return integer(
            terms.load(table(tracer, element, f"numbering({source}).numbers", SLOTS), slot).value
        )
    if name not in RELATIONS:
        return None
    credit(tracer)
    kind = kind_named(name, tracer.assumptions.example(element.topology).rank)
    if source > kind:
        parts = const(width(source, kind))
        return Around(element.topology, kind, source, slot, tracer.op("mul", slot, parts), parts)
    starts = table(tracer, element, f"relation({source}, {kind}).starts", OFFSETS)
    widest = table(tracer, element, f"relation({source}, {kind}).widest", I64)
    start = terms.load(starts, slot)
    count = (terms.load(starts, terms.term(slot) + 1) - start).value
    return Around(
        element.topology,
        kind,
        source,
        slot,
        start.value,
        tracer.op("min", count, widest, tight=True),
    )


def size(tracer: Tracer, symbol: Meshed) -> Value | None:
    if isinstance(symbol, AllOf):
        return tracer.dims(table(tracer, symbol, f"numbering({symbol.kind}).slots", SLOTS))[0]
    return symbol.count if isinstance(symbol, Around) else None


def sequence_of(tracer: Tracer, symbol: Sym) -> Sym:
    """Returns what a loop over a symbol goes over."""
    if not isinstance(symbol, AllOf):
        return symbol
    count = size(tracer, symbol)
    assert count
    return Around(symbol.topology, symbol.kind, None, _ZERO, _ZERO, count)


def get_item(tracer: Tracer, holder: Meshed, key: Sym) -> Sym | None:
    if isinstance(holder, AllOf):
        slot = numbered(tracer, holder, key)
        return OneOf(holder.topology, holder.kind, slot) if slot else None
    index = index_in(tracer, key)
    if not isinstance(holder, Around) or holder.source is None or index is None:
        return None
    return item_at(tracer, holder, objects.position(tracer, index, holder.count))


def item_at(tracer: Tracer, around: Around, position: Value) -> OneOf:
    """The position is in range."""
    credit(tracer)
    source, kind = around.source, around.kind
    if source is None:
        return OneOf(around.topology, kind, position)
    slot = _entry(tracer, around, position, f"relation({source}, {kind}).targets")
    marked = around.slot.made_by("in_patch")
    if source > kind and (patch := marked.operands[1] if marked else _patch_of(tracer, around)):
        slot = tracer.op("in_patch", table(tracer, around, f"touched({kind})", RUNS), patch, slot)
    tracer.relatives[slot] = around, position
    return OneOf(around.topology, kind, slot)


def staged(tracer: Tracer, slot: Value) -> Value:
    """Says where a slot is among the members of its patch, if a loop's element is related to it."""
    around, position = tracer.relatives.get(slot, (None, slot))
    if around is None or not (patch := _patch_of(tracer, around)):
        return slot
    staging = f"staging({around.source}, {around.kind})"
    members = table(tracer, around, f"{staging}.members", _MEMBERS)
    return tracer.op(
        "member", members, patch, _entry(tracer, around, position, f"{staging}.places"), slot
    )


def _entry(tracer: Tracer, around: Around, position: Value, expression: str) -> Value:
    """Reads a table that is laid out as a relation's targets are."""
    terms = Terms(tracer)
    return terms.load(
        table(tracer, around, expression, SLOTS), terms.term(around.start) + terms.term(position)
    ).value


def _patch_of(tracer: Tracer, around: Around) -> Value | None:
    """Returns the patch in hand, if this is a relation of a loop's own element."""
    if not ((loop := around.slot.made_by("for")) and around.slot is loop.index):
        return None
    owned = table(tracer, around, f"numbering({around.source}).owned", RUNS)
    largest = table(tracer, around, f"numbering({around.source}).largest", I64)
    waves = table(tracer, around, "waves()", OFFSETS)
    return tracer.op("patch_of", owned, waves, largest, around.slot)


def equal(tracer: Tracer, a: Sym, b: Sym) -> Value | None:
    if isinstance(a, OneOf) and isinstance(b, OneOf) and (other := slot_for(tracer, a, b)):
        return tracer.op("eq", a.slot, other)
    return None
