"""Machine code against the evaluator, for every scalar operation on every type."""

import itertools
import math

import numpy as np
import pytest

from jupyter_jit.backends import cpu
from jupyter_jit.backends.cpu import entry, lowering, routines, scalars
from jupyter_jit.ir import (
    BOOL,
    F32,
    F64,
    I64,
    OPERATIONS,
    Array,
    Builder,
    Const,
    Function,
    State,
    Value,
    arithmetic,
    verify,
)
from jupyter_jit.ir.operations import FOR_GRADIENTS, GPU_ONLY, ON_FIELDS, ON_MESHES
from jupyter_jit.ir.types import F16, SCALARS, parse_type
from jupyter_jit.passes import schedule

TYPES = [scalar for scalar in SCALARS.values() if scalar.kind != "c"]
KINDS = {"T": "biuf", "N": "iuf", "I": "iu", "F": "f", "B": "biu"}


def test_every_operation_has_a_rule():
    ruled = {*scalars.RULES, *lowering.RULES, *entry.LOOPS, *routines.RULES, "warn_float"}
    assert ruled == {*OPERATIONS} - {*GPU_ONLY, *ON_FIELDS, *ON_MESHES, *FOR_GRADIENTS}
    assert {*scalars.RULES} == arithmetic.COMPUTABLE


def edges(type):
    if type.kind == "b":
        return [False, True]
    if type.is_integer:
        low, high = type.limits
        values = [0, 1, 2, 3, 7, -1, -2, -7, type.bits - 1, type.bits, low, low + 1, high]
        values += [math.isqrt(high), math.isqrt(high) + 1, 2**24 + 1, 2**60 + 2**36 + 1]
        values += [2**49 - 1, -(2**49), 2**50 - 1]
    else:
        info = np.finfo(type.dtype)
        values = [0.0, -0.0, 0.1, 0.5, 1.0, -1.5, 2.5, -100.7, 1 + 2**-11 + 2**-40, 65520.0]
        values += [*map(float, (info.max, info.smallest_subnormal)), math.inf, -math.inf, math.nan]
    return [arithmetic.fit(value, type) for value in values]


def uses(type):
    """Yields the name, operands, result type and attributes of each way to use a type."""
    for name in sorted(arithmetic.RULES.keys() - {"fma"}):
        *words, _, result = OPERATIONS[name].signature.split()
        if name == "select":
            yield name, ["odd", "a", "b"], type, {}
        elif type.kind in KINDS.get(words[0], "") or (words[0] == "i64" and type == I64):
            result = type if len(result) == 1 else parse_type(result)
            yield name, ["a", "b", 7][: len(words)], result, {}
    if type.is_integer:
        for name, divisor in itertools.product(("floordiv", "mod", "shl", "shr"), (2, 3, 100)):
            yield name, ["a", divisor], type, {}
    if type == SCALARS["u64"]:
        for name in ("mul_mod", "pow_mod"):
            for operands in (["a", "a", "b"], ["a", "b", 2**64 - 59], [2**64 - 3, "a", "b"]):
                yield name, operands, type, {}
    if type in (F32, F64):
        yield "fma", ["a", "b", "a"], type, {}
        yield "elementary", ["a", "b"], type, {"name": "fmod"}
        yield "libm", ["a"], type, {"name": "sin"}
        yield "libm", ["a", "b"], type, {"name": "pow"}
    for target in TYPES:
        yield "cast", ["a"], target, {}


def is_defined(name, type, operands, result):
    if name == "cast" and type.is_float and result.is_integer:
        return result.limits[0] <= operands[0] <= result.limits[1]
    return name not in ("below", "wrap") or operands[1] >= 0


def kernel(type, cases):
    """Returns a loop that writes each case's result to an array of its own."""
    function = Function()
    types = [type, type, BOOL, *(result for _, _, result, _ in cases)]
    arrays = function.body.params = [Value(Array(each, 1, "C")) for each in types]
    build = Builder(function.body)
    loop = build.loop([], (Const(I64, 0), build.op("dim", arrays[0], axis=0)))
    with build.inside(loop.body):
        loaded = {
            name: build.emit("load", [array, loop.index], [array.array.element])[0]
            for name, array in zip(("a", "b", "odd"), arrays)
        }
        for (name, operands, result, attrs), out in zip(cases, arrays[3:]):
            values = [loaded.get(operand) or Const(type, operand) for operand in operands]
            build.emit("store", [out, *build.emit(name, values, [result], **attrs), loop.index])
        build.yield_to(loop)
    build.emit("exit", state=State(0, ()), cause=0, finished=True)
    verify(function)
    return function


@pytest.mark.parametrize(
    ("type", "vectors"),
    [(type, False) for type in TYPES] + [(type, True) for type in TYPES if type != F16],
    ids=str,
)
def test_machine_code_computes_what_the_evaluator_does(type, vectors, monkeypatch):
    cases = [case for case in uses(type) if not (vectors and case[2] == F16)]
    function = kernel(type, cases)
    if vectors:
        monkeypatch.setattr("jupyter_jit.analysis.vectors._WORTHWHILE", math.inf)
        schedule.run(function)
        (loop,) = (op for op in function.walk() if op.is_loop)
        assert loop.attrs["plan"]["vector"][0], loop.attrs["plan"]

    pairs = itertools.cycle(itertools.product(edges(type), repeat=2))
    rows = [{"a": a, "b": b, "odd": n % 2 == 1} for n, (a, b) in zip(range(512), pairs)]
    inputs = [np.array([row[name] for row in rows], type.dtype) for name in "ab"]
    inputs.append(np.array([row["odd"] for row in rows]))
    outputs = [np.zeros(len(rows), result.dtype) for _, _, result, _ in cases]
    table = (lambda *exit: None, lambda sources: False, 1)
    cpu.Executable(function).run((table, [], *inputs, *outputs))

    for (name, operands, result, attrs), output in zip(cases, outputs):
        for row, found in zip(rows[: len(edges(type)) ** 2], output.tolist()):
            values = [row.get(operand, operand) for operand in operands]
            if is_defined(name, type, values, result):
                (expected,) = arithmetic.compute(name, attrs, type, values, [result])
                assert repr(found) == repr(expected), (name, values, result)
