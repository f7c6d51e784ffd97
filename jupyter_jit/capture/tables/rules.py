"""Attributes, items and methods of tables and their parts.

A part's role is `column`, `window` (a slice of a Series), `row`, or the attribute that it is.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jupyter_jit.capture import arrays, guesses, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    Arr,
    Counted,
    Counting,
    Part,
    Ref,
    Slice,
    Sym,
    Tup,
    integer,
    known,
)
from jupyter_jit.capture.tables import columns, internals, rows
from jupyter_jit.capture.tables.columns import rank_of, save
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import F64, I64, Const, Value

# Whether each indexer goes by label.
INDEXERS = {"iloc": False, "iat": False, "loc": True, "at": True}
# pandas leaves NaN out, so those that do not are relied on only where they meet none.
STATISTICS = {"sum": np.nansum, "mean": np.nanmean, "min": np.min, "max": np.max, "std": np.std}
_LOOPS = ("iterrows", "itertuples")
# Guesses, in nanoseconds, of what pandas spends.
_OF_A_SERIES, _OF_A_READ, _OF_A_WRITE, _OF_A_STATISTIC, _OF_A_LENGTH = 8000, 2000, 10000, 15000, 200


def _part(tracer: Tracer, role: str, template: str, *operands: Sym) -> Part | None:
    is_needed = tracer.site in tracer.lessons.opaque
    is_snapshot = role in ("column", "window", "index")
    return None if is_needed else Part(role, template, operands, tracer.site, is_snapshot)


def _has_role(symbol: Sym, *roles: str) -> bool:
    return isinstance(symbol, Part) and symbol.role in roles


def _rank(tracer: Tracer, symbol: Sym) -> int:
    return 1 if _has_role(symbol, "column", "window") else rank_of(tracer, symbol)


def _labels(tracer: Tracer, table: Sym) -> Source | None:
    """`table.index`, which a window does not have."""
    whole = table.operands[0] if isinstance(table, Part) and table.role == "column" else table
    return columns.axis(tracer, whole.source, "index") if isinstance(whole, Ref) else None


def _values(tracer: Tracer, series: Sym, *, writes: bool = False) -> Sym | None:
    match series:
        case Ref(source):
            return columns.values_of(tracer, source, None, writes=writes)
        case Part("column", _, (Ref(frame), _, Num() as column)):
            return columns.values_of(tracer, frame, column.value, writes=writes)
        case Part("window", _, (whole, bounds)) if isinstance(array := _values(tracer, whole), Arr):
            return arrays.get_item(tracer, array, bounds)
    return None


def _size(tracer: Tracer, table: Sym) -> Value | None:
    if labels := _labels(tracer, table):
        return columns.size(tracer, labels)
    array = _values(tracer, table)
    return arrays.dims(tracer, array)[0] if isinstance(array, Arr) else None


def length(tracer: Tracer, symbol: Sym) -> Value | None:
    """`len(symbol)`."""
    table = symbol.operands[0] if isinstance(symbol, Part) and symbol.role == "index" else symbol
    if not _rank(tracer, table):
        return None
    save(tracer, _OF_A_LENGTH)
    return _size(tracer, table)


def iterate(tracer: Tracer, symbol: Sym) -> Counted | None:
    """`iter(symbol)`, for a Series, or for an index that is a range."""
    if isinstance(symbol, Part) and symbol.role == "index":
        labels = _labels(tracer, symbol.operands[0])
        if not labels or not (steps := columns.steps_of(tracer, labels)):
            return None
        count = columns.size(tracer, labels)
        return Counted(Counting(steps.start, steps.step, steps.stop), Const(I64, 0), count)
    return rows.iterate(tracer, _values(tracer, symbol)) if _rank(tracer, symbol) == 1 else None


def attribute(tracer: Tracer, holder: Sym, name: str) -> Sym | None:
    if isinstance(holder, Part) and holder.role in rows.ROLES:
        return rows.attribute(tracer, holder, name)
    rank = _rank(tracer, holder)
    if not rank:
        return None
    if name in _LOOPS and rank == 2 and tracer.frame.scope.program.loops:
        raise Stop(reasons.TABLE_LOOP)
    is_method = rank == 1 and (name in STATISTICS or name == "to_numpy")
    if name in INDEXERS or name == "index" or is_method:
        return _part(tracer, name, f"{{0}}.{name}", holder)
    if name == "values" and rank == 1:
        return _read_only(tracer, holder)
    if name == "shape" and (count := length(tracer, holder)):
        if rank == 1 or not isinstance(holder, Ref):
            return Tup((integer(count),))
        width = columns.size(tracer, columns.axis(tracer, holder.source, "columns"))
        return Tup((integer(count), integer(width)))
    if not isinstance(holder, Ref) or hasattr(
        type(tracer.assumptions.example(holder.source)), name
    ):
        return None
    columns.axis(tracer, holder.source, "columns" if rank == 2 else "index")
    source, word = holder.source, tracer.assumptions.constant(name)
    shows = columns.ask(tracer, internals.shows_label, f"{source.path}.{name}", source, word)
    words = "is a label" if tracer.assumptions.example(shows) else "is no label"
    return get_item(tracer, holder, known(name)) if columns.settled(tracer, shows, words) else None


def _read_only(tracer: Tracer, series: Sym) -> Sym | None:
    if isinstance(series, Part) and series.role == "window":
        whole = _read_only(tracer, series.operands[0])
        return (
            arrays.get_item(tracer, whole, series.operands[1]) if isinstance(whole, Arr) else None
        )
    array = _values(tracer, series)
    source = tracer.inputs.origins.get(array.value) if isinstance(array, Arr) else None
    if source is None:
        return None
    save(tracer, _OF_A_LENGTH)
    return tracer.inputs.lift(columns.ask(tracer, _frozen, source.path, source))


def _frozen(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def call(
    tracer: Tracer, method: Part, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if args or keywords or method.role not in (*STATISTICS, "to_numpy"):
        return None
    (series,) = method.operands
    if method.role == "to_numpy":
        return _read_only(tracer, series)
    array = _values(tracer, series)
    if not isinstance(array, Arr) or array.value.array.element not in (F64, I64):
        return None
    options = {"ddof": integer(1)} if method.role == "std" else {}
    is_full = tracer.op("lt", len(options), arrays.dims(tracer, array)[0])
    if not guesses.hope(tracer, is_full, reasons.EMPTY):
        return None
    result = arrays.call(tracer, STATISTICS[method.role], [array], options)
    if not isinstance(result, Num):
        return None
    if not guesses.hope(tracer, tracer.op("eq", result.value, result.value), reasons.MISSING):
        return None
    save(tracer, _OF_A_STATISTIC)
    return result


def _indexed(tracer: Tracer, holder: Sym) -> tuple[Sym, int, bool]:
    """Returns the table that an item is taken of, its rank, and whether that goes by label."""
    if isinstance(holder, Part) and holder.role in INDEXERS:
        return holder.operands[0], _rank(tracer, holder.operands[0]), INDEXERS[holder.role]
    return holder, _rank(tracer, holder), True


def _position(tracer: Tracer, table: Sym, key: Sym, by_label: bool) -> Value | None:
    labels = _labels(tracer, table)
    return columns.locate(tracer, labels, key, by_label=by_label) if labels else None


def _column(tracer: Tracer, frame: Sym, key: Sym, by_label: bool) -> Value | None:
    assert isinstance(frame, Ref)
    labels = columns.axis(tracer, frame.source, "columns")
    return columns.locate_column(tracer, labels, key, by_label=by_label)


def _cell(
    tracer: Tracer, holder: Sym, key: Sym, *, writes: bool = False
) -> tuple[Sym | None, Value] | None:
    """Returns the array and the position of the one element that `holder[key]` stands for."""
    table, rank, by_label = _indexed(tracer, holder)
    if rank == 1:
        position = _position(tracer, table, key, by_label)
        return (_values(tracer, table, writes=writes), position) if position else None
    if not (rank and isinstance(table, Ref) and table is not holder and isinstance(key, Tup)):
        return None
    if len(key.items) != 2 or any(isinstance(each, Slice) for each in key.items):
        return None
    column = _column(tracer, table, key.items[1], by_label)
    position = column and _position(tracer, table, key.items[0], by_label)
    if not position:
        return None
    return columns.values_of(tracer, table.source, column, writes=writes), position


def get_item(tracer: Tracer, holder: Sym, key: Sym) -> Sym | None:
    if isinstance(holder, Part) and holder.role in rows.ROLES:
        return rows.get_item(tracer, holder, key)
    if isinstance(holder, Part) and holder.role == "index":
        return _label_at(tracer, holder.operands[0], key)
    table, rank, by_label = _indexed(tracer, holder)
    if not rank or tracer.site in tracer.lessons.opaque:
        return None
    if rank == 1 and isinstance(key, Slice):
        return _window(tracer, holder, table, key)
    if rank == 2 and table is holder:
        column = _column(tracer, table, key, True)
        if column is None:
            return None
        save(tracer, _OF_A_SERIES)
        return _part(tracer, "column", "{0}[{1}]", table, key, integer(column))
    if isinstance(table, Ref) and rank == 2 and not isinstance(key, Tup):
        position = _has_role(holder, "iloc", "loc") and _position(tracer, table, key, by_label)
        return rows.row_at(tracer, table.source, position) if position else None
    cell: tuple[Sym | None, Value] | None
    if _has_role(table, "window"):
        array, index = _values(tracer, table), not by_label and columns.whole(tracer, key)
        cell = (array, index) if index and isinstance(array, Arr) else None
    else:
        cell = _cell(tracer, holder, key)
    found = cell and columns.read(tracer, *cell)
    save(tracer, _OF_A_READ * rank * bool(found))
    return found


def _window(tracer: Tracer, holder: Sym, series: Sym, key: Slice) -> Sym | None:
    is_positional = holder is series or _has_role(holder, "iloc")
    bounds = (key.start, key.stop, key.step)
    if not is_positional or _has_role(series, "window"):
        return None
    if not all(each == NONE or columns.whole(tracer, each) for each in bounds):
        return None
    if not isinstance(array := _values(tracer, series), Arr) or not arrays.get_item(
        tracer, array, key
    ):
        return None
    save(tracer, _OF_A_SERIES)
    return _part(tracer, "window", "{0}.iloc[{1}]", series, key)


def _label_at(tracer: Tracer, table: Sym, key: Sym) -> Sym | None:
    labels = _labels(tracer, table)
    position = labels and columns.locate(tracer, labels, key, by_label=False)
    if not (labels and position):
        return None
    save(tracer, _OF_A_LENGTH * 4)
    if steps := columns.steps_of(tracer, labels):
        return integer(tracer.op("add", steps.start, tracer.op("mul", position, steps.step)))
    values = columns.ask(tracer, internals.label_values, labels.path, labels)
    return columns.read(tracer, tracer.inputs.lift(values), position)


def set_item(tracer: Tracer, holder: Sym, key: Sym, value: Sym) -> Sym | None:
    """Writing through a column, as in `df["x"][i] = 0`, changes nothing, and pandas warns of it."""
    table, rank, _ = _indexed(tracer, holder)
    if not (rank and isinstance(table, Ref) and isinstance(value, Num)):
        return None
    cell = _cell(tracer, holder, key, writes=True)
    done = cell and columns.write(tracer, *cell, value)
    save(tracer, _OF_A_WRITE * bool(done))
    return done


def is_table(tracer: Tracer, holder: Sym) -> bool:
    return bool(_indexed(tracer, holder)[1])
