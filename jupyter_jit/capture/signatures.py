"""Rules for calls. One has the function's own signature, after the tracer."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from jupyter_jit.capture.symbols import Sym
from jupyter_jit.capture.tracer import Tracer

Rule = Callable[..., Sym | None]
"""Returns the result, or None to leave the call to Python."""

Adapters = Mapping[Any, Callable[[Tracer, Sym], Sym | None]]
"""For an annotation, what makes an argument fit it, or returns None."""

_signature = cache(inspect.signature)


def apply(
    rule: Rule,
    tracer: Tracer,
    args: Sequence[Sym],
    keywords: Mapping[str, Sym],
    adapters: Adapters | None = None,
) -> Sym | None:
    """Calls a rule, if it takes these arguments."""
    signature = _signature(rule)
    try:
        bound = signature.bind(tracer, *args, **keywords)
    except TypeError:
        return None
    for name, given in bound.arguments.items():
        if adapters and (adapt := adapters.get(signature.parameters[name].annotation)):
            is_variadic = isinstance(given, tuple)
            adapted = tuple(adapt(tracer, each) for each in (given if is_variadic else [given]))
            if None in adapted:
                return None
            bound.arguments[name] = adapted if is_variadic else adapted[0]
    return rule(*bound.args, **bound.kwargs)
