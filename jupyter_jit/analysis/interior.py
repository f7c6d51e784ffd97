"""What is known in a loop's interior: the iterations that are clear of every edge case.

Any assumption is sound, since iterations that break one are not in the interior. The skill is in
assuming only what nearly all iterations keep.
"""

from dataclasses import replace

from jupyter_jit.analysis.affine import Affine, combine
from jupyter_jit.analysis.conditions import Conditions
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.ir import BOOL, I64, Block, Const, Op, Value, fold

# A comparison that changes its answer this close to an end of the loop is there for the edge.
_EDGE = 4
# An index that rolls over more often than this does so in too many vectors.
_LONG = 32

_COMPARISONS = ("lt", "le", "below", "within")
_OVERFLOWS = ("add_overflows", "sub_overflows", "mul_overflows")


class Interior:
    """Where `conditions` hold, each key of `same` equals its value, and only `ops` can run.

    `wrapped` holds the results of those `wrap`s whose index is negative throughout, and `rolled`
    those of the `mod`s that go up with the index but for now and then.
    """

    def __init__(self, nest: Nest) -> None:
        self.nest = nest
        self.conditions = Conditions(nest)
        self.same: dict[Value, Value] = {}
        self.wrapped: set[Value] = set()
        self.rolled: set[Value] = set()
        self.ops: list[Op] = []
        self._forms: dict[Value, Affine] = {}

    @classmethod
    def of(cls, nest: Nest) -> "Interior":
        """Returns the interior in which as little as possible is left to test."""
        interior = cls(nest)
        interior._visit(nest.loop.body)
        return interior

    @classmethod
    def unchecked(cls, nest: Nest) -> "Interior":
        """Returns one that assumes only what it takes to pass checks, so it may have no edges."""
        interior = cls(nest)
        for op in nest.ops:
            interior.ops.append(op)
            if op.name == "check":
                interior._assume(op.operands[0], holds=True)
            elif op.name == "wrap":
                interior._unwrap(op)
        return interior

    def form(self, value: Value) -> Affine:
        return self.nest.context.forms[value].substitute(self._forms)

    def subscript(self, index: Value) -> Affine | None:
        """Returns an index's regular form, assuming no more than it takes to have one."""
        for atom in self.form(index).atoms:
            if atom in self.nest.inside and (wrap := atom.made_by("wrap")):
                self.subscript(wrap.operands[0])
                self._unwrap(wrap)
        form = self.form(index)
        return form if self.nest.is_regular(form) and self.conditions.require_exact(form) else None

    def is_idle(self, op: Op) -> bool:
        """Whether an operation has nothing left to do in the interior."""
        if op.name in ("check", "warn", "if"):
            return isinstance(self.resolve(op.operands[0]), Const)
        return any(result in self.same for result in op.results)

    def resolve(self, value: Value) -> Value:
        while value in self.same:
            value = self.same[value]
        return value

    def _equate(self, value: Value, other: Value) -> None:
        self.same[value] = other
        if value.type == I64:
            self._forms[value] = self.form(other)

    def _visit(self, block: Block) -> None:
        for op in block.ops:
            self.ops.append(op)
            blocks = op.blocks
            if op.name in ("check", "warn"):
                self._assume(op.operands[0], op.name == "check")
            elif op.name == "if":
                if any(inner.is_seldom for inner in blocks):
                    self._assume(op.operands[0], holds=blocks[1].is_seldom)
                if isinstance(condition := self.resolve(op.operands[0]), Const):
                    blocks = [op.blocks[not condition.value]]
            elif op.operation.speculative:
                self._simplify(op)
            for inner in blocks:
                self._visit(inner)

    def _simplify(self, op: Op) -> None:
        if op.name in ("not", "and", "or", "select"):
            if folded := fold(replace(op, operands=[self.resolve(x) for x in op.operands])):
                self._equate(op.result, folded[0])
        elif op.operands[0].type != I64:
            return
        elif op.name == "wrap":
            self._unwrap(op)
        elif op.name in ("lt", "le"):
            if (holds := self._settle(*self._inequalities(op))) is not None:
                self._equate(op.result, Const(BOOL, holds))
        elif op.name in ("eq", "ne", "min", "max", "mod"):
            self._simplify_at_edge(op)

    def _simplify_at_edge(self, op: Op) -> None:
        """Handles `i == 0`, the clamped `min(i + 1, n - 1)` and the periodic `(i + 1) % n`."""
        a, b = map(self.form, op.operands)
        if op.name == "mod":
            if self._rolls(op):
                self.rolled.add(op.result)
            elif self._usual(b - a - 1) and self.conditions.require(a, b - a - 1):
                self._equate(op.result, op.operands[0])
            return
        gap = op.name in ("eq", "ne")
        for lesser, form in enumerate((b - a - gap, a - b - gap)):
            if self._usual(form) and self.conditions.require_exact(a, b) and self._settle(form):
                chosen = op.operands[lesser if op.name == "min" else 1 - lesser]
                self._equate(op.result, Const(BOOL, op.name == "ne") if gap else chosen)
                return

    def _rolls(self, op: Op) -> bool:
        nest, (index, extent) = self.nest, op.operands
        is_long = not isinstance(extent, Const) or extent.value >= _LONG
        return nest.is_independent and extent not in nest.inside and is_long and self._rises(index)

    def _rises(self, value: Value) -> bool:
        value, inside = self.resolve(value), self.nest.inside
        if op := value.made_by("add") or value.made_by("sub"):
            a, b = (
                op.operands if op.name == "sub" or op.operands[0] in inside else op.operands[::-1]
            )
            return b not in inside and self._rises(a)
        return value is self.nest.index or value in self.rolled

    def _usual(self, form: Affine) -> bool | None:
        """Returns whether a form is not negative away from the loop's ends, if that is plain."""
        index = self.nest.index
        if stride := form.factor(index):
            for end, inwards in zip(self.nest.bounds[index], (stride, -stride), strict=True):
                there = form.substitute({index: end})
                if not there.terms and abs(there.constant) <= _EDGE * abs(stride):
                    return inwards > 0
        return None

    def _settle(self, form: Affine, *parts: Affine) -> bool | None:
        """Assumes the usual answer to `form >= 0`, a comparison of `parts`, and returns it."""
        holds = self._usual(form)
        if holds is None or not self.conditions.require_exact(*parts):
            return None
        return holds if self.conditions.require(form if holds else -form - 1) else None

    def _inequalities(self, op: Op) -> tuple[Affine, Affine, Affine]:
        """Returns a form that is not negative where `lt` or `le` holds, and the two sides."""
        a, b = map(self.form, op.operands)
        return b - a - (op.name == "lt"), a, b

    def _unwrap(self, op: Op) -> None:
        index, extent = map(self.form, op.operands)
        # a[-1 - i] counts from the end. Otherwise a negative index is the edge case.
        if self.nest.is_regular(index) and self.nest.always(-index):
            if self.conditions.require(-index - 1):
                self.wrapped.add(op.result)
                self._forms[op.result] = index + extent
        elif self.conditions.require(index):
            self._equate(op.result, op.operands[0])

    def _assume(self, condition: Value, holds: bool) -> bool:
        """Tries to make a condition come out this way throughout, and returns whether it will."""
        condition = self.resolve(condition)
        if isinstance(condition, Const):
            return bool(condition.value == holds)
        if condition not in self.nest.inside:
            self.conditions.flags[condition] = holds
        elif not (condition.op and self._assume_op(condition.op, holds)):
            return False
        self.same[condition] = Const(BOOL, holds)
        return True

    def _assume_op(self, op: Op, holds: bool) -> bool:
        if op.name == "not":
            return self._assume(op.operands[0], not holds)
        if op.name == ("and" if holds else "or"):
            first, second = (self._assume(operand, holds) for operand in op.operands)
            return first and second
        if op.name not in (*_COMPARISONS, *_OVERFLOWS) or op.operands[0].type != I64:
            return False
        conditions, forms = self.conditions, [self.form(operand) for operand in op.operands]
        if op.name in _OVERFLOWS:
            exact = combine(op.name.removesuffix("_overflows"), *forms)
            return not holds and (
                conditions.require_exact(exact, *forms)
                if exact
                else conditions.require_product(*forms)
            )
        if not all(map(self.nest.is_regular, forms)) or not conditions.require_exact(*forms):
            return False
        if op.name in ("lt", "le"):
            form = self._inequalities(op)[0]
            return conditions.require(form if holds else -form - 1)
        start = forms[1] if op.name == "within" else Affine()
        return holds and conditions.require(forms[0] - start, forms[-1] - forms[0] - 1)
