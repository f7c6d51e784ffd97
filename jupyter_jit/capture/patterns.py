"""Taking values apart: starred names, and the patterns of `match`."""

from typing import Any

from jupyter_jit import cpython, guards
from jupyter_jit.capture import (
    containers,
    instances,
    members,
    objects,
    opaque,
    operators,
    reasons,
    variables,
)
from jupyter_jit.capture.containers import building
from jupyter_jit.capture.instances import classes
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, Known, Lst, Ref, Slice, Sym, Tup, class_of, integer
from jupyter_jit.capture.tracer import Stop, Tracer

TESTS = (cpython.LENGTH, *cpython.TYPE_FLAGS)
# A class with this flag, such as `int`, matches its subject as a whole.
_MATCHES_ITSELF = 1 << 22


def test(tracer: Tracer, template: str, subject: Sym) -> Sym:
    subject = containers.as_table(tracer, subject)
    if template == cpython.LENGTH and (size := containers.size(tracer, subject)):
        return integer(size)
    if template in cpython.TYPE_FLAGS and (cls := class_of(subject)):
        return Num.of(_has_flag(cls, cpython.TYPE_FLAGS[template]))
    if template in cpython.TYPE_FLAGS and (owner := classes.of(tracer, subject)):
        return Num.of(owner.fact(_has_flag, cpython.TYPE_FLAGS[template]))
    expected = tracer.experience.contents.sample(0 if template == cpython.LENGTH else False, None)
    reason = reasons.python_call("testing a pattern")
    return opaque.perform(tracer, template, [subject], reason, expected=expected)


def _has_flag(cls: type, flag: int) -> bool:
    return bool(cls.__flags__ & flag)


def _attributes(cls: Any, listed: Any, count: int, *named: str) -> tuple[str, ...] | None:
    """Returns what a class pattern reads, with "" for the subject, unless the pattern is amiss."""
    if type(listed) is not tuple:
        is_missing = not any("__match_args__" in vars(base) for base in cls.__mro__)
        listed = ("",) if is_missing and _has_flag(cls, _MATCHES_ITSELF) else ()
    elif not all(type(name) is str and name.isidentifier() for name in listed):
        return None
    names = (*listed[:count], *named)
    return names if len(set(names)) == count + len(named) else None


def match_class(tracer: Tracer, count: int, subject: Sym, cls: Sym, named: Sym) -> Sym:
    assert isinstance(named, Tup)
    site, refusal = tracer.site, Stop(reasons.unsupported("this class pattern"))
    if site in tracer.lessons.opaque or not isinstance(cls, Known | Ref):
        raise refusal
    source = cls.source if isinstance(cls, Ref) else cls.value

    def parts(option: Sym) -> Sym:
        is_one = instances.FUNCTIONS[isinstance](tracer, option, cls)
        if not isinstance(is_one, Num):
            raise refusal
        if not is_one.constant:
            return NONE
        listed = classes.ask(tracer, guards.on_class, "", source, "__match_args__")
        tracer.assumptions.watch(listed)
        words = (each.value for each in named.items if isinstance(each, Known))
        names = classes.fact(tracer, _attributes, "", source, listed, count, *words)
        if names is None:
            raise refusal
        # Python would swallow an `AttributeError`, so it starts again after any exit.
        with tracer.attempting(site):
            return Tup(tuple(_part(tracer, option, name) for name in names))

    return tracer.dispatch([opaque.lasting(tracer, subject)], parts)


def _part(tracer: Tracer, subject: Sym, name: str) -> Sym:
    return opaque.lasting(tracer, members.get_attr(tracer, subject, name)) if name else subject


def match_keys(tracer: Tracer, _: None) -> Sym:
    """Only literal keys are sure to differ, and only a plain `dict` to have no default."""
    site, (subject, keys) = tracer.site, tracer.frame.stack[-2:]
    wanted = keys.items if isinstance(keys, Tup) else ()
    texts = {key.value for key in wanted if isinstance(key, Known) and key.cls is str}
    numbers = {key.constant for key in wanted if isinstance(key, Num)} - {None}
    is_literal = 0 < len(wanted) == len(texts | numbers) and site not in tracer.lessons.opaque

    def values(option: Sym) -> Sym:
        is_plain = is_literal and class_of(containers.as_table(tracer, option)) is dict
        found = [operators.contains(tracer, key, option) for key in wanted] if is_plain else [None]
        if None in found:
            raise Stop(reasons.unsupported("this mapping pattern"))

        def items(case: int) -> Sym:
            return NONE if case else Tup(tuple(members.get_item(tracer, option, k) for k in wanted))

        return tracer.cases([lambda: tracer.all(*filter(None, found))], items)

    with tracer.attempting(site):
        return tracer.dispatch([subject], values)


def unpack_starred(tracer: Tracer, counts: tuple[int, int], symbol: Sym) -> Sym:
    (before, after), symbol = counts, variables.not_none(tracer, symbol)
    if isinstance(symbol, Tup | Lst):
        items, end = symbol.items, len(symbol.items) - after
        tracer.check(tracer.op("le", before, end), reasons.LENGTHS_DIFFER)
        return Tup((*items[:before], Lst(items[before:end]), *items[end:]))
    whole = building.as_sequence(tracer, symbol)
    if whole:
        size = objects.length(tracer, whole)
        tracer.check(tracer.op("le", before + after, size), reasons.LENGTHS_DIFFER)
        middle = Slice(integer(before), integer(tracer.op("sub", size, after)), NONE)
        rest = containers.operate(tracer, "[]", whole, middle)
        rest = rest if rest is None or whole.cls is list else building.as_list(tracer, rest)
        found = [objects.get_item(tracer, whole, integer(n)) for n in range(-after, before)]
        named = [item for item in found if item]
        if rest:
            return Tup((*named[after:], rest, *named[:after]))
    raise Stop(reasons.unsupported("unpacking this object into a starred name"))
