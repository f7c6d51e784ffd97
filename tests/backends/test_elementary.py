"""The `elementary` functions: stated errors, special values, and the same bits in all lanes."""

import ctypes
import itertools
import math
from functools import cache

import numpy as np
import pytest
from mpmath import mp

from jupyter_jit.backends.cpu import elementary, engine
from jupyter_jit.backends.cpu.writer import Module, Reg, Writer, element_of, vector_of
from jupyter_jit.ir import F32, F64, arithmetic
from jupyter_jit.ir.elementary import FUNCTIONS
from jupyter_jit.runtime import Options
from tests.runtime.harness import Session, native

WIDEST = 16


def compiled(name, type, lanes):
    """Returns the function as one on arrays, computed so many lanes at a time."""
    module, element, arity = Module(), element_of(type), FUNCTIONS[name].arity
    w = Writer(module, "void @each(i64 %count, ptr %out, ptr %x0, ptr %x1)")
    unit = vector_of(element, lanes)
    with w.counting(Reg("i64", "%count")) as index:
        out, *places = (w.offset(Reg("ptr", p), index, unit) for p in ("%out", "%x0", "%x1"))
        operands = [w.let(element, f"load {unit}, {at}, align 1", lanes) for at in places[:arity]]
        w.do(f"store {elementary.lower(w, name, operands)}, {out}, align 1")
    w.do("ret void")
    w.close()
    code = engine.MachineCode(module.text())

    def function(*operands):
        count = len(operands[0])
        padded = [np.resize(x, -(-count // WIDEST) * WIDEST) for x in operands]
        arrays = [np.empty_like(padded[0]), padded[0], padded[-1]]
        each = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(code.address("each"))
        each(len(padded[0]) // (lanes or 1), *(array.ctypes.data for array in arrays))
        return arrays[0][:count]

    return function


def spread(dtype, count, rng):
    """Numbers of every size, everyday ones, and neighbours of where algorithms change course."""
    info = np.finfo(dtype)
    limits = [math.log(info.max), math.log(info.tiny), math.log(info.smallest_subnormal)]
    marks = [1, 0.5, 2, math.sqrt(0.5), math.sqrt(2), math.log(2) / 2, math.pi / 4, *limits]
    nudges = 1 + rng.uniform(-1, 1, count) * 2.0 ** -rng.uniform(0, info.nmant, count)
    sizes = [
        2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 0.01, count),
        2.0 ** rng.uniform(-12, 11, count),
        rng.uniform(0, 1, count),
        rng.uniform(0, 8, count),
        rng.choice(marks, count) * nudges,
        np.rint(2.0 ** rng.uniform(0, 44, count)) * (math.pi / 2),
    ]
    return rng.permutation(np.concatenate(sizes) * rng.choice([-1, 1], 6 * count)).astype(dtype)


def samples(name, dtype, count):
    rng = np.random.default_rng(0)
    x, y = spread(dtype, count, rng), spread(dtype, count, rng)
    if name == "pow":
        # Results of every size, and negative bases with whole exponents.
        with np.errstate(all="ignore"):
            reach = rng.uniform(-1.1, 1.1, len(x)) * np.finfo(dtype).maxexp / np.log2(abs(x))
            y = np.where(rng.random(len(x)) < 0.6, reach, y).astype(dtype)
        y = np.where(x < 0, np.rint(y), y)
    return [x, y][: FUNCTIONS[name].arity]


def edges(name, dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 1e-30, 0.5, 1, 2, 3, 2.5, 1000, 2**23 + 1]
    sizes += [2**52 + 1, 1e30, info.max, math.inf, math.nan]
    values = [sign * float(size) for size in sizes for sign in (1.0, -1.0)]
    return list(np.array([*itertools.product(values, repeat=FUNCTIONS[name].arity)], dtype).T)


_TRUE = {
    "exp2": lambda x: 2**x,
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "pow": mp.power,
}


@cache
def expectations(name, type):
    """Returns operands, the C library's results, and by how many ulp those miss the truth."""
    chosen = zip(edges(name, type.dtype), samples(name, type.dtype, 250))
    operands = [np.concatenate(parts) for parts in chosen]
    rows = list(zip(*(x.tolist() for x in operands)))
    in_c = arithmetic.c_function(name, type, len(operands))
    results = np.array([in_c(*row) for row in rows], type.dtype)
    true, misses = _TRUE.get(name) or getattr(mp, name), np.zeros(len(rows))
    with mp.workprec(100):
        for at, (row, result, unit) in enumerate(zip(rows, results.tolist(), ulp(results))):
            if all(0 < abs(x) < math.inf for x in (*row, result)) and name != "fmod":
                misses[at] = (result - true(*map(mp.mpf, row))) / float(unit)
    return operands, results, misses


def ulp(x):
    info = np.finfo(x.dtype)
    exponent = np.frexp(np.maximum(abs(np.nan_to_num(x)), info.tiny))[1]
    return np.ldexp(1.0, exponent - 1 - info.nmant)


@pytest.mark.parametrize("fused", [True, False], ids=["fma", "no fma"])
@pytest.mark.parametrize("type", [F32, F64], ids=str)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_errors_are_within_the_table(name, type, fused, monkeypatch):
    if fused and not engine.has_fma():
        pytest.skip("this CPU has no fused multiply-add")
    monkeypatch.setattr(engine, "has_fma", lambda: fused)
    operands, expected, misses = expectations(name, type)
    found = compiled(name, type, 4)(*operands)

    with np.errstate(all="ignore"):
        error = abs((found - expected) / ulp(expected) + misses)
    close = np.where(np.isinf(expected), found == expected, error <= FUNCTIONS[name].error)
    right = np.where(np.isnan(expected), np.isnan(found), close & same_sign(found, expected))
    wrong = np.column_stack([*operands, found, expected, error])[~right]
    assert not len(wrong), wrong[:5].tolist()


def same_sign(a, b):
    return np.signbit(a) == np.signbit(b)


@pytest.mark.parametrize("type", [F32, F64], ids=str)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_lane_has_the_bits_of_a_scalar_whatever_its_neighbours(name, type):
    chosen = zip(edges(name, type.dtype), samples(name, type.dtype, 5000))
    operands = [np.concatenate(parts) for parts in chosen]
    alone, together = (compiled(name, type, lanes)(*operands) for lanes in (0, WIDEST))
    np.testing.assert_array_equal(together, alone)
    assert (same_sign(together, alone) | np.isnan(alone)).all()


_WHOLE = np.arange(1.0, 250)


@pytest.mark.parametrize("type", [F32, F64], ids=str)
@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("log2", [2 ** (_WHOLE - 126)], _WHOLE - 126),
        ("exp2", [_WHOLE - 140], 2 ** (_WHOLE - 140)),
        ("log10", [[float(f"1e{n}") for n in range(-37, 38)]], range(-37, 38)),
        ("pow", [10, range(11)], [10**n for n in range(11)]),
        ("pow", [-_WHOLE, 3], -_WHOLE * _WHOLE * _WHOLE),
        ("pow", [_WHOLE * _WHOLE, 0.5], _WHOLE),
        ("cbrt", [_WHOLE * _WHOLE * _WHOLE], _WHOLE),
        ("hypot", [3 * _WHOLE, 4 * _WHOLE], 5 * _WHOLE),
        ("cos", [[0, math.pi, 2 * math.pi]], [1, -1, 1]),
        ("atan2", [[0, 1, 1, 0], [1, 1, 0, -1]], [0, math.pi / 4, math.pi / 2, math.pi]),
    ],
)
def test_round_answers_are_exact(name, operands, expected, type):
    """People count digits with `floor(log10(x))`, and compare powers with `==`."""
    found = compiled(name, type, 4)(*(x.astype(type.dtype) for x in np.broadcast_arrays(*operands)))
    np.testing.assert_array_equal(found, np.array(expected, type.dtype))


FORMULAS = """
def apply(x, y, out):
    for i in range(len(x)):
        wave = math.sin(x[i]) * math.tanh(y[i]) + math.erf(y[i])
        out[i] = math.exp(-x[i]) + math.log(x[i]) + x[i] ** y[i] + np.arctan2(wave, x[i]) + 9
x, y, out = np.random.default_rng(0).uniform(0.1, 3, (3, 1001))
"""


def fast_and_plain(script):
    sessions = Session(Options(eager=True, fast=True)), Session()
    return [(session, session.observe(script)) for session in sessions]


def test_fast_loops_run_them_in_vectors():
    (session, _), (plain, _) = fast_and_plain(FORMULAS + "apply(x, y, out)")
    assert [loop.vector.applied for loop in session.loops()] == [True]
    assert not session.left_to_python()
    np.testing.assert_allclose(session["out"], plain["out"], rtol=2e-15)


def test_other_loops_keep_the_bits_of_the_c_library():
    native(FORMULAS + "apply(x, y, out)")


@pytest.mark.parametrize("trouble", ["x[500] = 0", "y[500] = 1e5; x[500] = 2", "x[500] = np.nan"])
def test_fast_loops_raise_and_warn_as_python_does(trouble):
    (session, found), (plain, expected) = fast_and_plain(f"{FORMULAS}{trouble}\napply(x, y, out)")
    assert session.count("native_runs")
    assert (found.error, found.warned) == (expected.error, expected.warned)
    np.testing.assert_allclose(session["out"], plain["out"], rtol=2e-15)
