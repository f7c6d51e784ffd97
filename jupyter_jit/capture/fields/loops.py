"""Loops over a field. They go by the same list of active blocks as `layouts/cells.py`."""

from collections.abc import Iterable

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.arrays import memory
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.fields.accesses import note, walks_of
from jupyter_jit.capture.symbols import (
    Arr,
    Counted,
    Fld,
    Obj,
    Sym,
    Tup,
    Visiting,
    class_of,
    integer,
)
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import BOOL, I64, TRUE, Array, Const, Value, const, kinds
from jupyter_jit.ir.fields import Walks
from jupyter_jit.ir.terms import Term
from jupyter_jit.layouts import Field
from jupyter_jit.layouts.index import ROWS, SORTED

_CORNERS, _VISITED = Array(I64, 2, "C"), Array(BOOL, 1, "C")


def require_layouts(symbols: Iterable[Sym]) -> None:
    """Leaves a loop to its own probe, which can guard the fields that it finds, if we cannot."""
    options = (option for symbol in symbols for option in forms.options_of(symbol))
    if any(isinstance(option, Obj) and option.cls in kinds.LAID_OUT for option in options):
        raise Stop(reasons.OTHER_LAYOUT)


def iterate(tracer: Tracer, symbol: Sym) -> Counted | None:
    """`iter(symbol)`, if that is a field."""
    if isinstance(symbol, Fld):
        return _begin_loop(tracer, symbol)
    if any(class_of(option) is Field for option in forms.options_of(symbol)):
        raise Stop(reasons.OTHER_LAYOUT)
    return None


def _begin_loop(tracer: Tracer, field: Fld) -> Counted:
    walks, g = walks_of(tracer, field), field.geometry
    directory, rows = walks.index.in_order, walks.load(walks.index.counts, ROWS)
    with walks.unless(rows.equals(walks.load(walks.index.counts, SORTED))):
        _sort(tracer, walks, rows)
    corners = memory.allocate(tracer, (rows.value, const(g.rank)), I64).value
    visited: Value = Const(_VISITED)
    if g.is_masked:
        visited = memory.allocate(tracer, ((rows * g.cells).value,), BOOL).value
    with walks.loop([0], 0, rows) as listing:
        row, count = map(walks.term, listing.body.params)
        block = walks.load(directory, row, g.rank)
        walks.leave_if(~walks.has_active_cell(block), listing, count)
        for axis in range(g.rank):
            walks.store(corners, walks.load(directory, row, axis), count, axis)
        if g.is_masked:
            size = const(g.cells)
            target = memory.view(tracer, Arr(visited), [(count * g.cells).value], [Axis(0, size)])
            flags = Arr(walks.index.flags)
            source = memory.view(tracer, flags, [block.value, const(0)], [Axis(1, size)])
            tracer.emit("copy", [target.value, source.value])
        walks.leave(listing, count + 1)
    stream = Visiting(field, corners, visited, listing.result)
    return Counted(stream, const(0), tracer.op("mul", listing.result, g.cells))


def _sort(tracer: Tracer, walks: Walks, rows: Term) -> None:
    """Brings `in_order` up to date, which changes nothing that Python can see."""
    index, columns = walks.index, walks.geometry.rank + 1
    scratch = memory.allocate(tracer, (rows.value, const(columns)), I64).value
    axes = [Axis(0, rows.value), Axis(1, const(columns), whole=True)]
    source, target = (
        memory.view(tracer, Arr(table), [const(0)] * 2, axes).value
        for table in (index.directory, index.in_order)
    )
    tracer.emit("copy", [scratch, source])
    tracer.emit("sort_rows", [scratch, rows.value], columns=columns)
    tracer.emit("copy", [target, scratch])
    walks.store(index.counts, rows, SORTED)


def take_over(tracer: Tracer, state: Source) -> Counted | None:
    """Goes on with a running iterator, which `cpython.iterator_state` has described."""
    inputs, cells = tracer.inputs, f"{state}[1]"
    example = tracer.assumptions.evaluate(f"{cells}._field")
    name = inputs.name_of(example, tracer.root) or example.name
    field = inputs.lift(tracer.assumptions.read(f"{cells}._field", name))
    assert isinstance(field, Fld)
    g, corners = field.geometry, inputs.param(f"{cells}._corners", _CORNERS)
    visited = inputs.param(f"{cells}._visited", _VISITED) if g.is_masked else Const(_VISITED)
    count, position = tracer.op("dim", corners, axis=0), inputs.param(f"{cells}._position", I64)
    stream = Visiting(field, corners, visited, count)
    return Counted(stream, position, tracer.op("mul", count, g.cells))


def is_visited(tracer: Tracer, stream: Visiting, position: Value) -> Value:
    if not stream.field.geometry.is_masked:
        return TRUE
    return tracer.emit("load", [stream.visited, position], [BOOL])[0]


def cell_at(tracer: Tracer, stream: Visiting, position: Value) -> Sym:
    g = stream.field.geometry
    note(tracer, stream.field, "visits")
    operands = [*stream.field.index, stream.corners, position]
    cell = [*map(integer, tracer.emit("listed", operands, [I64] * g.rank, geometry=g.literal))]
    return Tup(tuple(cell)) if cell[1:] else cell[0]
