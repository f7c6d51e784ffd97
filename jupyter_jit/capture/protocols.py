"""Objects that stand for a function or a tuple: properties, callables and named tuples."""

import functools
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jupyter_jit import guards
from jupyter_jit.capture import forms, instances, unpacking
from jupyter_jit.capture.symbols import Bound, Ref, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.guards import Source

_TUPLE_METHODS = ("__iter__", "__getitem__", "__len__")


def _found(
    tracer: Tracer, symbol: Sym, look: Callable[..., Any], path: str, *arguments: str
) -> Source | None:
    """Returns the source for `look(symbol, *arguments)`, if that finds something now."""
    if not isinstance(symbol, Ref) or symbol.cls or symbol.library:
        return None
    assumptions = tracer.assumptions
    listed = ", ".join([str(symbol.source), *map(assumptions.constant, arguments)])
    expression = f"{assumptions.constant(look)}({listed})"
    if assumptions.evaluate(expression) is None:
        return None
    source = assumptions.read(expression, symbol.source.path + path)
    assumptions.assume(source, f"{source} is not None", "")
    assumptions.watch(source)
    return source


def getter(tracer: Tracer, holder: Sym, name: str) -> Sym | None:
    """Returns the method that reading a property calls."""
    source = _found(tracer, holder, guards.property_getter, f".{name}", name)
    return Bound(tracer.inputs.function(source), holder) if source else None


def _call_method(instance: Any) -> Any:
    method = guards.on_class(type(instance), "__call__")
    return method if type(method) is types.FunctionType else None


def _partial_function(instance: Any) -> Any:
    placeholder = getattr(functools, "Placeholder", object())
    plain = type(instance) is functools.partial and all(a is not placeholder for a in instance.args)
    return instance.func if plain else None


def redirected(
    tracer: Tracer, callee: Ref, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> tuple[Sym, Sequence[Sym], Mapping[str, Sym]] | None:
    """Returns the call that calling an instance or a `functools.partial` comes down to."""
    lift = tracer.inputs.lift
    if method := _found(tracer, callee, _call_method, ".__call__"):
        return lift(method), [callee, *args], keywords
    function = _found(tracer, callee, _partial_function, ".func")
    if function is None:
        return None
    first, named = (
        lift(tracer.assumptions.read(f"{callee.source}.{name}", f"{callee.source.path}.{name}"))
        for name in ("args", "keywords")
    )
    given = unpacking.keywords_in(tracer, named)
    if not isinstance(first, Tup) or given is None:
        return None
    return lift(function), [*first.items, *args], {**given, **keywords}


def _tuple_length(instance: Any) -> int | None:
    cls = type(instance)
    plain = issubclass(cls, tuple) and all(
        guards.on_class(cls, name) is vars(tuple)[name] for name in _TUPLE_METHODS
    )
    return len(instance) if plain and len(instance) <= forms.LONGEST_TUPLE else None


def items_of(tracer: Tracer, symbol: Sym) -> Sym:
    """Returns a named tuple as a plain one, to be unpacked or indexed, and all else as it is."""
    if record := instances.items_of(tracer, symbol):
        return record
    source = _found(tracer, symbol, _tuple_length, "")
    if source is None or not isinstance(symbol, Ref):
        return symbol
    assumptions, whole = tracer.assumptions, symbol.source
    length = assumptions.example(source)
    assumptions.assume(source, f"{source} == {length}", f"has {length} items")
    items = (assumptions.read(f"{whole}[{i}]", f"{whole.path}[{i}]") for i in range(length))
    return Tup(tuple(map(tracer.inputs.lift, items)))
