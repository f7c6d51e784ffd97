"""Strings, bytes and byte arrays.

A string is `Known`, an object, a `Letter` in a register, or a `Window` on another string. The last
two become objects only where they are stored or handed over. Rules are as in `containers`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from jupyter_jit.capture import packing, signatures
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import Sym, class_of
from jupyter_jit.capture.texts import conversions, methods, octets, strings
from jupyter_jit.capture.tracer import Tracer

FUNCTIONS: dict[Any, Rule] = conversions.FUNCTIONS | octets.FUNCTIONS
METHODS: dict[tuple[type | None, str], Rule] = methods.METHODS | octets.METHODS
_OPERATORS: dict[tuple[type | None, str], Rule] = {
    **{(str, name): rule for name, rule in strings.OPERATORS.items()},
    **{(str, name): conversions.interpolated for name in ("%", "%=")},
    **octets.OPERATORS,
}


def _apply(
    tracer: Tracer, rule: Rule | None, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if rule is None:
        return None
    return packing.unless_lost(tracer, lambda: signatures.apply(rule, tracer, args, keywords))


def operate(tracer: Tracer, operator: str, *operands: Sym) -> Sym | None:
    if operator == "*" and (class_of(operands[1]), operator) in _OPERATORS:
        operands = operands[::-1]
    return _apply(tracer, _OPERATORS.get((class_of(operands[0]), operator)), operands, {})


def call_method(
    tracer: Tracer, receiver: Sym, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    return _apply(tracer, METHODS.get((class_of(receiver), name)), [receiver, *args], keywords)
