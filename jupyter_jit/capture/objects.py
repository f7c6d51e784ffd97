"""Python objects in native code: telling their class, and reading lists and tuples."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from jupyter_jit.capture import forms, numbers, opaque, packing, reasons, unboxed
from jupyter_jit.capture.breeds import Breed
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    ANYTHING,
    Arr,
    Either,
    Instance,
    Known,
    Long,
    Obj,
    Ref,
    Sym,
    Tup,
    integer,
    leaves,
    walk,
)
from jupyter_jit.capture.tracer import Afresh, Stop, Tracer
from jupyter_jit.ir import BOOL, I64, OBJECT, Const, Value, kinds
from jupyter_jit.ir.objects import LENDING

Demand = Callable[[Value], None]


def expect(tracer: Tracer, value: Value, form: Sym, demand: Demand | None = None) -> Sym:
    """Returns the symbol for an object, or exits through `demand` if it has another form."""
    if form == ANYTHING:
        return Obj(value)
    if isinstance(form, Either):

        def test(option: Sym) -> Callable[[], Value]:
            return lambda: _is_a(tracer, value, option)

        tests = [test(option) for option in form.options[:-1]]
        symbol = tracer.cases(tests, lambda n: expect(tracer, value, form.options[n], demand))
    else:
        demand = demand or (lambda holds: tracer.check(holds, reasons.UNEXPECTED_TYPE))
        demand(_is_a(tracer, value, form))
        symbol = _opened(tracer, value, form, demand)
    if any(not isinstance(leaf, Const) for leaf in leaves(symbol)):
        tracer.originals[symbol] = value
    return symbol


def _opened(tracer: Tracer, value: Value, form: Sym, demand: Demand) -> Sym:
    match form:
        case Num(cls, parts):
            types = [part.type for part in parts]
            number = Num(cls, tuple(tracer.emit("unbox", [value], types, kind=_kind(form))))
            refuse_nan(tracer, number)
            return number
        case Long(low, negative):
            return Long(*tracer.emit("unbox", [value], [low.type, negative.type], kind=kinds.LONG))
        case Arr(array, writable):
            return Arr(tracer.emit("unbox", [value], [array.type], kind=_kind(form))[0], writable)
        case Tup(items):
            held = Obj(value, tuple)
            demand(tracer.op("eq", length(tracer, held), len(items)))
            found = (item(tracer, held, Const(I64, i)) for i in range(len(items)))
            return Tup(tuple(map(lambda v, f: expect(tracer, v, f, demand), found, items)))
        case Obj():
            return replace(form, value=value)
    return form


def expected(tracer: Tracer, part: Inside) -> Sym | None:
    """Returns the form that a part of a container is known to have, so far."""
    form = tracer.experience.contents.of(part)
    tracer.readings.add((part, form))
    return form


def read(tracer: Tracer, value: Value, part: Inside) -> Sym:
    """Returns the symbol for an object that has come out of this part of a container."""
    part = part if part.origins else replace(part, origins=frozenset([tracer.site]))
    form = expected(tracer, part)
    if form is None:
        opaque.learn(tracer, value, part)
        return Obj(value)
    surprise = tracer.site, form

    def demand(holds: Value) -> None:
        if surprise in tracer.experience.doubted:
            tracer.block, failed = tracer.branch(holds)
            with tracer.arm(failed, 0.0):
                opaque.learn(tracer, value, part)
                tracer.exiting("exit", reasons.UNEXPECTED_TYPE)
        else:
            tracer.check(holds, reasons.UNEXPECTED_TYPE)
        tracer.out.surprises[len(tracer.out.causes) - 1] = surprise

    return expect(tracer, value, form, demand)


@contextmanager
def after_effect(tracer: Tracer, result: Value) -> Iterator[None]:
    """Lets a step exit once it cannot be done again. Python then takes this as its result."""
    is_done = tracer.path.snapshot is None
    if is_done:
        tracer.path.snapshot = tracer.snapshot(finishing=True, result=Obj(result))
    yield
    if is_done:
        tracer.had_effect()


def read_after_effect(tracer: Tracer, value: Value, part: Inside) -> Sym:
    with after_effect(tracer, value):
        return read(tracer, value, part)


def keep_nans(tracer: Tracer, symbols: Sequence[Sym]) -> None:
    """Starts again, if need be, so that a NaN among these symbols is the object that it was."""
    floats = (node for node in walk(tuple(symbols)) if _may_be_nan(node))
    if not tracer.experience.compares_identity and any(floats):
        tracer.experience.compares_identity = True
        raise Afresh


def refuse_nan(tracer: Tracer, number: Num) -> None:
    """Where identity matters, a NaN goes neither into nor out of an object."""
    if tracer.experience.compares_identity and _may_be_nan(number):
        tracer.check(tracer.op("eq", number.value, number.value), reasons.NAN_IDENTITY)


def _may_be_nan(node: object) -> bool:
    if not (isinstance(node, Num) and issubclass(node.cls, float)):
        return False
    return node.constant is None or math.isnan(node.constant)


def _kind(form: Sym) -> str:
    if isinstance(form, Long):
        return kinds.LONG
    if isinstance(form, Arr):
        return kinds.kind_of_array(form.value.array, form.writable)
    cls = form.cls if isinstance(form, Num | Obj | Known) else tuple
    assert cls
    return kinds.kind_of_class(cls)


def is_instance(tracer: Tracer, value: Value, breed: Breed) -> Value:
    """Nothing is an instance of a class that is gone."""
    cls = tracer.inputs.pedigrees.source(breed)
    return tracer.op("is_instance", value, tracer.inputs.param(str(cls), OBJECT, breed.name))


def _is_a(tracer: Tracer, value: Value, form: Sym) -> Value:
    if isinstance(form, Instance) and form.breed:
        return is_instance(tracer, value, form.breed)
    return tracer.emit("is_a", [value], [BOOL], kind=_kind(form))[0]


def held(tracer: Tracer, symbol: Sym) -> Value | None:
    """Returns the object itself, if it already exists."""
    match symbol:
        case Obj(value):
            return value
        case Ref(source):
            return tracer.inputs.param(str(source), OBJECT, source.path)
        case Known(_, value):
            return tracer.inputs.param(tracer.assumptions.constant(value), OBJECT)
    return None


def is_sequence(symbol: Sym) -> bool:
    return isinstance(symbol, Obj) and symbol.cls in (list, tuple)


@contextmanager
def hiding(tracer: Tracer, container: Obj) -> Iterator[None]:
    """For code that Python runs while it changes a container, and native code before it does.

    A sort's key would find its list empty, and a generator would find what it has yielded.
    """
    tracer.hidden.append(container.value)
    try:
        yield
    finally:
        tracer.hidden.pop()


def reached(tracer: Tracer, operands: Sequence[Value]) -> list[Value]:
    """Returns the objects among these, with what a cursor goes over in its place."""
    return [x for each in operands for x in tracer.gone_over.get(each, [each]) if x.type == OBJECT]


def keep_off(tracer: Tracer, operands: Sequence[Value]) -> None:
    """Exits if one is a hidden container."""
    for hidden, operand in itertools.product(tracer.hidden, reached(tracer, operands)):
        if not (operand in tracer.made and operand.serial > hidden.serial):
            packing.require(tracer, tracer.op("not", tracer.op("is", operand, hidden)))


def length(tracer: Tracer, sequence: Obj) -> Value:
    keep_off(tracer, [sequence.value])
    attrs: dict[str, Any] = {"set": True} if sequence.cls in kinds.SETS else {}
    return tracer.emit("length", [sequence.value], [I64], **attrs)[0]


def position(tracer: Tracer, index: Value, size: Value) -> Value:
    """Returns an index that counts from the front, or exits if it is out of range."""
    wrapped = tracer.op("wrap", index, size)
    tracer.check(tracer.op("below", wrapped, size), reasons.OUT_OF_BOUNDS)
    return wrapped


def item(tracer: Tracer, sequence: Obj, index: Value, **hints: Any) -> Value:
    operands = [sequence.value, index]
    return tracer.emit("item", operands, [OBJECT], tuple=sequence.cls is tuple, **hints)[0]


def _hints(tracer: Tracer, sequence: Obj, index: Value) -> dict[str, bool]:
    """A list of tuples out of a container, such as a node's edges, lies all over the heap."""
    is_inner = any(map(sequence.value.made_by, LENDING)) and not isinstance(index, Const)
    has_tuples = is_inner and isinstance(expected(tracer, Inside(sequence.origins)), Tup)
    return {"ahead": True} if has_tuples else {}


def at(sequence: Obj, index: Value) -> Inside:
    literal = int(index.value) if isinstance(index, Const) else -1
    return Inside(sequence.origins, name=literal if literal >= 0 else None)


def get_item(tracer: Tracer, sequence: Obj | Tup, key: Sym) -> Sym | None:
    index = numbers.index(tracer, key) if isinstance(key, Num) else None
    if index is None:
        return None
    if isinstance(sequence, Obj):
        place = position(tracer, index, length(tracer, sequence))
        if fetched := unboxed.fetch(tracer, sequence, place):
            return fetched
        found = item(tracer, sequence, place, **_hints(tracer, sequence, index))
        return read(tracer, found, at(sequence, index))
    if not sequence.items:
        raise Stop(reasons.OUT_OF_BOUNDS)
    return pick(tracer, sequence.items, position(tracer, index, integer(len(sequence.items)).value))


def pick(tracer: Tracer, items: tuple[Sym, ...], index: Value) -> Sym:
    """`items[index]`, for an index that is in range."""
    if isinstance(index, Const):
        return items[int(index.value)]
    chosen, *others = tracer.ledger.real(items)
    for number, other in enumerate(others, 1):
        chosen = forms.choose(tracer, tracer.op("eq", index, number), other, chosen)
    return chosen
