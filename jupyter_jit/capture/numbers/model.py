"""A number during capture, and what the rules for numbers may emit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jupyter_jit.ir import Builder, Const, Scalar, Value, kinds
from jupyter_jit.report import Reason


@dataclass(frozen=True, slots=True)
class Num:
    """An instance of exactly `cls`, one of `kinds.NUMBERS`. A complex number has two parts."""

    cls: type
    parts: tuple[Value, ...]

    @staticmethod
    def of(number: Any) -> "Num":
        part = kinds.NUMBERS[type(number)].part
        return Num(type(number), tuple(Const(part, value) for value in kinds.unbox(number)))

    @property
    def value(self) -> Value:
        (value,) = self.parts
        return value

    @property
    def type(self) -> Scalar:
        return kinds.NUMBERS[self.cls]

    @property
    def is_numpy(self) -> bool:
        return issubclass(self.cls, np.generic)

    @property
    def constant(self) -> Any:
        """The number itself if it is known during capture, else None."""
        known = [part.value for part in self.parts if isinstance(part, Const)]
        if len(known) < len(self.parts):
            return None
        return self.cls(complex(*known) if len(known) == 2 else known[0])


class Emitter(Builder, ABC):
    """A builder that knows where Python would resume."""

    fast: bool
    whole: bool = False
    """Whether the numbers are elements of whole arrays, for which NumPy runs its array loops."""

    @property
    def approximates(self) -> bool:
        """Whether mathematical functions may differ from the library's in the last digits."""
        return self.fast or self.whole

    @abstractmethod
    def check(self, holds: Value, reason: Reason) -> None:
        """Leaves the current statement to Python unless the condition holds."""

    @abstractmethod
    def warn(self, happened: Value, message: str) -> None:
        """Issues NumPy's RuntimeWarning after the run, if it happened."""

    @abstractmethod
    def warn_float(
        self, result: Value, inputs: Sequence[Value], operation: str, *, pole: bool | None = False
    ) -> None:
        """Issues "... encountered in `operation`" if the result is a new NaN or infinity.

        A new infinity is a division by zero if `pole`, and else an overflow. With None, it is a
        division by zero when an input is zero.
        """


@dataclass(frozen=True, slots=True)
class Loop:
    """One use of the ufunc `name` on operands of `type`, or of its operator if `scalar`."""

    emit: Emitter
    name: str
    type: Scalar
    scalar: bool

    @property
    def label(self) -> str:
        return f"scalar {self.name}" if self.scalar else self.name
