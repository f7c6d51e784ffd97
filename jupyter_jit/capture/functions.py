"""Rules for the built-in functions that take more than numbers, and the way to all other rules.

A rule has the function's own signature after the tracer. None leaves the call to Python.
"""

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from jupyter_jit.capture import (
    aggregates,
    arrays,
    containers,
    detaching,
    fields,
    forms,
    getters,
    instances,
    iterators,
    longs,
    meshes,
    numbers,
    operators,
    packing,
    pipes,
    reasons,
    signatures,
    tables,
    texts,
)
from jupyter_jit.capture.containers import building, cursors, ordering
from jupyter_jit.capture.meshed import Meshed
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    AnyArray,
    Either,
    Fld,
    Known,
    Lst,
    Range,
    Super,
    Sym,
    Tup,
    class_of,
    integer,
    walk,
)
from jupyter_jit.capture.texts import conversions
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import F64, Value, kinds

_ZERO, _ONE, _FALSE, _TRUE = integer(0), integer(1), Num.of(False), Num.of(True)
_NOTHING = Tup(())
_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "and_": "&",
    "or_": "|",
    "xor": "^",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}


def _range(tracer: Tracer, first: Sym, stop: Sym | None = None, step: Sym = _ONE, /) -> Sym | None:
    bounds = (_ZERO, first, step) if stop is None else (first, stop, step)
    values = [numbers.index(tracer, bound) if isinstance(bound, Num) else None for bound in bounds]
    start, end, stride = values
    if not (start and end and stride):
        return None
    tracer.check(tracer.op("ne", stride, 0), reasons.BAD_RANGE)
    return Range(start, end, stride)


def _enumerate(tracer: Tracer, iterable: Sym, start: Sym = _ZERO) -> Sym | None:
    if piped := pipes.numbered(tracer, iterable, start):
        return piped
    inner = iterators.forwards(tracer, iterable)
    first = numbers.index(tracer, start) if isinstance(start, Num) else None
    if first is None:
        return None
    if inner:
        return iterators.numbered(tracer, inner, first)
    return cursors.numbered(tracer, iterable, integer(first))


def _zip(tracer: Tracer, *iterables: Sym, strict: Sym = _FALSE) -> Sym | None:
    inners = [i for each in iterables if (i := iterators.forwards(tracer, each))]
    if not iterables or strict not in (_FALSE, _TRUE):
        return None
    if len(inners) < len(iterables):
        return cursors.zipped(tracer, iterables) if strict == _FALSE else None
    return iterators.zipped(tracer, inners, strict != _FALSE)


def _map(tracer: Tracer, function: Sym, first: Sym, /, *others: Sym) -> Sym | None:
    if not others:
        return pipes.applying("map", tracer, function, first)
    rows = _zip(tracer, first, *others)
    return rows and pipes.applying("starmap", tracer, function, rows)


def _operator(symbol: str) -> Rule:
    return lambda tracer, a, b, /: operators.binary(tracer, symbol, a, b)


def _len(tracer: Tracer, symbol: Sym, /) -> Sym | None:
    size = containers.size(tracer, symbol) or tables.length(tracer, symbol)
    return None if size is None else integer(size)


def _items(tracer: Tracer, sequence: Sym) -> Sequence[Sym] | None:
    if isinstance(sequence, AnyArray):
        return arrays.few_items(tracer, sequence)
    return sequence.items if isinstance(sequence, Tup | Lst) else None


def _list(tracer: Tracer, sequence: Sym = _NOTHING, /) -> Sym | None:
    items = _items(tracer, sequence)
    return building.as_list(tracer, sequence) if items is None else Lst(tuple(items))


def _tuple(tracer: Tracer, sequence: Sym = _NOTHING, /) -> Sym | None:
    items = _items(tracer, sequence)
    if items is None or len(items) > forms.LONGEST_TUPLE:
        return building.as_tuple(tracer, sequence)
    return Tup(tuple(items))


def _sorted(
    tracer: Tracer, sequence: Sym, /, *, key: Sym = NONE, reverse: Sym = _FALSE
) -> Sym | None:
    few = _few_sorted(tracer, sequence, reverse) if key == NONE else None
    return few or ordering.in_sorted_order(tracer, sequence, key, reverse)


def _few_sorted(tracer: Tracer, sequence: Sym, reverse: Sym) -> Sym | None:
    items = _items(tracer, sequence) if reverse in (_FALSE, _TRUE) else None
    if not items or not all(isinstance(item, Num) for item in items):
        return None
    # Equal items keep their order even in reverse.
    step = -1 if reverse == _TRUE else 1
    ordered = arrays.in_rising_order(tracer, [x for x in items[::step] if isinstance(x, Num)])
    return Lst(tuple(ordered[::step])) if ordered else None


def _as_double(tracer: Tracer, x: Sym) -> Value | None:
    if isinstance(x, Either):
        return forms.as_real(x)
    return tracer.cast(x.value, F64) if isinstance(x, Num) and x.type.kind != "c" else None


def _dist(tracer: Tracer, p: Sym, q: Sym, /) -> Sym | None:
    ours, theirs = _items(tracer, p) or (), _items(tracer, q) or ()
    doubles = [double for x in (*ours, *theirs) if (double := _as_double(tracer, x))]
    if not 0 < len(doubles) == 2 * len(ours) == 2 * len(theirs):
        return None
    pairs = zip(doubles[: len(ours)], doubles[len(ours) :], strict=True)
    return call(tracer, math.hypot, [Num(float, (tracer.op("sub", *pair),)) for pair in pairs], {})


FUNCTIONS: dict[Any, Rule] = {
    range: _range,
    enumerate: _enumerate,
    zip: _zip,
    map: _map,
    functools.reduce: aggregates.reduce_,
    **{getattr(operator, name): _operator(symbol) for name, symbol in _OPERATORS.items()},
    reversed: lambda tracer, sequence, /: iterators.backwards(tracer, sequence),
    len: _len,
    math.dist: _dist,
    sorted: _sorted,
    list: _list,
    tuple: _tuple,
    next: aggregates.next_,
    **aggregates.RULES,
    **containers.FUNCTIONS,
    **texts.FUNCTIONS,
    **getters.FUNCTIONS,
    **pipes.RULES,
    **instances.FUNCTIONS,
}
# By identity, so that looking up a user's object runs none of its code.
_RULES = {id(function): rule for function, rule in (FUNCTIONS | fields.FUNCTIONS).items()}
_RULES |= {id(function): rule for function, rule in detaching.FUNCTIONS.items()}
_RULES |= {id(function): rule for function, rule in meshes.FUNCTIONS.items()}


def has_rule(function: object) -> bool:
    return id(function) in _RULES or numbers.has_rule(function) or arrays.has_rule(function)


def call(
    tracer: Tracer, function: object, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if args and args[0] == NONE and (function is len or numbers.has_rule(function)):
        raise Stop(reasons.USES_NONE)
    if not keywords and (of_instance := instances.call(tracer, function, args)):
        return of_instance
    if not keywords and (of_ints := longs.call(tracer, function, args)):
        return of_ints
    if rule := _RULES.get(id(function)):
        return packing.unless_lost(tracer, lambda: signatures.apply(rule, tracer, args, keywords))
    if not keywords and (got := getters.call(tracer, function, args)):
        return got
    if function is float and len(args) == 1 and isinstance(args[0], Known) and not keywords:
        return _parsed(args[0].value)
    if args and not keywords and (number := conversions.parsed(tracer, function, *args)):
        return number
    scalars = [arg for arg in args if isinstance(arg, Num)]
    if keywords or len(scalars) < len(args) or not numbers.has_rule(function):
        made = arrays.call(tracer, function, args, keywords)
        if made and _has_arrays([made]) and not _has_arrays([*args, *keywords.values()]):
            tracer.makers.add(function)
        return made
    result = numbers.call(tracer, function, scalars)
    return Tup(result) if isinstance(result, tuple) else result


def _has_arrays(symbols: Sequence[Sym]) -> bool:
    return any(isinstance(node, AnyArray) for node in walk(tuple(symbols)))


def _parsed(text: Any) -> Sym | None:
    """`float("inf")`."""
    try:
        return Num.of(float(text))
    except (TypeError, ValueError, OverflowError):
        return None


def call_method(
    tracer: Tracer, receiver: Sym, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if isinstance(receiver, Super):
        return call(tracer, getattr(object, name), [receiver.receiver, *args], keywords)
    if class_of(receiver) in kinds.CONTAINERS:
        return containers.call_method(tracer, receiver, name, args, keywords)
    if class_of(receiver) in kinds.TEXTS:
        return texts.call_method(tracer, receiver, name, args, keywords)
    if isinstance(receiver, Meshed):
        return meshes.call_method(tracer, receiver, name, args, keywords)
    if isinstance(receiver, Fld):
        return fields.call_method(tracer, receiver, name, args, keywords)
    if not isinstance(receiver, Num):
        return arrays.call_method(tracer, receiver, name, args, keywords)
    scalars = [arg for arg in args if isinstance(arg, Num)]
    if keywords or len(scalars) < len(args):
        return None
    result = numbers.method(tracer, receiver, name, scalars)
    return Tup(result) if isinstance(result, tuple) else result
