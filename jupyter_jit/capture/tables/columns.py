"""Finds a table's labels and columns under guards."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from jupyter_jit.capture import guesses, numbers, objects, opaque, parts, reasons
from jupyter_jit.capture.arrays import memory
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Arr, Known, Obj, Range, Ref, Sym, integer, known
from jupyter_jit.capture.tables import dates, internals
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import BOOL, I64, Array, Const, Value
from jupyter_jit.ir.types import scalar_of
from jupyter_jit.report import Reason

# A guess at the nanoseconds that it takes guards to find a column.
_ON_ENTRY = 3000


def save(tracer: Tracer, nanoseconds: int) -> None:
    """Notes what pandas would have spent on the current step."""
    tracer.out.savings[tracer.innermost_loop] += round(nanoseconds * tracer.path.weight)


def ask(tracer: Tracer, question: Callable[..., Any], path: str, *about: object) -> Source:
    """Returns the source for a function of sources and expressions."""
    assumptions = tracer.assumptions
    return assumptions.read(f"{assumptions.constant(question)}({', '.join(map(str, about))})", path)


def settled(tracer: Tracer, source: Source, words: str) -> Any:
    """Returns a source's value, which is assumed to stay equal."""
    assumptions = tracer.assumptions
    example = assumptions.example(source)
    assumptions.assume(source, f"{source} == {assumptions.constant(example)}", words)
    return example


def rank_of(tracer: Tracer, symbol: Sym) -> int:
    """Returns 1 for a Series that was there on entry, 2 for such a DataFrame, and else 0."""
    if not isinstance(symbol, Ref) or symbol.cls or symbol.library:
        return 0
    if not internals.rank(tracer.assumptions.example(symbol.source)):
        return 0
    rank = ask(tracer, internals.rank, symbol.source.path, symbol.source)
    tracer.assumptions.watch(rank)
    return int(settled(tracer, rank, "is pandas' own, and gives NumPy's numbers"))


def axis(tracer: Tracer, table: Source, name: str) -> Source:
    """`table.index` or `table.columns`."""
    source = tracer.assumptions.read(f"{table}.{name}", f"{table.path}.{name}")
    tracer.assumptions.watch(source)
    return source


def size(tracer: Tracer, labels: Source) -> Value:
    return tracer.inputs.param(f"len({labels})", I64, f"len({labels.path})")


def steps_of(tracer: Tracer, labels: Source) -> Range | None:
    """Returns the labels, if they are a range."""
    is_range = ask(tracer, internals.is_range, labels.path, labels)
    example = tracer.assumptions.example(is_range)
    if not settled(tracer, is_range, "is a range" if example else "is not a range"):
        return None
    step = tracer.assumptions.read(f"{labels}.step", f"{labels.path}.step")
    lifted = tracer.inputs.lift(ask(tracer, internals.array_behind, labels.path, labels))
    by = settled(tracer, step, f"is {tracer.assumptions.example(step)}")
    return replace(lifted, step=Const(I64, by)) if isinstance(lifted, Range) else None


def whole(tracer: Tracer, key: Sym) -> Value | None:
    """Returns a key that pandas takes for an integer, which a bool is not."""
    return numbers.index(tracer, key) if isinstance(key, Num) and key.type.is_integer else None


def expression_of(tracer: Tracer, key: Sym) -> str | None:
    """Returns how to get a word or an integer on entry, if it is known by then."""
    if isinstance(key, Known):
        return tracer.assumptions.constant(key.value) if key.cls is str else None
    if isinstance(key, Num) and key.cls is int and key.constant is not None:
        return tracer.assumptions.constant(key.constant)
    if isinstance(key, Num | Obj) and key.cls in (int, str) and key.value in tracer.inputs.origins:
        return str(tracer.inputs.origins[key.value])
    return None


def locate(tracer: Tracer, labels: Source, key: Sym, *, by_label: bool) -> Value | None:
    """Returns the position of a row. Only pandas knows what to do about one that is missing."""
    index, count = whole(tracer, key), size(tracer, labels)
    if not by_label:
        return index and objects.position(tracer, index, count)
    if index and (steps := steps_of(tracer, labels)) and steps.step == Const(I64, 1):
        position = tracer.op("sub", index, steps.start)
        is_there = guesses.hope(tracer, tracer.op("below", position, count), reasons.NO_LABEL)
        return position if is_there else None
    if isinstance(key, Known):
        known_position = locate_column(tracer, labels, key, by_label=True)
        return as_value(tracer, known_position) if known_position else None
    if date := dates.opened(key):
        ticks, unit, from_the_end = date
        likely = tracer.op("sub", count, from_the_end)
        if _is_at(tracer, labels, ticks, unit, likely):
            return likely
    if not (date or isinstance(key, Num | Obj | Ref)):
        return None
    found = inquire(tracer, internals.position_of, labels, key, integer(0), reasons.NO_LABEL)
    return found.value if isinstance(found, Num) else None


def _is_at(tracer: Tracer, labels: Source, ticks: Value, unit: str, position: Value) -> bool:
    """Bets that a date is in the index just where it was read from."""
    index = ticks_of(tracer, labels)
    is_unique = tracer.assumptions.read(f"{labels}.is_unique", labels.path)
    if not index or index[1] != unit or not settled(tracer, is_unique, "repeats labels as before"):
        return False
    if not guesses.hope(
        tracer, tracer.op("below", position, size(tracer, labels)), reasons.ELSEWHERE
    ):
        return False
    there = memory.load(tracer, index[0].value, (position,)).value
    return guesses.hope(tracer, tracer.op("eq", there, ticks), reasons.ELSEWHERE)


def ticks_of(tracer: Tracer, values: Source) -> tuple[Arr, str] | None:
    """Returns the integers and the unit of an array or index of dates."""
    unit = settled(
        tracer, ask(tracer, internals.unit_of, values.path, values), "holds dates as before"
    )
    ticks = unit and tracer.inputs.lift(tracer.assumptions.read(f"{values}.asi8", values.path))
    return (ticks, unit) if isinstance(ticks, Arr) else None


def as_value(tracer: Tracer, position: Source | Value) -> Value:
    if isinstance(position, Value):
        return position
    return tracer.inputs.param(str(position), I64, position.path)


def locate_column(
    tracer: Tracer, labels: Source, key: Sym, *, by_label: bool
) -> Source | Value | None:
    """The same, but done on entry if it can be, so that the column's dtype can be assumed."""
    given = expression_of(tracer, key)
    if given is None or not (by_label or whole(tracer, key)):
        return None if isinstance(key, Known) else locate(tracer, labels, key, by_label=by_label)
    find = internals.position_of if by_label else internals.position_at
    assumptions = tracer.assumptions
    name = assumptions.evaluate(given)
    found = ask(tracer, find, f"{labels.path.rpartition('.')[0]}[{name!r}]", labels, given)
    if assumptions.example(found) is None:
        assumptions.assume(found, f"{found} is None", "is not there, or not only once")
        return None
    assumptions.assume(found, f"{found} is not None", "is there")
    return found


def inquire(
    tracer: Tracer, question: Callable[..., Any], about: Source, key: Sym, form: Sym, unless: Reason
) -> Sym | None:
    """Has Python answer a question that changes nothing, and bets on the form of the answer."""
    if (tracer.site, unless.kind) in tracer.experience.lost:
        return None
    reason = reasons.python_call("looking up a label or an element")
    answer = opaque.inquire(tracer, "{0}({1}, {2})", [known(question), Ref(about), key], reason)

    def demand(holds: Value) -> None:
        guesses.hope(tracer, holds, unless)

    return objects.expect(tracer, answer, form, demand)


def values_of(
    tracer: Tracer, table: Source, where: Source | Value | None, *, writes: bool = False
) -> Sym | None:
    """Returns a column's array: an `Arr`, or a `Ref` to one that is not of numbers."""
    if writes:
        _keep_parts_apart(tracer, table, where)
    if isinstance(where, Value):
        return _any_column(tracer, table, where, writes)
    assumptions, path = tracer.assumptions, (where or table).path
    axis(tracer, table, "index")
    watched = assumptions.watched
    assumptions.watch(ask(tracer, internals.store, path, table, where))
    if writes:
        # As an input, since the first write is what makes a shared column the table's own.
        is_own = ask(tracer, internals.is_unshared, path, table, where)
        assumptions.watch(is_own)
        tracer.check(tracer.inputs.param(str(is_own), BOOL), reasons.SHARED_COLUMN)
    assumptions.cost += _ON_ENTRY * (assumptions.watched > watched)
    return tracer.inputs.lift(ask(tracer, internals.values, path, table, where))


def _keep_parts_apart(tracer: Tracer, table: Source, written: Source | Value | None) -> None:
    """pandas counts no reference for a part, so it is told here whether it would have to copy."""
    for part in parts.alive(tracer):
        whole, *others = part.operands
        if whole != Ref(table) or part.role not in ("row", "slice", "column", "window"):
            continue
        held = others[1] if part.role == "column" else None
        if part.role == "row":
            is_apart = ask(tracer, internals.copies_rows, table.path, table)
        elif isinstance(held, Ref) and isinstance(written, Source) and held.source is not written:
            is_apart = ask(tracer, internals.are_apart, table.path, table, written, held.source)
        else:
            raise Restart(part.site)
        tracer.check(tracer.inputs.param(str(is_apart), BOOL), reasons.SHARED_COLUMN)


def _any_column(tracer: Tracer, frame: Source, column: Value, writes: bool) -> Sym | None:
    """Which column it is shows only in the loop. It is likely to be like most of the others."""
    dtypes = internals.dtypes(tracer.assumptions.example(frame))
    elements = Counter(scalar_of(each) for each in dtypes if isinstance(each, np.dtype))
    element = next((each for each, _ in elements.most_common() if each), None)
    if element is None:
        return None
    axis(tracer, frame, "index")
    form = Arr(Const(Array(element, 1, "A")), writes)
    question = internals.unshared_values if writes else internals.values
    return inquire(tracer, question, frame, integer(column), form, reasons.OTHER_COLUMN)
