"""Finds a table's labels and columns under guards, and reads and writes their elements."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from jupyter_jit.capture import arrays, guesses, numbers, objects, opaque, parts, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Arr, Known, Obj, Range, Ref, Sym, integer, known
from jupyter_jit.capture.tables import internals
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import BOOL, F64, I64, Array, Const, Value, kinds
from jupyter_jit.ir.types import scalar_of
from jupyter_jit.report import Reason

# A guess at the nanoseconds that it takes guards to find a column.
_ON_ENTRY = 3000
NO_NUMBER = reasons.python_call("reading an element that is no number")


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
        return locate_column(tracer, labels, key, by_label=True)
    if not isinstance(key, Num | Obj | Ref):
        return None
    found = _inquire(tracer, internals.position_of, labels, key, integer(0), reasons.NO_LABEL)
    return found.value if isinstance(found, Num) else None


def locate_column(tracer: Tracer, labels: Source, key: Sym, *, by_label: bool) -> Value | None:
    """The same, but done on entry if it can be, so that the column's dtype can be assumed."""
    given = expression_of(tracer, key)
    if given is None or not (by_label or whole(tracer, key)):
        return None if isinstance(key, Known) else locate(tracer, labels, key, by_label=by_label)
    find, assumptions = (
        internals.position_of if by_label else internals.position_at,
        tracer.assumptions,
    )
    name = assumptions.evaluate(given)
    found = ask(tracer, find, f"{labels.path.rpartition('.')[0]}[{name!r}]", labels, given)
    if assumptions.example(found) is None:
        assumptions.assume(found, f"{found} is None", "is not there, or not only once")
        return None
    assumptions.assume(found, f"{found} is not None", "is there")
    return tracer.inputs.param(str(found), I64, found.path)


def _inquire(
    tracer: Tracer, question: Callable[..., Any], about: Source, key: Sym, form: Sym, unless: Reason
) -> Sym | None:
    """Has Python answer a question that changes nothing, and bets on the form of the answer."""
    if (tracer.site, unless.kind) in tracer.experience.lost:
        return None
    reason = reasons.python_call("looking up a label")
    answer = opaque.inquire(tracer, "{0}({1}, {2})", [known(question), Ref(about), key], reason)
    kind = kinds.kind_of_array(form.value.array, form.writable) if isinstance(form, Arr) else "int"
    guesses.hope(tracer, tracer.emit("is_a", [answer], [BOOL], kind=kind)[0], unless)
    return objects.expect(tracer, answer, form)


def values_of(
    tracer: Tracer, table: Source, column: Value | None, *, writes: bool = False
) -> Sym | None:
    """Returns a column's array: an `Arr`, or a `Ref` to one that is not of numbers."""
    where = tracer.inputs.origins.get(column) if column else None
    if column and not where:
        return _any_column(tracer, table, column, writes)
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
    return _inquire(tracer, question, frame, integer(column), form, reasons.OTHER_COLUMN)


def read(tracer: Tracer, values: Sym | None, position: Value) -> Sym | None:
    """Returns the element at a position that is in range."""
    if isinstance(values, Arr):
        return arrays.get_item(tracer, values, integer(position))
    if not isinstance(values, Ref):
        return None
    example = tracer.assumptions.example(values.source)
    if len(example) and tracer.site not in tracer.experience.results:
        tracer.experience.saw(tracer.site, example[0])
    return opaque.perform(tracer, "{0}[{1}]", [values, integer(position)], NO_NUMBER, harmless=True)


def write(tracer: Tracer, values: Sym | None, position: Value, number: Num) -> Sym | None:
    """Stores a number that the column can hold exactly. pandas refuses most others."""
    if not isinstance(values, Arr) or not values.writable:
        return None
    element, given = values.value.array.element, number.type
    if given != element:
        if not {given.kind, element.kind} <= {"i", "f"}:
            return None
        op, stored = tracer.op, tracer.cast(number.value, element)
        is_kept = op("eq", tracer.cast(stored, given), number.value)
        if given.kind != element.kind:
            is_kept = tracer.all(
                is_kept, op("lt", op("abs", tracer.cast(number.value, F64)), 2.0**53)
            )
        elif given.is_float:
            is_kept = op("or", is_kept, op("ne", stored, stored))
        if not guesses.hope(tracer, is_kept, reasons.LOSSY):
            return None
        number = Num(element.dtype.type, (stored,))
    parts.require_no_snapshot(tracer)
    return arrays.set_item(tracer, values, integer(position), number)
