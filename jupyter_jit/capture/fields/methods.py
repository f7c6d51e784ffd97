"""A field's attributes and methods, and the access flags. A rule has the method's own signature."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from jupyter_jit import layouts
from jupyter_jit.capture import reasons, signatures
from jupyter_jit.capture.arrays import memory, nests
from jupyter_jit.capture.arrays.arguments import whole_number
from jupyter_jit.capture.arrays.memory import Axis
from jupyter_jit.capture.arrays.model import c_order
from jupyter_jit.capture.fields import accesses
from jupyter_jit.capture.fields.accesses import admit_change, note, walks_of
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Arr, Fld, Method, Sym, Tup, boolean, integer, literal
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Const, Value, const
from jupyter_jit.ir.fields import Cell, Walks
from jupyter_jit.ir.terms import Number, Term, value_of
from jupyter_jit.layouts.field import WIDEST_HALO
from jupyter_jit.layouts.index import PAGES

_ONE = integer(1)


def attribute(field: Fld, name: str) -> Sym | None:
    g = field.geometry
    constants = {"shape": g.shape, "ndim": g.rank, "dtype": accesses.element_of(field.format).dtype}
    if name in constants:
        return literal(constants[name])
    return Method(field, name) if name in _METHODS else None


def call_method(
    tracer: Tracer, field: Fld, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    return signatures.apply(_METHODS[name], tracer, [field, *args], keywords)


def _cell(tracer: Tracer, field: Fld, index: Sequence[Sym], *, owner: bool = False) -> Cell | None:
    """Returns the cell at an index or, for an `owner`, the index of a list."""
    g = field.geometry
    entries = index[0].items if len(index) == 1 and isinstance(index[0], Tup) else index
    if owner and not g.lists:
        return None
    return accesses.checked(tracer, entries, g.bounds[: g.rank - owner])


def _is_active(tracer: Tracer, field: Fld, /, *index: Sym) -> Sym | None:
    if (cell := _cell(tracer, field, index)) is None:
        return None
    walks = walks_of(tracer, field)
    note(tracer, field, "reads")
    return boolean(walks.is_active(*walks.locate(cell)).value)


def _activate(tracer: Tracer, field: Fld, /, *index: Sym) -> Sym | None:
    admit_change(tracer, field)
    if (cell := _cell(tracer, field, index)) is None:
        return None
    accesses.activate(tracer, field, cell)
    tracer.had_effect()
    return NONE


def _length(tracer: Tracer, field: Fld, /, *index: Sym) -> Sym | None:
    owner = _cell(tracer, field, index, owner=True)
    note(tracer, field, "reads")
    return None if owner is None else integer(walks_of(tracer, field).length(owner).value)


def _append(tracer: Tracer, field: Fld, /, *arguments: Sym) -> Sym | None:
    admit_change(tracer, field)
    if not arguments or (owner := _cell(tracer, field, arguments[:-1], owner=True)) is None:
        return None
    walks = walks_of(tracer, field)
    length = walks.length(owner)
    tracer.check(length.below(field.geometry.bounds[-1][1]).value, reasons.OUT_OF_BOUNDS)
    component = None if field.format.vector else walks.term(0)
    done = accesses.write(tracer, field, [*owner, length], component, arguments[-1])
    return done and integer(length.value)


def _deactivate(tracer: Tracer, field: Fld, /, *index: Sym) -> Sym | None:
    admit_change(tracer, field)
    if (cell := _cell(tracer, field, index)) is None:
        return None
    walks = walks_of(tracer, field)
    note(tracer, field, "deactivates")
    if field.geometry.lists:
        *owner, last = cell
        with walks.unless((length := walks.length(owner)) <= last):
            walks.store(walks.index.lengths, last, walks.locate([*owner, 0])[0])
            with walks.counting(last, length) as k:
                _switch_off(tracer, field, walks, [*owner, k])
    else:
        _switch_off(tracer, field, walks, cell)
    tracer.had_effect()
    return NONE


def _switch_off(tracer: Tracer, field: Fld, walks: Walks, cell: Cell) -> None:
    g, (block, place) = field.geometry, walks.locate(cell)
    with walks.unless(~walks.is_active(block, place)):
        flag = g.flag_of(block, place)
        walks.store(walks.index.flags, int(not g.unit), *flag, deactivates=True)
        if g.unit and not g.is_masked:
            _zero_blocks(tracer, field, walks, flag[0] * g.blocks_per_unit, g.blocks_per_unit)
            return
        _zero_cell(tracer, field, block, place)


def _zero_cell(tracer: Tracer, field: Fld, block: Term, place: Term) -> None:
    for format, plane in zip(field.formats, field.planes, strict=True):
        sibling = replace(field, format=format, plane=plane)
        zeros = [const(0)] if format.bits else _zeros(plane)
        for component in range(format.components):
            accesses.store(tracer, sibling, zeros, component, block, place)


def _clear(tracer: Tracer, field: Fld, /) -> Sym:
    admit_change(tracer, field)
    walks, g = walks_of(tracer, field), field.geometry
    note(tracer, field, "deactivates")
    used = walks.load(walks.index.counts, PAGES) * g.blocks_per_page
    if tracer.out.is_for_gpu:
        _zero_all(tracer, field, used)
    else:
        with walks.counting(0, used) as block, walks.unless(~walks.has_active_cell(block)):
            _zero_blocks(tracer, field, walks, block, 1)
    if g.unit:
        _zero_rows(tracer, walks.index.flags, (), 0, used // g.blocks_per_unit)
    if g.lists:
        _zero_rows(tracer, walks.index.lengths, (), 0, used)
    tracer.had_effect()
    return NONE


def _zeros(array: Value) -> list[Value]:
    element = array.array.element
    return [Const(element.part)] * (1 + (element.kind == "c"))


def _zero_all(tracer: Tracer, field: Fld, blocks: Term) -> None:
    """A loop for each plane, which a GPU is through sooner than it could pick the active blocks."""
    for format, plane in zip(field.formats, field.planes, strict=True):
        shape = const(format.components), blocks.value, const(format.words(field.geometry.cells))
        store = partial(memory.store, tracer, plane, parts=_zeros(plane))
        nests.each(tracer, shape, c_order(shape), store)


def _zero_blocks(tracer: Tracer, field: Fld, walks: Walks, first: Term, count: Number) -> None:
    if field.plane.array.layout == "C":
        for format, plane in zip(field.formats, field.planes, strict=True):
            with walks.counting(0, format.components) as each:
                _zero_rows(tracer, plane, [each.value], first, count)
        return
    with (
        walks.counting(first, first + walks.term(count)) as block,
        walks.counting(0, field.geometry.cells) as place,
    ):
        _zero_cell(tracer, field, block, place)


def _zero_rows(
    tracer: Tracer, array: Value, outer: Sequence[Value], first: Number, count: Number
) -> None:
    """Fills a range of the axis after those that are given."""
    axis, extents = len(outer), tracer.dims(array)
    inner = [Axis(n, extents[n], whole=True) for n in range(axis + 1, len(extents))]
    starts = [*outer, value_of(first), *[const(0)] * len(inner)]
    rows = memory.view(tracer, Arr(array), starts, [Axis(axis, value_of(count)), *inner])
    tracer.emit("fill", [rows.value, *_zeros(array)], deactivates=True)


def _read_only(tracer: Tracer, field: Sym) -> Sym | None:
    if not isinstance(field, Fld):
        return None
    return replace(field, access=field.access._replace(read_only=True))


def _block_local(tracer: Tracer, field: Sym, halo: Sym = _ONE) -> Sym | None:
    width = whole_number(tracer, halo)
    if not isinstance(field, Fld) or width is None or not 0 <= width <= WIDEST_HALO:
        return None
    return replace(field, access=field.access._replace(halo=width))


_METHODS: dict[str, Rule] = {
    "is_active": _is_active,
    "activate": _activate,
    "deactivate": _deactivate,
    "clear": _clear,
    "length": _length,
    "append": _append,
}
FUNCTIONS: dict[Any, Rule] = {layouts.read_only: _read_only, layouts.block_local: _block_local}
