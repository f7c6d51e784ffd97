"""Built-in functions that stand for a method or an index, as `str.lower` and `itemgetter(1)` do."""

import operator
import types
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from jupyter_jit.capture import members, opaque
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import Known, Sym, Tup, class_of, known, literal
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import kinds

# A symbol has to be the same in every pass.
_getter = cache(operator.itemgetter)


def unbound(cls: Sym, name: str) -> Sym | None:
    """`cls.name`, for a built-in container or text."""
    if not (isinstance(cls, Known) and cls.cls is type):
        return None
    method = vars(cls.value).get(name) if cls.value in kinds.CONTAINERS + kinds.TEXTS else None
    return known(method) if type(method) is types.MethodDescriptorType else None


def _itemgetter(tracer: Tracer, *keys: Sym) -> Sym | None:
    words = [key.value for key in keys if isinstance(key, Known) and key.cls is str]
    numbers = [key.constant for key in keys if isinstance(key, Num) and key.cls is int]
    fixed = words or numbers
    is_fixed = keys and len(fixed) == len(keys) and None not in fixed
    return known(_getter(*fixed)) if is_fixed else None


def call(tracer: Tracer, function: Any, args: Sequence[Sym]) -> Sym | None:
    if type(function) is types.MethodDescriptorType and args:
        is_own = class_of(args[0]) is function.__objclass__
        method = is_own and members.get_attr(tracer, args[0], function.__name__)
        return tracer.settings.call(tracer, method, args[1:], {}) if method else None
    if type(function) is not operator.itemgetter or len(args) != 1:
        return None
    if tracer.site in tracer.lessons.opaque:
        return None
    keys = map(literal, function.__reduce__()[1])
    with tracer.attempting(tracer.site):
        holder = opaque.lasting(tracer, args[0])
        items = [tracer.dispatch([holder, key], partial(members.get_item, tracer)) for key in keys]
    return Tup(tuple(items)) if items[1:] else items[0]


FUNCTIONS: dict[Any, Rule] = {operator.itemgetter: _itemgetter}
