"""Numbers to text and back: f-strings, `%`, `format`, `str`, `int`, `float`, `ord` and `chr`."""

import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from jupyter_jit.capture import forms, objects, packing, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Letter, Long, Sym, Tup, class_of, integer, known
from jupyter_jit.capture.texts import strings
from jupyter_jit.capture.texts.strings import OURS, is_string, make
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, const

# The template of a step that formats one field of an f-string.
_FIELD = re.compile(r'f"\{\{\{0\}(?:!([sra]))?(?::\{\{\{1\}\}\})?\}\}"')
_CONVERSIONS = {"s": "str", "r": "repr", "a": "ascii"}
_EMPTY = known("")


def _is_printable(tracer: Tracer, symbol: Sym) -> bool:
    """Whether CPython or NumPy makes text of it, by itself."""
    for option in forms.options_of(symbol):
        if isinstance(option, Tup):
            is_printable = all(_is_printable(tracer, item) for item in option.items)
        elif isinstance(option, Num):
            is_printable = packing.is_boxed_natively(tracer, option)
        else:
            is_printable = is_string(option) or isinstance(option, Long) or option == NONE
        if not is_printable:
            return False
    return True


def _printed(function: str, tracer: Tracer, *values: Sym) -> Sym | None:
    if not _is_printable(tracer, Tup(values)):
        return None
    if function in ("str", "format") and len(values) == 1 and is_string(values[0]):
        return values[0]
    return make(tracer, function, *values)


def _of_one(function: str, tracer: Tracer, value: Sym, /) -> Sym | None:
    return _printed(function, tracer, value)


def _format(tracer: Tracer, value: Sym, spec: Sym = _EMPTY, /) -> Sym | None:
    return _printed("format", tracer, value, *[spec] * (spec != _EMPTY))


def interpolated(tracer: Tracer, text: Sym, values: Sym) -> Sym | None:
    """`text % values`."""
    return _printed("str.__mod__", tracer, text, values)


def filled_in(tracer: Tracer, text: Sym, /, *values: Sym) -> Sym | None:
    """`text.format(*values)`, unless a field could reach other objects through an attribute."""
    pattern = strings.literal(text)
    if pattern is None or re.search(r"\{[^:{}]*\.", pattern):
        return None
    return _printed("str.format", tracer, text, *values)


def of_f_string(tracer: Tracer, template: str, operands: Sequence[Sym]) -> Sym | None:
    """Performs a step that formats a field of an f-string, or that joins its pieces."""

    def field(conversion: str | None, value: Sym, *spec: Sym) -> Sym:
        converted = _printed(_CONVERSIONS[conversion], tracer, value) if conversion else value
        text = converted and _format(tracer, converted, *spec)
        assert text
        return text

    def rule() -> Sym | None:
        if (found := _FIELD.fullmatch(template)) and _is_printable(tracer, Tup(tuple(operands))):
            return tracer.dispatch(operands, partial(field, found[1]))
        if template.startswith("''.join") and all(map(strings.is_any_string, operands)):
            return strings.joined(tracer, operands)
        return None

    return packing.unless_lost(tracer, rule)


def parsed(tracer: Tracer, cls: object, text: Sym, *base: Sym) -> Sym | None:
    """`int(text)`, `int(text, base)` or `float(text)`."""
    if not (cls is int or cls is float) or not is_string(text):
        return None
    assert isinstance(cls, type)
    form = forms.form_of(Num.of(cls()))

    def in_general() -> Sym:
        if base:
            return objects.expect(tracer, packing.compute(tracer, "int", text, *base), form, demand)
        found = packing.compute(tracer, f"{OURS}as_{cls.__name__}", text)
        (is_none,) = tracer.emit("is_a", [found], [BOOL], kind="NoneType")
        tracer.check(tracer.op("not", is_none), reasons.NOT_A_NUMBER)
        return objects.expect(tracer, found, form, demand)

    def rule() -> Sym | None:
        if base and (cls is float or [*map(class_of, base)] != [int]):
            return None
        if base or cls is float or not isinstance(text, Letter):
            return in_general()
        digit = tracer.op("sub", text.point, ord("0"))
        tests = [lambda: tracer.op("below", digit, 10)]
        return tracer.cases(tests, lambda n: in_general() if n else integer(digit))

    demand = partial(packing.require, tracer)
    return packing.unless_lost(tracer, rule)


def _ord(tracer: Tracer, text: Sym, /) -> Sym | None:
    if not is_string(text):
        return None
    tracer.check(tracer.op("eq", strings.length(tracer, text), 1), reasons.NOT_A_LETTER)
    return integer(strings.letter_at(tracer, text, const(0)).point)


def _chr(tracer: Tracer, number: Sym, /) -> Sym | None:
    point = strings.as_index(tracer, number)
    if point:
        tracer.check(tracer.op("below", point, sys.maxunicode + 1), reasons.NOT_A_LETTER)
    return Letter(point) if point else None


FUNCTIONS: dict[Any, Rule] = {
    **{each: partial(_of_one, each.__name__) for each in (str, repr, ascii, bin, oct, hex)},
    format: _format,
    ord: _ord,
    chr: _chr,
}
