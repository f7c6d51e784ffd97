"""Compares two values that were computed apart, through all that they hold."""

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from jupyter_jit.guards.wording import shortened
from jupyter_jit.report import Difference
from jupyter_jit.report.comparison import Agreement

WORST_LAST: tuple[Agreement, ...] = ("exact", "rounding", "unknown", "different")

_FLOATS = (float, complex, np.inexact)
_EXACT = (int, str, bytes, bytearray, range, np.generic, np.dtype)
_NAMED = (type, ModuleType, BuiltinFunctionType)
_DECIMAL = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?)")


class _Mismatch(Exception):
    """Its argument says how two values differ."""


@dataclass(frozen=True)
class Judge:
    """If `may_round`, floats may differ in the later half of their digits.

    They count as having no more digits than the `epsilon` of the coarsest input gives.
    """

    may_round: bool = False
    epsilon: float = 0.0

    def compare(self, subject: str, plain: Any, compiled: Any) -> Difference:
        walk = _Walk(self.epsilon)
        try:
            walk.run(plain, compiled)
        except _Mismatch as mismatch:
            return Difference(subject, "different", str(mismatch))
        if (error := walk.error) is not None:
            amount = f"{error:.1%}" if error >= 1e-3 else f"{error:.1e} of its size"
            text = f"differs by {amount}" if error else "differs in a zero's sign"
            is_rounding = self.may_round and walk.is_close
            return Difference(subject, "rounding" if is_rounding else "different", text, error)
        if walk.opaque:
            return Difference(subject, "unknown", f"holds a {walk.opaque}, which has no comparison")
        return Difference(subject, "exact", "is the same, bit for bit")

    def compare_text(self, subject: str, plain: str, compiled: str) -> Difference:
        """Numbers that are printed may differ as the numbers themselves do."""
        if plain == compiled:
            return Difference(subject, "exact", "is the same")
        parts = (_DECIMAL.split(text) for text in (plain, compiled))
        found = self.compare(subject, *([p[::2], *map(float, p[1::2])] for p in parts))
        is_rounding = found.agreement == "rounding"
        return found if is_rounding else Difference(subject, "different", "is not the same")


class _Walk:
    """`error` is None while all floats have the same bits, but for those of a NaN."""

    def __init__(self, epsilon: float) -> None:
        self.error: float | None = None
        self.is_close = True
        self.opaque = ""
        self._epsilon = epsilon

    def run(self, first: Any, second: Any) -> None:
        seen, pending = {}, [(first, second)]
        while pending:
            a, b = pair = pending.pop()
            if a is not b and (id(a), id(b)) not in seen:
                seen[id(a), id(b)] = pair
                pending += self._parts(a, b)

    def _parts(self, a: Any, b: Any) -> Iterator[tuple[Any, Any]]:
        """Compares the values themselves, and yields the pairs that they hold."""
        cls = type(a)
        if cls is not type(b):
            # A class that the call defines is a new one in each run.
            _require("type", *(type(each).__qualname__ for each in (a, b)))
        if isinstance(a, _FLOATS):
            self._floats(np.asarray(a), np.asarray(b))
        elif isinstance(a, _EXACT):
            _require("value", a, b)
        elif cls is np.ndarray:
            yield from self._arrays(a, b)
        elif cls in (list, tuple, deque):
            _require("length", len(a), len(b))
            if a and all(type(item) is float for each in (a, b) for item in each):
                self._floats(np.array(a), np.array(b))
            else:
                yield from zip(a, b, strict=True)
        elif cls is dict:
            yield from ((list(a), list(b)), (list(a.values()), list(b.values())))
        elif isinstance(a, set | frozenset):
            _require("length", len(a), len(b))
            if a != b and all(isinstance(item, (*_EXACT, *_FLOATS, tuple)) for item in a):
                raise _Mismatch("has other items")
            self.opaque = self.opaque or ("set of objects" if a != b else "")
        elif isinstance(a, _NAMED):
            _require("name", a.__name__, b.__name__)
            if isinstance(a, BuiltinFunctionType):
                yield a.__self__, b.__self__
        elif cls is FunctionType:
            self.opaque = "function"
        else:
            yield from self._objects(a, b)

    def _arrays(self, a: Any, b: Any) -> Iterator[tuple[Any, Any]]:
        _require("dtype", str(a.dtype), str(b.dtype))
        _require("shape", a.shape, b.shape)
        if a.dtype.kind in "fc":
            self._floats(a, b)
        elif a.dtype.names:
            yield from ((a[name], b[name]) for name in a.dtype.names)
        elif a.dtype.hasobject:
            yield a.tolist(), b.tolist()
        elif count := np.count_nonzero((a != b) & ((a == a) | (b == b))):
            raise _Mismatch(f"differs in {count:,} of {a.size:,} elements")

    def _objects(self, a: Any, b: Any) -> Iterator[tuple[Any, Any]]:
        """What an object would be copied from says all about it."""
        try:
            recipes = [each.__reduce_ex__(4) for each in (a, b)]
        except Exception:
            self.opaque = type(a).__name__
            return
        first, second = (
            [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]
            for recipe in recipes
        )
        yield first, second

    def _floats(self, a: Any, b: Any) -> None:
        if a.dtype.kind == "c":
            a, b = (np.stack([each.real, each.imag]) for each in (a, b))
        differs = ((a != b) | (np.signbit(a) != np.signbit(b))) & ~(np.isnan(a) & np.isnan(b))
        if not differs.any():
            return
        if not (np.isfinite(a[differs]).all() and np.isfinite(b[differs]).all()):
            raise _Mismatch("is infinite or NaN in other places")
        size = max(float(np.abs(each[np.isfinite(each)]).max()) for each in (a, b)) or 1.0
        error = float(np.abs(a[differs].astype(float) / size - b[differs] / np.float64(size)).max())
        self.error = max(error, self.error or 0.0)
        self.is_close &= error <= math.sqrt(max(float(np.finfo(a.dtype).eps), self._epsilon))


def _require(what: str, plain: Any, compiled: Any) -> None:
    if plain != compiled:
        first, second = _brief(plain), _brief(compiled)
        raise _Mismatch(f"has a {what} of {first} in Python, and of {second} when compiled")


def _brief(value: Any) -> str:
    is_vast = isinstance(value, int) and value.bit_length() > 128
    return f"{value.bit_length()} bits" if is_vast else shortened(repr(value))
