"""Follows a call of a Python function into a symbolic frame, and back out."""

import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from jupyter_jit import cpython
from jupyter_jit.capture import (
    closures,
    libraries,
    opaque,
    recursion,
    unpacking,
    variables,
)
from jupyter_jit.capture.frames import Frame, Place, Scope
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.symbols import (
    UNBOUND,
    Closure,
    Generator,
    Keywords,
    Ref,
    Sym,
    Tup,
    lazy_in,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.guards import Source


def inline(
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
    cells = closures.places(callee) if isinstance(callee, Closure) else ()
    is_plain = is_plain and not (program.suspends and None in cells)
    suitable = program.reducible and is_plain and not needs_dictionary
    too_deep = not running and is_at_the_bottom(tracer)
    if not suitable or too_deep or site in tracer.lessons.opaque:
        return None

    scope = running.scope if running else scope_for(tracer, callee, program, cells)
    recursion.notice(tracer, scope)
    bound = _bind(code, args, keywords, lambda name: _default(tracer, callee, code, name))
    if bound is None:
        raise Restart(site)
    _keep(tracer, scope, bound)
    if isinstance(callee, Closure):
        bound |= closures.enter(scope, callee)
    if program.suspends:
        names = tuple(name for name in code.co_varnames if name in bound)
        return Generator(callee, Keywords(names, tuple(map(bound.__getitem__, names))), scope)
    if running:
        return running.call(bound)
    return (
        recursion.begin(tracer, scope, bound) if scope.is_recursive else _run(tracer, scope, bound)
    )


def is_at_the_bottom(tracer: Tracer) -> bool:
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
        tracer.settings.interpret(tracer, partial(_leave, tracer, returned))
    stopped = len(tracer.out.stops) > stops
    # With a loop in it, a callee that never returns natively may still do most of its work so.
    is_of_use = returned.arrivals or scope.program.loops or tracer.settings.complete
    if tracer.settled and ((stopped and scope.is_library) or not is_of_use):
        raise Restart(scope.site)
    returned.close()
    tracer.span = span
    return tracer.pop(1)[0]


def _leave(tracer: Tracer, returned: Join) -> None:
    result, path, scope = closures.frozen(tracer, *tracer.pop(1)), tracer.path, tracer.frame.scope
    path.unwind(len(path.frames) - 1)
    closures.keep_cells_in(scope, (result, *path.variables.values()))
    if path.snapshot and len(path.snapshot.frames) > len(path.frames) and not lazy_in(result):
        # It would do, but finishing the call is far cheaper than resuming the callee.
        path.snapshot = None
    tracer.push(result)
    returned.arrive()
