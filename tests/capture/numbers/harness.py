"""Runs a rule's IR in the reference evaluator, and holds it to what Python and NumPy do."""

import itertools
import math
import random
import warnings
from functools import cache

import numpy as np

from jupyter_jit.capture.numbers import Emitter, Num
from jupyter_jit.ir import Block, Function, State, Value, kinds, verify
from jupyter_jit.ir.evaluator import evaluate

CLASSES = list(kinds.NUMBERS)
PYTHON = [bool, int, float, complex]
EXITED = "exited"

_INTEGERS = [0, 1, -1, 2, 3, -7, 62, 63, 64, 300, 70000, 2**32, 2**53 + 1, 2**53 + 2**29 + 1]
_FLOATS = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 0.1, 3.0, 300.7, math.inf, -math.inf, math.nan]
_DOUBLES = [1e-200, 1e200, 2.0**53, 2.0**63, -(2.0**63), 2.0**64, -800.0]
_PARTS = [0.0, -0.0, 2.0, -0.3, math.inf, math.nan]


@cache
def edges(cls):
    type = kinds.NUMBERS[cls]
    if type.kind in "biu":
        low, high = type.limits
        return [cls(n) for n in dict.fromkeys([*_INTEGERS, low, high]) if low <= n <= high]
    limits = np.finfo(type.dtype)
    big, small = float(limits.max), float(limits.smallest_subnormal)
    if type.kind == "f":
        return [cls(x) for x in [*_FLOATS, big, -big, small, *_DOUBLES * (type.bits == 64)]]
    pairs = [*itertools.product(_PARTS, repeat=2), (big, big), (small, small), (-small, 1e-30)]
    return [cls(complex(*pair)) for pair in pairs]


def ordinary(cls, rng):
    """A value from which nothing overflows and that leaves few domains."""
    kind = kinds.NUMBERS[cls].kind
    if kind in "biu":
        return cls(rng.randint(1, 4))
    real = rng.uniform(0.1, 0.9)
    return cls(complex(real, rng.uniform(-2, 2)) if kind == "c" else real)


def rows(classes, limit, rng):
    """Combinations of edge values: all of them, or as many as the limit allows."""
    every = list(itertools.product(*map(edges, classes)))
    return every if len(every) <= limit else rng.sample(every, limit)


class Recorder(Emitter):
    def __init__(self, fast=False, whole=False):
        super().__init__(Block())
        self.fast, self.whole = fast, whole
        self.messages = []

    def check(self, holds, reason):
        self.emit("check", [holds], state=State(1, ()), cause=0)

    def warn(self, happened, message):
        self.emit("warn", [happened], site=len(self.messages))
        self.messages.append({1: message})

    def warn_float(self, result, inputs, operation, *, pole=False):
        self.emit("warn_float", [result, *inputs], site=len(self.messages))
        zero, overflow = "divide by zero", "overflow"
        problems = {1: "invalid value", 2: overflow if pole is False else zero}
        problems[4] = zero if pole else overflow
        self.messages.append({k: f"{v} encountered in {operation}" for k, v in problems.items()})

    def input(self, cls):
        type = kinds.NUMBERS[cls]
        parts = tuple(Value(type.part) for _ in range(2 if type.kind == "c" else 1))
        self.block.params += parts
        return Num(cls, parts)


class Compiled:
    """A rule applied to operands, each of which is a class for an input or else a constant."""

    def __init__(self, rule, *operands, fast=False, whole=False):
        self.emit = emit = Recorder(fast, whole)
        self.operands = operands
        nums = [emit.input(x) if isinstance(x, type) else Num.of(x) for x in operands]
        self.result = rule(emit, *nums)
        if self.result is None:
            assert not emit.block.ops, f"declined {operands} after emitting"
            return
        self.results = self.result if isinstance(self.result, tuple) else (self.result,)
        for num in self.results:
            assert {part.type for part in num.parts} == {num.type.part}
        parts = tuple(part for num in self.results for part in num.parts)
        emit.emit("exit", state=State(0, parts), cause=0)
        self.function = Function(emit.block, fast)
        verify(self.function)

    def interrupts(self, op):
        return False

    def names(self):
        """The operations that an effect or the result needs."""
        needed, names = set(), []
        for op in reversed(self.emit.block.ops):
            if op.effects or needed.intersection(op.results):
                needed.update(op.uses)
                names.append(op.attrs.get("name", op.name))
        return names[:0:-1]

    def __call__(self, *values):
        """Returns the result and its warnings, or EXITED."""
        given = [v for v, x in zip(values, self.operands) if isinstance(x, type)]
        outcome = evaluate(self.function, [p for v in given for p in kinds.unbox(v)], self)
        if outcome.point:
            return EXITED
        parts = iter(outcome.values)
        numbers = tuple(
            num.cls(complex(next(parts), next(parts)) if len(num.parts) == 2 else next(parts))
            for num in self.results
        )
        messages = {
            message
            for site, flags in outcome.warnings.items()
            for flag, message in self.emit.messages[site].items()
            if flags & flag
        }
        return numbers if isinstance(self.result, tuple) else numbers[0], messages


def in_python(function, *values):
    """Returns the result and its warnings, or the exception."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return function(*values), {str(warning.message) for warning in caught}
        except Exception as error:
            return error


def bits(outcome):
    """Tells apart classes and signed zeros, but not one NaN from another."""
    if isinstance(outcome, tuple):
        return tuple(map(bits, outcome))
    if type(outcome) in kinds.NUMBERS:
        return kinds.kind_of_class(type(outcome)), repr(kinds.unbox(outcome))
    return outcome


def mismatches(rule, function, classes, limit=40, constants=2):
    """Yields each way in which the rule is not the function, for operands of these classes."""
    rng = random.Random(str(classes))
    compiled = Compiled(rule, *classes)
    usual = [tuple(ordinary(cls, rng) for cls in classes) for _ in range(2)]
    unusual = rows(classes, limit, rng)
    trials = [(compiled, row) for row in usual + unusual]
    for row in rng.sample(unusual, min(constants, len(unusual))):
        for position, value in enumerate(row):
            operands = [*classes[:position], value, *classes[position + 1 :]]
            trials.append((Compiled(rule, *operands), row))
    for count, (native, row) in enumerate(trials):
        if native.result is None:
            continue
        actual = native(*row)
        if actual is EXITED and count >= len(usual):
            continue
        expected = in_python(function, *row)
        if actual is EXITED and (isinstance(expected, Exception) or not is_plain(*expected)):
            continue
        if bits(actual) != bits(expected):
            yield f"{row!r} gave {actual!r}, not {expected!r}"


def is_plain(result, messages):
    return not messages and bool(np.isfinite(result).all())


def agree(rule, function, signatures, **options):
    found = [m for classes in signatures for m in mismatches(rule, function, classes, **options)]
    assert not found, "\n".join(found[:20])
