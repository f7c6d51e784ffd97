"""A Series that was there on entry, or a part that is one: its values, slices and statistics.

A `column` has its frame, its key and its position. A `window` has a Series and a slice.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from jupyter_jit.capture import arrays, guesses, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, Arr, Part, Ref, Slice, Sym, integer
from jupyter_jit.capture.tables import columns, internals
from jupyter_jit.capture.tables.columns import save
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import F64, I64, Const, Value

# pandas leaves NaN out, so those that do not are relied on only where they meet none.
STATISTICS: dict[str, Callable[..., Any]] = {
    "sum": np.nansum,
    "mean": np.nanmean,
    "min": np.min,
    "max": np.max,
    "std": np.std,
}
# Guesses, in nanoseconds, of what pandas spends.
_OF_A_SERIES, _OF_A_STATISTIC, _OF_ITS_VALUES = 8000, 15000, 500
_NO_SLICE = Slice(NONE, NONE, NONE)


def part(tracer: Tracer, role: str, template: str, *operands: Sym, is_brief: bool) -> Part | None:
    if tracer.site in tracer.lessons.opaque:
        return None
    return Part(role, template, operands, tracer.site, "brief" if is_brief else "free")


def within(symbol: Sym, *roles: str) -> Sym | None:
    """Returns what a part with one of these roles is a part of."""
    return symbol.operands[0] if isinstance(symbol, Part) and symbol.role in roles else None


def rank(tracer: Tracer, symbol: Sym) -> int:
    return 1 if within(symbol, "column", "window") else columns.rank_of(tracer, symbol)


def labels(tracer: Tracer, table: Sym) -> Source | None:
    """`table.index`, which a window does not have."""
    whole = within(table, "column") or table
    return columns.axis(tracer, whole.source, "index") if isinstance(whole, Ref) else None


def values(tracer: Tracer, series: Sym, *, writes: bool = False) -> Sym | None:
    match series:
        case Ref(source):
            return columns.values_of(tracer, source, None, writes=writes)
        case Part("column", _, (Ref(frame), _, Ref(where))):
            return columns.values_of(tracer, frame, where)
        case Part("column", _, (Ref(frame), _, Num() as position)):
            return columns.values_of(tracer, frame, position.value)
        case Part("window", _, (whole, bounds)) if isinstance(array := values(tracer, whole), Arr):
            return arrays.get_item(tracer, array, bounds)
    return None


def size(tracer: Tracer, table: Sym) -> Value | None:
    if index := labels(tracer, table):
        return columns.size(tracer, index)
    array = values(tracer, table)
    return arrays.dims(tracer, array)[0] if isinstance(array, Arr) else None


def column(tracer: Tracer, frame: Ref, key: Sym, *, by_label: bool = True) -> Part | None:
    """`frame[key]`, or `frame.iloc[:, key]`."""
    names = columns.axis(tracer, frame.source, "columns")
    found = columns.locate_column(tracer, names, key, by_label=by_label)
    if found is None:
        return None
    save(tracer, _OF_A_SERIES)
    position = Ref(found) if isinstance(found, Source) else integer(found)
    template = "{0}[{1}]" if by_label else "{0}.iloc[:, {1}]"
    return part(tracer, "column", template, frame, key, position, is_brief=True)


def positions(tracer: Tracer, table: Sym, key: Slice, *, by_label: bool) -> Slice | None:
    """Returns a slice of whole numbers as one of positions. One of labels includes its end."""
    given = (key.start, key.stop, key.step)
    bounds = [None if each == NONE else columns.whole(tracer, each) for each in given]
    if any(bound is None and each != NONE for bound, each in zip(bounds, given, strict=True)):
        return None
    if not by_label or key == _NO_SLICE:
        return key
    index = labels(tracer, table)
    steps = index and columns.steps_of(tracer, index)
    if not steps or steps.step != Const(I64, 1) or key.step != NONE:
        return None
    op = tracer.op

    def offset(label: Value) -> Sym:
        return integer(op("sub", op("max", op("min", label, steps.stop), steps.start), steps.start))

    first, last, _ = bounds
    end = last and op("add", op("min", last, 2**63 - 2), 1)
    return Slice(offset(first) if first else NONE, offset(end) if end else NONE, NONE)


def window(tracer: Tracer, series: Sym | None, bounds: Slice | None) -> Part | None:
    """`series.iloc[bounds]`."""
    if series is None or bounds is None or within(series, "window"):
        return None
    array = values(tracer, series)
    if not isinstance(array, Arr) or not arrays.get_item(tracer, array, bounds):
        return None
    save(tracer, _OF_A_SERIES)
    return part(tracer, "window", "{0}.iloc[{1}]", series, bounds, is_brief=True)


def read_only(tracer: Tracer, series: Sym) -> Sym | None:
    """`series.values`, or those of a frame that has them in one array."""
    if isinstance(series, Ref) and columns.rank_of(tracer, series) == 2:
        frame = series.source
        matrix = tracer.inputs.lift(columns.ask(tracer, internals.matrix, frame.path, frame))
        if not isinstance(matrix, Arr):
            return None
        columns.axis(tracer, frame, "columns")
        tracer.assumptions.watch(columns.ask(tracer, internals.copies_rows, frame.path, frame))
        tracer.assumptions.watch(columns.ask(tracer, internals.store, frame.path, frame, 0))
        save(tracer, _OF_ITS_VALUES)
        return matrix
    if isinstance(series, Part) and series.role == "window":
        whole, bounds = read_only(tracer, series.operands[0]), series.operands[1]
        return arrays.get_item(tracer, whole, bounds) if isinstance(whole, Arr) else None
    array = values(tracer, series)
    source = tracer.inputs.origins.get(array.value) if isinstance(array, Arr) else None
    if source is None:
        return None
    save(tracer, _OF_ITS_VALUES)
    return tracer.inputs.lift(columns.ask(tracer, _frozen, source.path, source))


def _frozen(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def statistic(tracer: Tracer, series: Sym, name: str, ddof: int) -> Sym | None:
    array = values(tracer, series)
    if not isinstance(array, Arr) or array.value.array.element not in (F64, I64):
        return None
    if not guesses.hope(
        tracer, tracer.op("lt", ddof, arrays.dims(tracer, array)[0]), reasons.EMPTY
    ):
        return None
    options = {"ddof": integer(ddof)} if ddof else {}
    result = arrays.call(tracer, STATISTICS[name], [array], options)
    if not isinstance(result, Num):
        return None
    if not guesses.hope(tracer, tracer.op("eq", result.value, result.value), reasons.MISSING):
        return None
    save(tracer, _OF_A_STATISTIC)
    return result
