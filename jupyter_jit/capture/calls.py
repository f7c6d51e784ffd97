"""Calls: by a rule, by inlining, or else by Python."""

import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from jupyter_jit import cpython, guards, limits
from jupyter_jit.capture import (
    bars,
    caching,
    draws,
    functions,
    gathering,
    instances,
    libraries,
    objects,
    opaque,
    protocols,
    reasons,
    recursion,
    tables,
    unpacking,
    variables,
)
from jupyter_jit.capture.frames import Frame, Place, Scope
from jupyter_jit.capture.inlining import leave
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.symbols import (
    NONE,
    UNBOUND,
    Bound,
    Cell,
    Closure,
    Generator,
    Instance,
    Keywords,
    Known,
    Method,
    Obj,
    Ref,
    Sym,
    Tup,
    Virtual,
    known,
)
from jupyter_jit.capture.tracer import Restart, Stop, Tracer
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
            if callee == known(list):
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
            return _inline(tracer, callee, args, keywords)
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
        case Closure() | Bound() | Ref(_, types.FunctionType) if _is_at_the_bottom(tracer):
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


def _inline(
    tracer: Tracer, callee: Closure | Ref, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    site = tracer.site
    if isinstance(callee, Closure):
        code = tracer.assumptions.example(callee.code)
    else:
        code = tracer.assumptions.example(callee.source).__code__
    program = cpython.decode(code)
    running = recursion.running(tracer, callee, program)
    rest = _rest_of_keywords(code)
    needs_dictionary = rest and (program.suspends or not unpacking.only_passes_on(program, rest))
    is_plain = not program.suspends or (
        cpython.is_foldable(program) and not libraries.is_library_file(code.co_filename)
    )
    suitable = program.reducible and is_plain and not needs_dictionary
    too_deep = not running and _is_at_the_bottom(tracer)
    if not suitable or too_deep or site in tracer.lessons.opaque:
        return None

    scope = running.scope if running else scope_for(tracer, callee, program)
    recursion.notice(tracer, scope)
    if isinstance(callee, Closure):
        given = zip(code.co_freevars, callee.cells.items, strict=True)
        scope.cells.update({name: cell.place for name, cell in given if isinstance(cell, Cell)})
    bound = _bind(code, args, keywords, lambda name: _default(tracer, callee, code, name))
    if bound is None:
        raise Restart(site)
    _keep(tracer, scope, bound)
    if program.suspends:
        names = tuple(name for name in code.co_varnames if name in bound)
        return Generator(callee, Keywords(names, tuple(map(bound.__getitem__, names))), scope)
    if running:
        return running.call(bound)
    return (
        recursion.begin(tracer, scope, bound) if scope.is_recursive else _run(tracer, scope, bound)
    )


def _is_at_the_bottom(tracer: Tracer) -> bool:
    return len(tracer.path.frames) > tracer.settings.max_inline_depth


def scope_for(
    tracer: Tracer, callee: Closure | Ref, program: cpython.Program, *apart: object
) -> Scope:
    """Returns the scope for a call at the current step, which is the same in every pass."""
    function = callee.code if isinstance(callee, Closure) else callee.source
    key = (tracer.frame.scope, tracer.site, function, *apart)
    if key not in tracer.lessons.scopes:
        tracer.lessons.scopes[key] = _scope(tracer, callee, program)
    return tracer.lessons.scopes[key]


def _scope(tracer: Tracer, callee: Closure | Ref, program: cpython.Program) -> Scope:
    code = program.code
    cells = {}
    if isinstance(callee, Closure):
        source, namespace = callee.code, callee.scope.globals
    else:
        function = callee.source
        source = assume_code(tracer, f"{function}.__code__", function.path)
        tracer.assumptions.watch(source)
        namespace = tracer.inputs.holder(f"{function}.__globals__", "")
        pin_namespace(tracer, namespace)
        for number, name in enumerate(code.co_freevars):
            cell = tracer.inputs.holder(f"{function}.__closure__[{number}]", name)
            cells[name] = Place("cell", cell, None)
    file = code.co_filename
    scope = Scope(
        program, source, namespace, file, tracer.site, libraries.is_library_file(file), cells
    )
    scope.function = callee.source if isinstance(callee, Ref) else None
    scope.cells.update({name: Place("cell", scope, name) for name in code.co_cellvars})
    return scope


def assume_code(tracer: Tracer, expression: str, path: str) -> Source:
    """Assumes a function's text, but not that the cell which defines it has not run again."""
    assumptions = tracer.assumptions
    source = assumptions.read(expression, path)
    key = cpython.decode(assumptions.example(source)).key
    condition = f"{assumptions.constant(cpython.decode)}({source}).key == {key!r}"
    assumptions.assume(source, condition, "has the same code", pinned=True)
    return source


def pin_namespace(tracer: Tracer, namespace: Source) -> None:
    """Opaque calls are bound to the namespace that they run in."""
    tracer.assumptions.assume(namespace, f"type({namespace}) is dict", "", pinned=True)


def _default(tracer: Tracer, callee: Closure | Ref, code: types.CodeType, name: str) -> Sym | None:
    from_end = code.co_varnames.index(name) - code.co_argcount
    if isinstance(callee, Closure):
        defaults = callee.defaults.items
        return defaults[from_end] if -len(defaults) <= from_end < 0 else None
    attribute = "__defaults__" if from_end < 0 else "__kwdefaults__"
    assumptions = tracer.assumptions
    source = assumptions.read(f"{callee.source}.{attribute}", f"{callee.source.path}.{attribute}")
    assumptions.watch(source)
    match tracer.inputs.lift(source):
        case Tup(items) if -len(items) <= from_end:
            return items[from_end]
        case Ref(holder) if (
            found := variables.contents(tracer, Place("item", holder, name))
        ) != UNBOUND:
            return found
    return None


def _rest_of_keywords(code: types.CodeType) -> str | None:
    """Returns the name of the `**` parameter."""
    position = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & inspect.CO_VARARGS)
    return code.co_varnames[position] if code.co_flags & inspect.CO_VARKEYWORDS else None


def _bind(
    code: types.CodeType,
    args: Sequence[Sym],
    keywords: Mapping[str, Sym],
    default: Callable[[str], Sym | None],
) -> dict[str, Sym] | None:
    """Returns each parameter's value, or None if the call would raise."""
    count = code.co_argcount
    names = code.co_varnames[: count + code.co_kwonlyargcount]
    bound = dict(zip(names[:count], args, strict=False))
    if code.co_flags & inspect.CO_VARARGS:
        bound[code.co_varnames[len(names)]] = Tup(tuple(args[count:]))
    elif len(args) > count:
        return None
    named = {name: keywords[name] for name in names[code.co_posonlyargcount :] if name in keywords}
    others = {name: symbol for name, symbol in keywords.items() if name not in named}
    rest = _rest_of_keywords(code)
    if named.keys() & bound.keys() or (others and not rest):
        return None
    bound.update(named)
    if rest:
        bound[rest] = Keywords(tuple(others), tuple(others.values()))
    for name in names:
        value = bound.get(name) or default(name)
        if value is None:
            return None
        bound[name] = value
    return bound


def _keep(tracer: Tracer, scope: Scope, arguments: dict[str, Sym]) -> None:
    """Makes arguments fit to be in variables."""
    for name, symbol in arguments.items():
        if isinstance(symbol, Keywords) and name == _rest_of_keywords(scope.program.code):
            kept_items = tuple(opaque.lasting(tracer, item) for item in symbol.items)
            arguments[name] = Keywords(symbol.names, kept_items)
        elif not variables.may_hold(scope.program, name, symbol):
            items = symbol.items if isinstance(symbol, Tup) else None
            kept = items and Tup(tuple(opaque.lasting(tracer, item) for item in items))
            arguments[name] = kept or opaque.lasting(tracer, symbol)


def _run(tracer: Tracer, scope: Scope, arguments: dict[str, Sym]) -> Sym:
    stops, span, returned = len(tracer.out.stops), tracer.span, Join(tracer)
    with tracer.arm(returned.scope.body):
        tracer.path.frames.append(Frame(scope, 0, []))
        for name, symbol in arguments.items():
            tracer.path.variables[scope.cells.get(name) or scope.local(name)] = symbol
        tracer.settings.interpret(tracer, partial(leave, tracer, returned))
    stopped = len(tracer.out.stops) > stops
    # With a loop in it, a callee that never returns natively may still do most of its work so.
    is_of_use = returned.arrivals or scope.program.loops or tracer.settings.complete
    if tracer.settled and ((stopped and scope.is_library) or not is_of_use):
        raise Restart(scope.site)
    returned.close()
    tracer.span = span
    return tracer.pop(1)[0]
