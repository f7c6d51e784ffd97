"""Integer values as linear forms.

A form is exact integer arithmetic, while the operations it comes from wrap. So a value equals its
form modulo 2**64, and equals it outright only where the form is known to fit: see `conditions.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from jupyter_jit.ir import I64, Const, Value

Terms = tuple[tuple[Value, int], ...]


@dataclass(frozen=True, slots=True)
class Affine:
    """`constant` plus a sum of multiples of atoms, which are values not broken down further."""

    constant: int = 0
    terms: Terms = ()

    def __add__(self, other: Affine | int) -> Affine:
        if isinstance(other, int):
            return Affine(self.constant + other, self.terms)
        factors = dict(self.terms)
        for atom, factor in other.terms:
            factors[atom] = factors.get(atom, 0) + factor
        terms = sorted((term for term in factors.items() if term[1]), key=lambda t: t[0].serial)
        return Affine(self.constant + other.constant, tuple(terms))

    def __mul__(self, scale: int) -> Affine:
        terms = tuple((atom, factor * scale) for atom, factor in self.terms if scale)
        return Affine(self.constant * scale, terms)

    def __neg__(self) -> Affine:
        return self * -1

    def __sub__(self, other: Affine | int) -> Affine:
        return self + -other

    @property
    def atoms(self) -> list[Value]:
        return [atom for atom, _ in self.terms]

    def factor(self, atom: Value) -> int:
        return next((factor for value, factor in self.terms if value is atom), 0)

    def without(self, atom: Value) -> Affine:
        return Affine(self.constant, tuple(term for term in self.terms if term[0] is not atom))

    def substitute(self, forms: Mapping[Value, Affine]) -> Affine:
        result = self
        for atom, factor in self.terms:
            if atom in forms:
                result += (forms[atom] - Affine(0, ((atom, 1),))) * factor
        return result


class Forms(dict[Value, Affine]):
    """Maps each value to its form, working it out on first use."""

    def __missing__(self, value: Value) -> Affine:
        form = self[value] = self._expand(value) or Affine(0, ((value, 1),))
        return form

    def _expand(self, value: Value) -> Affine | None:
        if value.type != I64:
            return None
        if isinstance(value, Const):
            return Affine(value.value)
        if marked := value.made_by("in_patch"):
            return self[marked.operands[-1]]
        if value.op is None or value.op.name not in ("add", "sub", "neg", "mul", "shl"):
            return None
        return combine(value.op.name, *(self[operand] for operand in value.op.operands))


def combine(name: str, *operands: Affine) -> Affine | None:
    """Returns the form of an operation's exact result, if that is linear."""
    match name, operands:
        case "add", (a, b):
            return a + b
        case "sub", (a, b):
            return a - b
        case "neg", (a,):
            return -a
        case "mul", (a, Affine(scale, ())) | (Affine(scale, ()), a):
            return a * scale
        case "shl", (a, Affine(count, ())) if 0 <= count < 63:
            return a * (1 << count)
    return None
