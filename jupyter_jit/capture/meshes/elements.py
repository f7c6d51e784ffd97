"""Elements and their relations, as `layouts/meshes/elements.py` has them."""

from jupyter_jit.capture import numbers, objects, reasons
from jupyter_jit.capture.meshed import AllOf, Around, Meshed, OneOf
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Sym, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Array, Type, Value, const
from jupyter_jit.ir.fields import with_width
from jupyter_jit.ir.terms import Terms
from jupyter_jit.ir.types import I32
from jupyter_jit.layouts.meshes.elements import RELATIONS, kind_named
from jupyter_jit.layouts.meshes.topology import width

SLOTS, OFFSETS, RUNS = Array(I32, 1, "C"), Array(I64, 1, "C"), Array(I64, 3, "C")
_PARTS = Array(I32, 2, "C")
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
        return Around(element.topology, kind, source, slot, _ZERO, const(width(source, kind)))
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
    terms, source, kind = Terms(tracer), around.source, around.kind
    if source is None:
        slot = position
    elif source <= kind:
        targets = table(tracer, around, f"relation({source}, {kind}).targets", SLOTS)
        slot = terms.load(targets, terms.term(around.start) + terms.term(position)).value
    else:
        parts = table(tracer, around, f"parts({source}, {kind})", _PARTS)
        slot = terms.load(
            with_width(tracer, parts, width(source, kind)), around.slot, position
        ).value
        if patch := _patch_of(tracer, around):
            slot = tracer.op(
                "in_patch", table(tracer, around, f"touched({kind})", RUNS), patch, slot
            )
    return OneOf(around.topology, kind, slot)


def _patch_of(tracer: Tracer, around: Around) -> Value | None:
    """Returns the patch in hand, if these are the parts of a loop's element, or of one of those."""
    slot = around.slot
    if marked := slot.made_by("in_patch"):
        return marked.operands[1]
    if not ((loop := slot.made_by("for")) and slot is loop.index):
        return None
    owned = table(tracer, around, f"numbering({around.source}).owned", RUNS)
    largest = table(tracer, around, f"numbering({around.source}).largest", I64)
    return tracer.op("patch_of", owned, table(tracer, around, "waves()", OFFSETS), largest, slot)


def equal(tracer: Tracer, a: Sym, b: Sym) -> Value | None:
    if (
        isinstance(a, OneOf)
        and isinstance(b, OneOf)
        and (a.topology, a.kind) == (b.topology, b.kind)
    ):
        return tracer.op("eq", a.slot, b.slot)
    return None
