"""Takes over a generator that is already running, with whatever feeds it and is fed by it.

Native code goes on with a copy of its frame. Nothing else holds the generator, and closing it runs
none of its code, so nothing can tell.
"""

import inspect

from jupyter_jit import cpython
from jupyter_jit.capture import inlining, iterators, libraries, pipes
from jupyter_jit.capture.symbols import Generator, Keywords, Ref, Suspended, Sym, Tup
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.guards import Source, wording

_PUSHED = ("generator", "numbered", "islice", *pipes.APPLYING)


def described(tracer: Tracer, position: int) -> Source | None:
    """Returns the state of the iterator in `values[position]`, if it is one for `lift`."""
    assumptions = tracer.assumptions
    cls = assumptions.evaluate(f"type(values[{position}])")
    if tracer.site in tracer.lessons.opaque or not cpython.may_push(cls):
        return None
    expression = f"{assumptions.constant(cpython.pushed_state)}(values, {position})"
    state = assumptions.read(expression, wording.ITERATOR)
    if assumptions.example(state) is None:
        assumptions.assume(state, f"{state} is None", "")
        return None
    return state


def lift(tracer: Tracer, state: Source, name: str = wording.ITERATOR) -> Sym | None:
    assumptions = tracer.assumptions
    kind = assumptions.example(state)[0]

    def part(number: int, path: str) -> Sym:
        return tracer.inputs.lift(assumptions.read(f"{state}[{number}]", path))

    if kind not in (*_PUSHED, "object"):
        return iterators.lift(tracer, state, outermost=True)
    assumptions.assume(state, f"{state} and {state}[0] == {kind!r}", "is of the same kind")
    if kind == "object":
        return part(1, name)
    if kind == "generator":
        return _generator(tracer, state, part(1, "the loop's generator"))
    inner = lift(tracer, assumptions.read(f"{state}[1]", state.path))
    if inner is None:
        return None
    if kind == "numbered":
        return pipes.numbered(tracer, inner, part(2, wording.POSITION))
    if kind == "islice":
        return pipes.sliced(tracer, inner, part(2, wording.POSITION), part(3, wording.POSITION))
    return pipes.applying(kind, tracer, part(2, f"the function of `{kind}`"), inner)


def _generator(tracer: Tracer, state: Source, function: Sym) -> Sym | None:
    assumptions = tracer.assumptions
    _, example, step, names, *held = assumptions.example(state)
    code = example.__code__
    if libraries.is_library_file(code.co_filename) or code.co_flags & inspect.CO_VARKEYWORDS:
        return None
    assert isinstance(function, Ref)
    scope = inlining.scope_for(tracer, function, cpython.decode(code), state)
    assumptions.assume(state, f"{state}[2] == {step}", "waits at the same `yield`")
    paths = [*names, *[wording.ITERATOR] * (len(held) - len(names))]
    parts = (assumptions.read(f"{state}[{n}]", state.path) for n in range(4, 4 + len(held)))
    found = [
        symbol
        for each, path in zip(parts, paths, strict=True)
        if (symbol := lift(tracer, each, path))
    ]
    if len(found) < len(held):
        return None
    variables = Keywords(names, tuple(found[: len(names)]))
    if step is None:
        return Generator(function, variables, scope)
    return Suspended(scope, step, variables, Tup(tuple(found[len(names) :])))
