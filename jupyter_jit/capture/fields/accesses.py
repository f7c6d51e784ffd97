"""Reading and writing a field's cells, as `layouts/field.py` does."""

from collections.abc import Sequence
from typing import Any

from jupyter_jit.capture import numbers, reasons
from jupyter_jit.capture.arrays import assignment, virtual
from jupyter_jit.capture.arrays.indexing import entries_of
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Fld, Lst, Sym, Tup
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import BOOL, F64, I64, Scalar, Value, const
from jupyter_jit.ir.fields import Cell, Walks, index_of
from jupyter_jit.ir.operations import halves
from jupyter_jit.ir.terms import Number, Term, value_of
from jupyter_jit.ir.types import scalar_of
from jupyter_jit.layouts.index import Index
from jupyter_jit.layouts.planes import Format
from jupyter_jit.report.layouts import FieldUse, Verb

# A guess, in nanoseconds, of what Python spends on finding a cell.
_PER_ACCESS = 3000

Parts = Sequence[Value]
"""What a plane keeps of one number: its code, itself, or its two halves."""


def walks_of(tracer: Tracer, field: Fld) -> Walks:
    tracer.out.savings[tracer.innermost_loop] += round(_PER_ACCESS * tracer.path.weight)
    return Walks(tracer, field.geometry, Index(*field.index))


def note(tracer: Tracer, field: Fld, verb: Verb) -> None:
    """For the report."""
    tracer.out.field_uses[FieldUse(field.plane.name or "a field", verb, tracer.span)] = None


def element_of(format: Format) -> Scalar:
    element = scalar_of(format.dtype)
    assert element
    return element


def checked(
    tracer: Tracer, entries: Sequence[Sym], bounds: Sequence[tuple[int, int]]
) -> list[Term] | None:
    """Returns one index for each pair of bounds, and exits unless it is within them."""
    given = [x for x in entries if isinstance(x, Num) and (x.type.is_integer or x.cls is bool)]
    if not len(given) == len(entries) == len(bounds):
        return None
    index = []
    for entry, (start, stop) in zip(given, bounds, strict=True):
        i = numbers.index(tracer, entry)
        assert i
        inside = tracer.op("within", i, start, stop) if start else tracer.op("below", i, stop)
        tracer.check(inside, reasons.OUT_OF_BOUNDS)
        index.append(Term(tracer, i))
    return index


def _element(tracer: Tracer, field: Fld, key: Sym) -> tuple[Cell, Term | None] | None:
    """Returns the cell that a key names, and which of its numbers unless it is a whole vector."""
    entries, bounds, vector = entries_of(key), field.geometry.bounds, field.format.vector
    if vector and len(entries) == len(bounds) + 1:
        index = checked(tracer, entries, [*bounds, (0, vector[0])])
        return None if index is None else (index[:-1], index[-1])
    cell = checked(tracer, entries, bounds)
    return None if cell is None else (cell, None if vector else Term(tracer, const(0)))


def get_item(tracer: Tracer, field: Fld, key: Sym) -> Sym | None:
    if (found := _element(tracer, field, key)) is None:
        return None
    cell, component = found
    note(tracer, field, "reads")
    block, place = walks_of(tracer, field).locate(cell)
    if component is not None:
        return _load(tracer, field, component, block, place)
    shape = (const(field.format.components),)
    return virtual.define(tracer, shape, lambda i: _load(tracer, field, i[0], block, place))


def _load(tracer: Tracer, field: Fld, component: Number, block: Term, place: Term) -> Num:
    format, element, stored = field.format, element_of(field.format), field.plane.array.element
    operands = [field.plane, *map(value_of, (component, block, place // format.per_word))]
    attrs = _attrs(field)
    parts = [
        tracer.emit("load", operands, [stored.part], **attrs, **half)[0] for half in halves(stored)
    ]
    if format.bits:
        number = format.extract(Term(tracer, tracer.cast(parts[0], I64)), place).value
        if format.step:
            number = tracer.op("mul", tracer.cast(number, F64), format.step)
        parts = [tracer.cast(number, element)]
    return Num(element.dtype.type, tuple(parts))


def _attrs(field: Fld) -> dict[str, Any]:
    attrs: dict[str, Any] = {"field": "..."}
    if field.plane.array.layout == "C":
        attrs["width"] = field.format.words(field.geometry.cells)
    return attrs | {"halo": field.access.halo} if field.access.halo else attrs


def set_item(tracer: Tracer, field: Fld, key: Sym, value: Sym) -> Sym | None:
    admit_change(tracer, field)
    found = _element(tracer, field, key)
    return None if found is None else write(tracer, field, *found, value)


def admit_change(tracer: Tracer, field: Fld) -> None:
    tracer.will_have_effect()
    if field.access.read_only:
        raise Stop(reasons.READ_ONLY)


def write(tracer: Tracer, field: Fld, cell: Cell, component: Term | None, value: Sym) -> Sym | None:
    """All that can fail comes before the cell is activated."""
    format = field.format
    given = [value] if component is not None else _spread(tracer, format, value)
    kept = [parts for each in given if (parts := _encoded(tracer, format, each))]
    if not kept or len(kept) < len(given):
        return None
    note(tracer, field, "writes")
    block, place = activate(tracer, field, cell)
    for n, parts in enumerate(kept):
        at = n if component is None else component, block, place
        store(tracer, field, parts, *at)
    tracer.had_effect()
    return NONE


def activate(tracer: Tracer, field: Fld, cell: Cell) -> tuple[Term, Term]:
    g = field.geometry
    block, place = walks_of(tracer, field).locate(cell)
    if not g.unit:
        return block, place
    listed = cell[0].value.made_by("listed")
    is_in_hand = listed and listed.results == [i.value for i in cell]
    if not (listed and is_in_hand and index_of(listed).flags is Index(*field.index).flags):
        note(tracer, field, "activates")
    operands = [*field.index, *map(value_of, (block, place, *cell))]
    (active,) = tracer.exiting("activate", reasons.NO_ROOM, operands, [I64], geometry=g.literal)
    return Term(tracer, active), place


def store(
    tracer: Tracer, field: Fld, parts: Parts, component: Number, block: Term, place: Term
) -> None:
    format, plane, stored = field.format, field.plane, field.plane.array.element
    index, attrs = [*map(value_of, (component, block, place // format.per_word))], _attrs(field)
    if format.bits:
        word = tracer.cast(tracer.emit("load", [plane, *index], [stored], **attrs)[0], I64)
        changed = format.insert(Term(tracer, word), place, Term(tracer, parts[0]))
        parts = [tracer.cast(changed.value, stored)]
    for part, half in zip(parts, halves(stored), strict=True):
        tracer.emit("store", [plane, part, *index], **attrs, **half)


def _spread(tracer: Tracer, format: Format, value: Sym) -> Sequence[Sym]:
    """Returns what each component of a vector is assigned, or nothing if only NumPy can tell."""
    size = format.components
    if isinstance(value, Tup | Lst):
        return value.items if len(value.items) == size else ()
    if isinstance(value, AnyArray):
        order = (0,) * (size > 1)
        fitted = assignment.fitted(tracer, value, element_of(format), (const(size),), order)
        return virtual.elements(tracer, fitted, (size,)) if fitted else ()
    return [value] * size


def _encoded(tracer: Tracer, format: Format, value: Sym) -> Parts | None:
    element = element_of(format)
    parts = numbers.element(tracer, value, element) if isinstance(value, Num) else None
    if not parts or not format.bits:
        return parts
    code = tracer.cast(parts[0], F64 if element != BOOL else I64)
    if format.step:
        code = tracer.op("rint", tracer.op("div", code, format.step))
    fits = tracer.op("le", format.codes.start, code), tracer.op("lt", code, format.codes.stop)
    tracer.check(tracer.all(*fits), reasons.TOO_FEW_BITS)
    return [tracer.cast(code, I64)]
