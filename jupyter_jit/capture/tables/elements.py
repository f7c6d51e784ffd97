"""Reads and writes the elements of a column that has been found."""

import operator

from jupyter_jit.capture import arrays, guesses, opaque, parts, reasons
from jupyter_jit.capture.arrays import memory
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Arr, Obj, Ref, Sym, Tup, integer, known
from jupyter_jit.capture.tables import columns, dates, internals
from jupyter_jit.capture.tables.columns import ask, settled
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import F64, OBJECT, Const, Value

_NO_NUMBER = reasons.python_call("reading an element that is no number")
_A_WORD = Obj(Const(OBJECT), str)


def read(tracer: Tracer, values: Sym | None, position: Value) -> Sym | None:
    """Returns the element at a position that is in range."""
    if isinstance(values, Arr):
        return arrays.get_item(tracer, values, integer(position))
    if not isinstance(values, Ref):
        return None
    if date := _stamp_at(tracer, values.source, position):
        return date
    example, likely = tracer.assumptions.example(values.source), guesses.guess(tracer, position)
    if len(example) and tracer.site not in tracer.experience.results:
        tracer.experience.saw(tracer.site, example[(likely or 0) % len(example)])
    operands = (Ref(_bare(tracer, values.source)), integer(position))
    return opaque.perform(tracer, "{0}[{1}]", operands, _NO_NUMBER, harmless=True)


def _bare(tracer: Tracer, values: Source) -> Source:
    bare = ask(tracer, internals.bare, values.path, values)
    tracer.assumptions.watch(bare)
    return bare


def peek(tracer: Tracer, values: Sym, position: Value) -> Sym:
    """The same for an element that is no number, as only a part of the current step."""
    assert isinstance(values, Ref)
    if date := _stamp_at(tracer, values.source, position):
        return date
    bare, index = _bare(tracer, values.source), integer(position)
    example = tracer.assumptions.example(bare)
    if len(example) and type(example[0]) is str:
        word = columns.inquire(tracer, operator.getitem, bare, index, _A_WORD, reasons.MISSING)
        if word:
            return word
    return Obj(opaque.inquire(tracer, "{0}[{1}]", [Ref(bare), index], _NO_NUMBER))


def _stamp_at(tracer: Tracer, values: Source, position: Value) -> Sym | None:
    found = columns.ticks_of(tracer, values)
    if found is None:
        return None
    ticks = memory.load(tracer, found[0].value, (position,)).value
    return dates.stamp(ticks, found[1], tracer.op("sub", columns.size(tracer, values), position))


def read_date(tracer: Tracer, objects: Source, position: Value) -> Sym | None:
    """Returns an element of an array of objects, if they look like dates."""
    unit = settled(tracer, ask(tracer, internals.unit_of_first, objects.path, objects), "")
    key = Tup((integer(position), known(unit)))
    ticks = unit and columns.inquire(
        tracer, internals.ticks_at, objects, key, integer(0), reasons.MISSING
    )
    if not isinstance(ticks, Num):
        return None
    return dates.stamp(ticks.value, unit, tracer.op("sub", columns.size(tracer, objects), position))


def write(tracer: Tracer, values: Sym | None, position: Value, value: Sym) -> Sym | None:
    if isinstance(value, Num):
        return _write_number(tracer, values, position, value)
    if not isinstance(values, Ref):
        return None
    takes_it = ask(tracer, internals.takes_words, values.source.path, values.source)
    if not settled(tracer, takes_it, "has the same dtype"):
        return None
    for part in parts.alive(tracer):
        # These have yet to read their words from the table.
        if part.role in ("row", "tuples"):
            raise Restart(part.site)
    reason, operands = reasons.python_call("storing a string"), (values, integer(position), value)
    return opaque.perform(tracer, "{0}[{1}] = {2}", operands, reason, harmless=True)


def _write_number(tracer: Tracer, values: Sym | None, position: Value, number: Num) -> Sym | None:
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
    return arrays.set_item(tracer, values, integer(position), number)
