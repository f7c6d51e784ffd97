"""Lets a rule be written as the NumPy expression that it stands for."""

from dataclasses import dataclass

import numpy as np

from jupyter_jit.capture.arrays import elementwise, indexing, reducing, reductions
from jupyter_jit.capture.arrays.model import Operand
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import NONE, AnyArray, Slice, Sym, Tup, literal
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Scalar


@dataclass(frozen=True)
class Term:
    """An array or a number. Its `value` is None once any step on the way has had no rule."""

    tracer: Tracer
    value: Sym | None

    @property
    def array(self) -> AnyArray | None:
        return self.value if isinstance(self.value, AnyArray) else None

    @property
    def number(self) -> Num | None:
        return self.value if isinstance(self.value, Num) else None

    def apply(self, ufunc: np.ufunc, *others: "Term | Sym | float") -> "Term":
        """`ufunc(self, *others)`."""
        given = (Num.of(x) if isinstance(x, int | float) else x for x in others)
        values = [self.value, *(x.value if isinstance(x, Term) else x for x in given)]
        operands = [each for each in values if isinstance(each, Operand)]
        if len(operands) < len(values):
            return Term(self.tracer, None)
        return Term(self.tracer, elementwise.ufunc(self.tracer, ufunc, *operands))

    def __add__(self, other: "Term | Sym | float") -> "Term":
        return self.apply(np.add, other)

    def __sub__(self, other: "Term | Sym | float") -> "Term":
        return self.apply(np.subtract, other)

    def __mul__(self, other: "Term | Sym | float") -> "Term":
        return self.apply(np.multiply, other)

    def __truediv__(self, other: "Term | Sym | float") -> "Term":
        return self.apply(np.divide, other)

    def sliced(
        self, axis: int, start: int | None, stop: int | None, step: int | None = None
    ) -> "Term":
        key = Tup((*[indexing.WHOLE] * axis, Slice(*map(literal, (start, stop, step)))))
        return Term(self.tracer, self.array and indexing.get_item(self.tracer, self.array, key))

    def sum(self, axis: Sym = NONE) -> "Term":
        return Term(self.tracer, self.array and reductions.total(self.tracer, self.array, axis))

    def astype(self, element: Scalar) -> "Term":
        tracer, value = self.tracer, self.value
        if isinstance(value, Num):
            return Term(tracer, elementwise.convert(tracer, value, element))
        return Term(tracer, self.array and elementwise.as_type(tracer, self.array, element))

    def holds(self) -> Num | None:
        """`bool(np.all(self))`."""
        if self.array and (every := reducing.every(self.tracer, self.array)):
            return Num(bool, (every,))
        return Num(bool, self.value.parts) if isinstance(self.value, Num) else None
