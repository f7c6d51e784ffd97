"""Calls: by a rule, by inlining, or else by Python."""

import types
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from jupyter_jit import guards, limits
from jupyter_jit.capture import (
    bars,
    caching,
    draws,
    functions,
    gathering,
    inlining,
    instances,
    objects,
    opaque,
    protocols,
    reasons,
    tables,
)
from jupyter_jit.capture.symbols import (
    NONE,
    Bound,
    Closure,
    Instance,
    Known,
    Method,
    Obj,
    Ref,
    Sym,
    Virtual,
    known,
)
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.guards import Source

# Those of a list's methods that neither compare nor iterate, and so run none of the user's code.
_HARMLESS_LIST_METHODS = frozenset({"append", "insert", "pop", "reverse", "copy"})
# The methods of containers that look for their first argument.
_SEARCHING_METHODS = frozenset({"count", "index", "remove", "get", "pop", "setdefault", "add"})


def call(tracer: Tracer, function: Sym, args: Sequence[Sym], keywords: Mapping[str, Sym]) -> Sym:
    def narrowed(callee: Sym, *operands: Sym) -> Sym:
        given, named = (
            operands[: len(args)],
            dict(zip(keywords, operands[len(args) :], strict=True)),
        )
        if items := gathering.gathered(tracer, callee, given, named):
            if callee in (known(list), known(Counter)):
                return items
            given = (items,)
        return native(tracer, callee, given, named) or _opaque(tracer, callee, given, named)

    def with_callee(callee: Sym) -> Sym:
        function = callee.value if isinstance(callee, Known) else None
        # `min` and `max` hand an operand back, so they take an `Either` as it is.
        narrows = functions.has_rule(function) and not (function in (min, max) and args[1:])
        narrows = narrows or draws.is_draw(tracer, callee) or tables.is_test(tracer, callee)
        if narrows or isinstance(callee, Method):
            return tracer.dispatch([callee, *args, *keywords.values()], narrowed)
        return narrowed(callee, *args, *keywords.values())

    return tracer.dispatch([function], with_callee)


def native(
    tracer: Tracer, callee: Sym, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    """Returns the result of a call that has a rule or can be inlined."""
    if of_table := tables.call(tracer, callee, args, keywords):
        return of_table
    match callee:
        case Known(_, function):
            return functions.call(tracer, function, args, keywords)
        case Method(receiver, name):
            return functions.call_method(tracer, receiver, name, args, keywords)
        case Bound(function, receiver):
            return native(tracer, function, [receiver, *args], keywords)
        case Closure() | Ref(_, types.FunctionType):
            return inlining.inline(tracer, callee, args, keywords)
        case Ref(library=True):
            return _of_library(tracer, callee, args, keywords)
        case Ref(_, None) if not keywords and (cached := _cached(tracer, callee, args)):
            return cached
        case Ref() if made := instances.construct(tracer, callee, args, keywords):
            return made
        case Instance() | Virtual():
            return instances.method(tracer, "__call__", callee, *args, **keywords)
        case Ref() if redirected := protocols.redirected(tracer, callee, args, keywords):
            # A rule needs its operands narrowed, which has been done only for the callee's own.
            if isinstance(redirected[0], Bound | Ref):
                return native(tracer, *redirected)
    return None


def _cached(tracer: Tracer, callee: Ref, args: Sequence[Sym]) -> Sym | None:
    return caching.call(tracer, lambda f, xs: native(tracer, f, xs, {}), callee, args)


def _of_library(
    tracer: Tracer, callee: Ref, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    """Library code that is inlined can make no opaque call, so what it calls is inlined too."""
    if draws.is_draw(tracer, callee):
        return draws.call(tracer, lambda f, xs: native(tracer, f, xs, {}), callee, args, keywords)
    function = tracer.inputs.function(callee.source) if tracer.frame.scope.is_library else None
    is_python = isinstance(function, Ref) and not function.library
    return native(tracer, function, args, keywords) if function and is_python else None


def _opaque(tracer: Tracer, callee: Sym, args: Sequence[Sym], keywords: Mapping[str, Sym]) -> Sym:
    if callee == NONE:
        raise Stop(reasons.USES_NONE)
    if isinstance(callee, Ref) and not callee.library:
        _refuse_bars(tracer, callee.source)
        _refuse_finalisers(tracer, callee.source)
    listed = [f"{{{number}}}" for number in range(1, 1 + len(args))]
    listed += [f"{name}={{{number}}}" for number, name in enumerate(keywords, 1 + len(args))]
    harmless = None
    # A method that Python has looked up has no name here, but it is among those of the code.
    names = (
        [callee.name] if isinstance(callee, Method) else tracer.frame.scope.program.code.co_names
    )
    if not opaque.is_plain(callee) and not _SEARCHING_METHODS.isdisjoint(names):
        objects.keep_nans(tracer, args[:1])
    match callee:
        case Method(Obj(_, cls), name) if cls is list and name in _HARMLESS_LIST_METHODS:
            harmless = True if name == "append" or all(map(opaque.is_plain, args)) else None
    reason = opaque.why_call(tracer, callee, args)
    match callee:
        case Closure() | Bound() | Ref(_, types.FunctionType) if inlining.is_at_the_bottom(tracer):
            reason = limits.too_deep(opaque.title(callee), tracer.settings.max_inline_depth)
    operands = [callee, *args, *keywords.values()]
    return opaque.perform(
        tracer, f"{{0}}({', '.join(listed)})", operands, reason, harmless=harmless
    )


def _refuse_bars(tracer: Tracer, source: Source) -> None:
    """Only a bar that is there on entry is known to be one, and making it dwarfs a way back in."""
    if bars.is_maker(tracer.assumptions.example(source)):
        raise Stop(reasons.NEW_BAR)


def _refuse_finalisers(tracer: Tracer, source: Source) -> None:
    """Stores to globals and attributes are kept back, so an object that they replace dies late."""
    assumptions = tracer.assumptions
    if issubclass(type(assumptions.example(source)), type):
        mortal = f"{assumptions.constant(_has_finaliser)}({source})"
        if assumptions.evaluate(mortal):
            assumptions.assume(source, mortal, "has a `__del__`")
            raise Stop(reasons.unsupported("making an object that has a `__del__`"))
        assumptions.assume(source, f"not {mortal}", "")


def _has_finaliser(cls: Any) -> bool:
    is_class = issubclass(type(cls), type)
    return is_class and type(guards.on_class(cls, "__del__")) is types.FunctionType
