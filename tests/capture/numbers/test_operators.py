"""Every operator, on every pair of classes, against Python and NumPy themselves."""

import itertools
import math
import operator
import random

import numpy as np
import pytest

from jupyter_jit.capture.numbers import binary, common_class, convert, products, unary
from jupyter_jit.capture.numbers.model import Num
from tests.capture.numbers.harness import (
    CLASSES,
    EXITED,
    PYTHON,
    Compiled,
    agree,
    bits,
    edges,
    in_python,
    ordinary,
    rows,
)

SYMBOLS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]
SYMBOLS += ["<", "<=", ">", ">=", "==", "!="]
PAIRS = list(itertools.product(CLASSES, repeat=2))


def rule(symbol):
    return lambda emit, a, b: binary(emit, symbol, a, b)


def function(symbol):
    return eval(f"lambda a, b: a {symbol} b")


@pytest.mark.parametrize("symbol", SYMBOLS)
def test_every_pair_of_classes(symbol):
    agree(rule(symbol), function(symbol), PAIRS, limit=8, constants=1)


@pytest.mark.parametrize("symbol", SYMBOLS)
def test_edge_values_of_the_common_classes(symbol):
    pairs = [(cls, cls) for cls in (int, float, complex, np.int64, np.uint8, np.float64)]
    pairs += [(int, float), (float, complex), (complex, float), (np.uint64, np.int64)]
    agree(rule(symbol), function(symbol), pairs, limit=250, constants=8)


@pytest.mark.parametrize("symbol", SYMBOLS)
def test_declines_only_what_always_raises(symbol):
    for classes in PAIRS:
        if Compiled(rule(symbol), *classes).result is None:
            outcome = in_python(function(symbol), *(cls(1) for cls in classes))
            is_fused = products.fusion_of(operator.mul, complex) != products.UNFUSED
            assert isinstance(outcome, TypeError) or (is_fused and complex in classes), classes


@pytest.mark.parametrize("symbol", "-+~")
def test_unary(symbol):
    agree(lambda emit, a: unary(emit, symbol, a), eval(f"lambda a: {symbol}a"), zip(CLASSES))


@pytest.mark.parametrize(
    ("symbol", "cls", "constants"),
    [
        ("**", int, [-2, 0, 1, 2, 3, 5]),
        ("**", float, [-1, 0, 0.5, 2, 3]),
        ("**", complex, [-3, -1, 0, 1, 2, 2.0, 3, 7, 0.5, 101, 1j]),
        ("**", np.int64, [0.5, 2, -1.0]),
        ("**", np.float64, [-1, 0.5, 2]),
        ("**", np.complex128, [-1, 0.5, 2]),
        ("%", float, [1.0, 8, 0.5, -2.0, 360]),
        ("//", float, [1.0, 8, 0.5, -2.0, 360]),
        ("%", np.float32, [1.0, 8]),
        ("//", np.float64, [1.0, 8]),
        ("<<", int, [0, 1, 62, 63, 64]),
        ("<", int, [0.5, 2.0**53, 2.0**63, math.inf]),
    ],
)
def test_constants_with_forms_of_their_own(symbol, cls, constants):
    for constant in constants:
        native = Compiled(rule(symbol), cls, constant)
        for value in edges(cls) if native.result else ():
            if (actual := native(value, constant)) is not EXITED:
                expected = in_python(function(symbol), value, constant)
                assert bits(actual) == bits(expected), (value, constant)


@pytest.mark.parametrize(("symbol", "left"), [("**", -1), ("**", 2), ("<<", 1), ("<<", 5)])
def test_common_bases_exit_only_when_they_must(symbol, left):
    native = Compiled(rule(symbol), left, int)
    assert "pow" not in native.names()
    for n in range(70):
        exact = function(symbol)(left, n)
        assert native(left, n) == (EXITED if exact >= 2**63 else (exact, set()))
    assert native(left, -1) is EXITED


@pytest.mark.parametrize("symbol", ["*", "/", "//", "%", "**"])
def test_rounding(symbol):
    rng = random.Random(0)
    kinds = [float, complex, np.float32, np.complex64, np.complex128]
    for classes in [*zip(kinds, kinds), (np.complex64, np.float64), (complex, int)]:
        native = Compiled(rule(symbol), *classes)
        for _ in range(40 if native.result else 0):
            row = [ordinary(cls, rng) for cls in classes]
            assert bits(native(*row)) == bits(in_python(function(symbol), *row)), row


@pytest.mark.parametrize("cls", [np.complex64, np.complex128])
def test_the_ufuncs_way_of_fusing_a_product_is_recognised(cls):
    assert products.fusion_of(np.multiply, cls) is not None


@pytest.mark.parametrize("cls", [float, np.float64, np.float32])
@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "**", "<", "=="])
def test_infinity_and_nan_stay_native(symbol, cls):
    native = Compiled(rule(symbol), cls, cls)
    for special in (math.inf, -math.inf, math.nan):
        assert native(cls(special), cls(2)) is not EXITED
        assert native(cls(2), cls(special)) is not EXITED


@pytest.mark.parametrize(
    ("symbol", "operands", "names"),
    [
        ("*", (float, 2), ["mul"]),
        ("/", (float, 3), ["div"]),
        ("%", (int, 7), ["mod"]),
        ("//", (int, 2), ["floordiv"]),
        (">>", (int, 3), ["shr"]),
        ("<", (float, 4), ["lt"]),
        ("<", (int, 0.5), ["cast", "lt"]),
        ("==", (np.uint8, 255), ["eq"]),
        ("*", (np.float32, 0.1), ["mul", "warn_float"]),
    ],
)
def test_constants_fold_their_checks_away(symbol, operands, names):
    assert Compiled(rule(symbol), *operands).names() == names


@pytest.mark.parametrize("symbol", "+-*/")
def test_converting_to_the_common_class_changes_nothing(symbol):
    rng = random.Random(0)
    for classes in PAIRS:
        if (cls := common_class(symbol, *classes)) is None:
            continue

        def converted(emit, *operands):
            return binary(emit, symbol, *(convert(emit, a, cls) for a in operands))

        native = Compiled(converted, *classes)
        for row in rows(classes, 8, rng):
            if (actual := native(*row)) is not EXITED:
                assert bits(actual) == bits(in_python(function(symbol), *row)), row


@pytest.mark.parametrize("cls", [int, float, np.int64, np.float32, np.float64, np.complex128])
def test_a_sum_that_starts_as_an_int_has_a_common_class(cls):
    assert common_class("+", int, cls) is cls


def test_conversion_never_goes_down_a_kind():
    for higher, lower in itertools.combinations(reversed(PYTHON), 2):
        assert Compiled(lambda emit, a: convert(emit, a, lower), higher).result is None


def test_constants_fold_to_a_constant():
    assert Compiled(rule("**"), 2, -1).result == Num.of(0.5)
