"""What is known about integers at one place in a function: intervals, and bounds like i < n."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from jupyter_jit.analysis.intervals import (
    BOOL_RULES,
    FAR,
    INTEGER_RULES,
    Interval,
    fits,
    meet,
    split_offset,
)
from jupyter_jit.ir import Const, Op, Scalar, Value
from jupyter_jit.ir.fields import geometry_of
from jupyter_jit.ir.types import MAX_EXTENT

EXTENT: Interval = (0, MAX_EXTENT)
_UNDECIDED: Interval = (0, 1)

# These keep a question's cost constant.
_BOUNDS_PER_VALUE = 6
_CHAIN_LENGTH = 3

_OVERFLOWS = {f"{name}_overflows": name for name in ("add", "sub", "mul", "pow")}


def is_integral(value: Value) -> bool:
    return isinstance(value.type, Scalar) and value.type.kind in "iub"


def _decided(*, holds: bool, fails: bool) -> Interval:
    return (1, 1) if holds else (0, 0) if fails else _UNDECIDED


@dataclass(slots=True)
class Facts:
    """Grows along a path through a function. Where paths part, each takes a copy."""

    intervals: dict[Value, Interval] = field(default_factory=dict)
    # a <= b + k for each (b, k) in bounds[a].
    bounds: dict[Value, tuple[tuple[Value, int], ...]] = field(default_factory=dict)
    # Floats that are no NaN, and the most that their whole part can be, up or down.
    magnitudes: dict[Value, int] = field(default_factory=dict)
    # value = x + c, wrapped, for (x, c) = offsets[value]. Facts about either narrow the other.
    offsets: dict[Value, tuple[Value, int]] = field(default_factory=dict)
    # Results by operation name and operands, so that an overflow check finds the sum it guards.
    results: dict[tuple[object, ...], Value] = field(default_factory=dict)

    def copy(self) -> Facts:
        """Definitions hold on every path, so those are shared."""
        learned = self.intervals.copy(), self.bounds.copy(), self.magnitudes.copy()
        return Facts(*learned, self.offsets, self.results)

    # Questions.

    def interval(self, value: Value) -> Interval:
        if isinstance(value, Const):
            return int(value.value), int(value.value)
        root, offset = self._as_offset(value)
        if root is value:
            return self.intervals[value]
        lo, hi = self.intervals[root]
        return meet(self.intervals[value], (lo + offset, hi + offset))

    def excess(self, a: Value, b: Value, depth: int = _CHAIN_LENGTH) -> int:
        """Returns the most that a - b can be."""
        best = self.interval(a)[1] - self.interval(b)[0]
        if isinstance(a, Const) or isinstance(b, Const):
            return best
        (a, a_offset), (b, b_offset) = self._as_offset(a), self._as_offset(b)
        if depth and (larger := a.made_by("max")):
            worst = max(self.excess(operand, b, depth - 1) for operand in larger.operands)
            best = min(best, worst + a_offset - b_offset)
        if (gap := self._chain(a, b, depth)) is not None:
            best = min(best, gap + a_offset - b_offset)
        return best

    def is_below(self, index: Value, extent: Value) -> bool:
        return self.interval(index)[0] >= 0 and self.excess(index, extent) < 0

    def is_in_bounds(self, index: Value, array: Value, axis: int) -> bool:
        alloc = array.made_by("alloc")
        extent = alloc.operands[axis] if alloc else self.results.get(("dim", array, axis))
        if extent is None or not (isinstance(extent, Const) or extent in self.intervals):
            return False
        return self.is_below(index, extent)

    def _as_offset(self, value: Value) -> tuple[Value, int]:
        """Returns x and c such that the value is x + c, with no wrapping."""
        if value in self.offsets:
            root, offset = self.offsets[value]
            lo, hi = self.intervals[root]
            if fits((lo + offset, hi + offset), value.scalar.limits):
                return root, offset
        return value, 0

    def _chain(self, a: Value, b: Value, depth: int) -> int | None:
        """Returns the least k for which a short chain of bounds shows a <= b + k."""
        if a is b:
            return 0
        best = None
        for bound, step in self.bounds.get(a, ()) if depth else ():
            rest = self._chain(bound, b, depth - 1)
            if rest is not None and (best is None or step + rest < best):
                best = step + rest
        return best

    # What definitions teach.

    def declare(self, value: Value, interval: Interval | None = None) -> None:
        """Introduces a value. An interval that does not fit its type has wrapped."""
        limits = value.scalar.limits
        self.intervals[value] = interval if interval and fits(interval, limits) else limits

    def define(self, op: Op) -> None:
        """Introduces the integer results of an operation without blocks."""
        if op.name in ("dim", "length"):
            self.declare(op.result, EXTENT)
            self.results[op.name, op.operands[0], op.attrs.get("axis")] = op.result
        elif op.name == "letter":
            self.declare(op.result, (0, 0x10FFFF if op.attrs["kind"] == "str" else 0xFF))
        elif op.name == "listed":
            g = geometry_of(op)
            # A list may end in the middle of a block.
            for result, (start, stop), size in zip(op.results, g.bounds, g.block, strict=True):
                self.declare(result, (start, stop + -stop % size - 1))
        elif op.name == "cast" and op.result.scalar.is_integer and op.operands[0].scalar.is_float:
            magnitude = self.magnitudes.get(op.operands[0], FAR)
            self.declare(op.result, (-magnitude, magnitude))
        elif len(op.results) != 1 or not all(map(is_integral, [*op.results, *op.operands])):
            for result in filter(is_integral, op.results):
                self.declare(result)
        elif op.result.scalar.kind == "b":
            self.declare(op.result, self._truth(op))
        elif op.name in INTEGER_RULES:
            self._define_integer(op)
        else:
            self.declare(op.result)

    def _truth(self, op: Op) -> Interval:
        if op.name in BOOL_RULES:
            return BOOL_RULES[op.name](*map(self.interval, op.operands))
        if op.name in _OVERFLOWS:
            exact = self._unbounded(_OVERFLOWS[op.name], op.operands)
            return _decided(holds=False, fails=fits(exact, op.operands[0].scalar.limits))
        if op.name == "within":
            index, start, stop = op.operands
            inside = self.excess(start, index) <= 0 and self.excess(index, stop) < 0
            return _decided(holds=inside, fails=False)
        if op.name not in ("lt", "le", "eq", "ne", "below"):
            return _UNDECIDED
        a, b = op.operands
        least, most = -self.excess(b, a), self.excess(a, b)
        if op.name == "below":
            lo, hi = self.interval(a)
            return _decided(holds=lo >= 0 and most < 0, fails=hi < 0 or least >= 0)
        if op.name in ("lt", "le"):
            threshold = int(op.name == "le")
            return _decided(holds=most < threshold, fails=least >= threshold)
        same, apart = least == most == 0, least > 0 or most < 0
        if op.name == "eq":
            return _decided(holds=same, fails=apart)
        return _decided(holds=apart, fails=same)

    def _unbounded(self, name: str, operands: list[Value]) -> Interval:
        a, b = operands[0], operands[-1]
        if name == "sub":
            return -self.excess(b, a), self.excess(a, b)
        if name == "mul" and a is b:
            return INTEGER_RULES["pow"](self.interval(a), (2, 2))
        return INTEGER_RULES[name](*map(self.interval, operands))

    def _define_integer(self, op: Op) -> None:
        result = op.result
        exact = self._unbounded(op.name, op.operands)
        self.declare(result, exact)
        if op.name in ("add", "sub", "mul"):
            self.results[op.name, *op.operands] = result
        root, offset = self._wrap_as_offset(op) if op.name == "wrap" else split_offset(result)
        if root is not result and not isinstance(root, Const):
            root, earlier = self.offsets.get(root, (root, 0))
            self.offsets[result] = root, earlier + offset
        elif fits(exact, result.scalar.limits):
            self._relate(op.name, result, op.operands[0], op.operands[-1])

    def _wrap_as_offset(self, wrap: Op) -> tuple[Value, int]:
        """Returns the result of a `wrap` as an offset, which it is if the index's sign is known."""
        index, extent = wrap.operands
        lo, hi = self.interval(index)
        return (index, 0) if lo >= 0 else (extent, lo) if lo == hi else (wrap.result, 0)

    def _relate(self, name: str, result: Value, a: Value, b: Value) -> None:
        """Records how a result that has not wrapped compares with its operands."""
        (a_lo, a_hi), (b_lo, b_hi) = self.interval(a), self.interval(b)
        if name == "add":
            self._bound(result, a, b_hi)
            self._bound(result, b, a_hi)
        elif name == "sub":
            self._bound(result, a, -b_lo)
        elif name == "min":
            self._bound(result, a, 0)
            self._bound(result, b, 0)
        elif name == "max":
            self._bound(a, result, 0)
            self._bound(b, result, 0)
        elif (name == "mod" and b_lo > 0) or (name == "wrap" and self.excess(a, b) < 0):
            self._bound(result, b, -1)
        elif name == "and" and b_lo >= 0:
            self._bound(result, b, 0)
        elif name == "cast" or (name in ("floordiv", "shr") and a_lo >= 0 and b_lo >= 0):
            self._bound(result, a, 0)

    # What checks and branches teach.

    def assume(self, condition: Value, truth: bool) -> None:
        self.narrow(condition, (int(truth), int(truth)))
        op = condition.op
        if op is None or op.blocks:
            return
        if not all(map(is_integral, op.operands)):
            if op.name == "lt" and truth:
                self._assume_small(*op.operands)
            return
        match op.name, truth, op.operands:
            case "not", _, [a]:
                self.assume(a, not truth)
            case ("and", True, [a, b]) | ("or", False, [a, b]):
                self.assume(a, truth)
                self.assume(b, truth)
            case ("lt", True, [a, b]) | ("le", False, [b, a]):
                self.order(a, b, -1)
            case ("le", True, [a, b]) | ("lt", False, [b, a]):
                self.order(a, b, 0)
            case ("eq", True, [a, b]) | ("ne", False, [a, b]):
                self.order(a, b, 0)
                self.order(b, a, 0)
            case ("ne", True, [a, b]) | ("eq", False, [a, b]):
                for x, y in ((a, b), (b, a)):
                    if self.excess(x, y) <= 0:
                        self.order(x, y, -1)
            case "below", True, [index, extent]:
                self._assume_below(index, extent)
            case "within", True, [index, lo, hi]:
                self.order(lo, index, 0)
                self.order(index, hi, -1)
            case "add_overflows" | "sub_overflows" | "mul_overflows", False, [a, b]:
                self._assume_fits(_OVERFLOWS[op.name], a, b)

    def _assume_small(self, size: Value, limit: Value) -> None:
        """Learns from `abs(x) < limit`, which guards a float's conversion to an integer."""
        if (op := size.made_by("abs")) and isinstance(limit, Const) and 0 < limit.value < math.inf:
            self.magnitudes[op.operands[0]] = int(math.nextafter(limit.value, 0))

    def _assume_below(self, index: Value, extent: Value) -> None:
        self.narrow(index, (0, FAR))
        self.order(index, extent, -1)
        if (wrap := index.made_by("wrap")) and wrap.operands[1] == extent:
            self.order(wrap.operands[0], extent, -1)
            self.narrow(wrap.operands[0], (-self.interval(extent)[1], FAR))

    def _assume_fits(self, name: str, a: Value, b: Value) -> None:
        least, most = a.scalar.limits
        for x, y in {"add": ((a, b), (b, a)), "sub": ((a, b),), "mul": ()}[name]:
            lo, hi = self.interval(y)
            self.narrow(x, (least - hi, most - lo) if name == "add" else (least + lo, most + hi))
        if (result := self.results.get((name, a, b))) in self.intervals:
            assert result
            self.narrow(result, self._unbounded(name, [a, b]))
            if result not in self.offsets:
                self._relate(name, result, a, b)

    def narrow(self, value: Value, interval: Interval) -> None:
        if isinstance(value, Const):
            return
        self.intervals[value] = meet(self.intervals[value], interval)
        root, offset = self._as_offset(value)
        if root is not value:
            self.narrow(root, (interval[0] - offset, interval[1] - offset))

    def order(self, a: Value, b: Value, gap: int) -> None:
        """Assumes a <= b + gap."""
        self.narrow(a, (-FAR, self.interval(b)[1] + gap))
        self.narrow(b, (self.interval(a)[0] - gap, FAR))
        self._bound(a, b, gap)

    def _bound(self, a: Value, b: Value, gap: int) -> None:
        if isinstance(a, Const) or isinstance(b, Const) or gap >= MAX_EXTENT:
            return
        (a, a_offset), (b, b_offset) = self._as_offset(a), self._as_offset(b)
        bound, known = (b, gap + b_offset - a_offset), self.bounds.get(a, ())
        if a is not b and bound not in known and len(known) < _BOUNDS_PER_VALUE:
            self.bounds[a] = (*known, bound)
