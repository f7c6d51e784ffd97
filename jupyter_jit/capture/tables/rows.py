"""Rows, and loops over the rows of a frame or the elements of a Series.

A row is a part that may be kept in a variable. Its operands are where it comes from, its position,
and its numbers as they were when it was taken. It reads its other elements when asked for them.
"""

from typing import Any

import numpy as np

from jupyter_jit.capture import arrays, numbers
from jupyter_jit.capture.numbers import Num, casts
from jupyter_jit.capture.symbols import (
    NONE,
    Arr,
    Counted,
    Part,
    Range,
    Ref,
    Sym,
    Tabular,
    Tup,
    integer,
    known,
)
from jupyter_jit.capture.tables import columns, elements, internals, walks
from jupyter_jit.capture.tables.columns import ask, save, settled
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import I64, Const, Value, kinds

ROLES = ("row", "rows", "tuples")
"""A row from `iloc` or `loc`, from `iterrows` and from `itertuples`."""

_WIDEST = 40
_ZERO = Const(I64, 0)
# Guesses, in nanoseconds, of what pandas spends on a row, on an element of one, and on a tuple.
_OF_A_ROW, _OF_A_READ, _OF_A_TUPLE = 15000, 1500, 500
# And of what describing a running iterator, and going on with it, take for each column.
_ON_ENTRY = 10000


def _width(tracer: Tracer, names: Source) -> int | None:
    width = tracer.assumptions.read(f"len({names})", f"len({names.path})")
    count: int = settled(tracer, width, f"is {tracer.assumptions.example(width)}")
    return count if count <= _WIDEST else None


def row_at(tracer: Tracer, frame: Source, position: Value) -> Sym | None:
    """`frame.iloc[position]`."""
    width = _width(tracer, columns.axis(tracer, frame, "columns"))
    common = ask(tracer, _row_kind, f"a row of {frame.path}", frame)
    kind = settled(tracer, common, f"holds {tracer.assumptions.example(common)}")
    if not (width and kind):
        return None
    held: list[Sym] = []
    for number in range(width):
        values = _column_of_frame(tracer, frame, number)
        item = elements.read(tracer, values, position) if isinstance(values, Arr) else NONE
        if kind != "object":
            if not isinstance(item, Num):
                return None
            item = casts.cast(tracer, item, np.dtype(kind).type)
        held.append(item or NONE)
    save(tracer, _OF_A_ROW)
    operands = (Ref(frame), integer(position), Tup(tuple(held)), known(internals.row_at))
    return Part("row", "{3}({0}, {1}, {2})", operands, tracer.site, life="held")


def _row_kind(frame: Any) -> str | None:
    dtype = internals.row_dtype(frame)
    is_plain = isinstance(dtype, np.dtype) and (dtype.kind == "O" or dtype.type in kinds.NUMBERS)
    return dtype.name if is_plain else None


def _column_of_frame(tracer: Tracer, frame: Source, number: int) -> Sym | None:
    labels = columns.axis(tracer, frame, "columns")
    column = columns.locate_column(tracer, labels, integer(number), by_label=False)
    return columns.values_of(tracer, frame, column)


def _column_of_walk(tracer: Tracer, walk: Source, number: int) -> Sym:
    return tracer.inputs.lift(tracer.assumptions.read(f"{walk}.columns[{number}]", "a column"))


def _names(tracer: Tracer, row: Part) -> Source:
    origin = row.operands[0]
    assert isinstance(origin, Ref)
    if row.role == "row":
        return columns.axis(tracer, origin.source, "columns")
    return tracer.assumptions.read(f"{origin.source}.names", "the row.names")


def _element(tracer: Tracer, row: Part, number: int | None) -> Sym | None:
    origin, position, held = row.operands[:3]
    assert isinstance(origin, Ref)
    assert isinstance(position, Num)
    assert isinstance(held, Tup)
    if number is None or not -len(held.items) <= number < len(held.items):
        return None
    number %= len(held.items)
    save(tracer, _OF_A_READ * (row.role != "tuples"))
    if held.items[number] != NONE:
        return held.items[number]
    if row.role == "row":
        return elements.read(
            tracer, _column_of_frame(tracer, origin.source, number), position.value
        )
    values = _column_of_walk(tracer, origin.source, number + (row.role == "rows"))
    date = isinstance(values, Ref) and elements.read_date(tracer, values.source, position.value)
    return date or elements.read(tracer, values, position.value)


def _field(names: tuple[str, ...], name: str) -> int | None:
    return names.index(name) if name in names else None


def _named(tracer: Tracer, row: Part, find: Any, name: str | None) -> Sym | None:
    if name is None:
        return None
    found = ask(
        tracer, find, f"the column {tracer.assumptions.evaluate(name)!r}", _names(tracer, row), name
    )
    number = tracer.assumptions.example(found)
    return _element(tracer, row, settled(tracer, found, f"is at position {number}"))


def attribute(tracer: Tracer, row: Part, name: str) -> Sym | None:
    find = _field if row.role == "tuples" else internals.attribute_of_row
    return _named(tracer, row, find, tracer.assumptions.constant(name))


def get_item(tracer: Tracer, row: Part, key: Sym) -> Sym | None:
    if row.role == "tuples":
        return _element(
            tracer, row, key.constant if isinstance(key, Num) and key.cls is int else None
        )
    return _named(tracer, row, internals.position_of, columns.expression_of(tracer, key))


def take_over(tracer: Tracer, state: Source) -> Counted | None:
    """Takes over an iterator that `walks.describe` has described."""
    read = tracer.assumptions.read
    walk = read(f"{state}[1]", state.path)
    kind = settled(tracer, read(f"{walk}.kind", state.path), "")
    width = _width(tracer, read(f"{walk}.columns", "the columns"))
    if tracer.site in tracer.lessons.opaque or not width:
        return None
    tracer.assumptions.cost += _ON_ENTRY * width
    first = _column_of_walk(tracer, walk, 0)
    if kind == "values":
        return iterate(tracer, first)
    count = tracer.inputs.param(f"len({walk}.columns[0])", I64)
    return Counted(Tabular(Part("walk", "{0}.at", (Ref(walk),), tracer.site)), _ZERO, count)


def iterate(tracer: Tracer, values: Sym | None) -> Counted | None:
    """`iter(series)`, given its values."""
    if isinstance(values, Ref):
        is_plain = ask(tracer, walks.is_column, values.source.path, values.source)
        count = columns.size(tracer, values.source) if settled(tracer, is_plain, "") else None
    else:
        count = arrays.dims(tracer, values)[0] if isinstance(values, Arr) else None
    if values is None or count is None:
        return None
    walk = Part("values", "{1}({0}).at", (values, known(walks.Values)), tracer.site)
    return Counted(Tabular(walk), _ZERO, count)


def _plain(tracer: Tracer, column: Sym, position: Value) -> Sym:
    """Returns what `walks.items_from` would give, if that is a number, and else None."""
    if isinstance(column, Range):
        return integer(tracer.op("add", column.start, tracer.op("mul", column.step, position)))
    item = elements.read(tracer, column, position) if isinstance(column, Arr) else None
    return (isinstance(item, Num) and numbers.method(tracer, item, "item", [])) or NONE


def item_at(tracer: Tracer, stream: Tabular, position: Value) -> Sym:
    walk, origin = stream.walk, stream.walk.operands[0]
    if walk.role == "values" or not isinstance(origin, Ref):
        return _item(tracer, origin, position)
    example = tracer.assumptions.example(origin.source)
    kind, width = example.kind, len(example.columns)
    listed = [_column_of_walk(tracer, origin.source, number) for number in range(width)]
    if kind == "tuples":
        held = [_plain(tracer, column, position) for column in listed]
    else:
        held = [
            (isinstance(column, Arr) and elements.read(tracer, column, position)) or NONE
            for column in listed[1:]
        ]
    save(tracer, _OF_A_TUPLE if kind == "tuples" else _OF_A_ROW)
    operands = (origin, integer(position), Tup(tuple(held)))
    row = Part(kind, "{0}.item({1}, {2})", operands, walk.site, life="held")
    if kind == "tuples":
        return row
    return Tup((_item(tracer, listed[0], position), row))


def _item(tracer: Tracer, column: Sym, position: Value) -> Sym:
    number = _plain(tracer, column, position)
    return elements.peek(tracer, column, position) if number == NONE else number


def items_of(tracer: Tracer, row: Sym) -> Sym:
    """Returns a row of `itertuples` as a plain tuple, and all else as it is."""
    match row:
        case Part("tuples", _, (Ref(walk), Num() as position, Tup(held))):
            listed = (_column_of_walk(tracer, walk, number) for number in range(len(held)))
            items = (
                elements.peek(tracer, column, position.value) if item == NONE else item
                for item, column in zip(held, listed, strict=True)
            )
            return Tup(tuple(items))
    return row
