"""Taking sequences apart: starred names, and the tests with which a pattern begins."""

from jupyter_jit import cpython
from jupyter_jit.capture import containers, objects, opaque, reasons, variables
from jupyter_jit.capture.containers import building
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, Lst, Slice, Sym, Tup, class_of, integer
from jupyter_jit.capture.tracer import Stop, Tracer

TESTS = (cpython.LENGTH, *cpython.TYPE_FLAGS)


def test(tracer: Tracer, template: str, subject: Sym) -> Sym:
    if template == cpython.LENGTH and (size := containers.size(tracer, subject)):
        return integer(size)
    if template in cpython.TYPE_FLAGS and (cls := class_of(subject)):
        return Num.of(bool(cls.__flags__ & cpython.TYPE_FLAGS[template]))
    expected = tracer.experience.contents.sample(0 if template == cpython.LENGTH else False, None)
    reason = reasons.python_call("testing a pattern")
    return opaque.perform(tracer, template, [subject], reason, expected=expected)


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
