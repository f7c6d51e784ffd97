"""Python objects in native code: telling their class, and reading and writing lists and tuples."""

from collections.abc import Callable, Sequence
from functools import reduce

from jupyter_jit.capture import forms, longs, numbers, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    ANYTHING,
    NONE,
    Arr,
    Either,
    Known,
    Long,
    Obj,
    Ref,
    Sym,
    Tup,
    integer,
    walk,
)
from jupyter_jit.capture.tracer import Restart, Stop, Tracer
from jupyter_jit.ir import BOOL, I64, OBJECT, Const, Value, kinds

_BOXABLE = (bool, int, float)


def expect(tracer: Tracer, value: Value, form: Sym) -> Sym:
    """Returns the symbol for an object, or exits if it does not have the form."""
    if form == ANYTHING:
        return Obj(value)
    if isinstance(form, Either):

        def test(option: Sym) -> Callable[[], Value]:
            return lambda: _is_a(tracer, value, option)

        tests = [test(option) for option in form.options[:-1]]
        return tracer.cases(tests, lambda number: expect(tracer, value, form.options[number]))

    tracer.check(_is_a(tracer, value, form), reasons.UNEXPECTED_TYPE)
    match form:
        case Num(cls, parts):
            types = [part.type for part in parts]
            number = Num(cls, tuple(tracer.emit("unbox", [value], types, kind=_kind(form))))
            if cls is float and tracer.experience.compares_identity:
                tracer.check(tracer.op("eq", number.value, number.value), reasons.NAN_IDENTITY)
            return number
        case Long(low, negative):
            return Long(*tracer.emit("unbox", [value], [low.type, negative.type], kind=kinds.LONG))
        case Arr(array, writable):
            return Arr(tracer.emit("unbox", [value], [array.type], kind=_kind(form))[0], writable)
        case Tup(items):
            held = Obj(value, tuple)
            tracer.check(tracer.op("eq", length(tracer, held), len(items)), reasons.UNEXPECTED_TYPE)
            found = (item(tracer, held, Const(I64, i)) for i in range(len(items)))
            return Tup(tuple(map(lambda v, f: expect(tracer, v, f), found, items)))
        case Obj(_, cls, element):
            return Obj(value, cls, element)
    return form


def keep_nans(tracer: Tracer, symbols: Sequence[Sym]) -> None:
    """Starts again, if need be, so that a NaN among these symbols is the object that it was."""
    floats = (node for node in walk(tuple(symbols)) if isinstance(node, Num) and node.cls is float)
    if not tracer.experience.compares_identity and any(node.constant is None for node in floats):
        tracer.experience.compares_identity = True
        raise Restart(tracer.site)


def _kind(form: Sym) -> str:
    if isinstance(form, Long):
        return kinds.LONG
    if isinstance(form, Arr):
        return kinds.kind_of_array(form.value.array, form.writable)
    cls = form.cls if isinstance(form, Num | Obj | Known) else tuple
    assert cls
    return kinds.kind_of_class(cls)


def _is_a(tracer: Tracer, value: Value, form: Sym) -> Value:
    return tracer.emit("is_a", [value], [BOOL], kind=_kind(form))[0]


def expected_of_all(symbols: Sequence[Sym]) -> Sym | None:
    """Returns the form to expect of these symbols' objects when they come back from Python."""

    def tellable(symbol: Sym) -> bool:
        if isinstance(symbol, Tup):
            return len(symbol.items) <= forms.LONGEST_TUPLE and all(map(tellable, symbol.items))
        if isinstance(symbol, Either):
            # Tuples of several lengths are all one class, so a test of that cannot choose.
            return all(tellable(each) and not isinstance(each, Tup) for each in symbol.options)
        return isinstance(symbol, Num | Long | Arr | Obj) or symbol == NONE

    def expected(symbol: Sym) -> Sym:
        return forms.form_of(symbol) if tellable(symbol) else ANYTHING

    return reduce(forms.expect_both, map(expected, symbols), None)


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


def length(tracer: Tracer, sequence: Obj) -> Value:
    return tracer.emit("length", [sequence.value], [I64], tuple=sequence.cls is tuple)[0]


def position(tracer: Tracer, index: Value, size: Value) -> Value:
    """Returns an index that counts from the front, or exits if it is out of range."""
    wrapped = tracer.op("wrap", index, size)
    tracer.check(tracer.op("below", wrapped, size), reasons.OUT_OF_BOUNDS)
    return wrapped


def item(tracer: Tracer, sequence: Obj, index: Value) -> Value:
    operands = [sequence.value, index]
    return tracer.emit("item", operands, [OBJECT], tuple=sequence.cls is tuple)[0]


def get_item(tracer: Tracer, sequence: Obj | Tup, key: Sym) -> Sym | None:
    index = numbers.index(tracer, key) if isinstance(key, Num) else None
    if index is None:
        return None
    if isinstance(sequence, Obj):
        value = item(tracer, sequence, position(tracer, index, length(tracer, sequence)))
        return expect(tracer, value, sequence.element or ANYTHING)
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


def _storable(tracer: Tracer, symbol: Sym) -> Value | None:
    if isinstance(symbol, Num):
        return symbol.value if symbol.cls in _BOXABLE else None
    return longs.as_word(tracer, symbol) if isinstance(symbol, Long) else held(tracer, symbol)


def set_item(tracer: Tracer, items: Obj, key: Sym, symbol: Sym) -> Sym | None:
    value = _storable(tracer, symbol) if items.cls is list else None
    index = numbers.index(tracer, key) if value and isinstance(key, Num) else None
    if value is None or index is None:
        return None
    index = position(tracer, index, length(tracer, items))
    tracer.exiting("set_item", reasons.RAISED, [items.value, value, index])
    tracer.had_effect()
    return NONE


def append(tracer: Tracer, items: Obj, symbol: Sym) -> Sym | None:
    value = _storable(tracer, symbol)
    if value is None:
        return None
    tracer.exiting("append", reasons.RAISED, [items.value, value])
    tracer.had_effect()
    return NONE
