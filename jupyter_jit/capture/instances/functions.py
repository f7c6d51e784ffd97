"""The built-in functions that ask about classes, or that call a special method."""

import abc
import keyword
from collections.abc import Callable, Sequence
from typing import Any

from jupyter_jit import guards
from jupyter_jit.capture import members, opaque, reasons, signatures, variables
from jupyter_jit.capture.instances import attributes, classes, making, special
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Known,
    Ref,
    Super,
    Sym,
    Tup,
    boolean,
    class_of,
    known,
)
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import FALSE

_CONVERSIONS: dict[int, tuple[type, str]] = {
    id(float): (float, "__float__"),
    id(int): (int, "__int__"),
}


def call(tracer: Tracer, function: object, args: Sequence[Sym]) -> Sym | None:
    """A built-in function of one instance."""
    if len(args) != 1 or not classes.is_instance(args[0]):
        return None
    if id(function) in _CONVERSIONS:
        return special.exactly(tracer, *_CONVERSIONS[id(function)], args[0])
    if function is len or function is bool:
        return (special.length if function is len else special.truth)(tracer, args[0])
    return special.method(tracer, "__abs__", args[0]) if function is abs else None


def _is_subclass(cls: type, wanted: Any) -> bool | None:
    """Answers unless that would run the user's code."""
    meta = type(wanted)
    is_abstract = (
        meta is abc.ABCMeta
        and guards.on_class(wanted, "__subclasshook__") is vars(object)["__subclasshook__"]
    )
    is_plain = issubclass(meta, type) and all(
        guards.on_class(meta, name) is vars(type)[name]
        for name in ("__instancecheck__", "__subclasscheck__")
    )
    return issubclass(cls, wanted) if is_plain or is_abstract else None


def _isinstance(tracer: Tracer, symbol: Sym, wanted: Sym, /) -> Sym | None:
    owner = classes.of(tracer, symbol)
    cls = owner.source if owner else class_of(symbol)
    answers = []
    for option in wanted.items if isinstance(wanted, Tup) else [wanted]:
        if cls is None or not isinstance(option, Known | Ref):
            return None
        other = option.source if isinstance(option, Ref) else option.value
        if isinstance(cls, type) and type(other) is type:
            answers.append(issubclass(cls, other))
        else:
            path = option.source.path if isinstance(option, Ref) else ""
            answers.append(classes.fact(tracer, _is_subclass, path, cls, other))
    return None if None in answers else Num.of(any(answers))


def _type(tracer: Tracer, symbol: Sym, /) -> Sym | None:
    owner, cls = classes.of(tracer, symbol), class_of(symbol)
    return owner.symbol if owner else known(cls) if cls and cls.__module__ == "builtins" else None


def _super(tracer: Tracer, *args: Sym) -> Sym:
    """This cannot be an opaque call, since without arguments it reads its caller's frame."""
    scope = tracer.frame.scope
    code = scope.program.code
    if not args and "__class__" in scope.cells and code.co_argcount:
        first = code.co_varnames[0]
        places = scope.cells["__class__"], scope.cells.get(first) or scope.local(first)
        args = tuple(variables.read(tracer, place) for place in places)

    def narrowed(after: Sym, receiver: Sym) -> Sym:
        cls = classes.of(tracer, receiver)
        if not (cls and isinstance(after, Ref) and cls.fact(_descends, after.source)):
            raise Stop(reasons.unsupported("this `super()`"))
        return Super(after, receiver)

    if len(args) != 2:
        raise Stop(reasons.unsupported("this `super()`"))
    return tracer.dispatch(args, narrowed)


def proxy(tracer: Tracer, function: Sym, *args: Sym) -> Sym:
    """Where `super()` is one instruction with the attribute after it."""
    if function != known(super):
        raise Stop(reasons.unsupported("this `super()`"))
    return _super(tracer, *args)


def _descends(cls: type, base: Any) -> bool:
    return any(each is base for each in cls.__mro__)


def _initialise(tracer: Tracer, instance: Sym, /) -> Sym:
    return NONE


def _by_name(rule: Callable[..., Sym | None]) -> Rule:
    """For a function of an instance, the literal name of an attribute, and perhaps more."""

    def named(tracer: Tracer, holder: Sym, name: Sym, /, *more: Sym) -> Sym | None:
        if not (classes.is_instance(holder) and isinstance(name, Known) and name.cls is str):
            return None
        return signatures.apply(rule, tracer, [holder, name.value, *more], {})

    return named


def _hasattr(tracer: Tracer, holder: Sym, name: str, /) -> Sym | None:
    found = attributes.has_attr(tracer, holder, name)
    return boolean(found) if found else None


def _getattr(tracer: Tracer, holder: Sym, name: str, default: Sym | None = None, /) -> Sym | None:
    if not name.isidentifier() or keyword.iskeyword(name):
        return None
    if default is None:
        return members.get_attr(tracer, holder, name)
    found, kept = attributes.has_attr(tracer, holder, name), opaque.lasting(tracer, default)
    if found is None or found == FALSE:
        return kept if found else None
    return tracer.cases(
        [lambda: found], lambda n: kept if n else members.get_attr(tracer, holder, name)
    )


def _new_tuple(tracer: Tracer, kind: Sym, items: Sym, /) -> Sym | None:
    cls = classes.at(tracer, kind)
    if not (cls and cls.is_tuple and isinstance(items, Tup) and items.items):
        return None
    return making.born(tracer, cls, items.items)


FUNCTIONS: dict[Any, Rule] = {
    isinstance: _isinstance,
    type: _type,
    super: _super,
    object.__init__: _initialise,
    object.__setattr__: _by_name(attributes.assign),
    hasattr: _by_name(_hasattr),
    getattr: _by_name(_getattr),
    tuple.__new__: _new_tuple,
}
