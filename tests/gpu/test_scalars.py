"""Kernels against the evaluator, for every scalar operation on every type."""

import itertools
import math
import types
from functools import partial

import numpy as np
import pytest

from jupyter_jit.backends import cuda
from jupyter_jit.backends.cuda import host, scalars, statements
from jupyter_jit.ir import F32, F64, OBJECT, OPERATIONS, Op, Value, arithmetic, evaluator
from jupyter_jit.ir.effects import Effect
from jupyter_jit.ir.elementary import FUNCTIONS
from jupyter_jit.ir.operations import FOR_GRADIENTS, ON_FIELDS, ON_MESHES, RECURSION
from jupyter_jit.ir.types import F16
from jupyter_jit.passes.offload import choose, place
from tests.backends.test_scalars import TYPES, edges, is_defined, kernel, uses

_IN_KERNELS = {*scalars.RULES, *statements.RULES, *statements.ENDINGS, "warn_float"}
_MADE_INTO_LOOPS = {"copy", "fill"}
_ON_ARRAYS = Effect.READS_ARRAYS | Effect.WRITES_ARRAYS
_OF_TWO = ("pow", "atan2", "hypot", "fmod", "remainder", "nextafter")


def test_every_scalar_operation_has_a_rule():
    assert {*scalars.RULES} == arithmetic.COMPUTABLE


@pytest.mark.parametrize(
    "name",
    sorted(
        {*OPERATIONS}
        - _IN_KERNELS
        - _MADE_INTO_LOOPS
        - {*ON_FIELDS, *ON_MESHES, *FOR_GRADIENTS, *RECURSION}
    ),
)
def test_what_no_kernel_can_do_is_kept_out_of_them_and_done_by_the_host(name):
    operation = OPERATIONS[name]
    op = Op(name, [Value(OBJECT)] * ("object" in operation.signature))
    assert name in ("admit", "checkpoint") or cuda.objection(op, fast=True)
    # The evaluator's own rule would use the host's copy of an array. These two go by `Run.settle`.
    needs_mirrors = operation.effects & _ON_ARRAYS and name not in ("divert", "settle")
    assert name in (host._RULES if needs_mirrors else evaluator.RULES)


def results(type, cases, *, fast):
    """Yields each case's operands on all pairs of edge values, with what a kernel makes of them."""
    function, objection = kernel(type, cases), partial(cuda.objection, fast=fast)
    function.fast = fast
    for op in function.walk():
        op.attrs |= {"independent": True} if op.is_loop else {}
    assert all(verdict.applied for verdict in choose.run(function, objection).values())
    place.run(function, objection)

    pairs = enumerate(itertools.product(edges(type), repeat=2))
    rows = [{"a": a, "b": b, "odd": n % 2 == 1} for n, (a, b) in pairs]
    inputs = [np.array([row[name] for row in rows], type.dtype) for name in "ab"]
    inputs.append(np.array([row["odd"] for row in rows]))
    outputs = [np.zeros(len(rows), result.dtype) for _, _, result, _ in cases]
    usage, python = cuda.Usage(), types.SimpleNamespace(interrupts=lambda op: False)
    run = cuda.Run(cuda.Program(function), cuda.find(), usage, python)
    run.start([*inputs, *outputs], are_cupys=False)
    assert len(usage.launches) == 1

    for (name, operands, result, attrs), output in zip(cases, outputs):
        for row, found in zip(rows, output.tolist()):
            values = [row.get(operand, operand) for operand in operands]
            if is_defined(name, type, values, result):
                (expected,) = arithmetic.compute(name, attrs, type, values, [result])
                yield found, expected, (name, attrs, values, result)


@pytest.mark.parametrize("type", [type for type in TYPES if type != F16], ids=str)
def test_a_kernel_computes_what_the_evaluator_does(type, device):
    cases = [case for case in uses(type) if case[2] != F16 and case[0] != "libm"]
    # Every edge value as a literal, too.
    cases += [("select", ["odd", "a", value], type, {}) for value in edges(type)]
    if type.is_float:
        cases += [("libm", ["a", "b"], type, {"name": x}) for x in ("fmod", "nextafter")]
    for found, expected, what in results(type, cases, fast=False):
        assert repr(found) == repr(expected), what


@pytest.mark.parametrize("type", [F32, F64], ids=str)
def test_the_math_functions_come_close(type, device):
    cases = [
        ("libm", ["a", "b"][: 1 + (name in _OF_TWO)], type, {"name": name})
        for name in (*FUNCTIONS, "tgamma", "lgamma", "remainder")
    ]
    info = np.finfo(type.dtype)
    slack = {"rel_tol": 16 * float(info.eps), "abs_tol": 16 * float(info.smallest_subnormal)}
    for found, expected, what in results(type, cases, fast=True):
        assert repr(found) == repr(expected) or math.isclose(found, expected, **slack), what
