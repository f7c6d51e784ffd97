"""Runs a case with and without the compiler, and compares all that its user could tell."""

import itertools
import re
import warnings
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pytest

from jupyter_jit import passes
from jupyter_jit.backends.cpu import jobs, parallel
from jupyter_jit.ir import verify
from jupyter_jit.runtime import Options, linking, regions, trials, variants
from tests.capture.arrays import making
from tests.runtime.harness import Session

_INVALID = RuntimeWarning, "invalid value"
_ULP = {"near": 8, "cancels": 8, "sums": 64}


@dataclass
class Outcome:
    error: tuple | None
    warned: set
    values: list


def _leaves(name, value):
    if not isinstance(value, list | tuple):
        return [(name, value)]
    inner = (leaf for n, item in enumerate(value) for leaf in _leaves(f"{name}[{n}]", item))
    return [(f"type({name})", type(value)), *inner]


def _call(session, setup, call):
    session.execute(setup, jit=False)
    names, error = re.findall(r"^\w+", setup, flags=re.MULTILINE), None
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            session.execute(call, jit=False)
        except Exception as raised:
            error = type(raised), str(raised)
    values = _leaves("result", session.names.pop("result", None))
    values += [(name, session[name]) for name in names]
    values += [(f"{name}.base", getattr(session[name], "base", None)) for name in names]
    warned = {(each.category, str(each.message).partition(" encountered")[0]) for each in caught}
    return Outcome(error, warned, values)


def run(case, session=None):
    """Returns the outcome of each call."""
    session = session or Session()
    session.names |= {"make": making.make, "shifted": making.shifted, "indices": making.indices}
    session.execute(case.function)
    return [_call(session, setup, case.call) for setup in case.setups]


@contextmanager
def engine(native):
    """Within it, regions go through the passes to the evaluator, or run on threads if they can."""

    def evaluated(variant, *_):
        passes.optimise(variant.captured.function)
        verify(variant.captured.function)
        variant.code = trials.Evaluated(variant.captured.function)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "_regions", type(regions._regions)())
        if native:
            patch.setattr(parallel, "_WORTH_THREADS", 1)
            patch.setattr(jobs, "_WORTH_A_SWEEP", 1)
            patch.setattr(linking, "_executables", {})
        else:
            patch.setattr(variants.Variant, "compile", evaluated)
        yield


def _geometry(value, strided):
    if not isinstance(value, np.ndarray):
        return type(value)
    strides = [step for step, size in zip(value.strides, value.shape) if size > 1 and value.size]
    return type(value), value.dtype, value.shape, strided and strides, value.flags.writeable


def _differing(expected, found, row, signed):
    """Returns where two arrays of one type and shape differ."""
    if expected.dtype.kind not in "fc":
        return expected != found
    ulp = max((ulp for word, ulp in _ULP.items() if row.says(word)), default=0)
    # NumPy's vectors fuse the steps of a complex product on some CPUs.
    ulp = ulp or _ULP["near"] * (expected.dtype.kind == "c")
    info, wrong = np.finfo(expected.dtype), False
    size = np.maximum(
        *(np.nan_to_num(np.abs(part(expected)), posinf=0) for part in (np.real, np.imag))
    )
    slack = ulp * (info.eps * np.maximum(size, row.says("cancels")) + info.smallest_subnormal)
    for a, b in (expected.real, found.real), (expected.imag, found.imag):
        same = (a == b) & ((np.signbit(a) == np.signbit(b)) | (not signed))
        wrong |= ~(same | ((a != a) & (b != b)) | ((a != b) & (np.abs(a - b) <= slack)))
    return wrong


def _sharing(values):
    arrays = [(name, each) for name, each in values if isinstance(each, np.ndarray)]
    pairs = itertools.combinations(arrays, 2)
    return {(m, n) for (m, a), (n, b) in pairs if np.shares_memory(a, b)}


def _identical(values):
    """Only inputs keep their identity for sure, as a view is made anew when Python sees it."""
    inputs = [(name, each) for name, each in values if len(name) == 1 and np.ndim(each)]
    return {(m, n) for m, a in inputs for n, b in values if a is b}


def compare(expected, found, row):
    assert found.error == expected.error
    if expected.error and "negative integer powers" in expected.error[1]:
        return  # NumPy then copies a half-filled buffer to the output.
    # BLAS pads its vectors with zeros, and multiplies infinities by them.
    is_product = any(word in row.template for word in ("@", "dot", "matmul", "inner"))
    missed = expected.warned - found.warned - ({_INVALID} if is_product else set())
    assert not missed, f"does not warn of {missed}"
    assert found.warned <= expected.warned, f"warns of {found.warned - expected.warned}"
    assert [name for name, _ in found.values] == [name for name, _ in expected.values]
    # Which of two zeros is the extreme depends on NumPy's own vector width, and likewise in BLAS.
    signed = not is_product and not any(
        word in row.template for word in ("min", "max", "clip", "ptp")
    )
    # An empty array has no order in memory for a result to follow.
    strided = all(getattr(each, "size", 1) for _, each in expected.values)
    for (name, a), (_, b) in zip(expected.values, found.values):
        wanted, got = _geometry(a, strided), _geometry(b, strided)
        assert got == wanted, f"{name} is {got}, and not {wanted}"
        if isinstance(a, np.ndarray | np.generic | float | complex):
            a, b = np.atleast_1d(a, b)
            with np.errstate(all="ignore"):
                wrong = _differing(a, b, row, signed)
            where = np.argwhere(wrong)[:4].tolist()
            assert not where, (
                f"{name} at {where} is {b[wrong][:4].tolist()}, and not {a[wrong][:4].tolist()}"
            )
        else:
            assert a == b, f"{name} is {b}, and not {a}"
    for relation in _sharing, _identical:
        changed = relation(found.values) ^ relation(expected.values)
        assert not changed, f"{relation.__name__} differs for {changed}"


def check(case, *, native=False):
    """Asserts that compiling changes nothing, and returns what was left to Python."""
    session = Session(Options(eager=True, threads=2))
    with engine(native):
        found = run(case, session)
    left = [reason for _, reason in session.left_to_python()]
    assert not session.count("internal_errors"), [reason.text[-1500:] for reason in left]
    for pair in zip(run(case), found):
        compare(*pair, case.row)
    return left if session.variants() else [*left, "nothing was compiled"]
