"""A counted loop and the loops in it, seen as a space of indices."""

from collections.abc import Iterable
from functools import cached_property

from jupyter_jit.analysis.affine import Affine, Forms
from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.analysis.flow import Flow
from jupyter_jit.analysis.ranges import Ranges
from jupyter_jit.ir import Function, Op, Value


class Context:
    """What the analyses of a function's loops have in common, each part made when first needed."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.forms = Forms()

    @cached_property
    def aliases(self) -> Aliases:
        return Aliases(self.function)

    @cached_property
    def _ranges(self) -> Ranges:
        return Ranges(self.function)

    def limits(self, form: Affine) -> tuple[int, int]:
        """Returns the least and the greatest that a form can be in any run."""
        least = most = form.constant
        for atom, factor in form.terms:
            low, high = sorted(factor * end for end in self._ranges.of(atom))
            least, most = least + low, most + high
        return least, most


class Nest:
    """`bounds` has the first and last value of each index whose loop has regular bounds.

    A form is regular if its atoms are invariant, or are such indices.
    """

    def __init__(self, loop: Op, context: Context) -> None:
        self.loop = loop
        self.index = loop.index
        self.context = context
        self.ops = list(loop.body.walk())
        self.inside = loop.defined()
        self.inner = [op for op in self.ops if op.is_loop]
        self.bounds: dict[Value, tuple[Affine, Affine]] = {}
        for op in (loop, *self.inner):
            if op.name == "for":
                first, last = context.forms[op.operands[0]], context.forms[op.operands[1]] - 1
                if self.is_regular(first) and self.is_regular(last):
                    self.bounds[op.index] = first, last

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.ops)

    @cached_property
    def unaliased(self) -> set[Value]:
        """The arrays that are known to share no element with any other, or with themselves."""
        fields = (op.operands[0] for op in self.ops if "field" in op.attrs)
        return set(fields) if self.loop.attrs.get("apart") else set()

    @property
    def is_independent(self) -> bool:
        return bool(self.loop.attrs.get("independent"))

    @property
    def may_regroup(self) -> bool:
        return self.context.function.fast or bool(self.loop.attrs.get("regroup"))

    def origins(self, arrays: Iterable[Value]) -> list[Value]:
        """Returns the arrays from outside the loop, or made in it, that these are views of."""
        return self.context.aliases.origins(arrays, self.inside)

    def is_regular(self, form: Affine) -> bool:
        return all(atom in self.bounds or atom not in self.inside for atom in form.atoms)

    def least(self, form: Affine, *, overall: bool = False) -> Affine:
        """Returns a lower bound on a regular form during one iteration, or during all of them."""
        # Innermost first, since a loop's bounds may depend on the indices around it.
        for index, (first, last) in reversed(self.bounds.items()):
            if (factor := form.factor(index)) and (overall or index is not self.index):
                form = form.without(index) + (first if factor > 0 else last) * factor
        return form

    def most(self, form: Affine, *, overall: bool = False) -> Affine:
        return -self.least(-form, overall=overall)

    def always(self, form: Affine) -> bool:
        """Whether a regular form is known not to be negative."""
        return self.context.limits(self.least(form, overall=True))[0] >= 0

    def never(self, form: Affine) -> bool:
        """Whether a regular form is known to be negative."""
        return self.always(-form - 1)

    def trips(self, loop: Op) -> Affine | None:
        """Returns an invariant bound on how often this loop, or one in it, goes round."""
        if loop.name != "for":
            return None
        if loop.index in self.bounds:
            first, last = self.bounds[loop.index]
            return self.most(last - first + 1, overall=True)
        # A block of a longer range ends at min(start + size, end).
        forms, (lo, hi) = self.context.forms, loop.operands[:2]
        clamp = hi.made_by("min")
        sizes = (forms[end] - forms[lo] for end in (clamp.operands if clamp else ()))
        known = (
            x for x in sizes if not x.terms or (is_tight(loop) and self.inside.isdisjoint(x.atoms))
        )
        return next(known, None)

    def runs_under(self, count: int) -> bool:
        """Whether the loop is known to have fewer iterations than this."""
        first, last = self.bounds[self.index]
        return self.never(last - first + 1 - count)


def is_tight(loop: Op) -> bool:
    """Whether a counted loop goes over a mesh's patch or an element's neighbours, which are few."""
    clamp = loop.operands[1].made_by("min")
    return clamp is not None and "tight" in clamp.attrs
