"""Iterators that a counted loop can stand in for: every item is a function of the loop's index."""

from collections.abc import Sequence
from functools import reduce

from jupyter_jit import cpython
from jupyter_jit.capture import arrays, bars, fields, meshes, objects, reasons, tables
from jupyter_jit.capture.meshed import Around, Meshed
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    AnyArray,
    Counted,
    Counting,
    Indexing,
    Lst,
    Numbered,
    Obj,
    Range,
    Ref,
    Stream,
    Sym,
    Tabular,
    Tup,
    Visiting,
    Zipped,
    class_of,
    integer,
    walk,
)
from jupyter_jit.capture.texts import octets, strings
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.guards import Source, wording
from jupyter_jit.ir import I64, Const, Value, kinds

_ZERO, _ONE = Const(I64, 0), Const(I64, 1)
_ORIGINS = {kind: f"`{kind}`" for kind in ("range", "reversed", "enumerate", "zip")} | {
    "sequence": "a sequence",
    "cells": "a field",
    "table": "a table",
    "unstarted": "a table",
}


def size(tracer: Tracer, symbol: Sym) -> Value | None:
    """`len(symbol)`."""
    if isinstance(symbol, AnyArray):
        return arrays.dims(tracer, symbol)[0]
    if class_of(symbol) in kinds.TEXTS:
        return strings.length(tracer, symbol)
    match symbol:
        case Tup(items) | Lst(items):
            return Const(I64, len(items))
        case Obj() if objects.is_sequence(symbol):
            return objects.length(tracer, symbol)
        case Range():
            return _count(tracer, symbol)
        case Meshed():
            return meshes.size(tracer, symbol)
    return None


def _count(tracer: Tracer, numbers: Range) -> Value:
    op = tracer.op
    rising = op("lt", 0, numbers.step)
    low = op("select", rising, numbers.start, numbers.stop)
    high = op("select", rising, numbers.stop, numbers.start)
    too_long = op("or", op("sub_overflows", high, low), op("eq", numbers.step, -(2**63)))
    tracer.check(op("not", too_long), reasons.BAD_RANGE)
    last = op("sub", op("max", op("sub", high, low), 0), 1)
    return op("add", op("floordiv", last, op("abs", numbers.step)), 1)


def forwards(tracer: Tracer, symbol: Sym) -> Counted | None:
    """`iter(symbol)`, with an index that starts at zero."""
    if isinstance(symbol, Counted):
        return symbol
    count = size(tracer, symbol)
    if count is None:
        return tables.iterate(tracer, symbol)
    if isinstance(symbol, Range):
        return Counted(Counting(symbol.start, symbol.step, symbol.stop), _ZERO, count)
    return Counted(Indexing(_sequence(tracer, symbol), _ZERO, 1, count), _ZERO, count)


def _sequence(tracer: Tracer, symbol: Sym) -> Sym:
    """A list that nothing else can see is as good as a tuple."""
    return Tup(symbol.items) if type(symbol) is Lst else meshes.sequence_of(tracer, symbol)


def for_loop(tracer: Tracer, symbol: Sym) -> Counted | None:
    """`iter(symbol)` for a loop of its own, whose index is then the user's if it can be."""
    if isinstance(symbol, Range) and symbol.step == _ONE:
        return Counted(Counting(_ZERO, _ONE, symbol.stop), symbol.start, symbol.stop)
    return forwards(tracer, symbol)


def backwards(tracer: Tracer, symbol: Sym) -> Counted | None:
    """`reversed(symbol)`."""
    count = size(tracer, symbol)
    if count is None:
        return None
    last = tracer.op("sub", count, 1)
    if not isinstance(symbol, Range):
        return Counted(Indexing(_sequence(tracer, symbol), last, -1, count), _ZERO, count)
    op, start, step = tracer.op, symbol.start, symbol.step
    tracer.check(op("not", op("sub_overflows", start, step)), reasons.BAD_RANGE)
    stream = Counting(
        op("add", start, op("mul", last, step)), op("neg", step), op("sub", start, step)
    )
    return Counted(stream, _ZERO, count)


def numbered(tracer: Tracer, inner: Counted, start: Value) -> Counted:
    """`enumerate(inner, start)`."""
    if start != _ZERO:
        overflows = tracer.op("add_overflows", start, inner.end)
        tracer.check(tracer.op("not", overflows), reasons.BAD_RANGE)
    return Counted(Numbered(inner.stream, start), _ZERO, inner.end)


def zipped(tracer: Tracer, inners: Sequence[Counted], strict: bool) -> Counted:
    """`zip(*inners, strict=strict)`."""
    ends = [inner.end for inner in inners]
    if strict:
        equal = (tracer.op("eq", ends[0], end) for end in ends[1:])
        tracer.check(tracer.all(*equal), reasons.LENGTHS_DIFFER)
    end = reduce(lambda a, b: tracer.op("min", a, b), ends)
    return Counted(Zipped(tuple(inner.stream for inner in inners), strict), _ZERO, end)


def item(tracer: Tracer, stream: Stream, index: Value) -> Sym:
    op = tracer.op
    match stream:
        case Counting(offset, step):
            return integer(op("add", offset, op("mul", step, index)))
        case Numbered(inner, offset):
            return Tup((integer(op("add", offset, index)), item(tracer, inner, index)))
        case Zipped(inners):
            return Tup(tuple(item(tracer, inner, index) for inner in inners))
        case Tabular():
            return tables.item_at(tracer, stream, index)
        case Visiting():
            return fields.cell_at(tracer, stream, index)
        case Indexing(sequence, offset, stride):
            found = element(tracer, sequence, op("add" if stride == 1 else "sub", offset, index))
            assert found
            return found


def element(tracer: Tracer, sequence: Sym, index: Value) -> Sym | None:
    if isinstance(sequence, AnyArray):
        return arrays.get_item(tracer, sequence, integer(index))
    if class_of(sequence) is str:
        return strings.letter_at(tracer, sequence, index)
    if class_of(sequence) in kinds.TEXTS:
        return octets.byte_at(tracer, sequence, index)
    if isinstance(sequence, Around):
        return meshes.item_at(tracer, sequence, index)
    sequence = Tup(sequence.items) if isinstance(sequence, Lst) else sequence
    assert isinstance(sequence, Obj | Tup)
    return objects.get_item(tracer, sequence, integer(index))


def lists_in(iterator: Counted) -> list[tuple[Obj, Value]]:
    """Returns the lists that an iterator goes over, with the lengths that it counts on."""
    return [
        (node.sequence, node.length)
        for node in walk(iterator)
        if isinstance(node, Indexing)
        and isinstance(node.sequence, Obj)
        and node.sequence.cls in (list, bytearray)
    ]


def running(tracer: Tracer, position: int) -> tuple[Ref, Source]:
    """Returns the running iterator in `values[position]`, and a description of it for `lift`."""
    read, describe = tracer.assumptions.read, tracer.assumptions.constant(cpython.iterator_state)
    # In this order, since any further reference makes the iterator look shared.
    others = tracer.assumptions.constant(tables.describe)
    state = read(f"{describe}(values, {position}, {others})", wording.ITERATOR)
    return Ref(read(f"values[{position}]", state.path)), state


def is_quiet(tracer: Tracer, iterator: Sym) -> bool:
    """Whether Python can advance a running iterator without any of the user's code."""
    assumptions = tracer.assumptions
    source = iterator.source if isinstance(iterator, Ref) else None
    if source is None or not bars.is_quiet_iterator(assumptions.example(source)):
        return False
    test = f"{assumptions.constant(bars.is_quiet_iterator)}({source})"
    assumptions.assume(source, test, "is a progress bar")
    return True


def lift(tracer: Tracer, state: Source, outermost: bool = False) -> Counted | None:
    """Takes over a running iterator."""
    assumptions = tracer.assumptions
    example = assumptions.example(state)
    if example is None:
        assumptions.assume(state, f"{state} is None", "is a general iterator")
        return None
    kind = example[0]
    condition = f"{state} and {state}[0] == {kind!r} and len({state}) == {len(example)}"
    assumptions.assume(state, condition, f"comes from {_ORIGINS[kind]}")

    def part(number: int, path: str = state.path) -> Source:
        return assumptions.read(f"{state}[{number}]", path)

    def number(position: int) -> Value | None:
        lifted = tracer.inputs.lift(part(position, wording.POSITION))
        return lifted.value if isinstance(lifted, Num) else None

    if kind == "unstarted":
        raise Stop(reasons.NOT_YET)
    if kind == "table":
        return tables.take_over(tracer, state)
    if kind == "cells":
        return fields.take_over(tracer, state) if outermost else None
    if kind == "range":
        start, stop = number(1), number(2)
        if abs(example[3]) == 1 and wording.STEP not in tracer.experience.varying:
            source = part(3, wording.STEP)
            assumptions.assume(source, f"{source} == {example[3]}", f"is {example[3]}")
            step: Value | None = Const(I64, example[3])
        else:
            step = number(3)
        if not (start and stop and step):
            return None
        return (for_loop if outermost else forwards)(tracer, Range(start, stop, step))
    if kind == "enumerate":
        inner, start = lift(tracer, part(1)), number(2)
        return numbered(tracer, inner, start) if inner and start else None
    if kind == "zip":
        strict = part(1, wording.STRICT)
        assumptions.assume(strict, f"{strict} is {example[1]}", f"is {example[1]}")
        inners = [lift(tracer, part(i)) for i in range(2, len(example))]
        whole = [inner for inner in inners if inner]
        return zipped(tracer, whole, example[1]) if len(whole) == len(inners) else None

    name = tracer.inputs.name_of(example[1], tracer.root) or "the loop's sequence"
    sequence, offset = tracer.inputs.lift(part(1, name)), number(2)
    length = size(tracer, sequence)
    if length is None or offset is None:
        return None
    if kind == "reversed":
        return Counted(Indexing(sequence, offset, -1, length), _ZERO, tracer.op("add", offset, 1))
    if outermost:
        return Counted(Indexing(sequence, _ZERO, 1, length), offset, length)
    return Counted(Indexing(sequence, offset, 1, length), _ZERO, tracer.op("sub", length, offset))
