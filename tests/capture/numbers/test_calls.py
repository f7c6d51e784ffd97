"""Every function, attribute and method that has a rule, against the real one."""

import cmath
import itertools
import math
import operator
import random

import numpy as np
import pytest
import scipy.special

from jupyter_jit.capture.numbers import (
    attribute,
    builtin_rules,
    call,
    cmath_rules,
    has_rule,
    math_rules,
    method,
    numpy_rules,
)
from tests.capture.numbers.harness import CLASSES, EXITED, Compiled, agree, bits, in_python

RULES = {**builtin_rules.RULES, **math_rules.RULES, **cmath_rules.RULES, **numpy_rules.RULES}
FEW = [bool, int, float, complex, np.uint8, np.int64, np.float32, np.float64]
PAIRS = [
    *zip(CLASSES, CLASSES),
    *itertools.permutations([int, float, np.uint8, np.float32], 2),
    (np.uint64, np.int64),
]


def ufuncs(module):
    found = {f for f in vars(module).values() if isinstance(f, np.ufunc) and not f.signature}
    return sorted(found, key=name)


def name(function):
    return function.__name__


def rule(function):
    return lambda emit, *args: call(emit, function, args)


@pytest.mark.parametrize("function", RULES, ids=name)
def test_functions(function):
    agree(rule(function), function, zip(CLASSES), limit=25, constants=1)
    if 2 in RULES[function].counts:
        agree(rule(function), function, itertools.product(FEW, repeat=2), limit=12, constants=1)
    if 3 in RULES[function].counts:
        triples = itertools.product([int, float, np.uint8, np.float32], repeat=3)
        agree(rule(function), function, triples, limit=12, constants=1)


@pytest.mark.parametrize("ufunc", ufuncs(np), ids=name)
def test_numpy_ufuncs(ufunc):
    assert has_rule(ufunc)
    agree(rule(ufunc), ufunc, zip(CLASSES) if ufunc.nin == 1 else PAIRS, limit=20, constants=1)
    if not isinstance(in_python(ufunc, *[1.0] * ufunc.nin), TypeError):
        assert Compiled(rule(ufunc), *[float] * ufunc.nin).result is not None


@pytest.mark.parametrize("ufunc", [*filter(has_rule, ufuncs(scipy.special))], ids=name)
def test_scipy_ufuncs(ufunc):
    signatures = [(cls,) * ufunc.nin for cls in (int, float, np.float32)]
    if ufunc.__name__.startswith("eval_"):  # a polynomial takes as long as its degree is high
        signatures = [(np.uint8, *rest) for _, *rest in signatures]
    agree(rule(ufunc), ufunc, signatures, limit=10, constants=1)


@pytest.mark.parametrize("member", ["real", "imag"])
def test_attributes(member):
    agree(lambda emit, a: attribute(emit, a, member), operator.attrgetter(member), zip(CLASSES))


@pytest.mark.parametrize(
    "member", ["conjugate", "conj", "item", "is_integer", "bit_length", "bit_count", "hex"]
)
def test_methods(member):
    agree(lambda emit, a: method(emit, a, member, ()), operator.methodcaller(member), zip(CLASSES))


def spread(rng):
    return rng.uniform(-1, 1) * 10 ** rng.uniform(-3, 3)


@pytest.mark.parametrize(
    ("function", "sample"),
    [
        (math.hypot, lambda rng: (spread(rng), spread(rng))),
        (math.hypot, lambda rng: (spread(rng), spread(rng), spread(rng))),
        (math.hypot, lambda rng: (rng.randint(-4, 4), rng.randint(-4, 4))),
        (math.isqrt, lambda rng: (rng.randint(1, 3037000499) ** 2 - rng.randint(0, 1),)),
        (math.factorial, lambda rng: (rng.randint(0, 20),)),
        (math.lcm, lambda rng: (rng.randint(-20, 20), rng.randint(-20, 20))),
        (math.log, lambda rng: (abs(spread(rng)), rng.randint(2, 10))),
        (math.degrees, lambda rng: (spread(rng),)),
        (math.radians, lambda rng: (spread(rng),)),
        (round, lambda rng: (rng.randint(-9000, 9000) / 1000, 2)),
        (round, lambda rng: (spread(rng), rng.randint(0, 10))),
        (round, lambda rng: (np.float64(rng.randint(-9000, 9000) / 1000), 2)),
        (round, lambda rng: (np.float32(spread(rng)), rng.randint(0, 18))),
        (cmath.sqrt, lambda rng: (complex(spread(rng), spread(rng)),)),
        (cmath.exp, lambda rng: (complex(rng.random(), spread(rng)),)),
        (np.clip, lambda rng: (spread(rng), 0, 1)),
        (np.exp, lambda rng: (rng.uniform(-50, 50),)),
        (np.abs, lambda rng: (complex(spread(rng), spread(rng)),)),
    ],
)
def test_everyday_arguments_give_the_same_bits_and_never_exit(function, sample):
    rng = random.Random(0)
    native = Compiled(rule(function), *map(type, sample(rng)))
    for _ in range(150):
        row = sample(rng)
        assert bits(native(*row)) == bits(in_python(function, *row)), row


@pytest.mark.parametrize("function", [abs, math.sqrt, math.exp, math.log, np.sqrt, np.exp, np.abs])
def test_infinity_and_nan_stay_native(function):
    native = Compiled(rule(function), float)
    assert EXITED not in (native(math.inf), native(math.nan))


@pytest.mark.parametrize(
    "other", [[], {}, np.zeros(2), print, np.matmul, np.frompyfunc(abs, 1, 1), scipy.special.bdtr]
)
def test_other_objects_have_no_rule(other):
    assert not has_rule(other)
    assert Compiled(rule(other), float).result is None


@pytest.mark.parametrize("function", [abs, math.sin, np.sin])
def test_a_wrong_number_of_arguments_is_left_to_python(function):
    assert Compiled(rule(function)).result is None
    assert Compiled(rule(function), float, float).result is None
