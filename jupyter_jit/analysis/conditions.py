"""What a transformation of a loop takes for granted, in a form that can be tested before the loop.

Reasoning with forms is sound only where nothing wraps. Rather than test each operation for
overflow, we bound the size of the few invariant values that the forms are made of.
"""

import math
from collections.abc import Iterable

from jupyter_jit.analysis.affine import Affine, Terms
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.ir import Value

# Forms stay this small, so that a sum of two or three of them still fits in an i64.
_EXACT = 1 << 61
# Ordinary data would break a tighter bound, and then lose every other gain in the loop with it.
_TIGHTEST = 1 << 29

# A test passes if none of its forms is negative.
Test = tuple[Affine, ...]


class Conditions:
    """All of these must hold. Only `inequalities` may mention the loop's index."""

    def __init__(self, nest: Nest) -> None:
        self.nest = nest
        self.magnitudes: dict[Value, int] = {}  # abs(value) <= limit
        self.flags: dict[Value, bool] = {}
        self.choices: dict[tuple[Test, ...], None] = {}  # one of the tests passes
        self.apart: dict[tuple[Value, Value], None] = {}  # the arrays do not overlap
        self._constants: dict[Terms, int] = {}

    @property
    def inequalities(self) -> list[Affine]:
        """Forms that are not negative."""
        return [Affine(constant, terms) for terms, constant in self._constants.items()]

    @property
    def are_met(self) -> bool:
        """Whether nothing is left to test."""
        return not (self.magnitudes or self.flags or self.choices or self.apart or self._constants)

    def require(self, *forms: Affine) -> bool:
        """Assumes that none of the forms is negative, or returns False and assumes nothing."""
        nest = self.nest
        if not all(nest.is_regular(form) and not nest.never(nest.least(form)) for form in forms):
            return False
        if not self.require_exact(*forms):
            return False
        for form in forms:
            if not nest.always(form):
                self._add(nest.least(form))
        return True

    def require_exact(self, *forms: Affine, limit: int = _EXACT) -> bool:
        """Assumes that the forms are too small to wrap, or returns False and assumes nothing."""
        needed: list[tuple[Value, int]] = []
        if not all(self._bound(form, limit, needed) for form in forms):
            return False
        self._limit(needed)
        return True

    def require_product(self, a: Affine, b: Affine) -> bool:
        """Like `require_exact`, for a product of forms."""
        return self.require_exact(a, b, limit=math.isqrt(_EXACT))

    def require_apart(self, written: Iterable[Value], accessed: Iterable[Value]) -> None:
        """Assumes that no written element can be reached under a second name or index."""
        accessed = [array for array in accessed if array not in self.nest.unaliased]
        for array in (array for array in written if array not in self.nest.unaliased):
            if array.array.layout in ("A", "R"):
                self.apart[array, array] = None
            for other in accessed:
                is_new = other is not array and (other, array) not in self.apart
                if is_new and self.nest.context.aliases.may_alias(array, other):
                    self.apart[array, other] = None

    def update(self, other: "Conditions") -> None:
        self._limit(other.magnitudes.items())
        self.flags |= other.flags
        self.choices |= other.choices
        self.apart |= other.apart
        for form in other.inequalities:
            self._add(form)

    def _add(self, form: Affine) -> None:
        self._constants[form.terms] = min(
            form.constant, self._constants.get(form.terms, _EXACT * 2)
        )

    def _limit(self, magnitudes: Iterable[tuple[Value, int]]) -> None:
        for value, limit in magnitudes:
            self.magnitudes[value] = min(limit, self.magnitudes.get(value, limit))

    def _bound(self, form: Affine, limit: int, needed: list[tuple[Value, int]]) -> bool:
        """Finds limits on invariant values that keep a form, and any part of it, within `limit`."""
        room = limit - abs(form.constant)
        share = room // max(1, sum(abs(factor) for _, factor in form.terms))
        return room >= 0 and all(self._bound_atom(atom, share, needed) for atom in form.atoms)

    def _bound_atom(self, atom: Value, limit: int, needed: list[tuple[Value, int]]) -> bool:
        nest, forms = self.nest, self.nest.context.forms
        if atom in nest.bounds:
            return all(self._bound(end, limit, needed) for end in nest.bounds[atom])
        if max(map(abs, nest.context.limits(forms[atom]))) <= limit:
            return True
        if atom not in nest.inside:
            needed.append((atom, limit))
            return limit >= _TIGHTEST
        if product := atom.made_by("mul"):
            return all(self._bound(forms[x], math.isqrt(limit), needed) for x in product.operands)
        return False
