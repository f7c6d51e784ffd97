"""Attributes, items and methods of tables and their parts.

Most roles are the name of an attribute. A `slice` has a frame and positions of its rows.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jupyter_jit.capture import reasons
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
    boolean,
    class_of,
    integer,
    known,
)
from jupyter_jit.capture.tables import columns, dates, elements, internals, rows, series
from jupyter_jit.capture.tables.columns import save
from jupyter_jit.capture.tables.series import STATISTICS, within
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import FALSE, I64, TRUE, Const, Value

# Whether each indexer goes by label.
_INDEXERS = {"iloc": False, "iat": False, "loc": True, "at": True}
_LOOPS = ("iterrows", "itertuples")
# NumPy hands these over to a Series' method.
_FUNCTIONS = {id(getattr(np, name)): name for name in STATISTICS}
# Guesses, in nanoseconds, of what pandas spends.
_OF_A_READ, _OF_A_WRITE, _OF_A_GLANCE = 2000, 10000, 300


def length(tracer: Tracer, symbol: Sym) -> Value | None:
    """`len(symbol)`."""
    if isinstance(frame := within(symbol, "columns"), Ref):
        return columns.size(tracer, columns.axis(tracer, frame.source, "columns"))
    table = within(symbol, "index") or symbol
    if not series.rank(tracer, table):
        return None
    save(tracer, _OF_A_GLANCE)
    return series.size(tracer, table)


def iterate(tracer: Tracer, symbol: Sym) -> Counted | None:
    """`iter(symbol)`, for a Series or an index."""
    if table := within(symbol, "index"):
        labels = series.labels(tracer, table)
        if not labels:
            return None
        if not (steps := columns.steps_of(tracer, labels)):
            values = columns.ask(tracer, internals.label_values, labels.path, labels)
            return rows.iterate(tracer, tracer.inputs.lift(values))
        count = columns.size(tracer, labels)
        return Counted(Counting(steps.start, steps.step, steps.stop), Const(I64, 0), count)
    is_series = series.rank(tracer, symbol) == 1
    return rows.iterate(tracer, series.values(tracer, symbol)) if is_series else None


def _member(tracer: Tracer, holder: Sym, name: str) -> Sym | None:
    return series.part(tracer, name, f"{{0}}.{name}", holder, is_brief=name in ("index", "columns"))


def attribute(tracer: Tracer, holder: Sym, name: str) -> Sym | None:
    if isinstance(holder, Part) and holder.role in rows.ROLES:
        return rows.attribute(tracer, holder, name)
    if (within(holder, "columns") and name == "get_loc") or (
        dates.opened(holder) and name == "weekday"
    ):
        return _member(tracer, holder, name)
    if dates.opened(holder):
        return dates.field(tracer, holder, name)
    if isinstance(frame := within(holder, "slice"), Ref):
        return get_item(tracer, holder, known(name)) if _shows_label(tracer, frame, name) else None
    rank = series.rank(tracer, holder)
    if not rank:
        return None
    if name in _LOOPS and rank == 2 and tracer.frame.scope.program.loops:
        raise Stop(reasons.TABLE_LOOP)
    if name in (*_INDEXERS, "index", "to_numpy", *(["columns"] if rank == 2 else STATISTICS)):
        return _member(tracer, holder, name)
    if name == "values":
        return series.read_only(tracer, holder)
    if name == "shape" and (count := length(tracer, holder)):
        if rank == 1 or not isinstance(holder, Ref):
            return Tup((integer(count),))
        width = columns.size(tracer, columns.axis(tracer, holder.source, "columns"))
        return Tup((integer(count), integer(width)))
    is_label = isinstance(holder, Ref) and _shows_label(tracer, holder, name)
    return get_item(tracer, holder, known(name)) if is_label else None


def _shows_label(tracer: Tracer, table: Ref, name: str) -> bool:
    source, word = table.source, tracer.assumptions.constant(name)
    example = tracer.assumptions.example(source)
    if hasattr(type(example), name):
        return False
    columns.axis(tracer, source, "columns" if example.ndim == 2 else "index")
    shows = columns.ask(tracer, internals.shows_label, f"{source.path}.{name}", source, word)
    words = "is a label" if tracer.assumptions.example(shows) else "is no label"
    return bool(columns.settled(tracer, shows, words))


def call(
    tracer: Tracer, callee: Sym, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    """Calls a method, one of pandas' tests for a missing value, or a statistic of NumPy's."""
    if keywords or len(args) > 1:
        return None
    if args:
        return _call_on(tracer, callee, *args)
    if date := within(callee, "weekday"):
        return dates.field(tracer, date, "day_of_week")
    if whole := within(callee, "to_numpy"):
        return series.read_only(tracer, whole)
    if isinstance(callee, Part) and callee.role in STATISTICS:
        return series.statistic(tracer, callee.operands[0], callee.role, callee.role == "std")
    return None


def _call_on(tracer: Tracer, callee: Sym, argument: Sym) -> Sym | None:
    names = within(callee, "get_loc")
    if names and isinstance(frame := within(names, "columns"), Ref):
        labels = columns.axis(tracer, frame.source, "columns")
        position = columns.locate_column(tracer, labels, argument, by_label=True)
        save(tracer, _OF_A_GLANCE)
        return integer(columns.as_value(tracer, position)) if position else None
    if name := _FUNCTIONS.get(id(getattr(callee, "value", None))):
        is_series = series.rank(tracer, argument) == 1
        return series.statistic(tracer, argument, name, 0) if is_series else None
    if not isinstance(callee, Ref) or not is_test(tracer, callee):
        return None
    missing = _is_missing(tracer, argument)
    if missing is None:
        return None
    save(tracer, _OF_A_GLANCE)
    test = columns.ask(tracer, internals.test_of, callee.source.path, callee.source)
    name = columns.settled(tracer, test, "is pandas' own")
    return boolean(missing if name == "isna" else tracer.op("not", missing))


def is_test(tracer: Tracer, callee: Sym) -> bool:
    """Whether this is `pd.isna` or `pd.notna`."""
    example = tracer.assumptions.example(callee.source) if isinstance(callee, Ref) else None
    return internals.test_of(example) is not None


def _is_missing(tracer: Tracer, value: Sym) -> Value | None:
    if isinstance(value, Num) and value.type.kind != "c":
        return tracer.op("ne", value.value, value.value)
    if date := dates.opened(value):
        return dates.is_missing(tracer, date[0])
    return TRUE if value == NONE else FALSE if class_of(value) is str else None


def _indexed(tracer: Tracer, holder: Sym) -> tuple[Sym, int, bool]:
    """Returns the table that an item is taken of, its rank, and whether that goes by label."""
    if isinstance(holder, Part) and holder.role in _INDEXERS:
        return holder.operands[0], series.rank(tracer, holder.operands[0]), _INDEXERS[holder.role]
    return holder, series.rank(tracer, holder), True


def is_table(tracer: Tracer, holder: Sym) -> bool:
    return bool(_indexed(tracer, holder)[1])


def _position(tracer: Tracer, table: Sym, key: Sym, by_label: bool) -> Value | None:
    labels = series.labels(tracer, table)
    return columns.locate(tracer, labels, key, by_label=by_label) if labels else None


def _cell(
    tracer: Tracer, holder: Sym, key: Sym, *, writes: bool = False
) -> tuple[Sym | None, Value] | None:
    """Returns the array and the position of the one element that `holder[key]` stands for."""
    table, rank, by_label = _indexed(tracer, holder)
    if within(table, "window"):
        # The array's own check of the index will do.
        array, index = series.values(tracer, table), columns.whole(tracer, key)
        return (array, index) if index and isinstance(array, Arr) and not by_label else None
    if rank == 1:
        position = _position(tracer, table, key, by_label)
        return (series.values(tracer, table, writes=writes), position) if position else None
    if not (isinstance(table, Ref) and table is not holder and isinstance(key, Tup)):
        return None
    if len(key.items) != 2 or any(isinstance(each, Slice) for each in key.items):
        return None
    names = columns.axis(tracer, table.source, "columns")
    column = columns.locate_column(tracer, names, key.items[1], by_label=by_label)
    position = _position(tracer, table, key.items[0], by_label) if column else None
    if not position:
        return None
    return columns.values_of(tracer, table.source, column, writes=writes), position


def get_item(tracer: Tracer, holder: Sym, key: Sym) -> Sym | None:
    match holder:
        case Part(role) if role in rows.ROLES:
            return rows.get_item(tracer, holder, key)
        case Part("index", _, (table,)):
            return _label_at(tracer, table, key)
        case Part("slice", _, (Ref() as frame, Slice() as taken)):
            return series.window(tracer, series.column(tracer, frame, key), taken)
    table, rank, by_label = _indexed(tracer, holder)
    if not rank or tracer.site in tracer.lessons.opaque:
        return None
    takes_several = table is holder or within(holder, "iloc", "loc")
    if isinstance(key, Slice):
        # A slice of whole numbers goes by position, unless it is `loc`'s.
        bounds = series.positions(tracer, table, key, by_label=bool(within(holder, "loc")))
        if rank == 1 or not (bounds and takes_several):
            return series.window(tracer, table, bounds) if takes_several else None
        return series.part(tracer, "slice", "{0}.iloc[{1}]", table, bounds, is_brief=True)
    if isinstance(table, Ref) and rank == 2 and takes_several:
        if table is holder:
            return series.column(tracer, table, key)
        if not isinstance(key, Tup):
            position = _position(tracer, table, key, by_label)
            return rows.row_at(tracer, table.source, position) if position else None
        if len(key.items) == 2 and isinstance(key.items[0], Slice):
            bounds = series.positions(tracer, table, key.items[0], by_label=by_label)
            column = series.column(tracer, table, key.items[1], by_label=by_label)
            return series.window(tracer, column, bounds)
    cell = _cell(tracer, holder, key)
    found = cell and elements.read(tracer, *cell)
    save(tracer, _OF_A_READ * rank * bool(found))
    return found


def _label_at(tracer: Tracer, table: Sym, key: Sym) -> Sym | None:
    labels = series.labels(tracer, table)
    position = columns.locate(tracer, labels, key, by_label=False) if labels else None
    if not (labels and position):
        return None
    save(tracer, _OF_A_READ)
    if steps := columns.steps_of(tracer, labels):
        return integer(tracer.op("add", steps.start, tracer.op("mul", position, steps.step)))
    values = columns.ask(tracer, internals.label_values, labels.path, labels)
    return elements.read(tracer, tracer.inputs.lift(values), position)


def set_item(tracer: Tracer, holder: Sym, key: Sym, value: Sym) -> Sym | None:
    """Writing through a column, as in `df["x"][i] = 0`, changes nothing, and pandas warns of it."""
    table, rank, _ = _indexed(tracer, holder)
    if not (rank and isinstance(table, Ref)):
        return None
    is_storable = isinstance(value, Num) or class_of(value) is str
    cell = _cell(tracer, holder, key, writes=True) if is_storable else None
    done = cell and elements.write(tracer, *cell, value)
    save(tracer, _OF_A_WRITE * bool(done))
    return done
