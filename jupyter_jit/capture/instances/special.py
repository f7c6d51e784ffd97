"""Operators, which Python turns into calls of special methods.

Where Python might not take a method's result as it is, the call is an attempt: it must have no side
effect, and after an exit Python does the whole operation again.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from jupyter_jit import guards
from jupyter_jit.capture import calls, objects, operators, protocols, reasons
from jupyter_jit.capture.instances import classes, results
from jupyter_jit.capture.instances.classes import Class
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    Bound,
    Counted,
    Cursor,
    Instance,
    Known,
    Pushing,
    Ref,
    Sym,
    Tup,
    Virtual,
    boolean,
    class_of,
    known,
)
from jupyter_jit.capture.tracer import Restart, Stop, Tracer

NOT_IMPLEMENTED = known(NotImplemented)

_ARITHMETIC = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "@": "matmul", "&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift",
}  # fmt: skip
_COMPARISONS = {
    "<": ("__lt__", "__gt__"), "<=": ("__le__", "__ge__"), "==": ("__eq__", "__eq__"),
    ">": ("__gt__", "__lt__"), ">=": ("__ge__", "__le__"), "!=": ("__ne__", "__ne__"),
}  # fmt: skip
# These have no answer for an instance, so its own method gets its turn.
_YIELDING = (int, float, bool, complex, type(None))

# One of the methods that Python tries in turn: its class, its name, and its two operands.
_Turn = tuple[Class | None, str, Sym, Sym]


def _function(cls: Class, name: str) -> Sym | None:
    member = cls.member(name)
    return member.function() if member.nature == "function" else None


def method(tracer: Tracer, name: str, receiver: Sym, /, *args: Sym, **keywords: Sym) -> Sym | None:
    """Calls a special method whose result Python takes as it is."""
    cls = classes.of(tracer, receiver)
    function = _function(cls, name) if cls else None
    return calls.native(tracer, function, [receiver, *args], keywords) if function else None


def bound(tracer: Tracer, name: str, receiver: Sym) -> Sym | None:
    """Returns a special method, to be called later."""
    cls = classes.of(tracer, receiver)
    function = _function(cls, name) if cls else None
    return Bound(function, receiver) if function else None


def _attempt(tracer: Tracer, cls: Class, name: str, *args: Sym) -> Sym:
    function = _function(cls, name)
    with tracer.attempting(tracer.site):
        result = calls.native(tracer, function, args, {}) if function else None
    if result is None:
        raise Restart(tracer.site)
    return result


def _class(tracer: Tracer, symbol: Sym) -> Class | None:
    return None if tracer.site in tracer.lessons.opaque else classes.of(tracer, symbol)


def exactly(tracer: Tracer, cls: type, name: str, receiver: Sym, *args: Sym) -> Num | None:
    """Calls a special method that should return a number of this class."""
    owner = _class(tracer, receiver)
    if owner is None or owner.member(name).nature != "function":
        return None

    def checked(result: Sym) -> Sym:
        if not isinstance(result, Num) or result.cls is not cls:
            raise Restart(tracer.site)
        return result

    result = tracer.dispatch([_attempt(tracer, owner, name, receiver, *args)], checked)
    assert isinstance(result, Num)
    return result


def length(tracer: Tracer, symbol: Sym) -> Num | None:
    if size := exactly(tracer, int, "__len__", symbol):
        tracer.check(tracer.op("le", 0, size.value), reasons.NO_OPERATOR)
        return size
    items = protocols.items_of(tracer, symbol)
    return Num.of(len(items.items)) if isinstance(items, Tup) else None


def truth(tracer: Tracer, symbol: Sym) -> Sym | None:
    cls = _class(tracer, symbol)
    if cls is None:
        return None
    if cls.member("__bool__").nature != "missing":
        return exactly(tracer, bool, "__bool__", symbol)
    if cls.member("__len__").nature == "missing":
        return Num.of(True)
    size = length(tracer, symbol)
    return size and boolean(tracer.op("ne", size.value, 0))


def iterator(tracer: Tracer, symbol: Sym) -> Sym | None:
    """`iter(symbol)`, where `__iter__` is a generator or gives a built-in iterator."""
    cls = _class(tracer, symbol)
    member = cls.member("__iter__") if cls else None
    if not (cls and member and member.nature == "function"):
        return None
    code = tracer.assumptions.example(member.source).__code__
    if code.co_flags & inspect.CO_GENERATOR:
        return method(tracer, "__iter__", symbol)
    found = _attempt(tracer, cls, "__iter__", symbol)
    if not isinstance(found, Cursor | Counted | Pushing):
        raise Restart(tracer.site)
    return found


def contains(tracer: Tracer, container: Sym, item: Sym) -> Num | None:
    return exactly(tracer, bool, "__contains__", container, item)


def identical(tracer: Tracer, a: Sym, b: Sym) -> bool | None:
    """`a is b`, if that is known of an instance or a class without looking."""
    if isinstance(a, Virtual) or isinstance(b, Virtual):
        return isinstance(a, Virtual) and isinstance(b, Virtual) and a.identity is b.identity
    if isinstance(a, Ref) and isinstance(b, Ref):
        left, right = (classes.at(tracer, each) for each in (a, b))
        return left.breed == right.breed if left and right else a == b or None
    for x, y in ((a, b), (b, a)):
        if isinstance(y, Known) and classes.at(tracer, x):
            return False
        if cls := class_of(y):
            # The guards have the name of a `Ref`'s class.
            example = tracer.assumptions.example(x.source) if isinstance(x, Ref) else None
            if isinstance(x, Instance) or (
                isinstance(x, Ref) and type(example).__name__ != cls.__name__
            ):
                return False
    return None


def binary(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym | None:
    if not (classes.is_instance(a) or classes.is_instance(b)):
        return None
    left, right = _class(tracer, a), _class(tracer, b)
    is_unknown = not right and (class_of(b) is None or classes.is_instance(b))
    if not (left or right) or is_unknown:
        return None
    turns = _turns(symbol, a, b, left, right)
    natures = {cls.member(name).nature for cls, name, _, _ in turns if cls}
    if "built-in" in natures and any(cls and cls.is_tuple for cls in (left, right)):
        return _as_tuples(tracer, symbol, a, b) if natures == {"built-in"} else None
    return _try(tracer, symbol, turns, a, b)


def _as_tuples(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym | None:
    x, y = (protocols.items_of(tracer, each) for each in (a, b))
    if not (isinstance(x, Tup) and isinstance(y, Tup)) or symbol not in _COMPARISONS:
        return None
    objects.keep_nans(tracer, [x, y])
    return operators.binary(tracer, symbol, x, y)


def _overrides(cls: type, base: type, name: str | None) -> bool:
    """Whether the operand on the right goes first."""
    differs = name is None or guards.on_class(cls, name) is not guards.on_class(base, name)
    return any(each is base for each in cls.__mro__[1:]) and differs


def _turns(symbol: str, a: Sym, b: Sym, left: Class | None, right: Class | None) -> list[_Turn]:
    is_comparison = symbol in _COMPARISONS
    stem = _ARITHMETIC.get(symbol.removesuffix("="))
    forward, reflected = _COMPARISONS.get(symbol) or (f"__{stem}__", f"__r{stem}__")
    turns: list[_Turn] = [(left, forward, a, b), (right, reflected, b, a)]
    if left and right and left.breed == right.breed:
        del turns[1 + is_comparison :]
    elif (
        left and right and right.fact(_overrides, left.source, None if is_comparison else reflected)
    ):
        turns.reverse()
    if left and not is_comparison and symbol.endswith("="):
        turns.insert(0, (left, f"__i{stem}__", a, b))
    return turns


def _try(tracer: Tracer, symbol: str, turns: Sequence[_Turn], a: Sym, b: Sym) -> Sym:
    """Returns the first answer that is not `NotImplemented`."""
    if not turns:
        if symbol not in ("==", "!="):
            raise Stop(reasons.NO_OPERATOR)
        same = operators.identical(tracer, a, b)
        return same if symbol == "==" else _negated(tracer, same)
    (cls, name, x, y), *later = turns
    rest: Callable[[], Sym] = partial(_try, tracer, symbol, later, a, b)
    if cls is None:
        if class_of(x) not in (*_YIELDING, *([str, tuple, list] * (symbol in _COMPARISONS))):
            raise Restart(tracer.site)
        return rest()
    is_inverse = name == "__ne__" and cls.member(name).nature == "built-in"
    name = "__eq__" if is_inverse else name
    member = cls.member(name)
    if member.nature in ("missing", "built-in"):
        return rest()
    is_last = (
        member.nature == "function" and not is_inverse and results.is_an_answer(tracer, member)
    )
    if is_last and (answer := calls.native(tracer, member.function(), [x, y], {})):
        return answer

    def judged(answer: Sym) -> Sym:
        if answer == NOT_IMPLEMENTED:
            return rest()
        if class_of(answer) is None and not classes.is_instance(answer):
            raise Restart(tracer.site)
        return _negated(tracer, answer) if is_inverse else answer

    return tracer.dispatch([_attempt(tracer, cls, name, x, y)], judged)


def _negated(tracer: Tracer, answer: Any) -> Sym:
    if not isinstance(answer, Num):
        raise Restart(tracer.site)
    truth = operators.truth(tracer, answer)
    assert isinstance(truth, Num)
    return boolean(tracer.op("not", truth.value))
