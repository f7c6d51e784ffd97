"""Rules for the built-in functions that take more than numbers, and the way to all other rules.

A rule has the function's own signature after the tracer. None leaves the call to Python.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jupyter_jit.capture import (
    arrays,
    forms,
    iterators,
    numbers,
    objects,
    reasons,
    signatures,
    variables,
)
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    AnyArray,
    Known,
    Lst,
    Obj,
    Range,
    Sym,
    Tup,
    integer,
)
from jupyter_jit.capture.tracer import Stop, Tracer

_ZERO, _ONE, _FALSE = integer(0), integer(1), Num.of(False)


def _range(tracer: Tracer, first: Sym, stop: Sym | None = None, step: Sym = _ONE, /) -> Sym | None:
    bounds = (_ZERO, first, step) if stop is None else (first, stop, step)
    values = [numbers.index(tracer, bound) if isinstance(bound, Num) else None for bound in bounds]
    start, end, stride = values
    if not (start and end and stride):
        return None
    tracer.check(tracer.op("ne", stride, 0), reasons.BAD_RANGE)
    return Range(start, end, stride)


def _enumerate(tracer: Tracer, iterable: Sym, start: Sym = _ZERO) -> Sym | None:
    inner = iterators.forwards(tracer, _as_tuple(iterable))
    first = numbers.index(tracer, start) if isinstance(start, Num) else None
    return iterators.numbered(tracer, inner, first) if inner and first else None


def _zip(tracer: Tracer, *iterables: Sym, strict: Sym = _FALSE) -> Sym | None:
    inners = [i for each in iterables if (i := iterators.forwards(tracer, _as_tuple(each)))]
    if not inners or len(inners) < len(iterables) or strict not in (_FALSE, Num.of(True)):
        return None
    return iterators.zipped(tracer, inners, strict != _FALSE)


def _as_tuple(symbol: Sym) -> Sym:
    """A list that nothing else can see is as good as a tuple."""
    return Tup(symbol.items) if isinstance(symbol, Lst) else symbol


def _len(tracer: Tracer, symbol: Sym, /) -> Sym | None:
    size = iterators.size(tracer, _as_tuple(symbol))
    return None if size is None else integer(size)


def _real_numbers(symbols: Sequence[Sym]) -> bool:
    options = [option for symbol in symbols for option in forms.options_of(symbol)]
    return bool(options) and all(isinstance(o, Num) and o.type.kind != "c" for o in options)


def _compute(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym:
    def rule(x: Num, y: Num) -> Sym:
        result = numbers.binary(tracer, symbol, x, y)
        if result is None:
            raise Stop(reasons.unsupported(f"`{symbol}` on these kinds of number"))
        return result

    return tracer.dispatch([a, b], rule)


def _extreme(beats: str) -> Rule:
    def rule(tracer: Tracer, first: Sym, /, *others: Sym) -> Sym | None:
        written_out = first.items if isinstance(first, Tup | Lst) else ()
        candidates = (first, *others) if others else written_out
        if others:
            candidates = tuple(variables.not_none(tracer, each) for each in candidates)
        if not _real_numbers(candidates):
            return None
        best, *rest = candidates
        for candidate in rest:
            wins = _compute(tracer, beats, candidate, best)
            best = forms.choose(tracer, forms.options_of(wins)[0].value, candidate, best)  # type: ignore[union-attr]
        return best

    return rule


def class_of(symbol: Sym) -> type | None:
    if isinstance(symbol, Num | Known | Obj):
        return symbol.cls
    if isinstance(symbol, AnyArray):
        return np.ndarray
    return {Tup: tuple, Lst: list, Range: range}.get(type(symbol))


def _isinstance(tracer: Tracer, symbol: Sym, classes: Sym, /) -> Sym | None:
    cls, options = class_of(symbol), classes.items if isinstance(classes, Tup) else (classes,)
    wanted = tuple(o.value for o in options if isinstance(o, Known) and o.cls is type)
    return Num.of(issubclass(cls, wanted)) if cls and len(wanted) == len(options) else None


_FUNCTIONS: dict[Any, Rule] = {
    range: _range,
    enumerate: _enumerate,
    zip: _zip,
    reversed: lambda tracer, sequence, /: iterators.backwards(tracer, _as_tuple(sequence)),
    len: _len,
    min: _extreme("<"),
    max: _extreme(">"),
    isinstance: _isinstance,
}
# By identity, so that looking up a user's object runs none of its code.
_RULES = {id(function): rule for function, rule in _FUNCTIONS.items()}

_METHODS: dict[tuple[type | None, str], Rule] = {
    (list, "append"): lambda tracer, items, item, /: objects.append(tracer, items, item),
}


def has_rule(function: object) -> bool:
    return id(function) in _RULES or numbers.has_rule(function) or arrays.has_rule(function)


def call(
    tracer: Tracer, function: object, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if args and args[0] == NONE and (function is len or numbers.has_rule(function)):
        raise Stop(reasons.USES_NONE)
    if rule := _RULES.get(id(function)):
        return signatures.apply(rule, tracer, args, keywords)
    if function is float and len(args) == 1 and isinstance(args[0], Known) and not keywords:
        return _parsed(args[0].value)
    scalars = [arg for arg in args if isinstance(arg, Num)]
    if keywords or len(scalars) < len(args) or not numbers.has_rule(function):
        return arrays.call(tracer, function, args, keywords)
    result = numbers.call(tracer, function, scalars)
    return Tup(result) if isinstance(result, tuple) else result


def _parsed(text: Any) -> Sym | None:
    """`float("inf")`."""
    try:
        return Num.of(float(text))
    except (TypeError, ValueError, OverflowError):
        return None


def call_method(
    tracer: Tracer, receiver: Sym, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if rule := _METHODS.get((class_of(receiver), name)):
        return signatures.apply(rule, tracer, [receiver, *args], keywords)
    if not isinstance(receiver, Num):
        return arrays.call_method(tracer, receiver, name, args, keywords)
    scalars = [arg for arg in args if isinstance(arg, Num)]
    if keywords or len(scalars) < len(args):
        return None
    result = numbers.method(tracer, receiver, name, scalars)
    return Tup(result) if isinstance(result, tuple) else result
