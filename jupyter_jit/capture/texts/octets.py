"""Bytes and byte arrays, which stay Python's own objects."""

from functools import partial
from typing import Any

from jupyter_jit.capture import objects, packing
from jupyter_jit.capture.containers import building
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Obj, Sym, boolean, class_of, integer, known
from jupyter_jit.capture.texts import methods, strings
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Value

CLASSES = (bytes, bytearray)
_EMPTY = known(b"")


def _held(tracer: Tracer, data: Sym) -> Obj:
    """Native code takes arrays and objects to be apart, so no array may view a byte array."""
    held = Obj(packing.box(tracer, data), class_of(data))
    if held.cls is bytearray:
        is_lent = strings.holds(tracer, strings.OURS + "is_lent", held)
        packing.require(tracer, tracer.op("not", is_lent))
    return held


def byte_at(tracer: Tracer, data: Sym, index: Value) -> Sym:
    held = _held(tracer, data)
    assert held.cls
    position = objects.position(tracer, index, strings.length(tracer, data))
    return integer(tracer.emit("letter", [held.value, position], [I64], kind=held.cls.__name__)[0])


def _operand(tracer: Tracer, symbol: Sym) -> Sym | None:
    """Returns an int or bytes, as most operations take."""
    if class_of(symbol) in CLASSES:
        return _held(tracer, symbol)
    index = strings.as_index(tracer, symbol)
    return integer(index) if index else None


def _key(tracer: Tracer, key: Sym) -> Sym | None:
    bounds = strings.as_bounds(tracer, key)
    return strings.as_slice(bounds) if bounds else _operand(tracer, key)


def _make(tracer: Tracer, cls: type | None, function: str, *arguments: Sym) -> Obj:
    assert cls
    return packing.made(tracer, packing.compute(tracer, function, *arguments), cls)


def _get(tracer: Tracer, data: Sym, key: Sym) -> Sym | None:
    if index := strings.as_index(tracer, key):
        return byte_at(tracer, data, index)
    return _combine("getitem", tracer, data, key)


def _combine(function: str, tracer: Tracer, data: Sym, other: Sym) -> Sym | None:
    given = _key(tracer, other)
    if given is None:
        return None
    return _make(tracer, class_of(data), f"operator:{function}", _held(tracer, data), given)


def _relate(function: str, tracer: Tracer, data: Sym, other: Sym) -> Sym | None:
    given = (
        _operand(tracer, other) if class_of(other) in CLASSES or "contains" in function else None
    )
    return given and boolean(strings.holds(tracer, function, _held(tracer, data), given))


def _call(cls: type, name: str, gives: type, tracer: Tracer, /, *operands: Sym) -> Sym | None:
    given = [found for each in operands if (found := _operand(tracer, each))]
    function = f"{cls.__name__}.{name}"
    # Where an int or bytes will do, one of NumPy's ints counts as the bytes in its memory.
    if len(given) < len(operands) or any(isinstance(x, Num) and x.is_numpy for x in operands[1:2]):
        return None
    if gives is int:
        return integer(strings.ask(tracer, function, *given))
    if gives is bool:
        return boolean(strings.holds(tracer, function, *given))
    if gives is list:
        return methods.listed(tracer, cls, name, *given)
    return _make(tracer, gives, function, *given)


def _change(name: str, tracer: Tracer, data: Sym, /, *operands: Sym) -> Sym | None:
    given = [found for each in operands if (found := _key(tracer, each))]
    if len(given) < len(operands):
        return None
    packing.apply(tracer, f"bytearray.{name}", _held(tracer, data), *given)
    return data if name == "__iadd__" else NONE


def _decode(cls: type, tracer: Tracer, data: Sym, /, *given: Sym, **named: Sym) -> Sym | None:
    if len(given) > 2 or not named.keys() <= {*("encoding", "errors")[len(given) :]}:
        return None
    rule = methods.coding(f"{cls.__name__}.decode", str)
    return rule(tracer, _held(tracer, data), *given, **named)


def _new(cls: type, tracer: Tracer, source: Sym = _EMPTY, /) -> Sym | None:
    given = _operand(tracer, source)
    if given is None and (given := building.as_sequence(tracer, source)):
        packing.require(tracer, strings.holds(tracer, strings.OURS + "are_ints", given))
    return given and _make(tracer, cls, cls.__name__, given)


def _methods(cls: type) -> dict[str, Rule]:
    results = {
        int: "count find rfind",
        bool: "endswith isalnum isalpha isdigit islower isspace isupper startswith",
        cls: "lower lstrip replace rstrip strip translate upper",
        list: "split splitlines",
        str: "hex",
    }
    calls = {n: partial(_call, cls, n, gives) for gives, x in results.items() for n in x.split()}
    return {**calls, "decode": partial(_decode, cls)}


_RELATIONS = {
    "==": "eq",
    "!=": "ne",
    "<": "lt",
    "<=": "le",
    ">": "gt",
    ">=": "ge",
    "in": "contains",
}
_READING: dict[str, Rule] = {
    "[]": _get,
    "+": partial(_combine, "add"),
    "*": partial(_combine, "mul"),
    **{operator: partial(_relate, f"operator:{name}") for operator, name in _RELATIONS.items()},
}

FUNCTIONS: dict[Any, Rule] = {cls: partial(_new, cls) for cls in CLASSES}
METHODS: dict[tuple[type | None, str], Rule] = {
    **{(cls, name): rule for cls in CLASSES for name, rule in _methods(cls).items()},
    **{(bytearray, name): partial(_change, name) for name in ("append", "extend", "reverse")},
}
OPERATORS: dict[tuple[type | None, str], Rule] = {
    **{(cls, name): rule for cls in CLASSES for name, rule in _READING.items()},
    (bytes, "+="): _READING["+"],
    (bytearray, "+="): partial(_change, "__iadd__"),
    (bytearray, "[]="): partial(_change, "__setitem__"),
}
